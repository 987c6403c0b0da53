"""Overrides, weights and lateness."""

from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bellmark.errors import InputError
from bellmark.gradebook.deadlines import read_moment
from bellmark.gradebook.lateness import Timing, lateness
from bellmark.gradebook.marks import read_marks
from bellmark.gradebook.records import Policy
from classroom import RIGHT
from downloads import make_download
from support import write


@pytest.mark.fast
def test_an_override_outlives_a_regrade_and_can_be_withdrawn(graded):
    graded.run("override", "out", "7", "size", "5,5", "--reason", "a typo", "--author", "ta1")
    assert graded.rows()["7"] == {"total": "9.5", "double": "4", "size": "5.5"}
    assert (graded.result("7")["score"], graded.result("7")["final"]["score"]) == (7, 9.5)
    graded.grade("--again")
    assert graded.totals() == {"007": "10", "7": "9.5"}
    graded.run("override", "out", "7", "size", "--withdraw", "--reason", "on reflection", "--author", "ta2")
    assert graded.totals()["7"] == "7"
    history = read_marks(graded.out).students[1].history
    assert [(o.points, o.reason, o.author) for o in history] == [(5.5, "a typo", "ta1"), (None, "on reflection", "ta2")]
    assert "on reflection" in graded.run("policy", "out")


@pytest.mark.parametrize(
    "words, cause",
    [
        ("07 size 1", "no student '07'"),
        ("7 sise 1", "Did you mean size"),
        ("7 size 60", "from 0 to 6"),
        ("7 size -1", "from 0 to 6"),
        ("7 size nan", "not a number"),
        ("7 size", "Give STUDENT EXERCISE POINTS"),
        ("7 size --withdraw", "no override"),
    ],
)
def test_a_wrong_override_is_refused(graded, words, cause):
    assert cause in graded.run("override", "out", *words.split(), "--reason", "x", code=2)
    assert not read_marks(graded.out).students[1].history


def test_dropping_and_reweighting(graded):
    graded.run("override", "out", "007", "size", "9", "--reason", "a proof", "--extra-credit")
    graded.run("policy", "out", "--points", "size", "2", "--drop", "double")
    assert graded.rows() == {"007": {"total": "3", "size": "3"}, "7": {"total": "1", "size": "1"}}
    assert read_marks(graded.out).max_score == 2
    assert "At least one" in graded.run("policy", "out", "--drop", "size", code=2)
    graded.run("policy", "out", "--points", "size", "none", "--keep", "double")
    assert graded.totals() == {"007": "13", "7": "7"}


def test_points_marked_by_a_person(graded):
    graded.run("policy", "out", "--by-hand", "style", "5")
    assert graded.totals() == {"007": "", "7": ""}
    table = write(graded.root, {"style.csv": "Student;style\n007;4,5\n7;6\n"}) / "style.csv"
    assert "7, style" in graded.run("override", "out", "--from", table, "--reason", "read", code=2)
    assert not read_marks(graded.out).students[0].history
    table.write_text("Marks for style\n\nStudent;STYLE\n007;4,5\n7;\n", encoding="utf-16")
    graded.run("override", "out", "--from", table, "--reason", "read")
    assert graded.totals() == {"007": "14.5", "7": ""}


def test_late_penalties_from_a_roster_s_times(graded):
    write(graded.root, {"roster.csv": "id,submitted\n007,2027-02-05 00:20\n7,2027-02-04 05:10 +00:00\n"})
    graded.grade("--roster", "roster.csv")
    assert "needs a time zone" in graded.run("policy", "out", "--deadline", "2027-02-03 23:59", code=2)
    graded.run("policy", "out", "--deadline", "2027-02-03 23:59 America/New_York", "--late-penalty", "10%")
    assert graded.totals() == {"007": "8", "7": "6.3"}
    graded.run("policy", "out", "--grace", "15", "--max-penalty", "15")
    assert graded.totals() == {"007": "8.5", "7": "7"}
    graded.run("policy", "out", "--extend", "007", "2027-02-05 00:05")
    assert graded.totals() == {"007": "10", "7": "7"}


def test_a_late_marker_counts_where_there_is_no_time(room):
    students = make_download(room.root / "canvas.zip", "canvas", 10, {"sums.py": RIGHT})
    room.grade(source="canvas.zip")
    assert "not by how much" in room.run("policy", "out", "--late-penalty", "25")
    assert room.totals() == {student.id: "" if student.late else "10" for student in students}
    assert room.provisional_totals() == {student.id: 7.5 for student in students if student.late}


@pytest.mark.parametrize(
    "deadline, submitted, days",
    [
        ("2027-02-03 23:59", "2027-02-03 23:59:59.900", 0),
        ("2027-02-03 23:59", "2027-02-04 00:00:00", 1),
        ("2027-07-03 23:59", "2027-07-04 04:30+00:00", 1),
        ("2027-02-03 23:59", "2027-02-04 04:30+00:00", 0),
        # The clocks go forward on 14 March, and back on 7 November.
        ("2027-03-13 12:00", "2027-03-14 12:30", 1),
        ("2027-11-06 12:00", "2027-11-07 11:30", 2),
        ("2027-11-06 12:00", "2027-11-07 10:30", 1),
    ],
)
def test_days_late_are_real_time(deadline, submitted, days):
    moment, zone = read_moment(f"{deadline} america/new_york")
    assert lateness(Policy(deadline=moment, zone=zone), Timing("a", datetime.fromisoformat(submitted))).days == days


@pytest.mark.parametrize(
    "text",
    ["03/02/2027 23:59 UTC", "2027-02-03 UTC", "2027-02-30 10:00 UTC", "2027-07-03 10:00 EST", "2027-02-03 10:00 ../x",
     "2027-03-14 02:30 America/New_York", "2027-11-07 01:30 America/New_York", "2027-02-03 11:59 PM"],
)  # fmt: skip
def test_a_doubtful_deadline_is_refused(text):
    with pytest.raises(InputError):
        read_moment(text)


@given(st.datetimes(datetime(2000, 1, 1), datetime(2100, 1, 1)), st.integers(-12, 14))
def test_a_deadline_with_an_offset_is_read_exactly(local, hours):
    moment, _ = read_moment(f"{local:%Y-%m-%dT%H:%M:%S}{hours:+03}:00")
    assert moment == local.replace(microsecond=0, tzinfo=UTC) - timedelta(hours=hours)


def test_points_as_a_spreadsheet_writes_them(graded):
    assert "extra-credit" not in graded.run("override", "out", "7", "size", "n/a", "--reason", "read", code=2)
    graded.run("override", "out", "7", "size", "5.5E+00", "--reason", "read")
    assert graded.totals()["7"] == "9.5"
