"""Weighted samples: the draws are judged by their distribution, and each weight exactly, from its own sample."""

from typing import Any

import numpy as np

from bellmark import Case, Chain, Draws, Outcome, Wrong, as_array, compare


class Weighted(Chain):
    """The answer is a list of pairs (state, weight). Expects (what `Chain.law` gives, factors).

    A factor is (names, table), and a state's weight is the product of its entries in the factors.
    Symptoms: those of Chain, two-lists, weight-first, zeros-dropped, and those of `_slips`.
    """

    def assess(self, case: Case, outcome: Outcome) -> Draws | None:
        law, factors = case.expected
        answers = outcome.value if case.call.repeats else [outcome.value]
        if not isinstance(answers, list):
            raise Wrong("The answers could not be read.")
        calls = [_unzipped(answer) for answer in answers]
        states = [each for each, _ in calls]
        try:
            draws = super().assess(
                Case(case.group, case.call, law), Outcome(states if case.call.repeats else states[0])
            )
        except Wrong as wrong:
            zero_possible = not all(np.all(table) for _, table in factors)
            if wrong.symptom == "too-few-steps" and zero_possible:
                # A short list has several causes. Only an empty one shows that weights of 0 were dropped.
                wrong.symptom = None if any(states) else "zeros-dropped"
            raise
        for samples, weights in calls:
            entries = np.ones((len(factors), len(samples)))
            for row, (names, table) in zip(entries, factors):
                row[:] = np.asarray(table)[tuple([int(sample[name]) for sample in samples] for name in names)]
            self._check_weights(samples, weights, entries)
        return draws

    def _check_weights(self, samples: list[Any], weights: np.ndarray, entries: np.ndarray) -> None:
        right = entries.prod(axis=0)
        if self._same(weights, right):
            return
        symptoms = {name for name, slip in _slips(entries) if self._same(weights, slip)}
        is_one_sample = samples.count(samples[0]) == len(samples) > 9
        has_several_weights = len(set(weights.tolist())) > 1
        if not symptoms and is_one_sample and has_several_weights and np.isin(weights, right).any():
            symptoms = {"aliased"}
        i = next(i for i in range(len(right)) if not self._same(weights[i : i + 1], right[i : i + 1]))
        message = f"The {self.step} {samples[i]} should have the weight {right[i]:.8g}, but has {weights[i]:.8g}."
        raise Wrong(message, symptoms.pop() if len(symptoms) == 1 else None)

    def _same(self, got: np.ndarray, want: np.ndarray) -> bool:
        try:
            compare(got, want, self.tolerance)
        except Wrong:
            return False
        return True


def _unzipped(answer: Any) -> tuple[list[Any], np.ndarray]:
    """Split an answer into its samples and their weights."""

    def is_pair(item: Any, place: int) -> bool:
        return isinstance(item, list | tuple) and len(item) == 2 and isinstance(item[place], dict)

    message = "The answer should be a list of pairs (sample, weight), each sample a dict."
    if not isinstance(answer, list | tuple):
        raise Wrong(message)
    if all(is_pair(item, 0) for item in answer):
        return [state for state, _ in answer], as_array([weight for _, weight in answer], (len(answer),), "The weights")
    if all(is_pair(item, 1) and not is_pair(item, 0) for item in answer):
        raise Wrong(message, "weight-first")
    listed = len(answer) == 2 and isinstance(answer[0], list) and all(isinstance(item, dict) for item in answer[0])
    raise Wrong(message, "two-lists" if listed else None)


def _slips(entries: np.ndarray) -> list[tuple[str, np.ndarray]]:
    """Give the weights that each known mistake computes. Give none if few entries, or zeros, make them look alike."""
    right = entries.prod(axis=0)
    if len(entries) < 2 or len(right) < 3 or not right.all():
        return []
    return [
        ("normalised", right / right.sum()),
        ("running", right.cumprod()),
        ("logarithms", np.log(right)),
        *(("summed", start + entries.sum(axis=0)) for start in (0, 1)),
        *(("one-factor", row) for row in entries),
    ]
