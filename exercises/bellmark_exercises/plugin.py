"""Offers the stubs and the assignments."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from bellmark import defined_in, hookimpl


@hookimpl
def bellmark_exercises() -> Iterable[Any]:
    from bellmark_exercises import approximate_q, bayes_nets, mdp, probability, q_learning, temporal_difference

    return defined_in(mdp, q_learning, temporal_difference, approximate_q, probability, bayes_nets)


@hookimpl
def bellmark_assignments() -> Iterable[Path]:
    return sorted(Path(__file__).with_name("assignments").glob("*.yaml"))
