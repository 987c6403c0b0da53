"""A TA's slip loses nothing, and uploads no wrong mark."""

import pytest

from classroom import RIGHT
from downloads import zipped
from support import write

CANVAS = "Student,ID,SIS User ID,Section,sums (1)\nPoints Possible,,,,10\nA,501,007,x,\nB,502,7,x,9\n"


def upload(room, *options, name="canvas", gradebook=CANVAS, code=0):
    """What was said, and each uploaded grade."""
    write(room.root, {"lms.csv": gradebook})
    said = room.run("export", "out", "--format", name, "--gradebook", "lms.csv", "--to", "up.csv", *options, code=code)
    lines = [] if code else (room.root / "up.csv").read_text().splitlines()
    return said, {line[0]: line.rpartition(",")[2] for line in lines if line[1] == ","}


def test_a_mark_for_other_files_is_not_uploaded(graded):
    graded.run("override", "out", "7", "size", "4", "--reason", "nearly")
    graded.hand_in({"7": RIGHT})
    graded.grade("--only", "size")
    said, grades = upload(graded)
    assert grades == {"A": "10"} and "The mark is for earlier files" in said
    graded.grade()
    said, grades = upload(graded)
    assert grades == {"A": "10"} and "Repeat it, or withdraw it" in said
    graded.run("override", "out", "7", "size", "4", "--reason", "still so")
    assert upload(graded)[1] == {"A": "10", "B": "8"}


def test_a_part_is_not_scaled_up_to_the_whole(room):
    room.hand_in({"007": RIGHT})
    room.grade("--only", "size")
    assert "only a part is graded" in upload(room, code=2)[0]
    assert upload(room, "--out-of", 10)[1] == {"A": "10"}


def test_a_column_that_is_plainly_worth_more_needs_its_maximum(graded):
    moodle = {"name": "moodle", "gradebook": "First name,ID number,Assignment: sums (Real)\nA,007,-\nC,9,85.00\n"}
    assert "--out-of" in upload(graded, **moodle, code=2)[0]
    assert upload(graded, "--out-of", 100, **moodle)[1] == {"A": "100"}


def test_an_empty_folder_leaves_the_grade_that_the_lms_has(graded):
    (graded.root / "class/7/sums.py").unlink()
    graded.grade()
    assert upload(graded)[1] == {"A": "10"}


def test_edits_to_the_table_are_neither_ignored_nor_lost(graded):
    graded.run("policy", "out", "--grace", "1")
    graded.edit("out/grades.csv", "7,7,4,3", "7,7,4,5")
    assert "edited by hand" in upload(graded, code=2)[0]
    assert "edited by hand" in graded.grade()
    [kept] = graded.out.glob("grades-edited-*.csv")
    assert "7,7,4,5" in kept.read_text()
    assert upload(graded)[1] == {"A": "10", "B": "7"}


@pytest.mark.parametrize(
    "command",
    [
        "check class/7 --assignment sums.yaml --junit class/7/sums.py",
        "export out --format csv --to sums.yaml",
        "export out --format junit --to download.zip",
        "bundle gradescope --assignment sums.yaml --to download.zip",
    ],
)
def test_no_output_replaces_work(graded, command):
    write(graded.root, {"download.zip": zipped({"7/sums.py": RIGHT})})
    before = (path := graded.root / command.split()[-1]).read_bytes()
    assert "is already there" in graded.run(*command.split(), code=2)
    assert path.read_bytes() == before


def test_a_template_repository_gets_no_solution_and_no_stale_stubs(room):
    command = "bundle", "github", "--assignment", "sums.yaml", "--to", "repo"
    room.run(*command)
    room.edit("repo/sums.py", "To do.", "To do by Friday.")
    room.run(*command)
    assert "Friday" in (room.root / "repo/sums.py").read_text()
    room.edit("repo/sums.py", "def size", "def other")
    assert "lacks size" in room.run(*command, code=2)
    write(room.root, {"repo/sums.py": RIGHT})
    assert "has a solution of double" in room.run(*command, code=2)
