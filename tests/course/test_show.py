"""`bellmark show`, and the course's pictures."""

import subprocess
import sys

import numpy as np
import pytest
from matplotlib.image import imread

from bellmark_exercises.pictures.reasoning import GIVEN_WET, SPRINKLER
from bellmark_exercises.pictures.reinforcement import GAMMA, GRID_Q
from bellmark_exercises.worlds.grid import absorbing_grid
from bellmark_solutions.bayes_nets import enumerate_query
from bellmark_solutions.mdp import value_iteration
from support import ROOT, bellmark, quick_assignment, write

PICTURES = [
    "choose_capacity",
    "convergence_bound",
    "enumerate_query",
    "ghost_belief",
    "gibbs_sample",
    "td_lambda",
    "train_pacman",
    "value_iteration",
]
RIGHT = {path.name: path.read_text() for path in (ROOT / "solutions/bellmark_solutions").glob("*.py")}
RIGHT["bayes_nets.py"] = RIGHT["bayes_nets.py"].replace(
    "from bellmark_exercises.bayes_nets import ", "Network = dict # "
)
del RIGHT["plugin.py"], RIGHT["__init__.py"]
NO_DISPLAY = {"MPLBACKEND": "agg"}
GIBBS = "def gibbs_sample(*args):\n    "


def show(folder, *args, code, env=None):
    done = bellmark("show", *args, cwd=folder, code=code, env=NO_DISPLAY | (env or {}))
    assert "Traceback" not in done.stderr
    return done.stdout + done.stderr


@pytest.mark.parametrize("name", PICTURES)
def test_right_code_is_drawn_without_naming_an_assignment(tmp_path, name):
    output = show(write(tmp_path, RIGHT), name, code=0)
    assert f"the picture is in {name}.png" in output and "Warning" not in output
    assert np.ptp(imread(tmp_path / f"{name}.png")[..., :3], axis=2).max() > 0.5  # something is in colour
    assert ("won after" in output and "#########" in output) == (name == "train_pacman")


def test_the_picture_is_of_the_students_own_answers(tmp_path):
    def drawn(size):
        text = RIGHT["approximate_q.py"] + f"\nchoose_capacity = lambda *args: {size}\n"
        write(tmp_path, {"work/approximate_q.py": text})
        assert "Wrote out.svg" in show(tmp_path, "choose_capacity", "work", "--to", "out.svg", code=0)
        return (tmp_path / "out.svg").read_text()

    assert "picks size 1" in drawn(1) and "picks size 7" in drawn(7)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GIBBS + "raise NotImplementedError", "needs gibbs_sample, which still raises NotImplementedError"),
        (GIBBS + "return 1 / 0", "bayes_nets.py:2, in gibbs_sample\n    return 1 / 0\nZeroDivisionError"),
        (GIBBS + "return (", "SyntaxError"),
        (GIBBS + "while True: pass", "gibbs_sample was still running after the limit of 1 second"),
        (GIBBS + "pass\nwhile True: pass", "bayes_nets.py:3 was still running"),
        (GIBBS + "import os; os._exit(0)", "ended the whole program"),
        (GIBBS + "return 'samples'", "should be a list of dicts"),
        (GIBBS + "return [dict.fromkeys(args[0], float('nan'))] * 1000", "holds nan"),
        (GIBBS + "raise ValueError('\\x1b[2J')", "ValueError: \\x1b[2J"),
        ("x = 1", "needs gibbs_sample, which bayes_nets.py does not define"),
    ],
)
def test_code_that_gives_no_picture_is_told_why(tmp_path, text, message):
    assignment = quick_assignment(tmp_path, "gibbs_sample")
    work = write(tmp_path / "work", {"bayes_nets.py": text + "\n"})
    assert message in show(work, "gibbs_sample", "--assignment", assignment, code=1)
    assert not list(work.glob("*.png"))


def test_a_stub_that_the_picture_needs_is_named(tmp_path):
    stub = "\ndef pacman_features(maze, action):\n    raise NotImplementedError\n"
    write(tmp_path, {"my work.py": RIGHT["approximate_q.py"].replace("def pacman_features", "def other") + stub})
    assert "needs pacman_features, which still raises" in show(tmp_path, "train_pacman", "my work.py", code=1)


@pytest.mark.parametrize(
    ("args", "code", "message"),
    [
        (["q_update"], 2, f"There is no picture of 'q_update'. These have one: {', '.join(PICTURES)}."),
        (["gibbs_sample", "--to", "notes.py"], 2, "should end in one of .png"),
        (["gibbs_sample", "--to", "nowhere/a.png"], 2, "There is no folder nowhere"),
        (["train_pacman", "--assignment", "core"], 2, "In the assignment core"),
        (["gibbs_sample"], 1, "There is no bayes_nets.py"),
    ],
)
def test_a_wrong_call_is_explained(tmp_path, args, code, message):
    assert message in show(tmp_path, *args, code=code)


def test_the_missing_extra_is_named(tmp_path):
    hidden = write(tmp_path / "path", {"sitecustomize.py": "import sys\nsys.modules['matplotlib'] = None\n"})
    assert "`plot` extra" in show(tmp_path, "gibbs_sample", code=2, env={"PYTHONPATH": str(hidden)})


def test_a_handout_draws_from_its_suite(tmp_path):
    bellmark("handout", tmp_path / "handout", "--assignment", "approximate_q", code=0)
    write(tmp_path / "handout", {"approximate_q.py": RIGHT["approximate_q.py"]})
    command = [sys.executable, "handout/check.py", "show", "choose_capacity", "--to", "out.svg"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert "picks size 3" in (tmp_path / "out.svg").read_text()


PLUGIN = """
import bellmark
from squares.pictures import parabola
from squares.powers import square

@bellmark.hookimpl
def bellmark_exercises():
    return [square]

@bellmark.hookimpl
def bellmark_solutions():
    def square(x):
        return x * x
    return [square]

@bellmark.hookimpl
def bellmark_graders():
    grader = bellmark.Grader(square, picture=parabola)
    grader.cases("all")(lambda rng: [bellmark.call(3)])
    return [grader]
"""


@pytest.mark.fast
@pytest.mark.parametrize(("answer", "code", "message"), [("x * x", 0, "square.png"), ("None", 1, "could not be drawn")])
def test_a_plugin_adds_a_picture(tmp_path, answer, code, message):
    files = {"squares/plugin.py": PLUGIN, "a.yaml": "plugins: [squares]\nexercises: [square]\n"}
    files["squares/powers.py"] = "def square(x):\n    raise NotImplementedError\n"
    files["squares/pictures.py"] = "def parabola(code, figure):\n    figure.gca().plot([0, 1 * code.square(2)])\n"
    write(tmp_path, files | {"work/powers.py": f"def square(x):\n    return {answer}\n"})
    assert message in show(tmp_path, "square", "work", "--assignment", "a.yaml", code=code)


def test_the_stored_answers_are_right():
    assert value_iteration(*absorbing_grid().model(), GAMMA)[1] == pytest.approx(GRID_Q, abs=1e-3)
    exact = {name: enumerate_query(SPRINKLER, name, {"Wet": 1})[1] for name in GIVEN_WET}
    assert exact == pytest.approx(GIVEN_WET, abs=1e-4)
