"""The rule by which a trainer learns and explores: the task's own, or that of a known mistake."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from bellmark_exercises.judges.replay import Step

# The ways in which a known mistake departs from the rule.
Slip = Literal[
    # Of either trainer.
    "never ends", "ends at truncated", "keeps first state", "max from zero", "forgets", "chooses early",
    "explores others",
    # Of a trainer with a table.
    "on-policy", "counts from one", "counts by state", "counts all steps", "counts by episode",
    # Of a trainer with weights.
    "skips endings", "future of old state", "updates next state", "repeats action", "weight by weight",
    "explores three",
]  # fmt: skip


class Rule(NamedTuple):
    # None for a rate that falls with the visits.
    alpha: Any
    gamma: float
    epsilon: float
    # The weights to start from, for a trainer that has any.
    weights: Any
    slip: Slip | None

    def as_read(self, episode: list[Step]) -> list[Step]:
        """Give an episode's steps as a trainer with this rule takes them to be."""
        if self.slip == "never ends":
            return [step._replace(terminated=False) for step in episode]
        if self.slip == "ends at truncated":
            return [step._replace(terminated=step.terminated or step.truncated) for step in episode]
        if self.slip == "keeps first state":
            return [step._replace(state=episode[0].state) for step in episode]
        if self.slip == "future of old state":
            return [step._replace(next_state=step.state) for step in episode]
        return episode

    def target(self, step: Step, next_values: Sequence[float]) -> float:
        """Give the reward of a step plus its discounted future."""
        if step.terminated:
            return step.reward
        if self.slip == "repeats action":
            future = next_values[step.action]
        elif self.slip == "max from zero":
            future = max(0.0, *next_values)
        else:
            future = max(next_values)
        return step.reward + self.gamma * future


def expect_rule(
    alpha: float | None,
    gamma: float,
    epsilon: float,
    weights: np.ndarray | None = None,
    slip: Slip | None = None,
    **other_arguments: Any,
) -> tuple[Any, ...]:
    """Give what a trainer's judge expects of a call with these arguments: the fields of a Rule."""
    return tuple(Rule(alpha, gamma, epsilon, weights, slip))


def with_slip(slip: Slip) -> Callable[..., tuple[Any, ...]]:
    """Make the `expect` of a known mistake."""
    return functools.partial(expect_rule, slip=slip)
