"""The mistakes of every exercise that normalises, and must raise ValueError when the evidence has probability 0."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bellmark import Grader


def normalised(weights: np.ndarray, least: float = 0) -> np.ndarray:
    if weights.sum() <= least:
        raise ValueError
    return np.asarray(weights / weights.sum())


def add_impossible_evidence_mistakes(grader: Grader, weights: Callable[..., Any]) -> None:
    """`weights` takes the exercise's arguments, and gives the right answer before it is normalised."""

    def instead(answer: Callable[[np.ndarray], Any]) -> Callable[..., Any]:
        return lambda *args: normalised(found) if (found := weights(*args)).any() else answer(found)

    grader.mistake(
        "no-value-error",
        "When the evidence is impossible you return an answer, but none exists. Raise ValueError instead.",
        instead(lambda zeros: zeros * np.nan),
        instead(lambda zeros: zeros),
        instead(lambda zeros: zeros + 1 / zeros.size),
    )
    grader.mistake(
        "wrong-exception",
        "Impossible evidence ends in another kind of exception. Test for it yourself, and raise ValueError.",
        instead(lambda zeros: 1 / 0),
    )
    grader.mistake(
        "tiny-taken-for-zero",
        "You call evidence impossible when it is merely very unlikely. Only a probability of exactly 0 is.",
        lambda *args: normalised(weights(*args), 1e-9),
        lambda *args: normalised(weights(*args), 1e-12),
    )
