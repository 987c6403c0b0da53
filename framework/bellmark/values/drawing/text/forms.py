"""The parts from which the form of a text is built. Each draws texts, and has a regular expression for them."""

import re
import string
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property

from bellmark.values.drawing.scene import Scene
from bellmark.values.drawing.text.regexes import RegexDrawer

CLOSERS = {"(": ")", "[": "]", "{": "}"}
# What a chain has before its first token, and after its last.
START, END = "start", "end"
LONGEST_CHAIN = 40


class Form:
    """A set of texts: a way to draw them, and a regular expression that they match."""

    pattern: str

    def draw(self, scene: Scene, size: int) -> str:
        """Make a text whose outermost list has about `size` items. Now and then it misses the pattern."""
        raise NotImplementedError

    def holds(self, text: str) -> bool:
        return bool(self._compiled.fullmatch(text))

    @cached_property
    def _compiled(self) -> re.Pattern[str]:
        return re.compile(self.pattern)


class Keywords(Form):
    """One of a few fixed texts."""

    def __init__(self, texts: Iterable[str], any_case: bool = False) -> None:
        self._texts: list[str] = list(dict.fromkeys(texts))
        self._any_case = any_case
        longest_first = sorted(self._texts, key=len, reverse=True)
        self.pattern = f"(?{'i' if any_case else ''}:{'|'.join(map(re.escape, longest_first))})"

    def draw(self, scene: Scene, size: int) -> str:
        text: str = scene.dice.pick(self._texts)
        if self._any_case:
            text = scene.dice.pick((text, text, text.lower(), text.upper(), text.title()))
        return text


class Value(Form):
    """A part with many possible texts. It often repeats one that the case or the examples already have."""

    shown: Sequence[str] = ()

    def draw(self, scene: Scene, size: int) -> str:
        dice = scene.dice
        earlier: list[str] = scene.seen[Value]
        if earlier and dice.chance(0.7 if scene.style.scale in ("few", "indices") else 0.2):
            for text in dice.pick(earlier), dice.pick(earlier):
                if self.holds(text):
                    return text
        is_shown = self.shown and dice.chance(0.6 if scene.style.scale == "known" else 0.2)
        text = dice.pick(self.shown) if is_shown else self.fresh(scene)
        earlier.append(text)
        return text

    def fresh(self, scene: Scene) -> str:
        raise NotImplementedError


class Matches(Value):
    """The matches of a regular expression."""

    def __init__(self, pattern: str, shown: Sequence[str] = (), signs: str = "") -> None:
        self.drawer, self.shown = RegexDrawer(pattern, signs), shown
        # Anchors, names of groups and global flags would be errors inside a longer expression.
        inner = re.sub(r"^(\(\?[a-z]+\))?\^?|(?<!\\)\$$", "", pattern)
        flags = "i" if re.compile(pattern).flags & re.IGNORECASE else ""
        self.pattern = f"(?{flags}:{inner})" if "(?P=" in inner else re.sub(r"\?P<\w+>", "", f"(?{flags}:{inner})")

    def fresh(self, scene: Scene) -> str:
        return self.drawer.draw(scene.dice, favourites="".join(scene.seen[str][-1:]))


class Number(Value):
    """A whole number without leading zeros. It is mostly small, or near one of the `landmarks`."""

    def __init__(self, shown: Sequence[str], landmarks: Sequence[int], has_zero: bool, has_sign: bool) -> None:
        self.shown, self._least, self._has_sign = shown, 0 if has_zero else 1, has_sign
        self._landmarks = [*(abs(int(text)) for text in shown), *landmarks]
        digits = max(3, *(len(str(each)) for each in self._landmarks))
        self.pattern = rf"(?:{'0|' if has_zero else ''}{'-?' if has_sign else ''}[1-9]\d{{0,{digits - 1}}})"

    def fresh(self, scene: Scene) -> str:
        dice = scene.dice
        if dice.chance(0.25):
            number = max(dice.pick(self._landmarks) + dice.between(-1, 1), self._least)
        else:
            highest = dice.pick((12, 30, 99, 130) if scene.style.scale == "wide" else (3, 9, 12, 12, 25))
            number = dice.between(self._least, highest)
        return str(-number if self._has_sign and dice.chance(0.3) else number)


class Phrase(Value):
    """Words with single spaces between them, and none of the `reserved` texts."""

    def __init__(self, words: Sequence[str], reserved: Sequence[str]) -> None:
        self._words = [word for word in words if not any(text.strip() in word for text in reserved if text.strip())]
        known = re.escape("".join(sorted(set("".join(self._words)))))
        word = f"[a-zA-Z{known}]++"
        guard = "".join(f"(?!{re.escape(text)})" for text in reserved)
        self.pattern = f"{word}(?:{guard} {word})*"

    def fresh(self, scene: Scene) -> str:
        return " ".join(self._word(scene) for _ in range(scene.dice.between(1, 3)))

    def _word(self, scene: Scene) -> str:
        dice = scene.dice
        if self._words and dice.chance(0.6):
            return dice.pick(self._words)
        return "".join(dice.pick(string.ascii_lowercase) for _ in range(dice.between(1, 4)))


class Row(Form):
    """Several parts, one after the other."""

    def __init__(self, parts: Sequence[Form]) -> None:
        self._parts = parts
        self.pattern = "".join(part.pattern for part in parts)

    def draw(self, scene: Scene, size: int) -> str:
        return "".join(part.draw(scene, size) for part in self._parts)


class AnyOf(Form):
    """One of several forms. An option that is listed twice is twice as likely."""

    def __init__(self, options: Sequence[Form]) -> None:
        self._options = options
        self.pattern = f"(?:{'|'.join(dict.fromkeys(option.pattern for option in options))})"

    def draw(self, scene: Scene, size: int) -> str:
        return scene.dice.pick(self._options).draw(scene, size)


class Listed(Form):
    """One or more items, with a separator between them."""

    def __init__(self, item: Form, separator: Form) -> None:
        self._item, self._separator = item, separator
        # An item is never matched twice, which could take exponential time on a text that does not match.
        self.pattern = f"(?>{item.pattern}{separator.pattern}(?={item.pattern}))*{item.pattern}"

    def draw(self, scene: Scene, size: int) -> str:
        text = self._item.draw(scene, scene.dice.between(1, 3))
        for _ in range(size - 1):
            text += self._separator.draw(scene, 1) + self._item.draw(scene, scene.dice.between(1, 3))
        return text


class Grid(Form):
    """Lines of one width. Most of the `cells` may be anywhere, and each of the `marks` is in just one place."""

    def __init__(self, cells: str, marks: str) -> None:
        self._cells, self._marks = cells, marks
        self.pattern = f"[{re.escape(cells + marks)}\n]+"

    def draw(self, scene: Scene, size: int) -> str:
        dice, width = scene.dice, min(scene.width + 1, 6)
        cells = [dice.pick(self._cells) for _ in range(min(size, 6) * width)]
        for mark, at in zip(self._marks, dice.shuffled(range(len(cells)))):
            cells[at] = mark
        return "\n".join("".join(cells[at : at + width]) for at in range(0, len(cells), width))

    def holds(self, text: str) -> bool:
        has_marks = all(text.count(mark) == 1 for mark in self._marks)
        return super().holds(text) and has_marks and len(set(map(len, text.split("\n")))) == 1


class Chain(Form):
    """Tokens, each of a kind that may follow the kind before it. Those that it draws have balanced brackets."""

    def __init__(self, tokens: Mapping[Hashable, Form], followers: Mapping[Hashable, Sequence[Hashable]]) -> None:
        self._tokens, self._followers = tokens, followers
        steps = [form.pattern + self._lookahead(kind) for kind, form in tokens.items()]
        self.pattern = f"{self._lookahead(START)}(?>{'|'.join(steps)})+"

    def _lookahead(self, kind: Hashable) -> str:
        """Give a test that a kind's followers come next. Spaces of several kinds look alike, so it looks past them."""
        options = []
        for each in self._followers[kind]:
            if each == END:
                options.append(r"\Z")
            elif self._tokens[each].holds(" ") and not (kind != START and self._tokens[kind].holds(" ")):
                options.append(" " + self._lookahead(each))
            else:
                options.append(self._tokens[each].pattern)
        return f"(?={'|'.join(dict.fromkeys(options))})"

    def draw(self, scene: Scene, size: int) -> str:
        kind: Hashable = START
        text, awaited = "", [END]
        for count in range(LONGEST_CHAIN):
            kind = self._next(kind, awaited[-1], count >= 2 * size, scene)
            if kind == END:
                break
            if kind == awaited[-1]:
                awaited.pop()
            elif kind in CLOSERS:
                awaited.append(CLOSERS[str(kind)])
            text += self._tokens[kind].draw(scene, 1)
        return text

    def _next(self, kind: Hashable, awaited: str, is_long: bool, scene: Scene) -> Hashable:
        """Choose the next kind. `awaited` is the bracket that must be closed first or, if none is open, END."""
        onward = [each for each in self._followers[kind] if each != END and each not in CLOSERS.values()]
        if awaited in self._followers[kind]:
            if is_long or not onward or (awaited != END and scene.dice.chance(0.4)):
                return awaited
        elif is_long:
            onward = [each for each in onward if each not in CLOSERS] or onward
        return scene.dice.pick(onward or [END])
