"""A Q-learner is judged on its own experience: the table that this teaches, and the odds of each action at the time."""

from collections import Counter
from collections.abc import Hashable
from typing import Literal, NamedTuple

import numpy as np

from bellmark import Case, Draws, Judge, Outcome, Wrong, compare
from bellmark_exercises.judges.actions import action_chances, not_greedy
from bellmark_exercises.judges.replay import Step, learnt, refuse_copies, replay

# Values this close may be in either order in a right learner's table, by rounding.
TIED = 1e-7


class Rule(NamedTuple):
    """The task's rule. The fields with defaults are changed only to describe mistaken learners."""

    alpha: float | None
    gamma: float
    epsilon: float
    ends: tuple[str, ...] = ("terminated",)
    # What must be the same for an earlier update to count as a visit, and the count before any.
    counted_by: tuple[str, ...] = ("state", "action")
    first_count: int = 0
    least_future: float = -np.inf
    quirk: Literal["stale-state", "fresh-table", "on-policy", "explores-others", "chooses-early", None] = None


class QTrainer(Judge):
    """The answer is a Q-table, learnt in `episodes` episodes of `world`. Expects the fields of a Rule."""

    def assess(self, case: Case, outcome: Outcome) -> Draws | None:
        rule, world = Rule(*case.expected), case.args["world"].make()
        shape = world.observation_space.n, world.action_space.n
        episodes = replay(case, outcome, case.args["episodes"])
        answers = learnt(case, outcome, shape)
        if rule.quirk == "on-policy" and any(steps[-1].truncated for steps in episodes):
            return None  # its last update used an action that was never taken
        table, bests = _learn(rule, shape, episodes)
        try:
            compare(answers[-1], np.array(table), self.tolerance)
        except Wrong as wrong:
            raise Wrong(f"The table is not what your own steps teach. {wrong}{_told(episodes)}") from None
        if not bests or (rule.quirk == "on-policy" and rule.epsilon < 1):
            return None  # an on-policy learner chooses before it updates, so from another table
        draws = _draws(rule, shape[1], episodes, bests)
        if 0 < rule.epsilon < 1 and np.any(np.not_equal(draws.values, [best[0] for best in bests])):
            refuse_copies(answers)
        return draws


def _learn(rule: Rule, shape: tuple[int, int], episodes: list[list[Step]]) -> tuple[list[list[float]], list[list[int]]]:
    """The table, and the best actions before each step."""
    q: list[list[float]] = np.zeros(shape).tolist()
    visits: Counter[Hashable] = Counter()
    bests = []
    before: list[float] = []
    for episode, steps in enumerate(episodes):
        if rule.quirk == "fresh-table":
            q = np.zeros(shape).tolist()
        for t, step in enumerate(steps):
            state = steps[0].state if rule.quirk == "stale-state" else step.state
            values, ahead = q[state], q[step.next_state]
            seen, before = before if t and rule.quirk == "chooses-early" else values, ahead.copy()
            least = max(seen) - TIED
            bests.append([action for action, value in enumerate(seen) if value >= least])
            is_last = t + 1 == len(steps)
            if is_last and any(getattr(step, flag) for flag in rule.ends):
                future = 0.0
            else:
                future = ahead[steps[t + 1].action] if rule.quirk == "on-policy" else max(rule.least_future, *ahead)
            if (rate := rule.alpha) is None:
                parts = {"episode": episode, "state": state, "action": step.action}
                key = tuple(map(parts.get, rule.counted_by))
                rate = 1 / (1 + rule.first_count + visits[key])
                visits[key] += 1
            values[step.action] += rate * (step.reward + rule.gamma * future - values[step.action])
    return q, bests


def _draws(rule: Rule, actions: int, episodes: list[list[Step]], bests: list[list[int]]) -> Draws:
    kinds: dict[tuple[int, ...], int] = {}
    rows = [kinds.setdefault(tuple(best), len(kinds)) for best in bests]
    table = []
    for kind in kinds:
        pool = [action for action in range(actions) if action != kind[0]] if rule.quirk == "explores-others" else []
        table.append(action_chances(actions, kind, rule.epsilon, pool))
    steps = [step for steps in episodes for step in steps]
    merged = [best[0] if step.action in best else step.action for step, best in zip(steps, bests)]

    def place(i: int) -> str:
        return f"step {i + 1} of the run, in state {steps[i].state},"

    def label(i: int) -> str:
        return f"At {place(i)} where the best were {bests[i]}, the action"

    if not rule.epsilon and (strays := [i for i, best in enumerate(bests) if merged[i] != best[0]]):
        raise not_greedy(f"at {place(strays[0])}", merged[strays[0]], bests[strays[0]])

    return Draws(np.array(table), rows, merged, label=label)


def _told(episodes: list[list[Step]]) -> str:
    """A run that is short enough to work through by hand."""
    if not 0 < sum(map(len, episodes)) <= 16:
        return ""
    lines = [
        f"  {', '.join(str(step[:4]) for step in steps)}: {'terminated' if steps[-1].terminated else 'truncated'}"
        for steps in episodes
    ]
    return "\n".join(["", "Your episodes, as (state, action, reward, next_state):", *lines])
