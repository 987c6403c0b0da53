"""Packs a suite, the engine and a platform's entry scripts."""

import subprocess
import sys
import tempfile
from pathlib import Path

import msgspec

from bellmark.errors import InputError
from bellmark.exercise.assignment import Assignment
from bellmark.exercise.build import add_hidden, build_suite
from bellmark.exercise.suite import Suite
from bellmark.marking.reference import try_references_here
from bellmark.platforms.base import SETTINGS_FILE, SUITE_FILE, Platform, Settings, template
from bellmark.student.shipment import ship

# What the runner and the sandbox's server may need beside the student's code.
OWN_MEMORY_MB = 256
# IPython needs these on Linux or Python 3.11, but pip reads such conditions for the machine that it runs on.
CONDITIONAL = ["pexpect", "typing_extensions"]


def write_bundle(platform: Platform, assignment: Assignment, settings: Settings, memory_mb: int | None) -> Suite:
    """Write a bundle, and give its suite. The warnings say where the platform is tighter than the assignment."""
    assignment.require_all_settings()
    suite = build_suite(assignment)
    if settings.seed is not None:
        suite = add_hidden(suite, assignment, settings.seed)
    warnings = suite.warnings + _fit_memory(suite, settings, memory_mb) + _time_warnings(suite, platform, settings)
    suite.warnings = []  # They are for staff, and the packed suite may be read by students.
    try_references_here(suite, assignment)
    shipment = ship(suite, assignment)
    files = platform.files(suite, settings)
    grader = {SETTINGS_FILE: msgspec.json.encode(settings), SUITE_FILE: suite.to_bytes()}
    grader |= {"start.py": template("start.py"), "requirements.txt": "\n".join([*shipment.requirements, ""]).encode()}
    # This repeats two of the settings, so that start.py need never read the file that has the seed.
    grader["machine.txt"] = f"{settings.python} on {settings.arch}".encode()
    grader |= {f"lib/{name}": content for name, content in shipment.files.items()}
    if platform.offline:
        grader |= _wheels(shipment.requirements, settings)
    platform.pack({f"{platform.grader}/{name}": content for name, content in grader.items()} | files)
    return msgspec.structs.replace(suite, warnings=warnings)


def _fit_memory(suite: Suite, settings: Settings, memory_mb: int | None) -> list[str]:
    """Lower the memory limits to the platform's, and note in `settings` which were lowered. Give warnings."""
    if not memory_mb:
        return []
    most = memory_mb - OWN_MEMORY_MB
    too_large = [exercise for exercise in suite.exercises if exercise.limits.memory_mb > most]
    if not too_large:
        return []
    for exercise in too_large:
        exercise.limits = msgspec.structs.replace(exercise.limits, memory_mb=most)
        settings.less_memory.append(exercise.name)
    return [
        f"Student code gets {most} MB, to fit the platform's {memory_mb} MB (see --memory-limit). "
        "An exercise that needs more gets no mark."
    ]


def _time_warnings(suite: Suite, platform: Platform, settings: Settings) -> list[str]:
    needed = 30 + 1.5 * sum(exercise.limits.seconds + 1 for exercise in suite.exercises) / platform.processors
    if needed <= settings.seconds:
        return []
    return [
        f"Work that hangs in every exercise could take {needed:.0f} seconds, but the platform allows "
        f"{settings.seconds} (see --time-limit). An exercise that cannot get its time gets no mark."
    ]


def _wheels(requirements: list[str], settings: Settings) -> dict[str, bytes]:
    """Download the packages as wheels for the platform's Linux, whatever this machine is."""
    tags = [f"--platform=manylinux{tag}_{settings.arch}" for tag in ("2014", *(f"_2_{n}" for n in range(17, 29)))]
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-P", "-m", "pip", "download", "--quiet", "--only-binary=:all:", f"--dest={folder}"]
        command += [f"--python-version={settings.python}", *tags, *CONDITIONAL]
        command += [line.partition(";")[0] for line in requirements]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if done.returncode:
            raise InputError(
                f"The platform has no network, so the bundle carries its packages, but pip could not fetch them for "
                f"Python {settings.python} on {settings.arch}:\n{done.stderr.strip()[-1000:]}"
            )
        return {f"wheels/{wheel.name}": wheel.read_bytes() for wheel in sorted(Path(folder).iterdir())}
