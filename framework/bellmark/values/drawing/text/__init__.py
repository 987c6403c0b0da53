"""Draws strings. `reading.py` decides whether those of one place are `free`, or `formed` like the task's examples."""
