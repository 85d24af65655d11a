import pandas as pd
import pytest
from reference.reviews import made_up
from scipy.sparse import vstack

import mcx

dask = pytest.importorskip("dask")
bag = pytest.importorskip("dask.bag")
dataframe = pytest.importorskip("dask.dataframe")

SOURCE, TARGET = made_up("books", 60)[0], [*made_up("fans", 45)[0], ""]


@pytest.fixture
def collections(client):
    frame = dataframe.from_pandas(
        pd.DataFrame({"id": range(46), "review": [*TARGET[:-1], None]}), npartitions=3
    )
    return bag.from_sequence([*SOURCE, *["gone"] * 7], partition_size=6).remove("gone".__eq__), frame


@pytest.mark.parametrize("min_df", [1, 4, 0.1])
def test_the_vocabulary_is_the_local_one(collections, min_df):
    settings = mcx.Vectorizer(min_df=min_df, stemmer="porter", stop_words=["the"])
    fitted = mcx.distributed.fit_vectorizer(settings, *collections)
    assert not settings.__sklearn_is_fitted__()
    assert fitted.vocabulary_ == settings.fit(SOURCE + TARGET).vocabulary_


def test_the_matrix_is_the_local_one_whole_or_in_blocks(collections):
    vectorizer = mcx.Vectorizer(min_df=3).fit(SOURCE + TARGET)
    expected = mcx.cooccurrence(vectorizer.transform(SOURCE + TARGET))
    whole = mcx.distributed.cooccurrence(vectorizer, *collections)
    blocks = dask.compute(*mcx.distributed.cooccurrence_blocks(vectorizer, *collections, rows=50))
    assert len(blocks) > 1
    assert whole.has_sorted_indices
    assert (whole != expected).nnz == (vstack(blocks) != expected).nnz == 0


def test_a_worker_that_dies_changes_neither(fatal):
    texts, expected = bag.from_sequence(SOURCE, npartitions=6), mcx.Vectorizer(min_df=3).fit(SOURCE)
    fitted = mcx.distributed.fit_vectorizer(mcx.Vectorizer(min_df=3), fatal(texts, "vocabulary"))
    assert fitted.vocabulary_ == expected.vocabulary_
    matrix = mcx.distributed.cooccurrence(fitted, fatal(texts, "matrix"))
    assert (matrix != mcx.cooccurrence(expected.transform(SOURCE))).nnz == 0


def test_a_list_is_refused():
    with pytest.raises(TypeError, match="must be a Dask"):
        mcx.distributed.fit_vectorizer(mcx.Vectorizer(), SOURCE)
