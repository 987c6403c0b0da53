"""The same code gets the same draws, and so the same mark, on every run."""

import os
import random
import re
import secrets

import numpy as np

from bellmark.cases.seeding import reseed
from courses import Course
from support import Q_BODY, check, q_learning_file, write

SOURCES = """
import os, random, secrets, uuid
def draws():
    random.seed(), np.random.seed()
    return [
        np.random.default_rng().random(), np.random.RandomState().rand(), np.random.rand(), random.random(),
        random.Random().random(), random.SystemRandom().random(), secrets.token_hex(4), os.urandom(4), uuid.uuid4().hex,
    ]
"""


def test_unseeded_draws_are_the_same_on_every_run(tmp_path):
    top = f"{SOURCES}AT_IMPORT = random.random(), np.random.rand(), draws()"
    write(tmp_path, {"q_learning.py": q_learning_file("    print(AT_IMPORT, draws())\n", top)})
    first, second = (check(tmp_path, "--only", "q_update")["q_update"] for _ in range(2))
    assert len(re.findall(r"0\.\d{8}", first["feedback"].partition("It printed")[2])) >= 14
    assert first == second


def test_unseeded_draws_differ_within_a_call_and_from_call_to_call(tmp_path):
    body = f"    for draw in draws() + draws():\n        assert draw not in SEEN\n        SEEN.add(draw)\n{Q_BODY}"
    write(tmp_path, {"q_learning.py": q_learning_file(body, f"{SOURCES}SEEN = set()")})
    check(tmp_path, "--only", "q_update", code=0)


def test_the_staffs_own_secrets_stay_random():
    def draws():
        reseed(1)
        return {secrets.randbits(128), os.urandom(16), np.random.default_rng().random(), random.Random().random()}

    assert draws().isdisjoint(draws())


def test_a_failure_is_judged_with_the_global_generators_seeded_for_each_case(tmp_path):
    work = "import random\ndef roll(n):\n    return random.randint(1, n)\n"
    # A name that is bound twice has the reference run with care, where each case is seeded.
    course = Course(tmp_path, "roll", "def roll(n): ...", f"import random\n{work}", "graded('roll', *[call(999)] * 3)")
    assert course.check(work)["roll"]["status"] == "passed"
