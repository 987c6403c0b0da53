"""Virtual environments with only some of the tests' own packages, made at once and without a network."""

import importlib.metadata as metadata
import subprocess
import sys
import venv
from pathlib import Path

from packaging.requirements import Requirement


def linked_environment(home, requirements):
    """Make an environment with these packages and those that they need, but no Bellmark. Return its Python."""
    venv.create(home, symlinks=True)
    site = next(home.glob("lib/python*/site-packages"))
    lines = list(requirements)
    for requirement in map(Requirement, lines):
        if not requirement.marker or requirement.marker.evaluate({"extra": ""}):
            distribution = metadata.distribution(requirement.name)
            lines += [line for line in distribution.requires or [] if line not in lines]
            for top in {file.parts[0] for file in distribution.files} - {"..", "__pycache__"}:
                if not (site / top).exists():
                    (site / top).symlink_to(distribution.locate_file(top))
    python = home / "bin" / Path(sys.executable).name
    assert subprocess.run([python, "-c", "import bellmark"], capture_output=True).returncode
    return python
