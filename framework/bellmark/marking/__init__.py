"""The engine: runs a submission, judges what came back, and says what went wrong."""
