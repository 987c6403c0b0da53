# The core exercises with a short time limit, so that the submission that hangs is soon stopped.
name: demo
limits:
  seconds: 2
exercises:
  q_update: 10
  alpha_schedule: 5
  feature_update: 10
  marginalize: 10
  bayes_posterior: 10
  gibbs_sample: 15
