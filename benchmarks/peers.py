"""The five peers, each in its own environment and driven in its quickest way. None isolates the students' code."""

import json
import marshal
import os
import pickle
import select
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import students
from light import cases
from students import HOMES, cell
from timing import BUILD, JOBS, environment, require, timed, write


def for_each_exercise(template):
    return "".join(template.format(name=name, module=module) for name, module in HOMES.items())


def add_light_test(folder):
    right = {"np": np}
    exec(students.SOURCE, right)
    known = {name: [(each, right[name](*each)) for each in calls] for name, calls in cases.arguments().items()}
    folder.mkdir(parents=True, exist_ok=True)
    gibbs = cases.GIBBS, cases.chance_of_rain(), cases.GIBBS_TOLERANCE
    (folder / "cases.pickle").write_bytes(pickle.dumps((known, gibbs)))
    shutil.copy(Path(__file__).with_name("light_test.py"), folder)


class Peer:
    """A subclass lays out a batch of students and gives its command (`lay_out`), and reads their `scores`."""

    name = ""
    also_needs = ()
    # Grades many students in one process, and is slow enough to get a small class.
    notebooks = False

    def __init__(self, fresh):
        self._fresh, self.staff, venv = fresh, fresh(self.name), BUILD / "venvs" / self.name
        if not (installed := venv / f"installed-with-numpy-{np.__version__}").exists():
            print(f"Installing {self.name}", file=sys.stderr)
            subprocess.run([sys.executable, "-m", "venv", "--clear", venv], check=True)
            packages = self.name, *self.also_needs, f"numpy=={np.__version__}"
            subprocess.run([venv / "bin/pip", "install", "-q", "--disable-pip-version-check", *packages], check=True)
            installed.touch()
        self._env = environment(venv / "bin", fresh("home"))
        show = f"import importlib.metadata as m; print(m.version('{self.name}'))"
        self.version = self.run(["python", "-c", show], self.staff).strip()
        add_light_test(self.staff)
        self.set_up()

    def run(self, command, cwd):
        return timed(command, cwd, self._env).output

    def grade(self, size):
        """The seconds that `size` new students take."""
        batches = [len(range(job, size, JOBS)) for job in range(min(JOBS, size))] if self.notebooks else [1] * size
        folders = [self._fresh(f"{self.name}-work") for _ in batches]
        commands = list(map(self.lay_out, folders, batches))
        start = time.perf_counter()
        with ThreadPoolExecutor(JOBS) as pool:
            outputs = list(pool.map(self.run, commands, folders))
        seconds = time.perf_counter() - start
        scores = [score for batch in map(self.scores, folders, outputs) for score in batch]
        require(scores == [len(HOMES)] * size, f"{self.name} gave right work the marks {scores}")
        return seconds

    def lay_out(self, folder, size):
        write(folder, students.files())
        return self.command


class Pytest(Peer):
    name = "pytest"

    def set_up(self):
        test = "def test_{name}():\n    from {module} import {name}\n    check('{name}', {name})\n"
        tests = "from light_test import check\n" + for_each_exercise(test)
        write(self.staff, {"pytest.ini": "[pytest]\n", "test_core.py": tests})
        self.command = ["python", "-m", "pytest", "-q", "-p", "no:cacheprovider", self.staff / "test_core.py"]

    def scores(self, folder, output):
        return [int(output.splitlines()[-1].partition(" passed")[0])]


class Gradescope(Peer):
    name = "gradescope-utils"
    HEAD = """\
import sys, unittest
from gradescope_utils.autograder_utils.decorators import weight
from gradescope_utils.autograder_utils.json_test_runner import JSONTestRunner
from light_test import check
class Core(unittest.TestCase):
"""
    TEST = """\
    @weight(1)
    def test_{name}(self):
        from {module} import {name}
        check('{name}', {name})
"""
    TAIL = "sys.path.append('')\nJSONTestRunner().run(unittest.defaultTestLoader.loadTestsFromTestCase(Core))\n"

    def set_up(self):
        write(self.staff, {"run_tests.py": self.HEAD + for_each_exercise(self.TEST) + self.TAIL})
        self.command = ["python", self.staff / "run_tests.py"]

    def scores(self, folder, output):
        return [json.loads(output)["score"]]


class FirstYearGradescope(Gradescope):
    """The same peer on the cases of one of Bellmark's exercises, with a test for each group and no NumPy."""

    SCRIPT = """\
import marshal, os, sys, unittest
from gradescope_utils.autograder_utils.decorators import weight
from gradescope_utils.autograder_utils.json_test_runner import JSONTestRunner
with open(os.path.join(os.path.dirname(__file__), 'cases'), 'rb') as file:
    GROUPS = marshal.loads(file.read())
def test_of(cases):
    @weight(1)
    def test(self):
        from search import search
        for arguments, expected in cases:
            self.assertEqual(search(*arguments), expected)
    return test
Tests = type('Tests', (unittest.TestCase,), {f'test_{i}': test_of(cases) for i, cases in enumerate(GROUPS)})
sys.path.append('')
with open('marks.json', 'w') as marks:
    JSONTestRunner(marks).run(unittest.defaultTestLoader.loadTestsFromTestCase(Tests))
"""

    def __init__(self, fresh, exercise):
        self._exercise = exercise
        super().__init__(fresh)

    def set_up(self):
        groups = {group: [] for group in self._exercise.groups}
        for case in self._exercise.public + self._exercise.hidden:
            groups[case.group].append((list(case.args.values()), case.expected))
        (self.staff / "cases").write_bytes(marshal.dumps(list(groups.values()), 2))
        write(self.staff, {"run_tests.py": self.SCRIPT})

    def grade_each(self, codes):
        """Return the seconds that these attempts take, and whether each passes."""
        folders = students.make_class(self._fresh("class"), len(codes), lambda index: {"search.py": codes[index]})
        start = time.perf_counter()
        with ThreadPoolExecutor(JOBS) as pool:
            passes = list(pool.map(self._passes, folders))
        return time.perf_counter() - start, passes

    def _passes(self, folder):
        command = "python", self.staff / "run_tests.py"
        quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, cwd=folder, env=self._env, **quiet) as run:
            # Waiting with a timeout would poll, and so charge the peer for time in which it had finished.
            ending = os.pidfd_open(run.pid)
            if not select.select([ending], [], [], self._exercise.limits.seconds)[0]:
                run.kill()
            os.close(ending)
        if run.returncode:
            return False
        return json.loads((folder / "marks.json").read_text())["score"] == len(self._exercise.groups)


class Check50(Peer):
    name = "check50"
    HEAD = "import os, sys, check50, check50.py\nsys.path.append(os.path.dirname(__file__))\nimport light_test\n"
    TEST = """\
@check50.check()
def {name}():
    '{name}'
    light_test.check('{name}', check50.py.import_('{module}.py').{name})
"""

    def set_up(self):
        write(self.staff, {".cs50.yml": "check50: true\n", "__init__.py": self.HEAD + for_each_exercise(self.TEST)})
        self.command = ["check50", "--offline", "--dev", self.staff, "-o", "json", "--output-file", "marks.json"]

    def scores(self, folder, output):
        results = json.loads((folder / "marks.json").read_text())["results"]
        return [sum(result["passed"] is True for result in results)]


class Otter(Peer):
    name, also_needs, notebooks = "otter-grader", ("ipykernel",), True
    TEST = """\
from otter.test_files import test_case
name, OK_FORMAT = '{name}', False
@test_case(points=1)
def test_light({name}):
    from light_test import check
    check('{name}', {name})
"""
    GRADE = """\
import json, sys
from otter.api import grade_submission
print(json.dumps([grade_submission(work, sys.argv[1], quiet=True).total for work in sys.argv[2:]]))
"""

    def set_up(self):
        write(self.staff, {f"tests/{name}.py": self.TEST.format(name=name) for name in HOMES})
        self.run(["otter", "generate", "light_test.py", "cases.pickle"], self.staff)

    def lay_out(self, folder, size):
        work = [each / "work.ipynb" for each in students.make_class(folder, size, lambda _: students.as_notebook())]
        return ["python", "-c", self.GRADE, self.staff / "autograder.zip", *work]

    def scores(self, folder, output):
        return json.loads(output.splitlines()[-1])


class Nbgrader(Peer):
    name, notebooks = "nbgrader", True
    SCORES = """\
from nbgrader.api import Gradebook
print([work.score for work in Gradebook('sqlite:///gradebook.db').assignment_submissions('core')])
"""

    def set_up(self):
        def marked(name, source, **role):
            plain = {"grade": False, "solution": False, "locked": False, "task": False, "schema_version": 3}
            return cell(name, source, nbgrader=plain | role | {"grade_id": name})

        cells = [marked("imports", "import numpy as np\nfrom light_test import check", locked=True)]
        for name, source in students.RIGHT.items():
            cells.append(marked(name, source, solution=True))
            cells.append(marked(f"test_{name}", f"check('{name}', {name})", grade=True, locked=True, points=1))
        settings = "get_config().CourseDirectory.course_id = 'bench'\n"
        write(self.staff, {"source/core/work.ipynb": students.notebook(cells), "nbgrader_config.py": settings})
        add_light_test(self.staff / "source/core")
        self.run(["nbgrader", "generate_assignment", "core"], self.staff)

    def lay_out(self, folder, size):
        def answered(index):
            cells, answers = json.loads(released)["cells"], students.functions()
            for each in cells:
                each["source"] = answers.get(each["metadata"]["nbgrader"]["grade_id"], each["source"])
            return {"core/work.ipynb": students.notebook(cells)}

        released = (self.staff / "release/core/work.ipynb").read_text()
        shutil.copytree(self.staff, folder, dirs_exist_ok=True)
        students.make_class(folder / "submitted", size, answered)
        return ["nbgrader", "autograde", "core"]

    def scores(self, folder, output):
        return json.loads(self.run(["python", "-c", self.SCORES], folder))


PEERS = Gradescope, Pytest, Check50, Otter, Nbgrader
