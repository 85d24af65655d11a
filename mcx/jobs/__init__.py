"""One run from file to file: its steps, its journal and resuming."""
