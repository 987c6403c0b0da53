"""The ranges from which ordinary cases are drawn. Other groups test the ends of each task's ranges."""

from typing import Annotated

import numpy as np
from annotated_types import Interval

from bellmark import Distinct, Shape, SumsToOne

# All the arrays of one case that have the size "n" are equally long.
Numbers = Annotated[np.ndarray, Shape("n"), Interval(ge=-100, le=100)]
Shares = Annotated[np.ndarray, Shape("n"), Interval(gt=0, lt=1)]
Distribution = Annotated[np.ndarray, Shape("n"), SumsToOne()]

UntiedTable = Annotated[np.ndarray, Shape("states", "actions"), Interval(ge=-100, le=100), Distinct()]
