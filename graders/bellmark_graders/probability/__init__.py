"""A grader for each exercise of probability.py."""
