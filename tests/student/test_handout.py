import ast
import json
import re
import shutil
import subprocess
import sys
import zipfile
from xml.etree import ElementTree

import pytest

from bellmark.exercise.suite import Suite
from support import CORE, IGNORES_DONE, ROOT, bellmark, q_learning_file, right_files, write

# A stranger's plugin: stubs, worlds, judge, solutions and graders in one package.
PLUGIN = {
    "__init__.py": "from dice import answers\n",
    "stubs.py": 'from dice.world import Die\n\n\ndef sides(die: Die):\n    """Count."""\n    raise NotImplementedError\n',
    "world/__init__.py": "from .die import Die\n",
    "world/die.py": (
        "from pathlib import Path\nfrom dice.shapes import EXTRA\n\n\nclass Die:\n    def __init__(self, n):\n"
        "        self.n = n + EXTRA + int(Path(__file__).with_name('bonus.txt').read_text())\n"
    ),
    "world/bonus.txt": "2",
    "shapes.py": "EXTRA = 1\n",
    "judge.py": "from bellmark import Close\nfrom . import rules\n\n\nclass Near(Close):\n    pass\n",
    "rules.py": "from pathlib import Path\n\nRULES = Path(__file__).with_name('rules.txt').read_text()\n",
    "rules.txt": "fair play",
    "answers.py": "from dice.tricks import count\n\n\ndef sides(die):\n    return count(die)  # SECRET\n",
    "tricks.py": "def count(die):\n    return die.n  # SECRET\n",
    "key.txt": "SECRET",
    "plugin.py": """
from bellmark import Grader, build, call, hookimpl
from dice import answers, judge, stubs, world

grader = Grader("sides", judge=judge.Near())


@grader.cases("dice")
def dice(rng):  # SECRET
    return [call(build(world.Die, int(n))) for n in rng.integers(2, 99, 5)]


@hookimpl
def bellmark_exercises():
    return [stubs.sides]


@hookimpl
def bellmark_solutions():
    return [answers.sides]


@hookimpl
def bellmark_graders():
    return [grader]
""",
}


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def dice_assignment(folder, **changes):
    write(folder / "dice", PLUGIN | {f"{name}.py": text for name, text in changes.items()})
    text = "# SECRET\nplugins: [dice]\npackages: [dice.world, dice.shapes]\nexercises: [sides]\n"
    return write(folder, {"dice.yaml": text}) / "dice.yaml"


def test_it_gives_the_staffs_verdicts_with_no_bellmark_installed(handout, run):
    first = run(handout, "check.py", code=1).stdout
    assert "Next: write q_update" in first and "Only the public cases ran" in first
    shutil.copytree(ROOT / "examples/class/s002", handout, dirs_exist_ok=True)
    own = json.loads(run(handout.parent, handout / "check.py", "--json", code=1).stdout)
    assert own == json.loads(bellmark("check", handout, "--json").stdout)
    assert own["exercises"][0]["mistake"] == "ignores-done" and own["cases"] == "public"


def test_it_holds_no_solution_grader_or_hidden_case(fresh_handout):
    files = contents(fresh_handout)
    everything = b"\n".join(files.values())
    open_source = "\n".join(p.read_text() for top in ("framework", "exercises") for p in (ROOT / top).rglob("*.py"))
    secret_lines = set()
    for path in [*(ROOT / "solutions").rglob("*.py"), *(ROOT / "graders").rglob("*.py")]:
        lines = path.read_text().splitlines()
        code = [node for node in ast.walk(ast.parse("\n".join(lines))) if isinstance(node, ast.Return | ast.For)]
        secret_lines |= {line for node in code if len(line := lines[node.lineno - 1].strip()) > 40}
    assert len(secret_lines) > 50
    assert [line for line in sorted(secret_lines) if line.encode() in everything and line not in open_source] == []
    assert not any(word in name for name in files for word in ("solutions", "graders", ".pyc"))
    assert b"bellmark" not in files["requirements.txt"] and str(ROOT).encode() not in everything
    suite = Suite.from_bytes(files[".bellmark/suite.msgpack"])
    assert suite.seed == 0 and all(exercise.public and not exercise.hidden for exercise in suite.exercises)


@pytest.mark.fast
def test_worlds_and_judges_are_parted_from_the_solutions_beside_them(tmp_path, run):
    assignment = dice_assignment(tmp_path)
    bellmark("handout", tmp_path / "out", "--assignment", assignment, code=0)
    files = contents(tmp_path / "out")
    assert [name for name, content in files.items() if b"SECRET" in content and "/bellmark/" not in name] == []
    shutil.rmtree(tmp_path / "dice")
    answer = "from dice.world import Die\n\n\ndef sides(die):\n    return die.n\n\n\nprint(sides(Die(3)))\n"
    folder = write(tmp_path / "out", {"stubs.py": answer})
    run(folder, "check.py", code=0)
    assert run(folder, "stubs.py", code=0).stdout == "6\n"
    run(folder, "check.py", "pack", code=0)
    assert zipfile.ZipFile(folder / "submission.zip").namelist() == ["stubs.py"]


def test_a_judge_that_imports_the_solutions_is_refused(tmp_path):
    assignment = dice_assignment(tmp_path, judge="from dice import answers\n" + PLUGIN["judge.py"])
    done = bellmark("handout", tmp_path / "out", "--assignment", assignment, code=2)
    assert "answers.py holds solutions" in done.stderr and not (tmp_path / "out").exists()


def test_a_broken_grader_is_not_handed_out(tmp_path):
    assignment = dice_assignment(tmp_path, tricks="def count(die):\n    return 1 / 0\n")
    done = bellmark("handout", tmp_path / "out", "--assignment", assignment, code=3)
    assert "ZeroDivisionError" in done.stderr and not (tmp_path / "out").exists()


def test_it_replaces_an_earlier_handout_but_nobodys_work(handout):
    assignment = write(handout.parent, {"one.yaml": "exercises: [alpha_schedule]"}) / "one.yaml"
    bellmark("handout", handout, "--assignment", assignment, code=0)
    assert not (handout / "bayes_nets.py").exists() and "q_update" not in (handout / "q_learning.py").read_text()
    before = contents(write(handout, {"q_learning.py": q_learning_file()}))
    assert "q_learning.py" in bellmark("handout", handout, "--assignment", assignment, code=2).stderr
    assert contents(handout) == before


def test_the_zip_holds_the_same_files(fresh_handout, tmp_path):
    bellmark("handout", tmp_path / "core.zip", code=0)
    with zipfile.ZipFile(tmp_path / "core.zip") as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == contents(fresh_handout)


def test_the_students_commands_and_their_slips(handout, run):
    write(handout, {"random.py": "raise SystemExit(9)", "click.py": "raise SystemExit(9)"})
    assert [row["name"] for row in json.loads(run(handout, "check.py", "list", "--json", code=0).stdout)] == CORE
    assert "Hint 1 of" in run(handout, "check.py", "hint", "q_update", code=0).stdout
    for args, message in {
        ("--only", "qupdate"): "Did you mean q_update?",
        ("q_update",): "--only q_update",
        ("hnt",): "Did you mean hint?",
        ("grade",): "There is no command",
        ("--seed", "5"): "no other assignment or seed",
    }.items():
        assert message in run(handout, "check.py", *args, code=2).stderr
    assert "pip install -r requirements.txt" in run(handout, "-S", "check.py", code=2).stderr
    shutil.rmtree(handout / ".bellmark")
    assert "hidden folder .bellmark" in run(handout, "check.py", code=2).stderr


def test_pytest_gives_the_same_verdicts_and_feedback(handout, run):
    write(handout, right_files(q_learning=q_learning_file(IGNORES_DONE)))
    pytest = "-c", "import pytest, sys; sys.exit(pytest.console_main())"
    assert "1 failed, 5 passed" in run(handout, *pytest, "--junitxml=out.xml", code=1).stdout
    feedback = json.loads(run(handout, "check.py", "--json").stdout)["exercises"][0]["feedback"]
    before_the_faulty_line = feedback.partition("\n\nA small change")[0]
    assert before_the_faulty_line in ElementTree.parse(handout / "out.xml").find(".//failure").text
    assert "1 passed, 5 deselected" in run(handout, *pytest, "-k", "alpha", code=0).stdout
    write(handout, right_files())
    assert " 1 passed" in run(handout, *pytest, "--lf", code=0).stdout


def test_worlds_and_pictures_of_the_course_are_in_it(tmp_path, run):
    folder = tmp_path / "out"
    bellmark("handout", folder, "--assignment", "approximate_q", code=0)
    shutil.copy(ROOT / "solutions/bellmark_solutions/approximate_q.py", folder)
    run(folder, "check.py", code=0)
    name = re.search(r"check.py show (\w+)", (folder / "README.md").read_text())[1]
    assert "pip install matplotlib" in run(folder, "check.py", "show", name, code=2).stderr
    subprocess.run([sys.executable, "check.py", "show", name, "--to", "it.png"], cwd=folder, check=True)
    assert (folder / "it.png").read_bytes().startswith(b"\x89PNG")
