"""Holds graders to account, for `bellmark verify`."""
