"""Group statements into themes, and name them."""
