"""The search's side of the child that runs variants. It keeps the outcomes, and counts the work."""

import contextlib
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager

import msgspec

from bellmark.cases.case import Case, Outcome
from bellmark.sandbox.session import Session
from bellmark.sandbox.variants.messages import BEGIN, UNFINISHED, Layout, Probe, Reply, Request, Sighting, Tried
from bellmark.values import wire

# The work that each request, variant, character compiled, call, outcome and byte counts as, from measured CPU time.
REQUEST_WORK, VARIANT_WORK, CHARACTER_WORK, CALL_WORK, OUTCOME_WORK, BYTE_WORK = 150, 45, 0.12, 6, 45, 0.12
# A step of code that uses arrays takes longer than one of plain Python.
STEP_WORK, ARRAY_STEP_WORK = 0.15, 0.5
WATCHING_SLOWDOWN = 8
# The work of losing a child, and starting another.
ACCIDENT_WORK = 300_000
# Steps and CPU seconds for one request. The seconds matter only where a single step never ends.
ALLOWANCE, SECONDS = 1_000_000, 3.0
MOST_REPLY_BYTES = 32 << 20


class Channel(contextlib.ExitStack):
    def __init__(
        self, start: Callable[[], AbstractContextManager[Session]], layout: Layout, cases: Sequence[Case], arrays: bool
    ) -> None:
        super().__init__()
        self._start, self._layout, self._cases = start, layout, cases
        self.step_work = ARRAY_STEP_WORK if arrays else STEP_WORK
        self.work = 0.0
        self._child: Session | None = None
        self._calls: dict[int, bytes] = {}
        # The cases that the present child has.
        self._sent: set[int] = set()
        self._outcomes: list[bytes] = []
        # For each outcome that the present child has sent, its position in `_outcomes`.
        self._numbers: list[int] = []
        self._known: dict[bytes, int] = {}

    def size_of(self, case: int) -> int:
        """Return the number of bytes in a case's encoded call."""
        return len(self._call(case))

    def outcome(self, number: int) -> Outcome | None:
        """Decode an outcome. Return None if the child sent nonsense."""
        self.work += OUTCOME_WORK + BYTE_WORK * len(self._outcomes[number])
        try:
            outcome: Outcome = wire.decode(self._outcomes[number], Outcome)
        except ValueError:
            return None
        return outcome

    def run(self, texts: Sequence[str], variants: Sequence[tuple[int, str]], probes: list[Probe]) -> list[Tried]:
        """Try the variants in order, until one request's allowance is spent."""
        if reply := self._ask(Request(list(texts), list(variants), probes, {}, ALLOWANCE)):
            return reply.tried
        # One of the variants ended the child. Trying them singly shows which, and only that one is given up.
        return [Tried([], [])] if len(variants) == 1 else self._one_by_one(texts, variants, probes)

    def run_one(self, texts: Sequence[str], probes: list[Probe]) -> Tried:
        """Try the code as it stands."""
        return self.run(texts, [(0, texts[0])], probes)[0]

    def watch(self, texts: Sequence[str], probes: list[Probe], with_values: bool = False) -> list[Sighting]:
        """Watch the code as it stands. Return a sighting for each probe, or an empty list if the child fails."""
        request = Request(list(texts), [(0, texts[0])], probes, {}, ALLOWANCE, watch=True, with_values=with_values)
        reply = self._ask(request)
        if not reply:
            return []
        self.work += WATCHING_SLOWDOWN * self.step_work * sum(reply.tried[0].steps)
        return reply.sightings if len(reply.sightings) == len(probes) else []

    def _one_by_one(
        self, texts: Sequence[str], variants: Sequence[tuple[int, str]], probes: list[Probe]
    ) -> list[Tried]:
        tried: list[Tried] = []
        for variant in variants:
            tried += self.run(texts, [variant], probes)
            if not self._child:
                break
        return tried

    def _call(self, case: int) -> bytes:
        if case not in self._calls:
            self._calls[case] = wire.encode(self._cases[case].call)
        return self._calls[case]

    def _ask(self, request: Request) -> Reply | None:
        messages = []
        if not self._child:
            self._child, self._sent, self._numbers = self.enter_context(self._start()), set(), []
            messages = [BEGIN, msgspec.msgpack.encode(self._layout)]
        request.calls = {probe.case: self._call(probe.case) for probe in request.probes if probe.case not in self._sent}
        self._sent.update(request.calls)
        data = self._child.ask([*messages, msgspec.msgpack.encode(request)], SECONDS, MOST_REPLY_BYTES)
        try:
            return self._received(request, msgspec.msgpack.decode(data or b"", type=Reply))
        except (msgspec.DecodeError, ValueError, IndexError, OverflowError):
            self._child = None
            self.close()
            self.work += ACCIDENT_WORK
            return None

    def _received(self, request: Request, reply: Reply) -> Reply:
        """Count the work, and number the outcomes in a way that outlasts the child."""
        if not 0 < len(reply.tried) <= len(request.variants):
            raise ValueError("the reply is not for this request")
        for data in reply.outcomes:
            self._numbers.append(self._known.setdefault(data, len(self._outcomes)))
            if self._numbers[-1] == len(self._outcomes):
                self._outcomes.append(data)
            self.work += BYTE_WORK * len(data)
        self.work += REQUEST_WORK
        for (_, text), tried in zip(request.variants, reply.tried):
            if len(tried.steps) != len(tried.outcomes) or len(tried.steps) > len(request.probes):
                raise ValueError("the reply is not for these cases")
            tried.outcomes = [UNFINISHED if number < 0 else self._numbers[number] for number in tried.outcomes]
            self.work += VARIANT_WORK + CHARACTER_WORK * len(text)
            self.work += CALL_WORK * len(tried.steps) + self.step_work * sum(map(abs, tried.steps))
        return reply
