"""What every bundle runs: mark one submission within the platform's time, and hand the result to its adapter."""

import sys
import time
import traceback
from pathlib import Path

import msgspec

from bellmark.errors import BellmarkError
from bellmark.exercise.suite import Suite
from bellmark.intake.work import read_attempts
from bellmark.marking.conclude import result_of
from bellmark.marking.result import Result
from bellmark.platforms.base import SETTINGS_FILE, SUITE_FILE, Settings
from bellmark.platforms.isolation import isolated_sandbox
from bellmark.platforms.registry import PLATFORMS
from bellmark.platforms.timing import TimedRun
from bellmark.sandbox.box import Sandbox

STUDENT = "submission"
# The share of the platform's time limit that marking may use. The rest is for starting and for writing the result.
USABLE = 0.9
PUBLIC_ONLY = "Only the public cases were run. The mark of record may be lower."


def main(grader: str, root: str, started: str) -> int:
    """Mark the work in `root` with the bundle in `grader`, and give the exit code. start.py calls this."""
    sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    secrets = [Path(grader, SETTINGS_FILE), Path(grader, SUITE_FILE)]
    settings = msgspec.json.decode(secrets[0].read_bytes(), type=Settings)
    suite = Suite.from_bytes(secrets[1].read_bytes())
    platform = PLATFORMS[settings.platform](Path(root).resolve())
    try:
        secrets += platform.prepare()
        submission = read_attempts([[platform.work()._replace(name="")]], suite.wanted, STUDENT)
        if settings.seed is None:
            submission.notes.insert(0, PUBLIC_ONLY)
        open_sandbox = Sandbox if settings.seed is None else isolated_sandbox
        with open_sandbox(suite.packages, secrets) as sandbox:
            left = settings.seconds * USABLE - (time.time() - float(started))
            result = TimedRun(suite, submission, platform, left, settings.less_memory).mark(sandbox)
    except Exception as error:
        traceback.print_exc()
        cause = error if isinstance(error, BellmarkError) else type(error).__name__
        text = f"The grader failed, which is no fault of yours and gives no mark. Tell the staff: {cause}"
        result = Result.of(STUDENT, [result_of(e, "grader_error", text) for e in suite.exercises], [text])
    return platform.publish(result)
