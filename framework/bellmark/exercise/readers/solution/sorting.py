"""Sorts the statements of a solution file into what is given, what is the solution, and what only the staff need."""

import ast
import copy
import itertools
import re
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from bellmark.errors import unknown
from bellmark.exercise.markdown import as_comment
from bellmark.exercise.readers.solution.marked import marked_regions
from bellmark.exercise.readers.solution.plain import plain_text
from bellmark.exercise.readers.solution.prose import ANSWER_HEADING, Passage, sorted_cells, without_quotes_of
from bellmark.exercise.readers.solution.signs import changed_by, may_hold_answers, patterns_in
from bellmark.exercise.readers.solution.stubbing import Stubber, is_data, is_private
from bellmark.exercise.readers.solution.text import (
    OUR_MODULES,
    FunctionOrClass,
    SolutionText,
    bound_by,
    docstrings,
    globals_bound,
    globals_used,
    replaced,
    start_line,
)

SAYS_GIVEN = re.compile(r"#+\s*(given|provided)\b", re.IGNORECASE)


class Role(Enum):
    EXERCISE = auto()
    IMPORT = auto()
    # Code that students get as it is.
    GIVEN = auto()
    # Part of the solution.
    SECRET = auto()
    # A helper that may be either. It is kept from students until the author has decided.
    UNSURE = auto()
    # Generators, mistakes, settings, and the staff's own trials.
    STAFF = auto()


HANDED_OUT = Role.EXERCISE, Role.GIVEN, Role.IMPORT


@dataclass(eq=False)
class TopStatement:
    """A top-level statement."""

    node: ast.stmt
    # As a student would get it.
    text: str
    # The global names that it defines, those that it reads, and those that `text` reads.
    binds: set[str]
    uses: frozenset[str]
    stub_uses: frozenset[str]
    # The variables of the file that it fills in, as `table.append(1)` does.
    fills: set[str]
    # None until it has been sorted.
    role: Role | None = None

    @property
    def names(self) -> set[str]:
        """What the author would call it. A loop that fills a table goes by the table's name, not by its counter's."""
        return self.fills or self.binds

    @property
    def is_private(self) -> bool:
        return bool(self.names) and all(map(is_private, self.names))


class SortedFile:
    """A solution file whose statements each have a role. It writes the students' file and the reference's."""

    def __init__(self, solution: SolutionText) -> None:
        self._solution, self._plain = solution, plain_text(solution)
        self._given, self._secret = _names_under("given", solution), _names_under("secret", solution)
        self._stubber = Stubber(self._plain, marked_regions(self._plain, solution), self._given)
        body = [node for node in ast.parse(self._plain).body if not isinstance(node, ast.Pass)]
        self._variables = _variables_of(body) - set(solution.exercises)
        self._cells = sorted_cells(solution)
        self._patterns = patterns_in(solution.tree)
        self._pieces = list(map(self._piece, body))
        self._require_known_names()
        self._mark_staff_code()
        self._used_by_solutions = self._reached(self._with_role(Role.EXERCISE))
        self._mark_promised_helpers()
        self._mark_public_helpers()
        self._mark_private_helpers()
        self._withhold_dependents()
        self._require_whole_stubs()

    @property
    def reference_text(self) -> str:
        """The solutions, as a file that needs neither Bellmark nor annotated-types."""
        unneeded = [piece for piece in self._with_role(Role.STAFF) if piece not in self._used_by_solutions]
        edits = [(_with_decorators(piece.node), "pass") for piece in unneeded]
        edits += [(piece.node, self._import_text(piece) or "pass") for piece in self._with_role(Role.IMPORT)]
        return replaced(self._plain, edits)

    @property
    def stub_text(self) -> str:
        """The file that students start from. A notebook's Markdown cells are comments in it."""
        passages = [(passage.line, None, as_comment(passage.text)) for passage in self.passages if passage.text]
        statements = [(piece.node.lineno, piece.node, self._written(piece)) for piece in self._with_role(*HANDED_OUT)]
        text, previous = "", None
        for _, node, written in sorted([*passages, *statements], key=lambda part: part[0]):
            if written:
                text += _gap(previous, node) + written if text else written
                previous = node
        return text + "\n"

    @cached_property
    def passages(self) -> list[Passage]:
        """A notebook's Markdown cells, with what students get of each."""
        handed_out = "\n".join(piece.text for piece in self._with_role(*HANDED_OUT))
        solving = [piece for piece in self._pieces if piece in self._used_by_solutions]
        lines = self._plain.split("\n")
        code = [line.strip() for piece in solving for line in lines[piece.node.lineno - 1 : piece.node.end_lineno]]
        secret_lines = [line for line in code if line not in handed_out and not line.startswith("#")]
        return [without_quotes_of(secret_lines, passage) for passage in self._cells.passages]

    def passage_above(self, name: str) -> Passage | None:
        """Find the last Markdown cell above an exercise, unless another exercise lies between them."""
        line = self._solution.exercises[name].lineno
        previous = max((node.lineno for node in self._solution.exercises.values() if node.lineno < line), default=0)
        return next((each for each in reversed(self.passages) if each.text and previous < each.line <= line), None)

    def questions(self) -> Iterator[str]:
        """Ask the author about each helper and method that may be either given or secret."""
        for name in [*self._names_with_role(Role.UNSURE), *self._unsure_methods()]:
            yield (
                f"Is `{name}` given to students, or part of the solution? In {self._solution.path.name}, import "
                f'`settings` from bellmark, and say settings(given=["{name}"]) or settings(secret=["{name}"]).'
            )

    @property
    def given_names(self) -> list[str]:
        """The helpers and the data that students get."""
        return self._names_with_role(Role.GIVEN)

    @property
    def names_in_staff_cells(self) -> list[str]:
        """The helpers and the data that are kept back because of the notebook's cell that they are in."""
        kept_back = filter(self._is_in_staff_cell, self._with_role(Role.SECRET))
        return sorted({name for piece in kept_back if not piece.is_private for name in piece.names})

    def code_of(self, name: str) -> list[ast.stmt]:
        """Give an exercise as it was written, then the statements that it and its precondition need."""
        written = self._solution.exercises[name]
        needed = self._reached(self._binding(globals_used(ast.unparse(written))))
        return [written, *(piece.node for piece in self._pieces if piece in needed and name not in piece.binds)]

    def _piece(self, node: ast.stmt) -> TopStatement:
        """Make a statement's piece, with its role if that can be told from the statement alone."""
        written = self._solution.exercises.get(getattr(node, "name", ""))
        is_exercise = written is not None and written.lineno == node.lineno
        text = self._stubber.unsolved(node) if is_exercise else self._stubber.as_written(node)  # type: ignore[arg-type]
        try:
            code = ast.unparse(node)
            # Without its region, a stub may seem to read a global that is really a local of the solution.
            uses, stub_uses = globals_used(code), globals_used(text) & globals_used(code)
        except SyntaxError:
            raise self._solution.error(node.lineno, "A region here must hold whole statements. Move it.") from None
        piece = TopStatement(node, text, globals_bound(code), uses, stub_uses, changed_by(node) & self._variables)
        if is_exercise:
            piece.role = Role.EXERCISE
        elif self._stubber.is_in_region(node) or (piece.binds | piece.fills).intersection(self._secret):
            piece.role = Role.SECRET
        elif isinstance(node, ast.Import | ast.ImportFrom):
            piece.role = Role.IMPORT
        elif self._is_in_staff_cell(piece):
            piece.role = Role.SECRET
        elif self._solution.is_notebook and node.lineno == 1:
            piece.role = Role.SECRET  # the line that stands in for IPython
        return piece

    def _is_in_staff_cell(self, piece: TopStatement) -> bool:
        """Say whether a piece is in a notebook's cell for the staff, with nothing to say that students get it."""
        is_for_students = piece.names.intersection(self._given) or self._stubber.has_solution_region(piece.node)
        return piece.node.lineno in self._cells.staff_lines and not is_for_students

    def _require_known_names(self) -> None:
        """Refuse a name under `given` or `secret` that is no helper of the file, or is under both."""
        call = self._solution.settings_call
        if not call:
            return
        known = _bound_by(piece for piece in self._pieces if piece.role is not Role.EXERCISE)
        for cls in self._solution.exercises.values():
            known |= {f"{cls.name}.{node.name}" for node in cls.body if isinstance(node, FunctionOrClass)}
        for name in self._given + self._secret:
            if name not in known:
                raise self._solution.error(call.lineno, unknown("helper", name, known))
            if name in self._given and name in self._secret:
                raise self._solution.error(call.lineno, f"{name} cannot be both given and secret.")

    def _mark_staff_code(self) -> None:
        """Mark what uses Bellmark, runs a solution as the file is loaded, or is another version of a solution."""
        exercises = set(self._solution.exercises)
        staff_names = set(self._solution.our_names)
        runs_a_solution = exercises | _bound_by(filter(self._calls_exercise, self._pieces))
        for piece in self._pieces:
            if piece.role in (Role.EXERCISE, Role.IMPORT):
                continue
            runs_on_loading = not isinstance(piece.node, FunctionOrClass) and not _starts_main(piece.node)
            is_trial = runs_on_loading and piece.uses & runs_a_solution
            is_aside = _is_aside(piece.node) or self._is_loose_text(piece)
            is_grading = piece.uses & staff_names or _uses_grader(piece.node)
            is_other_version = piece.binds & exercises
            if is_trial or is_aside or is_grading or is_other_version:
                piece.role = Role.STAFF
                staff_names |= piece.binds - exercises

    def _mark_promised_helpers(self) -> None:
        """Give out the helpers that the author has declared given, and all that they and the stubs use."""
        tasks = [text for node in self._solution.exercises.values() for text in docstrings(node)]
        all_tasks = "\n".join([*tasks, ast.get_docstring(self._solution.tree) or ""])
        declared = [piece for piece in self._with_role(None) if self._is_declared_given(piece, all_tasks)]
        for piece in self._reached([*self._with_role(Role.EXERCISE), *declared], in_stub=True):
            is_doubtful = piece.is_private and piece not in declared and self._may_be_solution(piece)
            piece.role = piece.role or (Role.UNSURE if is_doubtful else Role.GIVEN)

    def _mark_public_helpers(self) -> None:
        """Sort the other public helpers by who uses them. A private one that only the staff use is marked too."""
        used_by_staff = self._used_by_staff()
        near_answers = self._near_answers()
        for piece in self._with_role(None):
            if piece in self._used_by_solutions:
                if not piece.is_private:
                    piece.role = Role.UNSURE if self._may_be_solution(piece) else Role.GIVEN
            elif piece in used_by_staff:
                piece.role = Role.STAFF
            elif not piece.is_private:
                piece.role = Role.UNSURE if piece in near_answers else Role.GIVEN

    def _mark_private_helpers(self) -> None:
        """Keep each private helper secret, unless given code needs it."""
        needed = self._reached([piece for piece in self._with_role(Role.GIVEN) if piece.binds], in_stub=True)
        for piece in self._with_role(None):
            if piece not in needed:
                piece.role = Role.SECRET
            else:
                piece.role = Role.UNSURE if self._may_be_solution(piece) else Role.GIVEN

    def _withhold_dependents(self) -> None:
        """Withhold given code that needs something which students do not get, since it would not run for them."""
        while True:
            withheld = self._withheld_names()
            broken = [piece for piece in self._with_role(Role.GIVEN) if piece.stub_uses & withheld]
            if not broken:
                return
            for piece in broken:
                piece.role = Role.SECRET

    def _require_whole_stubs(self) -> None:
        """Refuse a stub that uses a withheld name, unless the author has yet to say what is given."""
        if self._with_role(Role.UNSURE):
            return
        withheld = self._withheld_names()
        for piece in self._with_role(Role.EXERCISE):
            if lacking := piece.stub_uses & withheld:
                problem = f"What students get of {min(piece.binds)} uses `{min(lacking)}`, which they do not get."
                raise self._solution.error(piece.node.lineno, f"{problem} Take it out, or make it given.")

    def _withheld_names(self) -> set[str]:
        return _bound_by(self._pieces) - _bound_by(self._with_role(*HANDED_OUT))

    def _used_by_staff(self) -> set[TopStatement]:
        """Find what the staff's code, the decorators and the annotations in hints need."""
        in_decorators_and_hints = globals_used(self._solution.text) - globals_used(self._plain)
        in_staff_code = {name for piece in self._with_role(Role.STAFF) for name in piece.uses}
        return self._reached(self._binding(in_decorators_and_hints | in_staff_code))

    def _near_answers(self) -> set[TopStatement]:
        """Find the helpers that look like answers or tests, and the code that they or the secret helpers use."""
        exercises = self._solution.exercises.values()
        suspects = [piece for piece in self._with_role(None) if may_hold_answers(piece.node, piece.text, exercises)]
        reached = self._reached([*suspects, *self._with_role(Role.SECRET)])
        return {piece for piece in reached if not is_data(piece.node)}

    def _is_declared_given(self, piece: TopStatement, tasks: str) -> bool:
        """Say whether the settings or a comment call a helper given, or it is plainly meant for students."""
        is_listed = (piece.binds | piece.fills).intersection(self._given)
        if is_listed or any(map(SAYS_GIVEN.match, self._stubber.comment_above(piece.node))):
            return True
        if piece.is_private:
            return False
        bases = " ".join(map(ast.unparse, getattr(piece.node, "bases", [])))
        is_exception = bool(re.search(r"(Error|Exception)\b", bases))
        is_mentioned = any(_is_mentioned(name, tasks) for name in piece.binds)
        return is_exception or is_mentioned or self._stubber.has_solution_region(piece.node)

    def _may_be_solution(self, piece: TopStatement) -> bool:
        is_logic = not is_data(piece.node) or not piece.binds.isdisjoint(self._patterns)
        return piece in self._used_by_solutions and is_logic

    def _is_loose_text(self, piece: TopStatement) -> bool:
        """Say whether a statement is a string other than the file's docstring. It may hold code that was put aside."""
        is_text = isinstance(piece.node, ast.Expr) and isinstance(piece.node.value, ast.Constant)
        return is_text and piece is not self._pieces[0]

    def _calls_exercise(self, piece: TopStatement) -> bool:
        if not isinstance(piece.node, FunctionOrClass):
            return False
        return any(each.role is Role.EXERCISE for each in self._reached([piece]))

    def _unsure_methods(self) -> Iterator[str]:
        """Name each method without a region, in a class where others have one. It may be meant as given."""
        for cls in (piece.node for piece in self._with_role(Role.EXERCISE) if isinstance(piece.node, ast.ClassDef)):
            methods = [node for node in cls.body if isinstance(node, ast.FunctionDef)]
            unmarked = [node for node in methods if not self._stubber.has_solution_region(node)]
            names = [f"{cls.name}.{node.name}" for node in unmarked if not self._stubber.is_in_region(node)]
            if len(unmarked) < len(methods):
                yield from (name for name in names if name not in self._given + self._secret)

    def _import_text(self, piece: TopStatement) -> str:
        """Write an import without Bellmark's names, and without those that only the staff's code uses."""
        node: ast.Import | ast.ImportFrom = copy.copy(piece.node)  # type: ignore[assignment]
        kept = [each for each in self._pieces if each.role is not Role.STAFF or each in self._used_by_solutions]
        unneeded = globals_used(self._solution.text) - {name for each in kept for name in each.uses}
        module = getattr(node, "module", None)
        node.names = [
            alias
            for alias in node.names
            if (module or alias.name).partition(".")[0] not in OUR_MODULES
            and bound_by(alias) not in unneeded
            and alias.name != "Annotated"
        ]
        return ast.unparse(node) if node.names else ""

    def _written(self, piece: TopStatement) -> str:
        """Write a piece as the students' file has it."""
        if piece.role is Role.IMPORT:
            return self._import_text(piece)
        if piece.role is Role.GIVEN:
            return "\n".join([*self._stubber.comment_above(piece.node), piece.text])
        # A comment above a solution may explain it. So it is kept only if there is no docstring to be the task.
        written = self._solution.exercises[piece.node.name]  # type: ignore[attr-defined]
        comment = [] if ast.get_docstring(written) else self._stubber.comment_above(written)
        task = itertools.takewhile(lambda line: not ANSWER_HEADING.match(line), comment)
        return "\n".join([*task, piece.text])

    def _names_with_role(self, role: Role) -> list[str]:
        return list(dict.fromkeys(name for piece in self._with_role(role) for name in sorted(piece.names)))

    def _with_role(self, *roles: Role | None) -> list[TopStatement]:
        return [piece for piece in self._pieces if piece.role in roles]

    def _binding(self, names: Set[str]) -> list[TopStatement]:
        """List the pieces that define or fill in any of these names."""
        found = (piece for piece in self._pieces if piece.binds & names or piece.fills & names)
        return [piece for piece in found if not self._is_replaced(piece)]

    def _is_replaced(self, piece: TopStatement) -> bool:
        """Say whether a piece is another definition of an exercise's name."""
        return piece.role is not Role.EXERCISE and not piece.binds.isdisjoint(self._solution.exercises)

    def _reached(self, starts: Iterable[TopStatement], in_stub: bool = False) -> set[TopStatement]:
        """Give these pieces and all that they use. With `in_stub`, follow only what students would get of each."""
        pending = list(starts)
        for piece in pending:
            pending += [
                each for each in self._binding(piece.stub_uses if in_stub else piece.uses) if each not in pending
            ]
        return set(pending)


def _names_under(key: str, solution: SolutionText) -> list[str]:
    """Read a setting that lists helpers."""
    names = solution.settings.get(key, [])
    if isinstance(names, list) and all(isinstance(name, str) for name in names):
        return names
    line = solution.settings_call.lineno if solution.settings_call else 1
    raise solution.error(line, f'`{key}` takes a list of names, as in {key}=["parse"].')


def _variables_of(body: list[ast.stmt]) -> set[str]:
    """Name what these statements define, apart from imports."""
    imported = {bound_by(part) for node in body for part in ast.walk(node) if isinstance(part, ast.alias)}
    return globals_bound("\n".join(map(ast.unparse, body))) - imported


def _bound_by(pieces: Iterable[TopStatement]) -> set[str]:
    return {name for piece in pieces for name in piece.binds}


def _is_mentioned(name: str, tasks: str) -> bool:
    """Say whether the tasks name a helper. A name that could be an English word must be written as code."""
    is_word = name.isalpha() and name.islower()
    return bool(re.search(rf"`{name}\b|(?<![\w.]){name}\(" if is_word or len(name) < 3 else rf"\b{name}\b", tasks))


def _uses_grader(node: ast.stmt) -> bool:
    return any(isinstance(part, ast.Attribute) and part.attr == "grader" for part in ast.walk(node))


def _is_main(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and "__main__" in ast.unparse(node.test)


def _starts_main(node: ast.stmt) -> bool:
    """Say whether a statement is an `if __name__ == "__main__"` that only calls one function, with no arguments."""
    match node:
        case ast.If(body=[ast.Expr(ast.Call(ast.Name(), [], []))], orelse=[]):
            return _is_main(node)
    return False


def _is_aside(node: ast.stmt) -> bool:
    """Say whether a statement is an assertion, code under `if False`, or the staff's own main block."""
    match node:
        case ast.Assert() | ast.If(ast.Constant(False | 0), orelse=[]):
            return True
    return _is_main(node) and not _starts_main(node)


def _with_decorators(node: ast.stmt) -> ast.stmt:
    whole = copy.copy(node)
    whole.lineno = start_line(node)
    return whole


def _gap(before: ast.stmt | None, after: ast.stmt | None) -> str:
    """Give the line ends to put between two statements. None stands for a Markdown cell."""
    if isinstance(before, FunctionOrClass) or isinstance(after, FunctionOrClass):
        return "\n\n\n"
    if before is None or after is None:
        return "\n\n"
    imports = [node for node in (before, after) if isinstance(node, ast.Import | ast.ImportFrom)]
    were_adjacent = after.lineno == (before.end_lineno or 0) + 1
    return "\n" if len(imports) == 2 or (were_adjacent and not imports) else "\n\n"
