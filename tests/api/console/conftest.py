import pytest

from tests.api.console.pages import Console


@pytest.fixture
def console(page):
    return Console(page)
