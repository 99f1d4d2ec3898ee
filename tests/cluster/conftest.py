import pytest

from tests.cluster.machines import Cluster


@pytest.fixture
def cluster(postgres, home, redis):
    with Cluster(home, redis) as machines:
        yield machines
