import pytest

from tests.opensearch.relay import Relay


@pytest.fixture
def db(cluster_db):
    return cluster_db


@pytest.fixture
async def relay(db, http):
    async with Relay(db, http).running() as relay:
        yield relay
