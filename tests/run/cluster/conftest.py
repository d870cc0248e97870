import pytest
from clusters import two_node_cluster


@pytest.fixture(scope="session")
def two_nodes():
    """The address of a cluster of two nodes with a core each."""
    with two_node_cluster() as address:
        yield address
