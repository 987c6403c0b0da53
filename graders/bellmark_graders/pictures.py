"""Which exercise `bellmark show` draws with which picture."""

from bellmark_exercises.pictures import approximation, reasoning, reinforcement
from bellmark_graders.approximate_q import choose_capacity, train_pacman
from bellmark_graders.bayes_nets import enumerate_query, gibbs_sample
from bellmark_graders.mdp import value_iteration
from bellmark_graders.probability import ghost_belief
from bellmark_graders.q_learning import convergence_bound
from bellmark_graders.temporal_difference import td_lambda

value_iteration.grader.picture = reinforcement.values_and_policy
convergence_bound.grader.picture = reinforcement.error_under_bound
td_lambda.grader.picture = reinforcement.learning_curves
train_pacman.grader.picture = approximation.pacman
choose_capacity.grader.picture = approximation.overfitting
ghost_belief.grader.picture = reasoning.ghost
enumerate_query.grader.picture = reasoning.explaining_away
gibbs_sample.grader.picture = reasoning.gibbs_estimate
