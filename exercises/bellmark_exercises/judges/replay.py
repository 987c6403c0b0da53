"""What a trainer really experienced. Its record is untrusted, so the actions are played again in a fresh world."""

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
    """That many whole episodes, or Wrong. A reset with no step after it is no episode, and does no harm.

    Symptoms: never-resets, ignores-terminated, ignores-truncated, stops-early, one-episode-only, one-episode-fewer,
    one-episode-more.
    """
    record = outcome.records.get(argument)
    if not isinstance(record, list) or not all(isinstance(actions, list) for actions in record):
        raise Wrong("The world's record could not be read.")
    world: World = case.args[argument].make()
    count = sum(map(bool, record))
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
    """The answer of each call that the case made. The record is that of the last."""
    answers = outcome.value if case.call.repeats else [outcome.value]
    if not isinstance(answers, list) or not answers:
        raise Wrong("The answers could not be read.")
    return [as_array(answer, shape) for answer in answers]


def refuse_copies(answers: list[np.ndarray]) -> None:
    """For long runs that explored by chance. Symptom: same-each-call."""
    if len(answers) > 1 and np.equal(answers, answers[0]).all():
        raise Wrong("Every call learnt the very same numbers, which chance cannot explain.", "same-each-call")


def _play(world: World, actions: list[Any]) -> list[Step]:
    """As far as the episode's end."""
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
