import os

import pytest


@pytest.fixture(scope="session")
def cluster():
    """Two single-thread worker processes on loopback. A worker that is killed comes back."""
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # its health routes stay on loopback too
    ) as running:
        yield running


@pytest.fixture
def client(cluster):
    """The default Dask client for one test."""
    with cluster.get_client() as connected:
        connected.wait_for_workers(2)
        yield connected


@pytest.fixture
def fatal(client, tmp_path):
    """Makes a collection that ends the first worker to read its last partition, once for each name."""
    deaths = []

    def dying(collection, name):
        marker = tmp_path / name
        deaths.append(marker)

        def read(partition):
            if not marker.exists():
                marker.touch()
                os._exit(1)
            return partition

        *others, last = collection.to_delayed()
        return dask.bag.from_delayed([*others, dask.delayed(read)(last)])

    dask = pytest.importorskip("dask")
    yield dying
    assert all(marker.exists() for marker in deaths)
