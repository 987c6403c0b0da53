"""What the TA's commands print: what needs a look, whose marks moved, and the tables."""

import statistics
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime

from bellmark.gradebook.grading import Outcome
from bellmark.gradebook.lateness import zone_of
from bellmark.gradebook.marks import ClassMarks, StudentMarks
from bellmark.gradebook.records import Override
from bellmark.text import number, one_line

# A larger class gets the table of exercises alone.
MOST_ROWS = 30
MOST_NAMES = 300
WIDTH = 100


def summary(outcome: Outcome) -> str:
    marks, students = outcome.marks, outcome.marks.students
    sections = [
        _grouped("In the download, but nobody's work", ((why, path) for path, why in marks.ignored.items())),
        _grouped("Missing", (("Nothing was handed in.", s.student) for s in students if _is_missing(s))),
        _grouped("Marks that moved", _moves(outcome)),
        _grouped(
            "Needs a person",
            ((why, s.student) for s in students for why in s.attention if not why.endswith(tuple(outcome.errors))),
        ),
        _grouped("Grader errors", ((why, student) for why, hit in outcome.errors.items() for student in hit)),
        _students(marks) if len(students) <= MOST_ROWS else "",
        _exercises(marks),
        _closing(outcome),
    ]
    return "\n\n".join(filter(None, sections))


def overridden(marks: ClassMarks, made: list[tuple[str, Override]]) -> str:
    students = {student.student: student for student in marks.students}
    rows = [["student", "name", "exercise", "machine", "now", "total"]]
    for id_, override in made:
        student, name = students[id_], override.exercise
        machine = "".join(shown(result.score) for result in student.result.exercises if result.name == name)
        rows.append([id_, student.name, name, machine, shown(student.marks[name]), shown(student.total)])
    return table(rows, left=(0, 1, 2)) if made else "The table has no marks in it."


def policy_in_force(marks: ClassMarks) -> str:
    policy, students = marks.policy, marks.students

    def local(moment: datetime) -> str:
        return f"{moment.astimezone(zone_of(policy.zone or 'Z')):%Y-%m-%d %H:%M:%S} {policy.zone or 'UTC'}"

    rules = [
        f"Deadline: {local(policy.deadline)}, with {policy.grace_minutes:g} minutes' grace."
        if policy.deadline
        else "No deadline.",
        f"Late penalty: {policy.late_penalty:g}% for each 24 hours begun, at most {policy.max_penalty:g}%."
        if policy.late_penalty
        else "No late penalty.",
    ]
    late = [
        (f"{s.late.days} day{'s' * (s.late.days > 1)}, {s.late.percent:g}% off", s.student)
        for s in students
        if s.late.days
    ]
    history = [
        [f"{o.at:%Y-%m-%d %H:%M}", s.student, o.exercise, _decided(o), o.author, o.reason]
        for s in students
        for o in s.history
    ]
    sections = [
        history and table([["at (UTC)", "student", "exercise", "override", "by", "reason"], *history], range(6)),
        _grouped("Late", late),
        _grouped("Extensions", ((local(until), student) for student, until in policy.extensions.items())),
        _grouped("Needs a person", ((why, s.student) for s in students for why in s.attention)),
        "\n".join(rules),
        _exercises(marks),
    ]
    return "\n\n".join(section for section in sections if section)


def _decided(override: Override) -> str:
    return "withdrawn" if override.points is None else f"{number(override.points)} of {number(override.out_of)}"


def table(rows: Sequence[Sequence[str]], left: Iterable[int] = (0,)) -> str:
    """Under a heading row, with all but the `left` columns set to the right."""
    cells = [list(map(one_line, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells)]
    cells.insert(1, ["-" * width for width in widths])
    lines = ("  ".join(f"{cell:{'<' if i in left else '>'}{widths[i]}}" for i, cell in enumerate(row)) for row in cells)
    return "\n".join(line.rstrip() for line in lines)


def shown(mark: float | None) -> str:
    return "none" if mark is None else number(round(mark, 2))


def _is_missing(student: StudentMarks) -> bool:
    return not student.handed_in and not student.attention and not student.overrides


def _grouped(title: str, pairs: Iterable[tuple[str, str]]) -> str:
    """Each reason once, with those to whom it applies."""
    groups: dict[str, list[str]] = defaultdict(list)
    for why, name in pairs:
        groups[why].append(name)
    lines = [f"{title} ({len({name for names in groups.values() for name in names})}):"]
    for why, names in groups.items():
        listed = ", ".join(names[:MOST_NAMES]) + f" and {len(names) - MOST_NAMES} more" * (len(names) > MOST_NAMES)
        text = one_line(f"{listed}: {why}")
        lines += textwrap.wrap(text, WIDTH, initial_indent="  ", subsequent_indent="    ", break_on_hyphens=False)
    return "\n".join(lines) if groups else ""


def _moves(outcome: Outcome) -> Iterator[tuple[str, str]]:
    for student in outcome.marks.students:
        if student.student in outcome.before:
            total, marks = outcome.before[student.student]
            moves = [_move(name, marks, now) for name, now in student.marks.items() if marks.get(name, now) != now]
            if moves or total != student.total:
                yield ", ".join(moves) or f"total {shown(total)} -> {shown(student.total)}", student.student


def _move(name: str, before: Mapping[str, float | None], now: float | None) -> str:
    return f"{name} {shown(before[name])} -> {shown(now)}"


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
        mistakes = Counter(result.mistake for result in results if result.mistake).most_common(1)
        rows.append(
            [
                exercise.name,
                "dropped" if exercise.dropped else shown(exercise.points),
                _mean(student.marks[exercise.name] for student in handed_in),
                f"{sum(result.status == 'passed' for result in results)}/{len(results)}" if results else "",
                "".join(f"{name} ({count})" for name, count in mistakes),
            ]
        )
    rows.append(["total", shown(marks.max_score), _mean(student.total for student in handed_in), "", ""])
    return table(rows, left=(0, 4))


def _mean(marks: Iterable[float | None]) -> str:
    numbers = [mark for mark in marks if mark is not None]
    return f"{statistics.fmean(numbers):.1f}" if numbers else ""


def _closing(outcome: Outcome) -> str:
    marks, count = outcome.marks, len(outcome.marks.students)
    waiting = sum(student.total is None for student in marks.students)
    counts = f"{count} student{'s' * (count != 1)}, {outcome.graded} graded in this run"
    counts += f", {waiting} without a total" * bool(waiting)
    still = " No mark moved." if outcome.before and not any(_moves(outcome)) else ""
    return one_line(f"{marks.name}: {counts}.{still} The marks are in {marks.folder / 'grades.csv'}.")
