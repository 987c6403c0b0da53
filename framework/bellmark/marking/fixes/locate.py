"""Finds where one student's failures come from. Every command that points at a line comes through here."""

import contextlib
import functools
import sys
import threading
import traceback
from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from bellmark.exercise.suite import Exercise, Suite
from bellmark.intake.submission import Submission
from bellmark.marking.engine import mark
from bellmark.marking.feedback import paragraphs
from bellmark.marking.fixes import wording
from bellmark.marking.fixes.bench import Bench, Texts
from bellmark.marking.fixes.cases import CaseBench
from bellmark.marking.fixes.channel import Channel
from bellmark.marking.fixes.code import Piece, pieces_of, reached, replacements_for
from bellmark.marking.fixes.edits.borrowed import Suggestions
from bellmark.marking.fixes.edits.outline import Outline
from bellmark.marking.fixes.edits.proposals import Proposer
from bellmark.marking.fixes.finding import Finding
from bellmark.marking.fixes.record import fixed_files
from bellmark.marking.fixes.search import Fixes, Search
from bellmark.marking.result import ExerciseResult
from bellmark.marking.rules import broken_rules
from bellmark.marking.runner import Runner
from bellmark.parsing import tree_of
from bellmark.sandbox.box import Sandbox
from bellmark.sandbox.variants.messages import Layout, Probe, Sighting
from bellmark.text import clean

# A small limit on memory soon stops a variant that fills it. With large libraries, the exercise's own limit applies.
MEMORY_MB = 96
# The work of marking a fix in the ordinary way: when it passes or breaks a rule, and when it fails a case.
CONFIRMING_WORK, REFUSING_WORK = 20_000, 100_000
# The most steps of the failing call that are watched, and of one that is known to hang.
WATCHED_STEPS, HANGING_STEPS = 200_000, 60_000
# Larger functions and classes are not edited.
MOST_CHARACTERS = 20_000


def findings(
    suite: Suite,
    submission: Submission,
    sandbox: Sandbox,
    results: Sequence[ExerciseResult],
    names: Sequence[str],
    references: Mapping[str, str] | None = None,
    stop: threading.Event | None = None,
) -> Iterator[tuple[str, Finding]]:
    """Search for the faults of the exercises `names`, in turn, until `stop` is set.

    `references` has the text of each one's solution, where that is at hand.
    """
    by_name = {result.name: result for result in results}
    passed = suite.named([result.name for result in results if result.status == "passed"])
    earlier: list[Finding] = []
    for exercise in suite.named(names):
        locator = Locator(suite, exercise, submission, sandbox, passed, stop or threading.Event())
        try:
            finding = locator.find(by_name[exercise.name], (references or {}).get(exercise.name), earlier)
        except (RecursionError, MemoryError):  # the code is nested too deeply to be edited
            finding = Finding()
        except Exception:
            if sandbox.closed:
                raise
            print(f"No line was found in {exercise.name}: {clean(traceback.format_exc(-3))}", file=sys.stderr)
            finding = Finding()
        if finding.located and finding not in earlier:
            earlier.append(finding)
        yield exercise.name, Finding(fix=finding.fix) if suite.reveal == "nothing" else finding


class Locator:
    """Finds the fault of one exercise in one submission."""

    def __init__(
        self,
        suite: Suite,
        exercise: Exercise,
        submission: Submission,
        sandbox: Sandbox,
        passed: list[Exercise],
        stop: threading.Event,
    ) -> None:
        """`passed` are the student's right exercises, which a fix must leave right."""
        self._suite, self._exercise, self._sandbox, self._passed = suite, exercise, sandbox, passed
        self._runner = Runner(suite, submission, sandbox)
        self._work, self._stop = self._runner.own, stop

    @functools.cached_property
    def _pieces(self) -> list[Piece]:
        return pieces_of(self._work.files, self._work.home(self._exercise), _names_of(self._exercise))

    @functools.cached_property
    def _outlines(self) -> dict[int, Outline]:
        """Outline the pieces that may be at fault: those that the exercise uses and the student wrote."""
        stubs, right = self._suite.stubs.values(), {exercise.name for exercise in self._passed if not exercise.tests}
        found = {}
        for number in reached(self._pieces, _names_of(self._exercise)):
            piece = self._pieces[number]
            is_trusted = piece.name in right or any(piece.text in stub for stub in stubs)
            is_variable = bool(self._exercise.tests) and not piece.name  # any guess at its value might pass
            if is_trusted or is_variable or len(piece.text) > MOST_CHARACTERS:
                continue
            if tree := tree_of(piece.text):
                found[number] = Outline(piece.text, tree)
        return found

    def find(self, result: ExerciseResult, reference: str | None, earlier: list[Finding]) -> Finding:
        """Search for a fix, and word what was found. A fix in `earlier`, of another exercise, is tried first."""
        if not self._outlines:
            return Finding()
        if shared := next(filter(self._also_fixes_this, earlier), None):
            return shared
        fixes = self._search(result, reference)
        finding = self._of_fixes(fixes) if fixes else Finding()
        if self._stop.is_set():
            return Finding()
        has_timed_out = result.status == "timed_out"
        needs_more = has_timed_out or not finding.located
        if needs_more and result.case is not None and not self._exercise.tests:
            return self._with_what_was_seen(finding, result.case, has_timed_out)
        return finding

    def _also_fixes_this(self, finding: Finding) -> bool:
        assert finding.fix
        used = [self._pieces[number] for number in self._outlines]
        is_used = any(piece.holds(finding.file or "", finding.line or 0) for piece in used)
        return is_used and self._passes(fixed_files(self._work.files, finding.fix.replacements), [self._exercise])

    def _search(self, result: ExerciseResult, reference: str | None) -> Fixes | None:
        functions = [piece.name for piece in self._pieces if piece.name]
        proposer = Proposer(functions, self._suggestions(reference) if reference else None)
        texts = tuple(piece.text for piece in self._pieces)
        with self._bench(result) as bench:
            confirm = functools.partial(self._confirm, bench)
            return Search(bench, proposer, texts, list(self._outlines), confirm, self._stop).run()

    @contextlib.contextmanager
    def _bench(self, result: ExerciseResult) -> Iterator[Bench]:
        if not self._exercise.tests:
            with self._channel(self._exercise) as channel:
                yield CaseBench(self._exercise, channel, has_timed_out=result.status in ("timed_out", "out_of_memory"))
            return
        from bellmark.marking.fixes.tested import TestsBench
        from bellmark.marking.tests.running import TestRunner

        def runner_for(texts: Texts) -> TestRunner:
            work = replace(self._work, files=fixed_files(self._work.files, replacements_for(self._pieces, texts)))
            return TestRunner(self._suite, Runner(self._suite, work, self._sandbox), self._sandbox)

        yield TestsBench(self._exercise, result, self._pieces, self._outlines, runner_for)

    def _suggestions(self, reference: str) -> Suggestions:
        wanted = _names_of(self._exercise)
        pieces = pieces_of({"reference.py": reference.encode()}, "reference.py", wanted)
        texts = [pieces[number].text for number in reached(pieces, wanted)]
        outlines = [Outline(text, tree) for text in texts if (tree := tree_of(text))]
        return Suggestions(outlines, list(self._outlines.values()))

    def _channel(self, exercise: Exercise) -> Channel:
        has_large_libraries = exercise.libraries or self._suite.packages != ["numpy"]
        memory_mb = exercise.limits.memory_mb if has_large_libraries else min(exercise.limits.memory_mb, MEMORY_MB)
        start = functools.partial(self._sandbox.child, self._runner.with_given.files, memory_mb)
        layout = Layout(self._runner.target(exercise), [piece.module for piece in self._pieces])
        uses_arrays = any(word in piece.text for piece in self._pieces for word in ("numpy", "pandas", "torch"))
        return Channel(start, layout, [*exercise.public, *exercise.hidden], uses_arrays)

    def _confirm(self, bench: Bench, texts: Texts) -> bool:
        """Mark the fixed files as any others are, for this exercise and for the right ones that share their code."""
        replacements = replacements_for(self._pieces, texts)
        files = fixed_files(self._work.files, replacements)
        if self._exercise.rules and broken_rules(self._suite, self._exercise, replace(self._work, files=files)):
            bench.work += CONFIRMING_WORK
            return False
        changed = [piece for piece, text in zip(self._pieces, texts) if piece.text != text]
        is_confirmed = self._passes(files, [self._exercise, *(e for e in self._passed if self._uses_any(e, changed))])
        bench.work += CONFIRMING_WORK if is_confirmed else REFUSING_WORK
        return is_confirmed

    def _uses_any(self, exercise: Exercise, changed: list[Piece]) -> bool:
        """Say whether another exercise may run any of the changed pieces."""
        home = self._work.home(exercise)
        if home != self._work.home(self._exercise):
            return any(piece.module.encode() in self._work.files.get(home, b"") for piece in changed)
        return any(self._pieces[number] in changed for number in reached(self._pieces, _names_of(exercise)))

    def _passes(self, files: dict[str, bytes], exercises: list[Exercise]) -> bool:
        suite = self._suite.only([exercise.name for exercise in exercises])
        result = mark(suite, replace(self._work, files=files), self._sandbox)
        return all(each.status == "passed" for each in result.exercises)

    def _of_fixes(self, fixes: Fixes) -> Finding:
        best = fixes.best
        variables = {name for outline in self._outlines.values() for name in outline.variables}
        fix = wording.record_of(self._work.files, replacements_for(self._pieces, best.texts), variables)
        if fixes.is_workaround:
            return Finding(fix=fix)
        pointers = wording.pointers_of(self._pieces, best)
        rivals = [wording.pointers_of(self._pieces, other)[0] for other in fixes.rivals]
        noun = "test" if self._exercise.tests else "case"
        passing = f"every {noun}" if self._exercise.hidden else f"every public {noun}"
        text = wording.of_fix(self._work, pointers, rivals, passing)
        if self._suite.reveal == "fix" and not any(step.edit.is_borrowed for step in best.steps):
            text = paragraphs(text, wording.of_diff(fix))
        return Finding(text, pointers[0].file, pointers[0].line, True, fix)

    def _with_what_was_seen(self, finding: Finding, case: int, has_timed_out: bool) -> Finding:
        """Add the loop that the shown call hangs in and, if there is no fix, its variables."""
        sighting = self._watched(case, HANGING_STEPS if has_timed_out else WATCHED_STEPS)
        if not sighting:
            return finding
        loop = wording.loop_of(self._pieces, sighting) if has_timed_out else None
        about_loop = wording.of_loop(self._work, loop) if loop else ""
        if finding.located:
            return finding._replace(text=paragraphs(about_loop, finding.text))
        text = paragraphs(about_loop, wording.of_variables(self._work, self._pieces, sighting))
        if loop:
            return finding._replace(text=text, file=loop.file, line=loop.line)
        return finding._replace(text=text)

    def _watched(self, case: int, steps: int) -> Sighting | None:
        """Run one public case in a child of its own, which has seen no hidden case and no edit."""
        with self._channel(replace(self._exercise, hidden=[])) as channel:
            sightings = channel.watch([piece.text for piece in self._pieces], [Probe(case, steps)], with_values=True)
        return sightings[0] if sightings else None


def _names_of(exercise: Exercise) -> list[str] | None:
    """Give the student's names that an exercise calls, or None for a whole program."""
    if exercise.tests:
        return exercise.answers
    return None if exercise.observed.form == "program" else [exercise.name]
