import importlib.metadata as metadata
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from support import bellmark


@pytest.fixture(scope="session")
def fresh_handout(tmp_path_factory, private_environment):
    folder = tmp_path_factory.mktemp("handed-out")
    bellmark("handout", folder, code=0)
    return folder


@pytest.fixture
def handout(fresh_handout, tmp_path):
    return Path(shutil.copytree(fresh_handout, tmp_path / "my work"))


@pytest.fixture(scope="session")
def student_python(fresh_handout, tmp_path_factory):
    """A new virtual environment that holds what requirements.txt asks for, and so no Bellmark."""
    home = tmp_path_factory.mktemp("venv")
    venv.create(home, symlinks=True)
    site = next(home.glob("lib/python*/site-packages"))
    lines = (fresh_handout / "requirements.txt").read_text().splitlines()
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


@pytest.fixture
def run(student_python, tmp_path):
    """Run the student's Python in a folder, with no cache to be had."""

    def run(folder, *args, code=None, env=None, input=""):
        env = os.environ | {"XDG_CACHE_HOME": os.devnull} | (env or {})
        done = subprocess.run(
            [student_python, *args], cwd=folder, env=env, input=input, capture_output=True, text=True, timeout=120
        )
        assert code is None or done.returncode == code, f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
        return done

    return run
