"""Reads an assignment that is one file of solutions, or one notebook of them. `reader.py` is the way in."""
