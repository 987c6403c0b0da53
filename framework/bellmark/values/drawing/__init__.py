"""Draws classroom-sized random values for type hints. `hints.py` turns a hint into a `Domain`, which draws them."""
