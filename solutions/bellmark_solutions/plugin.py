"""Offers the reference solutions."""

from collections.abc import Iterable
from typing import Any

from bellmark import defined_in, hookimpl


@hookimpl
def bellmark_solutions() -> Iterable[Any]:
    from bellmark_solutions import approximate_q, bayes_nets, mdp, probability, q_learning, temporal_difference

    return defined_in(mdp, q_learning, temporal_difference, approximate_q, probability, bayes_nets)
