"""What a student meets: the handout, checking, watching, hints, debugging, pytest and notebooks."""
