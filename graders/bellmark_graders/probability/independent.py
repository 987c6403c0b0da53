"""Independence, plain and conditional. Each joint is built to have its answer, and each group has both answers."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from bellmark import Call, Grader, call, generate
from bellmark_graders.mistakes import Mistakes
from bellmark_graders.probability.marginalize import WEATHER
from bellmark_solutions.probability import independent

grader = Grader(
    independent,
    builds_on=["marginalize"],
    hints=[
        "First sum out every variable other than x, y and those in `given`.",
        "For each combination z, divide its table of x and y by P(z). Skip it if P(z) is 0.",
        "Compare that table with the product of its own two marginals. If any entry differs, the answer is False.",
    ],
)
mistake = Mistakes(grader, independent)
grader.example(call(WEATHER, ["T", "W"], "T", "W", []), False)
grader.example(call(np.array([[0.3, 0.2], [0.3, 0.2]]), ["T", "W"], "T", "W", []), True)
grader.trait("a variable is summed out", lambda variables, given: len(variables) > len(given) + 2)


def product(rng: Generator, shape: Sequence[int], style: str = "round") -> Any:
    """Make a joint of (*z, x, y) in which x and y are independent given z."""
    *z, x, y = shape
    px, py = (generate.table(rng, (*z, size), style) for size in (x, y))
    return generate.joint(rng, (*z, 1, 1), "round") * px[..., None] * py[..., None, :]


def nudged(table: np.ndarray, z: tuple[int, ...] = (), gap: float | None = None) -> np.ndarray:
    """Make x and y dependent, but only given that z and at their last two values. The marginals do not change."""
    table = table.copy()
    corner = table[z][-2:, -2:]
    corner += (corner.min() if gap is None else gap * table[z].sum()) * np.array([[1, -1], [-1, 1]])
    return table


def case(
    rng: Generator, table: np.ndarray, given: Sequence[int] = (), others: Sequence[int] = (), style: str = "letters"
) -> Call:
    """Make a case from a table whose last axes are x and y. Add variables of the sizes `others`, and shuffle all."""
    names = generate.names(rng, table.ndim + len(others), style)
    x, y = names[table.ndim - 2 : table.ndim]
    for size in others:
        table = table[..., None] * generate.table(rng, (*table.shape, size), "round")
    order = rng.permutation(table.ndim)
    joint, variables = table.transpose(order), [names[axis] for axis in order]
    return call(joint=joint, variables=variables, x=x, y=y, given=[names[axis] for axis in given])


def cause(rng: Generator) -> Any:
    """Make a joint of (z, x, y) in which x and y are noisy copies of z."""
    px, py = (np.where(np.eye(2) > 0, p, 1 - p) for p in rng.choice([0.7, 0.8, 0.9], 2))
    p = generate.fraction(rng)
    return np.einsum("z,zx,zy->zxy", np.array([p, 1 - p]), px, py)


def parity(rng: Generator, count: int) -> Any:
    """Make a joint of binary variables that are dependent, but independent once any one of them is summed out."""
    p = generate.fraction(rng)
    return np.where(np.indices([2] * count).sum(axis=0) % 2, p, 1 - p) / 2 ** (count - 1)


@grader.cases("nothing given")
def plain(rng: Generator) -> Iterator[Call]:
    for shape, others in ((2, 2), []), ((2, 3), []), ((3, 3), []), ((5, 2), [2]), ((2, 2), [2, 3]):
        table = product(rng, shape)
        yield from (case(rng, each, others=others) for each in (table, nudged(table)))
    yield case(rng, cause(rng))
    yield case(rng, parity(rng, 3))
    # Uncorrelated, yet dependent.
    yield case(rng, np.array([[0, 0.25], [0.5, 0], [0, 0.25]]))
    joint = np.einsum("ab,c->abc", cause(rng).sum(axis=0), np.array([0.3, 0.7]))
    first = call(joint=joint, variables=["A", "B", "C"], x="A", y="B", given=[])
    yield from first.varied(y="C", variables=["A", "C", "B"], x="B", joint=joint.transpose(0, 2, 1))


@grader.cases("other variables given", weight=2)
def conditional(rng: Generator) -> Iterator[Call]:
    for table in cause(rng), parity(rng, 3):
        one = case(rng, table, [0])
        yield from one.varied(given=[])
    for shape, z, others in ((2, 2, 2), (0,), []), ((3, 2, 3), (2,), []), ((3, 3, 2), (1,), [2]):
        table = product(rng, shape)
        yield from (case(rng, each, [0], others) for each in (table, nudged(table, z)))
    yield from (case(rng, parity(rng, 4), given) for given in ([0], [1], [1, 0]))
    table = product(rng, (2, 3, 2, 2))
    yield from (case(rng, each, [1, 0]) for each in (table, nudged(table, (1, 0)), nudged(table, (0, 2))))
    table = product(rng, (2, 2, 2, 2, 2, 2))
    yield from (case(rng, each, [2, 0, 3, 1]) for each in (table, nudged(table, (1, 0, 1, 1))))


@grader.cases("zeros, rounding and slight dependence")
def edges(rng: Generator) -> Iterator[Call]:
    for shape, given, z in ((2, 2), [], ()), ((2, 2, 2), [0], (1,)):
        yield from (case(rng, nudged(product(rng, shape), z, gap), given) for gap in (2e-14, 2e-4))
    table = product(rng, (2, 2, 2))
    for each in table, nudged(table, (1,)):
        # A value of z that never occurs, first or last; then such values of x and y.
        yield from (case(rng, np.insert(each, place, 0, axis=0), [0]) for place in (0, 2))
        yield case(rng, np.pad(each[1] / each[1].sum(), (1, 0)))
    # The dependence is slight, and holds only for a rare value of z.
    rare = product(rng, (2, 2, 2))
    rare *= (np.array([0.998, 0.002]) / rare.sum(axis=(1, 2)))[:, None, None]
    yield case(rng, nudged(rare, (1,), 2e-4), [0])
    yield from (case(rng, product(rng, shape), [0]) for shape in [(1, 1, 3), (2, 3, 1)])
    for style in generate.NAMES:
        yield case(rng, cause(rng), [0], [2], style)
        yield case(rng, parity(rng, 3), [0], [2], style)


@grader.also_right
def cross_multiplied(joint: np.ndarray, variables: list[str], x: str, y: str, given: list[str]) -> bool:
    def p(*names: str) -> Any:
        return joint.sum(tuple(i for i, name in enumerate(variables) if name not in (*names, *given)), keepdims=True)

    return bool((abs(p(x, y) * p() - p(x) * p(y)) <= 1e-8 * p() ** 2).all())


def by_each_given(joint: np.ndarray, variables: list[str], x: str, y: str, given: list[str]) -> bool:
    alone = [[name] for name in given] or [[]]
    return all(independent(joint, variables, x, y, each) for each in alone)


AGREE = "np.allclose(xy, product)"
ONE_Z = {"return False": "return False\n            break"}

mistake("exact-comparison", {AGREE: "(xy == product).all()"})
mistake("loose-tolerance", {AGREE: ["abs(xy - product).max() < 1e-3", "abs(xy - product).max() < 1e-2"]})
mistake("tolerance-not-scaled", {AGREE: "abs(xy - product).max() * table[z].sum() ** 2 <= 1e-8"})
mistake("one-entry-suffices", {AGREE: [f"np.isclose(xy, product){part}" for part in ("[0, 0]", "[0].all()", ".any()")]})
mistake("not-divided-by-z", {"table[z] / table[z].sum()": "table[z]"})
mistake("impossible-z", {"table[z].sum() > 0": "True"})
mistake("one-z-suffices", ONE_Z, ONE_Z | {"np.ndindex(table.shape[:-2])": "list(np.ndindex(table.shape[:-2]))[::-1]"})
mistake("one-z-suffices", {"if not": "if", "return False": "return True", "return True": "return False"})
mistake("ignores-given", {"*given, ": ""})
mistake("conditions-on-all-others", {"*given": "*(name for name in variables if name not in (x, y))"})
mistake("given-one-at-a-time", {"*given": "*given[:1]"}, by_each_given)
