"""Decides which strings a task means in one place: free text, text with a form, or text to be checked for a form."""

import contextlib
import re
from collections.abc import Sequence
from itertools import compress
from typing import Any

from bellmark.values.drawing.constraints import Constraints
from bellmark.values.drawing.domain import Domain, InputClues
from bellmark.values.drawing.text.clues import MALFORMED, OTHER_CHARACTERS
from bellmark.values.drawing.text.form_learning import FormLearner
from bellmark.values.drawing.text.formed import TOKEN, FormedStrings, NearlyFormedStrings
from bellmark.values.drawing.text.forms import CLOSERS, AnyOf, Form, Keywords, Listed, Matches, Phrase
from bellmark.values.drawing.text.free import Strings
from bellmark.values.drawing.text.more_samples import further_samples, meant_departures
from bellmark.values.drawing.text.rules import is_balanced, rules_of
from bellmark.values.drawing.text.spelling import (
    ANY_SPELLING,
    Spelling,
    closed_alphabet,
    listed_alphabet,
    stated_spelling,
)
from bellmark.values.drawing.text.tokens import NUMBER, WORD

# What a task says if it may be about checking text. It is, if the reference also refuses malformed text.
CHECKING = rf"{MALFORMED}|valid|well-formed|legal|acceptable|correct|balanced|rules?\b|raise|None\b|form(at)?\b|exactly"
# What a task says if it promises that malformed text does not occur.
PROMISE = (
    r"(occur|appear)s? (only|nowhere)|only (occur|appear)|for nothing else|(is|are) always (well-formed|valid)|assume"
)
# A reference checks its text if it refuses more than this share of damaged samples.
REFUSED_SHARE = 0.6
# A longer example is a document. Learning its form would be slow, and no text that is drawn is nearly so long.
LONGEST_SAMPLE = 1000


def read_text(constraints: Constraints, clues: InputClues, samples: Sequence[Any]) -> Domain:
    """Return the domain of a `str` for which the examples have the `samples`."""
    texts = list(dict.fromkeys(sample for sample in samples if type(sample) is str))
    if any(len(text) > LONGEST_SAMPLE for text in texts):
        return Strings(constraints, clues, texts)
    # A regular expression of the author's may be unfit to be a part of a longer one.
    with contextlib.suppress(re.error):
        return _TextReader(constraints, clues, texts).domain()
    return Strings(constraints, clues, texts)


def is_narrowed(domain: Domain) -> bool:
    """Say whether a domain leaves out some strings, so that the task must describe it."""
    return isinstance(domain, FormedStrings) or (isinstance(domain, Strings) and domain.spelling != ANY_SPELLING)


class _TextReader:
    def __init__(self, constraints: Constraints, clues: InputClues, samples: list[str]) -> None:
        self._constraints, self._clues, self._text, self._samples = constraints, clues, clues.text, samples
        self._free = Strings(constraints, clues, samples)
        self._learner = FormLearner(samples, clues)
        self._tokens = [token for row in self._learner.rows for token in row]

        reactions = self._text.trial([(sample, sample) for sample in samples])
        self._accepted = [sample for sample, reaction in zip(samples, reactions) if not reaction.has_refused]
        reactions = self._text.trial([(sample, damaged) for sample in samples[:4] for damaged in _damaged(sample)])
        self._crashes_on_junk = any(reaction.has_crashed for reaction in reactions)
        refusals = sum(reaction.has_refused for reaction in reactions)
        self._refuses_junk = refusals > REFUSED_SHARE * len(reactions) and not self._crashes_on_junk

    def domain(self) -> Domain:
        if required := self._required_form(in_any_code=not self._samples):
            return self._loose(required)
        if not any(self._samples) or self._constraints.predicates:
            return self._free
        if self._checks_its_text():
            return self._loose(FormLearner(self._accepted or self._samples, self._clues).form())
        if marked := self._marked_prose():
            is_promised = self._text.says(PROMISE)
            return FormedStrings(marked, self._free, self._samples) if is_promised else self._loose(marked, share=0.6)
        closed = "" if self._learner.tokenizer.notations else closed_alphabet(self._samples, self._clues)
        if closed or not self._has_form():
            if alphabet := listed_alphabet(self._samples, self._text) or closed:
                return self._spelt(Spelling(alphabet))
            return self._spelt(stated_spelling(self._samples, self._free.letters, self._text))
        if self._is_defined_by_requires():
            learnt = self._learner.form()
            return self._loose(AnyOf([learnt, self._required_form(in_any_code=True) or learnt]))
        return self._loose(self._learner.form()) if self._text.says(MALFORMED) else self._well_formed()

    def _spelt(self, spelling: Spelling) -> Strings:
        return Strings(self._constraints, self._clues, self._samples, spelling)

    def _loose(self, form: Form, share: float = 0.85) -> NearlyFormedStrings:
        return NearlyFormedStrings(FormedStrings(form, self._free, self._accepted), self._free, share)

    def _strict(self, samples: list[str]) -> FormedStrings:
        form = FormLearner(samples, self._clues).form()
        return FormedStrings(form, self._free, samples, rules_of(samples, self._text))

    def _well_formed(self) -> Domain:
        """Keep to the form, widened by all else that the task shows or that the reference has a branch for."""
        samples = self._samples + further_samples(self._samples, self._learner.tokenizer, self._text)
        form = FormLearner(samples, self._clues).form()
        if not all(form.holds(sample) for sample in samples if sample):
            return self._loose(form)  # the samples have been misread, so the form cannot be trusted
        departures = meant_departures(samples, self._strict(samples), self._learner.tokenizer, self._text)
        reactions = self._text.trial([(samples[0], text) for text in departures])
        if self._accepted and any(reaction.has_refused for reaction in reactions):
            return self._loose(self._learner.form())  # the reference has a branch that refuses malformed text
        return self._strict(samples + departures)

    def _is_defined_by_requires(self) -> bool:
        """Say whether `requires` checks the whole form of the text, so that all that it accepts is meant.

        Such a check refuses some texts with a token dropped, some with one doubled and some with one damaged. It raises
        on none, and lets none through that the reference cannot take. It also minds their order, as a count does not.
        """
        rows = {sample: TOKEN.findall(sample) for sample in self._samples[:3]}
        places = [(sample, row, at) for sample, row in rows.items() for at in range(min(len(row), 20))]
        slips = [
            [(old, "".join([*row[:at], slip.format(row[at]), *row[at + 1 :]])) for old, row, at in places]
            for slip in ("", "{0}{0}", "~")
        ]
        reordered = [(old, "".join(row[at:] + row[:at])) for old, row, at in places]
        for pairs in *slips, reordered:
            reactions = self._text.trial(pairs)
            if any(each.is_slow for each in reactions):
                return False  # `requires` may share the loop, and is not metered
            verdicts = [self._text.meets_requires(*pair) for pair in pairs]
            if None in verdicts or all(verdicts) or any(each.has_crashed for each in compress(reactions, verdicts)):
                return False
        return not self._learner.tokenizer.notations

    def _required_form(self, in_any_code: bool) -> Form | None:
        """Find the patterns that the samples match whole, in `requires` itself or in any code."""
        regexes = [each for each in self._text.regexes if each.is_whole and (each.is_required or in_any_code)]
        signs = re.sub(r"\w", "", "".join(self._samples))
        options = [Matches(regex.pattern, self._samples, signs) for regex in regexes]
        fitting = [form for form in options if all(map(form.holds, self._samples))]
        return AnyOf(fitting) if fitting else None

    def _checks_its_text(self) -> bool:
        """Say whether the task is to tell well-formed text from the rest."""
        if not self._refuses_junk or self._text.says(PROMISE):
            return False
        if self._text.says(CHECKING) or self._is_matched_whole():
            return True
        if not (any(self._accepted) and self._has_form()):
            return False
        # An example that is refused and lacks the others' form shows that the author thought of such text.
        return not all(map(self._strict(self._accepted).holds, self._samples))

    def _is_matched_whole(self) -> bool:
        patterns = [regex.pattern for regex in self._text.regexes if regex.is_whole]
        return any(re.match(pattern, sample) for pattern in patterns for sample in self._samples)

    def _marked_prose(self) -> Form | None:
        """Find the form of prose in which the reference searches for marked parts, such as tags or placeholders."""
        for regex in self._text.regexes:
            marks = [found[0] for sample in self._samples for found in re.finditer(regex.pattern, sample)]
            words = " ".join(re.sub(regex.pattern, " ", sample) for sample in self._samples).split()
            mark = Matches(regex.pattern, marks)
            has_signs = any(not text.isalnum() for text in marks)
            if has_signs and mark.drawer.is_record and not regex.is_whole and any(map(str.isalpha, words)):
                return Listed(AnyOf([mark, mark, Phrase(words, [])]), Keywords(["", " "]))
        return None

    def _has_form(self) -> bool:
        """Say whether the reference takes the samples apart in a way that free text would not suit."""
        if all(token.is_keyword for token in self._tokens if not token.text.isspace()):
            has_rule_for_others = self._refuses_junk or self._text.says("other")
            return not ("".join(self._samples).isspace() or has_rule_for_others)
        is_prose = all(map(_is_prose, self._samples))
        if self._learner.tokenizer.notations and not is_prose:
            return True
        if all(len(row) <= 1 for row in self._learner.rows):
            return _are_numbers_of_one_width(self._samples)
        if self._crashes_on_junk or self._learner.is_grid or self._is_split_into_fields(is_prose):
            return True
        if self._text.says(OTHER_CHARACTERS):
            return False
        return self._has_balanced_brackets() or (not is_prose and (self._reads_numbers() or self._is_matched_whole()))

    def _is_split_into_fields(self, is_prose: bool) -> bool:
        """Say whether the reference splits the samples into something other than words, lines or sentences."""
        shown = {token.text for token in self._tokens}
        separators = [each.text for each in self._text.separators if each.text in shown]
        if any(separator.strip(" \n\t.!?" if is_prose else " \n\t") for separator in separators):
            return True
        words = " ".join(self._samples).split()
        has_markers = any(self._text.group_of(word) and re.fullmatch(r"\W{2,}", word) for word in words)
        has_commands = not is_prose and any(row[0].is_keyword for row in self._learner.rows if row)
        return bool(separators) and (has_markers or has_commands)

    def _has_balanced_brackets(self) -> bool:
        constants = "".join(self._clues.texts)
        has_brackets = any(token.text in CLOSERS and token.text in constants for token in self._tokens)
        return has_brackets and all(map(is_balanced, self._samples))

    def _reads_numbers(self) -> bool:
        """Say whether the reference reads numbers from the samples, and does not pick them out from among words."""
        kinds = {token.kind for token in self._tokens}
        if WORD not in kinds:
            return NUMBER in kinds and not self._clues.words.isdisjoint(("int", "float", "eval", "isdigit"))
        searches = any(
            not regex.is_whole and not Matches(regex.pattern).drawer.is_record for regex in self._text.regexes
        )
        is_picking = searches and " " in kinds
        return NUMBER in kinds and not is_picking and not self._clues.words.isdisjoint(("int", "float", "eval"))


def _damaged(text: str) -> list[str]:
    """Make copies of a text, each with one character replaced by junk."""
    return [f"{text[:at]}~{text[at + 1 :]}" for at in range(0, len(text), len(text) // 12 + 1)]


def _is_prose(text: str) -> bool:
    """Say whether a text has three plain words in a row."""
    return bool(re.search(r"[A-Za-z]+,? [a-z]+,? [a-z]{2}", text))


def _are_numbers_of_one_width(texts: Sequence[str]) -> bool:
    widths = set(map(len, texts))
    return len(texts) > 1 and all(map(str.isdigit, texts)) and len(widths) == 1 and min(widths) > 3
