"""Reads a roster: a list of ids, a table under the usual headings, or an LMS's gradebook file."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from pathlib import Path

from bellmark.errors import InputError
from bellmark.intake.roster.matching import Matching, match
from bellmark.intake.roster.row import ID_KINDS, Identity, Row
from bellmark.intake.roster.spreadsheet import Sheet, read_sheet, tidy
from bellmark.intake.roster.times import end_of, has_clock, read_times

# Patterns for a heading in lower case, without spaces or punctuation.
HEADINGS = {
    "id": r"(student|sis|sisuser|university|campus|matriculation|registration|roll|candidate)(id)?(number|no|nr|id)"
    r"|sid|uid|idnumber|orgdefinedid|matrikel(nummer|nr)|idnummer|numérodidentification|númerodeid",
    "any": r"id|userid|(roster)?identifier|identifiant|identificador",
    "canvas": r"canvas(user)?id",
    "username": r"user(name)?|(sis)?login(id|name)?|netid|github(username|login)?|anmeldename|benutzername",
    "email": r"(student)?e?mail(address|adresse)?|adressedecourriel|courriel|direccióndecorreo",
    "name": r"(student|full|display)?name|vollständigername|nomcomplet|nombrecompleto",
    "student": r"students?",
    "first": r"(first|given|fore)names?|first|vorname|prénom|nombre",
    "last": r"(last|family|sur)name|last|nachname|nom(defamille)?|apellidos?",
    "group": r"(group|team)(name)?|gruppe|groupe|grupo",
    "time": r"submitted(at|on|time|date)?|submission(time|date|datetime|timestamp)|(date|time)submitted|timestamp"
    r"|time|handedin(at)?|lastmodifiedsubmission|zuletztgeändertabgabe|dernièremodificationtravailremis"
    r"|últimamodificaciónentrega",
    "extension": r"(deadline)?exten(sion|ded)(granted)?(until|to|days|(due)?date|deadline)?",
    "due": r"(new|own|individual|personal)?(deadline|due(date|at)?)|fälligkeitsdatum|datelimite|fechadeentrega",
}
PARTICIPANT = re.compile(r"(?i)(?:participante?|teilnehmer(?:/in|:in)?|deelnemer|partecipante)[ _]?(\d+)")
# These are not among HEADINGS: they identify nobody, and an LMS's gradebook may have a grade under such a heading.
SECTION = re.compile(r"(?i)((course|class|lab|discussion|tutorial)[ _-]?)?sections?([ _-]?(name|id|code|number))?")
SECTION_BY_ANOTHER_NAME = re.compile(r"(?i)(tutorial|recitation|lab|seminar)[ _-]?group|tutorial|recitation|cohort")
STATUS = re.compile(r"(?i)(submission )?status|statut|estado|stato")
EXTENDED = re.compile(r"(?i)\bexten(sion|ded)\b")
NO_EXTENSION = ("", "no", "n", "none", "false", "0")


@dataclass
class Roster:
    """The rows of a roster, with what its columns hold."""

    rows: list[Row]
    # The positions of the columns, by what they hold: a key of HEADINGS, or "moodle".
    columns: dict[str, list[int]]
    warnings: list[str] = field(default_factory=list)

    def match(self, people: Iterable[Identity], layout: str = "") -> Matching:
        """Match the whole class at once, such as a download's entries. `layout` names that download's layout."""
        return match(self.rows, people, layout)


def read_roster(path: Path) -> Roster:
    return timed_roster_of(read_sheet(path, meaning))


def timed_roster_of(sheet: Sheet) -> Roster:
    """Read who is listed, with the times of submission and the extensions."""
    roster = roster_of(sheet)
    _read_times(sheet, roster)
    _read_extensions(sheet, roster)
    _read_sections(sheet, roster)
    return roster


@lru_cache(1024)
def meaning(heading: str) -> str | None:
    """Give the key of HEADINGS that a heading stands for, if any."""
    key = re.sub(r"[\W_]", "", tidy(heading).casefold())
    return next((kind for kind, pattern in HEADINGS.items() if re.fullmatch(pattern, key)), None)


def roster_of(sheet: Sheet) -> Roster:
    """Read who is listed, without any times."""
    columns = _columns(sheet) if sheet.header else {"any": [0]}
    lines = sheet.rows if sheet.header else _plain_list(sheet)
    rows = [_row(line, cells, columns) for line, cells in lines.items()]
    if "canvas" in columns:  # its gradebook has one row that is no student
        rows = [row for row in rows if row.name.casefold() != "points possible"]
    rows = [row for row in rows if row.student]
    if not rows:
        raise InputError(f"{sheet.path} lists no students. It needs a column such as id, username, email or name.")
    return Roster(rows, columns)


def _row(line: int, cells: list[str], columns: dict[str, list[int]]) -> Row:
    texts = {kind: [text for i in places if (text := _plain(cells[i]))] for kind, places in columns.items()}
    texts["moodle"] = [found[1] for text in texts.get("moodle", []) if (found := PARTICIPANT.fullmatch(text))]

    def first_of(kind: str) -> str:
        return next(iter(texts.get(kind, [])), "")

    ids = [(kind, text) for kind in ID_KINDS for text in texts.get(kind, [])]
    name, surname = _name_and_surname(first_of("first"), first_of("last"), first_of("name"))
    return Row(line, ids, name, surname, first_of("group"))


def _name_and_surname(first: str, last: str, name: str) -> tuple[str, str]:
    """Give a whole name, given name first, and the surname if it is known, from whichever columns a roster has."""
    if first and not last:
        if first not in name:  # beside a column of given names, one headed "name" holds the surnames
            name, last = "", name
    elif not last and name.count(",") == 1:
        last, first = map(str.strip, name.split(","))
    return f"{first} {last}" if first and last else name or last or first, last


def _plain(cell: str) -> str:
    """Tidy a cell, and drop Brightspace's `#` and the `'` or `="..."` that keeps a spreadsheet from dropping zeros."""
    text = re.sub(r"""^="(.*)"$|^#|^'(?=[\d=+@-])""", r"\1", tidy(cell)).strip()
    return "" if text.casefold() in ("-", "n/a") else text


def _columns(sheet: Sheet) -> dict[str, list[int]]:
    """Give the positions of the columns, by what they hold."""
    kinds = [meaning(heading) for heading in sheet.header]
    headings = [tidy(heading).casefold() for heading in sheet.header]
    has_canvas_heading = any(each in headings for each in ("sis user id", "sis login id", "student", "lastname"))
    from_canvas = has_canvas_heading and "id" in headings and "section" in headings
    columns: dict[str, list[int]] = {}
    for at, kind in enumerate(kinds):
        cells = [text for row in sheet.rows.values() if (text := tidy(row[at]))] if kind else []
        if kind == "student":
            with_several_words = [text for text in cells if " " in text or "," in text]
            kind = "name" if from_canvas or len(with_several_words) > len(cells) / 2 else "any"
        elif from_canvas and headings[at] == "id":
            kind = "canvas"
        elif kind == "any" and any(map(PARTICIPANT.fullmatch, cells)):
            kind = "moodle"
        if kind:
            columns.setdefault(kind, []).append(at)
    return columns


def _plain_list(sheet: Sheet) -> dict[int, list[str]]:
    """Give the rows of a list that has no header, without its comments and title. Ids have no spaces, and titles do."""
    rows = {line: [cell for cell in row if tidy(cell)] for line, row in sheet.rows.items()}
    rows = {line: row for line, row in rows.items() if not row[0].startswith("# ")}
    with_spaces = [line for line, row in rows.items() if " " in tidy(" ".join(row))]
    are_title = len(with_spaces) < len(rows) and with_spaces == list(rows)[: len(with_spaces)]
    if are_title:
        rows = dict(list(rows.items())[len(with_spaces) :])
    for line, row in rows.items():
        if len(row) > 1:
            raise InputError(
                f"{sheet.path} has several columns (line {line}) but no heading that says who a student is. "
                "Head a column id, username, email or name."
            )
    return rows


def _read_times(sheet: Sheet, roster: Roster) -> None:
    """Give each row its time of submission. Of a student's several rows, as a form writes them, the latest counts."""
    if "time" not in roster.columns:
        return
    texts = _texts(sheet, roster, roster.columns["time"][0])
    times, faults = read_times(texts)
    if faults:
        line, why = next(iter(faults.items()))
        error = (
            f"{sheet.path}, line {line}: cannot read the time {texts[line]!r} ({why}). "
            "Write it like 2027-02-03 18:04, or 2027-02-03 18:04 -08:00."
        )
        if "moodle" not in roster.columns:
            raise InputError(error)
        # A Moodle worksheet's times are in the site's language. It is still a good roster without them.
        roster.warnings.append(f"{error} Under a late penalty, such students wait for you.")
    for row, line in _latest_lines(roster, texts, times):
        row.submitted_at, row.submitted_text = times.get(line), texts[line]
        row.is_day_only = not has_clock(texts[line])


def _read_extensions(sheet: Sheet, roster: Roster) -> None:
    """Give each row its student's own deadline: the latest that any column has."""
    columns = _extension_columns(sheet, roster)
    for row in roster.rows:
        row.extension_text = "" if columns else None
    for column in columns:
        texts = {line: text for line, text in column.items() if text.casefold() not in NO_EXTENSION}
        times = {line: end_of(time, texts[line]) for line, time in read_times(texts)[0].items()}
        for row, line in _latest_lines(roster, texts, times):
            if not row.extension_text or _order(times.get(line)) > _order(row.extension):
                row.extension, row.extension_text = times.get(line), texts[line]


def _extension_columns(sheet: Sheet, roster: Roster) -> list[dict[int, str]]:
    """Give the texts, by line, of each column that may hold students' own deadlines."""
    columns = [_texts(sheet, roster, at) for at in roster.columns.get("extension", [])]
    for at in roster.columns.get("due", []):
        texts = _texts(sheet, roster, at)
        is_the_class_deadline = len(texts) == len(roster.rows) > 1 and len(set(texts.values())) == 1
        columns.append({} if is_the_class_deadline else texts)
    for at, heading in enumerate(sheet.header):
        if not STATUS.fullmatch(tidy(heading)):
            continue
        statuses = _texts(sheet, roster, at)
        if "moodle" not in roster.columns:  # in a Moodle worksheet, the word for an extension may be in any language
            statuses = {line: status for line, status in statuses.items() if EXTENDED.search(status)}
        if statuses:
            columns.append({line: _extension_in(status) for line, status in statuses.items()})
    return columns


def _read_sections(sheet: Sheet, roster: Roster) -> None:
    """Give each row its student's section. Several rows give `A and B`, as Canvas writes two sections."""
    headings = list(map(tidy, sheet.header))
    patterns = SECTION, SECTION_BY_ANOTHER_NAME
    places = [at for pattern in patterns for at, heading in enumerate(headings) if pattern.fullmatch(heading)]
    if not places:
        return
    texts = _texts(sheet, roster, places[0])
    sections: dict[object, set[str]] = {}
    for row in roster.rows:
        own = sections.setdefault(row.identity, set())
        if row.line in texts:
            own.add(texts[row.line])
    for row in roster.rows:
        row.section = " and ".join(sorted(sections[row.identity]))


def _extension_in(status: str) -> str:
    """Take the date from a status such as Moodle's `Submitted for grading - Extension granted until: DATE`."""
    for part in status.split(" - "):
        if EXTENDED.search(part) or (has_clock(part) and re.search(r"\d{4}", part)):
            return re.sub(r"^\D*:|(?i:^\D*(until|to)\b)", "", part).strip() or part
    return ""


def _texts(sheet: Sheet, roster: Roster, at: int) -> dict[int, str]:
    """Give a column's cells that are not empty, by line."""
    return {row.line: text for row in roster.rows if (text := _plain(sheet.rows[row.line][at]))}


def _latest_lines(roster: Roster, texts: dict[int, str], times: dict[int, datetime]) -> list[tuple[Row, int]]:
    """Pair each row with the line that has its student's latest time."""
    filled = sorted((row for row in roster.rows if row.line in texts), key=lambda row: _order(times.get(row.line)))
    latest = {row.identity: row.line for row in filled}
    return [(row, latest[row.identity]) for row in roster.rows if row.identity in latest]


def _order(time: datetime | None) -> float:
    """Give a key for sorting times. One that could not be read comes last, since it may be the latest."""
    return time.timestamp() if time else math.inf
