"""Thin adapters from the one engine and its one result to pipelines and grading platforms."""
