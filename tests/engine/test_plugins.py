"""The plugin door: `new`, `plugins`, the hooks, bad plugins, and what `verify` finds."""

import subprocess
import sys

import pytest

from classroom import RIGHT
from courses import Course
from support import IGNORES_DONE, ROOT, bellmark, check, install_plugin, q_learning_file, write

MEDIAN = "import statistics\ndef median(values):\n    return statistics.median(values)\n"


@pytest.fixture
def plugin(tmp_path):
    """The package of a new plugin."""
    bellmark("new", tmp_path / "My Course", code=0)
    return tmp_path / "My Course/my_course"


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def installed(folder, source):
    """Install a plugin with this source code, and return the environment in which it is found."""
    write(folder / "site", {"x.py": f"import bellmark\n{source}"})
    return install_plugin(folder / "site", "extra", "x")


def test_new_plugin_passes_its_own_test_and_marks(plugin, tmp_path):
    assert subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=plugin.parent).returncode == 0
    wrong = "def median(values):\n    return sorted(values)[len(values) // 2]\n"
    for text, mistake, code in (MEDIAN, None, 0), (wrong, "upper-middle", 1):
        work = write(tmp_path / "work", {"averages.py": text})
        assert check(work, "--assignment", plugin / "my_course.yaml", code=code)["median"]["mistake"] == mistake
    assert "not empty" in bellmark("new", plugin.parent, code=2).stderr


GAPS = {
    "weak cases": ("graders.py", "1, 2, 3, 4, 5, 6, 49, 50", "1, 3, 5", "+ return ordered[middle] if True else"),
    "uncaught mistake": ("graders.py", "1, 2, 3, 4, 5, 6, 49, 50", "1, 3, 5", "upper-middle (way 1) passes"),
    "no hidden cases": ("graders.py", 'length")', 'length", hidden=False)', "has no hidden case"),
    "wrong example": ("averages.py", "2.5", "3.5", "example does not hold"),
    "stub that answers": ("averages.py", "raise NotImplementedError", "return 0", "should raise NotImplementedError"),
    "crashing reference": ("solutions.py", "middle - 1", "middle - 9", "the reference raised IndexError"),
    "wrong right solution": (
        "graders.py",
        "@median.mistake(",
        "median.also_right(max)\n@median.mistake(",
        "max does not pass",
    ),
}


@pytest.mark.parametrize("name", GAPS)
def test_verify_finds_the_gap(name, plugin):
    file, old, new, words = GAPS[name]
    edit(plugin / file, old, new)
    assert words in bellmark("verify", "--assignment", plugin / "my_course.yaml", code=1).stdout


def test_judge_that_crashes_is_a_grader_error_not_a_mark(plugin, tmp_path):
    judge = "import bellmark\nclass Frail(bellmark.Close):\n    def assess(self, case, outcome):\n        outcome.value + 1\n"
    write(plugin, {"judges.py": judge})
    edit(
        plugin / "graders.py",
        'median = bellmark.Grader("median",',
        'from .judges import Frail\nmedian = bellmark.Grader("median", judge=Frail(),',
    )
    assignment = "--assignment", plugin / "my_course.yaml"
    assert "The judge crashes on the constant None" in bellmark("verify", *assignment, code=1).stdout
    work = write(tmp_path / "work", {"averages.py": "def median(values): pass"})
    for _ in "built", "cached":
        result = check(work, *assignment, code=3)["median"]
        assert (result["status"], result["score"]) == ("grader_error", None)


def test_one_module_of_a_plugin_can_be_shared_but_not_its_secrets(plugin, tmp_path):
    write(plugin, {"tools.py": "from statistics import median"})
    assignment = "--assignment", plugin / "my_course.yaml"
    edit(plugin / "my_course.yaml", "exercises:", "packages: [my_course.tools]\nexercises:")
    for module, status in ("tools", "passed"), ("solutions", "crashed"):
        text = f"def median(values):\n    from my_course.{module} import median\n    return median(values)"
        assert check(write(tmp_path / "work", {"averages.py": text}), *assignment)["median"]["status"] == status
    edit(plugin / "my_course.yaml", "my_course.tools", "my_course")
    assert "holds the secret" in bellmark("check", tmp_path / "work", *assignment, code=2).stderr


BAD_PLUGINS = {
    "1 / 0": "could not be loaded: ZeroDivisionError",
    "@bellmark.hookimpl\ndef bellmark_grader(): pass": "misspelt hook. There is no hook 'bellmark_grader'. Did you mean",
    "@bellmark.hookimpl\ndef bellmark_graders(seed): pass": "could not be loaded",
    "def bellmark_graders(): pass": "without @bellmark.hookimpl",
    "@bellmark.hookimpl\ndef bellmark_graders(): raise OSError": "failed in bellmark_graders",
}


@pytest.mark.parametrize("source", BAD_PLUGINS, ids=range(len(BAD_PLUGINS)))
def test_bad_plugin_is_named_and_the_others_work(source, tmp_path):
    work = write(tmp_path / "work", {"q_learning.py": q_learning_file()})
    done = bellmark("check", work, "--only", "q_update", env=installed(tmp_path, source), code=0)
    assert "The plugin extra:x" in done.stderr
    assert BAD_PLUGINS[source] in done.stderr


def test_duplicate_is_an_error_but_a_replacement_is_used(tmp_path):
    work = write(tmp_path / "work", {"q_learning.py": q_learning_file(IGNORES_DONE)})
    source = q_learning_file(IGNORES_DONE) + "@bellmark.hookimpl\ndef bellmark_solutions(): return [q_update]"
    results = check(work, "--only", "q_update,alpha_schedule", env=installed(tmp_path, source), code=3)
    assert [result["status"] for result in results.values()] == ["grader_error", "passed"]
    assert "bellmark:solutions and extra:x" in results["q_update"]["feedback"]
    environment = installed(tmp_path, source.replace("bellmark_solutions", "bellmark_replacements"))
    check(work, "--only", "q_update", env=environment, code=0)
    assert "extra:x\n  replacements: q_update" in bellmark("plugins", env=environment, code=0).stdout


REPLACES = "@bellmark.hookimpl\ndef bellmark_replacements(): return [q_update]\n"


@pytest.mark.parametrize(
    "hook",
    [
        REPLACES + "import os\nassert not os.environ['BROKEN']",
        REPLACES.replace("[q_update]", "[] / 0"),
        REPLACES.replace("replacements", "replacement"),
        "@bellmark.hookimpl(wrapper=True)\ndef bellmark_solutions():\n    yield\n    return [[q_update]]",
    ],
    ids=["import", "hook", "misspelt", "wrapper"],
)
def test_the_built_in_grader_never_stands_in_for_a_broken_replacement(hook, tmp_path):
    write(tmp_path, {"class/s001/q_learning.py": q_learning_file()})
    environment = installed(tmp_path, q_learning_file(IGNORES_DONE) + hook)
    for broken in "", "yes":  # the second run may find the suite cached
        out = tmp_path / f"out{broken}"
        done = bellmark(
            "grade", tmp_path / "class", "--out", out, "--only", "q_update", env=environment | {"BROKEN": broken}
        )
    assert done.returncode == 3 and "The plugin extra:x" in done.stderr
    assert (out / "grades.csv").read_text().splitlines()[1] == "s001,,"


def test_a_reference_from_the_standard_library_leaves_that_module_readable(plugin, tmp_path):
    edit(plugin / "plugin.py", "bellmark.defined_in(solutions)", "[__import__('statistics').median]")
    write(tmp_path, {"class/s001/averages.py": "from statistics import median"})
    bellmark("grade", "class", "--out", "out", "--assignment", plugin / "my_course.yaml", cwd=tmp_path, code=0)
    assert (tmp_path / "out/grades.csv").read_text().splitlines()[1] == "s001,10,10"


def test_an_allowed_module_may_hold_no_solution_of_another_assignment(plugin, tmp_path):
    write(plugin, {"tools.py": "def next_week(): return 1"})
    edit(plugin / "plugin.py", "defined_in(solutions)", "defined_in(solutions, tools)")
    edit(plugin / "plugin.py", "graders, solutions", "graders, solutions, tools")
    edit(plugin / "my_course.yaml", "exercises:", "packages: [my_course.tools]\nexercises:")
    assert "holds the secret" in bellmark("check", tmp_path, "--assignment", plugin / "my_course.yaml", code=2).stderr


def test_example_from_another_field(tmp_path):
    assignment = "--assignment", ROOT / "examples/numerics/numerics/numerics.yaml"
    text = (ROOT / "examples/numerics/numerics/solutions.py").read_text()
    check(write(tmp_path, {"methods.py": text}), *assignment, code=0)
    shared = text.replace("self.total, self.count = 0.0, 0", "self.total = 0.0").replace(
        "self.count", "RunningMean.count"
    )
    results = check(
        write(tmp_path, {"methods.py": f"{shared}\nRunningMean.count = 0".replace("1 / rate", "rate")}), *assignment
    )
    assert [result["mistake"] for result in results.values()] == [None, None, "keeps-state", "rate-as-mean"]


WORLD = "class World:\n    def __init__(self):\n        {}\n"
OUR_FAULTS = {
    "world imports what students cannot": ("from . import tools", "worlds imports my_course.tools"),
    "world reads what students cannot": (
        "open(__file__.replace('worlds', 'tools')).close()",
        "reference does not pass",
    ),
}


@pytest.mark.parametrize("name", OUR_FAULTS)
def test_world_that_fails_in_the_sandbox_is_no_mark(name, plugin, tmp_path):
    line, words = OUR_FAULTS[name]
    write(plugin, {"worlds.py": WORLD.format(line), "tools.py": "", "__init__.py": "from . import tools"})
    edit(plugin / "my_course.yaml", "exercises:", "packages: [my_course.worlds]\nexercises:")
    for file in "averages.py", "solutions.py":
        edit(plugin / file, "values: list[float]", "values, world=None")
    edit(plugin / "graders.py", "9.0, 1.0])", "9.0, 1.0], bellmark.build(World))")
    edit(plugin / "graders.py", "import bellmark", "import bellmark\nfrom .worlds import World")
    work = write(tmp_path / "work", {"averages.py": MEDIAN.replace("(values):", "(values, world=None):")})
    assert words in check(work, "--assignment", plugin / "my_course.yaml", code=3)["median"]["feedback"]


SLIPS = {
    "judge returns its verdict": (
        "graders.py",
        'Grader("median",',
        'Grader("median", judge=Lax(),',
        3,
        "must raise Wrong",
    ),
    "reference returns nothing": ("solutions.py", "return ", "", 3, "returns None"),
    "stub needs a hidden module": (
        "averages.py",
        "def median",
        "from .solutions import median as m\nm\ndef median",
        2,
        "students cannot",
    ),
    "group has no name": ("graders.py", '("lists of any length")', "", 2, "name the group"),
}


@pytest.mark.parametrize("name", SLIPS)
def test_authors_slip_marks_nobody(name, plugin, tmp_path):
    file, old, new, code, words = SLIPS[name]
    lax = "import bellmark\nclass Lax(bellmark.Judge):\n    def assess(self, case, outcome): return False\n"
    edit(plugin / "graders.py", "import bellmark\n", lax)
    edit(plugin / file, old, new)
    work = write(tmp_path / "work", {"averages.py": MEDIAN})
    done = bellmark("check", work, "--assignment", plugin / "my_course.yaml", code=code)
    assert words in " ".join((done.stdout + done.stderr).split())


def test_a_built_in_exercise_never_stands_in_for_a_namesake_in_a_broken_plugin(tmp_path):
    stub = 'def condition(x):\n    """To do."""\n    raise NotImplementedError\n'
    right = "def condition(x):\n    return x + 1\n"
    course = Course(tmp_path, "condition", stub, right, "import not_installed")
    as_a_folder = course.grade({"ann": right}, "as-a-folder", code=3)

    course.assignment.write_text("exercises: [condition]")
    environment = install_plugin(tmp_path, "mine", "mine.plugin")
    as_installed = course.grade({"ann": right}, "as-installed", code=3, env=environment)

    for results in as_a_folder, as_installed:
        result = results["ann"]["condition"]
        assert (result["status"], result["score"]) == ("grader_error", None)
        assert "not_installed" in result["feedback"]


def test_nothing_is_marked_without_a_broken_plugins_kinds_of_value(tmp_path):
    write(tmp_path, {"hw.py": "from bellmark import exercise\n@exercise\ndef same(x: bool): return x"})
    environment = installed(tmp_path, "@bellmark.hookimpl\ndef bellmark_kinds(): raise OSError")
    result = check("hw.py", "--assignment", "hw.py", cwd=tmp_path, env=environment, code=3)["same"]
    assert result["status"] == "grader_error" and "failed in bellmark_kinds" in result["feedback"]


def test_no_download_is_read_without_a_broken_plugins_layouts(room):
    room.hand_in({"ann": RIGHT})
    environment = installed(room.root, "import not_installed\n@bellmark.hookimpl\ndef bellmark_layouts(): return []")
    assert "a plugin that adds layouts does not work" in room.grade(env=environment, code=3)
    assert not room.out.exists()
