"""Finds texts that a task means besides those of its examples, so that a form is not learnt too narrowly."""

import contextlib
import itertools
import re
from collections.abc import Hashable, Iterator, Sequence

from bellmark.values.drawing.dice import Dice
from bellmark.values.drawing.domain import Domain, DrawFailed
from bellmark.values.drawing.scene import Scene, Style
from bellmark.values.drawing.text.clues import Separator, TextClues
from bellmark.values.drawing.text.forms import CLOSERS
from bellmark.values.drawing.text.tokens import WORD, Tokenizer

# How many texts within the form, and how many outside it, are tried on the reference.
TRIED_TEXTS, TRIED_DEPARTURES = 60, 150
MAY_BE_EMPTY = r"(an|the|is|be) empty\b(?! list)"
# What a task says before it names the characters that a word may have besides letters.
MAY_CONTAIN = re.compile(
    r"(?:(?:may|can) (?:\w+ )?(?:contain|include|have|hold)|letters(?:,| and| or)) ((?:\S|(?<!\.) )*)"
)
# What it says if a part of its text may be absent, or if the value in a pair may be empty.
OPTIONAL = r"optional|if (any|present|there is one)|(may|can) be (left out|omitted|missing|absent)|comment"
EMPTY_VALUE = r"(value|field)s? (may|can) be (empty|blank)|(empty|blank) value"
TRAILING_SIGN = r"trailing (?!space|whitespace|zero|new)"
# A way to write a time, such as "M:SS" or "D-HH:MM:SS".
TIME_FORMAT = re.compile(r"\b(?:D+[-:])?[HMS]+(?::[MS]+)+\b", re.IGNORECASE)
# Several of those, as in "M:SS or H:MM:SS".
TIME_FORMATS = re.compile(rf"(?:{TIME_FORMAT.pattern}\W*(?:, or|,| or) \W*)+{TIME_FORMAT.pattern}", re.IGNORECASE)
NAMED_CHARACTERS = {
    "underscore": "_",
    "hyphen": "-",
    "apostrophe": "'",
    "space": " ",
    "words": " ",
    "digit": "2",
    "comma": ",",
    "colon": ":",
}


def further_samples(samples: Sequence[str], tokenizer: Tokenizer, clues: TextClues) -> list[str]:
    """List texts that the task describes or implies, and that the reference accepts."""
    variants = [(sample, text) for sample in samples[:4] if sample for text in _described_variants(sample, clues)]
    reactions = clues.trial(variants)
    accepted = [text for (_, text), reaction in zip(variants, reactions) if not reaction.has_crashed]
    found = _other_instances(samples, tokenizer, clues) + _with_odd_words(samples, clues) + accepted
    return [text for text in dict.fromkeys(found) if text not in samples]


def _described_variants(sample: str, clues: TextClues) -> Iterator[str]:
    """Change a sample in each way that the prose allows."""
    for formats in TIME_FORMATS.findall(clues.prose):
        if re.fullmatch(r"(\d+-)?[\d:]+", sample):
            yield from (re.sub(r"\w", "1", each) for each in TIME_FORMAT.findall(formats))
    for separator in clues.separators:
        sign = separator.text
        if sign == "\n" and sign not in sample and clues.says("lines"):
            yield sample + sign + sample
        if sign.isspace() or sign.isalnum():
            continue
        if separator.is_cut_off and clues.says(OPTIONAL):
            yield from _without_unused_part(separator, sample, clues)
        if sign in sample and not separator.is_looped and clues.says(EMPTY_VALUE):
            yield sample[: sample.rindex(sign) + len(sign)]
        if sign in sample and clues.says(TRAILING_SIGN):
            yield from (sample + sign, sample + 2 * sign)


def _without_unused_part(separator: Separator, sample: str, clues: TextClues) -> list[str]:
    """Drop what a sample has after a separator, or before it, if the answer stays the same."""
    head, _, tail = sample.rpartition(separator.text)
    shorter = tail if separator.is_from_end else head
    before, after = clues.trial([(sample, sample), (sample, shorter)])
    return [shorter] if shorter and after.answer == before.answer else []


def _other_instances(samples: Sequence[str], tokenizer: Tokenizer, clues: TextClues) -> list[str]:
    """Find texts with numbers that are written like the samples: in the prose, or passed for another parameter."""

    def kinds_in(*texts: str) -> set[Hashable]:
        return {token.kind for text in texts for token in tokenizer.tokens(text)}

    own = kinds_in(*samples)
    # A quoted text may have a sign that no sample has, if the reference looks for it.
    known = [*itertools.chain(*clues.keywords), *(each.text for each in clues.separators)]
    signs = kinds_in(*(text for text in known if re.fullmatch(r"[^\w\s]+", text)))
    # It may have another word where they have a keyword, as the reference may leave that to an `else`.
    words = {WORD} if any(isinstance(kind, tuple) and "".join(kind).isalpha() for kind in own) else set()
    alike = [text for text in clues.quoted if kinds_in(text) <= own | signs | words]
    alike += [text for text in clues.passed if kinds_in(text) == own]
    new = [text for text in dict.fromkeys(alike) if text not in samples]
    found = [text for text in new if re.search(r"\d", text) and len(kinds_in(text)) > 1]
    reactions = clues.trial([(samples[0], text) for text in found])
    return [text for text, reaction in zip(found, reactions) if not reaction.has_crashed]


def _with_odd_words(samples: Sequence[str], clues: TextClues) -> list[str]:
    """Put into a word of the samples each character that the task says a word may contain.

    The task does not say which word. It is one that the reference then passes on whole, or still ignores.
    """
    words = [(sample, word) for sample in samples[:3] for word in re.findall(r"[A-Za-z][a-z]{2,}", sample)[:4]]
    words = [(sample, word) for sample, word in words if not clues.group_of(word)]
    found = []
    for inset in _insets(samples, clues):
        found += _passed_on([(sample, word, word[:2] + inset + word[2:]) for sample, word in words], clues)[:1]
    # A name that has one dot, such as a domain or the name of a file, may have more. So may a user's name.
    dotted = [(sample, word) for sample, word in words if re.search(rf"{word}(\.[a-z]|@)", sample)]
    found += _passed_on([(sample, word, f"{word[:2]}.{word[2:]}") for sample, word in dotted], clues)
    if clues.says("path") and clues.group_of("."):
        found += _passed_on([(sample, word, f".{word}") for sample, word in words], clues)[:1]
    return found


def _passed_on(changes: Sequence[tuple[str, str, str]], clues: TextClues) -> list[str]:
    """Replace a word of a sample by an odd one. Keep each result in which the reference treats the two alike."""
    kept = []
    for sample, word, odd in changes:
        changed = sample.replace(word, odd)
        before, after = clues.trial([(sample, sample), (sample, changed)])
        if after.answer and not after.has_crashed and after.answer.replace(odd, word) == before.answer:
            kept.append(changed)
    return kept


def _insets(samples: Sequence[str], clues: TextClues) -> list[str]:
    phrases = " ".join(MAY_CONTAIN.findall(clues.prose))
    insets = [character for name, character in NAMED_CHARACTERS.items() if name in phrases]
    insets += [text for text in clues.quoted if len(text) == 1 and f'"{text}"' in phrases]
    if re.search(r"\bany(thing| char| text)", phrases):
        signs = re.findall(r"[^\w\s\"')\]}]", "".join(samples))
        insets += [f" {sign}a{CLOSERS[sign]} " if sign in CLOSERS else sign for sign in signs]
    return list(dict.fromkeys(insets))


def meant_departures(samples: Sequence[str], formed: Domain, tokenizer: Tokenizer, clues: TextClues) -> list[str]:
    """Find texts outside the form that the author has thought of, since only they reach a branch of the reference."""
    reached = _branches_reached(samples, formed, clues)
    outside = (pair for pair in _departures(samples[:4], tokenizer, clues) if not formed.holds(pair[1]))
    pairs = [*itertools.islice(outside, TRIED_DEPARTURES), (samples[0], "")]
    if clues.group_of(samples[0]):  # the reference may have a branch for any other word
        pairs.insert(-1, (samples[0], "Q" if samples[0].isupper() else "q"))
    meant = []
    for (_, text), reaction in zip(pairs, clues.trial(pairs)):
        if not reaction.has_crashed and not reaction.branches <= reached:
            reached |= reaction.branches
            meant.append(text)
    is_the_only_text = set(clues.passed) <= set(samples)
    return [*meant, ""] if is_the_only_text and clues.says(MAY_BE_EMPTY) else meant


def _branches_reached(samples: Sequence[str], formed: Domain, clues: TextClues) -> set[Hashable]:
    dice = Dice(0)
    pairs = [(sample, sample) for sample in samples]
    for sample in itertools.islice(itertools.cycle(samples), TRIED_TEXTS):
        scene = Scene(dice, Style.drawn(dice))
        scene.seen[str] += clues.passed
        with contextlib.suppress(DrawFailed):
            pairs.append((sample, formed.draw(scene, 0)))
    return {branch for reaction in clues.trial(pairs) for branch in reaction.branches}


def _departures(samples: Sequence[str], tokenizer: Tokenizer, clues: TextClues) -> Iterator[tuple[str, str]]:
    """Pair samples with small changes of them, the likeliest to be meant first."""
    rows = {sample: [token.text for token in tokenizer.tokens(sample)] for sample in samples}
    shown = set(itertools.chain(*rows.values()))
    # An `else` may be meant for a word that the task quotes.
    named = [*itertools.chain(*clues.keywords), *filter(str.isalpha, clues.quoted)]
    unseen = [keyword for keyword in dict.fromkeys(named) if keyword not in shown]
    for keyword, sample in itertools.product(unseen, rows):
        yield from ((sample, "".join(row)) for row in _with_keyword(rows[sample], keyword, clues))
    for change in _without_a_field, _without_a_token, _with_an_empty_field:
        yield from ((sample, "".join(row)) for sample in rows for row in change(rows[sample], clues))


def _with_keyword(row: list[str], keyword: str, clues: TextClues) -> Iterator[list[str]]:
    """Put a word for the first or last word, or over a number. Put a sign for another of its group, or at the start."""
    is_word = keyword.isalpha()
    places = [at for at, token in enumerate(row) if (token.isalpha() if is_word else token in clues.group_of(keyword))]
    for at in places[:1] + places[-1:]:
        yield [*row[:at], keyword, *row[at + 1 :]]
    if not keyword.isalnum():
        yield [keyword, *row]
    numbers = [at for at, token in enumerate(row) if token.isdigit() and is_word and clues.group_of(keyword)]
    for at in numbers[:1] + numbers[-1:]:
        yield from ([*row[:at], keyword + rest, *row[at + 1 :]] for rest in ("", row[at][len(keyword) :]))


def _without_a_field(row: list[str], clues: TextClues) -> Iterator[list[str]]:
    """Cut the text off at a separator, or drop a separator and the token after it."""
    for at, token in enumerate(row):
        if at and any(token == separator.text for separator in clues.separators):
            yield row[:at]
            yield row[:at] + row[at + 2 :]


def _without_a_token(row: list[str], clues: TextClues) -> Iterator[list[str]]:
    return (row[:at] + row[at + 1 :] for at in range(len(row)))


def _with_an_empty_field(row: list[str], clues: TextClues) -> Iterator[list[str]]:
    looped = [separator.text for separator in clues.separators if separator.is_looped]
    return (row[: at + 1] + row[at:] for at, token in enumerate(row) if token in looped)
