"""The fixture behind a handout's test_exercises.py. It is no plugin, so other projects' pytest runs never load it."""

import re
from collections.abc import Callable

import pytest

from bellmark.errors import BellmarkError
from bellmark.sandbox.box import Sandbox
from bellmark.student import workspace
from bellmark.student.checker import Checker


@pytest.fixture(scope="session")
def public_cases(request: pytest.FixtureRequest) -> Callable[[str], None]:
    """Mark the selected exercises once. Give a function that fails a test unless its exercise passed."""
    tests = {item.name for item in request.session.items}
    try:
        suite = workspace.find_suite(workspace.work_path())
        selected = {name for name in suite.wanted if re.sub(r"\W", "_", f"test_{name}") in tests}
        suite.exercises = suite.named(selected.union(*(exercise.builds_on for exercise in suite.named(selected))))
        checker = Checker(suite, workspace.work_path())
        with Sandbox(suite.packages) as sandbox:
            results = {row.name: row for row in checker.mark(checker.read(), sandbox, quiet=True).exercises}
    except BellmarkError as error:
        pytest.exit(str(error), error.exit_code)

    def require_pass(name: str) -> None:
        row = results[name]
        if row.status == "unchecked":
            pytest.skip(row.feedback)
        if row.status != "passed":
            place = checker.place_of(row) or name
            verdict = f"{place}: {row.state}, on the public cases"
            pytest.fail(f"{row.feedback}\n\n{verdict}", pytrace=False)

    return require_pass
