"""Reads who is in the class, and matches them to the work that was handed in."""
