"""What the search and its child say to each other."""

import msgspec

from bellmark.sandbox.protocol import Target

# The first message, which turns an ordinary child into one that runs variants. No job begins with this byte.
BEGIN = b"\xc1variants"
# Stands for the outcome of a call that was stopped at its limit of steps.
UNFINISHED = -1
# The number of a piece of the code, and a line of that piece.
Spot = tuple[int, int]


class Layout(msgspec.Struct):
    target: Target
    # The module of each piece of the code. They run in this order, and the last module has the target.
    modules: list[str]


class Probe(msgspec.Struct, array_like=True):
    """One case to try."""

    case: int
    # The most lines of the student's that may run.
    limit: int
    # If this call raises an exception, the variant's remaining cases are skipped.
    must_not_raise: bool = False


class Request(msgspec.Struct):
    # The text of each piece.
    texts: list[str]
    # Each is the number of a piece, and another text for it.
    variants: list[tuple[int, str]]
    probes: list[Probe]
    # The encoded calls that the child does not have yet, by case.
    calls: dict[int, bytes]
    # No further variant is begun after this many steps.
    allowance: int
    # Give a Sighting of each call.
    watch: bool = False
    # The sightings hold the variables' values too.
    with_values: bool = False


class Change(msgspec.Struct, array_like=True):
    """The variables that one line set or changed, with their values as text."""

    spot: Spot
    values: dict[str, str]


class Sighting(msgspec.Struct):
    """What was seen of one call as it ran."""

    lines: set[Spot] = set()
    # The sorts of value that each variable held. "name[]" stands for the items of `name`.
    sorts: dict[str, set[str]] = {}
    # The lines of the outermost function that were still running when the call was stopped.
    circling: set[Spot] = set()
    # The first and the last changes, and how many lie between them.
    first_changes: list[Change] = []
    last_changes: list[Change] = []
    left_out: int = 0
    # The last line that ran, if the call returned and raised nothing on its way.
    ending: Spot | None = None


class Tried(msgspec.Struct, array_like=True):
    """What came of one variant. It is empty if the variant is not valid Python."""

    # For each probe until it was dropped: the outcome's number, and the steps taken.
    outcomes: list[int]
    steps: list[int]
    # How many different lines ran, in all the probes together.
    lines_run: int = 0


class Reply(msgspec.Struct):
    """The child's answer to a request. Like all that a child sends, it cannot be trusted."""

    tried: list[Tried]
    # The encoded outcomes that are new. They are numbered on from those of earlier replies.
    outcomes: list[bytes]
    sightings: list[Sighting]
