"""Learns the form of a text from samples, and from the way in which the reference takes them apart."""

import itertools
import re
from collections import defaultdict
from collections.abc import Hashable, Sequence

from bellmark.values.drawing.domain import InputClues
from bellmark.values.drawing.text.clues import Separator
from bellmark.values.drawing.text.forms import (
    CLOSERS,
    END,
    START,
    AnyOf,
    Chain,
    Form,
    Grid,
    Keywords,
    Listed,
    Matches,
    Phrase,
    Row,
)
from bellmark.values.drawing.text.token_learning import TokenLearner
from bellmark.values.drawing.text.tokens import CAPITALS, FRACTION, NUMBER, OPERATORS, QUOTATION, WORD, Token, Tokenizer

Tokens = list[Token]
NOTHING = Keywords([""])
SOME_SPACES = Matches("|| {1,2}")
# These join the parts of one value, such as a version, more often than the items of a list.
JOINERS = (".", ":", "-")
# What a task says if its text may have empty fields, spaces around fields, or several spaces for one.
EMPTY_FIELDS = r"(may|can) be (empty|blank)|(empty|blank) (field|line|part|item|entr|cell|value)|(is|are) blank"
PADDING = (
    r"(spaces?|whitespace) (around|before|after|on either|at either|(may|can|is|are) )"
    r"|(surrounding|extra|stray|optional|leading|trailing|any|ignor\w+) (spaces|whitespace)"
)
PADDING_ALLOWED = r"(may|can) (be|have) (\w+ )?(spaces|whitespace)|(optional|ignor\w+) (\w+ )?(spaces|whitespace)"
PADDED_ENDS = r"(leading|trailing|surrounding) (spaces|whitespace)|(spaces|whitespace) at (either|both|the) end"
# What it says if two texts may have different numbers of parts, or if a text is a picture.
ANY_COUNT = r"any number of|one or more|(missing|more|fewer) (part|component|number|field)|different (length|number)"
# What it says if it has shown all the forms that there are.
LISTED_FORMS = r"(?:it's|it is|always|be) (in |has |have )?one of (th\w+ )?(\w+ )?form"
GRID = "grid|maze|board|map|picture|image|rectang"
WIDE_GAPS = r"by (any )?whitespace|(or more|any number of|extra|several|multiple|runs of) spaces"


class FormLearner:
    """Learns one form. It splits the samples as the reference does, and then generalises each token."""

    def __init__(self, samples: Sequence[str], clues: InputClues) -> None:
        self._samples, self._clues, self._text = samples, clues, clues.text
        self.tokenizer = Tokenizer(samples, clues.text)
        self.rows = [self.tokenizer.tokens(sample) for sample in samples]
        if "int" not in clues.words and not clues.text.says("(one|two|three) (decimal|digit)"):
            # Where a sample has a decimal fraction, a whole number will do.
            whole = [[token for token in row if token.kind != FRACTION] for row in self.rows]
            self.rows += [row for row in whole if row not in self.rows]
        self._token = TokenLearner(samples, self.tokenizer, clues).form
        self._strips = not clues.words.isdisjoint(("strip", "lstrip", "rstrip"))
        # `int` and `float` drop spaces too, but there the author may not have thought of them.
        converts = not clues.words.isdisjoint(("int", "float"))
        self._is_padded = (self._strips and self._text.says(PADDING)) or (converts and self._text.says(PADDING_ALLOWED))

    @property
    def is_grid(self) -> bool:
        """Whether the samples are pictures: several lines of one width, with a cell for each character."""
        shown = "".join(self._samples)
        pictures = [sample.split("\n") for sample in self._samples if sample]
        if "\n" not in shown.strip() or any(len(set(map(len, lines))) > 1 for lines in pictures):
            return False
        is_split = any(each.text != "\n" and each.text in shown for each in self._text.separators)
        has_words_or_numbers = re.search(r"[a-z]{2}|\d", shown)
        return not is_split and (self._text.says(GRID) or not has_words_or_numbers)

    def form(self) -> Form:
        if self.is_grid:
            return self._grid()
        if any(map(_has_nested_brackets, self.rows)) or self._alternate():
            return self._chain(self.rows)
        form = self._field(self.rows, [each for each in self._text.separators if not each.text.isalnum()], [])
        return Row([SOME_SPACES, form, SOME_SPACES]) if self._strips and self._text.says(PADDED_ENDS) else form

    def _grid(self) -> Form:
        shown = "".join(self._samples).replace("\n", "")
        relatives = [
            each for cell in shown for each in self._text.group_of(cell) if len(each) == 1 and each not in shown
        ]
        named = [each for each in dict.fromkeys(shown) if each in self._clues.texts and (each.isalnum() or each == "@")]
        marks = "".join(each for each in named if all(sample.count(each) == 1 for sample in self._samples))
        cells = [each for each in [*shown, *dict.fromkeys(relatives)] if each not in marks]
        return Grid("".join(cells), marks) if cells else Grid(shown, "")

    def _alternate(self) -> bool:
        """Say whether two sorts of word take turns in the samples, as in "2 + 3 * 4" or "apple 3 pear 5"."""
        if not self._text.scans or any("\n" in sample for sample in self._samples):
            return False
        sentences = [list(map(_shape, _cut(row, Separator(" ")))) for row in self.rows]
        firsts = {shape for words in sentences for shape in words[0::2]}
        seconds = {shape for words in sentences for shape in words[1::2]}
        if len(seconds) != 1 or not firsts.isdisjoint(seconds):
            return False
        takes_steps_of_two = 2 in self._clues.numbers and any(len(words) > 3 for words in sentences)
        return takes_steps_of_two or any(map(_has_operator, self.rows))

    def _field(
        self, rows: list[Tokens], separators: list[Separator], reserved: list[str], is_rest: bool = False
    ) -> Form:
        """Learn the form of a whole text or of a part of it.

        It may be split at the `separators`, and may not hold the `reserved` ones of the parts around it.
        `is_rest` says that it is all that follows some separator, and so may hold anything.
        """
        filled = [row for row in rows if row]
        if not filled:
            return NOTHING
        if len(filled) < len(rows):
            return AnyOf([NOTHING, *[self._field(filled, separators, reserved, is_rest)] * 4])
        if matches := self._by_regex(rows):
            return matches
        for separator in separators:
            if any(token.text == separator.text for row in rows for token in row):
                others = [each for each in separators if each.text != separator.text]
                return self._split(rows, separator, others, reserved)
        if self._is_phrase(rows, reserved or ["\n"] * is_rest):
            source = self._samples if is_rest else list(map(_joined, rows))
            return Phrase(" ".join(source).split(), reserved)
        if not reserved and self._repeats(rows):
            return self._chain(rows)
        return self._skeletons(rows, reserved)

    def _by_regex(self, rows: list[Tokens]) -> Form | None:
        """Find a regular expression of the reference that matches each text whole, once or several times over."""
        notations = self.tokenizer.notations.values()
        if any(token.kind in notations and token.text[0].isdigit() for token in itertools.chain(*rows)):
            return None  # a pattern such as \d+:\d+ does not know which times exist
        texts = list(map(_joined, rows))
        for regex in self._text.regexes:
            matches = Matches(regex.pattern)
            if regex.is_whole and all(map(matches.holds, texts)):
                return Matches(regex.pattern, texts)
            is_covered = not any(re.sub(regex.pattern, "", text) for text in texts)
            # It only finds where an item ends, or it takes a lone bracket and so does not know where one may be.
            is_vague = "[^" in regex.pattern or any(map(matches.holds, CLOSERS))
            if not regex.is_whole and matches.drawer.is_record and is_covered and not is_vague:
                return Listed(matches, NOTHING)
        return None

    def _split(self, rows: list[Tokens], separator: Separator, others: list[Separator], reserved: list[str]) -> Form:
        signs = self._signs_like(separator.text)
        tables = [_cut(row, separator, signs) for row in rows]
        gap = self._gap(rows, signs)
        if separator.text.strip():
            tables = [list(map(_stripped, table)) for table in tables]
        is_path = separator.text == "/" and not separator.most_splits and self._text.says("path")
        if is_path or (separator.is_looped and not self._has_fixed_count(tables, separator)):
            return self._table(tables, gap, others, [*reserved, *signs])
        if separator.text == " " and not separator.most_splits:
            return self._skeletons(rows, [*reserved, " "], gap)
        counts = dict.fromkeys(map(len, tables))
        by_count = [[table for table in tables if len(table) == count] for count in counts]
        return AnyOf([self._record(alike, gap, separator, others, reserved) for alike in by_count])

    def _record(
        self, tables: list[list[Tokens]], gap: Form, separator: Separator, others: list[Separator], reserved: list[str]
    ) -> Form:
        """Learn texts that have the same number of fields, each with a form of its own."""
        columns = [list(column) for column in zip(*tables)]
        is_cut_short = 0 < separator.most_splits < len(columns)
        rest_at = (0 if separator.is_from_end else len(columns) - 1) if is_cut_short else None
        parts: list[Form] = []
        for at, column in enumerate(columns):
            if at != rest_at:
                parts += [gap, self._field(column, others, [*reserved, separator.text])]
                continue
            again = [Separator(separator.text, is_looped=True)] if separator.text.strip() else []
            rest = self._field(column, others + again, reserved, is_rest=True)
            if self._text.says("first|last|contain"):
                rest = AnyOf([rest, rest, rest, Row([rest, gap, rest])])
            parts += [gap, rest]
        return Row(parts[1:])

    def _gap(self, rows: list[Tokens], signs: list[str]) -> Form:
        """Learn a separator, with the spaces around it."""
        if not signs[0].strip():
            return Matches(" | | | {2,3}") if signs == [" "] and self._text.says(WIDE_GAPS) else Keywords(signs)
        if self._is_padded:
            return Row([SOME_SPACES, Keywords(signs), SOME_SPACES])
        pattern = f"( *)(?:{'|'.join(map(re.escape, signs))})( *)"
        unquoted = [_joined([token if token.kind != QUOTATION else Token("a", WORD) for token in row]) for row in rows]
        paddings = [padding for text in unquoted for padding in re.findall(pattern, text)]
        return Keywords(before + sign + after for before, after in paddings for sign in signs)

    def _table(self, tables: list[list[Tokens]], gap: Form, separators: list[Separator], reserved: list[str]) -> Form:
        """Learn a list whose items may be rows that all have the same number of cells, perhaps under a header."""
        inner = next((each for each in separators if any(token.text == each.text for token in tables[0][0])), None)
        has_header = self._text.says("header|first (line|row)")
        widths = [{len(_cut(row, Separator(inner.text))) for row in table} for table in tables] if inner else []
        is_even = all(len(each) == 1 for each in widths) and any(len(table) > 1 for table in tables)
        if not (inner and inner.is_looped and is_even) or any(map(_is_wordy, itertools.chain(*tables))):
            return self._list(tables, gap, separators, reserved)
        separators = [each._replace(is_looped=False) if each.text == inner.text else each for each in separators]
        options: list[Form] = []
        for first, *rest in tables:
            if has_header and rest:
                options.append(Row([Keywords([_joined(first)]), gap, self._list([rest], gap, separators, reserved)]))
            else:
                options.append(self._list([[first, *rest]], gap, separators, reserved))
        return AnyOf(options)

    def _signs_like(self, separator: str) -> list[str]:
        """List a separator and those that may stand for it, as "-" may for "+"."""
        group = self._text.group_of(separator) if separator in ("+", "-") else ()
        return [sign for sign in group if sign in ("+", "-")] or [separator]

    def _has_fixed_count(self, tables: list[list[Tokens]], separator: Separator) -> bool:
        """Say whether the parts, although the reference loops over them, make up one value such as "1.4.2"."""
        if self._text.says(ANY_COUNT):
            return False
        if separator.text == " " and self._text.says(LISTED_FORMS):
            return True
        has_numbers = all(any(token.kind != WORD for token in field) for table in tables for field in table)
        counts = {len(table) for table in tables}
        return separator.text in JOINERS and has_numbers and (len(counts) == 1 or max(counts) == 2)

    def _list(self, tables: list[list[Tokens]], gap: Form, separators: list[Separator], reserved: list[str]) -> Form:
        """Learn a list. A separator that starts or ends every sample may belong to the form, as in "/usr/bin"."""
        has_empty_fields = self._text.says(EMPTY_FIELDS)
        leads = [not table[0] for table in tables if len(table) > 1]
        always_leads = all(leads) and len(leads) == len(tables)
        trails = [len(table) > 1 and not table[-1] for table in tables]
        always_trails = all(trails) and not always_leads and not has_empty_fields
        own_fields = slice(1 if always_leads else 0, -1 if always_trails else None)
        fields = [field for table in tables for field in table[own_fields]]
        if has_empty_fields:
            fields.append([])
        items = Listed(self._field(fields, separators, reserved), gap)
        if always_leads:
            return Row([gap, AnyOf([NOTHING, *[items] * 9])])
        return Row([items, gap]) if always_trails else items

    def _is_phrase(self, rows: list[Tokens], reserved: list[str]) -> bool:
        """Say whether a field holds any words that one likes, as a name or a message does."""
        is_command = any(row[0].is_keyword and row[0].text.isalpha() for row in rows)
        has_words = any(re.search(r"[^\W\d] [^\W\d]", _joined(row)) for row in rows)
        has_numbers = all(any(token.text[-1].isdigit() for token in row) for row in rows)
        return has_words and bool(reserved) and " " not in reserved and not is_command and not has_numbers

    def _repeats(self, rows: list[Tokens]) -> bool:
        """Say whether the texts are sequences of any length, as "3a12b" and "1+2*3" are."""
        shapes = set(map(_shape, rows))
        if len(shapes) == 1 and (len(rows) > 2 or re.fullmatch(r"[\d.:/-]+", _joined(rows[0]))):
            return False
        pairs = [list(itertools.pairwise(shape)) for shape in shapes]
        repeats_a_pair = any(len(set(each)) < len(each) for each in pairs)
        repeats_a_kind = any(len(set(shape)) < len(shape) for shape in shapes)
        is_open = len(shapes) > 1 or any(map(_has_operator, rows))
        return self._text.scans and (repeats_a_pair or (repeats_a_kind and is_open)) and self._takes_more(rows[0])

    def _takes_more(self, row: Tokens) -> bool:
        """Say whether the reference accepts a sample with some stretch doubled, from a token to the next like it."""
        pairs = itertools.combinations(range(min(len(row), 12)), 2)
        longer = [_joined(row[:end] + row[start:]) for start, end in pairs if row[start].kind == row[end].kind]
        return not longer or not all(
            each.has_crashed for each in self._text.trial([(_joined(row), text) for text in longer])
        )

    def _skeletons(self, rows: list[Tokens], reserved: list[str], gap: Form | None = None) -> Form:
        """Learn texts that have the same kinds of token, in the same order, as some sample."""
        by_shape: dict[Hashable, list[Tokens]] = defaultdict(list)
        for row in rows:
            by_shape[_shape(row)].append(row)
        options: list[Form] = []
        for alike in by_shape.values():
            parts = [gap if gap and column[0].text == " " else self._token(column, reserved) for column in zip(*alike)]
            if alike[0][0].is_keyword and alike[0][0].text.isalpha():
                parts[0] = Keywords(self._commands(alike[0], rows), self._text.allows_any_case)
            options += [Row(parts)] * min(len(alike), 3)
        return AnyOf(options)

    def _commands(self, model: Tokens, rows: list[Tokens]) -> list[str]:
        """List the keywords that may start a text like `model`. Some commands take more arguments than others.

        One that no sample shows takes the fewest with which the reference accepts it.
        """
        group = model[0].kind
        assert isinstance(group, tuple)
        relatives = sorted((row for row in rows if row[0].kind == group), key=_arity)
        commands = []
        for keyword in group:
            lengths = [_arity(row) for row in relatives if row[0].text == keyword]
            if not lengths:
                lengths = [_arity(row) for row in relatives if self._accepts(row, keyword)][:1]
            if _arity(model) in lengths:
                commands.append(keyword)
        return commands or [model[0].text]

    def _accepts(self, row: Tokens, keyword: str) -> bool:
        """Say whether the reference accepts a sample in which this field starts with another keyword."""
        old, new = _joined(row), keyword + _joined(row[1:])
        sample = next((sample for sample in self._samples if old in sample), old)
        (reaction,) = self._text.trial([(sample, sample.replace(old, new, 1))])
        return not reaction.has_crashed

    def _chain(self, rows: list[Tokens]) -> Form:
        """Learn texts in which each token follows one of a kind that it follows in some sample."""
        rows = list(map(_with_contexts, rows))
        by_kind: dict[Hashable, Tokens] = defaultdict(list)
        followers: dict[Hashable, list[Hashable]] = defaultdict(list)
        for row in rows:
            for token in row:
                by_kind[token.kind].append(token)
            for kind, following in itertools.pairwise([START, *(token.kind for token in row), END]):
                followers[kind].append(following)
        _add_nestings(followers)
        tokens = {kind: self._token(alike, []) for kind, alike in by_kind.items()}
        return Chain(tokens, {kind: list(dict.fromkeys(kinds)) for kind, kinds in followers.items()})


def _joined(tokens: Tokens) -> str:
    return "".join(token.text for token in tokens)


def _shape(tokens: Tokens) -> tuple[Hashable, ...]:
    return tuple(token.kind for token in tokens)


def _has_operator(tokens: Tokens) -> bool:
    return any(token.is_keyword and token.text in OPERATORS for token in tokens)


def _arity(command: Tokens) -> int:
    """Count the words and numbers that follow a command's keyword."""
    return sum(1 for token in command[1:] if token.kind != FRACTION and re.search(r"\w", token.text))


def _stripped(tokens: Tokens) -> Tokens:
    """Drop the spaces at both ends."""
    filled = [at for at, token in enumerate(tokens) if token.text != " "]
    return tokens[filled[0] : filled[-1] + 1] if filled else []


def _is_wordy(tokens: Tokens) -> bool:
    """Say whether tokens are only several words with spaces between them."""
    return {token.kind for token in tokens} == {WORD, " "}


def _cut(tokens: Tokens, separator: Separator, signs: Sequence[str] = ()) -> list[Tokens]:
    """Split tokens at a separator, and at the `signs` that stand for it."""
    cuts = [at for at, token in enumerate(tokens) if token.text in (separator.text, *signs)]
    if separator.most_splits:
        cuts = cuts[-separator.most_splits :] if separator.is_from_end else cuts[: separator.most_splits]
    return [tokens[start + 1 : end] for start, end in itertools.pairwise([-1, *cuts, len(tokens)])]


def _has_nested_brackets(tokens: Tokens) -> bool:
    brackets = [token.text for token in tokens if token.text in (*CLOSERS, *CLOSERS.values())]
    return any(first in CLOSERS and second in CLOSERS for first, second in itertools.pairwise(brackets))


def _with_contexts(tokens: Tokens) -> Tokens:
    """Give spaces and words finer kinds, since a chain remembers only the kind of one token."""
    marked: Tokens = []
    for text, kind in tokens:
        if text == " " and marked:
            is_after_value = marked[-1].kind in (NUMBER, WORD, FRACTION, *CLOSERS.values())
            kind = "space after a value" if is_after_value else f"space after {marked[-1].kind}"
        marked.append(Token(text, CAPITALS if kind == WORD and text.isupper() else kind))
    return marked


def _add_nestings(followers: dict[Hashable, list[Hashable]]) -> None:
    """Let brackets stand where the samples only suggest it: for any operand of a formula, or anywhere if alone."""
    kinds = [kind for kind in followers if kind != START]
    brackets = [kind for kind in kinds if kind in (*CLOSERS, *CLOSERS.values())]
    if brackets == kinds:
        for kind in followers:
            followers[kind] += [*brackets, END] if kind != START else brackets
        return
    has_operators = any(isinstance(kind, tuple) and kind[0] in OPERATORS for kind in kinds)
    operands = [kind for kind in (NUMBER, WORD, CAPITALS) if kind in followers.get("(", ())]
    if not (has_operators and operands and ")" in followers):
        return
    for following in followers.values():
        if not {"(", *operands}.isdisjoint(following):
            following += ["(", *operands]
    after_operand = [
        each for kind in (")", *operands) for each in followers[kind] if each not in ("(", FRACTION, *operands)
    ]
    for kind in ")", *operands:
        followers[kind] += after_operand
