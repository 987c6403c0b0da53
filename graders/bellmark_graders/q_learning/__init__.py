"""A grader for each exercise of q_learning.py."""
