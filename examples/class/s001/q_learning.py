def q_update(q, state, action, reward, next_state, alpha, gamma, done):
    target = reward if done else reward + gamma * max(q[next_state])
    return q[state, action] + alpha * (target - q[state, action])


def alpha_schedule(visits):
    return 1 / (visits + 1)
