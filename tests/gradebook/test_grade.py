"""`bellmark grade`: its files, what it remembers, and what it grades again."""

import json
import os
import shutil
import sys

import pytest

from bellmark.exercise.assignment import read_assignment
from bellmark.exercise.build import add_hidden, build_suite
from bellmark.exercise.choice import choose
from bellmark.gradebook import store
from bellmark.gradebook.marks import read_marks, stored_files
from classroom import ASSIGNMENT, DOUBLE, RIGHT, SIGNED, SIZE
from downloads import make_download
from support import ROOT, bellmark, write

BREAK = "tiny/graders.py", "return [call(-int(x))", "return [call(-int(x) // 0)"


def secret(room):
    with store.reading(room.out) as book:
        return book.setup().secret


@pytest.mark.fast
def test_the_fixed_files(graded):
    assert (graded.out / "grades.csv").read_text() == "student,total,double,size\n007,10,4,6\n7,7,4,3\n"
    result = graded.result("7")
    assert (result["student"], result["score"], result["max_score"]) == ("7", 7, 10)
    assert [(e["status"], e["mistake"]) for e in result["exercises"]] == [("passed", None), ("failed", "keeps-sign")]


def test_the_secret_seed_is_large_and_private(first_grading):
    room, seed = first_grading, secret(first_grading)
    assert int(seed) > 2**64
    holders = [path.name for path in room.out.rglob("*") if path.is_file() and seed.encode() in path.read_bytes()]
    assert holders == ["gradebook.sqlite"]
    assert os.name != "posix" or (room.out / "gradebook.sqlite").stat().st_mode & 0o077 == 0


def test_only_what_changed_is_graded_and_moves_are_shown(graded):
    assert "0 graded in this run" in graded.run("grade", "class", "--out", "out")
    shutil.rmtree(graded.out / "results")
    assert "0 graded in this run" in graded.run("grade", "class", "--out", "out")
    assert graded.result("7")["score"] == 7

    # An edit that keeps the file's size and its time of modification.
    path = graded.root / "class/007/sums.py"
    old = path.stat()
    graded.edit(path, "2 * x", "3 * x")
    os.utime(path, ns=(old.st_atime_ns, old.st_mtime_ns))
    said = graded.run("grade", "class", "--out", "out")
    assert "1 graded in this run" in said and "007: double 4 -> 0" in said

    graded.edit("sums.yaml", "size: 6", "size: 8")
    assert "7: size 3 -> 4" in graded.run("grade", "class", "--out", "out")
    with store.reading(graded.out) as book:
        runs = {name: mark.run for name, mark in book.marks("7").latest.items()}
    assert runs["double"] == 1 < runs["size"]

    graded.edit("tiny/graders.py", "call(-int(x))", "call(int(x))")
    assert "7: size 4 -> 8" in graded.run("grade", "class", "--out", "out")
    assert "2 graded in this run" in graded.grade("--again")


def test_a_grader_error_keeps_earlier_marks_only_for_the_same_files(graded):
    graded.edit(*BREAK)
    graded.hand_in({"7": RIGHT, "new": RIGHT})
    assert "Grader errors (3)" in graded.grade(code=3)
    assert graded.totals() == {"007": "", "7": "", "new": ""} and graded.provisional_totals() == {"007": 10}
    assert graded.statuses("7") == graded.statuses("new") == ["passed", "grader_error"]
    graded.hand_in({"7": SIGNED})
    graded.grade(code=3)
    assert graded.provisional_totals()["7"] == 7
    graded.grade(code=3)
    graded.edit(BREAK[0], BREAK[2], BREAK[1])
    graded.grade()
    assert graded.totals() == {"007": "10", "7": "7", "new": "10"}


def test_unreadable_work_has_no_number_until_a_person_gives_one(graded):
    shutil.rmtree(graded.root / "class/7")
    write(graded.root / "class", {"7.zip": b"PK\3\4 cut short"})
    assert "Earlier files had 3" in graded.grade()
    assert graded.rows()["7"] == {"total": "", "double": "", "size": ""}
    for exercise in "double", "size":
        graded.run("override", "out", "7", exercise, "2", "--reason", "read by hand")
    assert graded.totals()["7"] == "4"
    assert not any(student.attention for student in read_marks(graded.out).students)


def test_other_students_and_exercises_are_kept(graded):
    graded.hand_in({"7": "def double(x):\n    return x\ndef size(x):\n    return abs(x)\n"}, "more")
    assert "7: double: The mark is for earlier files" in graded.grade("--only", "size", source="more")
    assert graded.rows()["7"] == {"total": "", "double": "", "size": "6"} and graded.provisional_totals() == {"7": 10}
    graded.edit("sums.yaml", "size: 6", "size: 12")
    assert "earlier version" not in graded.grade(source="more")
    assert graded.totals() == {"007": "16", "7": "12"}


def test_a_first_run_with_only(room):
    room.hand_in({"a": RIGHT})
    assert "not in the maximum: double" in room.grade("--only", "size")
    assert room.rows() == {"a": {"total": "6", "size": "6"}}
    room.hand_in({"b": RIGHT}, "more")
    room.grade(source="more")
    assert room.totals() == {"a": "", "b": "10"}


def test_another_seed_or_assignment_is_refused_unless_told(graded):
    seed = secret(graded)
    said = graded.grade("--seed", 5, code=2)
    assert "another seed" in said and seed not in said
    assert "another assignment" in graded.run("grade", "class", "--out", "out", "--assignment", "core", code=2)
    assert secret(graded) == seed
    assert "2 graded in this run" in graded.grade("--seed", 5, "--replace")
    assert secret(graded) == "5"


def test_no_assignment_is_taken_from_the_submissions(tmp_path):
    source = shutil.copytree(ROOT / "examples/class/s004", tmp_path / "class/s004").parent
    write(source, dict.fromkeys(["bellmark.yaml", "s004/bellmark.yaml"], "exercises: {alpha_schedule: 99}"))
    done = bellmark("grade", ".", "--out", "../out", "--only", "alpha_schedule", cwd=source, code=2)
    assert "lies among the submissions" in done.stderr
    assert not (tmp_path / "out").exists()


def test_a_wrong_call_leaves_nothing_and_overwrites_nothing(room):
    room.hand_in({"a": RIGHT})
    assert "size" in room.grade("--only", "sise", code=2)
    assert "one student's work" in room.grade(source="class/a", code=2)
    assert "nobody.csv" in room.grade("--roster", "nobody.csv", code=2)
    assert not room.out.exists()
    write(room.out, {"grades.csv": "mine"})
    assert "would be overwritten" in room.grade(code=2)
    assert (room.out / "grades.csv").read_text() == "mine"


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_any_id_gets_its_own_file_and_stays_text(room):
    ids = ["Ann", "ann", "=1+1", "a;=b", "李 雷", "x" * 255, "esc\x1b[2J", "new\nline", "a\\b", "con", "bad\udcff"]
    room.hand_in(dict.fromkeys(ids, DOUBLE))
    write(room.root, {"roster.csv": "id\nAnn\n../../up\n/root\n"})
    assert "\x1b" not in room.grade("--roster", "roster.csv")
    files = list((room.out / "results").iterdir())
    assert len({file.name.casefold() for file in files}) == len(ids) + 2
    students = {json.loads(file.read_bytes())["student"] for file in files}
    assert students == {*ids[:-1], "bad\\xff", "../../up", "/root"}
    assert room.result("李 雷")["score"] == 4
    assert {"'=1+1", "a;'=b"} < set(room.rows())


def test_a_roster_lists_the_missing_until_they_hand_in(room):
    first, second, third = make_download(room.root / "all.zip", "canvas", 3, {"sums.py": RIGHT})
    make_download(room.root / "early.zip", "canvas", 2, {"sums.py": RIGHT})
    rows = "".join(f'"{s.name}",{s.sid},{s.email}\n' for s in (first, second, third))
    write(room.root, {"roster.csv": f"Name,Student ID,Email\n{rows}"})
    assert f"{third.sid}: Nothing was handed in" in room.grade("--roster", "roster.csv", source="early.zip")
    assert room.totals() == {first.id: "10", second.id: "10", third.sid: "0"}
    assert room.statuses(third.sid) == ["missing", "missing"]
    room.run("override", "out", third.email, "size", "1", "--reason", "sent by mail")

    assert "The files have changed since the override" in room.grade(source="all.zip")
    assert room.totals() == {first.id: "10", second.id: "10", third.id: ""}
    assert room.provisional_totals() == {third.id: 5}
    assert sorted(path.stem for path in (room.out / "results").iterdir()) == [first.id, second.id, third.id]
    student = read_marks(room.out).students[2]
    assert student.name == third.name and {third.sid, third.email} <= set(student.aliases)


def test_a_near_match_in_the_roster_is_no_zero_and_a_team_shares_its_mark(room):
    room.hand_in({"007": RIGHT, "Team Red": SIGNED})
    write(room.root, {"roster.csv": "id,group\n7,\nr1,Team Red\nr2,Team Red\n"})
    room.grade()
    room.run("override", "out", "Team Red", "size", "4", "--reason", "nearly")
    for _ in range(2):
        assert "is only like 7" in room.grade("--roster", "roster.csv", "--again")
        assert room.totals() == {"007": "10", "7": "", "r1": "8", "r2": "8"}


def test_someone_whose_name_is_written_otherwise_is_not_given_a_zero(room):
    write(room.root, {"class/bergvanderjo_5005_880100_sums.py": RIGHT})
    write(room.root, {"roster.csv": "id,name\nr1,Jo van der Berg\nr2,Al Roe\n"})
    room.grade("--roster", "roster.csv")
    assert {student: total for student, total in room.totals().items() if total} == {"5005": "10", "r2": "0"}


def test_rerun_shows_a_hidden_failure_that_the_result_does_not(room):
    assignment = read_assignment(choose(str(room.root / "sums.yaml")))
    hidden_x = add_hidden(build_suite(assignment), assignment, 1).exercises[1].hidden[-1].args["x"]
    room.hand_in({"a": DOUBLE + f"def size(x):\n    return 0 if x == {hidden_x} else abs(x)\n"})
    room.grade("--seed", 1)
    told = json.dumps(room.result("a")).replace(f"return 0 if x == {hidden_x} else", "the student's own line")
    assert room.totals() == {"a": "7"} and str(-hidden_x) not in told
    shutil.rmtree(room.root / "class")
    assert f"size(x={hidden_x})" in room.run("rerun", "out", "a")


def test_marks_and_files_are_read_without_the_plugin(graded):
    shutil.rmtree(graded.root / "tiny")
    marks = read_marks(graded.out)
    assert marks.exercises[1].advice["keeps-sign"] == "A size is never negative."
    assert [student.total for student in marks.students] == [10, 7] and "def size" in marks.stubs["sums.py"]
    with stored_files(graded.out) as files_of:
        assert files_of("7").files == {"sums.py": SIGNED.encode()} and files_of("nobody") is None
    with store.reading(graded.out) as book:
        assert book.runs()[1].assignment == ASSIGNMENT and book.runs()[1].versions["numpy"]


def test_known_ids_tell_a_students_folder_from_a_wrapper(room):
    write(room.root, {"class/hw/aa.py": DOUBLE, "class/hw/bb.py": SIZE, "roster.csv": "aa\nbb\n"})
    room.grade("--roster", "roster.csv")
    assert room.totals() == {"aa": "4", "bb": "6"}
    write(room.root, {"mended/aa/one.py": RIGHT, "mended/aa/two.py": SIGNED})
    assert "different versions of size" in room.grade(source="mended")
    assert room.totals() == {"aa": "", "bb": "6"}


def test_someone_who_seems_to_have_handed_in_is_not_given_a_zero(room):
    roster = "id,submitted\na,\nb,\nc,2027-02-03 18:04\nd,\n"
    write(room.root, {"class/a.py": RIGHT, "class/b.html": "<p>My answers", "roster.csv": roster})
    said = room.grade("--roster", "roster.csv")
    assert "b: b.html is named after this student" in said and "c: The roster has a time" in said
    assert room.totals() == {"a": "10", "b": "", "c": "", "d": "0"}


def test_the_missing_go_by_the_same_kind_of_id_as_the_rest(room):
    roster = "Student,ID,SIS User ID,Section\nA,501,9,x\nB,502,503,x\nC,503,8,x\n"
    write(room.root, {"class/a_501_880100_sums.py": RIGHT, "roster.csv": roster})
    room.grade("--roster", "roster.csv")
    room.run("override", "out", "B", "size", "1", "--reason", "sent by mail")
    write(room.root, {"class/c_503_880101_sums.py": RIGHT})
    room.grade()
    assert room.totals() == {"501": "10", "502": "1", "503": "10"}
