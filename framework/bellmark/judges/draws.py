"""Tests random draws against the distributions that they should have come from.

Every test is a bet, placed with knowledge of earlier draws only, that pays nothing on average against right code.
The mean payoff of all bets is therefore an e-value, and reaches 1 / level with a chance of at most `level`.
docs/grading.md has the proof. Payoffs are kept as logarithms.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from bellmark.values.wrong import Wrong

# The strengths with which a bet backs an event, or opposes it: each multiplies the event's odds by e to that power.
TILTS = np.array([0.12, 0.25, 0.5, 1, 2, 5, -0.12, -0.25, -0.5, -1, -2, -5])
# The shares of its wealth that a bet may stake in each round.
STAKES = np.array([0.002, 0.02, 0.2])
# A value with a lower probability than this should hardly ever come up.
RARE = 1e-3
# Draws are sorted by their chance into this many bins.
BINS = 17
# The weight, counted in draws, that a bet on tallies gives to the right distribution before it has seen any.
CONFIDENCE = 20.0
# The lengths of the runs of draws that are remembered, to notice a generator that starts again from the same seed.
MEMORIES = (7, 24)
# The weights that hash such a run into one number.
HASH = np.array([pow(7, 30 + k, 2**40 - 87) for k in range(max(MEMORIES))], dtype=float)


class Draws(NamedTuple):
    """The random draws in one answer, in the order made. A judge returns them to have their distribution tested.

    Attributes:
        table: One distribution in each row.
        rows: Draw i should have had the distribution `table[rows[i]]`, given all the draws before it.
        values: The value that each draw took, as a column of `table`.
        per_step: How many draws make one step, such as a sweep or a sample.
        per_call: How many draws make one call. 0 if there was only one call.
        label: Takes i, and names the i-th draw for feedback, such as "In sweep 2, 'Rain'".
    """

    table: np.ndarray
    rows: ArrayLike
    values: ArrayLike
    # How many draws make one step (a sweep, a sample), and one call; 0 where there was only one call.
    per_step: int = 1
    per_call: int = 0
    # Says which draw the i-th was, such as "In sweep 2, 'Rain'".
    label: Callable[[int], str] | None = None


class Unlikely(Wrong):
    """The draws do not come from the right distribution."""

    def __init__(self, message: str, symptom: str | None, culprit: int, certain: bool = False) -> None:
        super().__init__(message, symptom)
        # The position of the tested Draws that shows it best.
        self.culprit = culprit
        # That one is wrong whatever the others hold, since it has a value of probability 0.
        self.certain = certain


class _Event(NamedTuple):
    """Something that may happen at each draw. Both arrays have an entry for each draw."""

    chances: np.ndarray
    happened: np.ndarray


class _Blocks(NamedTuple):
    """The draws divided into steps, or into calls. Both arrays have an entry for each draw."""

    # The length of the draw's block, and whether another block came before it.
    length: np.ndarray
    follows: np.ndarray


def examine(cases: Sequence[Draws], level: float) -> None:
    """Raise Unlikely if the draws are wrong. Right ones are refused with a chance of at most `level`."""
    pool = _Pool(cases)
    if not len(pool.values):
        return
    if pool.chance.min() <= 0:
        raise pool.least_likely(certain=True)
    events = pool.events()
    on_events = _bets_on_events(list(events.values()))
    on_rare_values = _bets_on_rare_values(pool)
    on_repeats = [_bets_on_repeats(pool, blocks) for blocks in pool.blocks.values()]
    on_tallies = [
        _bet_on_tallies(pool, pool.rows),
        _bet_on_tallies(pool, pool.rows * pool.width + pool.earlier(1).clip(0)),
    ]
    payoffs = np.concatenate([on_events.ravel(), on_rare_values, on_tallies, *on_repeats])
    mean_payoff = np.logaddexp.reduce(payoffs) - math.log(len(payoffs))
    threshold = -math.log(level)
    if mean_payoff < threshold:
        return

    # The draws are wrong. What follows only chooses the most helpful explanation.
    if copying := _copying(pool, threshold):
        raise copying
    if on_rare_values.max() > threshold / 2:
        raise pool.least_likely()
    name, (chances, hits) = list(events.items())[int(on_events.max(axis=1).argmax())]
    message = "The draws do not have the right distribution."
    if on_events.max() > threshold / 2:
        message += (
            f" Of the group's {len(hits)} draws, {hits.sum()} took {name}; about {chances.sum():.0f} should have."
        )
    excess_by_case = np.bincount(pool.case, hits - chances)
    raise Unlikely(message, None, int(abs(excess_by_case).argmax()))


def surprising(draws: Draws) -> bool:
    """Say whether a value came up that hardly ever should."""
    return bool((draws.table[np.asarray(draws.rows, dtype=int), np.asarray(draws.values, dtype=int)] < RARE).any())


class _Pool:
    """The draws of several cases, end to end. Apart from `table`, each array has an entry for each draw."""

    def __init__(self, cases: Sequence[Draws]) -> None:
        self.cases = cases
        self.width = max(draws.table.shape[1] for draws in cases)
        starts = np.cumsum([0, *(len(draws.table) for draws in cases)])
        self.table = np.zeros((starts[-1], self.width))
        for draws, start in zip(cases, starts.tolist()):
            self.table[start : start + len(draws.table), : draws.table.shape[1]] = draws.table
        values = [np.asarray(draws.values, dtype=np.int64) for draws in cases]
        counts = np.array([len(each) for each in values])
        self.values = np.concatenate(values)
        # The draw's case, and its row of `table`.
        self.case = np.repeat(np.arange(len(cases)), counts)
        self.rows = np.concatenate([np.asarray(draws.rows, dtype=np.int64) for draws in cases]) + starts[self.case]
        # Its position among all draws, and among those of its case.
        self.index = np.arange(len(self.values))
        self.position = self.index - (np.cumsum(counts) - counts)[self.case]
        # Its whole distribution, and the probability of the value that it took.
        self.probs = self.table[self.rows]
        self.chance = self.probs[self.index, self.values]
        per_step = np.array([draws.per_step for draws in cases])[self.case]
        per_call = np.array([draws.per_call or count for draws, count in zip(cases, counts)])[self.case]
        self.blocks = {
            "step": _Blocks(per_step, self.position % per_call >= per_step),
            "call": _Blocks(per_call, self.position >= per_call),
        }

    def earlier(self, distance: np.ndarray | int, valid: np.ndarray | None = None) -> np.ndarray:
        """Give the value drawn `distance` draws before each, or -1 if there is none."""
        valid = self.position >= distance if valid is None else valid
        return np.where(valid, self.values[(self.index - distance).clip(0)], -1)

    def departures(self, blocks: _Blocks) -> np.ndarray:
        """Say of each draw whether it differs from the draw in its place in the block before."""
        return np.asarray(blocks.follows & (self.earlier(blocks.length, blocks.follows) != self.values))

    def recalled(self, length: int) -> np.ndarray:
        """Give, for each draw, the value that last followed the same `length` values, or -1."""
        context = np.convolve(self.values % 64 + 1, HASH[:length])[: len(self.values) - 1]
        order = np.argsort(context, kind="stable")
        same = context[order[1:]] == context[order[:-1]]
        guess = np.full(len(self.values), -1)
        guess[order[1:][same] + 1] = self.values[order[:-1][same] + 1]
        return guess

    def seen(self) -> np.ndarray:
        """Say, for each draw and value, whether that value came up at the same place of an earlier step of the call."""
        in_call = self.position % self.blocks["call"].length
        place = self.index - in_call + in_call % self.blocks["step"].length
        first = np.full(self.probs.shape, len(self.values))
        np.minimum.at(first, (place, self.values), self.index)
        return np.asarray(first[place] < self.index[:, None])

    def events(self) -> dict[str, _Event]:
        """Give the events to bet on, by the words that describe them."""
        events = {}
        for name, guess in self._guesses().items():
            chances = np.where(guess >= 0, self.probs[self.index, guess], 0)
            events[name] = _Event(chances, guess == self.values)
        for name, members in self._sets_of_values().items():
            events[name] = _Event((self.probs * members).sum(axis=1), members[self.index, self.values])
        return events

    def _guesses(self) -> dict[str, np.ndarray]:
        """Give ways to guess each draw's value from the draws before it. A guess of -1 is no guess."""
        guesses = {f"the value {k}": np.full(len(self.values), k) for k in {*range(min(self.width, 8)), self.width - 1}}
        guesses["the likeliest value"] = self.probs.argmax(axis=1)
        guesses["the same value as the draw before"] = self.earlier(1)
        for unit, blocks in self.blocks.items():
            guesses[f"the same value as in the {unit} before"] = self.earlier(blocks.length, blocks.follows)
        for length in MEMORIES:
            guesses[f"the value that last followed the same {length} draws"] = self.recalled(length)
        return guesses

    def _sets_of_values(self) -> dict[str, np.ndarray]:
        """Give sets in which a draw may fall, each as an array that marks its members for each draw."""
        lower_half = self.probs.cumsum(axis=1) <= 0.5
        return {
            "a value that this call had drawn in the same place before": self.seen(),
            "a value of probability below 0.01": self.probs < 0.01,
            "a value of probability 0.01 to 0.12": (self.probs >= 0.01) & (self.probs < 0.12),
            "one of the lowest values, which together have up to half the probability": lower_half,
        }

    def least_likely(self, certain: bool = False) -> Unlikely:
        """Make the error that describes one very unlikely draw, or with `certain`, an impossible one."""
        # A rare draw in the smallest case teaches more than the very rarest.
        rare = np.flatnonzero(self.chance <= (0 if certain else max(self.chance.min(), 1e-5)))
        i = rare[np.bincount(self.case)[self.case[rare]].argmin()]
        draws, position = self.cases[self.case[i]], int(self.position[i])
        label = draws.label(position) if draws.label else f"Draw {position + 1}"
        # Rows are padded to one width, so only the values that are possible are listed.
        distribution = ", ".join(f"{value}: {p:.3g}" for value, p in enumerate(self.probs[i]) if p)
        message = (
            f"{label} took the value {self.values[i]}, which had probability {self.chance[i]:.3g} at that point. "
            f"The right probabilities there are {{{distribution}}}."
        )
        return Unlikely(message, None, int(self.case[i]), certain)


def _copying(pool: _Pool, threshold: float) -> Unlikely | None:
    """Make the error for a case in which every step, or every call, copies the one before, if there is such a case."""
    has_only_likely_values = np.bincount(pool.case, pool.chance < 0.02) == 0
    for unit, blocks in pool.blocks.items():
        always_copies = np.bincount(pool.case, pool.departures(blocks)) == 0
        log_odds = -np.bincount(pool.case, np.where(blocks.follows, np.log(pool.chance), 0))
        copying = np.flatnonzero(always_copies & has_only_likely_values & (log_odds > threshold)).tolist()
        if not copying:
            continue
        message = f"Every {unit} gave the same values as the one before, which chance cannot explain."
        # Code that never draws at all gives copies too, but of a single value. That is another mistake.
        varied = [case for case in copying if len(np.unique(pool.values[pool.case == case])) > 1]
        return Unlikely(message, f"same-each-{unit}", varied[0]) if varied else Unlikely(message, None, copying[0])
    return None


def _bets_on_events(events: list[_Event]) -> np.ndarray:
    """Bet that an event is more or less common than it should be. Give a payoff for each event and tilt.

    Draws of similar chance are charged at their mean chance. That is quicker and, as log is concave, never pays more.
    """
    chances = np.array([event.chances for event in events])
    hits = np.array([event.happened for event in events])
    bins = ((chances * (BINS - 1)).astype(np.int64) + BINS * np.arange(len(chances))[:, None]).ravel()
    counts = np.bincount(bins, minlength=BINS * len(chances)).reshape(-1, BINS, 1)
    means = np.bincount(bins, chances.ravel(), counts.size).reshape(-1, BINS, 1) / counts.clip(1)
    payoffs: np.ndarray = hits.sum(axis=1)[:, None] * TILTS - (counts * np.log1p(means * np.expm1(TILTS))).sum(axis=1)
    return payoffs


def _bets_on_rare_values(pool: _Pool) -> np.ndarray:
    """Bet that a share of the draws falls evenly on the values that should hardly ever come up."""
    rare = ((pool.probs > 0) & (pool.probs < RARE)).sum(axis=1)
    hit = pool.chance < RARE
    return _staked_payoffs(np.count_nonzero(rare), -np.log(rare[hit] * pool.chance[hit]))


def _bets_on_repeats(pool: _Pool, blocks: _Blocks) -> np.ndarray:
    """Bet that a share of the steps, or calls, copy the one before."""
    block_of_draw = np.cumsum(pool.position % blocks.length == 0)[blocks.follows]
    is_round = np.bincount(block_of_draw) > 0
    is_copy = is_round & (np.bincount(block_of_draw, pool.departures(blocks)[blocks.follows]) == 0)
    log_odds = -np.bincount(block_of_draw, np.log(pool.chance[blocks.follows]))[is_copy]
    return _staked_payoffs(is_round.sum(), log_odds)


def _staked_payoffs(rounds: int | np.integer, winning_odds: np.ndarray) -> np.ndarray:
    """Give the payoff of staking each of the STAKES in every round. `winning_odds` has the log odds of each win."""
    kept, staked = np.log1p(-STAKES), np.log(STAKES)
    won = np.logaddexp(kept, staked + winning_odds[:, None]).sum(axis=0)
    return np.asarray((rounds - len(winning_odds)) * kept + won)


def _bet_on_tallies(pool: _Pool, contexts: np.ndarray) -> float:
    """Bet that the draws of each context have some other distribution, learnt as they come: a Dirichlet mixture."""
    cells = contexts * pool.width + pool.values
    counts = np.bincount(cells)
    chances = np.zeros(len(counts))
    chances[cells] = pool.chance
    seen, totals = np.flatnonzero(counts), np.bincount(contexts)
    gains = np.log1p(_sightings(counts[seen]) / (CONFIDENCE * chances[seen].repeat(counts[seen]))).sum()
    return float(gains - np.log1p(_sightings(totals[totals > 0]) / CONFIDENCE).sum())


def _sightings(counts: np.ndarray) -> np.ndarray:
    """Give 0, 1, ..., count - 1 for each count: how often a thing had been seen before, each time that it was seen."""
    return np.asarray(np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts))
