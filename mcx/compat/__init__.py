"""mcx behind the interfaces of other packages."""

from mcx.compat.aliases import install

__all__ = ["install"]
