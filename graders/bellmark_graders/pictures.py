"""Which exercise `bellmark show` draws with which picture."""

from bellmark_exercises.pictures import approximation, reasoning
from bellmark_graders.approximate_q import choose_capacity, train_pacman
from bellmark_graders.bayes_nets import gibbs_sample

train_pacman.grader.picture = approximation.pacman
choose_capacity.grader.picture = approximation.overfitting
gibbs_sample.grader.picture = reasoning.gibbs_estimate
