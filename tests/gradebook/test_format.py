"""What a released version stored must open whole. Never change a fixture: add a folder for a new format."""

import json
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import msgspec
import pytest

from bellmark.gradebook import store
from bellmark.gradebook.marks import read_marks
from bellmark.intake.submission import Wanted
from bellmark.intake.work import read_work
from bellmark.marking.result import Result
from classroom import DOUBLE, RIGHT, SIGNED
from support import ROOT, write

FIXTURE = ROOT / "tests/fixtures/format-1"


@pytest.fixture
def old(room):
    shutil.copytree(FIXTURE, room.out)
    return room


def includes(new, stored):
    """Keys may have been added."""
    if isinstance(stored, dict):
        return all(key in new and includes(new[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return len(new) == len(stored) and all(map(includes, new, stored))
    return new == stored


@pytest.mark.fast
def test_the_gradebook_opens_whole(old):
    marks = read_marks(old.out)
    assert (marks.name, marks.max_score, marks.layout, list(marks.ignored)) == ("sums", 16, "blackboard", ["notes.txt"])
    exercises = [(e.name, e.file, e.points, e.dropped) for e in marks.exercises]
    assert exercises == [("double", "sums.py", 4, False), ("size", "sums.py", 12, False), ("style", "", 2, True)]
    assert marks.exercises[1].advice["keeps-sign"] == "A size is never negative."
    assert (marks.policy.grace_minutes, marks.policy.max_penalty) == (10, 50)
    assert marks.policy.deadline == datetime(2027, 2, 3, 22, 59, 59, tzinfo=UTC)
    assert [(s.student, s.handed_in, s.late.days, s.total) for s in marks.students] == [
        ("007", True, 0, 16), ("s002", True, 2, 10.4), ("s003", True, 0, None), ("s004", False, 0, 0),
        ("s005", True, 0, 16),
    ]  # fmt: skip
    first = marks.students[0]
    assert "007@example.edu" in first.aliases and "The grader failed" in first.attention[0]
    assert [(o.points, o.reason, o.author) for o in first.history] == [
        (1, "a slip", "ta1"),
        (None, "wrong student", "ta1"),
    ]
    with store.reading(old.out) as book:
        assert book.submission("s002").files == {"sums.py": SIGNED.encode()}
        assert [(run.secret, run.versions["bellmark"]) for run in book.runs().values()] == [(str(2**100), "0.1.0")] * 2


def test_its_results_open_and_are_written_again_as_they_were(old):
    shutil.rmtree(old.out / "results")
    (old.out / "grades.csv").unlink()
    old.run("policy", "out", "--grace", "10")
    # Three have a mark from an earlier grader. Format 1 wrote such totals, which wait for a person.
    assert old.totals() == {"007": "", "s002": "", "s003": "", "s004": "0", "s005": ""}
    assert old.provisional_totals() == {"007": 16, "s002": 10.4, "s005": 16}
    for student in read_marks(old.out).students:
        stored = (FIXTURE / "results" / f"{student.student}.json").read_bytes()
        assert msgspec.json.decode(stored, type=Result) == student.result
        assert includes(old.result(student.student), json.loads(stored))


def test_work_that_it_records_as_replaced_stays(old):
    replaced = read_work(
        write(old.root / "alone", {"sums.py": DOUBLE}), Wanted({"double": "sums.py", "size": "sums.py"}), ""
    )
    with closing(sqlite3.connect(old.out / store.FILE)) as database, database:
        database.execute("REPLACE INTO settings VALUES ('mended', ?)", [json.dumps({"s002": replaced.digest()})])
    with store.reading(old.out) as book:
        when = book.students()["s002"].entry.submitted_at
    write(old.root, {f"class/HW_s002_attempt_{when:%Y-%m-%d-%H-%M-%S}_sums.py": DOUBLE})
    assert "s002 has work from another folder" in old.run("grade", "class", "--out", "out")
    assert old.totals()["s002"] == "10.4"


def test_grading_goes_on_in_it(old):
    old.hand_in({"s004": RIGHT})
    old.run("grade", "class", "--out", "out")
    assert old.totals() == {"007": "16", "s002": "10.4", "s003": "", "s004": "", "s005": "16"}
    assert old.provisional_totals() == {"s004": 16}, "A plain folder has no time to measure against the deadline."


def test_reading_leaves_the_file_alone_and_writing_migrates_it_whole(old):
    before = read_marks(old.out)
    assert (old.out / store.FILE).read_bytes() == (FIXTURE / store.FILE).read_bytes()
    with store.writing(old.out):
        pass
    with closing(sqlite3.connect(old.out / store.FILE)) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (2,)
    assert read_marks(old.out) == before
    old.run("comment", "out", "s002", "size", "Mind the sign")
    assert read_marks(old.out).students[1].comment_on("size") == "Mind the sign"


@pytest.mark.fast
def test_the_second_format_opens_whole(room):
    fixture = shutil.copytree(ROOT / "tests/fixtures/format-2", room.out)
    table = (fixture / "grades.csv").read_text()
    assert [(s.student, s.name, s.section, s.total) for s in read_marks(fixture).students] == [
        ("501", "Ann Ash", "A", 18), ("502", "Bo Berg", "B", 9.6), ("503", "Cy Cole", "A", None),
        ("505", "Eli Ek", "A", 0), ("777", "Di Dang", "B", None),
    ]  # fmt: skip
    ann, bo, *_ = read_marks(fixture).students
    assert ([item.label for item in ann.rubric_items["essay"]], ann.comment_on("essay")) == (["-2 Short"], "Good")
    assert [(comment.place, comment.text, comment.author) for comment in bo.comments] == [
        (("", "sums.py", 4), "Sign", "ta1")
    ]
    with store.reading(fixture) as book:
        assert [book.content(file.digest) for file in book.originals("501").files] == [b"It halves: $x/2$."]
        assert (book.chosen_files()["503"].homes, book.links()["777"].name) == ({"size": "two.py"}, "Di Dang")
        assert (len(book.changes()), book.change(9).undone_by) == (10, 10)
    room.run("history", "out", "--undo", "10")
    assert room.totals()["777"] == "11"
    room.run("history", "out", "--undo", "11")
    assert (fixture / "grades.csv").read_text() == table
