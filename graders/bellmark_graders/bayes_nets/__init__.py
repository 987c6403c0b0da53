"""A grader for each exercise of bayes_nets.py."""
