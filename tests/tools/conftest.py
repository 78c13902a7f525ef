import pytest

from tests.agent_calls import over_http, over_stdio


@pytest.fixture(params=["http", "stdio"])
def connect(request, api, tmp_path):
    if request.param == "http":
        return lambda: over_http(api)
    return lambda: over_stdio(tmp_path, "--url", api.url)
