"""Read users' files.

`reader.open_table` streams the rows of any supported file, and `stack.open_stack` those of several.
`labelled.read_texts` and `labelled.read_labelled` read one whole, for training.
"""
