"""Reads the calls in a docstring's examples."""

import ast
import contextlib
import copy
import doctest
import inspect
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from bellmark.errors import GraderError
from bellmark.exercise.generated.inputs import CALL, Usage, Values

# The method that each of these built-in functions calls.
METHOD_OF = {"len": "__len__", "str": "__str__", "print": "__str__", "repr": "__repr__", "list": "__iter__"}


class Example(NamedTuple):
    # The arguments of a function, or the Usage of a class.
    values: Any
    # What the docstring says that it returns, where that is plain data.
    gives: Any = None
    # False for a call that the prose mentions, perhaps as one that is not allowed.
    is_doctest: bool = True


class Use(NamedTuple):
    """A place in an example where an object is used."""

    variable: str
    method: str
    # None if there are no arguments to read, as for an attribute.
    call: ast.Call | None


def calls_in(task: str, name: str, names: dict[str, Any]) -> list[Example]:
    """Find the calls of a function, after `>>>` and in the prose. `names` are the file's global ones."""
    signature, space = inspect.signature(names[name]), dict(names)
    examples = []
    for statement, want in _statements(task):
        for node in ast.walk(statement):
            values = _values(node, signature, space) if _is_call_of(node, name) else None
            if values is not None:
                is_whole = isinstance(statement, ast.Expr) and statement.value is node
                examples.append(Example(values, _stated_result(node, want, space) if is_whole else None))
        if not isinstance(statement, ast.Expr):
            _run(statement, space)
    mentioned = (_values(node, signature, dict(names)) for node in _calls_in_prose(task, name))
    return examples + [Example(values, is_doctest=False) for values in mentioned if values is not None]


def usages_in(task: str, name: str, names: dict[str, Any], methods: dict[str, inspect.Signature]) -> list[Usage]:
    """Find the objects that the examples get by calling `name` and keep in a variable, each with its later calls."""
    space, usages = dict(names), []
    current: dict[str, Usage] = {}
    for statement, _ in _statements(task):
        match statement:
            case ast.Assign([ast.Name(variable)], made) if _is_call_of(made, name):
                values = _values(made, inspect.signature(names[name]), space)
                if values is not None:
                    current[variable] = Usage(values, [])
                    usages.append(current[variable])
            case ast.Expr() | ast.Assign():
                for variable, method, node in _uses(statement, methods):
                    values = _values(node, methods[method], space) if node else {}
                    if variable in current and values is not None:
                        current[variable].steps.append((method, values))
        _run(statement, space)
    return usages


def sorts_the_answer(task: str, name: str) -> bool:
    """Say whether an example sorts the function's answer before showing it, as in `sorted(f(...))`."""
    variables = re.findall(rf">>> (\w+) = (?:list\()?{name}\(", task)
    answers = [rf"{name}\(", *(rf"{variable}\)" for variable in variables)]
    return any(re.search(rf">>>.*\bsorted\((list\()?{answer}", task) for answer in answers)


def _statements(task: str) -> Iterator[tuple[ast.stmt, str]]:
    """Give each statement after `>>>`, with the output that is shown for it."""
    try:
        for example in doctest.DocTestParser().get_examples(task):
            yield from ((statement, example.want) for statement in ast.parse(example.source).body)
    except (ValueError, SyntaxError) as error:
        problem = str(error).replace(" for <string>", "")
        raise GraderError(f"an example in its docstring cannot be read: {problem}") from None


def _calls_in_prose(task: str, name: str) -> Iterator[ast.AST]:
    """Parse each call outside the doctests. It ends at the first closing bracket that makes it valid Python."""
    prose = re.sub(r"(?m)^\s*(>>>|\.\.\.) .*", "", task)
    for start in re.finditer(rf"(?<![\w.]){re.escape(name)}\(", prose):
        text = prose[start.start() : start.start() + 500]
        for end in re.finditer(r"\)", text):
            with contextlib.suppress(SyntaxError):
                yield ast.parse(text[: end.end()], mode="eval").body
                break


def _uses(statement: ast.stmt, methods: dict[str, inspect.Signature]) -> Iterator[Use]:
    """Find where a statement uses one of these methods or attributes on a variable."""
    called = {id(node.func) for node in ast.walk(statement) if isinstance(node, ast.Call)}
    for node in ast.walk(statement):
        match node:
            case ast.Call(ast.Attribute(ast.Name(variable), method)) if method in methods:
                yield Use(variable, method, node)
            case ast.Attribute(ast.Name(variable), method) if method in methods and id(node) not in called:
                yield Use(variable, method, None)
            case ast.Call(ast.Name(function), [ast.Name(variable)]) if METHOD_OF.get(function) in methods:
                yield Use(variable, METHOD_OF[function], None)
            case ast.Call(ast.Name(variable)) if CALL in methods:
                yield Use(variable, CALL, node)


def _is_call_of(node: ast.AST, name: str) -> bool:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == name


def _values(node: Any, signature: inspect.Signature, space: dict[str, Any]) -> Values | None:
    """Work out a call's arguments. Give None if they cannot stand alone, as inside a loop."""
    binding = ast.Call(ast.Name("_bind_", ast.Load()), node.args, node.keywords)
    try:
        values = dict(_evaluated(binding, space | {"_bind_": signature.bind}).arguments)
    except Exception:
        return None
    try:
        return copy.deepcopy(values)  # a later example may change them
    except Exception:
        return values  # a generator or an open file cannot be copied, but still shows its type


def _stated_result(node: Any, want: str, space: dict[str, Any]) -> Any:
    """Read the text under a call as its result. Give None if it is not plain data, or is what the call prints."""
    try:
        stated = ast.literal_eval(want.strip())
        return None if _evaluated(node, space) is None else stated
    except Exception:
        return None


def _evaluated(node: ast.expr, space: dict[str, Any]) -> Any:
    return eval(compile(ast.fix_missing_locations(ast.Expression(node)), "<example>", "eval"), space)


def _run(statement: ast.stmt, space: dict[str, Any]) -> None:
    with contextlib.suppress(Exception):  # `verify` reports an example that does not hold
        exec(compile(ast.Module([statement], []), "<example>", "exec"), space)
