"""`make test` leaves out no part of the product."""

import pytest

from support import ROOT


@pytest.mark.fast
def test_every_folder_of_tests_has_a_fast_one():
    files = list((ROOT / "tests").rglob("test_*.py"))
    folders = {file.parent for file in files}
    with_a_fast_test = {file.parent for file in files if "pytest.mark.fast" in file.read_text(encoding="utf-8")}
    assert with_a_fast_test == folders
