"""The tests' process: it runs the staff's pytest files or test cells, apart from all student code.

The grader starts this process (process.py) and connects it to the student's child in the sandbox
(relay.py). It also uses plain.py and placing.py. The other modules run inside the tests' process, from server.py.
"""
