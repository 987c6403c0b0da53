"""The logarithm of the data's probability under each hypothesis. It borrows cases of bayes_posterior."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from bellmark import Call, Grader, call, generate
from bellmark_graders.mistakes import Mistakes
from bellmark_graders.probability import bayes_posterior
from bellmark_solutions.probability import log_likelihood

grader = Grader(
    log_likelihood,
    hints=[
        "The probabilities of independent observations are multiplied, so their logarithms are added.",
        "Take the logarithms first and then add, since the product can become 0. What is the logarithm of 0?",
    ],
)
mistake = Mistakes(grader, log_likelihood)
grader.example(call(np.array([[0.5, 0.5], [1.0, 0.0]]), [0, 1]), np.array([-1.3863, -np.inf]), group="zeros")
grader.trait("an observed outcome is impossible", lambda likelihood, observations: 0 in likelihood[:, observations])


def without_prior(case: Call) -> Call:
    _, likelihood, observations = case.args.values()
    return call(likelihood, observations)


grader.cases("a few observations", weight=2)(lambda rng: map(without_prior, bayes_posterior.few(rng)))
grader.cases("zeros")(lambda rng: map(without_prior, bayes_posterior.impossible(rng)))


@grader.cases("tiny probabilities and long lists")
def long_lists(rng: Generator) -> Iterator[Call]:
    yield call(np.array([[1e-12, 1 - 1e-12], [1 - 1e-7, 1e-7]]), [0] * generate.between(rng, 1, 4))
    yield call(np.array([[1e-12, 1 - 1e-12], [0.5, 0.5]]), [0] * generate.between(rng, 30, 40))
    yield call(generate.table(rng, (3, 4)), rng.integers(4, size=2000).tolist())
    yield call(np.array([[0.6, 0.4, 0], [0.3, 0.3, 0.4]]), [*rng.integers(2, size=1200).tolist(), 2])


SEEN = "likelihood[:, observations]"
LOG_SUM = f"np.log({SEEN}).sum(axis=1)"

mistake("underflow", {LOG_SUM: f"np.log({SEEN}.prod(axis=1))"})
mistake("no-logarithm", {LOG_SUM: f"{SEEN}.prod(axis=1)"})
mistake("log-of-sum", {LOG_SUM: f"np.log({SEEN}.sum(axis=1))"})
mistake("wrong-base", {"np.log": ["np.log2", "np.log10"]})
mistake("negated", {"np.log": "-np.log"})
mistake("mean-for-sum", {".sum": ".mean"})
mistake("repeats-counted-once", {SEEN: "likelihood[:, list(set(observations))]"})
mistake("zero-made-small", {SEEN: [f"{SEEN} + {small}" for small in (1e-9, 1e-10, 1e-12, 1e-15, 1e-300)]})
mistake("zeros-skipped", {SEEN: f"np.where({SEEN} > 0, {SEEN}, 1)"})
mistake("log-of-zero-raises", lambda table, seen: [sum(map(math.log, row[seen])) for row in table])
mistake("zero-times-log-zero", bayes_posterior.counts_times_logs)
