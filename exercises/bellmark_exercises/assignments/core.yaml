# Six exercises that span the course.
exercises:
  q_update: 10
  alpha_schedule: 5
  feature_update: 10
  marginalize: 10
  bayes_posterior: 10
  gibbs_sample: 15
