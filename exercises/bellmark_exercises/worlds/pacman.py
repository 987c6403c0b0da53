"""A small Pacman. A state is the maze as it stands, in the text that `pacman_features` describes."""

import functools
import random
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from bellmark_exercises.worlds.recording import World

Maze = tuple[str, ...]
DOT, WIN, CAUGHT = 10.0, 10.0, -30.0
SENSES = ("bias", "danger", "food", "scent", "wall")


class Pacman(World):
    """Actions 0 to 3 move left, down, right and up. Then each ghost takes a step or waits, at random.

    A dot pays 10. The game ends with 10 more for the last dot, or with -30 when Pacman and a ghost meet.
    """

    def __init__(self, maze: Sequence[str], max_steps: int = 80, seed: int = 0) -> None:
        super().__init__(4, max_steps, seed)
        self.maze = tuple(maze)
        text = "".join(maze)
        if text.count("P") != 1 or not set(text) <= set("# .PGg") or len(set(map(len, maze))) != 1:
            raise ValueError("A maze needs rows of one length, made of # . P G g and spaces, with one P.")
        if set(maze[0] + maze[-1] + "".join(row[0] + row[-1] for row in maze)) != {"#"}:
            raise ValueError("A maze needs walls all round.")

    def _start(self) -> Maze:
        return self.maze

    def _move(self, state: Maze, action: int) -> tuple[Maze, float, bool]:
        text, width = "".join(state), len(state[0])
        squares, offsets = list(text), _offsets(width)
        start = text.index("P")
        pacman = start if text[start + offsets[action]] == "#" else start + offsets[action]
        squares[start], squares[pacman] = " ", "P"
        reward = DOT * (text[pacman] == ".")
        if text[pacman] in "Gg":
            squares[pacman] = text[pacman]
        elif "." not in squares and "g" not in squares:
            return _rows(squares, width), reward + WIN, True
        else:
            for ghost in [i for i, square in enumerate(text) if square in "Gg"]:
                to = self._luck.choice([ghost + o for o in offsets if squares[ghost + o] in " .P"] + [ghost])
                squares[ghost] = "." if squares[ghost] == "g" else " "
                squares[to] = "g" if squares[to] == "." else "G"
        caught = "P" not in squares
        return _rows(squares, width), reward + CAUGHT * caught, caught


def random_maze(seed: int, rows: int = 7, columns: int = 9, dots: int = 4, ghosts: int = 1) -> Maze:
    """Pillars, with walls between some of them. Every square can be reached, and odd sizes have no dead end."""
    luck = random.Random(seed)
    inside = [(row, column) for row in range(1, rows - 1) for column in range(1, columns - 1)]
    free = sum(1 << row * columns + column for row, column in inside if row % 2 or column % 2)
    gaps = [row * columns + column for row, column in inside if row % 2 != column % 2]
    for gap in luck.sample(gaps, len(gaps) // 4):
        rest, offsets = free & ~(1 << gap), _offsets(columns)
        exits = [sum(rest >> gap + end + way & 1 for way in offsets) for end in offsets if rest >> gap + end & 1]
        if min(exits, default=0) > 1 and sum(_ripples(1 << columns + 1, rest, columns)) == rest:
            free = rest
    squares = ["# "[free >> i & 1] for i in range(rows * columns)]
    pieces = "P" + "." * dots + "G" * ghosts
    for piece, place in zip(pieces, luck.sample([i for i, s in enumerate(squares) if s == " "], len(pieces))):
        squares[place] = piece
    return _rows(squares, columns)


def senses(*names: str) -> Callable[[Maze, int], np.ndarray]:
    """A function of (maze, action) that gives these features, by default all of them:

    bias    always 1
    danger  1 if Pacman lands on a ghost or beside one
    food    1 if he lands on a dot
    scent   0.5 if he gets closer to the nearest dot, and otherwise -0.5
    wall    1 if he walks into a wall
    """
    chosen = np.array([SENSES.index(name) for name in names or SENSES])
    return lambda maze, action: _sensed(tuple(maze))[action][chosen]


@functools.lru_cache(maxsize=4096)
def _sensed(maze: Maze) -> list[np.ndarray]:
    text, width = "".join(maze), len(maze[0])
    if (pacman := text.find("P")) < 0:
        return list(np.tile([1.0, 1.0, 0.0, 0.0, 0.0], (4, 1)))
    offsets, closer = _offsets(width), 0
    for ripple in _ripples(_mask(text, "001001"), _mask(text, "011111"), width):
        if ripple >> pacman & 1:
            break
        closer = ripple
    sensed = []
    for offset in offsets:
        to = pacman if text[pacman + offset] == "#" else pacman + offset
        around = text[to - width : to + width + 1 : width] + text[to - 1 : to + 2]
        sensed.append([1, "G" in around or "g" in around, text[to] in ".g", (closer >> to & 1) - 0.5, to == pacman])
    return list(np.array(sensed, dtype=float))


def _mask(text: str, bits: str) -> int:
    """A set of squares, with a bit for each. `bits` says which kinds belong."""
    return int(text[::-1].translate(str.maketrans("# .PGg", bits)), 2)


def _ripples(ripple: int, free: int, width: int) -> Iterator[int]:
    while ripple:
        yield ripple
        free &= ~ripple
        ripple = (ripple << 1 | ripple >> 1 | ripple << width | ripple >> width) & free


def _offsets(width: int) -> tuple[int, ...]:
    return -1, width, 1, -width


def _rows(squares: list[str], width: int) -> Maze:
    text = "".join(squares)
    return tuple(text[start : start + width] for start in range(0, len(text), width))
