"""Judges decide, from data alone, whether an answer is right."""
