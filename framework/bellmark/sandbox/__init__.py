"""Runs student code apart from every secret and score."""
