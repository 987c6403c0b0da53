"""Lets tests in one process use a student's code in another, as if both were in one.

Plain data crosses by value, and a container's two copies are kept equal (mirrors.py). Any other object stays where it
is, and the other side gets a handle for it (handles.py). Both ends run the code in this package. tester/end.py adds
the checks of the tests' end, and sandbox/serving.py is the student's end.
"""
