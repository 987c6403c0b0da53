"""What a person does to a graded class by command: comments, rubrics, groups, links, versions and undoing."""

import random
import shutil

import pytest

from bellmark.errors import InputError
from bellmark.gradebook import journal, rubric, store
from bellmark.gradebook.comments import comment_on_exercise
from bellmark.gradebook.marks import MarksReader, class_marks, read_marks
from bellmark.gradebook.overrides import Decision, record
from bellmark.gradebook.policy import Changes, change_policy
from classroom import RIGHT, SIGNED, SIZE
from downloads import zipped
from support import write


def page(room, student):
    room.run("report", "out")
    return (room.out / "feedback" / f"{student}.html").read_text()


@pytest.mark.fast
def test_students_read_comments_and_never_reasons(graded):
    graded.run("override", "out", "7", "size", "5", "--reason", "came to ask", "--comment", "Nearly <right>")
    graded.run("comment", "out", "7", "sums.py:4", "This keeps the sign")
    text = page(graded, "7")
    assert "Nearly &lt;right&gt;" in text and "This keeps the sign" in text and "came to ask" not in text
    assert "Nearly" not in (graded.out / "feedback/007.html").read_text()
    assert [each["line"] for each in graded.result("7")["final"]["comments"]] == [4, None]
    assert "there is no line 5" in graded.run("comment", "out", "7", "sums.py:5", "Where?", code=2)

    graded.run("override", "out", "7", "size", "--withdraw", "--reason", "wrong student")
    graded.hand_in({"7": f"\n{SIGNED}"})
    assert "The files have changed since a comment" in graded.grade()
    text = page(graded, "7")
    assert "Nearly" not in text and "This keeps the sign" not in text
    graded.run("comment", "out", "7", "sums.py:4", "")
    assert not read_marks(graded.out).students[1].attention


def test_a_student_without_code_reads_why_staff_gave_the_mark(room):
    room.hand_in({"ann": RIGHT})
    write(room.root, {"class/bob/answers.txt": "I would drop the sign."})
    room.grade()
    room.run("override", "out", "bob", "size", "0", "--reason", "no code")
    assert "No Python file or notebook was found, only answers.txt." in page(room, "bob")


def test_changing_an_item_changes_everyone_who_has_it(graded):
    graded.run("policy", "out", "--by-hand", "essay", "10")
    assert "Added item 2" in graded.run("rubric", "out", "--add", "essay", "-2", "Too short")
    graded.run("rubric", "out", "--add", "essay", "-9", "Off the topic")
    graded.run("override", "out", "007", "essay", "10", "--item", "2", "--reason", "read")
    graded.run("override", "out", "7", "essay", "10", "--item", "2", "--item", "3", "--reason", "read")
    assert graded.totals() == {"007": "18", "7": "7"}
    graded.run("rubric", "out", "--change", "2", "-0.5", "Short")
    assert graded.totals() == {"007": "19.5", "7": "7.5"}
    graded.run("policy", "out", "--points", "essay", "20")
    graded.run("rubric", "out", "--remove", "3")
    assert graded.totals() == {"007": "29", "7": "26"}
    assert graded.run("rubric", "out").split()[-5:] == ["2", "essay", "-1", "2", "Short"]
    assert "has no item 2" in graded.run("override", "out", "7", "size", "6", "--item", "2", "--reason", "x", code=2)


def test_a_group_is_marked_with_exceptions_and_undone_but_for_later_changes(room):
    room.hand_in({"a": SIGNED, "b": SIGNED, "c": SIGNED, "d": RIGHT})
    room.grade()
    assert "a, b and c" in room.run("groups", "out")
    group = "override", "out", "5", "--group", "size:keeps-sign", "--reason", "fair", "--comment", "Mind the sign"
    assert "d is not in the group" in room.run(*group, "--except", "d", code=2)
    room.run("override", "out", "a", "size", "1", "--reason", "first")
    room.run(*group, "--except", "c", "--author", "Tess")
    assert room.totals() == {"a": "9", "b": "9", "c": "7", "d": "10"}
    room.run("override", "out", "b", "size", "6", "--reason", "later")
    assert "Left as changed since: b" in room.run("history", "out", "--undo", "2")
    assert room.totals() == {"a": "5", "b": "10", "c": "7", "d": "10"}
    assert not room.result("a")["final"]["comments"]
    assert "undone already" in room.run("history", "out", "--undo", "2", code=2)
    assert "Tess" in room.run("history", "out")


def test_a_link_and_a_choice_outlast_regrades(room):
    room.hand_in({"ann": RIGHT, "kat": RIGHT, "visitor": RIGHT})
    write(room.root, {"class/bob/one.py": SIGNED, "class/bob/two.py": SIZE})
    write(room.root, {"roster.csv": "id,name\nann,Ann Ash\nbob,Bob Berg\nkatherine,Kat Cole\n"})
    room.grade("--roster", "roster.csv")
    assert "has no work" in room.run("link", "out", "kat", "--row", "ann", code=2)
    room.run("link", "out", "kat", "--row", "Kat Cole")
    room.run("link", "out", "visitor", "--no-row")
    assert "two.py" in room.run("choose", "out", "bob", "too.py", code=2)
    room.run("choose", "out", "bob", "one.py")
    for options in (), ("--again", "--roster", "roster.csv"):
        assert "Needs a person" not in room.grade(*options)
        assert room.totals() == {"ann": "10", "bob": "7", "kat": "10", "visitor": "10"}
    write(room.root, {"class/bob/two.py": f"{SIZE}# new\n"})
    assert "different versions" in room.grade()
    room.run("link", "out", "kat", "--withdraw")
    assert "katherine" in room.totals()


def test_a_link_keeps_the_mark_that_the_work_was_given_over_the_rows(room):
    room.hand_in({"ann": RIGHT, "kat": RIGHT})
    write(room.root, {"roster.csv": "id,name\nann,Ann Ash\nkatherine,Kat Cole\n"})
    room.grade("--roster", "roster.csv")
    with store.writing(room.out) as book:
        record(
            book, [Decision("kat", "size", "5", "Read"), Decision("katherine", "size", "0", "None")], "why", "ta", False
        )
    room.run("link", "out", "kat", "--row", "katherine")
    assert room.totals()["kat"] == "9" and read_marks(room.out).students[1].comment_on("size") == "Read"


def test_a_folder_of_stragglers_gives_no_zero_to_someone_whose_file_was_passed_over(room):
    room.hand_in({"ann": RIGHT, "bob": RIGHT})
    room.hand_in({"bob": SIGNED}, "fixed")
    write(room.root, {"class/cat.txt": "See my mail", "roster.csv": "ann\nbob\ncat\n"})
    room.grade("--roster", "roster.csv")
    room.grade(source="fixed")
    assert room.totals()["cat"] == ""


def test_documents_are_kept_and_an_older_download_does_not_replace_them(room):
    def essays():
        with store.reading(room.out) as book:
            return [book.content(file.digest) for file in book.originals("501").files]

    for name, upload, text in ("old", 9001, "First"), ("new", 9002, "Second"):
        work = zipped({"hw/sums.py": RIGHT, "hw/essay.md": text, "hw/.hidden/x.md": "", "hw/data.csv": "1"})
        write(room.root, {f"{name}/ashann_501_{upload}_hw.zip": work})
    room.grade(source="old")
    room.run("policy", "out", "--by-hand", "essay", "5")
    room.run("override", "out", "501", "essay", "4", "--reason", "read")
    room.run("override", "out", "501", "size", "1", "--reason", "copied")
    assert "501: essay: The files have changed" in room.grade(source="new")
    room.grade(source="old")
    shutil.rmtree(room.root / "new")
    assert essays() == [b"Second"]
    room.grade("--replace", source="old")
    assert essays() == [b"First"]


def test_the_assignments_file_gives_the_deadline_until_a_person_moves_it(room):
    room.hand_in({"a": RIGHT})
    write(room.root, {"roster.csv": "id,submitted\na,2027-02-05 10:00\n"})
    room.edit("sums.yaml", "name: sums", "name: sums\ndeadline: 2027-02-03 23:59 Europe/Paris\nlate_penalty: 10%")
    room.grade("--roster", "roster.csv")
    assert room.totals() == {"a": "8"}
    room.run("policy", "out", "--deadline", "2027-02-04 23:59 Europe/Paris")
    room.edit("sums.yaml", "10%", "20")
    room.grade()
    assert room.totals() == {"a": "8"}
    room.edit("sums.yaml", "23:59 Europe/Paris", "23:59:00")
    assert "sums.yaml: The time '2027-02-03 23:59:00' needs a time zone" in room.grade(code=2)
    assert room.totals() == {"a": "8"}


def test_undoing_a_deadline_that_was_moved_since_keeps_its_time_zone(graded):
    write(graded.root, {"roster.csv": "id,submitted\n007,2027-02-04 23:30\n7,2027-02-01 10:00\n"})
    graded.grade("--roster", "roster.csv")
    with store.writing(graded.out) as book:
        change_policy(book, Changes(late_penalty="10"))
        first = change_policy(book, Changes(deadline="2027-02-03 23:59 Europe/Paris", grace="5"))
        change_policy(book, Changes(deadline="2027-02-04 23:59 Europe/Paris"))
        assert "Left as changed since: deadline." in journal.undo(book, first.number, "ta").summary
        assert [student.total for student in class_marks(book).students] == [10, 7]
        assert book.policy().grace_minutes == 0


def test_marks_that_were_read_before_the_search_gain_its_fixes(room):
    room.hand_in({"ann": RIGHT.replace("2 * x", "3 * x")})
    reader = MarksReader()
    for options, fixed in (["--marks-only"], []), ([], ["double"]):
        room.grade(*options)
        with store.reading(room.out) as book:
            assert list(reader.read(book).students[0].fixes) == fixed


def random_change(book, rng):
    who, what, points = rng.choice(["007", "7"]), rng.choice(["size", "essay"]), str(rng.randint(1, 6))
    items = [key for key, item in book.policy().rubric.items() if item.exercise == what and rng.random() < 0.7]
    day = f"2027-02-0{rng.randint(1, 6)} 12:00 UTC"
    rng.choice(
        [
            lambda: record(book, [Decision(who, what, points, rng.choice([None, points]), items)], "why", "ta", True),
            lambda: record(book, [Decision(who, what, None)], "why", "ta", False),
            lambda: comment_on_exercise(book, ["007", who], what, rng.choice(["", points]), "ta"),
            lambda: rubric.add_item(book, what, "-1", points, "ta"),
            lambda: rubric.edit_item(book, rng.choice(items or [0]), "+1", points, "ta"),
            lambda: rubric.remove_item(book, rng.choice(items or [0]), "ta"),
            lambda: change_policy(book, Changes(points=[(what, points)], drop=[what] * (points == "1"))),
            lambda: change_policy(book, Changes(deadline=day, late_penalty=points)),
            lambda: change_policy(book, Changes(extend=[(who, day)])),
        ]
    )()


@pytest.mark.parametrize("seed", range(3))
def test_kept_marks_equal_fresh_ones_and_undoing_goes_back_through_each_state(graded, seed):
    def state():
        marks = reader.read(book)
        assert marks == class_marks(book)
        return marks.policy, [(s.marks, s.total, [c.text for c in s.comments]) for s in marks.students]

    write(graded.root, {"roster.csv": "id,submitted\n007,2027-02-03 10:00\n7,2027-02-05 10:00\n"})
    graded.grade("--roster", "roster.csv")
    rng, reader, before = random.Random(seed), MarksReader(), {}
    with store.writing(graded.out) as book:
        change_policy(book, Changes(by_hand=[("essay", "6")]))
        for _ in range(80):
            before[book.last_change() + 1] = state()
            try:
                random_change(book, rng)
            except InputError:
                assert state() == before[book.last_change() + 1]
        assert book.last_change() > 30
        for number in range(book.last_change(), 1, -1):
            journal.undo(book, number, "ta")
            assert state() == before[number]


def test_groups_lists_the_same_students_once_for_an_exercise(room):
    room.hand_in({"ann": RIGHT.replace("2 * x", "3 * x")})
    room.grade()
    (row,) = [line for line in room.run("groups", "out").splitlines() if "ann" in line]
    assert row.startswith("double:fix")
