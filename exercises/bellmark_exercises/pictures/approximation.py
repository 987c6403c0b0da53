"""What Pacman learns, and what a model with too many weights does."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from bellmark import RNG, Case, as_index, build, call
from bellmark_exercises.judges.replay import Step, replay
from bellmark_exercises.worlds.pacman import SENSES, Maze, Pacman, random_maze, senses

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from bellmark import StudentCode

Game = list[Step]
HOME = random_maze(1, dots=5)
UNSEEN = [random_maze(seed, dots=5) for seed in range(100, 125)]
GAMMA, EPSILON = 0.8, 0.1
# Tabular Q-learning at HOME. After each number of games: the percentage won there, and in the UNSEEN mazes.
# tests/course/test_pacman.py measures it.
TABLE = {1: (4, 0), 3: (4, 0), 10: (0, 0), 30: (8, 4), 100: (56, 4), 300: (88, 0), 1000: (92, 0)}
TESTED_AFTER = (1, 3, 10, 30, 100)
FRAMES = 7


def pacman(code: StudentCode, figure: Figure) -> str:
    figure.set_size_inches(10, 6.4)
    figure.suptitle("Your train_pacman learns in one maze, and plays in others")
    panels = figure.subplot_mosaic([["weights", "wins"], ["game", "game"]], height_ratios=[5, 2])
    history, rates, games = _learn(code, build(senses), len(SENSES), alpha=0.05)
    panels["weights"].plot(history, label=SENSES, linewidth=1.6)
    panels["weights"].set(title="The weights of the five senses", xlabel="games of training", xmargin=0, ymargin=0.2)
    panels["weights"].legend(ncols=5, loc="lower center", fontsize=9, columnspacing=1, handlelength=1.2)

    wins, (at_home, unseen) = panels["wins"], np.transpose(list(TABLE.values()))
    own_rates = _learn(code, code.pacman_features, 2, alpha=0.004)[1]
    wins.plot(TESTED_AFTER, rates, "o-", color="#332288", label="five senses")
    wins.plot(TESTED_AFTER, own_rates, "o-", color="C5", label="your pacman_features")
    wins.plot(list(TABLE), unseen, "o-", color="#777777", label="a table")
    wins.plot(list(TABLE), at_home, ":", color="#777777", label="the table, in its own maze")
    wins.set(title=f"Wins in {len(UNSEEN)} unseen mazes", xlabel="games of training", xscale="log", ylim=(-4, 126))
    wins.set_yticks(range(0, 101, 25), [f"{tick}%" for tick in range(0, 101, 25)])
    wins.xaxis.set_major_formatter("{x:,g}")
    wins.legend(ncols=2, loc="upper center", fontsize=9)
    return _frames(panels["game"], next(filter(won, games), games[0]))


def won(game: Game) -> bool:
    return game[-1].terminated and game[-1].reward > 0


def _learn(code: StudentCode, features: Any, n: int, alpha: float) -> tuple[np.ndarray, list[float], list[Game]]:
    """Train, and give the weights after each game, the percentages won in the tests, and the games of the last test."""

    def play(maze: Maze, seed: int, alpha: float, epsilon: float) -> tuple[np.ndarray, Game]:
        world = build(Pacman, maze, seed=seed)
        outcome = code.train_pacman.outcome(world, features, history[-1], 1, alpha, GAMMA, epsilon, RNG)
        (game,) = replay(Case("", call(world)), outcome, 1, argument="0")
        return code.train_pacman.checked(outcome.value, (n,)), game

    history, rates = [np.zeros(n)], []
    for count in range(1, TESTED_AFTER[-1] + 1):
        history.append(play(HOME, count, alpha, EPSILON)[0])
        if count in TESTED_AFTER:
            games = [play(maze, seed, 0.0, 0.0)[1] for seed, maze in enumerate(UNSEEN)]
            rates.append(100 * sum(map(won, games)) / len(games))
    return np.array(history), rates, games


def _frames(axes: Axes, game: Game) -> str:
    """Draw a few moments of the game, and give them as text."""
    mazes = [game[0].state, *(step.next_state for step in game)]
    moves = sorted(set(np.linspace(0, len(game), FRAMES).round().astype(int).tolist()))
    marks = {".": ("o", 4, "#777777"), "P": ("o", 9, "#F0B400"), "G": ("^", 9, "#D55E00")}
    height, width = len(mazes[0]), len(mazes[0][0])
    for i, move in enumerate(moves):
        squares, left = np.array([list(row.replace("g", "G")) for row in mazes[move]]), i * (width + 1)
        walls = np.ma.masked_where(squares != "#", np.ones(squares.shape))
        extent = left - 0.5, left + width - 0.5, height - 0.5, -0.5
        axes.imshow(walls, extent=extent, cmap="Blues", vmin=0, vmax=1.1)
        for mark, (shape, size, colour) in marks.items():
            rows, columns = np.nonzero(squares == mark)
            axes.plot(left + columns, rows, shape, markersize=size, color=colour)
        axes.text(left + width // 2, height + 0.5, f"move {move}", ha="center", size=9)
    ending = "won" if won(game) else "caught" if game[-1].terminated else "out of time"
    title = f"A game in an unseen maze: {ending} after {len(game)} moves"
    axes.set(title=title, xlim=(-1, FRAMES * (width + 1) - 1), ylim=(height + 1, -1))
    axes.set_axis_off()
    lines = [[f"move {move}".ljust(width) for move in moves], *zip(*(mazes[move] for move in moves))]
    return "\n".join([title, *("  ".join(line).rstrip() for line in lines)])


def overfitting(code: StudentCode, figure: Figure) -> None:
    figure.suptitle("More weights fit the training points better, and soon predict worse")
    fits, errors = figure.subplots(1, 2)
    rng, most = np.random.default_rng(16), 8
    x = {"training": np.linspace(-0.95, 0.95, 10), "held-out": rng.uniform(-1, 1, 30)}
    y = {name: np.sin(3 * at) + rng.normal(0, 0.25, len(at)) for name, at in x.items()}

    def columns(at: np.ndarray, degree: int = most) -> np.ndarray:
        """Give the Legendre polynomials up to `degree`. They are far less correlated than plain powers."""
        return np.polynomial.legendre.legvander(at, degree)

    data = [part for name in x for part in (columns(x[name])[:, 1:], y[name])]
    chosen = as_index(code.choose_capacity(*data), most + 1, "The answer of choose_capacity")
    models = [code.least_squares.array((k + 1,), data[0][:, :k], data[1]) for k in range(most + 1)]
    for name, colour, face in ("training", "C0", "C0"), ("held-out", "C1", "white"):
        fits.plot(x[name], y[name], "o", color=colour, markerfacecolor=face, markersize=5, label=name)
        misses = [columns(x[name], k) @ weights - y[name] for k, weights in enumerate(models)]
        errors.plot(np.square(misses).mean(axis=1), "o-", color=colour, markerfacecolor=face, label=name)
    along = np.linspace(-1, 1, 200)
    for k, colour in {most: "#AAAAAA", chosen: "C2"}.items():
        fits.plot(along, columns(along, k) @ models[k], color=colour, zorder=1, label=f"size {k}")
    fits.set(title="Polynomials, fitted by your least_squares", xlabel="x", ylabel="target", ylim=(-2, 2))
    fits.set_xticks([-1, -0.5, 0, 0.5, 1])
    fits.legend(ncols=2, loc="lower right", columnspacing=1, handlelength=1.4)
    errors.axvspan(chosen - 0.3, chosen + 0.3, color="C2", alpha=0.2, linewidth=0, label="your choice")
    errors.set(title=f"Your choose_capacity picks size {chosen}", xlabel="size", ylabel="mean squared error", ylim=0)
    errors.legend()
