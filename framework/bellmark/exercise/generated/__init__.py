"""Generates an exercise's cases from its reference: its type hints, its docstring and what its code does.

`plan.py` is the way in. Its `survey` reads the `inputs` and their `promises`, lets a `search` draw them, and has a
`probe` try each on the reference.
"""
