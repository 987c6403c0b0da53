"""Calls as Python text, or as commands, that a student can paste."""

import re
import shlex
import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

from bellmark.cases.call import RNG, Call, CallStep, Surroundings
from bellmark.cases.observed import Form
from bellmark.values.kinds.results import ITEM, Build
from bellmark.values.registry import walk
from bellmark.values.show import source

# Of more steps than this, only the first and last few are shown, unless the caller has room for everything.
MOST_STEPS, FEW_STEPS = 30, 10
ROOM_FOR_EVERYTHING = 10**5
LINE_WIDTH = 100
# How Python writes the floats that have no literal.
FLOAT_CONSTANT = re.compile(r"(?:[=(\[-]|[,:] )(nan|inf)[,)\]}]")


def call_source(
    name: str, call: Call, most: int = 1500, steps: int | None = None, modules: Mapping[str, str] = {}
) -> str:
    """Write the imports that the call needs, the call, and its first `steps` steps, by default all.

    `modules` gives the student's names for the staff's modules, which is none for the student's own file.
    """
    args = list(_arguments(call, most))
    text = f"{name}({', '.join(args)})"
    if len(text) > LINE_WIDTH:
        text = "\n".join([f"{name}(", *(f"    {arg}," for arg in args), ")"])
    if call.most_items:
        text = f"itertools.islice({text}, {call.most_items})"
    if call.steps:
        lines = [step_source(step, most) for step in call.steps[:steps]]
        if len(lines) > MOST_STEPS and most < ROOM_FOR_EVERYTHING:
            lines[FEW_STEPS:-FEW_STEPS] = [f"# ... {len(lines) - 2 * FEW_STEPS} more steps ..."]
        text = "\n".join([f"it = {text}", *lines])
    constants = sorted(set(FLOAT_CONSTANT.findall(text)))
    from_math = f"from math import {', '.join(constants)}\n" if constants else ""
    return from_math + "".join(_imports(call, modules)) + text


def _imports(call: Call, modules: Mapping[str, str]) -> Iterator[str]:
    targets = {recipe.target for recipe in builds_in(call)} - {RNG.target, ITEM}
    for target in sorted(targets):
        staffs_module, name = target.split(":")
        if module := modules.get(staffs_module, staffs_module):
            yield f"from {module} import {name.partition('.')[0]}\n"


def step_source(step: CallStep, most: int = 1500) -> str:
    args = [source(arg, most) for arg in step.args] + [f"{k}={source(v, most)}" for k, v in step.kwargs.items()]
    return f"it.{step.name}" if step.is_attribute else f"it.{step.name}({', '.join(args)})"


def case_source(
    form: Form,
    name: str,
    file: str,
    call: Call,
    most: int = 1500,
    steps: int | None = None,
    modules: Mapping[str, str] = {},
) -> str:
    """Write all that a case does: the call or the command, with its input and its files."""
    surroundings = call.surroundings or Surroundings()
    if form == "program":
        head = shlex.join(["python", file, *surroundings.argv])
    else:
        head = name if form == "variable" else call_source(name, call, most, steps, modules)
    texts = {"with this input": surroundings.input} if surroundings.input else {}
    texts |= {f"with the file {path}": data.decode(errors="replace") for path, data in surroundings.files.items()}
    blocks = [f"# {title}:\n{_quoted(text, most)}" for title, text in texts.items()]
    return "\n".join([head, *blocks])


def values_in(call: Call) -> list[Any]:
    return [call.args, *([step.args, step.kwargs] for step in call.steps)]


def builds_in(call: Call) -> list[Build]:
    return [value for value in walk(values_in(call)) if type(value) is Build]


def _arguments(call: Call, most: int) -> Iterator[str]:
    for position, (name, value) in enumerate(call.args.items()):
        if name == call.star:
            yield from (source(item, most) for item in value)
        elif name == call.double_star:
            yield from (f"{key}={source(item, most)}" for key, item in value.items())
        else:
            is_rng = isinstance(value, Build) and value.is_rng
            text = f"np.random.default_rng({call.seed})" if is_rng else source(value, most)
            yield text if call.star and position < call.positional else f"{name}={text}"


def _quoted(text: str, most: int) -> str:
    """Write a text as a comment."""
    shown = text[:most].removesuffix("\n")
    if len(text) > most:
        shown += " ..."
    if not shown:
        return "#   (an empty line)" if text else "#   (empty)"
    return textwrap.indent(shown, "#   ", lambda line: True)
