"""The light test as each peer runs it. It is copied to the peer's folder, with its cases beside it."""

import os
import pickle

import numpy as np

# Not pathlib, whose import the peers would pay for.
with open(os.path.join(os.path.dirname(__file__), "cases.pickle"), "rb") as file:  # noqa: PTH118, PTH120, PTH123
    CASES, (GIBBS, CHANCE_OF_RAIN, WITHIN) = pickle.load(file)


def check(name, function):
    if name == "gibbs_sample":
        chain = function(*GIBBS, np.random.default_rng(0))
        assert len(chain) == GIBBS[-1]
        assert abs(sum(sample["rain"] for sample in chain) / len(chain) - CHANCE_OF_RAIN) <= WITHIN
        return
    for arguments, expected in CASES[name]:
        answer = function(*arguments)
        if isinstance(expected, np.ndarray):
            assert np.shape(answer) == expected.shape and np.allclose(answer, expected, rtol=1e-6, atol=1e-9)
        else:
            assert abs(answer - expected) <= max(1e-9, 1e-6 * abs(expected))
