import numpy as np


def gibbs_sample(network, evidence, start, sweeps, rng):
    state = {**evidence, **start}
    tables = {name: [] for name in network}
    for name, (parents, table) in network.items():
        for member in (*parents, name):
            tables[member].append(((*parents, name), table))
    samples = []
    for _ in range(sweeps):
        for name in network:
            if name not in evidence:
                weights = np.ones(network[name][1].shape[-1])
                for scope, table in tables[name]:
                    weights *= table[tuple(slice(None) if v == name else state[v] for v in scope)]
                state[name] = rng.choice(len(weights), p=weights / weights.sum())
        samples.append(dict(state))
    return samples
