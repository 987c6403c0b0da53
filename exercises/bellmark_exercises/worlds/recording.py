"""What every world shares: Gymnasium's `reset` and `step`, and a record of what the agent did."""

import operator
import random
import warnings
from typing import Any


class Discrete:
    """The integers from 0 to n - 1, like Gymnasium's space of that name."""

    def __init__(self, n: int, seed: int | str = 0) -> None:
        self.n = n
        self._luck = random.Random(seed)

    def sample(self) -> int:
        return self._luck.randrange(self.n)

    def seed(self, seed: int | None = None) -> None:
        self._luck.seed(None if seed is None else int(seed))


class World:
    """A world that records its actions. A subclass defines `_start` and `_move`, and draws only from `_luck`.

    The same seed and actions then give the same experience, so a judge can replay `record`.
    """

    def __init__(self, actions: int, max_steps: int, seed: int) -> None:
        self.action_space = Discrete(actions, f"actions {seed}")
        self.max_steps = max_steps
        # The actions taken after each reset.
        self.record: list[list[int]] = []
        self._luck = random.Random(seed)
        self._state: Any = None
        self._over = False

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        """Begin an episode, and return (state, info). `seed` is ignored: a world keeps the one it was made with."""
        self.record.append([])
        self._state, self._over = self._start(), False
        return self._state, {}

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Return (next_state, reward, terminated, truncated, info). An episode is truncated after `max_steps`."""
        if not self.record:
            raise RuntimeError("Call reset() before the first step().")
        action = operator.index(action)
        if not 0 <= action < self.action_space.n:
            raise ValueError(f"The action should be from 0 to {self.action_space.n - 1}, but is {action}.")
        self.record[-1].append(action)
        if self._over:
            # Set both flags, so that even a loop that tests only one of them ends. The record shows the extra step.
            warnings.warn("The episode is over: call reset() before the next step().", stacklevel=2)
            return self._state, 0.0, True, True, {}
        self._state, reward, terminated = self._move(self._state, action)
        truncated = len(self.record[-1]) >= self.max_steps
        self._over = terminated or truncated
        return self._state, reward, terminated, truncated, {}

    def close(self) -> None:
        """Do nothing. Gymnasium's worlds have this method, so students may call it."""

    def _start(self) -> Any:
        """Give an episode's first state. States must never be changed in place."""
        raise NotImplementedError

    def _move(self, state: Any, action: int) -> tuple[Any, float, bool]:
        """Give (next_state, reward, terminated). Raise ValueError for an action that is not allowed."""
        raise NotImplementedError
