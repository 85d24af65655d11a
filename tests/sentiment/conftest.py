import pytest
from reference.reviews import made_up

from mcx import SentimentClassifier


@pytest.fixture(scope="session")
def books():
    return made_up("books", 400)


@pytest.fixture(scope="session")
def fans():
    return made_up("fans", 400, seed=1)


@pytest.fixture(scope="session")
def unadapted(books):
    return SentimentClassifier().fit(*books)


@pytest.fixture(scope="session")
def adapted(unadapted, fans):
    return unadapted.adapt(fans[0])


@pytest.fixture(scope="session")
def pretrained():
    return SentimentClassifier.pretrained()
