"""What the TA's commands print: what needs a look, whose marks moved, and the tables."""

import statistics
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from tabulate import tabulate

from bellmark.gradebook.grading.start import RunReport
from bellmark.gradebook.lateness import Lateness, local_time
from bellmark.gradebook.marks import ClassMarks
from bellmark.gradebook.records import Override
from bellmark.text import counted, listed, number, one_line

# A larger class gets the table of exercises alone.
MOST_ROWS = 30
MOST_NAMES = 300
WIDTH = 100


def summary(outcome: RunReport) -> str:
    """Give what `grade` prints when the marks are out."""
    marks = outcome.marks
    sections = [
        grouped("In the download, but nobody's work", ((why, path) for path, why in marks.ignored.items())),
        grouped("Missing", _missing(marks)),
        grouped("Marks that moved", _moves(outcome)),
        grouped("Needs a person", _needs_a_person(marks, but_for=outcome.errors)),
        grouped("Lost marks to a package that is not allowed", _packages(marks)),
        suspect_cases(marks),
        grouped("Grader errors", ((why, student) for why, hit in outcome.errors.items() for student in hit)),
        _students(marks) if len(marks.students) <= MOST_ROWS else "",
        _exercises(marks),
        _closing(outcome),
    ]
    return "\n\n".join(filter(None, sections))


def _missing(marks: ClassMarks) -> Iterator[tuple[str, str]]:
    for student in marks.students:
        if student.has_no_work and not student.concerns:
            why = "None of the exercises is in what was handed in." if student.handed_in else "Nothing was handed in."
            yield why, student.student


def _needs_a_person(marks: ClassMarks, but_for: Iterable[str] = ()) -> Iterator[tuple[str, str]]:
    """Give each concern with its student. `but_for` are the texts of grader errors that are listed apart."""
    listed_apart = tuple(but_for)
    for student in marks.students:
        yield from ((why, student.student) for why in student.attention if not why.endswith(listed_apart))


def overridden(marks: ClassMarks, made: list[tuple[str, Override]]) -> str:
    """Give what `override` prints: the machine's mark, the new mark and the new total for each override."""
    students = {student.student: student for student in marks.students}
    rows = [["student", "name", "exercise", "machine", "now", "total"]]
    for id_, override in made:
        student, name = students[id_], override.exercise
        result = student.result_of(name)
        machine = shown(result.score) if result else ""
        rows.append([id_, student.name, name, machine, shown(student.marks[name]), shown(student.total)])
    return table(rows, left=(0, 1, 2)) if made else "The table has no new marks in it."


def policy_in_force(marks: ClassMarks) -> str:
    """Give what `policy` prints."""
    policy, students = marks.policy, marks.students

    def local(moment: datetime) -> str:
        return f"{local_time(policy, moment):%Y-%m-%d %H:%M:%S} {policy.zone or 'UTC'}"

    deadline, penalty = "No deadline.", "No late penalty."
    if policy.deadline:
        deadline = f"Deadline: {local(policy.deadline)}, with {policy.grace_minutes:g} minutes' grace."
    if policy.late_penalty:
        penalty = f"Late penalty: {policy.late_penalty:g}% for each 24 hours begun, at most {policy.max_penalty:g}%."
    late = [(_penalty(s.late), s.student) for s in students if s.late.days]
    extensions = [(local(until), student) for student, until in policy.extensions.items()]
    extensions += [(f"{s.listed_extension}, from the roster", s.student) for s in students if s.listed_extension]
    history = [
        [f"{o.at:%Y-%m-%d %H:%M}", s.student, o.exercise, _decided(o), o.author, o.reason]
        for s in students
        for o in s.history
    ]
    sections = [
        history and table([["at (UTC)", "student", "exercise", "override", "by", "reason"], *history], range(6)),
        grouped("Late", late),
        grouped("Extensions", extensions),
        grouped("Needs a person", _needs_a_person(marks)),
        f"{deadline}\n{penalty}",
        _exercises(marks),
    ]
    return "\n\n".join(section for section in sections if section)


def _penalty(late: Lateness) -> str:
    return f"{counted(late.days, 'day')}, {late.percent:g}% off{', if you confirm it' if late.doubt else ''}"


def _decided(override: Override) -> str:
    return "withdrawn" if override.points is None else f"{number(override.points)} of {number(override.out_of)}"


def table(rows: Sequence[Sequence[str]], left: Iterable[int] = (0,)) -> str:
    """Lay out rows, of which the first is the heading. Columns are aligned right, except those in `left`."""
    header, *cells = [list(map(one_line, row)) for row in rows]
    sides = ["left" if at in left else "right" for at in range(len(header))]
    return tabulate(cells, header, disable_numparse=True, colalign=sides)


def shown(mark: float | None) -> str:
    return number(mark, 2, none="none")


def grouped(title: str, pairs: Iterable[tuple[str, str]]) -> str:
    """List pairs of a reason and a name under a title: each reason once, with all of its names."""
    groups: dict[str, list[str]] = defaultdict(list)
    for why, name in pairs:
        groups[why].append(name)
    lines = [f"{title} ({len({name for names in groups.values() for name in names})}):"]
    for why, names in groups.items():
        who = listed(names, MOST_NAMES) if len(names) > MOST_NAMES else ", ".join(names)
        text = one_line(f"{who}: {' '.join(why.split())}")
        lines += textwrap.wrap(text, WIDTH, initial_indent="  ", subsequent_indent="    ", break_on_hyphens=False)
    return "\n".join(lines) if groups else ""


def _packages(marks: ClassMarks) -> Iterator[tuple[str, str]]:
    for package, students in marks.lost_to_packages().items():
        advice = f"{package}. To allow it, install it, add it to `packages:` in the assignment's file, and grade again."
        yield from ((advice, student.student) for student in students)


def suspect_cases(marks: ClassMarks) -> str:
    """Warn of each kind of generated input on which alone a twentieth of the class fails, and at least two."""
    results = [result for student in marks.students for result in student.result.exercises]
    counts = Counter((result.name, result.precondition) for result in results if result.precondition)
    return "\n".join(
        one_line(f"{count} students fail {name} only on inputs that this would rule out: requires={precondition}")
        + "\n  If the task allows those inputs, they are a fair test and the marks are right: change nothing."
        + "\n  Only if it never meant them, add that to its @exercise and grade again. Nobody is then tested on them."
        + "\n  If it has a `requires` already, list both: requires=[the old one, the new one]"
        for (name, precondition), count in counts.most_common()
        if count >= max(2, len(marks.students) / 20)
    )


def _moves(outcome: RunReport) -> Iterator[tuple[str, str]]:
    """Say how each student's marks differ from those before the run."""
    for student in outcome.marks.students:
        if student.student in outcome.before:
            total, marks = outcome.before[student.student]
            moved = [name for name in student.marks if name in marks and marks[name] != student.marks[name]]
            moves = [f"{name} {shown(marks[name])} -> {shown(student.marks[name])}" for name in moved]
            if moves or total != student.total:
                yield ", ".join(moves) or f"total {shown(total)} -> {shown(student.total)}", student.student


def _students(marks: ClassMarks) -> str:
    names = [exercise.name for exercise in marks.counted]
    columns = names if sum(len(name) + 2 for name in names) < WIDTH else []
    rows = [[s.student[:60], *(shown(s.marks[name]) for name in columns), shown(s.total)] for s in marks.students]
    return table([["student", *columns, "total"], *rows])


def _exercises(marks: ClassMarks) -> str:
    rows = [["exercise", "points", "mean", "passed", "commonest mistake"]]
    handed_in = [student for student in marks.students if student.handed_in]
    for at, exercise in enumerate(marks.exercises):
        results = [student.result.exercises[at] for student in handed_in if exercise.file]
        results = [result for result in results if result.score is not None]
        mistakes = Counter(result.mistake for result in results if result.mistake).most_common(1)
        points = "dropped" if exercise.dropped else shown(exercise.points)
        mean = _mean(student.marks[exercise.name] for student in handed_in)
        passed = f"{sum(result.status == 'passed' for result in results)}/{len(results)}" if results else ""
        rows.append([exercise.name, points, mean, passed, "".join(f"{name} ({count})" for name, count in mistakes)])
    rows.append(["total", shown(marks.max_score), _mean(student.total for student in handed_in), "", ""])
    return table(rows, left=(0, 4))


def _mean(marks: Iterable[float | None]) -> str:
    numbers = [mark for mark in marks if mark is not None]
    return f"{statistics.fmean(numbers):.1f}" if numbers else ""


def _closing(outcome: RunReport) -> str:
    marks = outcome.marks
    waiting = sum(student.total is None for student in marks.students)
    counts = f"{counted(len(marks.students), 'student')}, {outcome.graded} graded in this run"
    counts += f", {waiting} without a total" if waiting else ""
    unconfirmed = sum(student.total is not None and student.is_unconfirmed for student in marks.students)
    counts += f", {unconfirmed} to be confirmed" if unconfirmed else ""
    still = " No mark moved." if outcome.before and not any(_moves(outcome)) else ""
    return one_line(f"{marks.name}: {counts}.{still} The marks are in {marks.folder / 'grades.csv'}.")
