"""Works out which of a module's names each top-level statement sets and uses."""

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from bellmark.parsing import Broken, Statement

WORD = re.compile(r"\w+")
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)
# In code that cannot be parsed, these find the first line of a definition, and the name that a line assigns to.
HEADER = re.compile(r"^([ \t]*)(?:async +)?(def|class) +(\w+)", re.M)
TARGET = re.compile(r"^[ \t]*+(?:type +(?=\w))?(\w+) *+(?:[:\[][^=\n]*+)?=(?!=)", re.M)


class Binding(NamedTuple):
    """One place where a module's name gets a value."""

    name: str
    # def, class, import or assignment. An import under another name is an assignment.
    kind: str
    node: Statement
    # The top-level statement that holds it, which is `node` itself unless that lies under an `if` or the like.
    statement: Statement


def bindings(statement: Statement) -> Iterator[Binding]:
    """Yield the definitions, imports and assignments outside any function or class, in order."""
    if isinstance(statement, Broken):
        yield from _broken_bindings(statement)
        return
    waiting: list[ast.AST] = [statement]
    while waiting:
        node = waiting.pop()
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                yield Binding(node.name, "def", node, statement)
            case ast.ClassDef():
                yield Binding(node.name, "class", node, statement)
            case ast.Import() | ast.ImportFrom():
                for alias in node.names:
                    kind = "import" if alias.asname in (None, alias.name) else "assignment"
                    yield Binding(alias.asname or alias.name.partition(".")[0], kind, node, statement)
            case ast.Assign(targets=targets):
                yield from (Binding(name, "assignment", node, statement) for name in _stored(targets))
            case ast.AugAssign(target=ast.Name(name)) | ast.AnnAssign(target=ast.Name(name), value=ast.expr()):
                yield Binding(name, "assignment", node, statement)
            case _:
                waiting += reversed([part for part in ast.iter_child_nodes(node) if not isinstance(part, ast.expr)])


def _broken_bindings(statement: Broken) -> Iterator[Binding]:
    """Find, by their text, the outermost definitions of a broken statement, or else its assignments."""
    headers = HEADER.findall(statement.source)
    if not headers:
        for name in dict.fromkeys(TARGET.findall(statement.source)):
            yield Binding(name, "assignment", statement, statement)
        return
    first_indent = headers[0][0]
    for indent, kind, name in headers:
        if len(indent) <= len(first_indent):
            yield Binding(name, kind, statement, statement)


def is_placeholder(node: Statement) -> bool:
    """Say whether a statement is unwritten: `x = ...`, `x = None`, or a function or class with nothing in it."""
    match node:
        case ast.Assign(value=ast.Constant(value)) | ast.AnnAssign(value=ast.Constant(value)):
            return value is None or value is ...
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return all(map(_is_filler, node.body))
    return False


def _is_filler(node: ast.stmt) -> bool:
    """Say whether a statement only stands in for code, as `pass` and a docstring do."""
    match node:
        case ast.Pass() | ast.Expr(ast.Constant()) | ast.Return(None):
            return True
        case ast.Return(ast.Constant(value)):
            return value is None or value is ...
    return is_not_implemented(node) or (isinstance(node, DEFINITIONS) and is_placeholder(node))


def without_stub_copies(nodes: Iterable[Statement], exercise: str) -> list[Statement]:
    """Drop each copy of a stub that would replace the student's own definition above it."""
    kept: list[Statement] = []
    written: set[str] = set()
    for node in nodes:
        own = {each.name for each in bindings(node) if not isinstance(each.node, IMPORTS)}
        if not _is_stub(node, exercise in own):
            written |= own
        elif own and own <= written:
            continue
        kept.append(node)
    return kept


def _is_stub(node: Statement, is_exercise: bool) -> bool:
    """Say whether a statement is an unfilled stub. In a helper, `pass` may be meant, as when it is silenced."""
    if isinstance(node, Broken) or not is_placeholder(node):
        return False
    if isinstance(node, ast.Assign | ast.AnnAssign):
        return ast.unparse(node).endswith("...")
    return is_exercise or any(map(is_not_implemented, ast.walk(node)))


def is_starting_point(node: Statement) -> bool:
    """Say whether a statement could be a stub's starting point, such as `total = 0` or a function that returns `[]`."""
    match node:
        case ast.Assign(value=value) | ast.AnnAssign(value=value):
            return _is_empty(value)
        case ast.FunctionDef(body=[*filler, ast.Return(value)]):
            return all(map(_is_filler, filler)) and _is_empty(value)
    return False


def _is_empty(value: ast.expr | None) -> bool:
    match value:
        case ast.Constant(constant):
            return not constant
        case ast.List([]) | ast.Tuple([]) | ast.Dict([]):
            return True
    return False


def is_not_implemented(node: ast.AST) -> bool:
    """Say whether a statement raises NotImplementedError."""
    match node:
        case ast.Raise(ast.Name("NotImplementedError") | ast.Call(ast.Name("NotImplementedError"))):
            return True
    return False


def reads(statement: Statement) -> set[str]:
    """Give the module's names that a statement uses, whether at once or when what it defines is called."""
    if isinstance(statement, Broken):
        return set(WORD.findall(statement.source))
    found: set[str] = set()
    waiting: list[tuple[ast.AST, set[str]]] = [(statement, set())]
    while waiting:
        node, local = waiting.pop()
        if isinstance(node, ast.Name) and node.id not in local:
            found.add(node.id)
        elif isinstance(node, (*FUNCTIONS, ast.Lambda)):
            inner = local | _locals(node)
            waiting += [(part, local if part is node.args else inner) for part in ast.iter_child_nodes(node)]
        else:
            if loops := getattr(node, "generators", None):
                local = local | set(_stored([loop.target for loop in loops]))
            waiting += [(part, local) for part in ast.iter_child_nodes(node)]
    return found


def loads(node: ast.AST | Broken) -> set[str]:
    """Give every name whose value a piece of code loads, local names included."""
    if isinstance(node, Broken):
        return set()
    found = {part.id for part in ast.walk(node) if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Load)}
    return found | {_root(node.target)} if isinstance(node, ast.AugAssign) else found


def words(statement: Statement) -> set[str]:
    """Give the names that a statement may take from another module."""
    if isinstance(statement, Broken):
        return reads(statement)
    attributes = {part.attr for part in ast.walk(statement) if isinstance(part, ast.Attribute)}
    return reads(statement) | attributes | {part.name for part in ast.walk(statement) if isinstance(part, ast.alias)}


def imported_modules(statement: Statement) -> set[str]:
    """Give the words of a statement's imports, any of which may be the name of one of the student's modules."""
    if isinstance(statement, Broken):
        return set(WORD.findall(" ".join(line for line in statement.source.split("\n") if "import" in line)))
    imports = [node for node in ast.walk(statement) if isinstance(node, IMPORTS)]
    return {word for node in imports for word in WORD.findall(ast.unparse(node))}


def needed(module: Sequence[Statement], names: Iterable[str]) -> list[Statement]:
    """Give the statements that set or fill any of `names`, and those that they need in turn, in order."""
    setters = _setters(module)
    chosen: set[int] = set()
    seen = set(names)
    waiting = list(seen)
    while waiting:
        for position in set(setters.get(waiting.pop(), ())) - chosen:
            chosen.add(position)
            new = reads(module[position]) - seen
            seen |= new
            waiting += new
    return [module[position] for position in sorted(chosen)]


def _setters(module: Sequence[Statement]) -> dict[str, list[int]]:
    """Give, for each name, the positions of the statements that bind it or may change its value."""
    bound = [list(bindings(statement)) for statement in module]
    # Calling a method of an imported module, as in `plt.show()`, does not make the statement needed.
    imported = {each.name for found in bound for each in found if isinstance(each.node, IMPORTS)}
    changed_by_function = {node.name: _changes(node) - _locals(node) for node in module if isinstance(node, FUNCTIONS)}
    setters: dict[str, list[int]] = {}
    for position, statement in enumerate(module):
        changed: set[str] = set()
        if not isinstance(statement, (*DEFINITIONS, Broken)):
            changed = _changes(statement)
            for function in _called_for_effect(statement):
                changed |= changed_by_function.get(function, set())
        for name in (changed - imported) | {each.name for each in bound[position]}:
            setters.setdefault(name, []).append(position)
    return setters


def _changes(statement: ast.stmt) -> set[str]:
    """Give the names that a statement may change: through an item, an attribute, a method, a loop or `global`."""
    changed: list[ast.expr] = []
    for node in ast.walk(statement):
        match node:
            case ast.Expr(ast.Call(ast.Attribute(owner))):
                changed.append(owner)
            case ast.Attribute(ctx=ast.Store()) | ast.Subscript(ctx=ast.Store()):
                changed.append(node)
            case ast.For(target=target) | ast.NamedExpr(target=target) | ast.AugAssign(target=target):
                changed += getattr(target, "elts", [target])
            case ast.withitem(optional_vars=ast.Name() as target):
                changed.append(target)
    return set(filter(None, map(_root, changed))) | _declared_global(statement)


def _root(node: ast.expr) -> str:
    """Give the name that a chain such as `table.rows[0]` starts with, or else an empty text."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def _called_for_effect(statement: ast.stmt) -> Iterator[str]:
    """Give the names of the functions whose result is thrown away, as in `setup()`."""
    for node in ast.walk(statement):
        match node:
            case ast.Expr(ast.Call(ast.Name(name))):
                yield name


def _locals(function: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> set[str]:
    parameters = {part.arg for part in ast.walk(function.args) if isinstance(part, ast.arg)}
    return (parameters | set(_stored([function]))) - _declared_global(function)


def _declared_global(node: ast.AST) -> set[str]:
    return {name for part in ast.walk(node) if isinstance(part, ast.Global) for name in part.names}


def _stored(nodes: Iterable[ast.AST]) -> list[str]:
    """Give the names that are assigned to anywhere inside these nodes."""
    parts = (part for node in nodes for part in ast.walk(node))
    return [part.id for part in parts if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store)]
