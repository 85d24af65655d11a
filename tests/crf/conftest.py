import pytest
from reference.tagged import make_corpus

import mcx


@pytest.fixture(scope="session")
def corpus():
    return make_corpus(0, 80)


@pytest.fixture(scope="session")
def unseen():
    return make_corpus(1, 30)


@pytest.fixture(scope="session")
def large_corpus():
    """Enough tokens for several shards and several batches."""
    X, y = make_corpus(2, 400)
    return X * 10, y * 10


@pytest.fixture(scope="session")
def fitted(corpus):
    return mcx.CRF(c2=0.5).fit(*corpus)
