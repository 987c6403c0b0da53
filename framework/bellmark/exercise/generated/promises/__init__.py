"""Reads what a task promises of its inputs in ordinary words, such as "the ids are distinct".

`finding.py` is the way in. A phrase of the `prose` is tied to `places` in the arguments, and becomes a `promise` only
if every example of the task bears it out. The other modules each have one family of promises.
"""
