"""Writes grades.csv and results/, which are made from the gradebook and can always be made again."""

from collections.abc import Callable

import msgspec

from bellmark.errors import InputError
from bellmark.files import write_whole
from bellmark.gradebook import views
from bellmark.gradebook.escaping import Cell, csv_text
from bellmark.gradebook.marks import ClassMarks, StudentMarks, class_marks
from bellmark.gradebook.store import Gradebook

# A student's row of grades.csv, by heading.
PublishedRow = dict[str, float | None]


def publish(book: Gradebook) -> ClassMarks:
    """Bring the files up to date, and give the marks."""
    marks = class_marks(book)
    write_views(book, marks)
    marks.warnings += book.notices
    return marks


def write_views(book: Gradebook, marks: ClassMarks, must_stop: Callable[[], bool] = lambda: False) -> bool:
    """Write the files, and tell whether that was finished before `must_stop` became true.

    After a run that was stopped they are removed instead, since some of the work has not been read.
    """
    if marks.is_unfinished:
        book.withdraw_views()
        return True
    book.withdraw_outdated_views()
    try:
        if not _write_results(book, marks, must_stop):
            return False
        _write_table(book, marks)
    except OSError as error:
        raise InputError(
            f"{views.GRADES} and the results cannot be written in {book.folder} ({error}). The marks and changes so "
            "far are safe in the gradebook. Once that is mended, `bellmark grade` or the next change writes the files."
        ) from error
    book.views_withdrawn = False
    return True


def published_rows(book: Gradebook) -> dict[str, list[PublishedRow]]:
    """Give each student's rows as grades.csv has had them, oldest first. They show what was edited in a copy."""
    return book.setting("published_rows", dict[str, list[PublishedRow]]) or {}


def row_of(student: StudentMarks, marks: ClassMarks) -> PublishedRow:
    """Give a student's row of grades.csv. A number that waits for a person is left out, since it may be wrong."""
    student = student.confirmed()
    return {"total": student.total} | {exercise.name: student.marks[exercise.name] for exercise in marks.counted}


def _write_table(book: Gradebook, marks: ClassMarks) -> None:
    path, table = book.folder / views.GRADES, _table(marks)
    if path.is_file() and path.read_bytes() != table:
        book.notices += views.remove_table(book.folder, book.table_was_edited())
    # The checksum is stored first. Otherwise a kill between the two would make the new file look edited by hand.
    if book.setting("published", int) != views.checksum(table):
        _remember_rows(book, marks)
        book.put_setting("published", views.checksum(table))
    write_whole(path, table)


def _table(marks: ClassMarks) -> bytes:
    names = [exercise.name for exercise in marks.counted]
    rows: list[list[Cell]] = [["student", "total", *names]]
    for student in map(StudentMarks.confirmed, marks.students):
        rows.append([student.student, student.total, *(student.marks[name] for name in names)])
    return csv_text(rows).encode()


def _remember_rows(book: Gradebook, marks: ClassMarks) -> None:
    history = published_rows(book)
    for student in marks.students:
        row = row_of(student, marks)
        history[student.student] = [*(old for old in history.get(student.student, []) if old != row), row]
    book.put_setting("published_rows", history)


def _write_results(book: Gradebook, marks: ClassMarks, must_stop: Callable[[], bool]) -> bool:
    """Bring the results up to date in their draft folder, if they were withdrawn, and then put that in place."""
    results, draft = book.folder / views.RESULTS, book.folder / views.RESULTS_DRAFT
    folder = results if results.exists() else draft
    folder.mkdir(exist_ok=True)
    for stem in book.setting("removed", list[str]) or []:
        (folder / f"{stem}.json").unlink(missing_ok=True)
    names = [exercise.name for exercise in marks.counted]
    for student in marks.students:
        if must_stop():
            return False
        write_whole(folder / f"{student.stem}.json", _result_file(student, names, marks.max_score))
    if folder == draft:
        draft.rename(results)
    return True


def _result_file(student: StudentMarks, exercises: list[str], max_score: float) -> bytes:
    """Give the machine's result as JSON, with the final marks and the comments under the key `final`."""
    final = {
        "score": student.total,
        "max_score": max_score,
        "late_penalty": student.penalty,
        "exercises": {name: student.marks[name] for name in exercises},
        "confirmed": student.total is not None and not student.is_unconfirmed,
        "comments": [
            {"exercise": c.exercise or None, "file": c.file or None, "line": c.line or None, "text": c.text}
            for c in student.comments
        ],
    }
    content = msgspec.json.encode(msgspec.structs.asdict(student.result) | {"final": final})
    return msgspec.json.format(content) + b"\n"
