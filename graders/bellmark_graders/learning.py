"""The mistakes that the exercises of reinforcement learning share. Their references name the parts alike."""

import numpy as np

from bellmark_graders.mistakes import Mistakes

TARGET = "reward + gamma * future"


def add_max_mistakes(mistake: Mistakes, values: str) -> None:
    """Add the wrong ways to value a state. `values` is the text of its actions' values, before `.max()`."""
    best = f"{values}.max()"
    mistake("mean-for-max", {best: f"{values}.mean()"})
    mistake("sum-for-max", {best: f"{values}.sum()"})
    mistake("min-for-max", {best: f"{values}.min()"})
    mistake("argmax-for-max", {best: f"{values}.argmax()"})
    mistake("max-starts-at-zero", {best: f"max(0, {best})"})
    mistake("max-by-size", {best: [f"abs({values}).max()", f"max({values}, key=abs)"]})
    mistake("one-next-action", {best: [f"{values}[0]", f"{values}[-1]"]})
    mistake("max-misses-an-action", {best: [f"max({values}[{part}], default={best})" for part in ("1:", ":-1")]})


def add_target_mistakes(mistake: Mistakes) -> None:
    """Add the wrong ways to combine a reward with the future."""
    mistake("no-discount", {TARGET: "reward + future"})
    mistake("no-future", {TARGET: "reward"})
    mistake("no-reward", {TARGET: "gamma * future"})
    mistake("future-subtracted", {TARGET: "reward - gamma * future"})
    mistake.misreads("alpha-gamma-swapped", alpha=lambda gamma: gamma, gamma=lambda alpha: alpha)


def add_blend_mistakes(mistake: Mistakes, blend: str) -> None:
    """Add the wrong ways to move one value from `old` towards `target`. `blend` is the text of the right way."""
    mistake("ignores-alpha", {blend: "target"})
    mistake("alpha-reversed", {blend: "alpha * old + (1 - alpha) * target"})
    mistake("alpha-misses-reward", {blend: "(1 - alpha) * old + reward + alpha * gamma * future"})
    mistake("alpha-on-reward-only", {blend: [f"(1 - alpha) * old + alpha * {TARGET}", f"alpha * {TARGET}"]})
    mistake("old-value-subtracted-twice", {blend: "(1 - alpha) * old + alpha * (target - old)"})
    mistake("old-value-weighed-by-gamma", {blend: "(1 - gamma) * old + alpha * target"})
    mistake("old-value-dropped", {blend: "alpha * target"})
    mistake("old-value-unchanged", {blend: "old"})
    mistake("returns-the-change", {blend: ["alpha * (target - old)", "target - old"]})
    mistake("error-sign-flipped", {blend: "old - alpha * (target - old)"})
    mistake("ignores-done", {"if done": "if False"})
    mistake("done-inverted", {"if done": "if not done"})
    mistake("self-loop-as-end", {"if done": "if done or state == next_state"})
    mistake("done-skips-blend", when_done("reward"))
    mistake("done-drops-reward", when_done("(1 - alpha) * old", "0", "old"))
    mistake("done-changes-blend", when_done("alpha * reward", "old + alpha * reward", "old + reward"))


def when_done(*answers: str) -> dict[str, list[str]]:
    """Make an edit that returns one of these answers after an episode's last step."""
    return {"return ": [f"return {answer} if done else " for answer in answers]}


def add_trainer_mistakes(mistake: Mistakes) -> None:
    """Add the mistakes of any loop that plays episodes and learns from each step."""
    for name, edit in {
        "ignores-truncated": {"step(action)": "step(action); truncated = False"},
        "ignores-terminated": {"step(action)": "step(action); terminated = False"},
        "one-episode-fewer": {"range(episodes)": "range(episodes - 1)"},
        "one-episode-more": {"range(episodes)": "range(episodes + 1)"},
        "one-episode-only": {"range(episodes)": "range(min(episodes, 1))"},
    }.items():
        mistake(name, edit, symptom=name)
    mistake.misreads("fixed-seed", rng=lambda: np.random.default_rng(0), symptom="same-each-call")
    mistake.misreads("no-discount", gamma=1.0)
    mistake.misreads("never-explores", epsilon=0.0)
    mistake.misreads("always-explores", epsilon=1.0)
