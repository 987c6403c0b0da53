"""What the commands for reviewing a class print."""

from collections import Counter
from pathlib import Path

from bellmark.gradebook.groups import answer_groups, without_repeats
from bellmark.gradebook.marks import ClassMarks
from bellmark.gradebook.records import StaffChange
from bellmark.gradebook.term import Term
from bellmark.reports.summary import grouped, table
from bellmark.text import counted, listed, number, one_line


def rubric_table(marks: ClassMarks) -> str:
    uses = Counter(item for student in marks.students for each in student.overrides.values() for item in each.items)
    rows = [
        [str(key), exercise.name, item.worth(exercise.points).signed_points, str(uses[key]), item.text]
        for exercise in marks.exercises
        for key, item in marks.policy.rubric.items()
        if item.exercise == exercise.name
    ]
    header = ["item", "exercise", "points", "students", "text"]
    return table([header, *rows], left=(1, 4)) if rows else "There are no items yet. Add one with --add."


def groups_table(marks: ClassMarks) -> str:
    rows = [
        [group.tag, group.likeness, str(group.marked), listed([s.student for s in group.students], most=8)]
        for group in without_repeats(answer_groups(marks))
    ]
    header = ["group", "same", "marked", "students"]
    return table([header, *rows], left=(0, 1, 3)) if rows else "No code has failed, so there are no groups."


def history_table(changes: list[StaffChange]) -> str:
    rows = [
        [str(change.number), f"{change.at:%Y-%m-%d %H:%M}", change.author, change.summary]
        for change in reversed(changes)
    ]
    header = ["change", "at (UTC)", "by", "what"]
    return table([header, *rows], left=(1, 2, 3)) if rows else "Nobody has changed anything yet."


def term_summary(term: Term, to: Path) -> str:
    workings = [(student.student, working) for student in term.students for working in student.workings]
    absent = [(f"{w.part.name} does not have them.", who) for who, w in workings if not (w.student or w.why)]
    waiting = [(f"{w.part.name}: {w.why}", who) for who, w in workings if w.why]
    counts = f"{counted(len(term.students), 'student')}, {counted(len(term.parts), 'assignment')}"
    sections = [
        grouped("Given 0 for an assignment", absent),
        grouped("No total until a person acts", waiting),
        one_line(f"Wrote {to}: {counts}, out of {number(term.max_score)}."),
    ]
    return "\n\n".join(filter(None, sections))
