"""One step of the Q rule."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from bellmark import Call, Grader, call, generate
from bellmark_solutions.q_learning import q_update

grader = Grader(
    q_update,
    hints=[
        "Work out the target first: the reward, plus the discounted value of the state that you reached.",
        "A state is worth as much as its best action. Which row of q holds the actions of the next state?",
        "After the last step there is no future, but the old value still keeps its share of 1 - alpha.",
    ],
)
grader.example(call(np.array([[72.9, 0.0], [81.0, 100.0]]), 0, 1, 0.0, 1, 1.0, 0.9, False), 90.0)
grader.trait("`next_state` equals `state`", lambda state, next_state: state == next_state)
grader.trait("every value in q[next_state] is negative", lambda q, next_state: q[next_state].max() < 0)
grader.trait("the best value in q[next_state] is 0", lambda q, next_state: q[next_state].max() == 0)
grader.trait("q[state, action] is 0", lambda q, state, action: q[state, action] == 0)


def step(
    rng: Generator, shape: tuple[int, int] = (3, 4), style: str = "", old: float | None = None, **given: Any
) -> Call:
    """A step between two states. With a `style` for the next state's row it has awkward numbers, else round ones."""
    state, next_state = (rng.permutation(shape[0]).tolist() * 2)[:2]
    bound, decimals = (1e-5 if style == "tiny" else 1000, None) if style else (10, 1)
    q = generate.numbers(rng, shape, bound, decimals)
    args = {"q": q, "state": state, "action": int(rng.integers(shape[1])), "next_state": next_state, "done": False}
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


class Step(NamedTuple):
    """The arguments, with the rule's parts by name."""

    q: np.ndarray
    state: int
    action: int
    reward: float
    next_state: int
    alpha: float
    gamma: float
    done: bool

    @property
    def old(self) -> float:
        return float(self.q[self.state, self.action])

    @property
    def row(self) -> np.ndarray:
        return np.asarray(self.q[self.next_state])

    @property
    def best(self) -> float:
        return 0.0 if self.done else float(self.row.max())

    @property
    def target(self) -> float:
        return self.reward + self.gamma * self.best

    def blend(self, target: float) -> float:
        return (1 - self.alpha) * self.old + self.alpha * target

    def valuing_next_at(self, value: Any) -> float:
        return self.blend(self.reward + (0 if self.done else self.gamma * value))


def mistake(name: str, advice: str, *rules: Callable[[Step], Any]) -> None:
    grader.mistake(name, advice, *(lambda *args, rule=rule: rule(Step(*args)) for rule in rules))


def whole_table(s: Step) -> np.ndarray:
    q = s.q.copy()
    q[s.state, s.action] = s.blend(s.target)
    return q


mistake(
    "ignores-done",
    "You count the next state's value even when `done` is true. After the last step there is no future to add.",
    lambda s: s.blend(s.reward + s.gamma * s.row.max()),
)
mistake(
    "done-inverted",
    "Your test of `done` is the wrong way round: the future counts while the episode goes on, and not once it is over.",
    lambda s: s.blend(s.reward + s.gamma * s.row.max() * s.done),
)
mistake(
    "done-skips-blend",
    "When `done` is true you return the bare reward. Only the future is dropped: the old value still keeps its share.",
    lambda s: s.reward if s.done else s.blend(s.target),
)
mistake(
    "done-drops-reward",
    "When `done` is true you lose the reward as well. The last step is still paid; only what follows it is worth 0.",
    lambda s: s.blend(0 if s.done else s.target),
    lambda s: 0 if s.done else s.blend(s.target),
    lambda s: s.old if s.done else s.blend(s.target),
)
mistake(
    "no-discount",
    "The next state's value is not multiplied by gamma. Some lecture slides print the rule for non-deterministic "
    "worlds so, but it is a misprint: the future is discounted there too.",
    lambda s: s.blend(s.reward + s.best),
)
mistake(
    "no-future",
    "The next state's value never enters your answer, so the agent would learn only immediate rewards.",
    lambda s: s.blend(s.reward),
)
mistake(
    "no-reward",
    "The reward never enters your answer. The target is what the step paid plus what the future is worth.",
    lambda s: s.blend(s.gamma * s.best),
)
mistake(
    "discounts-reward",
    "You discount the reward too. It arrives now, so gamma applies only to the next state's value.",
    lambda s: s.blend(s.gamma * (s.reward + s.best)),
    lambda s: s.blend(s.reward if s.done else s.gamma * (s.reward + s.best)),
)
mistake(
    "discounts-old-value",
    "Gamma multiplies the old value as well as the next state's. Check your brackets: only the future is discounted.",
    lambda s: s.old + s.alpha * (s.reward + s.gamma * (s.best - s.old)),
)
mistake(
    "ignores-alpha",
    "You return the target itself, which is the rule for alpha = 1 only. Move the old value a share alpha towards it.",
    lambda s: s.target,
)
mistake(
    "alpha-reversed",
    "The two shares are swapped: alpha weighs the new target, and the old value keeps the rest.",
    lambda s: s.alpha * s.old + (1 - s.alpha) * s.target,
)
mistake(
    "alpha-gamma-swapped",
    "Alpha and gamma have changed places. Alpha is the size of the step; gamma discounts the future.",
    lambda s: q_update(*s._replace(alpha=s.gamma, gamma=s.alpha)),
)
mistake(
    "alpha-on-reward-only",
    "Alpha multiplies only the reward. Check your brackets: it weighs the whole target, future included.",
    lambda s: s.blend(s.reward) + s.gamma * s.best,
    lambda s: s.old + s.alpha * s.reward + s.gamma * s.best - s.old,
)
mistake(
    "old-value-not-shrunk",
    "You add a share of the target to the whole old value, so values grow without bound. The two shares must sum to 1.",
    lambda s: s.old + s.alpha * s.target,
)
mistake(
    "old-value-subtracted-twice",
    "You mix two forms of the rule. Either shrink the old value or subtract it from the target, but not both.",
    lambda s: s.blend(s.target - s.old),
)
mistake(
    "old-value-dropped",
    "The old value is missing: your answer is only alpha's share of the target.",
    lambda s: s.alpha * s.target,
)
mistake(
    "returns-the-change",
    "You return how far the value should move, not the value that it moves to.",
    lambda s: s.alpha * (s.target - s.old),
    lambda s: s.target - s.old,
)
mistake(
    "error-sign-flipped",
    "Your value moves away from the target. The error is the target minus the old value, not the reverse.",
    lambda s: s.old - s.alpha * (s.target - s.old),
)
mistake(
    "returns-the-table",
    "You return the whole table. The task asks only for the one new value.",
    whole_table,
)
mistake(
    "same-action-next",
    "You value the next state by the action just taken. Q-learning assumes that the best action is taken there.",
    lambda s: s.valuing_next_at(s.row[s.action]),
)
mistake(
    "max-of-current-state",
    "You take the best value of the state that you left. The future starts from the state that you reached.",
    lambda s: s.valuing_next_at(s.q[s.state].max()),
)
mistake(
    "max-of-whole-table",
    "You take the largest value in the whole table. Only the next state's own actions can be chosen there.",
    lambda s: s.valuing_next_at(s.q.max()),
)
mistake(
    "max-of-column",
    "You take the maximum down a column, over states. A state's actions lie along its row.",
    lambda s: s.valuing_next_at(s.q[:, s.action].max()),
    lambda s: s.valuing_next_at(0 if s.done else s.q[:, s.next_state].max()),
)
mistake(
    "argmax-for-max",
    "You use the index of the best next action where its value belongs.",
    lambda s: s.valuing_next_at(s.row.argmax()),
)
mistake(
    "mean-for-max",
    "You average over the next actions. Q-learning assumes that the best one is taken.",
    lambda s: s.valuing_next_at(s.row.mean()),
)
mistake(
    "sum-for-max",
    "You add up the next actions' values. Only one of them is taken: the best.",
    lambda s: s.valuing_next_at(s.row.sum()),
)
mistake(
    "min-for-max",
    "You take the worst next action. Q-learning assumes that the best one is taken.",
    lambda s: s.valuing_next_at(s.row.min()),
)
mistake(
    "max-starts-at-zero",
    "Your maximum is never below 0. When every next action has a negative value, the best of them is negative too.",
    lambda s: s.valuing_next_at(max(0, s.row.max())),
)
mistake(
    "self-loop-as-end",
    "You treat staying in the same state as the end of the episode. Only `done` says that it is over.",
    lambda s: s.blend(s.reward if s.state == s.next_state else s.target),
)
mistake(
    "future-subtracted",
    "You subtract the next state's value from the reward. A good future adds to the target.",
    lambda s: s.blend(s.reward - s.gamma * s.best),
)
mistake(
    "old-value-unchanged",
    "You return the old value as it was. Return the one that you worked out.",
    lambda s: s.old,
)
mistake(
    "old-value-from-elsewhere",
    "The value that you update is not q[state, action]. Check both of its indices.",
    lambda s: s.blend(s.target) + (1 - s.alpha) * (s.row[s.action] - s.old),
    lambda s: s.blend(s.target) + (1 - s.alpha) * (s.q[s.state].max() - s.old),
    lambda s: s.blend(s.target) + (1 - s.alpha) * (s.q[s.action, s.state] - s.old),
)
mistake(
    "alpha-misses-reward",
    "The reward is added in full. Alpha weighs the whole target, reward included.",
    lambda s: s.blend(s.gamma * s.best) + s.reward,
)
mistake(
    "old-value-weighed-by-gamma",
    "Gamma sets the old value's share in your rule. That share depends on alpha alone.",
    lambda s: (1 - s.gamma) * s.old + s.alpha * s.target,
)
mistake(
    "done-changes-blend",
    "When `done` is true you combine the old value and the reward in another way. Only the future term should change.",
    lambda s: s.alpha * s.reward if s.done else s.blend(s.target),
    lambda s: s.old + s.alpha * s.reward if s.done else s.blend(s.target),
    lambda s: s.old + s.reward if s.done else s.blend(s.target),
)
mistake(
    "max-misses-an-action",
    "Your maximum leaves out the first or the last action. Check the range of your loop.",
    lambda s: s.valuing_next_at(max(s.row[:-1], default=s.row[0])),
    lambda s: s.valuing_next_at(max(s.row[1:], default=s.row[0])),
)
mistake(
    "one-next-action",
    "You value the next state by one fixed action. Compare them all, and take the best.",
    lambda s: s.valuing_next_at(s.row[0]),
    lambda s: s.valuing_next_at(s.row[-1]),
)
mistake(
    "max-by-size",
    "You rank the next actions by size and ignore the sign. A large negative value is the worst, not the best.",
    lambda s: s.valuing_next_at(abs(s.row).max()),
    lambda s: s.valuing_next_at(max(s.row, key=abs)),
)
mistake(
    "rounded",
    "You round the new value, and small updates would be lost. Return it in full.",
    lambda s: int(s.blend(s.target)),
    *(lambda s, places=places: round(s.blend(s.target), places) for places in range(7)),
)


@grader.also_right
def by_the_error(*args: Any) -> float:
    s = Step(*args)
    return s.old + s.alpha * (s.target - s.old)
