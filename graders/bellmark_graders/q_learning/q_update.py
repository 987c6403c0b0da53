"""One step of the Q rule."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from bellmark import Call, Grader, call, generate
from bellmark_graders.learning import TARGET, add_blend_mistakes, add_max_mistakes, add_target_mistakes
from bellmark_graders.mistakes import Mistakes
from bellmark_solutions.q_learning import q_update

grader = Grader(
    q_update,
    hints=[
        "Work out the target first: the reward, plus the discounted value of the state that you reached.",
        "A state is worth as much as its best action. Which row of q holds the actions of the next state?",
        "After the last step there is no future, but the old value is still multiplied by 1 - alpha and added.",
    ],
)
mistake = Mistakes(grader, q_update)
grader.example(call(np.array([[72.9, 0.0], [81.0, 100.0]]), 0, 1, 0.0, 1, 1.0, 0.9, False), 90.0)
grader.trait("`next_state` equals `state`", lambda state, next_state: state == next_state)
grader.trait("every value in q[next_state] is negative", lambda q, next_state: q[next_state].max() < 0)
grader.trait("the best value in q[next_state] is 0", lambda q, next_state: q[next_state].max() == 0)
grader.trait("q[state, action] is 0", lambda q, state, action: q[state, action] == 0)


def step(
    rng: Generator, shape: tuple[int, int] = (3, 4), style: str = "", old: float | None = None, **given: Any
) -> Call:
    """Make a step with round numbers. With a `style` for the next state's row, the numbers are not round."""
    state, next_state = np.resize(rng.permutation(shape[0]), 2).tolist()
    bound, decimals = {"": 10, "tiny": 1e-5}.get(style, 1000), None if style else 1
    q = generate.numbers(rng, shape, bound, decimals)
    action = int(rng.integers(shape[1]))
    args: dict[str, Any] = {"q": q, "state": state, "action": action, "next_state": next_state, "done": False}
    args |= {"reward": float(generate.numbers(rng, (), bound, decimals))}
    args |= {"alpha": generate.fraction(rng), "gamma": generate.fraction(rng)} | given
    if style:
        q[args["next_state"]] = generate.row(rng, shape[1], 1000, style)
    if old is not None:
        q[args["state"], args["action"]] = old
    return call(**args)


@grader.cases("ordinary steps", weight=2)
def ordinary(rng: Generator) -> Iterator[Call]:
    for shape in (2, 2), (2, 2), (2, 3), (3, 2), (3, 3), (4, 4), (2, 5), (6, 3):
        yield step(rng, shape)
    for state, next_state in (0, 1), (1, 0), (2, 2):
        yield step(rng, (3, 3), "all positive", state=state, next_state=next_state, action=state)
    first, other = step(rng, state=0, action=0, next_state=1), step(rng).args
    yield from first.varied(q=other["q"], reward=11.0, next_state=2, alpha=0.35, gamma=0.95, action=1, state=1)


@grader.cases("last steps")
def last(rng: Generator) -> Iterator[Call]:
    for shape in (2, 2), (2, 3), (1, 1):
        yield step(rng, shape, done=True)
    for style in "all positive", "all negative", "all zero":
        yield step(rng, style=style, done=True)
    for edge in 0.0, 1.0:
        yield step(rng, done=True, alpha=edge)
        yield step(rng, done=True, gamma=edge)
    yield step(rng, done=True, reward=0.0)
    yield step(rng, done=True, old=0.0)
    yield step(rng, done=True, state=1, next_state=1)
    yield from step(rng).varied(done=True)


@grader.cases("edges of the ranges")
def edges(rng: Generator) -> Iterator[Call]:
    for style in generate.ROWS:
        yield step(rng, (2, generate.between(rng, 3, 5)), style, reward=0.0, old=0.0, gamma=0.9)
    for style in "all negative", "zero is best", "tied", "lowest", "tiny":
        yield step(rng, (2, 3), style)
    for edge in generate.unit_edges(rng):
        yield step(rng, style="all positive", alpha=edge, old=0.5, reward=1.0)
        yield step(rng, style="all positive", gamma=edge, old=0.5, reward=1.0)
    for alpha, gamma in (0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.5, 0.5):
        yield step(rng, (2, 2), alpha=alpha, gamma=gamma)
    for style, sign in ("highest", 1), ("lowest", -1):
        yield step(rng, (2, 2), style, old=sign * 1000.0, reward=sign * 1000.0, gamma=1.0)
    for shape in (1, 1), (1, 4), (4, 1), (50, 2):
        yield step(rng, shape)
    yield step(rng, (50, 50), "best last", state=48, action=49, next_state=49)
    # Staying put, by the best action and by another.
    for action in 0, 1:
        yield step(rng, (2, 3), "best first", state=1, next_state=1, action=action)
    yield step(rng, reward=0.0)
    yield step(rng, (2, 2), "all zero", old=0.0)
    # An old value that is close to its target, but not there.
    yield step(rng, (2, 2), "all zero", old=500.0, reward=500 * (1 + 8e-6), alpha=0.9)
    # Large terms that cancel, and an error that is tiny but not 0.
    yield step(rng, (2, 2), "highest", old=0.001, reward=-900 + float(rng.uniform(0.001, 0.01)), gamma=0.9)
    yield step(rng, (2, 2), "all zero", old=0.0, reward=float(rng.uniform(2e-8, 5e-8)), alpha=0.9)


BEST, BLEND = "q[next_state].max()", "(1 - alpha) * old + alpha * target"
RESULT = f"float({BLEND})"

add_target_mistakes(mistake)
add_blend_mistakes(mistake, BLEND)
add_max_mistakes(mistake, "q[next_state]")
mistake("discounts-reward", {TARGET: ["gamma * (reward + future)", "reward if done else gamma * (reward + future)"]})
mistake("discounts-old-value", {BLEND: "old + alpha * (reward + gamma * (future - old))"})
mistake("old-value-not-shrunk", {BLEND: "old + alpha * target"})
mistake(
    "old-value-from-elsewhere", {"q[state, action]": ["q[next_state, action]", "max(q[state])", "q[action, state]"]}
)
mistake("same-action-next", {BEST: "q[next_state, action]"})
mistake("max-of-current-state", {BEST: "q[state].max()"})
mistake("max-of-whole-table", {BEST: "q.max()"})
mistake("max-of-column", {BEST: ["q[:, action].max()", "q[:, next_state].max()"]})
mistake("returns-the-table", {f"return {RESULT}": f"q = q.copy(); q[state, action] = {BLEND}; return q"})
mistake("rounded", {RESULT: [f"int({RESULT})", *(f"round({RESULT}, {places})" for places in range(7))]})


@grader.also_right
def by_the_error(q: np.ndarray, state: int, action: int, reward: float, next_state: int, *rest: float) -> Any:
    alpha, gamma, done = rest
    future = 0 if done else max(q[next_state])
    return q[state, action] + alpha * (reward + gamma * future - q[state, action])
