# Joint distributions, conditioning and Bayes' rule.
packages: [bellmark_exercises]
exercises:
  is_distribution: 5
  event_probability: 5
  interval_probability: 5
  total_probability: 5
  chain_rule: 10
  marginalize: 10
  condition: 10
  independent: 10
  bayes_posterior: 10
  log_likelihood: 5
  map_hypothesis: 5
  ghost_belief: 10
