"""The student's loop: checking, watching, hints, debugging, packing, pytest and notebooks."""
