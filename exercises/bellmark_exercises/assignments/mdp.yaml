# Planning with a model of the world.
packages: [bellmark_exercises]
exercises:
  policy_value: 10
  value_iteration: 15
  estimate_model: 10
