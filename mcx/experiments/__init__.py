"""Reproduce the tables of the results page from the corpora in MCX_DATA. Users' metrics are in `evaluation`."""
