"""Makes a child's Python behave like the one at the student's home, and the same on every run."""

import builtins
import mimetypes
import os
import random
import site
import sys

from bellmark.cases import seeding
from bellmark.sandbox import imports, libraries, paths, semaphores
from bellmark.sandbox.protocol import Access


def prepare() -> None:
    """Do what is the same for every assignment."""
    # `site` adds these names, and a child starts without it.
    vars(builtins).update(exit=sys.exit, quit=sys.exit)
    site.sethelper()
    site.setcopyright()
    vars(os).update(getlogin=lambda: os.environ["USER"])
    # The system's tables are out of reach, and Python has its own.
    mimetypes.knownfiles.clear()
    seeding.replace_entropy()
    seeding.reseed(0)
    if sys.platform != "win32":
        paths.install()
    if sys.platform == "linux":
        semaphores.install()


def load_packages(access: Access) -> None:
    imports.allow(access.packages, access.package_files)
    libraries.load(access.packages, access.root)


def prepare_for(folder: str) -> None:
    """Do, before the fork, what all children that work in this folder share."""
    os.environ.update(HOME=folder, USERPROFILE=folder, TMPDIR=folder)
    sys.argv[:] = ["student"]
    sys.dont_write_bytecode = True
    # A busy thread that the student left behind must not starve the main one.
    sys.setswitchinterval(2e-5)
    # Top-level code runs before any case's seed is set.
    seeding.reseed(0)


def enter(folder: str) -> None:
    """Call in each child, once its scratch folder is the working one."""
    paths.enter(folder)
    random.seed(0)  # a fork has seeded it from the system
