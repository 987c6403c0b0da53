"""The files that are handed out beside the stubs. When work is graded, the staff's copies count."""

import ast
import contextlib
import importlib.util
import sys
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from bellmark.cases.staff import working_folder
from bellmark.changes import noting_reads
from bellmark.sandbox.imports import AllowedPackages


class Given:
    """The files of an assignment's `files` setting."""

    def __init__(self, paths: dict[str, Path] | None = None) -> None:
        # Where each lies, by the name that students know it under.
        self.paths = paths or {}

    @cached_property
    def files(self) -> dict[str, bytes]:
        """Each file's content, as students get it."""
        files = {name: path.read_bytes() for name, path in self.paths.items()}
        for name in self._modules.values():
            file = f"{name.replace('.', '/')}.py"
            with contextlib.suppress(KeyError, SyntaxError, ValueError):
                files[file] = self.with_plain_imports(files[file].decode(), self.paths[file]).encode()
        return files

    @property
    def importable(self) -> list[str]:
        """The top-level modules and packages among the files."""
        return sorted({name.partition(".")[0] for name in self._modules.values()})

    def mount(self) -> None:
        """Let the staff's code import the modules by the names that students use."""
        places = {}
        for name, path in self.paths.items():
            top, *inner = name.split("/")
            if name.endswith(".py") and top.removesuffix(".py") not in sys.stdlib_module_names:
                top_path = path.parents[len(inner) - 1] if inner else path
                places[top.removesuffix(".py")] = str(top_path)
        if places:
            sys.meta_path.insert(0, AllowedPackages(places, []))

    @contextlib.contextmanager
    def for_staff_code(self) -> Iterator[None]:
        """Run the staff's code where it finds the files, as a student's would, and note what else it reads."""
        with working_folder(self.files) if self.paths else contextlib.nullcontext(), noting_reads():
            yield

    def module_names(self) -> dict[str, str]:
        """Give the students' name for each handed-out module that the staff's code has imported, under any name."""
        if not self._modules:
            return {}
        file_names = {path.name for path in self._modules}
        found = {}
        for name, module in list(sys.modules.items()):
            file = vars(module).get("__file__")
            # Resolving a path is slow, so compare the file's name first.
            if isinstance(file, str) and Path(file).name in file_names and Path(file).resolve() in self._modules:
                found[name] = self._modules[Path(file).resolve()]
        return found

    def with_plain_imports(self, text: str, path: Path) -> str:
        """Rewrite the imports that reach a handed-out module through the plugin's package, which students lack."""
        if not self._modules:
            return text
        lines = text.split("\n")
        imports = [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.ImportFrom)]
        for node in sorted(imports, key=lambda node: -node.lineno):
            plain = self._plain_import(node, path)
            if plain and plain != ast.unparse(node):
                before = lines[node.lineno - 1].encode()[: node.col_offset].decode()
                after = lines[(node.end_lineno or 1) - 1].encode()[node.end_col_offset :].decode()
                lines[node.lineno - 1 : node.end_lineno] = [before + plain + after]
        return "\n".join(lines)

    def _plain_import(self, node: ast.ImportFrom, path: Path) -> str | None:
        """Write an import of handed-out modules by the students' names for them. Give None for any other import."""
        base = _imported_place(node, path)
        if not base:
            return None
        if module := self._modules.get(base.with_suffix(".py").resolve()):
            return ast.unparse(ast.ImportFrom(module, node.names, 0))
        modules = [self._modules.get((base / f"{alias.name}.py").resolve(), "") for alias in node.names]
        if not all(modules) or any("." in module for module in modules):
            return None
        return ast.unparse(ast.Import([ast.alias(module, alias.asname) for module, alias in zip(modules, node.names)]))

    @cached_property
    def _modules(self) -> dict[Path, str]:
        """The name by which students import each handed-out module, by its real path."""
        code = {name: path for name, path in self.paths.items() if name.endswith(".py")}
        return {path.resolve(): name[:-3].replace("/", ".").removesuffix(".__init__") for name, path in code.items()}


def _imported_place(node: ast.ImportFrom, path: Path) -> Path | None:
    """Give the folder, or the file less its ending, that `from ... import` names in the module at `path`."""
    parts = node.module.split(".") if node.module else []
    if node.level:
        return path.resolve().parents[node.level - 1].joinpath(*parts)
    is_loaded_package = hasattr(sys.modules.get(parts[0]), "__path__")
    spec = importlib.util.find_spec(parts[0]) if is_loaded_package else None
    folders = spec.submodule_search_locations if spec else None
    return Path(next(iter(folders)), *parts[1:]) if folders else None
