"""Beliefs as evidence comes in."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from bellmark import RNG, Wrong
from bellmark_exercises.worlds.ghost import COLOURS, SENSOR

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from bellmark import StudentCode

GHOST = 4, 6
READINGS = [(1, 1, 3), (2, 8, 2), (5, 3, 2), (3, 5, 1), (5, 7, 1), (4, 6, 0)]
PAINT = "#E0301E", "#FF8C00", "#FFE119", "#2CA02C"

# A value of 1 means true.
ALARM = {
    "Burglary": ((), np.array([0.95, 0.05])),
    "Earthquake": ((), np.array([0.98, 0.02])),
    "Alarm": (("Burglary", "Earthquake"), np.array([[[0.99, 0.01], [0.3, 0.7]], [[0.1, 0.9], [0.03, 0.97]]])),
}
SPRINKLER = {
    "Cloudy": ((), np.array([0.5, 0.5])),
    "Sprinkler": (("Cloudy",), np.array([[0.5, 0.5], [0.8, 0.2]])),
    "Rain": (("Cloudy",), np.array([[0.6, 0.4], [0.3, 0.7]])),
    "Wet": (("Sprinkler", "Rain"), np.array([[[0.8, 0.2], [0.2, 0.8]], [[0.3, 0.7], [0.05, 0.95]]])),
}
# The exact chances, given that the grass is wet.
GIVEN_WET = {"Rain": 0.7211, "Sprinkler": 0.4454}


def ghost(code: StudentCode, figure: Figure) -> None:
    from matplotlib import colors, patches

    figure.set_size_inches(10, 4.8)
    figure.suptitle("Your ghost_belief after each reading. The ghost is in the outlined square")
    prior, scale = np.full((6, 10), 1 / 60), colors.PowerNorm(0.4, 0, 1)
    for count, axes in enumerate(figure.subplots(2, 3).flat, 1):
        belief = code.ghost_belief.array(prior.shape, prior, SENSOR, READINGS[:count])
        mesh = axes.pcolormesh(range(10), range(6), belief, cmap="Purples", norm=scale, edgecolors="white")
        rows, columns, colours = zip(*READINGS[:count])
        sizes = [30] * (count - 1) + [110]
        axes.scatter(columns, rows, sizes, [PAINT[colour] for colour in colours], edgecolors="black", linewidths=0.8)
        axes.add_patch(patches.Rectangle((GHOST[1] - 0.5, GHOST[0] - 0.5), 1, 1, fill=False, linewidth=1.5))
        axes.set(title=f"{count}. {COLOURS[colours[-1]]}: {belief[GHOST]:.0%} on the ghost", aspect="equal")
        axes.invert_yaxis()
        axes.set_axis_off()
    figure.colorbar(mesh, ax=figure.axes, ticks=[0, 0.01, 0.1, 0.3, 0.6, 1], format="{x:.0%}", shrink=0.8, pad=0.01)


def explaining_away(code: StudentCode, figure: Figure) -> None:
    figure.suptitle("Explaining away, by your enumerate_query: Burglary → Alarm ← Earthquake")
    axes = figure.subplots()
    stories = {
        "nothing": {},
        "an earthquake": {"Earthquake": 1},
        "the alarm": {"Alarm": 1},
        "the alarm, and no earthquake": {"Alarm": 1, "Earthquake": 0},
        "the alarm, and an earthquake": {"Alarm": 1, "Earthquake": 1},
    }
    chances = [code.enumerate_query.array((2,), ALARM, "Burglary", evidence)[1] for evidence in stories.values()]
    bars = axes.barh(list(stories), chances, 0.62, color=["#AAAAAA", "#AAAAAA", "C0", "C0", "C1"])
    axes.bar_label(bars, fmt="{:.1%}", padding=4)
    axes.set(xlabel="P(Burglary | what is known)", ylabel="what is known", xlim=(0, 1))
    axes.xaxis.set_major_formatter("{x:.0%}")
    axes.grid(False, axis="y")
    axes.invert_yaxis()


def gibbs_estimate(code: StudentCode, figure: Figure) -> None:
    figure.suptitle("Four chains of your gibbs_sample close on the exact answer")
    sweeps = np.arange(1, 1001)
    panels = dict(zip(GIVEN_WET, figure.subplots(1, 2, sharey=True)))
    for cloudy, sprinkler, rain in (0, 1, 0), (1, 0, 1), (0, 1, 1), (1, 1, 0):
        start = {"Cloudy": cloudy, "Sprinkler": sprinkler, "Rain": rain}
        samples = code.gibbs_sample(SPRINKLER, {"Wet": 1}, start, len(sweeps), RNG)
        if not isinstance(samples, list) or not all(isinstance(s, dict) and s.keys() >= start.keys() for s in samples):
            raise Wrong("The answer of gibbs_sample should be a list of dicts, each with every variable.")
        for name, axes in panels.items():
            values = code.gibbs_sample.checked([sample[name] for sample in samples], sweeps.shape)
            axes.plot(sweeps, values.cumsum() / sweeps, linewidth=1.3)
    for name, axes in panels.items():
        axes.axhline(
            GIVEN_WET[name], color="black", linestyle="--", linewidth=1.2, label=f"exact: {GIVEN_WET[name]:.3f}"
        )
        axes.set(title=f"P({name} | Wet)", xlabel="sweeps", xscale="log", xmargin=0)
        axes.xaxis.set_major_formatter("{x:,g}")
        axes.legend(loc="lower right")
    panels["Rain"].set_ylabel("share of the samples so far")
