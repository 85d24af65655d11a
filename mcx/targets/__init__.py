"""Opinions inside texts: what is judged, in which words, and how."""
