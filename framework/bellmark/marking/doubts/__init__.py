"""Sends lost marks to a person when the loss may not be the student's fault."""
