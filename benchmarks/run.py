"""Times Bellmark beside five other autograders, and prints a Markdown table. For Linux.

A ratio is Bellmark's figure over the one it is compared with. Every timed submission is different, and must get its
expected marks. The peers are installed under build/bench/venvs, once.
"""

import argparse
import compileall
import os
import platform
import re
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

import authoring
import classes
import others
import targets
from bench import SMALL, Bench, Sizes, duration
from cluster import cluster
from own_tests import own_tests
from peers import PEERS
from timing import JOBS, ROOT
from workbench import workbench

ROWS = {
    row.__name__: row
    for row in (
        *(classes.real, classes.mixed, classes.light, classes.core),
        *(targets.cold, targets.save, targets.hangs, targets.rerun, targets.scale),
        *(others.commands, others.handout, others.notebook, others.intake, authoring.authoring),
        *(cluster, workbench, own_tests),
    )
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of: {', '.join(ROWS)} (default: all)")
    parser.add_argument("--small", action="store_true", help="tiny sizes, only to see that the rows work")
    parser.add_argument("--quick-peers", action="store_true", help="leave out the two slow notebook graders")
    parser.add_argument("--nus", type=Path, metavar="DIR", help="the folder `data` of the Refactory tool's data.zip")
    options = parser.parse_args()
    if unknown := [name for name in options.rows if name not in ROWS]:
        parser.error(f"there is no row {unknown[0]}; choose from {', '.join(ROWS)}")

    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:JOBS])
    for folder in "framework", "exercises", "solutions", "graders":
        compileall.compile_dir(ROOT / folder, quiet=1)
    machine, lines = describe_machine(), []
    with tempfile.TemporaryDirectory(prefix="bench-") as scratch:
        kinds = [kind for kind in PEERS if not (kind.notebooks and options.quick_peers)]
        bench = Bench(Path(scratch), SMALL if options.small else Sizes(), kinds, options.nus)
        for name in options.rows or ROWS:
            start = time.monotonic()
            for line in ROWS[name](bench):
                lines.append([name, *line.cells()])
                print(f"[{time.monotonic() - start:3.0f} s]", *filter(None, lines[-1]), sep="  ", file=sys.stderr)
    print(f"\n{machine}\n")
    print_table(["row", "work", "Bellmark", "compared with", "ratio", "target", "met"], lines)
    print_peers(bench)


def describe_machine():
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (
        f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB, {platform.system()}, Python {platform.python_version()}, "
        f"NumPy {np.__version__}; {JOBS} jobs, one BLAS thread; load average at the start {os.getloadavg()[0]:.1f}."
    )


def print_peers(bench):
    """Only what the chosen rows measured."""
    peers, rates, checks = (vars(bench).get(name, {}) for name in ("peers", "peer_rates", "peer_checks"))
    rows = [
        [
            f"{peer.name} {peer.version}",
            f"{rates[peer.name]:.1f}/s, in a class of {bench.class_size(peer)}" if rates else "",
            duration(checks[peer.name]) if checks else "",
        ]
        for peer in peers
    ]
    if rows:
        print_table(["peer, on the light tests", "rate", "cold check"], rows)


def print_table(head, rows):
    print(*(f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *rows]), "", sep="\n")


if __name__ == "__main__":
    main()
