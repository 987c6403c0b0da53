"""grades.csv, the results and the pages are current, or gone."""

import pytest

from bellmark.gradebook.marks import read_marks
from classroom import DOUBLE, RIGHT
from support import write

GRADE = "grade class --out out --assignment sums.yaml"


def pages(room):
    return sorted(path.relative_to(room.out).as_posix() for path in room.out.rglob("*.html"))


@pytest.mark.parametrize(
    "change",
    [
        "override out 7 size 5 --reason typo",
        "policy out --drop size",
        f"{GRADE} --roster timed.csv",
        "grade new --out out",
    ],
)
def test_a_change_of_marks_removes_our_pages_and_no_others(graded, change):
    graded.run("policy", "out", "--deadline", "2027-02-03 23:59 UTC", "--late-penalty", "10")
    write(graded.root, {"timed.csv": "id,submitted\n7,2027-02-05 10:00\n007,\n", "new/7/sums.py": RIGHT})
    graded.run("report", "out")
    write(graded.out, {"feedback/letter.html": "Dear class"})
    assert "Run `bellmark report` again" in graded.run(*change.split())
    assert pages(graded) == ["feedback/letter.html"]
    assert graded.result("7")["final"]["score"] != 7 and graded.totals()["7"] != "7"


def test_a_command_that_changes_nothing_leaves_the_pages(graded):
    graded.grade()
    graded.run("report", "out")
    before = pages(graded)
    graded.hand_in({"007": RIGHT})
    graded.grade()
    graded.run("policy", "out", "--grace", "0")
    graded.run("override", "out", "7", "size", "60", "--reason", "slip", code=2)
    assert pages(graded) == before != []


def test_staff_see_who_lost_marks_to_a_package(graded):
    graded.hand_in({"7": DOUBLE + "def size(x):\n    import tqdm\n    return abs(x)\n"})
    assert "7: tqdm. To allow it" in graded.grade()
    graded.run("report", "out")
    section = (graded.out / "report/index.html").read_text().split('id="packages"')[1].split("</section>")[0]
    assert "tqdm" in section and "packages:" in section and "students/7.html" in section and "007" not in section
    graded.run("override", "out", "7", "size", "6", "--reason", "tqdm is harmless")
    assert "tqdm" not in graded.grade()


def test_a_table_that_is_refused_halfway_leaves_every_file_in_place(graded):
    graded.run("report", "out")
    before, edited = pages(graded), "student,total,double,size\n007,10,4,5\n7,7,4,60\n"
    write(graded.out, {"grades.csv": edited})
    assert "from 0 to 6" in graded.run("override", "out", "--from", "out/grades.csv", "--reason", "slip", code=2)
    assert (graded.out / "grades.csv").read_text() == edited
    assert pages(graded) == before and graded.result("007")["final"]["score"] == 10


def test_results_that_cannot_be_written_are_named_and_the_mark_is_kept(graded):
    write(graded.out, {"results/.7.json.draft/in-the-way": ""})
    override = "override", "out", "7", "size", "5", "--reason", "typo"
    assert "results cannot be written in out" in graded.run(*override, code=2)
    assert read_marks(graded.out).students[1].total == 9
