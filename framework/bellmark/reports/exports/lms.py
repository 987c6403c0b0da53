"""What each LMS's importer asks of a file."""

import re

from bellmark.errors import InputError
from bellmark.intake.roster.spreadsheet import tidy
from bellmark.reports.exports.job import ExportJob
from bellmark.reports.exports.upload import GradeColumn, Upload

# Canvas finds these by their position.
CANVAS_IDENTITY = "Student|LastName|FirstName|ID|SIS User ID|SIS Login ID|Integration ID|Root Account|Section"
CANVAS_TOTAL = re.compile(r"(?i)(current|final|override) (score|grade|points|status)$")
MOODLE_NOT_POINTS = re.compile(r"(?i)^((course|category) total|last downloaded)|\((percentage|letter|feedback)\)$")
MOODLE_GRADE = "Grade|Mark|Bewertung|Note|Calificación|Cijfer|Valutazione|Nota"
MOODLE_TEXTS = r".*(feedback|comment|komment|coment|online.?text|texteingabe|texte en ligne|texto en línea).*"


def canvas(job: ExportJob) -> bytes:
    file = Upload(job)
    file.require("canvas" in file.roster.columns and file.find("Section"), "Canvas's: it lacks ID or Section")
    identity = [at for heading in CANVAS_IDENTITY.split("|") for at in file.find(heading)]
    possible = [row for row in file.sheet.rows.values() if tidy(row[identity[0]]).casefold() == "points possible"][:1]
    columns = []
    for at, heading in enumerate(file.headings):
        titled = re.fullmatch(r"(.*) \((\d+)\)", heading)
        if at not in identity and heading and not CANVAS_TOTAL.search(heading):
            maximum = tidy(possible[0][at]) if possible else ""
            columns.append(GradeColumn(at, list(titled.groups()) if titled else [], maximum))
    column = file.choose(columns)
    delimiter = ";" if file.sheet.delimiter == ";" else ","
    rows = file.fill(column, commas=delimiter == ";")
    return file.content(possible + rows, [*identity, column.at], delimiter)


def moodle(job: ExportJob) -> bytes:
    file = Upload(job)
    rows, keep = _worksheet(file) if "moodle" in file.roster.columns else _moodle_gradebook(file)
    if file.sheet.delimiter != ",":
        job.notes.insert(1, f"In Moodle, choose the separator {'Tab' if file.sheet.delimiter.isspace() else ';'}")
    return file.content(rows, keep, file.sheet.delimiter)


def _worksheet(file: Upload) -> tuple[list[list[str]], list[int]]:
    """Fill an assignment's grading worksheet. Its feedback column is left out, as a blank there erases feedback."""
    job, rows = file.job, file.sheet.rows
    named = file.find(re.escape(job.column)) if job.column else []
    grades = named or file.find(MOODLE_GRADE)
    file.require(grades, "a grading worksheet: it has no Grade column, and --column names none")
    if file.find("Identifier"):
        file.require(file.find(r"Last modified \((grade|mark)\)"), "a whole worksheet: it lacks Last modified (grade)")
    if file.find("Scale"):
        raise InputError(f"{job.gradebook} is graded on a scale. Set the assignment's grade type to Point.")
    first = rows[file.roster.rows[0].line]
    maximum = "".join(tidy(first[at]) for at in file.find(r".*(max|máx|bestwert).*")[:1])
    changeable = file.find("(Grade|Mark) can be changed|Bewertung kann geändert werden|La note peut être modifiée")
    locked = [line for line, row in rows.items() for at in changeable if tidy(row[at]).lower() in ("no", "nein", "non")]
    texts = file.find(MOODLE_TEXTS)
    filled = file.fill(GradeColumn(grades[0], [], maximum), commas=True, locked=locked, capped=True)
    return filled, [at for at, heading in enumerate(file.headings) if heading and at not in texts]


def _moodle_gradebook(file: Upload) -> tuple[list[list[str]], list[int]]:
    """Fill an export of the whole course's grades. Give the rows, and the columns to keep."""
    known = file.roster.columns
    file.require({"id", "any", "username", "email"} & set(known), "Moodle's: it has no ID number, username or email")
    identity = sorted(file.identity | set(file.find("Institution|Department")))
    columns = []
    for at, heading in enumerate(file.headings):
        if at not in identity and heading and not MOODLE_NOT_POINTS.search(heading):
            title = re.sub(r" \([^()]*\)$", "", heading)
            columns.append(GradeColumn(at, [title, title.partition(": ")[2], heading.partition(": ")[2]]))
    column = file.choose(columns)
    return file.fill(column, commas=True), [*identity, column.at]


def blackboard(job: ExportJob) -> bytes:
    file = Upload(job)
    file.require("username" in file.roster.columns, "Blackboard's: it has no Username column")
    columns = [
        GradeColumn(at, [found[1], found[3]], found[2] or "")
        for at, heading in enumerate(file.headings)
        if (found := re.fullmatch(r"(.*?) ?(?:\[([^][]*)\])? ?\|(\d+)", heading))
    ]
    column = file.choose(columns)
    if re.search(r"(?i)up to|percentage|letter|text|complete", column.maximum):
        raise InputError(f"{file.headings[column.at]!r} is calculated or not shown as a score, so it cannot be filled.")
    column = column._replace(maximum="".join(re.findall(r"\d[\d.,]*", column.maximum)[:1]))
    rows = file.fill(column, commas=True)
    keep = [*sorted(file.identity | set(file.find("Last Access|Availability|Child Course ID"))), column.at]
    # Blackboard reads a .xls file as separated by tabs, and a .csv file as separated by commas.
    delimiter = {".xls": "\t", ".csv": ","}.get(job.to.suffix.lower(), "\t" if file.sheet.delimiter == "\t" else ",")
    return file.content(rows, keep, delimiter, blackboard=True)


def brightspace(job: ExportJob) -> bytes:
    file = Upload(job)
    identity = file.find("Org ?Defined ?Id|Username")
    file.require(identity, "Brightspace's: it has no OrgDefinedId or Username column")
    columns = [
        GradeColumn(at, [found[1]], "".join(re.findall(r"(?i)Max ?Points: ?([\d.,]+)", heading)))
        for at, heading in enumerate(file.headings)
        if (found := re.fullmatch(r"(?i)(.*) Points Grade( ?<.*>)?", heading))
    ]
    column = file.choose(columns)
    rows = [[*row[: len(file.headings)], "#"] for row in file.fill(column, commas=False)]
    file.sheet.header.append("End-of-Line Indicator")
    delimiter = "\t" if file.sheet.delimiter == "\t" and job.to.suffix.lower() != ".csv" else ","
    return file.content(rows, [*identity, column.at, len(file.headings)], delimiter)
