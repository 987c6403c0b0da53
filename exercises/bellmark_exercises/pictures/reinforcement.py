"""Values, errors and learning curves, in grids and on a random walk."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from bellmark import Wrong
from bellmark_exercises.worlds.grid import DIRECTIONS, GridWorld, absorbing_grid, slippery_grid

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from bellmark import StudentCode

GAMMA = 0.9
# The lectures' Q* of the absorbing grid: left, down, right and up from each square.
GRID_Q = np.array(
    [[81, 72.9, 90, 81], [81, 81, 100, 90], [0, 0, 0, 0], [72.9, 72.9, 81, 81], [72.9, 81, 90, 90], [81, 90, 90, 100]]
)
WALK_STATES = 11


def values_and_policy(code: StudentCode, figure: Figure) -> None:
    figure.suptitle(f"Your value_iteration: each square's value and best moves, with γ = {GAMMA}")
    worlds = {"The absorbing grid": absorbing_grid(), "Slippery: one move in five goes sideways": slippery_grid()}
    for axes, (title, world) in zip(figure.subplots(1, 2, width_ratios=[3 / 2, 4 / 3]), worlds.items()):
        transitions, rewards = world.model()
        answer = code.value_iteration(transitions, rewards, GAMMA)
        if not isinstance(answer, list) or len(answer) != 2:
            raise Wrong("The answer of value_iteration should be the pair (V, Q).")
        v, q = (code.value_iteration.checked(part, transitions.shape[:n]) for part, n in zip(answer, (1, 2)))
        _grid(axes, world, v, q)
        axes.set_title(title)


def _grid(axes: Axes, world: GridWorld, v: np.ndarray, q: np.ndarray) -> None:
    from matplotlib import colormaps, patches

    special = {"#": ("#4D4D4D", ""), "G": ("#009E73", "goal\n+100"), "P": ("#D55E00", "pit\n−100")}
    squares = "".join(world.layout)
    floor = v[[square not in special for square in squares]]
    for state, square in enumerate(squares):
        row, column = divmod(state, world.shape[1])
        shade = colormaps["Blues"](0.08 + 0.4 * (v[state] - floor.min()) / (np.ptp(floor) or 1))
        colour, label = special.get(square, (shade, f"{v[state]:.3g}"))
        axes.add_patch(patches.Rectangle((column - 0.5, row - 0.5), 1, 1, fc=colour, ec="white", lw=3))
        ink = "white" if square in special else "black"
        axes.text(column, row, label, ha="center", va="center", size=13, weight="bold", color=ink)
        for move, value in zip(world.moves, q[state]):
            if square not in special and value >= q[state].max() - 0.01:
                down, right = DIRECTIONS[move]
                axes.plot(column + 0.37 * right, row + 0.37 * down, move, color="#08306B", markersize=11)
    axes.set(xlim=(-0.5, world.shape[1] - 0.5), ylim=(world.shape[0] - 0.5, -0.5), aspect="equal")
    axes.set_axis_off()


def error_under_bound(code: StudentCode, figure: Figure) -> None:
    figure.suptitle("The largest error in the absorbing grid shrinks under its bound")
    axes = figure.subplots()
    transitions, rewards = absorbing_grid().model()
    visits = [divmod(pair, 4) for pair in np.random.default_rng(0).integers(GRID_Q.size, size=2000).tolist()]
    counts = range(0, len(visits) + 1, 10)
    bounds = [code.convergence_bound.array((), visits[:count], *GRID_Q.shape, GAMMA, 100.0) for count in counts]
    axes.fill_between(counts, bounds, step="post", color="#F1F1F1", zorder=0)
    axes.step(counts, bounds, where="post", color="#555555", label=f"your convergence_bound: {GAMMA}ᵏ × 100")
    for start in 100.0, 0.0:
        q, errors = np.full(GRID_Q.shape, start), [100.0]
        for state, action in visits:
            to = int(transitions[state, action].argmax())
            q[state, action] = code.q_update.array(
                (), q, state, action, rewards[state, action, to], to, 1.0, GAMMA, False
            )
            errors.append(abs(q - GRID_Q).max())
        axes.plot(errors, label=f"your q_update, from a table of {start:g}s")
    axes.set(xlabel="updates, of random states and actions, with α = 1", ylabel="largest error in the table", xmargin=0)
    axes.legend()


def learning_curves(code: StudentCode, figure: Figure) -> None:
    figure.suptitle("Your td_lambda on a random walk: the mean of 12 runs, with α = 0.1")
    curves, summary = figure.subplots(1, 2, sharey=True, width_ratios=[3, 2])
    rng = np.random.default_rng(0)
    runs = [[_walk(rng) for _ in range(30)] for _ in range(12)]
    truth = np.linspace(-1, 1, WALK_STATES)

    def errors(lam: float, counts: range) -> np.ndarray:
        """Give the mean error of the runs after each of these numbers of episodes."""
        misses = []
        for episodes in runs:
            v = [np.zeros(WALK_STATES)]
            for first, last in pairwise(counts):
                v.append(code.td_lambda.array(truth.shape, v[-1], episodes[first:last], 0.1, 1.0, lam))
            misses.append((np.array(v) - truth)[:, 1:-1])
        return np.asarray(np.sqrt(np.square(misses).mean(axis=2)).mean(axis=0))

    lams = np.linspace(0, 1, 11).tolist()
    summary.plot(lams, [errors(lam, range(0, 11, 10))[1] for lam in lams], color="#999999")
    counts = range(0, 31, 2)
    for lam in 0.0, 0.4, 0.8, 1.0:
        curve = errors(lam, counts)
        curves.plot(counts, curve, label=f"λ = {lam:g}")
        summary.plot(lam, curve[5], "o", markersize=9, color=curves.lines[-1].get_color())
    curves.set(title="Learning curves", xlabel="episodes", ylabel="root mean square error of V", ylim=0, xmargin=0)
    curves.legend()
    summary.set(title="After 10 episodes", xlabel="λ")


def _walk(rng: np.random.Generator) -> list[tuple[int, int, float, int]]:
    """Draw an episode from the middle to either end, of at most 100 steps."""
    while True:
        state, steps = WALK_STATES // 2, []
        for move in rng.choice([-1, 1], 100).tolist():
            over = state + move in (0, WALK_STATES - 1)
            steps.append((state, 0, float(move) if over else 0.0, state + move))
            state += move
            if over:
                return steps
