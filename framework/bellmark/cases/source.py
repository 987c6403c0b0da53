"""Values and calls as Python text that a student can paste."""

from typing import Any

import numpy as np

from bellmark.cases.call import Build, Call


def source(value: Any, most: int = 600) -> str:
    """Cut to `most` characters, whatever the value's size or depth."""
    pieces: list[str] = []
    length, pending = 0, [value]
    while pending and length <= most:
        item = pending.pop()
        if isinstance(item, _Text):
            pieces.append(item)
            length += len(item)
        else:
            pending += reversed(_parts(item, most))
    text = "".join(pieces)
    return text if length <= most else text[:most] + " ..."


def call_source(name: str, call: Call, most: int = 1500) -> str:
    """The imports that the call needs, then the call."""
    args = [
        f"{key}=np.random.default_rng({call.seed})"
        if isinstance(value, Build) and value.is_rng
        else f"{key}={source(value, most)}"
        for key, value in call.args.items()
    ]
    text = f"{name}({', '.join(args)})"
    if len(text) > 100:
        text = "\n".join([f"{name}(", *(f"    {arg}," for arg in args), ")"])
    if call.steps:
        steps = [f"it.{method}({source(given, most)[1:-1]})" for method, *given in call.steps]
        text = f"it = {text}\n[{', '.join(steps)}]"
    targets = sorted({tuple(recipe.target.split(":")) for recipe in builds_in(call) if not recipe.is_rng})
    return "".join(f"from {module} import {target.partition('.')[0]}\n" for module, target in targets) + text


def builds_in(call: Call) -> list[Build]:
    found = [value for value in call.args.values() if isinstance(value, Build)]
    for recipe in found:
        found += [value for value in (*(recipe.args or ()), *recipe.kwargs.values()) if isinstance(value, Build)]
    return found


class _Text(str):
    """Finished text, as opposed to a string that is a value."""


def _parts(value: Any, most: int) -> list[Any]:
    if isinstance(value, np.ndarray):
        if not value.ndim:
            return [value.item()]
        if not value.size:
            return [_Text(f"np.empty({value.shape})")]
        return [_Text("np.array("), value[:most].tolist(), _Text(")")]
    if isinstance(value, dict):
        return _joined("{", [[key, _Text(": "), item] for key, item in list(value.items())[:most]], "}")
    if isinstance(value, list):
        return _joined("[", [[item] for item in value[:most]], "]")
    if isinstance(value, tuple):
        return _joined("(", [[item] for item in value[:most]], ",)" if len(value) == 1 else ")")
    if isinstance(value, set) and value:
        return _joined("{", [[item] for item in sorted(value, key=source)[:most]], "}")
    if isinstance(value, Build) and isinstance(value.kwargs, dict) and isinstance(value.args, tuple | None):
        name = str(value.target).partition(":")[2]
        if value.args is None:
            return [_Text(name)]
        given = [[arg] for arg in value.args] + [[_Text(f"{key}="), arg] for key, arg in value.kwargs.items()]
        return _joined(f"{name}(", given, ")")
    if isinstance(value, int) and value.bit_length() > 10_000:
        return [_Text(f"<integer of {value.bit_length()} bits>")]
    return [_Text(repr(value.item() if isinstance(value, np.generic) else value))]


def _joined(opening: str, items: list[list[Any]], closing: str) -> list[Any]:
    parts = [part for item in items for part in (_Text(", "), *item)]
    return [_Text(opening), *parts[1:], _Text(closing)]
