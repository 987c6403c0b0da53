"""An assignment and a seed, worked out once into plain data."""
