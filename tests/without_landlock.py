"""Runs a command as on a kernel that has no Landlock: python without_landlock.py COMMAND..."""

import errno
import os
import sys

import pyseccomp

rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
for number in 444, 445, 446:
    rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), number)
rules.load()
os.execvp(sys.argv[1], sys.argv[1:])
