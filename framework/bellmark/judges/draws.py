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

TILTS = np.array([0.12, 0.25, 0.5, 1, 2, 5, -0.12, -0.25, -0.5, -1, -2, -5])
STAKES = np.array([0.002, 0.02, 0.2])
RARE = 1e-3
BINS = 17
CONFIDENCE = 20.0
MEMORIES = (7, 24)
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
    def __init__(self, message: str, symptom: str | None, culprit: int, certain: bool = False) -> None:
        super().__init__(message, symptom)
        # Which of the tested Draws shows it best, and whether that one is wrong whatever the others hold.
        self.culprit, self.certain = culprit, certain


def examine(cases: Sequence[Draws], level: float) -> None:
    """Raise Unlikely if the draws are wrong. Right ones are refused with a chance of at most `level`."""
    pool = _Pool(cases)
    if not len(pool.values):
        return
    if pool.chance.min() <= 0:
        raise pool.least_likely(certain=True)
    events = pool.events()
    tilted = _bets_on_events(*map(np.array, zip(*events.values())))
    surprise = _bets_on_rare_values(pool)
    repeats = [_bets_on_repeats(pool, *blocks) for blocks in pool.blocks.values()]
    tallies = [
        _bet_on_tallies(pool, pool.rows),
        _bet_on_tallies(pool, pool.rows * pool.width + pool.earlier(1).clip(0)),
    ]
    payoffs = np.concatenate([tilted.ravel(), surprise, tallies, *repeats])
    if np.logaddexp.reduce(payoffs) - math.log(len(payoffs)) < -math.log(level):
        return

    plausible = np.bincount(pool.case, pool.chance < 0.02) == 0
    for unit, (length, follows) in pool.blocks.items():
        odds = -np.bincount(pool.case, np.log(pool.chance) * follows)
        always = np.bincount(pool.case, follows & (pool.earlier(length, follows) != pool.values)) == 0
        copies = np.flatnonzero(always & plausible & (odds > -math.log(level))).tolist()
        # Code that never draws at all gives copies too, but of one value.
        varied = [case for case in copies if len(np.unique(pool.values[pool.case == case])) > 1]
        if copies:
            message = f"Every {unit} gave the same values as the one before, which chance cannot explain."
            raise Unlikely(message, f"same-each-{unit}" if varied else None, (varied or copies)[0])
    if surprise.max() > -math.log(level) / 2:
        raise pool.least_likely()
    event, (chances, hits) = list(events.items())[int(tilted.max(axis=1).argmax())]
    message = "The draws do not have the right distribution."
    if tilted.max() > -math.log(level) / 2:
        message += (
            f" Of the group's {len(hits)} draws, {hits.sum()} took {event}; about {chances.sum():.0f} should have."
        )
    raise Unlikely(message, None, int(abs(np.bincount(pool.case, hits - chances)).argmax()))


def surprising(draws: Draws) -> bool:
    """Whether a value came up that hardly ever should."""
    return bool((draws.table[np.asarray(draws.rows, dtype=int), np.asarray(draws.values, dtype=int)] < RARE).any())


class _Pool:
    """The draws of several cases, end to end."""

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
        self.case = np.repeat(np.arange(len(cases)), counts)
        self.rows = np.concatenate([np.asarray(draws.rows, dtype=np.int64) for draws in cases]) + starts[self.case]
        self.index = np.arange(len(self.values))
        self.position = self.index - (np.cumsum(counts) - counts)[self.case]
        self.probs = self.table[self.rows]
        self.chance = self.probs[self.index, self.values]
        per_step = np.array([draws.per_step for draws in cases])[self.case]
        per_call = np.array([draws.per_call or count for draws, count in zip(cases, counts)])[self.case]
        # Each draw's block length, and whether a block came before its own.
        self.blocks = {
            "step": (per_step, self.position % per_call >= per_step),
            "call": (per_call, self.position >= per_call),
        }

    def earlier(self, distance: np.ndarray | int, valid: np.ndarray | None = None) -> np.ndarray:
        """The value drawn `distance` draws before each, or -1."""
        valid = self.position >= distance if valid is None else valid
        return np.where(valid, self.values[(self.index - distance).clip(0)], -1)

    def recalled(self, length: int) -> np.ndarray:
        """The value that followed when the same `length` values last came up in a row, or -1."""
        context = np.convolve(self.values % 64 + 1, HASH[:length])[: len(self.values) - 1]
        order = np.argsort(context, kind="stable")
        same = context[order[1:]] == context[order[:-1]]
        guess = np.full(len(self.values), -1)
        guess[order[1:][same] + 1] = self.values[order[:-1][same] + 1]
        return guess

    def seen(self) -> np.ndarray:
        """For each draw and value: whether that value came up at the same place of an earlier step of the call."""
        in_call = self.position % self.blocks["call"][0]
        place = self.index - in_call + in_call % self.blocks["step"][0]
        first = np.full(self.probs.shape, len(self.values))
        np.minimum.at(first, (place, self.values), self.index)
        return np.asarray(first[place] < self.index[:, None])

    def events(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """Things that may happen at each draw: their chances, and whether they did."""
        guesses = {f"the value {k}": np.full(len(self.values), k) for k in {*range(min(self.width, 8)), self.width - 1}}
        guesses["the likeliest value"] = self.probs.argmax(axis=1)
        guesses["the same value as the draw before"] = self.earlier(1)
        for unit, block in self.blocks.items():
            guesses[f"the same value as in the {unit} before"] = self.earlier(*block)
        for length in MEMORIES:
            guesses[f"the value that last followed the same {length} draws"] = self.recalled(length)
        events = {
            name: (self.probs[self.index, guess] * (guess >= 0), guess == self.values)
            for name, guess in guesses.items()
        }
        sets = {
            "a value that this call had drawn in the same place before": self.seen(),
            "a value of probability below 0.01": self.probs < 0.01,
            "a value of probability 0.01 to 0.12": (self.probs >= 0.01) & (self.probs < 0.12),
            "one of the lowest values, which together have up to half the probability": self.probs.cumsum(axis=1)
            <= 0.5,
        }
        return events | {name: ((self.probs * s).sum(axis=1), s[self.index, self.values]) for name, s in sets.items()}

    def least_likely(self, certain: bool = False) -> Unlikely:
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


def _bets_on_events(chances: np.ndarray, hits: np.ndarray) -> np.ndarray:
    """That an event is more or less common than it should be: a payoff for each event and tilt.

    Draws of like chance are charged at their mean chance, which is quicker and, log being concave, never pays more.
    """
    bins = ((chances * (BINS - 1)).astype(np.int64) + BINS * np.arange(len(chances))[:, None]).ravel()
    counts = np.bincount(bins, minlength=BINS * len(chances)).reshape(-1, BINS, 1)
    means = np.bincount(bins, chances.ravel(), counts.size).reshape(-1, BINS, 1) / counts.clip(1)
    payoffs: np.ndarray = hits.sum(axis=1)[:, None] * TILTS - (counts * np.log1p(means * np.expm1(TILTS))).sum(axis=1)
    return payoffs


def _bets_on_rare_values(pool: _Pool) -> np.ndarray:
    """That a share of the draws falls evenly on the values that should hardly ever come up."""
    rare = ((pool.probs > 0) & (pool.probs < RARE)).sum(axis=1)
    hit = pool.chance < RARE
    return _mixed(np.count_nonzero(rare), -np.log(rare[hit] * pool.chance[hit]))


def _bets_on_repeats(pool: _Pool, length: np.ndarray, follows: np.ndarray) -> np.ndarray:
    """That a share of the steps, or calls, copy the one before."""
    block = np.cumsum(pool.position % length == 0)[follows]
    present = np.bincount(block) > 0
    copied = present & (np.bincount(block, (pool.earlier(length, follows) != pool.values)[follows]) == 0)
    odds = -np.bincount(block, np.log(pool.chance[follows]))[copied]
    return _mixed(present.sum(), odds)


def _mixed(rounds: int | np.integer, winning_odds: np.ndarray) -> np.ndarray:
    """The payoff of staking a share of one's wealth in each round, for each of the STAKES."""
    kept, staked = np.log1p(-STAKES), np.log(STAKES)
    won = np.logaddexp(kept, staked + winning_odds[:, None]).sum(axis=0)
    return np.asarray((rounds - len(winning_odds)) * kept + won)


def _bet_on_tallies(pool: _Pool, contexts: np.ndarray) -> float:
    """That each context has some other distribution, learnt as the draws come: a Dirichlet mixture."""
    cells = contexts * pool.width + pool.values
    counts = np.bincount(cells)
    chances = np.zeros(len(counts))
    chances[cells] = pool.chance
    seen, totals = np.flatnonzero(counts), np.bincount(contexts)
    gains = np.log1p(_sightings(counts[seen]) / (CONFIDENCE * chances[seen].repeat(counts[seen]))).sum()
    return float(gains - np.log1p(_sightings(totals[totals > 0]) / CONFIDENCE).sum())


def _sightings(counts: np.ndarray) -> np.ndarray:
    """0, 1, ..., count - 1 for each count: how often a thing had been seen before, each time that it was."""
    return np.asarray(np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts))
