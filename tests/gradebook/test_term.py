"""Adding up a term."""

import csv

import pytest

from classroom import RIGHT, SIGNED, Classroom
from support import write

# By deadline, hw2 comes first. Each day late costs a tenth.
DEADLINES = {"hw1": "2027-03-01", "hw2": "2027-02-01"}
ROSTERS = {
    "hw1": "id,name,submitted\nann,Ann Ash,2027-03-03 10:00\nbob,Bob Berg,2027-03-01 10:00\ncat,Cat Cole,2027-03-01 10:00\n",
    "hw2": "id,name,submitted\nann,Ann Ash,2027-02-03 10:00\nbob,Bob Berg,2027-02-01 10:00\n",
}


@pytest.fixture(scope="module")
def term(tmp_path_factory):
    room = Classroom(tmp_path_factory.mktemp("term"))
    room.hand_in({"ann": RIGHT, "bob": SIGNED, "cat": RIGHT}, "in-hw1")
    room.hand_in({"ann": SIGNED, "bob": RIGHT}, "in-hw2")
    for name, day in DEADLINES.items():
        write(room.root, {"roster.csv": ROSTERS[name]})
        room.run("grade", f"in-{name}", "--out", name, "--assignment", "sums.yaml", "--roster", "roster.csv")
        room.run("policy", name, "--deadline", f"{day} 23:59 UTC", "--late-penalty", "10")
    return room


def added_up(room, *options):
    said = room.run("term", *options, "--to", "term.csv")
    header, *rows = csv.reader((room.root / "term.csv").read_text().splitlines())
    return said, header, {row[0]: row[1:] for row in rows}


@pytest.mark.fast
def test_the_total_is_the_sum_of_points(term):
    said, header, rows = added_up(term, "hw1", "hw2")
    assert header == ["student", "total", "hw2", "hw1"]
    assert rows == {"ann": ["13.6", "5.6", "8"], "bob": ["17", "10", "7"], "cat": ["10", "0", "10"]}
    assert "cat: hw2 does not have them" in said


@pytest.mark.parametrize("days, ann", [(1, ["14.3", "6.3", "8"]), (3, ["16", "7", "9"]), (9, ["17", "7", "10"])])
def test_slip_days_are_spent_in_order_of_deadline_even_on_part_of_a_lateness(term, days, ann):
    assert added_up(term, "hw1", "hw2", "--slip-days", days)[2]["ann"] == ann


def test_weights_and_dropping_the_lowest(term):
    weights = "--weight", "hw1", "30", "--weight", "hw2", "70"
    assert added_up(term, "hw1", "hw2", *weights)[2]["bob"][0] == "91"
    rows = added_up(term, "hw1", "hw2", "--drop-lowest", "1", "--slip-days", "3", "--page", "term.html")[2]
    assert [row[0] for row in rows.values()] == ["9", "10", "10"]
    assert (term.root / "term.html").read_text().count(">dropped<") == 3


@pytest.mark.parametrize(
    "words, refusal",
    [
        ("hw1 hw1 --to t.csv", "given twice"),
        ("hw1 hw2 --weight hw1 3 --to t.csv", "These have none: hw2"),
        ("hw1 --drop-lowest 1 --to t.csv", "must count"),
        ("hw1 hw2 --to hw2/grades.csv", "belongs to the gradebook"),
        ("hw1 nowhere --to t.csv", "no gradebook"),
    ],
)
def test_what_cannot_be_added_up_is_refused(term, words, refusal):
    assert refusal in term.run("term", *words.split(), code=2)


def test_a_doubt_gives_no_total_and_moodles_numbers_are_no_ids(room):
    for name, numbers in ("hw1", (11, 12)), ("hw2", (12, 11)):
        works = zip(("Ann Ash", "Bob Berg"), numbers, (RIGHT, SIGNED))
        room.hand_in({f"{who}_{number}_assignsubmission_file": text for who, number, text in works}, f"in-{name}")
        room.run("grade", f"in-{name}", "--out", name, "--assignment", "sums.yaml")
    assert added_up(room, "hw1", "hw2")[2] == {"Ann Ash": ["20", "10", "10"], "Bob Berg": ["14", "7", "7"]}
    room.run("policy", "hw1", "--deadline", "2027-02-01 23:59 UTC", "--late-penalty", "10")
    room.run("policy", "hw1", "--days-late", "Ann Ash", "2")
    said, _, rows = added_up(room, "hw1", "hw2", "--slip-days", "1")
    assert rows == {"Ann Ash": ["19", "9", "10"], "Bob Berg": ["", "", "7"]} and "No total until" in said
