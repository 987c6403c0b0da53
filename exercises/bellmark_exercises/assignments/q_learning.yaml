# Learning a table of action values from experience.
packages: [bellmark_exercises]
exercises:
  q_update: 10
  alpha_schedule: 5
  greedy_policy: 5
  epsilon_greedy: 10
  explore_action: 5
  convergence_bound: 10
  train_q_learning: 15
