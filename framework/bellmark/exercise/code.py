"""Gathers the modules of a course that some code needs, by following its imports."""

from collections.abc import Callable, Collection
from pathlib import Path

from bellmark.errors import InputError
from bellmark.exercise.allowed import imports_of
from bellmark.files import files_in
from bellmark.modules import locate, named_data_files


class CourseCode:
    """Copies of a course's modules. They are gathered one by one, since a package may also hold solutions."""

    def __init__(self, is_wanted: Callable[[str], bool], secrets: Collection[Path] = ()) -> None:
        """`is_wanted` says of a module's name whether it is to be copied. One among the `secrets` is refused."""
        # By relative POSIX path, for a folder that goes on sys.path.
        self.files: dict[str, bytes] = {}
        self._is_wanted, self._secrets, self._seen = is_wanted, secrets, set[str]()

    def add_package(self, name: str) -> None:
        """Add all of a package, since students may import any part."""
        path = self._file_of(name)
        if not path:
            return
        user = f"the allowed package {name}"
        self._add_parents(name.rpartition(".")[0])
        if path.name != "__init__.py":
            self.add(name, user)
            return
        for inner, file in files_in(path.parent).items():
            self.files[f"{name.replace('.', '/')}/{inner}"] = file.read_bytes()
            if file.suffix == ".py":
                self.add(f"{name}.{inner[:-3].replace('/', '.')}".removesuffix(".__init__"), user)

    def add(self, name: str, user: str) -> None:
        """Add a module, what it imports, and the data files beside it that it names. `user` is what needs it."""
        if name in self._seen:
            return
        self._seen.add(name)
        path = self._file_of(name)
        if not path or not path.is_file():
            return
        if path.resolve() in self._secrets:
            raise InputError(
                f"{path} holds solutions or graders, so it cannot be handed out, but {user} needs it. "
                "Move what students may see into a module of its own."
            )
        package = name if path.name == "__init__.py" else name.rpartition(".")[0]
        folder = "".join(f"{part}/" for part in package.split(".") if part)
        self.files[folder + path.name] = code = path.read_bytes()
        self._add_parents(package)
        if path.suffix == ".py":
            self.add_imports(code, package, name)
        for file in named_data_files(path) if package else ():
            self.files[folder + file.relative_to(path.parent).as_posix()] = file.read_bytes()

    def add_imports(self, code: bytes, package: str, user: str) -> None:
        """Add the modules that some code of `package` imports."""
        for module in imports_of(code, package, optional=True, is_module=self._file_of):
            self.add(module, user)

    def _add_parents(self, package: str) -> None:
        """Add an empty `__init__.py` for a package and those above it, as the sandbox has. `add` may replace it."""
        parts = package.split(".") if package else []
        for depth in range(len(parts)):
            self.files.setdefault("/".join([*parts[: depth + 1], "__init__.py"]), b"")

    def _file_of(self, name: str) -> Path | None:
        """Find a module's file, if it is one to copy."""
        place = locate(name) if name and self._is_wanted(name) else None
        if not place:
            return None
        return Path(place, "__init__.py") if Path(place).is_dir() else Path(place)
