"""Works out what the tests take from each of the student's modules."""

import ast
import builtins
from collections.abc import Collection, Iterator

from bellmark.exercise.readers.test_files.layout import FileLayout, module_name
from bellmark.parsing import names
from bellmark.tester.material import StudentModule


def student_modules(layout: FileLayout, tests: Collection[str], stubs: Collection[str]) -> dict[str, StudentModule]:
    """Give the student's modules, by name. One that has no stub is left out, unless the code in `tests` mentions it."""
    words = {word for text in tests for word in names.WORD.findall(text)}
    trees = [ast.parse(text) for text in tests]
    own_words = {part for file in layout.solution for part in module_name(file).split(".")}
    from_elsewhere = {name for tree in trees for name in _imported_from_others(tree, own_words)}.union(vars(builtins))
    optional = {name for tree in trees for name in _imported_with_fallback(tree)}
    modules = {}
    for file, text in layout.solution.items():
        name = module_name(file)
        if file in stubs or name.rpartition(".")[2] in words:
            used = _offered_names(text, from_elsewhere) & words
            modules[name] = StudentModule(file, sorted(used), _is_script(text), sorted(optional))
    return modules


def _offered_names(solution: str, from_elsewhere: set[str]) -> set[str]:
    """Give the names that a module of the solution offers to the tests.

    A student need not import what the solution does. So an imported module is left out, and so is an imported name that
    the tests can get `from_elsewhere`.
    """
    offered = set()
    for statement in ast.parse(solution).body:
        for binding in names.bindings(statement):
            is_borrowed = isinstance(binding.node, ast.ImportFrom) and binding.name in from_elsewhere
            if not is_borrowed and not isinstance(binding.node, ast.Import):
                offered.add(binding.name)
    return offered


def _imported_from_others(tree: ast.Module, own_words: set[str]) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and own_words.isdisjoint((node.module or "").split(".")):
            yield from (alias.asname or alias.name for alias in node.names)


def _imported_with_fallback(tree: ast.Module) -> Iterator[str]:
    """Give the names that are imported inside a `try` with a handler that carries on."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Try) and not all(map(_raises, node.handlers)):
            imports = [each for statement in node.body for each in ast.walk(statement) if type(each) is ast.ImportFrom]
            yield from (alias.name for each in imports for alias in each.names)


def _raises(handler: ast.ExceptHandler) -> bool:
    return any(isinstance(node, ast.Raise) for node in ast.walk(handler))


def _is_script(text: str) -> bool:
    """Say whether a module reads input or arguments as it is imported."""
    for node in ast.parse(text).body:
        is_main_guard = isinstance(node, ast.If) and "__name__" in names.loads(node.test)
        runs_at_import = not is_main_guard and not isinstance(node, names.DEFINITIONS)
        if runs_at_import and names.words(node) & {"input", "stdin", "argv"}:
            return True
    return False
