import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data():
    """The corpus folder. Tests that need it skip when MCX_DATA is not set."""
    if not os.environ.get("MCX_DATA"):
        pytest.skip("set MCX_DATA to the corpus folder")
    return Path(os.environ["MCX_DATA"])
