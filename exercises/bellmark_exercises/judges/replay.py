"""Finds what a trainer experienced. Its record is untrusted, so its actions are played again in a fresh world."""

from typing import Any, NamedTuple

import numpy as np

from bellmark import Case, Outcome, Wrong, as_array
from bellmark_exercises.worlds.recording import World


class Step(NamedTuple):
    state: Any
    action: int
    reward: float
    next_state: Any
    terminated: bool
    truncated: bool


def replay(case: Case, outcome: Outcome, episodes: int, argument: str = "world") -> list[list[Step]]:
    """Give the episodes played, or raise Wrong unless there are `episodes` whole ones. Extra resets are allowed.

    Symptoms: never-resets, ignores-terminated, ignores-truncated, stops-early, one-episode-only, one-episode-fewer,
    one-episode-more.
    """
    record = outcome.records.get(argument)
    if not isinstance(record, list) or not all(isinstance(actions, list) for actions in record):
        raise Wrong("The world's record could not be read.")
    world: World = case.args[argument].make()
    count = len([actions for actions in record if actions])
    played: list[list[Step]] = []
    for actions in record:
        steps = _play(world, actions)
        if not steps:
            continue
        played.append(steps)
        which, last = f"Episode {len(played)}", steps[-1]
        if len(steps) < len(actions):
            flag = "terminated" if last.terminated else "truncated"
            symptom = "never-resets" if count == 1 < episodes else f"ignores-{flag}"
            raise Wrong(f"{which} was {flag} at step {len(steps)}, but your code stepped on without a reset.", symptom)
        if not last.terminated and not last.truncated:
            raise Wrong(f"{which} was left after step {len(steps)}, before it was over.", "stops-early")
    if count != episodes:
        slips = {1: "one-episode-only", episodes - 1: "one-episode-fewer", episodes + 1: "one-episode-more"}
        slip = slips.get(count) if episodes > 2 else None
        raise Wrong(f"The number of episodes played should be {episodes}, but is {count}.", slip)
    return played


def learnt(case: Case, outcome: Outcome, shape: tuple[int, ...]) -> list[np.ndarray]:
    """Give the answer of each call that the case made. Only the last call's world has left a record."""
    answers = outcome.value if case.call.repeats else [outcome.value]
    if not isinstance(answers, list) or not answers:
        raise Wrong("The answers could not be read.")
    return [as_array(answer, shape) for answer in answers]


def refuse_copies(answers: list[np.ndarray]) -> None:
    """Raise Wrong if several runs that explored at random all learnt the same. Symptom: same-each-call."""
    if len(answers) > 1 and np.equal(answers, answers[0]).all():
        raise Wrong("Every call learnt the very same numbers, which chance cannot explain.", "same-each-call")


def _play(world: World, actions: list[Any]) -> list[Step]:
    """Take the actions, until they run out or the episode ends."""
    steps = []
    state, _ = world.reset()
    for action in actions:
        try:
            next_state, reward, terminated, truncated, _ = world.step(action)
        except (TypeError, ValueError):
            raise Wrong("The world's record holds an action that is not allowed.") from None
        steps.append(Step(state, int(action), reward, next_state, terminated, truncated))
        if terminated or truncated:
            break
        state = next_state
    return steps
