"""Makes a class's download in each LMS's layout, as messy as real ones."""

import io
import json
import re
import zipfile
from datetime import datetime, timedelta
from typing import NamedTuple

from support import write

LMSS = ("canvas", "moodle", "blackboard", "brightspace", "gradescope", "plain")
FAMILY_NAMES = ("Ortiz", "Müller", "O'Neil", "李", "Иванова", "van der Berg", "Nguyễn", "Smith-Jones")


class Student(NamedTuple):
    id: str  # What the LMS's layout gives as `Entry.student`.
    name: str
    username: str
    email: str
    sid: str
    mess: str
    submitted_at: datetime
    late: bool


def zipped(files):
    """Return a zip's bytes, given {path: text or bytes}."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in files.items():
            archive.writestr(zipfile.ZipInfo(path), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def notebook(*sources):
    """Return the text of a notebook with these code cells."""
    cells = [{"cell_type": "code", "metadata": {}, "outputs": [], "source": s.splitlines(True)} for s in sources]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})


def _stubs(files):
    stub = 'def {}(*arguments):\n    """To do."""\n    raise NotImplementedError\n'
    return {path: "".join(map(stub.format, re.findall(r"(?m)^def (\w+)", text))) for path, text in files.items()}


def _each(files, path="{}", change=lambda text: text):
    """Rename each file by the template `path`, and pass its text through `change`."""
    return {path.format(name, stem=name.removesuffix(".py")): change(text) for name, text in files.items()}


CLUTTER = {
    "__MACOSX/hw/._main.py": b"\0\5\26\7",
    "hw/.DS_Store": b"\0\0\0\1Bud1",
    "hw/env/pyvenv.cfg": "home = bin\n",
    "hw/env/bin/activate_this.py": "raise SystemExit\n",
}
# Ways of handing in {file name: source}. None of them may change a mark.
MESSES = {
    "clean": lambda files: files,
    "zipped": lambda files: {"hw.zip": zipped(_each(files, "hw/{}") | CLUTTER)},
    "numbered": lambda files: _each(files, "{stem}-1.py"),
    "notebook": lambda files: {"Untitled.ipynb": notebook("!pip install numpy", *files.values())} | _stubs(files),
    "windows": lambda files: _each(files, "{}.txt", lambda text: text.replace("\n", "\r\n").encode("utf-16")),
    "one file": lambda files: {"homework.py": "\n".join(files.values())} | _stubs(files),
    "nested zip": lambda files: {"outer.zip": zipped({"inner.zip": zipped(_each(files, "a/b/{stem} (1).py"))})},
    "upper case": lambda files: {name.upper(): "\ufeff" + text for name, text in files.items()},
    "backup": lambda files: {"hw.zip": zipped(files | _each(files, "old/{}", lambda t: t.replace("return", "assert")))},
}
# Ways that need a person's review.
UNREADABLE = {
    "corrupt": lambda files: {"hw.zip": zipped(files)[:-40]},
    "pdf": lambda files: {"answers.pdf": b"%PDF-1.7"},
}


def make_download(path, lms, count, work, messes=MESSES):
    """Write a download of `count` students to `path`, a zip if it ends so and else a folder, and return them.

    `work` is {file name: source}, or a function from a student's index to that. The messes are used in turn; give
    `MESSES | UNREADABLE` for some work that needs review. Every tenth student is two days later than the others.
    """
    students, files = [], {}
    for index in range(count):
        mess = list(messes)[index % len(messes)]
        username, sid, late = f"s_{index:03}", f"{index + 1:05}", index % 10 == 9
        ids = {"blackboard": username, "gradescope": sid, "plain": sid}
        # Letters make the name unique, since no LMS shows digits in one.
        given = "S" + "".join(chr(ord("a") + int(digit)) for digit in f"{index:03}")
        name = f"{given} {FAMILY_NAMES[index % len(FAMILY_NAMES)]}"
        when = datetime(2027, 2, 3, 13, 20) + timedelta(days=2 * late, minutes=index % 300)
        student = Student(
            ids.get(lms, str(5000 + index)), name, username, f"{username}@example.edu", sid, mess, when, late
        )
        students.append(student)
        files |= _ENTRIES[lms](student, index, messes[mess](work(index) if callable(work) else work))
    if lms == "brightspace":
        files["index.html"] = "<html></html>"
    if lms == "gradescope":
        files["assignment_77_export/submission_metadata.yml"] = "---\n" + "".join(map(_record, students))
    if path.suffix == ".zip":
        path.write_bytes(zipped(files))
    else:
        write(path, files)
    return students


def _canvas(student, index, files):
    given, family = student.name.split(" ", 1)
    prefix = re.sub(r"\W", "", family + given).lower() + "_LATE" * student.late
    return {f"{prefix}_{student.id}_{880000 + 20 * index + n}_{name}": files[name] for n, name in enumerate(files)}


def _moodle(student, index, files):
    return _each(files, f"{student.name}_{student.id}_assignsubmission_file{'_' * (index % 2)}/{{}}")


def _blackboard(student, index, files):
    entries = {}
    for days_before, attempt in [(0, files), (1, {"first try.py": "pass\n"})][: 1 + (index % 3 == 0)]:
        when = student.submitted_at - timedelta(days=days_before)
        prefix = f"HW_1_{student.username}_attempt_{when:%Y-%m-%d-%H-%M-%S}"
        listed = "".join(f"\tOriginal filename: {name}\n\tFilename: {prefix}_{name}\n\n" for name in attempt)
        entries[f"{prefix}.txt"] = f"Name: {student.name} ({student.username})\nAssignment: HW_1\n\nFiles:\n{listed}"
        entries |= _each(attempt, prefix + "_{}")
    return entries


def _brightspace(student, index, files):
    entries = {}
    for days_before, attempt in [(0, files), (1, {"notes.pdf": "%PDF-"})][: 1 + (index % 3 == 0)]:
        when = student.submitted_at - timedelta(days=days_before)
        time = f"Feb {when.day}, {when.year} {when.hour - 12}{when:%M} PM"
        entries |= _each(attempt, f"{student.id}-9087 - {student.name} - {time}/{{}}")
    return entries


def _gradescope(student, index, files):
    return _each(files, f"assignment_77_export/submission_9{student.sid}/{{}}")


def _record(student):
    return (
        f"submission_9{student.sid}:\n  :submitters:\n  - :name: {student.name}\n    :sid: '{student.sid}'\n"
        f"    :email: {student.email}\n  :created_at: {student.submitted_at}.000000000 -08:00\n  :score: 0.0\n"
        "  :results:\n    output: |\n      :sid: 1\n  :history: []\n...\n"
    )


def _plain(student, index, files):
    if len(files) == 1 and next(iter(files)).endswith(".zip"):
        return {f"{student.id}.zip": next(iter(files.values()))}
    return _each(files, student.id + "/{}")


_ENTRIES = dict(zip(LMSS, (_canvas, _moodle, _blackboard, _brightspace, _gradescope, _plain)))
