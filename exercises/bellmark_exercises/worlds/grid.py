"""Grids to walk on: the lectures' absorbing grid, a slippery one, and random ones."""

from collections.abc import Sequence

import numpy as np

from bellmark_exercises.worlds.recording import Discrete, World

DIRECTIONS = {"<": (0, -1), "v": (1, 0), ">": (0, 1), "^": (-1, 0)}
# What a move onto each of these squares pays. It also ends the episode.
ENDINGS = {"G": 100.0, "P": -100.0, "F": -100.0}


class GridWorld(World):
    """A state is row * width + column. Action i heads towards `moves[i]`: by default left, down, right and up.

    `layout` has a string for each row, of these squares:
        .  floor
        S  floor on which episodes start; with no S they start on any floor
        #  wall: as at the grid's edge, the agent stays where it was
        G  goal: pays 100 and ends the episode
        P  pit: pays -100 and ends the episode
        F  live fence: the same, but the agent stays where it was
    Every other move pays `step_reward`. With probability `slip` a move goes sideways, to either side alike.
    """

    def __init__(
        self,
        layout: Sequence[str],
        slip: float = 0.0,
        step_reward: float = 0.0,
        max_steps: int = 100,
        moves: str = "<v>^",
        seed: int = 0,
    ) -> None:
        super().__init__(len(moves), max_steps, seed)
        self.layout, self.slip, self.step_reward, self.moves = list(layout), slip, step_reward, moves
        self._squares = "".join(layout)
        start_mark = "S" if "S" in self._squares else "."
        self._starts = [state for state, square in enumerate(self._squares) if square == start_mark]
        is_rectangle, has_known_squares = len(set(map(len, layout))) == 1, set(self._squares) <= set(".S#GPF")
        if not (is_rectangle and has_known_squares and self._starts):
            raise ValueError("A layout needs rows of one length, made of . S # G P F, with some floor.")
        self.shape = len(layout), len(layout[0])
        self.observation_space = Discrete(len(self._squares))

    def model(self) -> tuple[np.ndarray, np.ndarray]:
        """Give (transitions, rewards), as mdp.py takes them. A square that is not floor leads to itself and pays 0."""
        states = len(self._squares)
        transitions, rewards = np.zeros((2, states, len(self.moves), states))
        for state, action in np.ndindex(states, len(self.moves)):
            if self._squares[state] not in ".S":
                transitions[state, action, state] = 1
                continue
            for turn, chance in (0, 1 - self.slip), (1, self.slip / 2), (-1, self.slip / 2):
                reached = self._reached(state, action, turn)
                transitions[state, action, reached] += chance
                if chance:
                    rewards[state, action, reached] = ENDINGS.get(self._squares[reached], self.step_reward)
        return transitions, rewards

    def _start(self) -> int:
        return self._luck.choice(self._starts)

    def _move(self, state: int, action: int) -> tuple[int, float, bool]:
        turn = self._luck.choice((1, -1)) if self._luck.random() < self.slip else 0
        reached = self._reached(state, action, turn)
        square = self._squares[reached]
        return state if square == "F" else reached, ENDINGS.get(square, self.step_reward), square in ENDINGS

    def _reached(self, state: int, action: int, turn: int) -> int:
        """Find the square that a move leads to. A `turn` of 1 or -1 makes it go sideways."""
        height, width = self.shape
        down, right = DIRECTIONS[self.moves[action]]
        if turn:
            down, right = turn * right, turn * down
        row, column = state // width + down, state % width + right
        is_open = 0 <= row < height and 0 <= column < width and self.layout[row][column] != "#"
        return row * width + column if is_open else state


def absorbing_grid(seed: int = 0) -> GridWorld:
    """Make a grid of two rows of three, with the goal at the top right."""
    return GridWorld(["..G", "..."], seed=seed)


def slippery_grid(seed: int = 0) -> GridWorld:
    """Make a grid of three rows of four, with a pit beside the goal. One move in five goes sideways."""
    return GridWorld(["...G", ".#.P", "...."], slip=0.2, seed=seed)


def random_layout(rng: np.random.Generator, height: int, width: int, squares: str = "G") -> list[str]:
    """Make a layout of floor, with each of `squares` at a random place."""
    shuffled = rng.permutation(list(squares.ljust(height * width, "."))).reshape(height, width)
    return ["".join(row) for row in shuffled]
