"""The same methods over Dask DataFrames and Bags. Needs the ``dask`` extra."""

try:
    import distributed as _distributed  # noqa: F401
except ImportError as error:
    raise ImportError("this needs Dask; install mcx with its extra, as in: pip install '.[dask]'") from error

from mcx.distributed.analysis import analyze
from mcx.distributed.matrices import cooccurrence, cooccurrence_blocks, fit_vectorizer
from mcx.distributed.sentiment import adapt_sentiment, fit_sentiment

__all__ = [
    "adapt_sentiment",
    "analyze",
    "cooccurrence",
    "cooccurrence_blocks",
    "fit_sentiment",
    "fit_vectorizer",
]
