"""Distances through a maze, after an action."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from bellmark import Call, Grader, call, generate
from bellmark_exercises.worlds.pacman import Maze, random_maze, senses
from bellmark_graders.mistakes import Mistakes
from bellmark_solutions.approximate_q import pacman_features

grader = Grader(
    pacman_features,
    hints=[
        "First find the square that Pacman lands on. Both distances are measured from there.",
        "Breadth-first search visits the squares in order of distance, so the first dot that it finds is the nearest.",
        "Only '#' blocks the way, and 'g' is both a ghost and a dot.",
    ],
)
mistake = Mistakes(grader, pacman_features)
grader.example(call(("#######", "# P  .#", "###G###", "#######"), 2), np.array([0.5, 1.0]))
grader.trait("Pacman lands on a dot", lambda maze, action: pacman_features(maze, action)[0] == 2)
grader.trait("Pacman lands on a ghost", lambda maze, action: pacman_features(maze, action)[1] == 0)
grader.trait("a ghost stands on a dot", lambda maze: "g" in "".join(maze))
grader.trait("a wall is in Pacman's way", lambda maze, action: senses("wall")(maze, action)[0] == 1)


def turned(maze: Maze, action: int, turns: int) -> Call:
    """Make a case, with the maze and the action both rotated by quarter turns to the left."""
    for _ in range(turns):
        maze = tuple("".join(column) for column in zip(*maze))[::-1]
    return call(maze=maze, action=(action + turns) % 4)


def walled(*rows: str) -> Maze:
    return "#" * (len(rows[0]) + 2), *(f"#{row}#" for row in rows), "#" * (len(rows[0]) + 2)


def drawn(rng: Generator, rows: int, columns: int, dots: int, ghosts: int) -> Maze:
    return random_maze(generate.between(rng, 0, 10**9), rows, columns, dots, ghosts)


@grader.cases("open ground")
def open_ground(rng: Generator) -> Iterator[Call]:
    for turns in range(4):
        near, far = (" " * generate.between(rng, low, low + 1) for low in (1, 3))
        yield turned(walled(f"G{near}P{far}."), 2, turns)
        yield turned(walled(f".{far}G{near}P{near}.G"), 2, turns)
    for action in range(4):
        ring = generate.shuffled(rng, list(".G" + " " * 8))
        yield call(walled("".join(ring[:5]), "     ", "  P  ", "     ", "".join(ring[5:])), action)


@grader.cases("round the walls", weight=2)
def round_walls(rng: Generator) -> Iterator[Call]:
    for turns, (hidden, other) in enumerate([(".", "G"), ("G", ".")] * 2):
        # What is nearest as the crow flies lies behind a wall.
        gap = generate.between(rng, 3, 4)
        rows = f"{other} {hidden}  P{' ' * gap}", f"{'#' * (5 + gap)} ", f"#####{hidden}{' ' * gap}"
        yield turned(walled(*rows), 0, turns)
        yield turned(walled(f"P{' ' * gap}", f"{'#' * gap} ", f"{hidden} {other}{' ' * (gap - 2)}"), 2, turns)
    for i, shape in enumerate([(5, 7, 2, 1), (7, 6, 1, 2), (7, 9, 4, 1), (8, 9, 1, 1), (9, 13, 6, 4), (15, 25, 2, 2)]):
        yield call(drawn(rng, *shape), i % 4)
    first = call(maze=drawn(rng, 7, 7, 1, 1), action=0)
    yield from first.varied(action=2, maze=drawn(rng, 7, 7, 1, 1))
    # The longest way that fits: a corridor that winds through the largest maze.
    bends = "#" * 22 + " ", " " + "#" * 22
    winding = [bends[row // 2 % 2] if row % 2 else " " * 23 for row in range(1, 12)]
    yield call(walled("P".rjust(generate.between(rng, 1, 9)).ljust(23), *winding, " " * 20 + "G ."), 2)


@grader.cases("landings")
def landings(rng: Generator) -> Iterator[Call]:
    for row in "P.{}G", "P.{}.G", "PG{}.", "Pg{}G .", "P{}g G .", ".G P{}g", "G.  Pg{}", ".{}G P ", "G{}. P ":
        for turns in generate.shuffled(rng, range(4))[:2]:
            yield turned(walled(row.format(" " * generate.between(rng, 1, 3))), 2, turns)
    for turns in range(4):
        # Into a wall, with a way on behind it.
        gap = " " * generate.between(rng, 0, 3)
        yield turned(walled(f"P#{gap}.", f"  {gap}G"), 2, turns)
    yield turned(walled("Pg"), 2, generate.between(rng, 0, 3))
    yield turned(walled("G", ".", "P"), 1, 0)


LANDING, SEARCH, DOT = "_moved(maze, pacman, action)", "_distances(maze, landing)", "1 / max(dot, 0.5)"
DOWN, ACROSS = "row - landing[0]", "column - landing[1]"
# For the mistakes that may find no dot, or no ghost.
OR_FAR = {"min(found)": "min(found, default=np.inf)"}
# The search may start inside the outer wall, so it needs another wall beyond that.
INTO_WALLS = {
    LANDING: "_moved([line.replace('#', ' ') for line in maze], pacman, action)",
    SEARCH: "_distances([line + '#' for line in (*maze, maze[0])], landing)",
}

for straight in f"abs({DOWN}) + abs({ACROSS})", f"np.hypot({DOWN}, {ACROSS})":
    mistake("ignores-walls", {SEARCH: f"{{(row, column): {straight} for row, column in {SEARCH}}}"})
for order in (0, 3, 2, 1), (3, 2, 1, 0), (3, 1, 0, 2):
    mistake("directions-mixed", {LANDING: f"_moved(maze, pacman, {order}[action])"})
mistake("ignores-action", {LANDING: "pacman"})
mistake("walks-into-walls", INTO_WALLS)
mistake("landing-on-dot", {DOT: ["1 / dot", *(f"1 / dot if dot else {other}" for other in (0, 0.5, 1, "np.inf"))]})
mistake("skips-landing-square", {"min(found)": "min(filter(None, found), default=np.inf)"})
mistake("misses-ghost-on-dot", OR_FAR | {'".g"': '"."', '"Gg"': ['"Gg"', '"G"']}, OR_FAR | {'"Gg"': '"G"'})
mistake("own-square-blocks", OR_FAR | {'== "#"': 'in "#P"'})
mistake("not-the-nearest", {"min(found)": "max(found)"})
mistake("not-the-nearest", {"distances.items()": "sorted(distances.items())", "min(found)": ["found[0]", "found[-1]"]})
mistake("distance-off-by-one", {DOT: "1 / (dot + 1)", "ghost]": ["ghost]", "ghost + 1]"]})
mistake("wrong-one-inverted", {DOT: "max(dot, 0.5)"}, {"ghost]": ["1 / ghost]", "1 / max(ghost, 0.5)]"]})
mistake("features-swapped", {f"{DOT}, ghost": f"ghost, {DOT}"})
