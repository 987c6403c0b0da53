"""Lists what a student installs: with pip, with uv, or from a notebook's first cell."""

import importlib.metadata as metadata
import json
import re
import sys
from collections.abc import Iterable

from bellmark.exercise.allowed import distribution_in
from bellmark.student.shipment import Shipment

# IPython reads a notebook's magics, which a handout can do without. It would bring a dozen more packages.
FOR_GRADERS_ONLY = ("ipython",)
# A notebook's check does without these, since hosted notebooks run in containers that may refuse them.
FOR_CONFINEMENT = ("landlock", "pyseccomp")
# Only the checker uses these, so their versions affect no mark, and are not pinned.
UNPINNED = ("click", "msgpack", "msgspec", "psutil", "pytest", *FOR_CONFINEMENT)
# Windows has no table of time zones, which `zoneinfo` needs.
TIME_ZONES = "tzdata; sys_platform == 'win32'"


def for_pip(shipment: Shipment) -> list[str]:
    """Give the lines of requirements.txt."""
    return [*_without(FOR_GRADERS_ONLY, dict.fromkeys([*shipment.requirements, *shipment.extras])), TIME_ZONES]


def for_notebook(shipment: Shipment) -> list[str]:
    """Give the requirements that a notebook's first cell installs."""
    return _without((*FOR_GRADERS_ONLY, *FOR_CONFINEMENT), shipment.requirements)


def for_uv(shipment: Shipment) -> str:
    """Give a script's inline metadata, which asks for this Python and these releases of the course's packages."""
    lines = [f'requires-python = "=={sys.version_info.major}.{sys.version_info.minor}.*"', "dependencies = ["]
    lines += [f"    {json.dumps(_pinned(line))}," for line in for_pip(shipment)]
    return "\n".join(f"# {line}" for line in ["/// script", *lines, "]", "///"])


def _pinned(line: str) -> str:
    """Pin a requirement to the minor version that is installed here."""
    name = distribution_in(line)
    if name in UNPINNED or line == TIME_ZONES:
        return line
    release = re.match(r"\d+(\.\d+)?", metadata.version(name))
    return f"{name}=={release[0]}.*" if release else line


def _without(names: tuple[str, ...], lines: Iterable[str]) -> list[str]:
    return [line for line in lines if distribution_in(line) not in names]
