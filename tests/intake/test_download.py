"""Whole classes, from each LMS."""

import contextlib
import io
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bellmark.errors import GraderError, InputError
from bellmark.intake.download import open_download
from bellmark.intake.layouts import LAYOUTS, Claim, Layout
from bellmark.intake.nodes import Node
from bellmark.intake.submission import Wanted
from downloads import LMSS, MESSES, UNREADABLE, make_download, write, zipped

pytestmark = pytest.mark.fast

WANTED = Wanted({"update": "q_learning.py", "posterior": "probability.py"})


def code(value, name="update"):
    return f"def {name}():\n    return {value}\n"


def source_of(work, name="update"):
    assert name not in work.doubts
    return work.files[work.homes.get(name, WANTED[name])].decode()


@pytest.fixture(params=["folder", "zip"])
def load(request, tmp_path):
    """The download, and each student's entry and work."""

    def load(files, layouts=LAYOUTS):
        if request.param == "zip":
            source = write(tmp_path, {"hw1.zip": zipped(files)}) / "hw1.zip"
        else:
            source = write(tmp_path / "hw1", files)
        with open_download(source, WANTED, layouts) as download:
            entries = {entry.student: entry for entry in download.entries}
            return download, entries, {student: entry.read(WANTED) for student, entry in entries.items()}

    return load


@pytest.mark.parametrize("lms", LMSS)
@pytest.mark.parametrize("name", ["download.zip", "download"])
def test_everyone_in_a_messy_class_gets_their_own_work(tmp_path, lms, name):
    def work(index):
        return {"q_learning.py": code(index), "probability.py": code(-index, "posterior")}

    students = make_download(tmp_path / name, lms, 22, work, MESSES | UNREADABLE)
    with open_download(tmp_path / name, WANTED, LAYOUTS) as download, ThreadPoolExecutor(4) as pool:
        works = list(pool.map(lambda entry: entry.read(WANTED), download.entries))
    assert download.layout == lms
    assert [entry.student for entry in download.entries] == [student.id for student in students]
    for index, (student, entry, work) in enumerate(zip(students, download.entries, works)):
        if student.mess in UNREADABLE:
            assert set(work.doubts) == set(WANTED)
        else:
            assert code(index) in source_of(work)
            assert code(-index, "posterior") in source_of(work, "posterior")
        assert entry.late == (student.late if lms == "canvas" else None)
        assert entry.name == student.name or lms in ("canvas", "plain")
        has_time = lms in ("blackboard", "brightspace", "gradescope")
        assert (entry.submitted_at and entry.submitted_at.replace(tzinfo=None)) == (
            student.submitted_at if has_time else None
        )


def test_canvas_names(load):
    _, entries, works = load(
        {
            "team_1_5512_880913_q_learning.py": code(1),
            "b_5513_880914_01_2_answers.py": code(2),
            "c_late_5514_880915_q_learning.py": code(0),
            "c_late_5514_880999_q_learning-1.py": code(3),
            "LATE_anon_k3Xp9_880916_q_learning.py": code(4),
            "d_5515_link.html": "<a>",
            "_5516_880917_q_learning.py": code(5),
            "by-email.py": code(6),
        }
    )
    assert "link.html" in works.pop("5515").doubts["update"]
    expected = {"5512": 1, "5513": 2, "5514": 3, "k3Xp9": 4, "5516": 5, "by-email": 6}
    assert {student: source_of(work) for student, work in works.items()} == {s: code(n) for s, n in expected.items()}
    assert {student for student, entry in entries.items() if entry.late} == {"5514", "k3Xp9"}


def test_moodle_flat_files_and_typed_text(load):
    _, entries, works = load(
        {
            "A B_7731_assignsubmission_file_q_learning.py": code(1),
            "A B_7731_assignsubmission_onlinetext_onlinetext.html": "Hello",
            "A B_7732_assignsubmission_onlinetext/onlinetext.html": "Hello",
        }
    )
    assert source_of(works["7731"]) == code(1)
    assert entries["7731"].aliases == ["Participant 7731"]
    assert set(works["7732"].doubts) == set(WANTED)


def test_blackboard_counts_the_latest_attempt(load):
    early, late = "HW_1_a_b_attempt_2027-02-03-09-00-00", "HW_1_a_b_attempt_2027-02-03-18-04-05"
    _, entries, works = load(
        {
            f"{early}_q_learning.py": code(1),
            f"{early}_probability.py": code(1, "posterior"),
            f"{late}_q5flearning.py": code(2),
            f"{late}.txt": f"Name: A (B) C (a_b)\r\n\tOriginal filename: q_learning.py\r\n\tFilename: {late}_q5flearning.py",
            "HW_1_a_c_attempt_2027-02-03-09-00-00_q_learning.py": code(3),
            "HW_1_a_c_attempt_2027-02-04-09-00-00_hw.zip": "cut",
            "HW_1_a_d_attempt_2027-02-03-09-00-00.txt": "Name: D (a_d)\n",
        }
    )
    assert works["a_b"].files == {"q_learning.py": code(2).encode()}
    assert list(works["a_b"].doubts) == ["posterior"]
    assert (entries["a_b"].name, entries["a_b"].submitted_at) == ("A (B) C", datetime(2027, 2, 3, 18, 4, 5))
    assert "damaged" in works["a_c"].doubts["update"]
    assert "no Python" in works["a_d"].doubts["update"]


def test_brightspace_adds_up_a_students_uploads(load):
    download, entries, works = load(
        {
            "1-9 - A B - Feb 3, 2027 1205 PM/q_learning.py": code(1),
            "1-9 - A B - Feb 3, 2027 1205 PM/probability.py": code(1, "posterior"),
            "1-9 - A B - Feb 3, 2027 120 PM/fixed.py": code(2),
            "2-9 - C Anne-Marie 100417- Feb 3, 2027 1204 AM - q_learning - Copy.py": code(3),
            "3-9 - E F - 3 févr. 2027 1804/q_learning.py": code(4),
            "3-9 - E F - 4 févr. 2027 1804/q_learning.py": code(5),
            "index.html": "",
        }
    )
    assert (source_of(works["1"]), source_of(works["1"], "posterior")) == (code(2), code(1, "posterior"))
    assert [entries[s].submitted_at for s in "123"] == [datetime(2027, 2, 3, 13, 20), datetime(2027, 2, 3, 0, 4), None]
    assert source_of(works["2"]) == code(3) and "100417" in entries["2"].aliases
    assert "different versions" in works["3"].doubts["update"]
    assert list(download.ignored) == ["index.html"]


METADATA = """\
submission_1:
  :submitters:
  - :name: !binary |-
      w4k=
    :sid: 007
    :email: a@example.edu
  - :name: B
    :sid:
    :email: b@example.edu
  :created_at: &1 2027-02-03 18:04:05.000000000 Z
  :results: {output: "\x1b
submission_2:
  :submitters:
  - {":name": C, ":sid": none, ":email": c@example.edu}
  :created_at: *1
submission_3:
  :submitters:
  - {":name": D, ":sid": none, ":email": d@example.edu}
submission_4:
  :submitters: [[
"""


def test_gradescope_groups_and_odd_records(load):
    files = {f"export/submission_{n}/q_learning.py": code(n) for n in (1, 2, 4)}
    _, entries, works = load(files | {"export/submission_metadata.yml": METADATA})
    assert list(entries) == ["007", "b@example.edu", "c@example.edu", "d@example.edu", "submission_4"]
    assert entries["007"].group == entries["b@example.edu"].group != ""
    assert (entries["007"].name, entries["007"].aliases) == ("É", ["a@example.edu"])
    assert entries["c@example.edu"].submitted_at == datetime(2027, 2, 3, 18, 4, 5, tzinfo=UTC)
    assert source_of(works["007"]) == source_of(works["b@example.edu"]) == code(1)
    assert "not in the download" in works["d@example.edu"].doubts["update"]


def test_plain_entries_are_all_accounted_for(load):
    students = {"007.py": code(1), "7/q_learning.py": code(2), "a.b.py.txt": code(3), "x_1_2_y.py": code(4)}
    students |= {"e.txt": code(5), "f.pdf": "", "7.pdf": "", "g.py": code(1), "g/q_learning.py": code(2)}
    ignored = {"roster.csv": "", ".DS_Store": "", "q_learning.py": code(0), "out/gradebook.sqlite": ""}
    download, _, works = load(students | ignored)
    assert set(download.ignored) == {path.split("/")[0] for path in ignored}
    assert "same id" in works.pop("g").doubts["update"]
    assert "f.pdf" in works.pop("f").doubts["update"]
    expected = {"007": 1, "7": 2, "a.b": 3, "x_1_2_y": 4, "e": 5}
    assert {student: source_of(work) for student, work in works.items()} == {s: code(n) for s, n in expected.items()}


def test_cloned_repositories_are_also_known_without_their_prefix(load):
    _, entries, _ = load({"hw1-sa/q_learning.py": code(1), "hw1-sb/q_learning.py": code(1)})
    assert entries["hw1-sa"].aliases == ["sa"]


@pytest.mark.parametrize(
    ("files", "students"),
    [
        ({"x/y/a/q_learning.py": code(1), "x/y/b.py": code(2), "__MACOSX/x/._y": ""}, ["a", "b"]),
        ({"all.zip": zipped({"a_1_22_q_learning.py": code(1)}), "roster.csv": ""}, ["1"]),
        ({"submissions/a/q_learning.py": code(1)}, ["a"]),
        ({"a/q_learning.py": code(1), "a/hw.py": code(2)}, ["a"]),
        ({"a/hw/q_learning.py": code(1), "a/old/q_learning.py": code(2)}, ["a"]),
        ({"a.zip": "cut"}, ["a"]),
        ({"s1/hw.py": code(1), "s1/hw2.py": code(2)}, ["s1"]),
        ({"007/a/q_learning.py": code(1), "007/b/q_learning.py": code(2)}, ["007"]),
        ({"hw/s1.py": code(1), "hw/s2.py": code(2, "posterior")}, ["s1", "s2"]),
        ({"101/s1.py": code(1), "101/s2.py": code(2)}, ["s1", "s2"]),
    ],
)
def test_a_wrapper_is_told_from_a_class_of_one(load, files, students):
    assert list(load(files)[1]) == students


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"q_learning.py": code(1), "helpers.py": "", "old/q_learning.py": code(2)}, "one student's work"),
        ({"src/q_learning.py": code(1), "README.md": ""}, "one student's work"),
        ({"roster.csv": ""}, "no submissions.*roster.csv"),
    ],
)
def test_what_is_no_class_is_refused(load, files, message):
    with pytest.raises(InputError, match=message):
        load(files)


@pytest.mark.parametrize(
    ("name", "message"),
    [("a.py", "one student"), ("a.zip", "one student"), ("cut.zip", "damaged"), ("absent", "no file or folder")],
)
def test_an_unusable_source_is_refused(tmp_path, name, message):
    write(tmp_path, {"a.py": code(1), "a.zip": zipped({"a/q_learning.py": code(1)}), "cut.zip": "PK"})
    with pytest.raises(InputError, match=message), open_download(tmp_path / name, WANTED, LAYOUTS):
        pass


def test_an_escaping_path_costs_only_its_owner(tmp_path):
    files = {"a/../b/q_learning.py": code(0), "b/q_learning.py": code(1), "../c.py": code(2)}
    with open_download(write(tmp_path, {"x.zip": zipped(files)}) / "x.zip", WANTED, LAYOUTS) as download:
        a, b = (entry.read(WANTED) for entry in download.entries)
    assert "outside" in a.doubts["update"]
    assert source_of(b) == code(1)
    assert list(download.ignored) == ["../c.py"]


def test_excluded_paths_are_not_students(tmp_path):
    write(tmp_path, {"a.py": code(1), "out/results/a.json": "{}"})
    with open_download(tmp_path, WANTED, LAYOUTS, exclude=[tmp_path / "out"]) as download:
        assert [entry.student for entry in download.entries] == ["a"]


def test_a_plugins_layout(load):
    def claims(nodes):
        for node in nodes:
            student, dashes, filename = node.name.partition("--")
            if dashes:
                yield Claim(student, node, filename)

    files = {"a--q_learning.py": code(1), "a--probability.py": code(2, "posterior")}
    download, _, works = load(files, [*LAYOUTS, Layout("dashes", claims)])
    assert (download.layout, sorted(works["a"].files)) == ("dashes", ["probability.py", "q_learning.py"])
    with pytest.raises(GraderError, match="faulty"):
        load(files, [Layout("faulty", lambda nodes: [Claim(7, nodes[0])])])


PIECES = [
    *"_- a7",
    "_attempt_",
    "2027-13-03-18-04-05",
    "_assignsubmission_file",
    "1-2 - ",
    " - Feb 30, 2027 999",
    ".txt",
]


@given(st.sets(st.lists(st.sampled_from(PIECES), min_size=1).map("".join), max_size=4))
def test_no_layout_claims_an_entry_twice(names):
    for layout in LAYOUTS:
        claimed = [claim.node.name for claim in layout.claims([Node(name) for name in names])]
        assert len(claimed) == len(set(claimed) & names)


def test_plain_files_with_a_year_in_their_names_are_not_canvass(load):
    download, entries, _ = load({"a_2027_1_hw.py": code(1), "b_2027_2_work.py": code(2)})
    assert (download.layout, list(entries)) == ("plain", ["a_2027_1_hw", "b_2027_2_work"])


NAMES = [*PIECES, "/", ".py", ".zip", "_501_880100_", "LATE", "q_learning", "submission_1", "."]


@given(st.sets(st.lists(st.sampled_from(NAMES), min_size=1, max_size=6).map("".join), max_size=4))
def test_any_names_give_readable_entries_or_a_message(tmp_path_factory, names):
    source = tmp_path_factory.getbasetemp() / "names.zip"
    source.write_bytes(zipped(dict.fromkeys(names, code(1))))
    with contextlib.suppress(InputError), open_download(source, WANTED, LAYOUTS) as download:
        students = [entry.read(WANTED).student for entry in download.entries]
        assert all(students) and len(set(students)) == len(students)


YAML = [
    "submission_1:",
    "  :submitters:",
    "  - :name:",
    "    :sid:",
    "  :created_at:",
    " 007",
    " !binary x",
    " &a",
    " *a",
]
YAML += [" [", " {", " '", " |", "...", " 2027-02-30", " 99999999999-1-1", "\n", "\n", "\n", "\t", "\0"]


@given(st.lists(st.sampled_from(YAML), max_size=14).map("".join))
def test_a_damaged_record_of_gradescopes_costs_no_other(rubbish):
    sound = "\nsubmission_2:\n  :submitters:\n  - :sid: '007'\n"
    data = f"submission_1:\n{rubbish}{sound}".encode()
    [layout] = [layout for layout in LAYOUTS if layout.name == "gradescope"]
    claims = layout.claims([Node("submission_metadata.yml", open=lambda: io.BytesIO(data), size=len(data))])
    assert ("007", "submission_2") in [(claim.student, claim.node.name) for claim in claims]


@pytest.mark.parametrize(
    "entry",
    [
        "{}-9087 - N0123456 - Mia Smith-Jones- Sep 18, 2021 1054 AM - {}",
        "{}-9087 - Mia Smith-Jones - N0123456 - Sep 18, 2021 1054 AM/{}",
        "{}-9087 - N0123456_Mia Smith-Jones_Sep 18, 2021 1054 AM_{}",
        "{}-9087 - N0123456_Mia_Smith-Jones_Sep 18, 2021 1054 AM/{}",
    ],
)
def test_brightspace_names_of_other_sites_are_read(tmp_path, entry):
    write(tmp_path, {entry.format(40211, file): "x = 1" for file in WANTED.values()})
    with open_download(tmp_path, WANTED, LAYOUTS) as download:
        (mia,) = download.entries
        assert (mia.student, mia.name, str(mia.submitted_at)) == ("40211", "Mia Smith-Jones", "2021-09-18 10:54:00")
        assert "N0123456" in mia.aliases
        assert set(mia.read(WANTED).files) == set(WANTED.values())


def test_the_uploads_of_a_canvas_quiz_add_up(tmp_path):
    files = {
        "ortiz_mia5512_question_77_901_q_learning.py": "def update(): return 1",
        "ortiz_mia5512_question_78_905_q_learning-1.py": "def posterior(): return 1",
        "li_wei5513_question_77_902_q_learning.py": "def update(): return 2",
    }
    with open_download(write(tmp_path, files), WANTED, LAYOUTS) as download:
        assert [(e.student, e.aliases) for e in download.entries] == [(n, [f"canvas:{n}"]) for n in ("5512", "5513")]
        work = download.entries[0].read(WANTED)
        assert (download.layout, len(work.files), work.doubts) == ("canvas", 2, {})


def test_an_exercise_that_only_a_replaced_upload_has_is_a_lead(tmp_path):
    files = {
        "ortizmia_5512_901_q_learning.py": "def update(): return 1\ndef posterior(): return 1",
        "ortizmia_5512_905_q_learning-1.py": "def update(): return 2",
        "liwei_5513_902_q_learning.py": "def update(): return 2",
    }
    with open_download(write(tmp_path, files), WANTED, LAYOUTS) as download:
        work = download.entries[0].read(WANTED)
    assert (list(work.leads), work.files) == (["posterior"], {"q_learning.py": b"def update(): return 2"})
