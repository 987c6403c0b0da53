"""What a trainer really experienced. Its record is untrusted, so the actions are played again in a fresh world."""

from typing import Any, NamedTuple

from bellmark import Case, Outcome, Wrong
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

    Symptoms: never-resets, ignores-terminated, ignores-truncated, stops-early, one-episode-fewer, one-episode-more.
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
        off_by_one = {-1: "one-episode-fewer", 1: "one-episode-more"}.get(count - episodes) if episodes > 2 else None
        raise Wrong(f"The number of episodes played should be {episodes}, but is {count}.", off_by_one)
    return played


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
