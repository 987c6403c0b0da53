"""Choosing the assignment, the download and the roster, and watching the class being graded."""

import shutil
from collections import Counter
from functools import cache
from pathlib import Path

from flask import Blueprint, Response, jsonify, request

from bellmark.app import uploads, web
from bellmark.app.grading import GradingOrder
from bellmark.app.workbench import GRADING
from bellmark.errors import InputError
from bellmark.gradebook import store
from bellmark.gradebook.marks import ClassMarks

pages = Blueprint("grade", __name__)
# Among several files, the assignment is the one of the first kind that is there.
ASSIGNMENT_KINDS = ((".yaml", ".yml"), (".ipynb",), (".py",))


@pages.get("/grade")
def form() -> str:
    bench = web.bench()
    if bench.run and bench.is_grading:
        return progress()
    last = bench.run.order if bench.run and bench.run.progress.error else None
    marks = _marks()
    return web.page("grade.html", marks, installed=_installed(), last=last, source=marks and _main_source(marks))


@pages.post("/grade")
def start() -> Response:
    uploads.allow(uploads.MOST_FOR_A_CLASS)
    if web.bench().is_grading:
        raise store.Busy(GRADING)
    if not (uploads.given("source") or _typed_path("source")):
        raise InputError("Choose the download from your LMS, or type where it is.")
    assignment = _assignment()
    source, roster = _path("source"), _path("roster")
    web.bench().grade(GradingOrder(str(source), assignment, str(roster) if roster else None))
    return web.go("/grade/progress")


@pages.get("/grade/progress")
def progress() -> str:
    run = web.bench().run
    return web.page("progress.html", None if run.is_running else _marks(), run=run) if run else form()


@pages.get("/grade/status")
def status() -> Response:
    run = web.bench().run
    if run and run.is_running:
        now = run.progress
        return jsonify(stage=now.stage, done=now.done, total=now.total, is_marked=not run.is_marking)
    return web.go(run.order.next if run and not run.progress.error else "/grade/progress")


@pages.post("/grade/stop")
def stop() -> Response:
    if run := web.bench().run:
        run.stop()
    return web.go("/grade/progress")


def _marks() -> ClassMarks | None:
    return web.bench().marks() if web.bench().has_begun() else None


def _path(field: str) -> Path | None:
    """Give where the file that was dropped in is kept, or else the path that was typed."""
    if files := uploads.given(field):
        folder = uploads.new_folder(web.bench().folder, field)
        paths = uploads.save(files, folder)
        return paths[0] if len(paths) == 1 else folder
    typed = _typed_path(field)
    if not typed:
        return None
    path = Path(typed).expanduser().absolute()
    if not path.exists():
        raise InputError(f"There is no file or folder {path}.")
    return path


def _typed_path(field: str) -> str:
    """Give what was typed, without the quotes that a copied path often has."""
    return request.form.get(f"{field}_path", "").strip().strip("\"'")


def _assignment() -> str | None:
    """Give what `--assignment` would be. None keeps the one that the gradebook has."""
    if files := uploads.given("assignment"):
        # Every upload goes to the same folder, so that the gradebook takes a second one for an edit of the first.
        folder = (web.bench().folder / uploads.FOLDER / "assignment").absolute()
        shutil.rmtree(folder / "__pycache__", ignore_errors=True)
        return str(_main_file(uploads.save(files, folder)))
    typed = _typed_path("assignment")
    if not typed and not web.bench().has_begun():
        raise InputError("Say which assignment this is: by its name, by where its file is, or by choosing that file.")
    return str(Path(typed).expanduser()) if typed else None


def _main_file(paths: list[Path]) -> Path:
    for endings in ASSIGNMENT_KINDS:
        found = [path for path in paths if path.suffix.lower() in endings]
        if len(found) == 1:
            return found[0]
        if found:
            raise InputError("Several of those files could be the assignment. Type where its file is instead.")
    raise InputError("An assignment is a .yaml file, a .py file or a notebook.")


def _main_source(marks: ClassMarks) -> Path | None:
    """Give the download or folder that most of the class's work came from, if it is still there."""
    sources = Counter(student.source for student in marks.students if student.source)
    if not sources:
        return None
    source = (marks.folder / max(sources, key=sources.__getitem__)).resolve()
    return source if source.exists() else None


@cache
def _installed() -> list[str]:
    from bellmark.exercise.plugins import Plugins

    return sorted(Plugins().offers("assignments"))
