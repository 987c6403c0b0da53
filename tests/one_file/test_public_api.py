"""An editor, which reads the source, and a shell, which runs it, find the same documented names."""

import ast
import importlib
import inspect
from pathlib import Path

import bellmark


def imported_for_editors():
    tree = ast.parse(Path(bellmark.__file__).read_text())
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
    return {alias.asname: node.module for node in imports for alias in node.names if alias.asname}


def test_an_editor_and_a_shell_find_the_same_names():
    homes = imported_for_editors()
    for name, module in homes.items():
        assert name == "exercise" or getattr(bellmark, name) is getattr(importlib.import_module(module), name)
    assert set(dir(bellmark)) == set(homes)


def test_every_public_name_and_method_has_a_docstring():
    items = {name: getattr(bellmark, name) for name in imported_for_editors()}
    for name, owner in list(items.items()):
        if inspect.isclass(owner) or name == "generate":
            members = inspect.getmembers(owner, inspect.isfunction)
            items |= {f"{name}.{key}": each for key, each in members if each.__module__.startswith("bellmark.")}
    assert [name for name, item in items.items() if "._" not in name and not inspect.getdoc(item)] == []


def test_a_shell_shows_the_decorator_s_help():
    assert "requires" in inspect.signature(bellmark.exercise).parameters
    assert "requires:" in inspect.getdoc(bellmark.exercise)
