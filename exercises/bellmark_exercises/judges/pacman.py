"""Judges a linear Q-learner on its record: the weights that it should have learnt, and how it should have chosen."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from bellmark import Case, Draws, Judge, Outcome, Wrong, compare
from bellmark_exercises.judges.actions import not_greedy
from bellmark_exercises.judges.replay import Step, learnt, refuse_copies, replay

# Actions this close to the best, as a share of the weights' size, may be taken for best ones.
NEAR_TIE = 1e-4
# A draw is the action itself, or this for any best one, so that it does not matter how ties are broken.
BEST = 4

# How a trainer with a known mistake reads a step of an episode.
READINGS: dict[str, Callable[[Step, list[Step]], Step]] = {
    "as it was": lambda step, episode: step,
    "never terminated": lambda step, episode: step._replace(terminated=False),
    "truncated is terminated": lambda step, episode: step._replace(terminated=step.terminated or step.truncated),
    "from the first state": lambda step, episode: step._replace(state=episode[0].state),
    "from the next state": lambda step, episode: step._replace(state=step.next_state),
    "to the same state": lambda step, episode: step._replace(next_state=step.state),
}


class LinearLearner(Judge):
    """Expects what `LinearLearner.rule` gives."""

    @staticmethod
    def rule(weights: np.ndarray, alpha: float, gamma: float, epsilon: float, **_: Any) -> dict[str, Any]:
        """The task's rule. A known mistake is this with an entry changed."""
        return {
            "start": weights,
            "alpha": alpha,
            "gamma": gamma,
            "explores": np.full(4, epsilon / 4),
            "reads": "as it was",
            "forgets": False,
            "chooses early": False,
            "skips endings": False,
            "repeats action": False,
            "weight by weight": False,
            "least future": -np.inf,
        }

    def assess(self, case: Case, outcome: Outcome) -> Draws | None:
        rule, episodes = case.expected, replay(case, outcome, case.args["episodes"])
        weights, best = self._learn(rule, episodes, case.args["features"].make())
        answers = learnt(case, outcome, weights.shape)
        try:
            compare(answers[-1], weights, self.tolerance)
        except Wrong as wrong:
            raise Wrong(f"These are not the weights that your own steps teach. {wrong}") from None
        if not episodes:
            return None
        draws = _choices(episodes, best, rule["explores"])
        if 0 < rule["explores"].sum() < 1 and np.any(np.not_equal(draws.values, BEST)):
            refuse_copies(answers)
        return draws

    def _learn(self, rule: dict[str, Any], episodes: list[list[Step]], features: Any) -> tuple[np.ndarray, np.ndarray]:
        """The last weights, and which actions were best at each step."""
        rows = functools.cache(lambda state: np.array([features(state, action) for action in range(4)]))
        weights, read = rule["start"], READINGS[rule["reads"]]
        seen, used = [], []
        for episode in episodes:
            weights = before = rule["start"] if rule["forgets"] else weights
            for step in episode:
                state, action, reward, next_state, terminated, _ = read(step, episode)
                viewed = state if rule["reads"] == "from the first state" else step.state
                seen.append(rows(viewed).dot(before if rule["chooses early"] else weights))
                used.append(before := weights)
                later = rows(next_state).dot(weights).tolist()
                future = (
                    0 if terminated else later[action] if rule["repeats action"] else max(rule["least future"], *later)
                )
                if not (terminated and rule["skips endings"]):
                    row = rows(state)[action]
                    for part in np.diag(row) if rule["weight by weight"] else (row,):
                        weights = weights + rule["alpha"] * (reward + rule["gamma"] * future - row.dot(weights)) * part
        values, size = np.reshape(seen, (-1, 4)), np.abs(np.reshape(used, (-1, len(weights)))).sum(axis=1)
        return weights, values >= (values.max(axis=1) - NEAR_TIE * size - 1e-7)[:, None]


def _choices(episodes: list[list[Step]], best: np.ndarray, explores: np.ndarray) -> Draws:
    places = [(i, t) for i, episode in enumerate(episodes) for t in range(len(episode))]
    actions = np.array([episodes[i][t].action for i, t in places])
    # A row for each set of best actions.
    others = explores * ~(np.arange(16)[:, None] >> np.arange(4) & 1).astype(bool)
    table = np.column_stack([others, (1 - others.sum(axis=1)).clip(0)])

    def situation(draw: int) -> tuple[str, list[int]]:
        episode, step = places[draw]
        return f"step {step + 1} of episode {episode + 1}", np.flatnonzero(best[draw]).tolist()

    def label(draw: int) -> str:
        where, among = situation(draw)
        return f"At {where} the best actions were {among}. Counting any of those as {BEST}, your choice"

    values = np.where(best[np.arange(len(actions)), actions], BEST, actions)
    if not explores.any() and (strays := np.flatnonzero(values != BEST).tolist()):
        where, among = situation(strays[0])
        raise not_greedy(f"at {where}", values[strays[0]], among)
    return Draws(table, best @ (1 << np.arange(4)), values, label=label)
