"""What an author waits for, and what a class of notebooks costs, at the usual size and at ten times that."""

import json

import students
from bench import Line, duration
from timing import require, write

USUAL = 5
# Five kinds of task. Each is written again under other names, and with another number for N.
TASKS = [
    "def scaled_N(values: list[float]) -> list[float]:\n    return [value * N for value in values]",
    "def long_words_N(text: str) -> list[str]:\n    return [word for word in text.split() if len(word) > N % 4]",
    "def tally_N(items: list[int]) -> dict[int, int]:\n    return {item: items.count(item) + N for item in items}",
    "def clipped_N(low: int, x: int) -> int:\n    return min(max(x, low), low + N)",
    "def row_sums_N(rows: list[list[int]]) -> list[int]:\n    return [sum(row) - N for row in rows]",
]


def authoring(bench):
    for work, measure in ("a solution file", _solution_file), ("an nbgrader notebook", _notebook):
        usual, large = measure(bench, USUAL), measure(bench, 10 * USUAL)
        for step in usual:
            compared = f"{USUAL} exercises: {duration(usual[step])}"
            yield Line(
                f"{step}, for {work} of {10 * USUAL}", duration(large[step]), compared, large[step] / usual[step]
            )


def _solution_file(bench, count):
    functions = [TASKS[number % len(TASKS)].replace("N", str(number + 2)) for number in range(count)]
    functions = [text.replace(":\n", ':\n    """The task."""\n') for text in functions]
    decorated = "from bellmark import exercise\n" + "".join(f"\n\n@exercise\n{text}\n" for text in functions)
    path = write(bench.fresh("course"), {"hw.py": decorated}) / "hw.py"
    return _steps(bench, path, lambda index: {"hw.py": "\n\n".join([*functions, f"ID = {index}"])})


def _notebook(bench, count):
    def marked(name, source, **role):
        plain = {"grade": False, "solution": False, "locked": False, "task": False, "schema_version": 3}
        return students.cell(name, source, nbgrader=plain | role | {"grade_id": name})

    def notebook(last_line):
        cells = []
        for n in range(1, count + 1):
            solution = f"def add_{n}(x):\n    ### BEGIN SOLUTION\n    return x + {n}\n    ### END SOLUTION"
            tests = (
                f"assert add_{n}(1) == {n + 1}\n### BEGIN HIDDEN TESTS\nassert add_{n}(0) == {n}\n### END HIDDEN TESTS"
            )
            cells.append(marked(f"add_{n}", solution, solution=True))
            cells.append(marked(f"test_{n}", tests, grade=True, locked=True, points=1))
        return {"ps.ipynb": students.notebook([*cells, students.cell("last", last_line)])}

    path = write(bench.fresh("course"), notebook("pass")) / "ps.ipynb"
    return _steps(bench, path, lambda index: notebook(f"ID = {index}"))


def _steps(bench, assignment, work):
    """Return the seconds of each command, from the first use of an assignment to its graded class."""

    def seconds(*command):
        return bench.run("bellmark", *command, "--assignment", assignment).seconds

    size = bench.sizes.students // 4
    folders = students.make_class(source := bench.fresh("class"), size, work)
    times = {
        "the first `check`, which builds the suite": seconds("check", folders[0]),
        "a later `check`": seconds("check", folders[1]),
        "`handout`": seconds("handout", bench.fresh("handout") / "new"),
        "`verify --seeds 1`": seconds("verify", "--seeds", 1),
    }
    graded = bench.grade(source, "--assignment", assignment)
    results = [json.loads(path.read_bytes()) for path in (graded.out / "results").iterdir()]
    require(len(results) == size and all(each["score"] == each["max_score"] for each in results), "right work failed")
    return times | {f"`grade` of {size}": graded.seconds}
