"""Which exercise `bellmark show` draws with which picture."""

from bellmark_exercises.pictures import approximation, reasoning
from bellmark_graders.approximate_q import choose_capacity, train_pacman
from bellmark_graders.bayes_nets import enumerate_query, gibbs_sample
from bellmark_graders.probability import ghost_belief

train_pacman.grader.picture = approximation.pacman
choose_capacity.grader.picture = approximation.overfitting
ghost_belief.grader.picture = reasoning.ghost
enumerate_query.grader.picture = reasoning.explaining_away
gibbs_sample.grader.picture = reasoning.gibbs_estimate
