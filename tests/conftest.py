"""Settings and fixtures for all tests.

Mark a test `fast` to have `make test` run it, if it is among the cheapest that reach some part of the product.
"""

import os

import hypothesis
import pytest

from classroom import Classroom

hypothesis.settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=150)
hypothesis.settings.register_profile("long", deadline=None, database=None, max_examples=20_000)
hypothesis.settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture(scope="session", autouse=True)
def private_environment(tmp_path_factory):
    """Keep the tests' suites out of the user's cache, and the variables of CI out of the tests."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        for name in "GITHUB_ACTIONS", "GITHUB_STEP_SUMMARY", "GITHUB_OUTPUT", "PYTHONDONTWRITEBYTECODE", "UV":
            patch.delenv(name, raising=False)
        yield


@pytest.fixture
def room(tmp_path):
    """A tiny course in the test's own folder, with nothing handed in yet."""
    return Classroom(tmp_path)
