"""A case as data: how it is written, sent and run on a function."""
