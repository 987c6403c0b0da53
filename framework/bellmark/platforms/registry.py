"""The platforms of `bellmark bundle`."""

from bellmark.platforms.autolab import Autolab
from bellmark.platforms.base import Platform
from bellmark.platforms.gradescope import Gradescope
from bellmark.platforms.prairielearn import PrairieLearn
from bellmark.platforms.repositories import Classroom50, GitHub

PLATFORMS: dict[str, type[Platform]] = {
    kind.__name__.lower(): kind for kind in (Gradescope, GitHub, Classroom50, PrairieLearn, Autolab)
}
