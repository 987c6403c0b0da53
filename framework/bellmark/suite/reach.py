"""Stubs and worlds run in the sandbox, so whatever they import must be there. Else our fault would fail students."""

import ast
import importlib.util
import sys
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from bellmark.errors import GraderError


def require_importable(modules: Iterable[str], packages: Collection[str], plugins: Collection[str]) -> None:
    """`modules` must be allowed and so, where they belong to one of the `plugins`, must all that they import."""
    pending = [(module, "its cases use") for module in sorted(modules)]
    for module, user in pending:
        if not is_allowed(module, packages):
            raise GraderError(f"{user} {module}, which must be among the assignment's `packages`")
        spec = importlib.util.find_spec(module) if module.partition(".")[0] in plugins else None
        if spec and spec.origin and spec.origin.endswith(".py"):
            found = set(imports_of(Path(spec.origin).read_bytes(), spec.parent or "")) - {name for name, _ in pending}
            pending += [(name, f"{module} imports") for name in sorted(found)]


def is_allowed(module: str, packages: Collection[str]) -> bool:
    return module.partition(".")[0] in {"bellmark", *sys.stdlib_module_names} or any(
        f"{module}.".startswith(f"{package}.") for package in packages
    )


def imports_of(source: str | bytes, package: str) -> Iterator[str]:
    """The modules that this code needs when it runs. Imports under `if` or `try` are taken to be optional."""
    pending: list[ast.AST] = [ast.parse(source)]
    for node in pending:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = "." * node.level + (node.module or "")
            module = importlib.util.resolve_name(module, package) if package else module
            # `from package import name` may name a module, which alone need be allowed.
            yield from (f"{module}.{n.name}" if f"{module}.{n.name}" in sys.modules else module for n in node.names)
        elif not isinstance(node, ast.If | ast.Try):
            pending += ast.iter_child_nodes(node)
