"""One result as text for a terminal: a line for each exercise, the progress, then a failure in full."""

import os
import re
import shutil
import sys
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

import click

from bellmark.marking.result import SETTLED, UNMARKED, ExerciseResult, Result, earned


class Look(NamedTuple):
    symbol: str
    # For a terminal that has only ASCII.
    plain_symbol: str
    colour: str | None


PASSED = Look("✓", "+", "green")
FAILED = Look("✗", "x", "red")
WAITING = Look("·", "-", None)
DOUBTFUL = Look("?", "?", "yellow")
# By status. Any other is a failure.
LOOKS = {"passed": PASSED, "not_started": WAITING, "missing": WAITING, "unchecked": DOUBTFUL}
LOOKS |= dict.fromkeys(UNMARKED, DOUBTFUL)
# Code, values and tracebacks must stay as they are, to be pasted.
VERBATIM = re.compile(r"\s|Expected:|Got:")
ARGUMENT = re.compile(r" {8}\w+=.*,$")
UNDERLINE = re.compile(r" {4,}\^+$")


class Screen:
    """What standard output can show. A pipe gets no colour, and no line breaks that were not in the text."""

    def __init__(self) -> None:
        self.is_terminal = sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
        self.colour = not os.environ.get("NO_COLOR") and (self.is_terminal or bool(os.environ.get("FORCE_COLOR")))
        self.unicode = (sys.stdout.encoding or "").lower().startswith("utf")

    @property
    def width(self) -> int:
        return min(max(shutil.get_terminal_size().columns, 20), 100) if self.is_terminal else 80

    def style(self, text: str, colour: str | None = None, bold: bool = False) -> str:
        return click.style(text, fg=colour, bold=bold or None) if self.colour and (colour or bold) else text

    def show(self, *blocks: str) -> None:
        click.echo("\n\n".join(filter(None, blocks)), sys.stdout, color=self.colour or self.is_terminal)

    def status(self, text: str = "") -> None:
        """Show a temporary line, which the next one replaces."""
        if self.is_terminal:
            click.echo(f"\r\x1b[K{text[: self.width - 1]}", sys.stdout, nl=False, color=True)

    def prose(self, text: str) -> str:
        """Wrap the sentences of a text to the terminal's width, and leave its code as it is."""
        if not self.is_terminal:
            return text
        fill = textwrap.TextWrapper(self.width, break_long_words=False, break_on_hyphens=False).fill
        lines = [""]
        for line in text.split("\n"):
            # A call's arguments share lines, so that the advice above them stays on the screen.
            joined = f"{lines[-1]} {line.strip()}"
            if ARGUMENT.match(line) and ARGUMENT.match(lines[-1]) and len(joined) <= self.width:
                lines[-1] = joined
            elif UNDERLINE.match(line):
                lines[-1:] = _cropped(lines[-1], line, self.width)
            else:
                lines.append(line if VERBATIM.match(line) else fill(line))
        return "\n".join(lines[1:])

    def overview(self, result: Result, most: int | None = None, around: str | None = None) -> str:
        """Give a line for each exercise or, with `most`, for only so many near the exercise `around`."""
        rows = result.exercises
        name_width, score_width = max(len(row.name) for row in rows), max(len(_score(row)) for row in rows)
        is_narrow = len(f"x {'':{name_width}}  {'':{score_width}}  out of memory") > self.width
        lines = []
        for row in _window(rows, most, around):
            look, score = LOOKS.get(row.status, FAILED), _score(row)
            symbol = self.style(look.symbol if self.unicode else look.plain_symbol, look.colour, True)
            if is_narrow:
                lines.append(f"{symbol} {row.name}  {score}")
            else:
                lines.append(f"{symbol} {row.name:{name_width}}  {score:>{score_width}}  {row.state}")
        return "\n".join(lines)

    def progress(self, result: Result) -> str:
        """Give a bar, if there is room for it, and how many exercises have passed."""
        statuses = [row.status for row in result.exercises if row.status != "unchecked"]
        passed, total = statuses.count("passed"), len(statuses)
        if not total:
            return ""
        text = f"{passed} of {total} passed, {earned(result, 'no total yet')}. Only the public cases ran."
        length = min(18, self.width - len(text) - 3)
        if length < 6:
            return self.prose(text)
        full, empty = "█░" if self.unicode else "#."
        done = length * passed // total
        return f"[{self.style(full * done, 'green')}{empty * (length - done)}] {text}"

    def failure(self, exercise: ExerciseResult, place: str, more: str = "") -> str:
        """Give an exercise's feedback in full, under a rule with its name and the place to look."""
        rule = "─" if self.unicode else "-"
        title = f"{rule * 2} {exercise.name}: {exercise.state} ".ljust(self.width, rule)
        heading = [self.style(title, LOOKS.get(exercise.status, FAILED).colour, True), self.style(place, "cyan")]
        return "\n\n".join(filter(None, ["\n".join(heading).rstrip(), self.prose(exercise.feedback), self.prose(more)]))

    def notes(self, result: Result, shown: Sequence[ExerciseResult] = ()) -> str:
        """Give the notes on how the work was read, and on exercises that passed, unless `shown` has them already."""
        lines = [f"Note: {note}" for note in result.notes]
        lines += [line for row in result.exercises if row.status in SETTLED for line in row.feedback.splitlines()]
        told = {line for row in shown for line in row.feedback.splitlines()}
        return self.prose("\n".join(line for line in dict.fromkeys(lines) if line not in told))


def first_to_fix(exercises: Sequence[ExerciseResult]) -> ExerciseResult | None:
    """Give the first exercise that the student has tried and not passed, or else the first not yet tried."""
    unfinished = [exercise for exercise in exercises if exercise.status not in SETTLED]
    return min(unfinished, key=lambda exercise: LOOKS.get(exercise.status) == WAITING, default=None)


def _window(rows: list[ExerciseResult], most: int | None, around: str | None) -> list[ExerciseResult]:
    if not most:
        return rows
    middle = [row.name for row in rows].index(around) if around else 0
    start = max(min(middle - most // 2, len(rows) - most), 0)
    return rows[start : start + most]


def _cropped(code: str, marks: str, width: int) -> list[str]:
    """Cut a line of code around its underlined part, since the marks would not follow it if it wrapped."""
    if len(code) <= width:
        return [code, marks]
    cut = marks.index("^") - width // 3
    if len(marks) > width - len(" ...") and cut > len("    ... "):
        code, marks = f"    ... {code[cut:]}", f"        {marks[cut:]}"
    return [code if len(code) <= width else f"{code[: width - 4]} ...", marks[:width]]


def _score(exercise: ExerciseResult) -> str:
    if exercise.status == "unchecked":
        return "-"
    return f"{'?' if exercise.score is None else f'{exercise.score:g}'}/{exercise.max_score:g}"
