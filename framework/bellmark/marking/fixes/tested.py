"""Tries code on an exercise's own tests. Each try takes two processes, so only the likeliest single edits get one."""

import ast
from collections.abc import Callable, Iterator, Mapping, Sequence

from bellmark.cases.case import Case, Outcome
from bellmark.exercise.suite import Exercise
from bellmark.marking.fixes.bench import Estimate, Survey, Texts
from bellmark.marking.fixes.code import Piece
from bellmark.marking.fixes.edits.clues import Clues
from bellmark.marking.fixes.edits.outline import Outline, last_line
from bellmark.marking.result import ExerciseResult
from bellmark.marking.tests.running import TestRunner
from bellmark.parsing.names import FUNCTIONS, WORD
from bellmark.sandbox.variants.messages import Spot

TRY_WORK, MOST_TRIES = 30_000, 100
# CPU seconds for the first test of a variant. Steps cannot be counted across the tests' boundary.
SECONDS = 0.3
# The cost that is added in a function that the failing test does not mention, directly or through others.
UNMENTIONED = 2.0


class TestsBench:
    guides_chains = False

    def __init__(
        self,
        exercise: Exercise,
        result: ExerciseResult,
        pieces: Sequence[Piece],
        outlines: Mapping[int, Outline],
        runner_for: Callable[[Texts], TestRunner],
    ) -> None:
        self._exercise, self._result, self._pieces, self._outlines = exercise, result, pieces, outlines
        self._runner_for = runner_for
        # The tests that a variant meets first.
        self._first: list[Case] = exercise.hidden if result.case is None else [exercise.public[result.case]]
        self.work, self.budget = 0.0, float(TRY_WORK * MOST_TRIES)

    def survey(self, texts: Texts) -> Survey:
        return Survey(1.0)

    def clues(self, texts: Texts) -> Clues:
        outcome = self._failure(texts)
        told = str(outcome.value or "")
        clues = Clues(dict(self._suspects(told)), returns_none="None" in told, prints_count="capsys" in told)
        clues.hangs = self._result.status == "timed_out"
        if raised := outcome.raised:
            places = (self._spot(frame.file, frame.line) for frame in reversed(raised.frames))
            clues.note_exception(raised, next(filter(None, places), None))
        return clues

    def estimates(self, texts: Texts, variants: Sequence[tuple[int, str]]) -> list[Estimate | None]:
        piece, text = variants[0]
        self.work += TRY_WORK
        runner = self._runner_for((*texts[:piece], text, *texts[piece + 1 :]))
        is_right = runner.all_pass(self._exercise, self._first, self._seconds(self._first))
        return [Estimate(1.0, passes=True) if is_right else None]

    def passes(self, texts: Texts, base: Texts) -> bool:
        self.work += TRY_WORK
        phases = [cases for cases in (self._exercise.public, self._exercise.hidden) if cases]
        return all(self._runner_for(texts).all_pass(self._exercise, cases, self._seconds(cases)) for cases in phases)

    def lines_run(self, texts: Texts) -> None:
        return None

    def be_more_patient(self) -> bool:
        return False

    def _seconds(self, cases: Sequence[Case]) -> float:
        return min(SECONDS * len(cases) ** 0.5, self._exercise.limits.seconds)

    def _failure(self, texts: Texts) -> Outcome:
        """Run the failing test again, unless it is known not to end."""
        if self._result.status not in ("failed", "crashed"):
            return Outcome()
        with self._runner_for(texts).groups(self._exercise) as groups:
            outcomes = groups.run(self._first).outcomes.values()
        return next((outcome for outcome in outcomes if outcome.value is not True), Outcome())

    def _suspects(self, explanation: str) -> Iterator[tuple[Spot, float]]:
        """Give each line a cost by whether the failing test mentions its function, since no line is traced."""
        functions = [
            (piece, outline, node)
            for piece, outline in self._outlines.items()
            for node in outline.statements
            if isinstance(node, (*FUNCTIONS, ast.ClassDef))
        ]
        mentioned = {"__init__", *WORD.findall(explanation)}
        for _ in range(3):
            used = [
                outline.source(node)
                for _, outline, node in functions
                if node.name in mentioned and isinstance(node, FUNCTIONS)
            ]
            mentioned.update(*map(WORD.findall, used))
        for piece, _, node in functions:
            is_mentioned = node.name in mentioned or node.name.startswith("__")
            for line in range(node.lineno, last_line(node) + 1):
                yield (piece, line), 0.0 if is_mentioned else UNMENTIONED

    def _spot(self, file: str, line: int) -> Spot | None:
        found = (number for number, piece in enumerate(self._pieces) if piece.holds(file, line))
        return next(((number, line - self._pieces[number].line + 1) for number in found), None)
