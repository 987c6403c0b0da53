"""Describes the grading machine to a handout: its Python, its packages, and the names that they have."""

import contextlib
import importlib
import pkgutil
import sys
import warnings
from collections.abc import Iterator, Sequence
from types import ModuleType

import msgspec

from bellmark.errors import InputError
from bellmark.exercise.allowed import allowed_packages, distribution_in
from bellmark.modules import locate

MACHINE_FILE = "machine.json"
INSTALL = "python -m pip install -r requirements.txt"
# The modules of the standard library whose names are recorded: those that coursework uses.
STANDARD = """
    array ast asyncio base64 bisect builtins calendar cmath collections collections.abc concurrent.futures contextlib
    copy csv ctypes dataclasses datetime decimal enum fractions functools glob graphlib hashlib heapq inspect io
    itertools json math numbers operator os os.path pathlib queue random re shutil statistics string sys textwrap time
    timeit types typing unittest uuid warnings
""".split()  # noqa: SIM905
# Grading is on Linux, even if the handout is written elsewhere.
NOT_ON_LINUX = frozenset("""
    msvcrt nt winreg winsound _winapi builtins.WindowsError ctypes.WinDLL ctypes.windll os.O_BINARY
    os.add_dll_directory os.listdrives os.startfile sys.getwindowsversion
""".split())  # noqa: SIM905  # fmt: skip


class Release(msgspec.Struct):
    """The installed version of a package, with the name by which pip knows it."""

    distribution: str
    version: str


class GradingMachine(msgspec.Struct):
    """What the machine that grades has. The staff's machine is taken to be like it."""

    python: tuple[int, int]
    # The assignment's packages, without those that they need.
    packages: list[str]
    # By import name, for those of them that pip installs.
    releases: dict[str, Release]
    # The standard library's top-level modules.
    modules: set[str]
    # The public names of some modules, each with a space on both sides.
    names: dict[str, str]

    @property
    def python_name(self) -> str:
        return "Python {}.{}".format(*self.python)

    def lacks(self, dotted: str) -> str | None:
        """Give the part of a name, such as `itertools.batched`, that the grading machine lacks, if any."""
        top, *inner = dotted.split(".")
        if top in sys.stdlib_module_names and top not in self.modules:
            return top
        owner = top
        for name in inner:
            if owner not in self.names or name.startswith("_"):
                return None
            if f" {name} " not in self.names[owner]:
                return f"{owner}.{name}" if self._differs(top) else None
            owner = f"{owner}.{name}"
        return None

    def provider_of(self, dotted: str) -> str:
        """Name the Python, or the release of a package, that would supply a name on the grading machine."""
        release = self.releases.get(dotted.partition(".")[0])
        return f"{release.distribution} {release.version}" if release else f"{self.python_name} on Linux"

    def packages_here(self, graded_with: Sequence[str]) -> list[str]:
        """Give what student code may import on this computer, where a package may have other dependencies."""
        for name, release in self.releases.items():
            if not locate(name):
                raise InputError(f"This Python lacks {release.distribution}, so run: {INSTALL}")
        if self.releases.keys() <= {"numpy"}:
            return list(graded_with)
        return list(filter(locate, dict.fromkeys([*graded_with, *allowed_packages(self.packages, [])])))

    def _differs(self, top: str) -> bool:
        """Say whether this computer has another release of a package, or of Python, than the grading machine.

        If it has the same, a name that was not recorded is only one that the module makes on demand.
        """
        if release := self.releases.get(top):
            from importlib import metadata

            return all(found.version != release.version for found in metadata.distributions(name=release.distribution))
        return sys.version_info[:2] != self.python or sys.platform != "linux"


def this_machine(packages: list[str], requirements: Sequence[str]) -> GradingMachine:
    """Describe this machine. `requirements` are the distributions that students install."""
    from importlib import metadata

    owners = metadata.packages_distributions()
    releases = {
        top: Release(owner, metadata.version(owner))
        for top in dict.fromkeys(package.partition(".")[0] for package in packages)
        for owner in owners.get(top, [])
        if distribution_in(owner) in requirements
    }
    with warnings.catch_warnings(action="ignore"):
        names = {name: _names_in(name, module) for name, module in _modules([*STANDARD, *releases], set(releases))}
    modules = set(sys.stdlib_module_names - NOT_ON_LINUX)
    return GradingMachine(sys.version_info[:2], packages, releases, modules, names)


def _modules(names: list[str], packages: set[str]) -> Iterator[tuple[str, ModuleType]]:
    """Import the modules, and also yield the parts of `packages` that are then loaded, such as `numpy.linalg`."""
    for name in names:
        with contextlib.suppress(Exception):  # its names then go unchecked
            yield name, importlib.import_module(name)
    for name, module in sorted(sys.modules.items()):
        package, _, part = name.partition(".")
        if package in packages and part.isidentifier() and not part.startswith("_"):
            yield name, module


def _names_in(name: str, module: ModuleType) -> str:
    parts = [part.name for part in pkgutil.iter_modules(getattr(module, "__path__", []))]
    public = {each for each in [*dir(module), *parts] if not each.startswith("_")}
    return " ".join(["", *sorted(each for each in public if f"{name}.{each}" not in NOT_ON_LINUX), ""])
