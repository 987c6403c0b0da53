"""Temporal-difference learning: looking more than one step ahead.

Rules for every exercise:
- Any code that computes the stated result is right. You may use NumPy, the standard library and helpers of your own.
- Return a number as any real number, and an array as a NumPy array or nested lists, with exactly the stated shape.
- Numbers must match within a relative 1e-6 or an absolute 1e-9. Inputs stay in the stated ranges, and reach their ends.
- Leave the arguments unchanged, and keep nothing from one call that alters the next.
"""

import numpy as np

# The steps (state, action, reward, next_state) in order. Each begins where the one before ended.
Episode = list[tuple[int, int, float, int]]


def td_update(
    v: np.ndarray, state: int, reward: float, next_state: int, alpha: float, gamma: float, done: bool
) -> float:
    """Return the new value for v[state] after one step of experience, by TD(0). Do not store it in `v`.

    The agent left `state`, was paid `reward` and arrived in `next_state`. The new value is

        v[state] + alpha * (reward + gamma * future - v[state])

    where `future` is v[next_state]. When `done` is true the episode is over, and `future` is 0 whatever `v` holds.

    `v` has shape (states,), from 1 to 50. Its values and `reward` have either sign and reach 1,000. `alpha` and
    `gamma` lie in [0, 1]. `next_state` may equal `state`.

    Example: the target is 0 + 0.9 * 100 = 90, and the value moves a quarter of the way there from 50.

    >>> v = np.array([50.0, 100.0])
    >>> float(td_update(v, state=0, reward=0.0, next_state=1, alpha=0.25, gamma=0.9, done=False))
    60.0
    """
    raise NotImplementedError


def n_step_return(q: np.ndarray, episode: Episode, n: int, gamma: float) -> float:
    """Return the n-step return from the start of `episode`: n real rewards, then the table's estimate of the rest.

    `episode` is a list of T steps (state, action, reward, next_state), and is over after the last. Call their rewards
    r[0], r[1], ..., and let s be the state reached after n steps, the next_state of episode[n - 1]. For n < T, return

        r[0] + gamma * r[1] + ... + gamma ** (n - 1) * r[n - 1] + gamma ** n * (the largest value in q[s])

    For n >= T there is nothing left to estimate, whatever `q` holds for the last state. Return the whole return:

        r[0] + gamma * r[1] + ... + gamma ** (T - 1) * r[T - 1]

    `q` has shape (states, actions), each from 1 to 50. Its values and the rewards have either sign and reach 1,000.
    T is from 1 to 100, `n` from 1 to 200, and `gamma` lies in [0, 1]. Any state may come up again, the last one too.

    Example: two steps reach state 2, so 1 + 0.5 * 2 + 0.25 * 40 = 12. Three end the episode: 1 + 0.5 * 2 + 0.25 * 8.

    >>> q = np.array([[0.0, 6.0], [10.0, 4.0], [20.0, 40.0]])
    >>> episode = [(0, 1, 1.0, 1), (1, 1, 2.0, 2), (2, 0, 8.0, 0)]
    >>> [float(n_step_return(q, episode, n, gamma=0.5)) for n in (1, 2, 3, 4)]
    [6.0, 12.0, 4.0, 4.0]
    """
    raise NotImplementedError


def lambda_return(q: np.ndarray, episode: Episode, lam: float, gamma: float) -> float:
    """Return the lambda-return from the start of `episode`: a weighted mean of its n-step returns.

    `episode` is a list of T steps (state, action, reward, next_state), and is over after the last. With G(n) for
    n_step_return(q, episode, n, gamma), so that G(T) is the whole return, the answer is

        (1 - lam) * (G(1) + lam * G(2) + ... + lam ** (T - 2) * G(T - 1)) + lam ** (T - 1) * G(T)

    So lam = 0 gives G(1), and lam = 1 gives G(T). An episode of one step gives its reward, whatever `lam` is.

    `q` has shape (states, actions), each from 1 to 50. Its values and the rewards have either sign and reach 1,000.
    T is from 1 to 100. `lam` and `gamma` lie in [0, 1]. Any state may come up again, the last one too.

    Example: G(1), G(2) and G(3) are 6, 12 and 4, so 0.75 * (6 + 0.25 * 12) + 0.0625 * 4 = 7.

    >>> q = np.array([[0.0, 6.0], [10.0, 4.0], [20.0, 40.0]])
    >>> episode = [(0, 1, 1.0, 1), (1, 1, 2.0, 2), (2, 0, 8.0, 0)]
    >>> float(lambda_return(q, episode, lam=0.25, gamma=0.5))
    7.0
    """
    raise NotImplementedError


def td_lambda(v: np.ndarray, episodes: list[Episode], alpha: float, gamma: float, lam: float) -> np.ndarray:
    """Return the values, of shape (states,), that TD(lambda) learns from `episodes`. Start from a copy of `v`.

    An episode is a list of steps (state, action, reward, next_state), and is over after the last. The actions play no
    part. Each state has an eligibility trace, which is 0 at the start of every episode. Take the episodes in order,
    and for each step, with the values as they stand by then:

    1. error = reward + gamma * values[next_state] - values[state]. In an episode's last step, use 0 in place of
       values[next_state], whatever it holds.
    2. Add 1 to the trace of `state`. Traces accumulate, so that of a state visited twice can exceed 1.
    3. Add alpha * error * its trace to the value of every state.
    4. Multiply every trace by gamma * lam.

    `v` has 1 to 50 states. Its values and the rewards have either sign and reach 1,000. There are 0 to 20 episodes,
    of 1 to 100 steps. `alpha`, `gamma` and `lam` lie in [0, 1]. Any state may come up again, an episode's last too.

    Example: only the second step has an error, of 8. By then the traces are 0.25 and 1.

    >>> episodes = [[(0, 0, 0.0, 1), (1, 0, 8.0, 2)]]
    >>> np.round(td_lambda(np.zeros(3), episodes, alpha=0.5, gamma=1.0, lam=0.25), 2).tolist()
    [1.0, 4.0, 0.0]
    """
    raise NotImplementedError
