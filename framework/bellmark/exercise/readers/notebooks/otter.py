"""Otter's master notebooks: questions, solutions and tests between raw cells such as `# BEGIN QUESTION`."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

from bellmark.errors import InputError
from bellmark.exercise.readers.notebooks.master import Cell, Check, CodeCell, Master
from bellmark.exercise.readers.notebooks.regions import UnpairedRegion, indentation, without_regions
from bellmark.parsing import syntax_error

BOUNDARY = re.compile(r"#\s+(?:(begin|end)\s+(question|solution|tests|prompt)|assignment\s+config)", re.I)
FENCED = re.compile(r"(?ms)^[ \t]*```otter[ \t]*\n(.*?)\n[ \t]*```[ \t]*$")
IGNORED_CELL = re.compile(r"##\s*ignore\s*##|#\s*ignore", re.I)
TEST_CONFIG = re.compile(
    r"""(?is)\A[^\n]*?#\s*BEGIN\s*TEST\s*CONFIG[^\n]*\n(.*?)^["']*\s*#\s*END\s*TEST\s*CONFIG[^\n]*\n?""", re.M
)
SOLUTION_LINE = re.compile(r"# ?SOLUTION")
# The start of an assignment, such as `a, b[0] =`. Nothing in it backtracks, or a long name would take minutes.
TARGET = r"[\w.]++(?:\[[^=]*?\])*+\s*+"
ASSIGNMENT = re.compile(rf"\s*+{TARGET}(?:,\s*+{TARGET})*+,?\s*+=(?!=)")
# A line that ends in one of these is not handed out.
DROPPED_LINES = "# SOLUTION NO PROMPT", "# BEGIN PROMPT", "# END PROMPT", "# SEED"
TEXT_PROMPT = "_Type your answer here, replacing this text._"
SETUP = """import sys

sys.path.insert(0, ".bellmark")  # the checker: keep this notebook beside it
from bellmark import check"""
CODE: Cell = {"cell_type": "code"}


@dataclass
class OtterQuestion:
    number: int
    name: str
    settings: dict[str, Any]
    has_prompt: bool = False
    # Each test, with the points that its own settings give it, or None.
    checks: list[tuple[Check, Any]] = field(default_factory=list)


def is_otter(cells: list[Cell]) -> bool:
    return any(_boundary(cell) == ("begin", "question") for cell in _unfenced(cells))


def read(master: Master, cells: list[Cell]) -> None:
    Reader(master).read(cells)


class Reader:
    def __init__(self, master: Master) -> None:
        self._master = master
        # Where the reader is: the cell's number, the question, and its block of "prompt", "solution" or "tests".
        self._number = 0
        self._question: OtterQuestion | None = None
        self._block = ""
        # From the assignment's settings.
        self._seed: dict[str, Any] = {}
        self._tests_are_functions = False

    def read(self, cells: list[Cell]) -> None:
        self._master.is_otter = True
        self._master.hand_out(CODE, SETUP)
        for number, whole in enumerate(cells, 1):
            self._number = number
            try:
                for cell in _unfenced([whole]):
                    self._read_cell(cell)
            except UnpairedRegion as problem:
                raise self._error(str(problem)) from None
        if self._question:
            raise self._master.error(self._question.number, "This question has no END QUESTION cell. Add one.")

    def _read_cell(self, cell: Cell) -> None:
        if boundary := _boundary(cell):
            self._read_boundary(cell, *boundary)
        elif not IGNORED_CELL.match(cell["source"]):
            self._read_content(cell, _without_ignored(cell["source"]))

    def _read_boundary(self, cell: Cell, side: str, block: str) -> None:
        """Read a raw cell that begins or ends a block. One that does neither holds the assignment's settings."""
        question = self._question
        is_outside_blocks = not self._block
        if not side:
            self._configure(self._settings(cell["source"]))
        elif (side, block) == ("begin", "question") and not question:
            self._question = self._new_question(self._settings(cell["source"]))
        elif (side, block) == ("end", "question") and question and is_outside_blocks:
            self._finish(question)
            self._question = None
        elif side == "begin" and block != "question" and question and is_outside_blocks:
            self._block = block
            question.has_prompt |= block == "prompt"
        elif side == "end" and block == self._block:
            self._block = ""
        else:
            raise self._error(f"{side.upper()} {block.upper()} is out of place. Pair each BEGIN with its END.")

    def _new_question(self, settings: dict[str, Any]) -> OtterQuestion:
        name = str(settings.get("name", ""))
        if not re.fullmatch(r"\w[\w.-]{0,60}", name):
            raise self._error("A question needs a `name` of letters, digits and dashes.")
        return OtterQuestion(self._number, name, settings)

    def _configure(self, settings: dict[str, Any]) -> None:
        master = self._master
        file = master.path.parent / str(settings.get("config_file"))
        if file.is_file():
            settings = self._settings(file.read_text("utf-8-sig")) | settings
        master.files += map(str, settings.get("files") or [])
        master.secret_files += map(str, settings.get("autograder_files") or [])
        self._tests_are_functions = _section(settings, "tests").get("ok_format") is False
        self._seed, generate = _section(settings, "seed"), _section(settings, "generate")
        seed = self._seed.get("autograder_value", generate.get("seed"))
        variable = self._seed.get("variable", generate.get("seed_variable"))
        if isinstance(seed, int) and variable:
            master.seeding = f"{variable} = {seed}"
        elif isinstance(seed, int):
            master.seeding = f"__import__('numpy').random.seed({seed}); __import__('random').seed({seed})"

    def _read_content(self, cell: Cell, text: str) -> None:
        master, question = self._master, self._question
        if question and self._block == "tests":
            if cell["cell_type"] == "code" and text.strip():
                question.checks.append(self._check(question, cell, text))
        elif cell["cell_type"] == "code":
            unsolved = self._with_students_seed(_unsolved(text))
            master.hand_out(cell, unsolved)
            master.parts.append(CodeCell(_without_lines(text, "# SEED"), unsolved))
        elif self._block != "solution" or "otter_include" in cell["metadata"].get("tags", []):
            master.hand_out(cell, text)
        elif question and not question.has_prompt:
            question.has_prompt = True
            master.hand_out({"cell_type": "markdown"}, TEXT_PROMPT)

    def _with_students_seed(self, code: str) -> str:
        if not self._seed.get("variable") or "student_value" not in self._seed:
            return code
        variable, value = str(self._seed["variable"]), self._seed["student_value"]
        # An indented line may be a keyword argument, so there only a number is replaced.
        assignment = rf"(?m)^{re.escape(variable)}\s*=(?!=).*|^([ \t]+){re.escape(variable)}\s*=\s*\d+"
        return re.sub(assignment, lambda found: f"{found[1] or ''}{variable} = {value}", code)

    def _check(self, question: OtterQuestion, cell: Cell, text: str) -> tuple[Check, Any]:
        config = TEST_CONFIG.match(text)
        settings = self._settings(config[1]) if config else {}
        is_hidden = settings.get("hidden", re.match(r"\s*#.*\bhidden\b", text, re.I))
        code = _with_call(text[config.end() :] if config else text, self._tests_are_functions)
        name = f"{question.name} - {len(question.checks) + 1}"
        check = Check(name, question.name, question.name, 0, code, "" if is_hidden else code)
        check.advice = str(settings.get("failure_message") or "")
        for output in cell.get("outputs", []):
            if output.get("name") == "stdout":
                check.printed = (check.printed or "") + "".join(output.get("text", ""))
            elif output.get("output_type") == "execute_result":
                check.shown = "".join(output.get("data", {}).get("text/plain", ""))
        return check, settings.get("points")

    def _finish(self, question: OtterQuestion) -> None:
        master, name, points = self._master, question.name, question.settings.get("points")
        if question.settings.get("manual"):
            self._finish_manual(question, 1 if points is None else points)
            return
        if points and not question.checks:
            master.warnings.append(f"{name} has points but no test, so it counts for nothing. Set `manual: true`.")
        shares = _shares(points, [own_points for _, own_points in question.checks])
        weights = [master.claim(question.number, name, share) for share in shares]
        total = sum(weights)
        for (check, _), weight in zip(question.checks, weights):
            check.weight, check.exercise = weight, name if total else ""
            master.parts.append(check)
        if total:
            master.points[name] = round(total, 5)
            master.hand_out(CODE, f'check("{name}")')
        if total and question.settings.get("all_or_nothing"):
            master.all_or_nothing.add(name)

    def _finish_manual(self, question: OtterQuestion, points: Any) -> None:
        if worth := self._master.claim(question.number, question.name, points):
            self._master.by_hand[question.name] = worth
        if question.checks:
            self._master.warnings.append(f"{question.name} is marked by hand, so its tests are not run.")

    def _settings(self, text: str) -> dict[str, Any]:
        try:
            settings = yaml.safe_load(text) or {}
        except yaml.YAMLError as error:
            raise self._error(f"Its settings are not valid YAML: {error}") from error
        if not isinstance(settings, dict):
            raise self._error("Its settings must be lines of the form `key: value`.")
        return settings

    def _error(self, problem: str) -> InputError:
        return self._master.error(self._number, problem)


def _section(settings: dict[str, Any], key: str) -> dict[str, Any]:
    section = settings.get(key)
    return section if isinstance(section, dict) else {}


def _unsolved(code: str) -> str:
    """Give a cell's code with `...` in the place of each solution, unless that is marked NO PROMPT."""
    code = without_regions(code, "SOLUTION", _marker("SOLUTION"), _prompt_for)
    lines = _without_lines(code, *DROPPED_LINES).split("\n")
    return "\n".join(_blanked(line) if SOLUTION_LINE.search(line) else line for line in lines)


def _prompt_for(begin_line: str) -> str:
    return "" if "SOLUTION NO PROMPT" in begin_line.upper() else "..."


def _blanked(line: str) -> str:
    assignment = ASSIGNMENT.match(line)
    return f"{assignment[0]} ..." if assignment else f"{indentation(line)}..."


def _without_ignored(text: str) -> str:
    return _without_lines(without_regions(text, "IGNORE", _marker("IGNORE"), lambda line: ""), "# IGNORE")


def _without_lines(text: str, *endings: str) -> str:
    return "\n".join(line for line in text.split("\n") if not line.rstrip().endswith(endings))


def _marker(region: str) -> str:
    return rf"(?i)#\s*(BEGIN|END)\s*{region}"


def _shares(total: Any, own: list[Any]) -> list[Any]:
    """Give each test's points, from the question's `total` and the tests' `own`, as otter does.

    Tests without points of their own share what is left of the total. If nothing has any points, they share 1.
    """
    if isinstance(total, list) and len(total) == len(own):
        total, own = None, total
    if isinstance(total, dict):
        total = total.get("each", 1) * len(own)
    if not all(isinstance(each, int | float | None) for each in (total, *own)):
        return [total, *own]  # the caller refuses what is not a number
    stated = sum(each or 0 for each in own)
    if total is None:
        total = stated or 1
    return [(total - stated) / own.count(None) if each is None else each for each in own]


def _with_call(code: str, tests_are_functions: bool) -> str:
    """Add a call to a test that is only a function. Its parameters name the variables that it is given."""
    match [] if syntax_error(code) else ast.parse(code).body:
        case [ast.FunctionDef(name, parameters)] if tests_are_functions or name.startswith("test"):
            arguments = ("globals()" if each.arg == "env" else each.arg for each in parameters.args)
            return f"{code}\n{name}({', '.join(arguments)})"
    return code


def _unfenced(cells: list[Cell]) -> Iterator[Cell]:
    """Give the cells, with each fenced `otter` block of a Markdown cell split off as a raw cell."""
    for cell in cells:
        pieces = FENCED.split(cell["source"]) if cell["cell_type"] == "markdown" else [cell["source"]]
        for position, piece in enumerate(pieces):
            if len(pieces) == 1 or piece.strip():
                yield cell | {"source": piece, "cell_type": "raw" if position % 2 else cell["cell_type"]}


def _boundary(cell: Cell) -> tuple[str, str] | None:
    """Give a raw cell's side and block, such as ("begin", "tests"). Both are "" for the assignment's settings."""
    found = BOUNDARY.match(cell["source"].lstrip()) if cell["cell_type"] == "raw" else None
    return found and ((found[1] or "").lower(), (found[2] or "").lower())
