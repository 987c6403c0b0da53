"""The entry point of the tests' process."""

import contextlib
import importlib
import os
import sys
import traceback

from bellmark.cases import seeding
from bellmark.tester import shims
from bellmark.tester.bench import TestBench
from bellmark.tester.channel import GraderLine
from bellmark.tester.messages import Open
from bellmark.tester.notebook_run import run_notebook
from bellmark.tester.pytest_run import run_pytest

# A value from one of these packages may arrive although no test imports the package.
PACKAGES_OF_VALUES = "pandas", "torch"


def main() -> None:
    seeding.replace_entropy()
    shims.install()
    channel = GraderLine()
    try:
        order: Open = channel.next_order()
        _prepare_interpreter(order)
        bench = TestBench(channel, order)
        run = run_notebook if order.tests.notebook else run_pytest
        run(bench)
    except BaseException:
        traceback.print_exc(file=sys.__stderr__)
    os._exit(1)


def _prepare_interpreter(order: Open) -> None:
    os.environ.update(HOME=order.folder, USERPROFILE=order.folder)
    for package in set(PACKAGES_OF_VALUES).intersection(order.packages):
        with contextlib.suppress(ImportError):
            importlib.import_module(package)
    sys.dont_write_bytecode = True
    sys.argv[:] = ["pytest"]
    os.chdir(order.folder)
    sys.path.insert(0, order.folder)
    seeding.reseed(0)
