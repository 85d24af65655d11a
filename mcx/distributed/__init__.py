"""The same methods over Dask DataFrames and Bags. Needs the ``dask`` extra."""

try:
    import distributed as _distributed  # noqa: F401
except ImportError as error:
    raise ImportError("this needs Dask; install mcx with its extra, as in: pip install '.[dask]'") from error

from mcx.distributed.analysis import analyze

__all__ = ["analyze"]
