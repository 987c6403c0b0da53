"""Generalises the tokens that samples have in one place, to other numbers, words or keywords of the same sort."""

import re
from collections.abc import Sequence

from bellmark.values.drawing.domain import InputClues
from bellmark.values.drawing.text.clues import COUNT, count_of
from bellmark.values.drawing.text.forms import Form, Keywords, Matches, Number, Phrase, Row
from bellmark.values.drawing.text.tokens import CAPITALS, FRACTION, NUMBER, QUOTATION, WORD, Token, Tokenizer

# What a task says if its numbers may be 0, or below.
ZERO = r"zero|non-negative|(as|be|from|is) 0\b"
NEGATIVE = r"(be|or|possibly|perhaps) negative|negative (numbers|integers|values)|minus sign"
# How many digits a task says that a number has, as in "two or three digits", and not in "more than one digit".
NO_BOUND = "(?<!than |most |last )(?<!least |first )(?<!to |or )"
DIGIT_COUNT = re.compile(rf"{NO_BOUND}\b({COUNT})(?: (?:or|to) ({COUNT}))?[- ]digit")


class TokenLearner:
    def __init__(self, samples: Sequence[str], tokenizer: Tokenizer, clues: InputClues) -> None:
        self._samples, self._tokenizer, self._clues, self._text = samples, tokenizer, clues, clues.text
        self._landmarks = [each for each in clues.numbers if type(each) is int and 2 < each <= 1000]
        tokens = [token for sample in samples for token in tokenizer.tokens(sample)]
        self._has_padding = any(token.kind == NUMBER and re.match(r"0\d", token.text) for token in tokens)
        self._has_zero = Token("0", NUMBER) in tokens or clues.text.says(ZERO)
        # Where the samples have a sign between two parts, the task's "negative" is about that one.
        has_place_for_sign = any(re.search(r"\w[-+]\d", sample) for sample in samples) and not tokenizer.notations
        self._has_sign = clues.text.says(NEGATIVE) and not has_place_for_sign
        # Capitals often name rows or columns, of which there may be no more than the examples show.
        self._last_capital = max(re.findall("[A-Z]", "".join(["C", *samples, *clues.text.passed])))

    def form(self, alike: Sequence[Token], reserved: list[str]) -> Form:
        """Generalise the tokens that the samples have in one place."""
        kind, texts = alike[0].kind, [token.text for token in alike]
        if isinstance(kind, tuple):
            return Keywords(kind, self._text.allows_any_case)
        if kind in self._tokenizer.notations.values():
            return Matches(self._recased(str(kind)), texts)
        if kind == NUMBER:
            return self._number(texts)
        if kind in (WORD, CAPITALS):
            return self._word(texts)
        if kind == FRACTION:
            return Matches(rf"\.\d{{{min(map(len, texts)) - 1},{max(map(len, texts)) - 1}}}", texts)
        if kind == QUOTATION:
            words = [word for text in texts for word in text.strip('"').split()]
            return Row([Keywords('"'), Phrase([*words, *filter(str.strip, reserved)], []), Keywords('"')])
        return Keywords(texts)

    def _recased(self, variant: str) -> str:
        """Let a notation's hexadecimal digits have either case, if the task says so."""
        if not self._text.says("(either|any) case|case-insensitive|(upper|lower)[- ]?(case)? or"):
            return variant
        return re.sub("a-fA-F|a-f|A-F", "a-fA-F", variant)

    def _number(self, texts: list[str]) -> Form:
        widths = {len(text) for text in texts}
        is_padded = any(re.match(r"0\d", text) for text in texts)
        if min(widths) > (2 if self._text.says("binary|bits?\\b|base") else 3) and set("".join(texts)) == {"0", "1"}:
            return Matches("[01]+" if len(widths) > 1 else f"[01]{{{min(widths)}}}", texts)
        if fields := self._stated_fields(widths):
            first = "" if is_padded or self._has_padding or len(fields) > 1 else r"(?!0\d)"
            return Row([Matches(rf"{first}\d{{{least},{most}}}") for least, most in fields])
        # Short numbers have one width by chance, and long ones because they are codes.
        is_code = len(widths) == 1 and min(widths) >= (3 if self._text.says("digits|phone") else 4)
        if is_padded or is_code:
            first = "[0-9]" if is_padded or min(widths) > 4 else "[1-9]"
            return Matches(rf"{first}\d{{{min(widths) - 1},{max(widths) - 1}}}", texts)
        has_sign = self._has_sign or any(text.startswith("-") for text in texts)
        return Number(texts, self._landmarks, self._has_zero, has_sign)

    def _stated_fields(self, widths: set[int]) -> list[tuple[int, int]]:
        """Find the least and most digits that the task gives for a number, or for several that are run together."""
        found = DIGIT_COUNT.findall(self._text.prose)
        stated = [(count_of(least), count_of(most or least)) for least, most in found]
        runs = [stated[at : at + length] for length in (1, 2, 3) for at in range(len(stated) - length + 1)]
        for run in sorted(runs, key=lambda run: (len(run), sum(most - least for least, most in run))):
            if sum(least for least, _ in run) <= min(widths) and max(widths) <= sum(most for _, most in run):
                return run
        return []

    def _word(self, texts: list[str]) -> Form:
        """Generalise words to others of the same case. Codes in capitals, and single letters, keep their lengths."""
        if len(set(texts)) == 1 and self._is_fixed_word(texts[0], len(texts)):
            return Keywords(texts, self._text.allows_any_case)
        letters = "".join(texts)
        shortest, longest = min(map(len, texts)), max(map(len, texts))
        if not letters.isascii():
            return Keywords(texts)
        if self._text.allows_any_case:
            pattern = "[a-zA-Z]" if longest == 1 else "[a-z]+|[A-Za-z]+"
        elif letters.isupper():
            pattern = f"[A-{self._last_capital}]{{{shortest},{longest}}}"
        elif longest == 1:
            pattern = f"[a-{max(letters + 'c')}]" if letters.islower() else "[a-zA-Z]"
        elif all(map(str.istitle, texts)):
            pattern = "[A-Z][a-z]*"
        else:
            pattern = "[a-z]+" if letters.islower() else "[a-z]+|[A-Za-z]+"
        return Matches(pattern, texts)

    def _is_fixed_word(self, word: str, count: int) -> bool:
        """Say whether a word belongs to the form itself, as "to" does in "move 3 to 5"."""
        templates = [text for text in self._text.quoted if text not in self._samples]
        is_quoted = any(word in re.findall(r"[a-z]+", text) for text in templates if " " in text)
        # Samples that were derived from an example repeat its words, so the examples themselves must repeat this one.
        is_always_there = count >= 3 and " ".join(self._text.passed or self._samples).count(word) >= 3
        return is_quoted or is_always_there or word in self._clues.texts or self._is_named_and_unread(word)

    def _is_named_and_unread(self, word: str) -> bool:
        """Say whether the task names a word, such as a unit, that the reference skips without reading it."""
        pattern = rf"(?<![A-Za-z]){re.escape(word)}(?![A-Za-z])"
        homes = [sample for sample in self._samples if re.search(pattern, sample)]
        if len(word) < 2 or not homes or not re.search(pattern, self._text.prose):
            return False
        other = re.sub(pattern, "q" * len(word), homes[0])
        before, after = self._text.trial([(homes[0], homes[0]), (homes[0], other)])
        return bool(before.answer) and after.answer == before.answer
