"""Looking n steps ahead."""

from collections.abc import Iterator

from numpy.random import Generator

from bellmark import Call, Grader, call, generate
from bellmark_graders.learning import add_max_mistakes
from bellmark_graders.mistakes import Mistakes
from bellmark_graders.temporal_difference.episodes import EPISODE, Q, faint_lookaheads, hard_lookaheads, lookahead
from bellmark_solutions.temporal_difference import n_step_return

grader = Grader(
    n_step_return,
    hints=[
        "Add up the first n rewards, or as many as there are. The first is not discounted.",
        "The estimate is added only if steps are left after the n-th. Which state has the agent reached by then?",
    ],
)
mistake = Mistakes(grader, n_step_return)
for n, gives in enumerate([6.0, 12.0, 4.0, 4.0], 1):
    grader.example(call(Q, EPISODE, n, 0.5), gives, group="the episode goes on" if n < 3 else "the episode ends first")
grader.trait("`n` equals the number of steps", lambda episode, n: n == len(episode))
grader.trait("`n` exceeds the number of steps", lambda episode, n: n > len(episode))
grader.trait("`n` is below the number of steps", lambda episode, n: n < len(episode))


@grader.cases("the episode goes on", weight=2)
def goes_on(rng: Generator) -> Iterator[Call]:
    for steps, n in (2, 1), (2, 1), (3, 1), (3, 2), (3, 2), (4, 2), (4, 3), (7, 5):
        yield call(**lookahead(rng, steps), n=n)
    yield from call(**lookahead(rng, 4), n=2).varied(**lookahead(rng, 4, gamma=0.95), n=3)


@grader.cases("the episode ends first")
def ends(rng: Generator) -> Iterator[Call]:
    for steps, n in (1, 1), (1, 2), (2, 2), (2, 3), (2, 5), (3, 3), (4, 4), (4, 200):
        yield call(**lookahead(rng, steps), n=n)
    yield from (call(**lookahead(rng, 2, gamma=gamma), n=n) for gamma in (0.0, 1.0) for n in (2, 3))


@grader.cases("edges of the ranges")
def edges(rng: Generator) -> Iterator[Call]:
    yield from (call(**args, n=generate.between(rng, 1, 2)) for args in hard_lookaheads(rng))
    yield from (call(**args, n=10, gamma=0.08) for args in faint_lookaheads(rng))
    yield call(**lookahead(rng, 100, (50, 50), "best last", gamma=0.99), n=99)
    yield call(**lookahead(rng, 100, (5, 2), "mixed", gamma=1.0), n=100)


GOES_ON = "n < len(episode)"
ALWAYS = {GOES_ON: "True", "episode[n - 1]": "episode[:n][-1]"}

add_max_mistakes(mistake, "q[reached]")
mistake("estimate-after-the-end", ALWAYS, ALWAYS | {"gamma**n": "gamma ** len(episode[:n])"}, {"n < len": "n <= len"})
mistake("no-estimate", {GOES_ON: "False"})
mistake("estimate-wrongly-discounted", {"gamma**n": ["1", "gamma", "gamma ** (n - 1)", "gamma ** (n + 1)"]})
mistake("estimate-from-wrong-state", {"episode[n - 1]": ["episode[n]", "episode[-1]"]})
mistake("estimate-from-wrong-state", {"_, _, _, reached": "reached, _, _, _"})
mistake("action-taken-for-best", {"q[reached].max()": ["q[reached, episode[n - 1][1]]", "q[episode[n][:2]]"]})
mistake("rewards-not-discounted", {"gamma**t * reward": "reward"})
mistake("first-reward-discounted", {"gamma**t": "gamma ** (t + 1)"}, {"float(total)": "gamma * total"})
mistake("one-step-too-many", {"episode[:n]": "episode[: n + 1]"})
mistake.misreads("one-step-too-many", n=lambda n: n + 1)
