"""Draws lists, tuples and dicts whose hints are loose. `grammar.py` infers their shape from the task's examples."""
