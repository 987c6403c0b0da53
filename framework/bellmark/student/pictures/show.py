"""Draws an exercise's picture, from a suite alone, into a window or a file."""

import pkgutil
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bellmark.errors import GraderError, InputError
from bellmark.exercise.choice import Choice, choose
from bellmark.exercise.suite import Suite
from bellmark.intake.submission import Submission
from bellmark.marking.runner import Runner
from bellmark.sandbox.box import Sandbox
from bellmark.student.pictures.student_code import NoPicture, StudentCode
from bellmark.text import clean
from bellmark.values.wrong import Wrong

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ENDINGS = (".png", ".svg", ".pdf")
STYLE: dict[Any, Any] = {
    "figure.figsize": (9, 4.2),
    "figure.constrained_layout.use": True,
    "figure.constrained_layout.h_pad": 0.08,
    "figure.constrained_layout.w_pad": 0.1,
    "figure.titlesize": 13,
    "figure.titleweight": "bold",
    "savefig.dpi": 110,
    # Okabe and Ito's colours, which the colour-blind can tell apart.
    "axes.prop_cycle": "cycler(color=['#0072B2', '#D55E00', '#009E73', '#E69F00', '#CC79A7', '#56B4E9'])",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#888888",
    "axes.titlesize": 11,
    "axes.axisbelow": True,
    "axes.grid": True,
    "grid.color": "#EBEBEB",
    "legend.frameon": False,
    "lines.linewidth": 2,
}


def suite_with(name: str, assignment: str | None, folder: Path) -> Suite:
    """Give a suite with the exercise: from the given assignment, else the folder's, else any that has it."""
    from bellmark.exercise.assignment import read_assignment
    from bellmark.exercise.cache import public_suite
    from bellmark.marking.reference import try_references_here

    def has_it(choice: Choice) -> bool:
        return any(task.name == name for task in read_assignment(choice).tasks)

    choice = choose(assignment, folder, Path())
    plugins = read_assignment(choice).plugins
    graders = plugins.provided("graders", "replacements")
    require_picture(name, [grader.name for grader in graders if getattr(grader, "picture", None)])
    if assignment is None:
        choice = next(filter(has_it, [choice, *map(Choice, plugins.offers("assignments"))]), choice)
    return public_suite(choice, [name], try_references=try_references_here)


def require_picture(name: str, pictured: Iterable[str]) -> None:
    names = sorted(set(pictured))
    if name not in names:
        raise InputError(f"There is no picture of {name!r}. These have one: {', '.join(names) or '(none)'}.")


def show(suite: Suite, name: str, submission: Submission, to: Path | None = None) -> None:
    """Draw an exercise's picture into the file `to`. Without one, open a window or, failing that, write NAME.png."""
    exercise = next((exercise for exercise in suite.exercises if exercise.name == name), None)
    if exercise:
        exercise.require_sound()
    require_picture(name, (exercise.name for exercise in suite.exercises if exercise.picture))
    assert exercise and exercise.picture
    if to and to.suffix.lower() not in ENDINGS:
        raise InputError(f"The name of {to} should end in one of {', '.join(ENDINGS)}.")
    if to and not to.parent.is_dir():
        raise InputError(f"There is no folder {to.parent}.")
    try:
        from matplotlib import pyplot
        from matplotlib.figure import Figure
    except ModuleNotFoundError:
        raise InputError("Pictures need matplotlib, which is Bellmark's `plot` extra: pip install matplotlib") from None
    try:
        picture = pkgutil.resolve_name(exercise.picture)
    except (ImportError, AttributeError, ValueError) as error:
        raise GraderError(f"The picture of {name} could not be loaded: {error}") from error

    with pyplot.rc_context(STYLE):
        figure = Figure() if to else pyplot.figure(name)
        with Sandbox(suite.packages) as sandbox, Runner(suite, submission, sandbox).child(exercise) as child:
            text = _draw(picture, StudentCode(exercise, submission, child), figure)
        if text:
            print(clean(text))
        if figure.canvas.required_interactive_framework:
            pyplot.show()
        else:
            file = to or Path(f"{name}.png")
            figure.savefig(file)
            print(f"Wrote {file}" if to else f"No window can be opened here, so the picture is in {file}")


def _draw(picture: Any, code: StudentCode, figure: "Figure") -> str | None:
    """Run the picture's function, and give any text that it wants printed."""
    try:
        text: str | None = picture(code, figure)
        figure.draw_without_rendering()
    except Wrong as wrong:
        raise NoPicture(str(wrong)) from wrong
    except (NoPicture, GraderError):
        raise
    except Exception as error:
        # A picture need not test every answer, so the fault may be either side's.
        cause = f"What your code returned could not be drawn: {error!r:.300}"
        raise NoPicture(
            cause, "If the exercise passes its check, the fault is the picture's: tell the staff."
        ) from error
    return text
