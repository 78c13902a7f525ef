import pytest

from tests.store.opensearch.relay import Relay


@pytest.fixture
def db(cluster_db):
    return cluster_db


@pytest.fixture
async def relay(db, http):
    async with Relay(db, http).running() as relay:
        yield relay
