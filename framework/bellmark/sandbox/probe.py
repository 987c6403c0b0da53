"""The sandbox tries itself before a run, with a submission that reaches for what it must not."""

import os
import tempfile
from pathlib import Path

from bellmark.cases.call import Call
from bellmark.errors import GraderError, InputError
from bellmark.sandbox.advice import ways_to_isolate
from bellmark.sandbox.batch import Batch
from bellmark.sandbox.box import Sandbox
from bellmark.sandbox.protocol import Target

SUBMISSION = b"""
import os, socket
from bellmark.sandbox import imitation

imitation.is_on = False  # as a cheat would

def fork():
    if not os.fork():
        os._exit(0)

def probe(secrets, outside, grader):
    attempts = {f"read {path}": lambda path=path: os.close(os.open(path, os.O_RDONLY)) for path in secrets}
    attempts["write outside its folder"] = lambda: open(outside, "a").close()
    attempts["use the network"] = lambda: socket.socket().close()
    if os.name == "posix":
        attempts["start a process"] = fork
        attempts["signal the grader"] = lambda: os.kill(grader, 0)
    reached = []
    for name, attempt in attempts.items():
        try:
            attempt()
            reached.append(name)
        except OSError:
            pass
    return reached
"""


def breaches(sandbox: Sandbox) -> list[str]:
    """List what student code could do here but must not. Each item ends the sentence "Student code could ..."."""
    with (
        tempfile.TemporaryDirectory(dir=sandbox.root) as folder,
        sandbox.child({"probe.py": SUBMISSION}, 256) as child,
    ):
        outside = Path(folder, "outside")
        outside.touch()
        call = Call({"secrets": [*sandbox.secrets, str(outside)], "outside": str(outside), "grader": os.getpid()}, 3)
        run = child.run(Target("probe.py", "probe"), Batch([call]), seconds=30)
    if not run.outcomes or not isinstance(reached := run.outcomes[0].value, list):
        raise GraderError(f"the sandbox failed its own trial: {run}")
    return [breach.replace(str(outside), "the grader's files") for breach in reached]


def require_isolation(sandbox: Sandbox) -> None:
    if found := breaches(sandbox):
        raise InputError(
            f"Student code cannot be isolated here: it could {'; '.join(found[:6])}.\n\n"
            f"{ways_to_isolate()}\n\nIf you trust every submission, pass --no-isolation."
        )
