"""Markov decision processes."""
