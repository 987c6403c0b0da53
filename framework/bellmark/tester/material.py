"""An exercise's tests, as data that a suite can hold."""

import hashlib
from functools import cached_property

import msgspec

# The methods that would let a student's object judge itself against an expected value.
JUDGING = frozenset("""
    __eq__ __ne__ __lt__ __le__ __gt__ __ge__ __contains__ __sub__ __rsub__ __isub__ __truediv__ __rtruediv__
    startswith endswith equals equal eq allclose isclose compare issubset issuperset isdisjoint difference
    symmetric_difference count index find
""".split())  # noqa: SIM905  # fmt: skip


class StudentModule(msgspec.Struct):
    file: str
    # The solution's names that the tests mention. `import *` gives these and no others.
    names: list[str] = []
    # Whether it reads input or arguments as it is imported. It then runs only when a test imports it.
    is_script: bool = False
    # The names that the tests import inside a `try`, with a fallback in case they are missing.
    optional: list[str] = []


class StaffCell(msgspec.Struct):
    """A code cell of the staff's notebook, without any solution."""

    # The id that marks its place in a student's copy. The tests of one question have the same.
    anchor: str = ""
    # The imports and helpers that the tests take from it.
    helpers: list[str] = []
    # For a locked cell: the code that runs in the place of the student's copy.
    given: str = ""
    # For a test: its name, its code, and the exercise that it counts for, if any.
    test: str = ""
    code: str = ""
    exercise: str = ""
    # For an otter test: what it must print and show. None where that does not count.
    printed: str | None = None
    shown: str | None = None
    # What the student is told if it fails.
    advice: str = ""
    # The cell as it is handed out, by which a student's copy is known if it has lost its anchor.
    handed_out: str = ""
    # Whether `printed` and `shown` were saved by Jupyter, which lays out values in its own way.
    is_output_saved: bool = True


class StaffNotebook(msgspec.Struct):
    cells: list[StaffCell]
    # The names in the tests that the notebook's other cells set or use too. Their values live on the student's side.
    variables: list[str] = []
    # Those variables that the student is to set. No helper or import of the same name takes their place.
    answers: list[str] = []
    # The classes that the notebook gives.
    classes: list[str] = []
    # Whether a test's variables are forgotten after its question. That is so in otter, and not in nbgrader.
    is_scoped: bool = False
    # The code that runs before each of the student's cells, to set a seed.
    seeding: str = ""


class Tests(msgspec.Struct, dict=True):
    """All that the public tests need, or all that the hidden ones do."""

    # The student's modules, by the name that the tests import.
    modules: dict[str, StudentModule]
    # The relative paths of the test files.
    paths: list[str] = []
    # The contents of the test files, their helpers and their data, by relative path.
    files: dict[str, bytes] = {}
    # Those of JUDGING that the solution's own classes have, and that are therefore part of the task.
    methods: list[str] = []
    notebook: StaffNotebook | None = None

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(msgspec.msgpack.encode(self)).hexdigest()

    def all_code(self) -> str:
        """Give the code of the tests and their helpers as one text."""
        files = [content.decode(errors="replace") for name, content in self.files.items() if name.endswith(".py")]
        cells = self.notebook.cells if self.notebook else []
        return "\n".join([*files, *(code for cell in cells for code in (cell.code, *cell.helpers))])

    @property
    def names(self) -> list[str]:
        return [name for module in self.modules.values() for name in module.names]
