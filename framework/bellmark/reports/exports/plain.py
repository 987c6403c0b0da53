"""The formats that need nothing but the gradebook."""

import ast
import shlex
from collections.abc import Iterator

from msgspec.structs import replace

from bellmark.gradebook.escaping import Cell, FileNames, csv_text
from bellmark.gradebook.marks import stored_files
from bellmark.intake.submission import Submission
from bellmark.marking.result import ExerciseResult
from bellmark.parsing import statements
from bellmark.reports.exports.job import ExportJob
from bellmark.reports.junit import junit as junit_xml

# JPlag refuses base code with fewer tokens than this. Such stubs are too short to count as a match anyway.
JPLAG_SHORTEST_MATCH = 12
# How many tokens JPlag makes of some kinds of syntax. A block has one for each end.
JPLAG_TOKENS = {ast.FunctionDef: 2, ast.ClassDef: 2, ast.Assign: 1, ast.Return: 1, ast.Raise: 1, ast.Call: 1}


def table(job: ExportJob) -> str:
    marks = job.marks
    names = [exercise.name for exercise in marks.counted]
    rows: list[list[Cell]] = [["student", "name", "total", "max_score", *names, "late_days", "late_penalty", "state"]]
    for s in marks.students:
        state = "marked" if s.handed_in else "missing"
        if s.total is None:
            state = "to be confirmed" if s.is_unconfirmed else "no mark yet"
        scores = [s.marks[name] for name in names]
        lateness = [None, None] if s.late.doubt else [s.late.days, s.penalty]
        rows.append([s.student, s.name, s.total, marks.max_score, *scores, *lateness, state])
    if marks.sections:
        for row, section in zip(rows, ["section", *(s.section for s in marks.students)]):
            row.append(section)
    job.tell("No total until a person acts", [s.student for s in marks.students if s.total is None])
    return csv_text(rows)


def junit(job: ExportJob) -> bytes:
    """Write JUnit XML of the final marks, so an override decides whether a case passes."""
    points = {exercise.name: exercise.points for exercise in job.marks.counted}

    def final(result: ExerciseResult, score: float | None) -> ExerciseResult:
        status = result.status
        if score is not None and score >= points[result.name]:
            status = "passed"
        elif score is not None and (status == "passed" or result.score is None):
            status = "failed"
        return replace(result, status=status, score=score, max_score=points[result.name])

    return junit_xml(
        replace(s.result, exercises=[final(e, s.marks[e.name]) for e in s.result.exercises if e.name in points])
        for s in job.marks.students
    )


def similarity(job: ExportJob) -> Iterator[tuple[str, bytes]]:
    """Give a flat folder of Python files for each student, and one of the stubs, as JPlag and MOSS both read them."""
    for name, text in job.marks.stubs.items():
        yield f"base/{name.replace('/', '.')}", text.encode()
    folders, without_code = FileNames(), []
    # A group's work is written once, or its members would match each other.
    written: set[tuple[str, str]] = set()
    with stored_files(job.marks.folder) as files_of:
        for student in job.marks.students:
            work = files_of(student.student) or Submission(student.student)
            code = {name: content for name, content in work.files.items() if name.endswith(".py")}
            if not code:
                if student.handed_in:
                    without_code.append(student.student)
                continue
            if student.group:
                if (student.group, work.digest()) in written:
                    continue
                written.add((student.group, work.digest()))
            folder, names = folders.new(_without_spaces(student.stem)), FileNames()
            for name, content in code.items():
                stem = names.new(_without_spaces(name.removesuffix(".py").replace("/", ".")))
                yield f"submissions/{folder}/{stem}.py", content
    has_base = sum(map(_least_jplag_tokens, job.marks.stubs.values())) >= JPLAG_SHORTEST_MATCH
    job.notes += [
        f"In {shlex.quote(str(job.to))}, run one of:",
        f"  java -jar jplag.jar -l python3 {'-bc base ' if has_base else ''}submissions",
        "  moss -l python -d $(printf -- '-b %s ' base/*.py) submissions/*/*.py",
    ]
    job.tell("No Python code to compare", without_code)


def _without_spaces(name: str) -> str:
    """Replace spaces, since MOSS's protocol ends a file's name at the first one."""
    return "_".join(name.split())


def _least_jplag_tokens(code: str) -> int:
    trees = (statement for statement in statements(code, "stub") if isinstance(statement, ast.AST))
    return sum(JPLAG_TOKENS.get(type(node), 0) for tree in trees for node in ast.walk(tree))
