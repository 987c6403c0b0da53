"""A grader for each exercise of temporal_difference.py."""
