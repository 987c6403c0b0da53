"""A grader for each exercise of approximate_q.py."""
