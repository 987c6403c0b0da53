"""The interface through which the search tries code. One bench runs an exercise's cases, another its test files."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple, Protocol

from bellmark.marking.fixes.edits.clues import Clues
from bellmark.sandbox.variants.messages import Spot

# The text of each piece of the code.
Texts = tuple[str, ...]


class Survey(NamedTuple):
    """How one version of the code did on many cases."""

    # From 0 for code that passes, to 1.
    badness: float
    # Equal for versions that behave alike.
    behaviour: Hashable = None
    # How many of its lines never ran.
    idle_lines: int = 0
    # The checks that it passes.
    passed: frozenset[Hashable] = frozenset()


class Estimate(NamedTuple):
    """How a variant did on a few cases, beside the version that it was made from."""

    badness: float
    behaviour: Hashable = None
    passes: bool = False
    # How many more of its lines never ran.
    more_idle_lines: int = 0
    # It gets past the place where that version crashed.
    clears_crash: bool = False


class Bench(Protocol):
    # The work done so far, and the most that may be. A unit is about a microsecond, but no clock is read.
    work: float
    budget: float
    # Its estimates are good enough to choose which edits deserve a further edit.
    guides_chains: bool

    def survey(self, texts: Texts) -> Survey | None:
        """Try a version on many cases. Return None if it fails none of them, or cannot be run."""

    def clues(self, texts: Texts) -> Clues:
        """Watch a surveyed version run, to learn which edits are likely."""

    def estimates(self, texts: Texts, variants: Sequence[tuple[int, str]]) -> list[Estimate | None]:
        """Try the first variants of a surveyed version. Each has a new text for one piece. None means no better."""

    def passes(self, texts: Texts, base: Texts) -> bool:
        """Try a variant of the surveyed version `base` on every case."""

    def lines_run(self, texts: Texts) -> set[Spot] | None:
        """Return the lines that a fix runs in any case, or None if that cannot be seen."""

    def be_more_patient(self) -> bool:
        """Allow variants more steps if they may have had too few, and return whether that was done."""
