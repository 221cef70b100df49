"""The algorithms, on numpy arrays, with no I/O."""
