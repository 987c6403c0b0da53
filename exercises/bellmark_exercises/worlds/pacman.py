"""A small Pacman. A state is a maze: a string for each row, of # (wall), . (dot), P, G (ghost), g (ghost on a dot)."""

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
        width = len(state[0])
        squares = list("".join(state))
        start = squares.index("P")
        landing = _landing(squares, start, _offsets(width)[action])
        squares[start] = " "
        if squares[landing] in "Gg":
            return _rows(squares, width), CAUGHT, True
        reward = DOT if squares[landing] == "." else 0.0
        squares[landing] = "P"
        if "." not in squares and "g" not in squares:
            return _rows(squares, width), reward + WIN, True
        self._move_ghosts(squares, width)
        is_caught = "P" not in squares
        return _rows(squares, width), reward + CAUGHT if is_caught else reward, is_caught

    def _move_ghosts(self, squares: list[str], width: int) -> None:
        ghosts = [place for place, square in enumerate(squares) if square in "Gg"]
        for ghost in ghosts:
            steps = [ghost + offset for offset in _offsets(width) if squares[ghost + offset] in " .P"]
            to = self._luck.choice([*steps, ghost])
            squares[ghost] = "." if squares[ghost] == "g" else " "
            squares[to] = "g" if squares[to] == "." else "G"


def random_maze(seed: int, rows: int = 7, columns: int = 9, dots: int = 4, ghosts: int = 1) -> Maze:
    """Make a maze of pillars, with walls between some. Every square can be reached, and odd sizes have no dead end."""
    luck = random.Random(seed)
    inside = [(row, column) for row in range(1, rows - 1) for column in range(1, columns - 1)]
    free = {row * columns + column for row, column in inside if row % 2 or column % 2}
    gaps = [row * columns + column for row, column in inside if row % 2 != column % 2]
    for gap in luck.sample(gaps, len(gaps) // 4):
        if _can_be_walled(gap, free - {gap}, columns):
            free.remove(gap)
    squares = [" " if place in free else "#" for place in range(rows * columns)]
    pieces = "P" + "." * dots + "G" * ghosts
    for piece, place in zip(pieces, luck.sample(sorted(free), len(pieces))):
        squares[place] = piece
    return _rows(squares, columns)


def _can_be_walled(gap: int, rest: set[int], width: int) -> bool:
    """Say whether a wall at `gap` makes no dead end, and leaves the `rest` joined to the top left square."""
    exits = [len(_beside({end}, width) & rest) for end in _beside({gap}, width) & rest]
    return min(exits, default=0) > 1 and set().union(*_rings({width + 1}, rest, width)) == rest


def senses(*names: str) -> Callable[[Maze, int], np.ndarray]:
    """Make a function of (maze, action) that gives these features, by default all of them:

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
    """Give all the senses, for each action."""
    text, width = "".join(maze), len(maze[0])
    if "P" not in text:  # he has been caught
        return list(np.tile([1.0, 1.0, 0.0, 0.0, 0.0], (4, 1)))
    pacman = text.index("P")
    closer = _closer_to_a_dot(text, pacman, width)
    sensed = []
    for offset in _offsets(width):
        to = _landing(text, pacman, offset)
        around = text[to - width] + text[to - 1 : to + 2] + text[to + width]
        danger, scent = "G" in around or "g" in around, 0.5 if to in closer else -0.5
        sensed.append([1, danger, text[to] in ".g", scent, to == pacman])
    return list(np.array(sensed, dtype=float))


def _closer_to_a_dot(text: str, pacman: int, width: int) -> set[int]:
    """Find the squares whose nearest dot is one move closer than Pacman's."""
    dots = {place for place, square in enumerate(text) if square in ".g"}
    free = {place for place, square in enumerate(text) if square != "#"}
    closer: set[int] = set()
    for ring in _rings(dots, free, width):
        if pacman in ring:
            break
        closer = ring
    return closer


def _rings(start: set[int], free: set[int], width: int) -> Iterator[set[int]]:
    """Give the squares of `start`, then the free squares one move from them, then two moves, and so on."""
    ring = start
    while ring:
        yield ring
        free = free - ring
        ring = _beside(ring, width) & free


def _beside(places: set[int], width: int) -> set[int]:
    return {place + offset for offset in _offsets(width) for place in places}


def _landing(squares: Sequence[str], start: int, offset: int) -> int:
    return start if squares[start + offset] == "#" else start + offset


def _offsets(width: int) -> tuple[int, ...]:
    """Give what each action adds to a square's number, which is row * width + column."""
    return -1, width, 1, -width


def _rows(squares: list[str], width: int) -> Maze:
    text = "".join(squares)
    return tuple(text[start : start + width] for start in range(0, len(text), width))
