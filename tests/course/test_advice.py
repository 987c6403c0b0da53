"""The built-in course's advice is kept apart from its mistakes, so the two must agree."""

import pytest

import bellmark_graders
from bellmark import Grader
from bellmark_graders.mistakes import ADVICE

pytestmark = pytest.mark.fast


def test_all_the_advice_belongs_to_a_mistake():
    given = {(grader.name, m.name, m.advice) for grader in Grader.all_in(bellmark_graders) for m in grader.mistakes}
    used = given | {("shared", name, advice) for _, name, advice in given}
    written = {(section, name, advice) for section, entries in ADVICE.items() for name, advice in entries.items()}
    assert written - used == set()
