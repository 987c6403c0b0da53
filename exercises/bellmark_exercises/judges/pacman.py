"""Judges a linear Q-learner on its record: the weights that it should have learnt, and how it should have chosen."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from bellmark import Case, Draws, Judge, Outcome, Wrong, compare
from bellmark_exercises.judges.actions import not_greedy
from bellmark_exercises.judges.replay import Step, learnt, refuse_copies, replay
from bellmark_exercises.judges.rule import Rule

# Actions this close to the best, as a share of the weights' size, may be taken for best ones.
NEAR_TIE = 1e-4
# A draw is the action itself, or this for any best one, so that it does not matter how ties are broken.
BEST = 4
# Row i says which actions are in set number i: action a is, if bit a of i is 1.
ACTION_SETS = np.array([[number >> action & 1 for action in range(4)] for number in range(16)], dtype=bool)


class LinearLearner(Judge):
    """The answer is the weights that are learnt in `episodes` episodes of `world`. Expects the fields of a Rule."""

    def assess(self, case: Case, outcome: Outcome) -> Draws | None:
        rule, episodes = Rule(*case.expected), replay(case, outcome, case.args["episodes"])
        weights, is_best = _learn(rule, episodes, case.args["features"].make())
        answers = learnt(case, outcome, weights.shape)
        try:
            compare(answers[-1], weights, self.tolerance)
        except Wrong as wrong:
            raise Wrong(f"These are not the weights that your own steps teach. {wrong}") from None
        if not episodes:
            return None
        draws = _choices(episodes, is_best, _random_chances(rule))
        has_explored = np.any(np.not_equal(draws.values, BEST))
        if 0 < rule.epsilon < 1 and has_explored:
            refuse_copies(answers)
        return draws


def _learn(rule: Rule, episodes: list[list[Step]], features: Any) -> tuple[np.ndarray, np.ndarray]:
    """Give the weights that the episodes teach, and for each step a row that says which actions were best."""
    rows = functools.cache(lambda state: np.array([features(state, action) for action in range(4)]))
    weights = rule.weights
    compared_values, weights_at_steps = [], []
    for episode in episodes:
        if rule.slip == "forgets":
            weights = rule.weights
        before_update = weights
        for step in rule.as_read(episode):
            compared_values.append(rows(step.state).dot(before_update if rule.slip == "chooses early" else weights))
            weights_at_steps.append(weights)
            before_update, weights = weights, _updated(rule, weights, step, rows)
    values = np.reshape(compared_values, (-1, 4))
    sizes = np.abs(np.reshape(weights_at_steps, (-1, len(weights)))).sum(axis=1)
    return weights, values >= (values.max(axis=1) - NEAR_TIE * sizes - 1e-7)[:, None]


def _updated(rule: Rule, weights: np.ndarray, step: Step, rows: Callable[[Any], np.ndarray]) -> np.ndarray:
    """Give the weights after one step. `rows(state)` has the features of each action."""
    if step.terminated and rule.slip == "skips endings":
        return weights
    target = rule.target(step, rows(step.next_state).dot(weights).tolist())
    row = rows(step.next_state if rule.slip == "updates next state" else step.state)[step.action]
    directions = np.diag(row) if rule.slip == "weight by weight" else [row]
    for direction in directions:
        weights = weights + rule.alpha * (target - row.dot(weights)) * direction
    return weights


def _random_chances(rule: Rule) -> np.ndarray:
    """Give each action's chance of being taken when it is not a best one."""
    if rule.slip == "explores three":
        return np.array([rule.epsilon / 3] * 3 + [0.0])
    return np.full(4, rule.epsilon / 3 if rule.slip == "explores others" else rule.epsilon / 4)


def _choices(episodes: list[list[Step]], best: np.ndarray, explores: np.ndarray) -> Draws:
    """Describe each action as a draw. `best` has a row for each step, and `explores` is from `_random_chances`."""
    places = [(i, t) for i, episode in enumerate(episodes) for t in range(len(episode))]
    actions = np.array([episodes[i][t].action for i, t in places])
    # The table has a row of probabilities for each set of best actions. The set's bits are the row's number.
    others = np.where(ACTION_SETS, 0.0, explores)
    table = np.column_stack([others, (1 - others.sum(axis=1)).clip(0)])

    def situation(draw: int) -> tuple[str, list[int]]:
        episode, step = places[draw]
        return f"step {step + 1} of episode {episode + 1}", np.flatnonzero(best[draw]).tolist()

    def label(draw: int) -> str:
        where, among = situation(draw)
        return f"At {where} the best actions were {among}. Counting any of those as {BEST}, your choice"

    values = np.where(best[np.arange(len(actions)), actions], BEST, actions)
    strays = np.flatnonzero(values != BEST).tolist()
    if strays and not explores.any():
        where, among = situation(strays[0])
        raise not_greedy(f"at {where}", values[strays[0]], among)
    return Draws(table, best @ np.array([1, 2, 4, 8]), values, label=label)
