"""Each student's feedback, in the zip that an LMS takes back in bulk."""

import json
import re
from collections.abc import Callable
from pathlib import PurePosixPath

from bellmark.errors import InputError
from bellmark.files import zipped
from bellmark.gradebook import store
from bellmark.gradebook.marks import StudentMarks
from bellmark.gradebook.records import Student
from bellmark.reports.exports.job import ExportJob

# Makes the student's feedback: as plain text if it is given True, and otherwise as HTML.
Page = Callable[[bool], str]
# The endings under which a student can open feedback, best first.
CANVAS_ENDINGS = (".html", ".txt", ".md", ".py", ".ipynb", ".zip")
TEAM_NAME = re.compile(r"(?i)\b(group|team|gruppe|groupe|grupo|équipe|equipo)\b")


class NoPlace(Exception):
    """Why a student's feedback cannot go into the zip."""


def canvas(job: ExportJob) -> bytes:
    job.notes.append("In Canvas, open the assignment and choose Re-Upload Submissions.")
    return _zip(job, _for_canvas, "Canvas's download")


def moodle(job: ExportJob) -> bytes:
    job.notes.append("In Moodle, choose Upload multiple feedback files in a zip. Feedback files must be enabled.")
    return _zip(job, _for_moodle, "Moodle's download, or with its grading worksheet as the roster")


def _zip(job: ExportJob, file_for: Callable[[Student, Page], tuple[str, bytes]], origin: str) -> bytes:
    files, left_out = {}, []
    with store.reading(job.marks.folder) as book:
        records = book.students()
        for student in filter(lambda student: student.handed_in, job.marks.students):
            try:
                if student.total is None:
                    raise NoPlace("has no total until a person acts")
                name, content = file_for(records[student.student], _page(job, book, student))
                files[name] = content
            except NoPlace as why:
                left_out.append(f"{student.label} {why}.")
    if not files:
        example = f" For one, {left_out[0]}" if left_out else ""
        raise InputError(f"Nobody's feedback can be sent. The class must have been graded from {origin}.{example}")
    job.notes.insert(0, f"It has the feedback of {len(files)} of the students.")
    job.tell("Left out, so send these their own page", left_out)
    return zipped(files)


def _page(job: ExportJob, book: store.Gradebook, student: StudentMarks) -> Page:
    from bellmark.reports.html import student_page

    return lambda as_text: student_page(job.marks, student, book.submission(student.student), as_text)


def _for_canvas(student: Student, page: Page) -> tuple[str, bytes]:
    """Give the name and the content of a student's file for Canvas.

    Canvas takes the first two numbers of the name for a user and one of their uploads. It shows the file under that
    upload's name, so the feedback must be a file of the same kind.
    """
    assert student.entry
    if student.entry.group:
        raise NoPlace("is in a group, all of whom would read it")
    if f"canvas:{student.student}" not in student.entry.aliases or not student.entry.uploads:
        raise NoPlace("has no upload in Canvas that the gradebook knows of")
    uploads = {PurePosixPath(name).suffix.lower(): number for number, name in sorted(student.entry.uploads.items())}
    ending = next((ending for ending in CANVAS_ENDINGS if ending in uploads), None)
    if not ending:
        raise NoPlace("has no upload under whose name the feedback could be opened")
    return f"feedback_{student.student}_{uploads[ending]}_feedback{ending}", _as_kind(ending, page)


def _as_kind(ending: str, page: Page) -> bytes:
    if ending == ".html":
        return page(False).encode()
    if ending == ".zip":
        return zipped({"feedback.html": page(False).encode()})
    text = page(True)
    if ending == ".py":
        return "".join(f"# {line}".rstrip() + "\n" for line in text.splitlines()).encode()
    if ending == ".ipynb":
        cell = {"cell_type": "raw", "metadata": {}, "source": text}
        return json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": [cell]}).encode()
    return text.encode()


def _for_moodle(student: Student, page: Page) -> tuple[str, bytes]:
    """Give the name and the content of a student's file for Moodle.

    Moodle splits the name at its underscores into any text, the participant's number, a plugin and the file's own name.
    """
    assert student.entry
    listed = student.listed.aliases if student.listed else []
    numbers = [alias.removeprefix("moodle:") for alias in listed if alias.startswith("moodle:")]
    if not numbers:
        # A team's number may equal that of a participant who is not in the team.
        if student.entry.group or student.doubt or TEAM_NAME.search(student.entry.name):
            raise NoPlace("may be a group. Grade with the grading worksheet as the roster")
        numbers = [found[1] for alias in student.entry.aliases if (found := re.fullmatch(r"Participant (\d+)", alias))]
    if not numbers:
        raise NoPlace("has no participant number of Moodle's")
    return f"Participant_{numbers[0]}_assignsubmission_file_feedback.html", page(False).encode()
