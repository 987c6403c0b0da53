"""Assignment files, and `list` and `start`."""

import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bellmark.errors import InputError
from bellmark.exercise.assignment import read_assignment
from bellmark.exercise.cache import MOST_ENTRIES
from bellmark.exercise.choice import Choice
from support import CORE, Q_BODY, bellmark, check, q_learning_file, write

BAD = {
    "exercises: [q_update]\nlimts: {}": ":2: limts: There is no key 'limts'. Did you mean limits?",
    "exercises:\n  q_update: 1\n  q_updat: 2": ":3: exercises.q_updat: There is no exercise 'q_updat'. Did you mean q_update",
    "exercises:\n  q_update:\n    points: -1": ":3: exercises.q_update.points: Expected `float` > 0",
    "exercises:\n  q_update: 010": ":2: exercises.q_update.points: Expected `float`",
    "exercises: [q_update]\nlimits: {seconds: 1:30}": ":2: limits.seconds: Expected `float`",
    "exercises:\n  q_update: .nan": ":2: exercises.q_update.points:",
    "exercises:\n  q_update:\n    limits:\n      seconds: soon": ":4: exercises.q_update.limits.seconds: Expected `float`",
    "exercises:\n  q_update: 1\n  q_update: 2": ":3: This is not valid YAML: q_update is given twice",
    "exercises:\n\tq_update: 1": ":2: This is not valid YAML",
    "exercises: [q_update]\npackages: [no_such_package]": "no_such_package, which is not installed",
    "exercises: [q_update]\npackages: [numpy.no.such]": "numpy.no.such, which is not installed",
    "": "missing required field `exercises`",
    "exercises: " + "[" * 5000: "could not be read",
    "#" * 200_000: "too large",
}  # fmt: skip


@pytest.mark.parametrize("text", BAD, ids=range(len(BAD)))
def test_bad_file_gets_a_message_with_its_place(text, tmp_path):
    write(tmp_path, {"a.yaml": text, "q_learning.py": q_learning_file()})
    done = bellmark("check", tmp_path, "--assignment", tmp_path / "a.yaml", code=2)
    assert BAD[text] in done.stderr
    assert "Traceback" not in done.stderr


WORDS = "exercises: q_update q_update: points: limits: seconds: tolerance: seed: use: plugins: packages: name: core 1"
TOKENS = [
    *WORDS.split(),
    *["-", "[", "]", "{", "}", ",", "&a", "*a", "<<:", "?", "!!set", "!!int", "~", "true", "1e400", "2027-13-01", "'"],
    "\n",
    "\n  ",
    "\n    ",
]


@given(
    st.sampled_from(["", "exercises: [q_update]\n", "exercises:\n  q_update: "]),
    st.lists(st.sampled_from(TOKENS), max_size=8),
)
def test_any_file_is_read_or_refused(tmp_path_factory, start, tokens):
    path = write(tmp_path_factory.getbasetemp(), {"any.yaml": start + " ".join(tokens)}) / "any.yaml"
    try:
        assignment = read_assignment(Choice("any", path))
    except InputError as error:
        assert str(error).startswith((str(path), "There is no assignment"))
    else:
        assert all(task.points > 0 for task in assignment.tasks)


def test_list():
    listed = json.loads(bellmark("list", "--json", code=0).stdout)
    assert [row["name"] for row in listed] == CORE
    assert listed[0] == {"name": "q_update", "file": "q_learning.py", "points": 10}


def test_start_keeps_work_and_sets_the_folders_assignment(tmp_path):
    write(tmp_path, {"a.yaml": "exercises: {alpha_schedule: 2.5, marginalize: 1}", "work/probability.py": "mine"})
    bellmark("start", tmp_path / "work", "--assignment", tmp_path / "a.yaml", code=0)
    assert (tmp_path / "work/probability.py").read_text() == "mine"
    assert "q_update" not in (tmp_path / "work/q_learning.py").read_text()
    assert check(tmp_path / "work")["alpha_schedule"]["max_score"] == 2.5


def test_tolerance_applies_and_an_edit_is_noticed(tmp_path):
    write(tmp_path, {"q_learning.py": q_learning_file(Q_BODY.replace("return", "return 1e-4 +"))})
    for tolerance, status in ("1e-3", "passed"), ("1e-5", "failed"):
        write(tmp_path, {"a.yaml": f"exercises: [q_update]\ntolerance:\n  absolute: {tolerance}\n"})
        assert check(tmp_path, "--assignment", tmp_path / "a.yaml")["q_update"]["status"] == status


def test_allowed_package_is_importable_only_by_a_trusted_file(tmp_path):
    files = {"bellmark.yaml": "exercises: [q_update]\npackages: [jinja2]"}
    write(tmp_path, files | {"q_learning.py": q_learning_file("    import jinja2\n" + Q_BODY)})
    assert "asks for extra packages" in bellmark("check", tmp_path, code=2).stderr
    assert check(tmp_path, "--assignment", tmp_path / "bellmark.yaml")["q_update"]["status"] == "passed"


def test_found_file_loads_no_code(tmp_path):
    marker = tmp_path / "loaded"
    files = {"bellmark.yaml": "exercises: [q_update]\nplugins: [mine]", "mine/plugin.py": f"open({str(marker)!r}, 'w')"}
    assert "--assignment" in bellmark("check", write(tmp_path, files), code=2).stderr
    assert not marker.exists()


@pytest.mark.parametrize("setting", ["packages: [jinja2]", "limits: {seconds: 60}"])
def test_staff_commands_refuse_a_found_file_that_they_would_not_follow(setting, tmp_path):
    write(
        tmp_path, {"bellmark.yaml": f"exercises: [q_update]\n{setting}", "class/ann/q_learning.py": q_learning_file()}
    )
    for command in "grade class --out made", "handout made", "bundle github --to made":
        refusal = bellmark(*command.split(), cwd=tmp_path, code=2).stderr
        assert f"pass --assignment {tmp_path / 'bellmark.yaml'}" in refusal
        assert not (tmp_path / "made").exists()


def test_a_full_cache_drops_the_suite_that_was_used_least_recently(tmp_path):
    folder, env = tmp_path / "cache/bellmark", {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    work = write(tmp_path / "work", {"q_learning.py": q_learning_file()})
    check(work, "--only", "alpha_schedule", env=env)
    (used,) = folder.glob("*.suite")
    write(folder, {f"{number}.suite": "" for number in range(MOST_ENTRIES - 1)})
    os.utime(used, (1, 1))
    check(work, "--only", "alpha_schedule", env=env)
    check(work, "--only", "q_update", env=env)
    assert used.exists() and len(list(folder.glob("*.suite"))) == MOST_ENTRIES
