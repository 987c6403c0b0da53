# The core exercises, on the cases that the peers run.
plugins: [.]
exercises: [q_update, alpha_schedule, feature_update, marginalize, bayes_posterior, gibbs_sample]
