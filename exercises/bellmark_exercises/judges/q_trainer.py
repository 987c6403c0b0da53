"""Judges a Q-learner on its own steps: the table that they teach, and how likely each action was at the time."""

from collections import Counter
from collections.abc import Hashable

import numpy as np

from bellmark import Case, Draws, Judge, Outcome, Wrong, compare
from bellmark_exercises.judges.actions import action_chances, not_greedy
from bellmark_exercises.judges.replay import Step, learnt, refuse_copies, replay
from bellmark_exercises.judges.rule import Rule

# Values this close count as tied, since rounding may put them in either order.
TIED = 1e-7


class QTrainer(Judge):
    """The answer is a Q-table, learnt in `episodes` episodes of `world`. Expects the fields of a Rule."""

    def assess(self, case: Case, outcome: Outcome) -> Draws | None:
        rule, world = Rule(*case.expected), case.args["world"].make()
        shape = world.observation_space.n, world.action_space.n
        episodes = replay(case, outcome, case.args["episodes"])
        answers = learnt(case, outcome, shape)
        if rule.slip == "on-policy" and any(steps[-1].truncated for steps in episodes):
            return None  # its last update used an action that was never taken
        table, bests = _learn(rule, shape, episodes)
        try:
            compare(answers[-1], np.array(table), self.tolerance)
        except Wrong as wrong:
            raise Wrong(f"The table is not what your own steps teach. {wrong}{_listing(episodes)}") from None
        if not bests or (rule.slip == "on-policy" and rule.epsilon < 1):
            return None  # an on-policy learner chooses before it updates, so from another table
        draws = _draws(rule, shape[1], episodes, bests)
        has_explored = np.any(np.not_equal(draws.values, [best[0] for best in bests]))
        if 0 < rule.epsilon < 1 and has_explored:
            refuse_copies(answers)
        return draws


def _learn(rule: Rule, shape: tuple[int, int], episodes: list[list[Step]]) -> tuple[list[list[float]], list[list[int]]]:
    """Give the table that the episodes teach, and the best actions before each step."""
    q: list[list[float]] = np.zeros(shape).tolist()
    visits: Counter[Hashable] = Counter()
    bests = []
    for episode in episodes:
        if rule.slip == "forgets":
            q = np.zeros(shape).tolist()
        if rule.slip == "counts by episode":
            visits.clear()
        # The values of the coming step's state, as they were before the last update.
        early = q[episode[0].state]
        for t, step in enumerate(rule.as_read(episode)):
            values, next_values = q[step.state], q[step.next_state]
            bests.append(_best(early if rule.slip == "chooses early" else values))
            early = next_values.copy()
            if rule.slip == "on-policy" and not step.terminated:
                next_values = [next_values[episode[t + 1].action]]
            rate = _scheduled_rate(rule, visits, step) if rule.alpha is None else rule.alpha
            values[step.action] += rate * (rule.target(step, next_values) - values[step.action])
    return q, bests


def _best(values: list[float]) -> list[int]:
    least = max(values) - TIED
    return [action for action, value in enumerate(values) if value >= least]


def _scheduled_rate(rule: Rule, visits: Counter[Hashable], step: Step) -> float:
    """Count a visit, and give its learning rate."""
    key: Hashable = step.state, step.action
    if rule.slip == "counts by state":
        key = step.state
    elif rule.slip == "counts all steps":
        key = "all"
    visits[key] += 1
    return 1 / (visits[key] + 1) if rule.slip == "counts from one" else 1 / visits[key]


def _draws(rule: Rule, actions: int, episodes: list[list[Step]], bests: list[list[int]]) -> Draws:
    """Describe each action as a draw. Every best action counts as the first, so that ties may be broken in any way."""
    # The table has a row of probabilities for each set of best actions.
    kinds: dict[tuple[int, ...], int] = {}
    rows = [kinds.setdefault(tuple(best), len(kinds)) for best in bests]
    table = []
    for kind in kinds:
        pool = [action for action in range(actions) if action != kind[0]] if rule.slip == "explores others" else []
        table.append(action_chances(actions, kind, rule.epsilon, pool))
    steps = [step for steps in episodes for step in steps]
    merged = [best[0] if step.action in best else step.action for step, best in zip(steps, bests)]

    def place(i: int) -> str:
        return f"step {i + 1} of the run, in state {steps[i].state},"

    def label(i: int) -> str:
        return f"At {place(i)} where the best were {bests[i]}, the action"

    strays = [i for i, best in enumerate(bests) if merged[i] != best[0]]
    if strays and rule.epsilon == 0:
        raise not_greedy(f"at {place(strays[0])}", merged[strays[0]], bests[strays[0]])

    return Draws(np.array(table), rows, merged, label=label)


def _listing(episodes: list[list[Step]]) -> str:
    """List the steps of a run, if it is short enough to work through by hand."""
    if not 0 < sum(map(len, episodes)) <= 16:
        return ""
    lines = [
        f"  {', '.join(str(step[:4]) for step in steps)}: {'terminated' if steps[-1].terminated else 'truncated'}"
        for steps in episodes
    ]
    return "\n".join(["", "Your episodes, as (state, action, reward, next_state):", *lines])
