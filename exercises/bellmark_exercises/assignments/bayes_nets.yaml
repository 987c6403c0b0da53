# Exact and approximate inference in Bayesian networks.
exercises:
  joint_probability: 5
  markov_blanket: 5
  enumerate_query: 10
  variable_elimination: 15
  forward_sample: 10
  likelihood_weighting: 10
  gibbs_sample: 15
