"""Attempts at the task in search.py: a made-up class, and the real ones of the NUS data."""

import itertools
from pathlib import Path

RIGHT = [
    "for i, item in enumerate(seq):\n    if x <= item:\n        return i\nreturn len(seq)",
    "i = 0\nwhile i < len(seq) and seq[i] < x:\n    i += 1\nreturn i",
    "count = 0\nfor item in seq:\n    if item < x:\n        count += 1\nreturn count",
    "if not seq or x <= seq[0]:\n    return 0\nreturn 1 + search(x, seq[1:])",
    "return sorted([*seq, x]).index(x)",
    "low, high = 0, len(seq)\nwhile low < high:\n    middle = (low + high) // 2\n    if seq[middle] < x:\n"
    "        low = middle + 1\n    else:\n        high = middle\nreturn low",
]
WRONG = [
    "for i, item in enumerate(seq):\n    if x < item:\n        return i\nreturn len(seq)",
    "for i, item in enumerate(seq):\n    if x <= item:\n        return i",
    "for i in range(len(seq)):\n    if x <= seq[i]:\n        return i\nreturn i + 1",
    "i = 0\nwhile seq[i] < x:\n    i += 1\nreturn i",
    "if x > seq[-1]:\n    return len(seq)\nfor i in range(len(seq)):\n    if x <= seq[i]:\n        return i",
    "for i in range(1, len(seq)):\n    if seq[i - 1] < x <= seq[i]:\n        return i\nreturn 0",
    "for i, item in enumerate(seq):\n    if x <= item:\n        return i\n    else:\n        return len(seq)",
    "seq.append(x)\nseq.sort()\nreturn seq.index(x)",
    "for i, item in enumerate(seq):\n    if x <= item:\n        print(i)",
]


def made_up(size):
    """Return the code of each student: four in seven are right, as in the real class, and no two files are equal."""
    right, wrong = itertools.cycle(RIGHT), itertools.cycle(WRONG)
    bodies = [next(right if number % 7 < 4 else wrong) for number in range(size)]
    return [_function(f"version = {number}\n{body}") for number, body in enumerate(bodies)]


def real(data: Path):
    """Return the code of each attempt at question 1, given the folder `data` of the Refactory tool's data.zip."""
    paths = [path for label in ("correct", "wrong") for path in sorted(data.glob(f"question_1/code/{label}/*.py"))]
    return [path.read_text("utf-8") for path in paths]


def _function(body):
    return "def search(x, seq):\n" + "".join(f"    {line}\n" for line in body.splitlines())
