def feature_update(weights, features, reward, next_features, alpha, gamma):
    best = max((row @ weights for row in next_features), default=0)
    return weights + alpha * (reward + gamma * best - features @ weights) * features
