"""The area under a density. Answers are compared with the exact area, so that no rule of integration is favoured."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from bellmark import Call, Grader, Tolerance, build, call, generate
from bellmark_exercises.worlds.densities import Density, exponential, mixture, normal, uniform
from bellmark_graders.mistakes import Mistakes
from bellmark_solutions.probability import interval_probability

# P(X <= x), by the name of the density.
CUMULATIVE: dict[str, Callable[..., float]] = {
    "normal": lambda x, mean, deviation: (1 + math.erf((x - mean) / deviation / math.sqrt(2))) / 2,
    "exponential": lambda x, rate: 1 - math.exp(-rate * max(x, 0)),
    "uniform": lambda x, low, high: min(max((x - low) / (high - low), 0), 1),
    "mixture": lambda x, share, first, second: share * below(x, first) + (1 - share) * below(x, second),
}


def below(x: float, recipe: Any) -> float:
    """Give P(X <= x) for the density that `build` has described."""
    return CUMULATIVE[recipe.target.partition(":")[2]](x, *recipe.args)


grader = Grader(
    interval_probability,
    expect=lambda density, a, b: round(below(b, density) - below(a, density), 12),
    tolerance=Tolerance(relative=0, absolute=1e-4),
    hints=[
        "Cut the interval into many thin strips. A strip's probability is its area: its width times its height.",
        "Take each strip's height at its middle. Use a constant number of strips, since intervals differ in length.",
    ],
)
mistake = Mistakes(grader, interval_probability)
grader.example(call(build(normal, 0.0, 1.0), -1.0, 1.0), 0.6827)
grader.example(call(build(uniform, 0.0, 0.5), 0.1, 0.4), 0.6)
grader.trait("the density exceeds 1", lambda density, a, b: density.make()(np.linspace(a, b, 50)).max() > 1)
grader.trait("the interval is very short", lambda a, b: 0 < b - a < 0.01)
grader.trait("a equals b", lambda a, b: a == b)
grader.equivalent("strips = 501", "one more strip is as accurate")


def bell(rng: Generator, mean: float, deviation: float) -> Call:
    """Make a normal density, and an interval from a tail to just past the peak, whose ends differ in height."""
    near, far = generate.fraction(rng), 2 + generate.fraction(rng)
    a, b = (round(mean + deviation * end, 6) for end in generate.pick(rng, [(-near, far), (-far, near)]))
    return call(density=build(normal, mean, deviation), a=a, b=b)


@grader.cases("areas", weight=2)
def areas(rng: Generator) -> Iterator[Call]:
    mean = float(generate.between(rng, -9, -3))
    yield from bell(rng, mean, 2.0).varied(density=build(normal, mean + 1, 3.0), a=mean - 7, b=mean + 8)
    yield call(build(exponential, generate.fraction(rng)), 0.5, 6.0)
    yield call(build(mixture, generate.fraction(rng), build(normal, -2.0, 1.0), build(normal, 3.0, 1.0)), -4.0, 4.5)


@grader.cases("densities above 1")
def tall(rng: Generator) -> Iterator[Call]:
    yield bell(rng, generate.fraction(rng), 0.1)
    yield call(build(exponential, 5 + generate.fraction(rng)), 0.01, 0.9)
    yield call(build(uniform, -0.1, 0.1), -0.05, round(generate.fraction(rng) / 10, 3))


@grader.cases("ends of the ranges")
def edges(rng: Generator) -> Iterator[Call]:
    point = generate.fraction(rng)
    yield call(build(normal, 0.0, 0.5), point, point)
    yield bell(rng, float(generate.between(rng, 900, 999)), 0.0005)
    yield call(build(normal, point / 1000, 0.0005), 0.0, 0.001)
    yield call(build(normal, 1000 * point, 400.0), -1000.0, 1000.0)
    yield call(build(normal, point, 1.0), -4.0, 5.0)
    yield call(build(uniform, 0.0, point), 2.0, 3.0)


def edit(strips: Sequence[int], *heights: str) -> dict[str, Any]:
    """Make an edit with any of these numbers of strips, in which strip i has any of these heights."""
    return {"500": [str(count) for count in strips], MIDDLE: list(heights)}


def points_times(width: str, *strips: int) -> dict[str, Any]:
    """Make an edit that adds up the heights at all the strips' edges, a and b included, each times `width`."""
    return edit(strips, LEFT) | {"* width for": f"* {width} for", "range(strips)": "range(strips + 1)"}


MIDDLE, LEFT, RIGHT = "density(a + (i + 0.5) * width)", "density(a + i * width)", "density(a + (i + 1) * width)"
TRAPEZOID = f"({LEFT} + {RIGHT}) / 2"

mistake("density-as-cumulative", lambda f, a, b: f(b) - f(a), lambda f, a, b: abs(f(b) - f(a)))
mistake("width-left-out", edit([1000], MIDDLE) | {"* width for": ["for", "/ strips for"]})
mistake("width-left-out", edit([1000], LEFT) | {"* width for": "for"})
mistake("width-left-out", points_times("1", 99, 999, 1000), points_times("1 / (strips + 1)", 999))
mistake("one-strip", edit([1], MIDDLE, TRAPEZOID))
mistake("too-few-strips", edit([10, 20], MIDDLE, TRAPEZOID), edit([100], TRAPEZOID))
mistake("height-at-strip-edge", edit([100, 1000], LEFT, RIGHT))
mistake("ends-counted-in-full", points_times("width", 100, 1000), points_times("(b - a) / (strips + 1)", 99, 100, 1000))
mistake("density-capped", edit([1000], f"min({MIDDLE}, 1)"))


@grader.also_right
def gauss_legendre(density: Density, a: float, b: float) -> Any:
    points, weights = np.polynomial.legendre.leggauss(20)
    return (b - a) / 2 * weights @ density((a + b) / 2 + (b - a) / 2 * points)
