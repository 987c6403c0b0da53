"""Judges epsilon-greedy actions. Tied best actions are counted as one, so every way of breaking ties passes."""

from collections.abc import Sequence

import numpy as np

from bellmark import Case, Draws, Judge, Outcome, Wrong, as_index


def action_chances(actions: int, best: Sequence[int], epsilon: float, pool: Sequence[int] = ()) -> list[float]:
    """Give each action's probability. The first of the `best` actions gets that of them all.

    A random action comes from `pool`, or from all the actions if that is empty.
    """
    chances = [0.0] * actions
    chances[best[0]] = 1 - epsilon
    for action in pool or range(actions):
        chances[best[0] if action in best else action] += epsilon / (len(pool) or actions)
    return chances


def not_greedy(where: str, action: int, best: Sequence[int]) -> Wrong:
    """Describe a trainer's failure to take a best action when epsilon is 0."""
    return Wrong(
        f"Epsilon is 0, but {where} you took action {action}. "
        f"By what your earlier steps teach, the best actions there were {list(best)}."
    )


class EpsilonGreedy(Judge):
    """The answers of a repeated call are actions. Expects (best, chances). Symptoms: a-value, never-varies."""

    def assess(self, case: Case, outcome: Outcome) -> Draws:
        best, chances = case.expected
        answers = outcome.value
        if not isinstance(answers, list) or len(answers) != case.call.repeats:
            raise Wrong("The answers could not be read.")
        values = case.args["q"][case.args["state"]].tolist()
        if any(isinstance(answer, float) and answer % 1 and answer in values for answer in answers):
            raise Wrong("The answer should be an action's index, but is one of the Q-values.", "a-value")
        actions = [as_index(answer, len(chances), "An answer") for answer in answers]
        first = actions[0]
        is_stuck = set(actions) == {first} and first not in best and 0 < case.args["epsilon"] < 1
        if is_stuck and chances[first] ** len(actions) < 1e-30:
            raise Wrong(f"All {len(actions)} calls gave the action {first}, which is not a best one.", "never-varies")
        merged = [best[0] if action in best else action for action in actions]
        return Draws(np.array([chances]), np.zeros(len(merged)), merged, per_call=1, label=lambda i: f"Call {i + 1}")

    def expectation(self, case: Case) -> str:
        best, chances = case.expected
        others = [chance for action, chance in enumerate(chances) if action not in best]
        text = f"action {' or '.join(map(str, best))} with probability {chances[best[0]]:.6g}"
        return f"{text}, and each other action with {others[0]:.4g}" if others else text
