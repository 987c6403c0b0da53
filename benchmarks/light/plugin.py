"""Puts the light tests in the place of the six core graders. Like the peers', they have no hidden cases."""

import bellmark

from . import cases
from .judge import RainShare


def fixed(grader, calls):
    grader.cases("light", hidden=False)(lambda rng: (bellmark.call(*arguments) for arguments in calls))
    return grader


@bellmark.hookimpl
def bellmark_replacements():
    judge = RainShare(within=cases.GIBBS_TOLERANCE)
    gibbs = bellmark.Grader("gibbs_sample", judge=judge, expect=lambda **arguments: cases.chance_of_rain())
    others = [fixed(bellmark.Grader(name), calls) for name, calls in cases.arguments().items()]
    return [*others, fixed(gibbs, [(*cases.GIBBS, bellmark.RNG)])]
