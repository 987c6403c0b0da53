# A few weights in place of a table: linear Q-learning, Pacman, least squares and overfitting.
packages: [bellmark_exercises]
exercises:
  linear_q: 5
  feature_update: 10
  pacman_features: 10
  train_pacman: 15
  least_squares: 10
  choose_capacity: 10
