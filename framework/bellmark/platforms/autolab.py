"""Autolab: a Makefile and a tar, run without root or network. All output goes to the student; its last line scores."""

import io
import json
import os
import tarfile
from pathlib import Path

from bellmark.exercise.suite import Suite
from bellmark.intake.nodes import Node, on_disk
from bellmark.marking.result import Result
from bellmark.platforms.base import Platform, Settings, as_text, is_unchecked, template, with_note, write

NOT_HANDED_IN = ("Makefile", "autograde-Makefile", "autograde.tar", "settings.json", "Dockerfile")
# Tango leaves a copy of the job's files in the folder that it mounts.
MOUNTED_BUNDLE = Path("/home/mount/autograde.tar")


class Autolab(Platform):
    grader, seconds, offline = ".grader", 180, True
    next_step = (
        "Tango's stock image cannot run this: have the site build the Dockerfile in {path}. Under Autograder Settings, "
        "choose that image and upload autograde-Makefile and autograde.tar. Define these problems: {problems}."
    )

    def files(self, suite: Suite, settings: Settings) -> dict[str, bytes]:
        return {"Dockerfile": template("autolab/Dockerfile").replace(b"3.X", settings.python.encode())}

    def pack(self, files: dict[str, bytes]) -> None:
        write(self.root / "Dockerfile", files.pop("Dockerfile"))
        buffer = io.BytesIO()
        with tarfile.open(fileobj=buffer, mode="w") as archive:
            for name, content in files.items():
                member = tarfile.TarInfo(name)
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
        write(self.root / "autograde.tar", buffer.getvalue())
        write(self.root / "autograde-Makefile", template("autolab/Makefile"))

    def work(self) -> Node:
        """Give everything in the folder that is not the bundle's, since each site names the hand-in as it likes."""
        return on_disk(self.root, exclude=[str(self.root / name) for name in NOT_HANDED_IN])

    def prepare(self) -> list[Path]:
        # Standard error reaches the student, and the traceback of a grader error may quote a hidden case.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        return [self.root / "autograde.tar", MOUNTED_BUNDLE]

    def publish(self, result: Result) -> int:
        # A problem that is left out keeps no score. But with no scores at all, Autolab gives every problem 0.
        scores = {e.name: e.score for e in result.exercises if e.score is not None and not is_unchecked(e)}
        if not scores:
            note = "Autolab records 0 for every problem. That is not your mark: ask the staff to mark this hand-in."
            result = with_note(result, note)
        elif len(scores) < len(result.exercises):
            result = with_note(result, "Autolab leaves the problems that have no mark blank, for the staff to fill in.")
        print(as_text(result))
        if scores:
            print(json.dumps({"scores": scores}))
        return 0
