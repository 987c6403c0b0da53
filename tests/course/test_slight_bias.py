"""Random code whose distribution is only a little wrong, beside a right version that differs in one expression."""

import pytest

from support import ROOT, check, without_search, write

SAMPLERS = (ROOT / "solutions/bellmark_solutions/bayes_nets.py").read_text()
# Dividing each probability by an exponential draw and taking the largest is right. A uniform draw is not.
RACE = """
def _race(p, rng):
    return np.argmax(p / rng.{noise}(size=len(p)))
"""
EPSILON_GREEDY = """
def epsilon_greedy(q, state, epsilon, rng):
    is_best = q[state] == q[state].max()
    chances = epsilon / len(is_best) + (1 - epsilon) * {share}
    return rng.choice(len(chances), p=chances / chances.sum())
"""


@pytest.mark.parametrize(("noise", "status"), [("exponential", "passed"), ("random", "failed")])
def test_samplers_that_draw_by_a_race(tmp_path, noise, status):
    text = SAMPLERS.replace("rng.choice(len(row), p=row)", "_race(row, rng)")
    text = text.replace("rng.choice(values, p=weights / weights.sum())", "_race(weights, rng)")
    write(tmp_path, {"bayes_nets.py": text + RACE.format(noise=noise)})
    names = ["forward_sample", "likelihood_weighting", "gibbs_sample"]
    results = check(tmp_path, "--assignment", without_search("bayes_nets"), "--only", ",".join(names))
    assert {name: result["status"] for name, result in results.items()} == dict.fromkeys(names, status)


@pytest.mark.parametrize(("share", "status"), [("is_best / is_best.sum()", "passed"), ("is_best", "failed")])
def test_tied_actions_must_share_the_greedy_chance(tmp_path, share, status):
    write(tmp_path, {"q_learning.py": EPSILON_GREEDY.format(share=share)})
    results = check(tmp_path, "--assignment", without_search("q_learning"), "--only", "epsilon_greedy")
    assert results["epsilon_greedy"]["status"] == status
