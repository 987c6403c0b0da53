"""A grader for each exercise of mdp.py."""
