"""Lets student code import the allowed packages and no others, alike on every system."""

import importlib.util
import sys
from collections.abc import Mapping
from importlib.machinery import ModuleSpec
from pathlib import Path


class AllowedPackages:
    """With only the standard library on the path, this finds what else is allowed, by its file or folder."""

    def __init__(self, places: Mapping[str, str]) -> None:
        self._places = places

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name in self._places:
            place = Path(self._places[name])
            if (origin := place / "__init__.py" if place.is_dir() else place).exists():
                return importlib.util.spec_from_file_location(name, origin)
            spec = ModuleSpec(name, None, is_package=True)
            spec.submodule_search_locations = [str(place)]
            return spec
        if not path and any(allowed.startswith(f"{name}.") for allowed in self._places):
            # One module of a package is allowed: the package is there, but empty.
            return ModuleSpec(name, None, is_package=True)
        return None


def allow(places: Mapping[str, str]) -> None:
    sys.meta_path.insert(0, AllowedPackages(places))
    for name in [name for name in sys.modules if name.partition(".")[0] in ("landlock", "pyseccomp")]:
        del sys.modules[name]
