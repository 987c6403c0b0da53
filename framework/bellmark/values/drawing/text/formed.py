"""Text that has a form, such as a time, a command or a path."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from bellmark.values.drawing.containers import swapped
from bellmark.values.drawing.domain import MOST_TRIES, Domain, DrawFailed
from bellmark.values.drawing.scene import Scene
from bellmark.values.drawing.text.forms import Form
from bellmark.values.drawing.text.free import Strings
from bellmark.values.show import source

TOKEN = re.compile(r"[0-9]+|[^\W\d]+|.", re.DOTALL)
LONGEST, LONGEST_VARIED, MOST_ITEMS = 160, 60, 8
# The ways of varying a text. Those that are listed twice are the likelier.
EDITS = (*["replace", "delete", "repeat", "splice"] * 2, "nudge", "recase", "swap", "insert", "join")
# What a slip puts into a text, if not one of its own characters.
STRAY_CHARACTERS = "0159aAzZ -._"


class FormedStrings(Domain):
    """Strings that keep to a form, and to some rules that a form cannot state, such as that brackets balance."""

    is_scalar = True

    def __init__(
        self, form: Form, free: Strings, samples: Sequence[str], rules: Sequence[Callable[[str], bool]] = ()
    ) -> None:
        """`free` has the strings that the hint allows. Raise `re.error` if the form's pattern is not valid."""
        re.compile(form.pattern)
        self._form, self._free, self._samples, self._rules = form, free, samples, rules

    def draw(self, scene: Scene, depth: int) -> Any:
        dice, style = scene.dice, scene.style
        earlier = [text for text in scene.seen[str][-MOST_ITEMS:] if self.holds(text)]
        if earlier and dice.chance(0.6 if depth == 0 or style.scale in ("few", "indices") else 0.25):
            text = dice.pick(earlier)
            return scene.note(text if dice.chance(0.4) else self.vary(text, scene, depth))
        if self._samples and dice.chance(0.5 if style.scale == "known" else 0.1):
            return scene.note(self.vary(dice.pick(self._samples), scene, depth))
        size = dice.between(1, 3) if depth else min(max(style.size, 1), MOST_ITEMS)
        for attempt in range(2 * MOST_TRIES):
            # A shorter text is likelier to keep to the rules.
            text = self._form.draw(scene, max(size - attempt // 4, 1))
            if self.holds(text):
                return scene.note(text)
        if not self._samples:
            raise DrawFailed
        return scene.note(dice.pick(self._samples))

    def vary(self, value: Any, scene: Scene, depth: int) -> Any:
        """Try edits until one keeps to the form. New tokens come from a fresh text or from the case's others."""
        dice = scene.dice
        donors = [self._form.draw(scene, 2), dice.pick([value, *scene.seen[str]]), dice.pick([value, *self._samples])]
        tokens = TOKEN.findall(value) or [""]
        for _ in range(MOST_TRIES):
            varied = "".join(_edited(tokens, TOKEN.findall(dice.pick(donors)) or [""], scene))
            if varied != value and len(varied) <= max(len(value), LONGEST_VARIED) and self.holds(varied):
                return varied
        return donors[0] if self.holds(donors[0]) else value

    def holds(self, value: Any) -> bool:
        if not self._free.holds(value):
            return False
        if value in self._samples:
            return True
        return len(value) <= LONGEST and self._form.holds(value) and all(rule(value) for rule in self._rules)

    def describe(self, plural: bool = False) -> str:
        shown = " or ".join(source(sample, 60) for sample in self._samples[:2])
        return f"{self._free.describe(plural)} in the same form as {shown}"


class NearlyFormedStrings(Domain):
    """Any strings, of which many have a form and many miss it by one slip. They suit a task that checks its input."""

    is_scalar = True

    def __init__(self, formed: FormedStrings, free: Strings, share: float) -> None:
        """`share` is the part of the draws that start from the form."""
        self._formed, self._free, self._share = formed, free, share

    def draw(self, scene: Scene, depth: int) -> Any:
        if not scene.dice.chance(self._share):
            return self._free.draw(scene, depth)
        text = self._formed.draw(scene, depth)
        return self._with_slip(text, scene) if scene.dice.chance(0.35) else text

    def vary(self, value: Any, scene: Scene, depth: int) -> Any:
        if not scene.dice.chance(self._share):
            return self._free.vary(value, scene, depth)
        if self._formed.holds(value) and scene.dice.chance(0.35):
            return self._formed.vary(value, scene, depth)
        return self._with_slip(value, scene)

    def holds(self, value: Any) -> bool:
        return self._free.holds(value)

    def describe(self, plural: bool = False) -> str:
        return self._free.describe(plural)

    def _with_slip(self, text: str, scene: Scene) -> str:
        """Add, drop or change one character, drop or double one token, or change the case."""
        dice = scene.dice
        if text != text.swapcase() and dice.chance(0.1):
            return text.swapcase()
        parts = TOKEN.findall(text) or [""]
        # Choose a token first, so that a lone sign is hit as often as a long number.
        at = dice.between(0, len(parts) - 1)
        part, cut = parts[at], dice.between(0, max(len(parts[at]) - 1, 0))
        new = dice.pick(dice.pick((STRAY_CHARACTERS, STRAY_CHARACTERS, text or " ", self._free.letters)))
        changed, added, dropped = (
            part[:cut] + new + part[cut + 1 :],
            part[:cut] + new + part[cut:],
            part[:cut] + part[cut + 1 :],
        )
        slips = (changed, changed, changed, added, part + new, dropped, "0" + part[1:], "", part * 2, part.swapcase())
        return "".join([*parts[:at], dice.pick(slips), *parts[at + 1 :]])


def _edited(tokens: list[str], donor: list[str], scene: Scene) -> list[str]:
    """Make one random edit of a text's tokens. What is added comes from the `donor`."""
    dice = scene.dice
    at = dice.pick([at for at, token in enumerate(tokens) if token.isalnum() or dice.chance(0.3)] or [0])
    before, token, after = tokens[:at], tokens[at], tokens[at + 1 :]
    start, end = sorted((dice.between(0, len(tokens)), dice.between(0, len(tokens))))
    edit = "nudge" if scene.gap and token.isdigit() else dice.pick(EDITS)
    match edit:
        case "nudge" if token.isascii() and token.isdigit():
            number = str(abs(int(token) + int(scene.gap or 1) * dice.pick((1, -1))))
            return [*before, number.zfill(dice.pick((1, len(token)))), *after]
        case "recase":
            return [*before, dice.pick((token.upper(), token.lower(), token.title())), *after]
        case "swap":
            return swapped(
                tokens, at, dice.pick([each for each in range(len(tokens)) if _are_alike(tokens[each], token)])
            )
        case "delete":
            return tokens[:start] + tokens[end:]
        case "join":
            sign_at = dice.pick([at for at, token in enumerate(tokens) if not token.isalnum()] or [0])
            return tokens[:sign_at] + tokens[sign_at + 1 :]
        case "repeat":
            return tokens[:end] + tokens[start:]
        case "insert":
            return tokens[:start] + donor + tokens[start:]
        case "splice":
            return tokens[:start] + donor[dice.pick((start, dice.between(0, len(donor)))) :]
    similar = [each for each in donor if _are_alike(each, token)]
    return [*before, dice.pick(similar or donor), *after]


def _are_alike(first: str, second: str) -> bool:
    """Say whether two tokens are both numbers, both words or both signs."""
    return (first.isdigit(), first.isalpha()) == (second.isdigit(), second.isalpha())
