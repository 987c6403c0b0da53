"""Fills one column of an LMS's gradebook file. Other rows and grades are left out, so the import cannot change them."""

import csv
import io
import re
import textwrap
import time
from collections.abc import Callable, Iterable
from typing import NamedTuple

from bellmark.errors import InputError
from bellmark.gradebook.escaping import safe_cell
from bellmark.gradebook.marks import ClassMarks, StudentMarks
from bellmark.intake.roster.reading import meaning, roster_of, timed_roster_of
from bellmark.intake.roster.row import Row
from bellmark.intake.roster.spreadsheet import read_sheet, tidy
from bellmark.reports.exports.job import ExportJob, FilledGrade
from bellmark.text import listed, number

EXCUSED = ("ex", "excused", "exempt")
# What a cell holds when the LMS has no grade.
NO_GRADE = ("", "-", "needs grading", "needs marking", "in progress")
# Blackboard puts an earlier attempt's grade after a new attempt's state: `Needs Grading(99.00)`.
GRADE_AFTER_STATE = re.compile(r"[^\d()]*\(([^()]*)\)")
# Importers need these spelt exactly so, even if a spreadsheet has changed their case or spacing.
EXACT_HEADINGS = (
    "Student", "ID", "SIS User ID", "SIS Login ID", "Integration ID", "Root Account", "Section",
    "Identifier", "Grade", "Last modified (grade)", "Username", "OrgDefinedId",
)  # fmt: skip


class GradeColumn(NamedTuple):
    """A column of the LMS's file that holds grades."""

    at: int
    # The names by which it may be asked for, beside its whole heading.
    titles: list[str]
    maximum: str = ""


class Upload:
    """An LMS's gradebook file, and the steps from it to the file that is uploaded."""

    def __init__(self, job: ExportJob) -> None:
        assert job.gradebook
        _require_some_work(job.marks)
        self.job = job
        self.sheet = read_sheet(job.gradebook, meaning)
        self.roster = roster_of(self.sheet)
        if "moodle" in self.roster.columns:
            self.roster = timed_roster_of(self.sheet)
        self.headings = [tidy(heading) for heading in self.sheet.header]
        self.identity = {at for places in self.roster.columns.values() for at in places}

    def require(self, found: object, what: str) -> None:
        """Refuse the file unless `found` is true. `what` completes "does not look like"."""
        if not found:
            raise InputError(f"{self.sheet.path} does not look like {what}. Check --format, or download it afresh.")

    def find(self, pattern: str) -> list[int]:
        """Give the positions of the headings that match a pattern."""
        return [at for at, heading in enumerate(self.headings) if re.fullmatch(pattern, heading, re.I)]

    def choose(self, columns: list[GradeColumn]) -> GradeColumn:
        """Give the column that --column names, or else the one named like the assignment.

        It never guesses, since a wrong column holds other grades.
        """
        wanted = self.job.column or self.job.marks.name
        self.job.columns = [self.headings[column.at] for column in columns]
        found = self._named(columns, wanted, tidy) or self._named(columns, wanted, _squashed)
        if len(found) == 1:
            return found[0]
        choices = ", ".join(repr(self.headings[column.at]) for column in found or columns)
        raise InputError(
            f"{self.sheet.path} has {'several grade columns' if found else 'no grade column'} named {wanted!r}. "
            + (f"Choose with --column from: {choices}." if choices else "Create it, and download the file afresh.")
        )

    def _named(self, columns: list[GradeColumn], name: str, simplified: Callable[[str], str]) -> list[GradeColumn]:
        return [each for each in columns if simplified(name) in map(simplified, [self.headings[each.at], *each.titles])]

    def fill(
        self, column: GradeColumn, commas: bool, locked: Iterable[int] = (), capped: bool = False
    ) -> list[list[str]]:
        """Give the rows that get a grade, with that grade in them.

        With `commas`, the LMS reads decimal commas, so they are written if the file has any. `locked` has the lines
        whose grades the LMS will not change. With `capped`, it skips a grade above the maximum, so such a grade is cut.
        """
        job, rows, locked = self.job, self.sheet.rows, set(locked)
        owners = sorted(self._owners().items(), key=lambda owner: owner[0].line)
        ours, theirs = job.marks.max_score, self._maximum(column)
        commas = commas and any(re.fullmatch(r"\d+,\d\d?", tidy(cell)) for row in rows.values() for cell in row)
        filled, withheld, zeros, changed = [], [], [], []
        for row, student in owners:
            old, who = tidy(rows[row.line][column.at]), student.label
            if why := _reason_to_leave_out(student, row, old, row.line in locked):
                withheld.append(f"{who}{why}")
                continue
            assert student.total is not None
            grade = student.total if theirs == ours else round(student.total / ours * theirs + 1e-9, 2)
            if capped and grade > theirs:
                changed.append(f"{who}: {number(grade)} is cut to the maximum, as the LMS would skip it")
                grade = theirs
            job.filled.append(FilledGrade(student, old, grade, _is_change(old, grade)))
            if job.filled[-1].is_change:
                changed.append(f"{who}: {old} becomes {number(grade)}")
            if student.has_no_work:
                zeros.append(who)
            filled.append(rows[row.line].copy())
            filled[-1][column.at] = number(grade).replace(".", "," if commas else ".")
        scale = f"out of {number(ours)}" if theirs == ours else f"scaled from {number(ours)} to {number(theirs)} points"
        job.notes.insert(0, f"Filled {self.headings[column.at]!r} for {len(filled)} of the students, {scale}.")
        job.tell("Left out, so the LMS keeps what it has", withheld)
        job.tell("Handed in nothing, and given 0", zeros)
        job.tell("Grades that change", changed)
        return filled

    def content(self, rows: list[list[str]], keep: list[int], delimiter: str, blackboard: bool = False) -> bytes:
        """Write the header and the rows, with only the columns in `keep`.

        Whatever encoding a spreadsheet gave the file, importers expect UTF-8, or UTF-16 for Blackboard's tabs.
        """
        text, headings = io.StringIO(), [self.sheet.header[at] for at in keep]
        writer = csv.writer(text, delimiter=delimiter, quoting=csv.QUOTE_ALL if blackboard else csv.QUOTE_MINIMAL)
        exact = {_squashed(heading): heading for heading in EXACT_HEADINGS}
        writer.writerow(exact.get(_squashed(heading), heading.strip()) for heading in headings)
        writer.writerows([_harmless(row[at]) for at in keep] for row in rows)
        if blackboard:
            return f"\ufeff{text.getvalue()}".encode("utf-16-le" if delimiter == "\t" else "utf-8")
        return text.getvalue().encode("utf-8-sig" if self.sheet.encoding == "utf_8_sig" else "utf-8")

    def _maximum(self, column: GradeColumn) -> float:
        """Give the points that the column is out of."""
        job, heading = self.job, self.headings[column.at]
        if not job.marks.max_score:
            raise InputError("The assignment is worth no points, so there is nothing to export.")
        stated = self._stated_maximum(column)
        if not (maximum := job.out_of or stated):
            cause = f"Cannot scale to {column.maximum!r}, the" if column.maximum else "The file does not give the"
            raise InputError(
                f"{cause} maximum of {heading!r}. Look it up in the LMS, and give it as --out-of. "
                f"The marks here are out of {number(job.marks.max_score)}."
            )
        if job.marks.ungraded and not self._is_for_the_graded_part(stated):
            raise InputError(
                f"{heading!r} may be for the whole assignment, of which only a part is graded: "
                f"{listed(job.marks.ungraded, most=8)} not yet. Grade without --only, "
                f"or add --partial to make that part worth all {number(maximum)} points."
            )
        return maximum

    def _stated_maximum(self, column: GradeColumn) -> float | None:
        """Give the maximum that the file states, unless it could be read as either 1 or 1,000."""
        could_be_thousands = r"[1-9]\d?[,.]000" if self.sheet.delimiter == ";" else r"[1-9]\d?,000"
        return None if re.fullmatch(could_be_thousands, column.maximum) else _number(column.maximum)

    def _is_for_the_graded_part(self, stated: float | None) -> bool:
        """Tell whether staff have shown that the column is meant for only the graded exercises.

        --out-of shows that only if the file has a maximum. Otherwise it is needed anyway.
        """
        job = self.job
        is_its_own_column = job.column and stated == job.marks.max_score
        return bool(job.partial or (stated and job.out_of) or is_its_own_column)

    def _owners(self) -> dict[Row, StudentMarks]:
        """Give whose mark goes in each row, and tell staff of the students and the rows that are left over.

        The whole class is matched even for one section, so that nobody can take the row of a namesake in another.
        """
        exported = {student.student for student in self.job.marks.students}
        whole_class = [*self.job.marks.students, *self.job.in_other_sections]
        students = {student.student: student for student in whole_class}
        # Those who handed in are matched first, so that the zero of someone who did not cannot take their row.
        with_work = [student for student in whole_class if student.handed_in]
        found = self.roster.match(with_work, self.job.marks.layout)
        everyone = found if with_work == whole_class else self.roster.match(whole_class, self.job.marks.layout)

        owners = {row: students[id_] for id_, row in found.rows.items()}
        owners |= {row: students[id_] for id_, team in found.teams.items() for row in team}
        unmatched = found.unmatched | {
            id_: why for id_, why in everyone.unmatched.items() if not students[id_].handed_in
        }
        if not owners and (found.unmatched or not everyone.rows):
            examples = [f"{students[id_].label} {why}" for id_, why in unmatched.items()][:3]
            raise InputError(
                f"No work is matched to a row of {self.sheet.path}: {'; '.join(examples)}. Is it this class's file? "
                "If it has other ids, grade again with a --roster that has both kinds."
            )
        absent = set(found.absent)
        for id_, row in everyone.rows.items():
            if row in absent and not students[id_].handed_in:
                owners[row] = students[id_]

        strays = [f"{students[id_].label} {why}" for id_, why in unmatched.items() if id_ in exported]
        self.job.tell("Not matched to a row, so enter these by hand", strays)
        others = [str(row) for row in found.absent + found.doubtful if row not in owners]
        self.job.tell("In the LMS's file but not graded here, and left alone", others)
        return {row: student for row, student in owners.items() if student.student in exported}


def _require_some_work(marks: ClassMarks) -> None:
    """Refuse a class of zeros that comes from grading one assignment's download as another's."""
    handed_in = [student for student in marks.students if student.handed_in]
    if len(handed_in) > 1 and all(student.has_no_work for student in handed_in):
        raise InputError(
            f"Nobody's files hold any exercise of {marks.name}, so everyone would get 0. "
            "Check the download and --assignment, and grade again."
        )


def _reason_to_leave_out(student: StudentMarks, row: Row, old: str, is_locked: bool) -> str:
    """Give the words that follow the student's name in the list of those left out, or none if the grade may go."""
    regrade = "Grade a fresh download, with this file as --roster."
    if student.total is None:
        return ": " + textwrap.shorten(" ".join(why.partition("\n")[0] for why in student.attention), 300)
    if is_locked or old.casefold() in EXCUSED:
        return f" is {'locked' if is_locked else 'excused'} in the LMS."
    if student.has_no_work and old not in ("", "-"):
        return f" handed in nothing, and keeps the {old} that the LMS has."
    if student.has_no_work and _has_time_left(student, row):
        return " has handed in nothing yet, and has an extension that is still running."
    if _has_later_work(student, row):
        return f" handed in work on {row.submitted_text} that has not been graded. {regrade}"
    if student.penalty and row.extension_text and row.extension_text != student.listed_extension:
        return f" has a late penalty, but also an extension in this file. {regrade}"
    return ""


def _has_time_left(student: StudentMarks, row: Row) -> bool:
    return any(until and until.timestamp() > time.time() for until in (student.extended_until, row.extension))


def _has_later_work(student: StudentMarks, row: Row) -> bool:
    """Tell whether the LMS's file has a later time of submission than the work that was graded."""
    if not student.handed_in:
        return bool(row.submitted_text) and student.has_no_work
    ours, theirs = student.submitted_at, row.submitted_at
    return bool(ours and theirs and ours.tzinfo == theirs.tzinfo and theirs > ours)


def _is_change(old: str, grade: float) -> bool:
    """Tell whether a cell holds another grade. One that is no number, such as `B+` or `85%`, is another."""
    if old.casefold() in NO_GRADE:
        return False
    after_state = GRADE_AFTER_STATE.fullmatch(old)
    before = _number(after_state[1].strip() if after_state else old)
    return before is None or abs(before - grade) > 0.005


def _squashed(heading: str) -> str:
    return re.sub(r"[\s_-]", "", tidy(heading).casefold())


def _number(text: str) -> float | None:
    """Read a number, taking its last point or comma as the decimal mark."""
    parts = re.fullmatch(r"(\d[\d ,.']{0,20}?)(?:[.,](\d{1,20}))?", text, re.ASCII)
    return float(f"{re.sub('[^0-9]', '', parts[1])}.{parts[2] or 0}") if parts else None


def _harmless(cell: str) -> str:
    """Make a cell safe to open in a spreadsheet, since students choose their own names.

    The `="007"` or `'007` that keeps an id's zeros is taken off. A lone dash stays, as Moodle writes it for "none".
    """
    cell = re.sub(r"""^="(\w*)"$|^'(?=\d)""", r"\1", cell.strip())
    return cell if cell == "-" else safe_cell(cell)
