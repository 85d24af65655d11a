"""mcx behind the interfaces of other packages."""
