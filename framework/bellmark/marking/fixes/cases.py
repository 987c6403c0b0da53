"""The bench that tries code on an exercise's cases: a small sample for each variant, and all of them for a few."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean

from bellmark.exercise.suite import Exercise
from bellmark.marking.fixes import closeness, evidence
from bellmark.marking.fixes.bench import Estimate, Survey, Texts
from bellmark.marking.fixes.channel import CALL_WORK, Channel
from bellmark.marking.fixes.edits.clues import Clues
from bellmark.marking.fixes.scores import TEST_WORK, Check, Crash, Outcomes, Scorer
from bellmark.sandbox.variants.messages import UNFINISHED, Probe, Spot, Tried
from bellmark.values.kinds.results import Build

# The budget is enough for so many variants, but within these bounds.
LEAST_BUDGET, BUDGET_VARIANTS, MOST_BUDGET = 550_000, 4000, 6_000_000
# A sample starts with this many failing and passing checks. It may grow to so many checks, of about this much work.
FAILING_IN_SAMPLE, PASSING_IN_SAMPLE, MOST_IN_SAMPLE, SAMPLE_WORK = 4, 2, 10, 400
# A variant's steps are limited by the size of the call, and by the steps that the student's own code took.
LEAST_STEPS, STEPS_FOR_A_BYTE, TIMES_THEIR_OWN, MOST_STEPS = 150, 5, 4, 2_000_000
# The limit is multiplied by these: in a survey, for a variant that has passed its sample, and by `be_more_patient`.
SURVEY_PATIENCE, FINAL_PATIENCE, MORE_PATIENCE = 3, 50, 60
# After this many cases of a survey have hung, the rest are taken to hang too.
MOST_HANGS = 2
# How much a case counts towards the badness if handing back an argument would pass it.
TRIVIAL_WEIGHT = 0.1
# A variant is dropped if it is this many times as bad as its base. None is believed to be less than so many times.
MOST_WORSENING, MOST_BETTERING = 1.25, 0.25
NAME_ERRORS = ("NameError", "UnboundLocalError")


@dataclass
class Baseline:
    """How a surveyed version did on each check. Its variants are compared with this."""

    badness: float
    scores: dict[Check, float]
    outcomes: Outcomes
    # Cheapest first.
    failing: list[Check]
    # The checks that its variants meet first. The very first one fails.
    sample: list[Check] = field(default_factory=list)
    lines_run_in_sample: int = 0

    def score(self, check: Check) -> float:
        """A check that was not surveyed is taken to pass."""
        return self.scores.get(check, 1.0)


class CaseBench:
    guides_chains = True

    def __init__(self, exercise: Exercise, channel: Channel, has_timed_out: bool) -> None:
        self._is_random, self._observed = exercise.is_random, exercise.observed
        self._channel, self._has_timed_out = channel, has_timed_out
        self._cases = [*exercise.public, *exercise.hidden]
        self._scorer = Scorer(exercise, self._cases, channel)
        public, hidden = range(len(exercise.public)), range(len(exercise.public), len(self._cases))
        self._phases = [sorted(phase, key=channel.size_of) for phase in (public, hidden) if phase]
        self._trivial = {number for number, case in enumerate(self._cases) if closeness.is_echo(case, case.expected)}
        self._baselines: dict[Texts, Baseline] = {}
        # The steps that the student's own code took, in the cases that it finished.
        self._own_steps: dict[int, int] = {}
        # The checks that have caught a variant which passed its sample, latest first.
        self._catchers: list[Check] = []
        self._patience = 1
        # Whether any variant has run out of steps in the first check of its sample, and whether any has passed it.
        self._has_overrun = self._has_passed_first_check = False
        self.budget: float = LEAST_BUDGET

    @property
    def work(self) -> float:
        return self._channel.work

    @work.setter
    def work(self, work: float) -> None:
        self._channel.work = work

    def survey(self, texts: Texts) -> Survey | None:
        """The hidden cases are tried only if the public ones all pass."""
        is_original = not self._baselines
        outcomes: Outcomes = {}
        scores: dict[Check, float] = {}
        lines_run = 0
        for phase in self._phases:
            found, lines_in_phase = self._run_until_hung(texts, phase, is_original)
            outcomes |= found
            lines_run = max(lines_run, lines_in_phase)
            scores |= self._scorer.scores([(case,) for case in phase], outcomes)
            if self._is_random and _all_pass(scores):
                scores |= self._scorer.scores(self._checks_of(phase), outcomes)
            if not _all_pass(scores):
                break
        else:
            return None

        weights = [TRIVIAL_WEIGHT if check[0] in self._trivial else 1.0 for check in scores]
        failing = sorted((check for check in scores if scores[check] < 1), key=self._work_of)
        baseline = Baseline(1 - fmean(list(scores.values()), weights), scores, outcomes, failing)
        baseline.sample = self._sample(baseline)
        self._baselines[texts] = baseline
        if is_original:
            needed = BUDGET_VARIANTS * sum(map(self._work_of, baseline.sample))
            self.budget = self.work + min(max(needed, LEAST_BUDGET), MOST_BUDGET)
        idle_lines = sum(text.count("\n") for text in texts) - lines_run
        return Survey(baseline.badness, tuple(outcomes.values()), idle_lines, frozenset(scores.keys() - failing))

    def clues(self, texts: Texts) -> Clues:
        baseline = self._baselines[texts]
        cases = [check[0] for check in baseline.sample]
        is_failing = [baseline.score(check) < 1 for check in baseline.sample]
        sightings = self._channel.watch(texts, [Probe(case, self._limit(case)) for case in cases])
        baseline.lines_run_in_sample = len({line for sighting in sightings for line in sighting.lines})
        clues = evidence.clues_from(self._observed, sightings, is_failing)
        # The first case is noted last, so that its exception is the one that stays in the clues.
        for case, has_failed in reversed(list(zip(cases, is_failing))):
            if has_failed:
                number = baseline.outcomes[case]
                clues.hangs |= number == UNFINISHED
                outcome = self._channel.outcome(number) if number != UNFINISHED else None
                evidence.note_failure(clues, self._cases[case], outcome)
        return clues

    def estimates(self, texts: Texts, variants: Sequence[tuple[int, str]]) -> list[Estimate | None]:
        baseline = self._baselines[texts]
        probes = []
        for check in baseline.sample:
            gave_answer = baseline.score(check) > closeness.HANG
            probes += [self._probe(case, stop_at_exception=gave_answer) for case in check]
        estimates = []
        for (piece, text), tried in zip(variants, self._channel.run(texts, variants, probes)):
            estimate = self._estimate(baseline, tried.outcomes)
            if estimate and not estimate.passes:
                estimate = self._with_progress(estimate, baseline, tried, piece, texts[piece], text)
            estimates.append(estimate)
        return estimates

    def passes(self, texts: Texts, base: Texts) -> bool:
        """Try the checks that are likeliest to fail first, in requests that grow."""
        baseline = self._baselines[base]
        every_check = [check for phase in self._phases for check in self._checks_of(phase)]
        checks = list(dict.fromkeys([*self._catchers, *baseline.failing, *every_check]))
        size, growth = 6, 4
        if self._is_random:  # such a check is slow, so none is repeated or made in vain
            checks, size, growth = [check for check in checks if check not in baseline.sample], 1, 1
        while checks:
            if catcher := self._first_failing(texts, checks[:size]):
                self._remember(catcher, baseline)
                return False
            checks, size = checks[size:], size * growth
        return True

    def lines_run(self, texts: Texts) -> set[Spot] | None:
        probes = [Probe(case, self._limit(case, FINAL_PATIENCE)) for case in range(len(self._cases))]
        sightings = self._channel.watch(texts, probes)
        return {line for sighting in sightings for line in sighting.lines} if sightings else None

    def be_more_patient(self) -> bool:
        """Code that stops early does not show how long right code runs. If no variant came near, that may be long."""
        may_be_long = any(_may_mean_long_work(value) for case in self._cases for value in case.args.values())
        if self._has_passed_first_check or not self._has_overrun or not may_be_long:
            return False
        self._patience = MORE_PATIENCE
        self.budget += LEAST_BUDGET
        return True

    def _run_until_hung(self, texts: Texts, cases: list[int], is_original: bool) -> tuple[Outcomes, int]:
        """Run the cases until too many have hung. Return their outcomes, and how many lines ran."""
        outcomes: Outcomes = {}
        lines_run = 0
        is_known_to_end = is_original and not self._has_timed_out
        for _ in range(MOST_HANGS):
            pending = [case for case in cases if case not in outcomes]
            if not pending:
                break
            limits = [MOST_STEPS if is_known_to_end else self._limit(case, SURVEY_PATIENCE) for case in pending]
            tried = self._channel.run_one(texts, list(map(Probe, pending, limits)))
            outcomes.update(zip(pending, tried.outcomes))
            lines_run = max(lines_run, tried.lines_run)
            if is_original:
                ended = zip(pending, tried.outcomes, tried.steps)
                self._own_steps |= {case: steps for case, number, steps in ended if number != UNFINISHED}
        if UNFINISHED in outcomes.values():
            outcomes |= {case: UNFINISHED for case in cases if case not in outcomes}
        return outcomes, lines_run

    def _checks_of(self, phase: list[int]) -> list[Check]:
        """Return checks that cover each case of a phase once."""
        if not self._is_random:
            return [(case,) for case in phase]
        groups: dict[str, list[int]] = {}
        for case in phase:
            groups.setdefault(self._cases[case].group, []).append(case)
        return list(map(tuple, groups.values()))

    def _sample(self, baseline: Baseline) -> list[Check]:
        """Choose a few cheap checks of several sizes. The smallest cases alone would let any constant through."""
        if all(baseline.outcomes[check[0]] == UNFINISHED for check in baseline.failing):
            failing = baseline.failing[:MOST_HANGS]
        else:
            telling = [check for check in baseline.failing if check[0] not in self._trivial]
            failing = _spread(telling or baseline.failing, FAILING_IN_SAMPLE)
        passing = sorted((check for check in baseline.scores if baseline.scores[check] == 1), key=self._work_of)
        passing = _spread(passing[len(passing) // 4 :], PASSING_IN_SAMPLE)

        middling, cheapest = failing[len(failing) // 2], baseline.failing[0]
        sample = [middling if self._work_of(middling) < SAMPLE_WORK else cheapest]
        for check in [*failing, cheapest, *passing]:
            if check not in sample and sum(map(self._work_of, [*sample, check])) < SAMPLE_WORK:
                sample.append(check)
        return sample

    def _remember(self, catcher: Check, baseline: Baseline) -> None:
        """Try a check that has caught one variant early for the next ones."""
        self._catchers = [catcher, *(check for check in self._catchers if check != catcher)]
        has_room = len(baseline.sample) < MOST_IN_SAMPLE and self._work_of(catcher) < SAMPLE_WORK
        if has_room and catcher not in baseline.sample:
            baseline.sample.append(catcher)

    def _estimate(self, baseline: Baseline, numbers: list[int]) -> Estimate | None:
        """Estimate a variant's badness, supposing that the other checks change as those of the sample do."""
        self._has_overrun |= UNFINISHED in numbers[:1]
        # How much the score has moved in each check that was failing, and in each that was passing.
        where_failing: list[float] = []
        where_passing: list[float] = []
        start, passes, has_changed = 0, True, False
        for check in baseline.sample:
            found = tuple(numbers[start : start + len(check)])
            if len(found) < len(check):
                return None
            start += len(check)
            score, before = self._scorer.score(check, found), baseline.score(check)
            self._has_passed_first_check |= score == 1 and check is baseline.sample[0]
            passes &= score == 1
            if before < 1:
                where_failing.append(score - before)
                has_changed |= found[0] != baseline.outcomes[check[0]]
            else:
                where_passing.append(score - before)
        share = len(baseline.failing) / len(baseline.scores)
        badness = baseline.badness - share * fmean(where_failing) - (1 - share) * fmean(where_passing or [0])
        shows_promise = has_changed and badness <= baseline.badness * MOST_WORSENING
        if not passes and not shows_promise:
            return None
        return Estimate(max(badness, baseline.badness * MOST_BETTERING), tuple(numbers), passes)

    def _with_progress(
        self, estimate: Estimate, baseline: Baseline, tried: Tried, piece: int, old: str, new: str
    ) -> Estimate | None:
        """Add how much further a variant runs than its base. `old` and `new` are the texts of the edited piece."""
        before = self._scorer.crash(baseline.outcomes[baseline.sample[0][0]])
        now = self._scorer.crash(tried.outcomes[0])
        has_other_fault = before is not None and (now is None or now.exception != before.exception)
        # An edit that crashes is wrong, unless it has mended a name and so let another fault of its line show.
        has_mended_name = has_other_fault and before is not None and before.exception in NAME_ERRORS
        if now and _is_at_edit(now, piece, old, new) and not has_mended_name:
            return None
        added_lines = new.count("\n") - old.count("\n")
        more_idle = added_lines + baseline.lines_run_in_sample - tried.lines_run
        gets_further = more_idle < 0 or (more_idle == 0 and has_other_fault)
        return estimate._replace(more_idle_lines=more_idle, clears_crash=before is not None and gets_further)

    def _first_failing(self, texts: Texts, checks: list[Check]) -> Check | None:
        cases = [case for check in checks for case in check]
        probes = [self._probe(case, stop_at_exception=True, patience=FINAL_PATIENCE) for case in cases]
        outcomes = dict(zip(cases, self._channel.run_one(texts, probes).outcomes))
        return next((check for check in checks if self._scorer.scores([check], outcomes).get(check, 0) < 1), None)

    def _probe(self, case: int, stop_at_exception: bool, patience: int = 1) -> Probe:
        return Probe(case, self._limit(case, patience), stop_at_exception and not self._cases[case].raises)

    def _limit(self, case: int, patience: int = 1) -> int:
        """Return the most steps that a variant may take in a case."""
        by_size = (LEAST_STEPS + STEPS_FOR_A_BYTE * self._channel.size_of(case)) * (self._cases[case].call.repeats or 1)
        by_their_own = TIMES_THEIR_OWN * self._own_steps.get(case, 0)
        return min(max(by_size * patience * self._patience, by_their_own), MOST_STEPS)

    def _work_of(self, check: Check) -> float:
        steps = sum(self._own_steps.get(case, 0) + self._channel.size_of(case) for case in check)
        return CALL_WORK * len(check) + steps * self._channel.step_work + (TEST_WORK if self._is_random else 0)


def _all_pass(scores: dict[Check, float]) -> bool:
    return all(score == 1 for score in scores.values())


def _is_at_edit(crash: Crash, piece: int, old: str, new: str) -> bool:
    """Say whether a crash is on a line that the new text of a piece has, and the old text has not."""
    crash_piece, line = crash.spot
    lines = new.split("\n")
    return crash_piece == piece and 0 < line <= len(lines) and lines[line - 1] not in old.split("\n")


def _may_mean_long_work(argument: object) -> bool:
    """Say whether a small argument can ask for many steps, as a count, a precision or a world can."""
    return isinstance(argument, float | Build) or (isinstance(argument, int) and argument > 50)


def _spread(checks: list[Check], count: int) -> list[Check]:
    """Pick evenly from the cheaper two thirds."""
    if len(checks) <= count:
        return checks
    reach = max(len(checks) * 2 // 3, count)
    return [checks[position * reach // count] for position in range(count)]
