"""What the student is told. Only public cases come here; of hidden ones, only their groups' names."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bellmark.cases.case import Case, Frame, Outcome, Raised
from bellmark.cases.observed import arguments_of
from bellmark.cases.source import case_source
from bellmark.exercise.suite import Exercise, KnownMistake
from bellmark.intake.submission import Submission
from bellmark.judges.draws import Unlikely
from bellmark.marking.diagnose import CHANGES_ARGUMENTS, common_trait
from bellmark.marking.verdict import Changed, Crashed, Verdict
from bellmark.sandbox.protocol import Fault
from bellmark.sandbox.session import Accident
from bellmark.text import clean, listed
from bellmark.values import wire
from bellmark.values.kinds.printouts import Printout
from bellmark.values.kinds.results import Parts
from bellmark.values.place import ANSWER
from bellmark.values.show import source
from bellmark.values.wrong import Wrong

# The most characters that are shown of one argument.
MOST_SHOWN = 1500
# Matches a quoted text, so as to pass over it, or else captures a number with many decimals.
LONG_DECIMAL = re.compile(r"""'[^'\n]*'|"[^"\n]*"|(?<![\w.])(\d+\.\d{7,}(?:e[-+]?\d+)?)""")
ADVICE = {
    "EOFError": "There is no keyboard when your code is checked: take values from the arguments, not from input().",
    "SystemExit": "Exiting ends the whole program. Return a value, or raise an exception, instead.",
    "RecursionError": "The recursion is too deep. Check that every call moves towards a base case, or use a loop.",
    "MemoryError": "It ran out of memory. Look for a list or array that grows without end, or is far too large.",
    "ModuleNotFoundError": "Only the standard library, your own files and the assignment's packages can be imported.",
    "PermissionError": "Your code may use only the files in its own folder, and no network or other programs.",
    "timed_out": "Look for a loop whose condition never becomes false, a call of sleep, or far more work than needed.",
}


def paragraphs(*parts: str | None) -> str:
    return clean("\n\n".join(part for part in parts if part))


class Oddness(NamedTuple):
    """The ways in which a failure makes a poor example, most important first. Lower is better."""

    may_be_chance: bool
    only_changes_an_argument: bool
    must_raise: bool
    has_empty_argument: bool
    # How many failures are of another kind.
    others: int


def best_example(verdict: Verdict) -> int:
    """Choose the failure that teaches most: the smallest of the ordinary cases that fail in the usual way."""
    certain = set(verdict.certain)
    manners = Counter(map(type, verdict.failures.values()))

    def oddness(i: int) -> Oddness:
        case, wrong = verdict.cases[i], verdict.failures[i]
        is_trivial = any(trait.endswith("` is empty") for trait in case.traits)
        others = len(verdict.failures) - manners[type(wrong)]
        return Oddness(i not in certain, isinstance(wrong, Changed), bool(case.raises), is_trivial, others)

    def size(i: int) -> int:
        # What a world recorded counts too: a short call can run for long.
        call = case_source("function", "", "", verdict.cases[i].call, 2000)
        return len(call) + len(source(verdict.outcomes[i].records, 2000))

    least = min(map(oddness, verdict.failures))
    ordinary = [i for i in verdict.failures if oddness(i) == least]
    return min(sorted(ordinary, key=lambda i: len(wire.encode(verdict.cases[i].call)))[:8], key=size)


def failure(
    exercise: Exercise, submission: Submission, verdict: Verdict, mistakes: list[KnownMistake], shown: int
) -> str:
    """Explain a failure of the public cases: any known mistakes, then the case `shown` and what came of it."""
    case, outcome, wrong = verdict.cases[shown], verdict.outcomes[shown], verdict.failures[shown]
    advice = [mistake.advice for mistake in mistakes]
    if len(advice) > 1:
        advice = ["Your answers fit more than one known mistake:", *(f"- {line}" for line in advice)]
    changes = _changed_arguments(verdict, shown)
    if changes and CHANGES_ARGUMENTS in mistakes:
        advice, changes = [*advice, changes], ""
    if outcome.raised and "SyntaxError" in outcome.raised.kinds:
        return paragraphs(f"{exercise.name} cannot run until this is fixed:", exception(submission, outcome.raised))

    # Where printing is part of the answer, the details show it already.
    is_print_shown = exercise.observed.output or "(- expected" in str(wrong)
    printed = "" if is_print_shown else outcome.printed.rstrip()
    return paragraphs(
        "\n".join(advice),
        f"{_summary(exercise, verdict, wrong)}. For example:",
        _case(exercise, case, None if wrong.step is None else wrong.step + 1),
        "\n".join(_details(exercise, submission, case, outcome, wrong)),
        changes and f"{changes} {CHANGES_ARGUMENTS.advice}",
        f"It printed:\n{_indented(printed, '  | ')}" if printed else None,
    )


def _summary(exercise: Exercise, verdict: Verdict, shown: Wrong) -> str:
    """Say how many public cases fail, and what they share. Random draws fail by the group, so those are not counted."""
    failed, total = len(verdict.failures), len(verdict.cases)
    if isinstance(shown, Unlikely) or len(verdict.certain) < failed:
        return f"It fails the public cases of {_groups(verdict.failed_groups, exercise)}"
    summary = "It fails every public case" if failed == total else f"It fails {failed} of {total} public cases"
    if verdict.accidents:
        summary += " that it finished"
    trait = common_trait(verdict)
    return f"{summary}, only when {trait}" if trait else summary


def _changed_arguments(verdict: Verdict, shown: int) -> str:
    """Name the arguments that the code changed, and say so if that was not in the case that is shown."""
    case = verdict.cases[shown]
    changeable = [*case.args, *dict.fromkeys(arguments_of(step) for each in verdict.cases for step in each.call.steps)]
    changed = [name for name in changeable if any(name in outcome.changed for outcome in verdict.outcomes)]
    if not changed:
        return ""
    names = listed(f"`{name}`" if name in case.args else name for name in changed)
    if verdict.outcomes[shown].changed:
        return f"Your code changed {names}."
    return f"In another case, your code changed {names}."


def _rounded(text: str, digits: int) -> str:
    """Shorten the long decimals in values, but none inside quotes."""
    return LONG_DECIMAL.sub(lambda found: repr(float(f"{float(found[1]):.{digits}g}")) if found[1] else found[0], text)


def _digits_for(*texts: str) -> int:
    """Give the fewest digits at which the texts still differ, and the numbers in the first one do."""
    numbers = set(re.findall(r"\d+\.\d+(?:e[-+]?\d+)?", texts[0]))
    for digits in 6, 9, 12:
        if all(len({_rounded(text, digits) for text in each}) == len(each) for each in (set(texts), numbers)):
            return digits
    return 17


def _details(exercise: Exercise, submission: Submission, case: Case, outcome: Outcome, wrong: Wrong) -> Iterator[str]:
    """Say what was expected, what came instead, and where they differ."""
    is_crash = isinstance(wrong, Crashed)
    # A difference in text or in one step says all that the two whole answers would.
    shows_values = (
        wrong.step is None and not (case.raises and outcome.raised) and not isinstance(case.expected, Printout | Parts)
    )
    if shows_values and case.answer_name != ANSWER:
        yield f"{case.answer_name}:"
    expected = (exercise.judge.expectation(case) or "") if shows_values and not case.raises else ""
    got = source(outcome.value, 300 if case.call.repeats else 600) if shows_values and not outcome.raised else ""
    digits = _digits_for(str(wrong), expected, got)
    if expected:
        yield f"Expected: {_rounded(expected, digits)}"
    if got:
        yield f"Got:      {_rounded(got, digits)}"
    is_repetition = str(wrong).endswith(f" is {source(outcome.value)}, but should be {source(case.expected)}.")
    if is_crash and not case.raises and wrong.step is None:
        yield "It raised:"
    elif not (shows_values and is_repetition):
        yield str(wrong) if isinstance(case.expected, Printout | Parts) else _rounded(str(wrong), digits)
    if outcome.raised and is_crash:
        has_input = bool(case.call.surroundings) and outcome.raised.kind == "EOFError"
        yield exception(
            submission, outcome.raised, "It asks for more input than the task gives." if has_input else None
        )


def not_started(exercise: Exercise, is_empty: bool = False) -> str:
    if is_empty:
        return f"Not started: {exercise.name} has no code in it yet."
    if exercise.observed.form == "variable":
        return f"Not started: {exercise.name} has no value yet."
    return f"Not started: {exercise.name} still raises NotImplementedError."


def hidden_failure(exercise: Exercise, verdict: Verdict, alone: bool) -> str:
    """Name the groups whose hidden cases fail. No more is said, since even an exception could reveal a hidden case."""
    groups = _groups(verdict.failed_groups, exercise)
    if exercise.observed.form == "variable":
        return f"{exercise.name} does not have the right value."
    stopped = {case.group for _, case, _ in verdict.accidents}
    unfinished = f" On a hidden case of {_groups(stopped, exercise)}, your code did not finish." if stopped else ""
    if not alone:
        return f"It also fails hidden cases of {groups}.{unfinished}"
    if not exercise.public:
        return f"It fails hidden cases of {groups}.{unfinished} Read the task again for what your code does not handle."
    return (
        f"It passes the public cases, but fails hidden cases of {groups}.{unfinished} These are of the same kinds, "
        "with other values: read the task again for inputs that your code does not handle."
    )


def accidents(exercise: Exercise, verdict: Verdict) -> str:
    """Tell of the first accident in a public case, and name the groups that accidents cost."""
    _, case, happened = verdict.accidents[0]
    lost = {case.group for _, case, _ in verdict.accidents}
    cost = f"It did not finish {_groups(lost, exercise)}." if len(lost) < len(exercise.groups) else None
    return paragraphs(accident(exercise, happened, case), cost)


def accident(exercise: Exercise, happened: Accident, case: Case | None) -> str:
    """Tell of a hang or another accident. `case` is the public case at which it happened, if any."""
    where = f"Your code {happened.what}{', at this call:' if case else '.'}"
    return paragraphs(where, _case(exercise, case) if case else None, ADVICE.get(happened.status))


def exception(submission: Submission, raised: Raised, advice: str | None = None) -> str:
    lines = []
    for frame in own_frames(submission, raised):
        inside = "" if frame.function == "<module>" else f", in {frame.function[:80]}"
        lines += [f"  {submission.place(frame.file, frame.line)}{inside}", f"    {_line(submission, frame)}"]
    advice = advice or next((ADVICE[kind] for kind in raised.kinds if kind in ADVICE), None)
    error = f"{raised.kind[:80]}: {raised.message[:500]}".removesuffix(": ")
    return "\n".join(filter(None, [*lines, error, advice]))


def skipped(submission: Submission, faults: Sequence[Fault], accidents: dict[str, Accident]) -> str:
    """List the top-level statements that were skipped, each with the reason."""
    notes = []
    for fault in faults[:5]:
        frames = own_frames(submission, fault.raised) if "SyntaxError" in fault.raised.kinds else []
        place = submission.place(fault.file[:200], frames[-1].line if frames else fault.line)
        error = f"{fault.raised.kind[:80]}: {fault.raised.message[:200]}".removesuffix(": ")
        advice = ADVICE.get(fault.raised.kind, "") if fault.raised.kind in ("EOFError", "ModuleNotFoundError") else ""
        notes.append(f"Note: {place} was skipped, because of {error.rstrip('.')}. {advice}".rstrip())
    for statement, happened in accidents.items():
        file, _, line = statement.rpartition(":")
        notes.append(f"Note: {submission.place(file, int(line))} was skipped, because it {happened.what}.")
    return "\n".join(notes)


def own_frames(submission: Submission, raised: Raised) -> list[Frame]:
    return [frame for frame in raised.frames[-10:] if frame.file in submission.files and frame.line > 0]


def _groups(names: set[str], exercise: Exercise) -> str:
    noun = "groups" if len(names) > 1 else "group"
    return f"the {noun} {listed(repr(name) for name in exercise.groups if name in names)}"


def _case(exercise: Exercise, case: Case, steps: int | None = None) -> str:
    repeats = f"\n# made {case.call.repeats} times, with the one rng" if case.call.repeats else ""
    return _indented(
        case_source(
            exercise.observed.form, exercise.name, exercise.file, case.call, MOST_SHOWN, steps, exercise.modules
        )
        + repeats,
        "    ",
    )


def _line(submission: Submission, frame: Frame) -> str:
    lines = submission.files[frame.file].splitlines()
    return lines[frame.line - 1].decode(errors="replace").strip()[:200] if frame.line <= len(lines) else ""


def _indented(text: str, margin: str) -> str:
    return textwrap.indent(text[:8000], margin, lambda line: True)
