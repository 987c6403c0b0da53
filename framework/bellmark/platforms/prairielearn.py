"""PrairieLearn: a question's folder, graded as root in a stock Python image with no network."""

import html
import json
import uuid

from bellmark.errors import InputError
from bellmark.exercise.suite import Suite
from bellmark.intake.nodes import Node, on_disk
from bellmark.marking.result import Result
from bellmark.platforms.base import (
    Platform,
    Settings,
    as_json,
    headline,
    is_unchecked,
    marked_points,
    template,
    told,
    write,
)


class PrairieLearn(Platform):
    grader, memory_mb, offline = "tests/grader", 2048, True
    next_step = (
        "Put {path} in the course's questions folder, and sync. On the same Sync page, under Docker images, "
        "also sync python:{python}-slim: grading fails until that is done."
    )

    def files(self, suite: Suite, settings: Settings) -> dict[str, bytes]:
        if settings.seconds > self.seconds:
            raise InputError(f"PrairieLearn allows a run {self.seconds} seconds at most.")
        files = {f"clientFilesQuestion/{name}": content for name, content in suite.starter.items()}
        files |= {"tests/run.sh": template("prairielearn/run.sh"), "info.json": self._info(suite, settings)}
        if not (self.root / "question.html").exists():
            link = '<pl-file-download file-name="{}"></pl-file-download>'
            links = ", ".join(link.format(html.escape(name)) for name in suite.starter)
            page = template("prairielearn/question.html").decode()
            files["question.html"] = page.format(links=links).encode()
        return files

    def _info(self, suite: Suite, settings: Settings) -> bytes:
        """Give info.json. A question that is there already keeps its identity, title and tags."""
        info = {"uuid": str(uuid.uuid4()), "title": suite.name, "topic": "Default", "type": "v3", "singleVariant": True}
        if (path := self.root / "info.json").exists():
            try:
                info |= json.loads(path.read_bytes())
            except (ValueError, TypeError) as error:
                raise InputError(f"{path} is not a JSON object: {error}") from error
        options = {
            "enabled": True,
            "image": f"python:{settings.python}-slim",
            "entrypoint": ["/bin/sh", "/grade/tests/run.sh"],
            "timeout": settings.seconds,
        }
        return as_json(info | {"gradingMethod": "External", "externalGradingOptions": options})

    def work(self) -> Node:
        return on_disk(self.root / "student")

    def publish(self, result: Result) -> int:
        # With only unchecked exercises, there is nothing to take a fraction of.
        is_gradable = result.score is not None and result.max_score > 0
        report: dict[str, object] = {"gradable": is_gradable, "message": headline(result)}
        if not is_gradable:
            # PrairieLearn escapes these itself.
            unmarked = [e for e in result.exercises if e.score is None or is_unchecked(e)]
            report["format_errors"] = list(dict.fromkeys(e.feedback[:500] or e.verdict for e in unmarked))
        else:
            report["score"] = min(marked_points(result) / result.max_score, 1)
            report["tests"] = [
                {"name": e.name, "points": e.score, "max_points": e.max_score, "output": told(e, result)}
                for e in result.exercises
            ]
        write(self.root / "results/results.json", as_json(report))
        return 0
