"""The packages that an assignment allows, with those that they need."""

import importlib.metadata as metadata
import importlib.util
import re
import sys
from pathlib import Path

from bellmark.errors import InputError


def with_dependencies(packages: list[str], secrets: list[str]) -> list[str]:
    """Import names, in and out. A plugin's own dependencies are the staff's, and are left out."""
    for name in packages:
        try:
            found = importlib.util.find_spec(name)
        except ImportError:
            found = None
        if not found:
            raise InputError(f"The assignment allows the package {name}, which is not installed. Give its import name.")
        places = [Path(place) for place in found.submodule_search_locations or [found.origin or name]]
        if secret := next((path for path in secrets if any(map(Path(path).is_relative_to, places))), None):
            raise InputError(
                f"The assignment lets students import {name}, which holds the secret {secret}. "
                "Allow only the module that they need, such as mycourse.worlds."
            )
    outside = [name for name in packages if name != "numpy" and name.partition(".")[0] not in sys.stdlib_module_names]
    plugins = {entry.module.partition(".")[0] for entry in metadata.entry_points(group="bellmark")}
    if not (outside := [name for name in outside if name.partition(".")[0] not in plugins]):
        return packages
    owners = {name: {_normal(owner) for owner in dists} for name, dists in metadata.packages_distributions().items()}
    needed = [owner for name in outside for owner in owners.get(name, ())]
    for owner in needed:
        for requirement in metadata.requires(owner) or []:
            name = _normal(re.split(r"[^\w.-]", requirement)[0])
            if (
                "extra" not in requirement.partition(";")[2]
                and name not in needed
                and any(name in o for o in owners.values())
            ):
                needed.append(name)
    more = [
        name for name, dists in owners.items() if dists & set(needed) and name.isidentifier() and name not in plugins
    ]
    return list(dict.fromkeys([*packages, *sorted(set(more) - {"__pycache__"})]))


def _normal(distribution: str) -> str:
    return re.sub(r"[-_.]+", "-", distribution).lower()
