"""Works out what a notebook's tests take from the staff's copy, and what from the student's."""

import ast
import builtins
from collections import Counter
from collections.abc import Iterator

from bellmark.exercise.readers.notebooks.master import Check, CodeCell, Master
from bellmark.intake.notebook import python_of
from bellmark.parsing import Broken, names, statements
from bellmark.tester.material import StaffCell, StaffNotebook


def staff_notebook(master: Master, hidden: bool) -> StaffNotebook:
    """Give the notebook for its public tests or, if `hidden`, for all its tests.

    The tests take the helpers that they use from the staff's copy: those statements that are handed out complete, and
    whose names no other statement sets. They take all other names from the student's.
    """
    codes = [part for part in master.parts if isinstance(part, CodeCell)]
    tests = [python_of(part.code if hidden else part.public_code) for part in master.parts if isinstance(part, Check)]
    everything = [node for code in codes for node in parsed(code.solved)]
    loaded = {name for node in everything for name in names.loads(node)}
    given_by_cell = {id(code): list(_given(code, loaded)) for code in codes}
    given = [node for nodes in given_by_cell.values() for node in nodes]
    answers = _answers(everything, given)
    offered = [node for node in given if answers.isdisjoint(_stored(node))]
    used = _names_reached({word for test in tests for word in names.WORD.findall(test)}, offered)
    helpers = [node for node in offered if _stored(node) & {*used, "*"}]
    cells: list[StaffCell] = []
    for part in master.parts:
        if isinstance(part, CodeCell):
            cells.append(_code_cell(part, [node for node in given_by_cell[id(part)] if node in helpers]))
        elif hidden or part.public_code or all(cell.anchor != part.anchor for cell in cells):
            cells.append(_test_cell(part, hidden, master.is_otter))  # a hidden one may only mark its question's place
    read = {name for node in everything for name in names.reads(node)} - vars(builtins).keys()
    return StaffNotebook(
        cells,
        variables=sorted((answers | read) & used),
        answers=sorted(answers & used),
        classes=[node.name for node in helpers if isinstance(node, ast.ClassDef)],
        is_scoped=master.is_otter,
        seeding=master.seeding,
    )


def parsed(cell: str) -> list[ast.stmt]:
    """Give those of a cell's statements that are valid Python."""
    return [node for node in statements(python_of(cell), "") if not isinstance(node, Broken)]


def _stored(node: ast.stmt) -> set[str]:
    """Give the notebook's names that a statement sets."""
    bound = {binding.name for binding in names.bindings(node)}
    if isinstance(node, names.DEFINITIONS):
        return bound
    return bound | {
        part.id for part in ast.walk(node) if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store)
    }


def _names_reached(used: set[str], helpers: list[ast.stmt]) -> set[str]:
    """Give the `used` names, with all that the helpers of those names use in turn."""
    while True:
        needed = [node for node in helpers if _stored(node) & used]
        reached = used.union(*map(names.reads, needed))
        if reached == used:
            return used
        used = reached


def _code_cell(code: CodeCell, helpers: list[ast.stmt]) -> StaffCell:
    locked_code = python_of(code.solved) if code.is_locked else ""
    return StaffCell(code.anchor, list(map(ast.unparse, helpers)), given=locked_code, handed_out=locked_code)


def _test_cell(check: Check, hidden: bool, is_otter: bool) -> StaffCell:
    code, public = python_of(check.code if hidden else check.public_code), python_of(check.public_code)
    # The student's later cells may rely on what a visible test has imported.
    imports = [] if is_otter else [ast.unparse(node) for node in parsed(public) if isinstance(node, names.IMPORTS)]
    cell = StaffCell(check.anchor, [], "\n".join(imports), check.name, exercise=check.exercise, handed_out=public)
    if any(not _is_remark(node) for node in parsed(code)):
        cell.code, cell.printed, cell.shown, cell.advice = code, check.printed, check.shown, check.advice
    return cell


def _is_remark(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _given(code: CodeCell, loaded: set[str]) -> Iterator[ast.stmt]:
    """Give a cell's imports, the definitions that it hands out complete, and a locked cell's constants.

    `loaded` has the names that the notebook's own code reads.
    """
    unsolved = {ast.dump(node) for node in parsed(code.unsolved)}
    for node in parsed(code.solved):
        is_complete = isinstance(node, names.DEFINITIONS) and ast.dump(node) in unsolved
        is_locked_constant = code.is_locked and _is_constant(node, loaded)
        if is_complete or is_locked_constant or isinstance(node, names.IMPORTS):
            yield node


def _is_constant(node: ast.stmt, loaded: set[str]) -> bool:
    """Say whether a statement assigns a literal that stays as it is: it is immutable, or only the tests read it."""
    if not isinstance(node, ast.Assign):
        return False
    try:
        ast.literal_eval(node.value)
    except (ValueError, TypeError):
        return False
    is_mutable = any(isinstance(part, ast.List | ast.Dict | ast.Set | ast.Call) for part in ast.walk(node.value))
    return not is_mutable or loaded.isdisjoint(_stored(node))


def _answers(everything: list[ast.stmt], given: list[ast.stmt]) -> set[str]:
    """Give the names that anything but a given statement sets."""
    counts = Counter(name for node in everything for name in _stored(node))
    counts.subtract(name for node in given for name in _stored(node))
    declarations = [part for node in everything for part in ast.walk(node) if isinstance(part, ast.Global)]
    return {name for name, count in counts.items() if count > 0}.union(*(each.names for each in declarations))
