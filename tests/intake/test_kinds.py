"""Whole programs, variables and the staff's own files."""

import pytest

from bellmark.intake.download import open_download
from bellmark.intake.layouts import LAYOUTS
from bellmark.intake.submission import Wanted
from bellmark.intake.work import read_work
from downloads import notebook, write, zipped

pytestmark = pytest.mark.fast

GREET_STUB = '"""Greet someone."""\nname = input()\n# Your code here\n'
HELLO, HI = 'print("Hello", input())\n', 'print("Hi", input())\n'
STUBS = {"greet.py": GREET_STUB, "lab.py": "mean_age = ...\n\ndef double(x):\n    return 0\n"}
WANTED = Wanted(
    {"greet": "greet.py", "mean_age": "lab.py", "double": "lab.py"},
    STUBS,
    whole_files=["greet"],
    given=["util.py", "demo.ipynb", "data/ages.gz"],
)


@pytest.fixture
def read(tmp_path):
    return lambda files: read_work(write(tmp_path / "work", files), WANTED, "s001")


def home_text(work, name):
    assert name not in work.doubts
    return work.files[work.homes.get(name, WANTED[name])].decode()


PROGRAMS = {
    "its own name": {"greet.py": HELLO, "other.py": HI},
    "a spelling": {"hw.zip": zipped({"a/b/Greet (1).py.txt": HELLO, "a/lab.py": ""})},
    "a copy beside the stub": {"greet.py": GREET_STUB + "# mine\n", "greet-1.py": HELLO},
    "a folder beside the stub": {"greet.py": GREET_STUB, "mine/greet.py": HELLO},
    "a notebook of its name": {"greet.py": GREET_STUB, "Greet.ipynb": notebook(HELLO), "other.py": HI},
    "Jupyter's copy": {"greet-Copy1.ipynb": notebook(HELLO), "other.py": HI},
    "Colab's copy": {"Copy of greet.ipynb": notebook(HELLO), "other.py": HI},
    "the only notebook": {"Untitled.ipynb": notebook(HELLO)},
    "the only script": STUBS
    | {"main.py": "import mine\n" + HELLO, "mine.py": "x = 1", "test_it.py": HI, "util.py": HI},
    "copies that differ in comments": {"a/greet.py": HELLO, "b/greet.py": "# again\n" + HELLO},
}


@pytest.mark.parametrize("files", PROGRAMS.values(), ids=PROGRAMS)
def test_a_program_is_found(read, files):
    assert HELLO in home_text(read(files), "greet")


@pytest.mark.parametrize("names", [("a/greet.py", "b/greet.py"), ("greet.py", "greet (1).py"), ("a.py", "b.py")])
def test_different_versions_of_a_program_need_review(read, names):
    assert "different versions" in read(dict(zip(names, [HELLO, HI]))).doubts["greet"]


def test_the_file_of_another_exercise_is_not_the_program(read):
    work = read({"mine.py": "mean_age = 3.2\nprint(mean_age)\n"})
    assert (work.homes, work.doubts) == ({"mean_age": "mine.py"}, {})


@pytest.mark.parametrize("stub", ["mean_age = ...", "mean_age = None  # to do", "mean_age: float = ..."])
@pytest.mark.parametrize("answer", [{"lab (1).py": "mean_age = 3.2"}, {"a.ipynb": notebook("mean_age = 3.2")}])
def test_a_variable_is_found_beside_its_stub(read, stub, answer):
    work = read({"lab.py": stub} | answer)
    assert "3.2" in home_text(work, "mean_age") and not work.rivals


def test_different_values_of_a_variable_need_review(read):
    assert "different versions" in read({"a.py": "mean_age = 1", "b.py": "mean_age = 2"}).doubts["mean_age"]


def test_a_function_as_it_was_handed_out_does_not_compete(read):
    assert "2 * x" in home_text(read(STUBS | {"mine.py": "def double(x):\n    return 2 * x\n"}), "double")


def test_the_staffs_files_are_not_the_work(read):
    given = {"util (1).py": "mean_age = 1", "util.py": "mean_age = 2", "demo.ipynb": "{", "data/ages.gz": "x"}
    work = read({f"hw/{path}": text for path, text in (STUBS | given).items()})
    assert (set(work.files), work.homes, work.doubts, work.notes) == (set(STUBS), {}, {}, [])


@pytest.mark.parametrize("file", [{"greet.py": HELLO}, {"lab.py": "mean_age = 3.2"}])
def test_a_wrapped_class_is_known_by_its_programs_or_variables(tmp_path, file):
    write(tmp_path, {f"week1/{who}/{name}": text for who in ("ann", "bo") for name, text in file.items()})
    with open_download(tmp_path, WANTED, LAYOUTS) as download:
        assert [entry.student for entry in download.entries] == ["ann", "bo"]


TWO_PROGRAMS = Wanted({"greet": "greet.py", "add": "add.py"}, whole_files=["greet", "add"])


@pytest.mark.parametrize(
    ("files", "wanted"),
    [
        ({"first.py": HELLO}, TWO_PROGRAMS),
        ({"temp.py": HELLO}, WANTED),
        ({"all.py": "mean_age = 3.2\n" + HELLO}, WANTED),
        ({"lab.py": "mean_age = 3.2", "answers.md": f"```\n{HELLO}```"}, WANTED),
    ],
)
def test_what_may_be_a_missing_program_is_a_lead(tmp_path, files, wanted):
    assert list(files)[-1] in read_work(write(tmp_path, files), wanted, "s001").leads["greet"]


def test_one_program_is_no_lead_for_another(tmp_path):
    work = read_work(write(tmp_path, {"add.py": "import mine\n" + HI, "mine.py": "x = 1"}), TWO_PROGRAMS, "s001")
    assert (work.homes, work.leads) == ({}, {})


def test_a_variable_in_a_document_is_a_lead_only_while_it_is_unstarted(read):
    assert "answers.md" in read(STUBS | {"answers.md": "mean_age = 3.2"}).leads["mean_age"]
    assert not read({"lab.py": "mean_age = 3"}).leads
