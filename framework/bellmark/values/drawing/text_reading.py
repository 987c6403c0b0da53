"""Decides which strings a task means in one place: free text, text with a form, or text to be checked for a form."""

import contextlib
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Any

from bellmark.values.drawing.constraints import Constraints
from bellmark.values.drawing.dice import Dice
from bellmark.values.drawing.domain import Domain, DrawFailed, InputClues
from bellmark.values.drawing.form_learning import FormLearner
from bellmark.values.drawing.formed_texts import FormedStrings, NearlyFormedStrings
from bellmark.values.drawing.forms import CLOSERS, AnyOf, Keywords, Listed, Matches, Phrase
from bellmark.values.drawing.scene import Scene, Style
from bellmark.values.drawing.text_rules import is_balanced, rules_of
from bellmark.values.drawing.texts import ANY_CHARACTER, Spelling, Strings
from bellmark.values.drawing.tokens import NUMBER, WORD

# What a task says if it gives malformed text a meaning.
MALFORMED = (
    r"invalid|malformed|ill-formed|illegal|not (a |an )?(valid|well-formed|legal)|unknown|unrecogni[sz]ed|unbalanced"
    r"|unmatched|unclosed|(any|every|all) ?(thing)? ?(else|other)|other (lines|text|words|input)"
    r"|(not|n't) (have|match|fit|follow|in|of) (this|that|the) (form|pattern|shape)"
)
# What a task says if it may be about checking text. It is, if the reference also refuses malformed text.
CHECKING = r"valid|well-formed|legal|acceptable|correct|balanced|rules?\b|raise|None\b|form(at)?\b|exactly"
# What a task says if it promises that malformed text does not occur.
PROMISE = r"(occur|appear)s? (only|nowhere)|only (occur|appear)|(is|are) (always )?(well-formed|valid)|assume"
OTHER_CHARACTERS = r"other characters?|characters? (that|which) (is|are) not|ignor\w+ (all|any|every)|non-"
# What a task says of the letters and spaces of its input.
ONLY_LETTERS = r"(only|made of|made up of|consists? of|string of) ([\w-]+ ){0,3}letters|letters only"
LOWER_CASE = r"(lower[- ]?case|small) (\w+ )?(word|letter|string|text|sentence|name)"
SINGLE_SPACES = r"(is|are|has|of|words|names)\b[^.]* separated by (a single|single|one) space|single spaces? between"
# How many well-formed texts are tried, to see which branches of the reference they reach.
TRIED_TEXTS = 60
MOST_STRAYS = 150


def read_text(constraints: Constraints, clues: InputClues, samples: Sequence[Any]) -> Domain:
    """Return the domain of a `str` whose examples are the `samples`."""
    texts = list(dict.fromkeys(sample for sample in samples if type(sample) is str))
    free = Strings(constraints, clues, texts)
    # A regular expression of the author's may be unfit to be a part of a longer one.
    with contextlib.suppress(re.error):
        return _TextReader(constraints, clues, texts, free).domain()
    return free


def is_narrowed(domain: Domain) -> bool:
    """Say whether a domain of strings leaves out some that the task must mention."""
    return isinstance(domain, FormedStrings) or (isinstance(domain, Strings) and domain.spelling != Spelling())


class _TextReader:
    def __init__(self, constraints: Constraints, clues: InputClues, samples: list[str], free: Strings) -> None:
        self._constraints, self._clues, self._text = constraints, clues, clues.text
        self._samples, self._free = samples, free

    def domain(self) -> Domain:
        samples, text = self._samples, self._text
        if by_regex := self._by_whole_regex():
            return by_regex
        if not any(samples) or self._constraints.predicates:
            return self._free
        if self._checks_form():
            reactions = text.trial([(sample, sample) for sample in samples])
            valid = [sample for sample, reaction in zip(samples, reactions) if not reaction.has_refused]
            return self._nearly(valid or samples, share=0.85)
        if embedded := self._with_embedded_matches():
            return embedded
        learner = FormLearner(samples, self._clues)
        if not learner.tokenizer.notations and (alphabet := self._closed_alphabet()):
            return Strings(self._constraints, self._clues, samples, Spelling(alphabet))
        if not self._has_form(learner):
            return self._unformed()
        if text.says(MALFORMED):
            return self._nearly(samples, share=0.8)
        samples = samples + self._other_instances(learner)
        return self._formed(samples + self._strays_with_a_meaning(self._formed(samples)))

    def _formed(self, samples: list[str]) -> FormedStrings:
        form = FormLearner(samples, self._clues).form()
        return FormedStrings(form, self._free, samples, rules_of(samples, self._text))

    def _nearly(self, samples: list[str], share: float) -> Domain:
        form = FormLearner(samples, self._clues).form()
        return NearlyFormedStrings(FormedStrings(form, self._free, samples), self._free, share)

    def _by_whole_regex(self) -> Domain | None:
        """Draw from the pattern of a `requires` or, if there are no samples, from any that is matched whole."""
        regexes = [each for each in self._text.regexes if each.is_whole and (each.is_required or not self._samples)]
        options = [Matches(regex.pattern, self._samples) for regex in regexes]
        fitting = [form for form in options if all(map(form.holds, self._samples))]
        if not fitting:
            return None
        return NearlyFormedStrings(FormedStrings(AnyOf(fitting), self._free, self._samples), self._free, share=0.85)

    def _checks_form(self) -> bool:
        """Say whether the task is to tell well-formed text from the rest."""
        if not (self._text.says(CHECKING) or self._text.says(MALFORMED) or self._matches_whole()):
            return False
        reactions = self._text.trial(list(self._damaged_samples()))
        refusals = sum(reaction.has_refused for reaction in reactions)
        has_crashed = any(reaction.has_crashed for reaction in reactions)
        return refusals > len(reactions) * 0.6 and not has_crashed and not self._text.says(PROMISE)

    def _matches_whole(self) -> bool:
        return any(
            re.match(each.pattern, sample) for each in self._text.regexes if each.is_whole for sample in self._samples
        )

    def _damaged_samples(self) -> Iterator[tuple[str, str]]:
        """Pair samples with copies in which one character has been replaced by junk."""
        for sample in self._samples[:4]:
            for at in range(0, len(sample), len(sample) // 12 + 1):
                yield sample, f"{sample[:at]}~{sample[at + 1 :]}"

    def _with_embedded_matches(self) -> Domain | None:
        """Read prose in which the reference searches for marked parts, such as tags or placeholders."""
        for regex in self._text.regexes:
            matches = Matches(
                regex.pattern, [found[0] for text in self._samples for found in re.finditer(regex.pattern, text)]
            )
            rest = " ".join(re.sub(regex.pattern, " ", sample) for sample in self._samples).split()
            is_marked = any(not text.isalnum() for text in matches.shown) and matches.drawer.is_record
            if is_marked and not regex.is_whole and any(word.isalpha() for word in rest):
                form = Listed(AnyOf([matches, matches, Phrase(rest, [])]), Keywords(["", " "]))
                formed = FormedStrings(form, self._free, self._samples)
                return formed if self._text.says(PROMISE) else NearlyFormedStrings(formed, self._free, share=0.6)
        return None

    def _closed_alphabet(self) -> str:
        """Return the characters of a text such as a row of a maze, all of which the task or the reference names."""
        text, shown = self._text, "".join(dict.fromkeys("".join(self._samples)))
        named = [*self._clues.texts, *text.quoted, *itertools.chain(*text.keywords)]
        unnamed = [each for each in shown if each not in named]
        has_one_filler = len(unnamed) == 1 < len(shown) and not unnamed[0].isalpha()
        is_taken_apart = any(each.text in shown for each in text.separators) or not set(shown).isdisjoint(CLOSERS)
        if (unnamed and not has_one_filler) or is_taken_apart or text.says(f"{OTHER_CHARACTERS}|{MALFORMED}"):
            return ""
        if max(map(len, self._samples)) == 1 or (re.search(r"\d", shown) and re.search(r"[^\W\d]", shown)):
            return ""
        relatives = [keyword for each in shown for keyword in text.group_of(each) if len(keyword) == 1]
        return "".join(dict.fromkeys([*shown, *relatives]))

    def _has_form(self, learner: FormLearner) -> bool:
        """Say whether the reference takes the samples apart in a way that free text would not suit."""
        text = self._text
        tokens = [token for row in learner.rows for token in row]
        kinds = {token.kind for token in tokens}
        if all(isinstance(token.kind, tuple) or token.text.isspace() for token in tokens):
            return True
        if learner.tokenizer.notations and not all(map(_is_prose, self._samples)):
            return True
        if all(len(row) <= 1 for row in learner.rows):
            return (
                kinds == {NUMBER}
                and len(self._samples) > 1
                and len(set(map(len, self._samples))) == 1
                and len(self._samples[0]) > 3
            )
        separators = [each for each in text.separators if any(token.text == each.text for token in tokens)]
        is_prose = all(map(_is_prose, self._samples))
        if any(each.text.strip(" \n\t.!?" if is_prose else " \n\t") for each in separators):
            return True
        words = " ".join(self._samples).split()
        if separators and any(text.group_of(word) and len(word) > 1 and not re.search(r"\w", word) for word in words):
            return True
        if any(reaction.has_crashed for reaction in text.trial(list(self._damaged_samples()))):
            return True
        if text.says(OTHER_CHARACTERS):
            return False
        has_brackets = any(each in kinds and (text.group_of(each) or each in self._clues.texts) for each in CLOSERS)
        if has_brackets and all(map(is_balanced, self._samples)):
            return True
        reads_numbers = NUMBER in kinds and not self._clues.words.isdisjoint(("int", "float", "eval"))
        has_commands = any(isinstance(row[0].kind, tuple) for row in learner.rows if row)
        return not is_prose and (reads_numbers or self._matches_whole() or (has_commands and bool(separators)))

    def _unformed(self) -> Domain:
        """Return free text, within what the task says of its letters and spaces."""
        text, shown = self._text, "".join(self._samples)
        letters = self._free.letters
        is_beside_prose = any(" " in each for each in text.passed)
        speaks_of_others = text.says(f"{OTHER_CHARACTERS}|{MALFORMED}|{ANY_CHARACTER}")
        are_words = shown.isalpha() and text.says(r"words?\b") and (is_beside_prose or not speaks_of_others)
        if are_words or (text.says(ONLY_LETTERS) and not speaks_of_others):
            letters = "".join(each for each in letters if each.isalpha() or each in shown or each in text.quoted)
        if shown.islower() and text.says(LOWER_CASE) and not text.folds_case:
            letters = "".join(each for each in letters if not each.isupper())
        are_tidy = all(each == " ".join(each.split()) for each in self._samples)
        is_tidy = " " in shown and are_tidy and text.says(SINGLE_SPACES)
        # If the reference fails on an example with an empty text, it accepts another only by luck.
        needs_text = any(each.has_crashed for each in text.trial([(sample, "") for sample in self._samples]))
        may_be_empty = "" in self._samples or not (needs_text or (are_words and not text.says("empty")))
        spelling = Spelling("" if letters == self._free.letters and not are_words else letters, is_tidy, may_be_empty)
        return Strings(self._constraints, self._clues, self._samples, spelling)

    def _other_instances(self, learner: FormLearner) -> list[str]:
        """Find texts of the same form elsewhere in the task: in its prose, or passed for another parameter."""
        own = {token.kind for row in learner.rows for token in row}
        if own <= {WORD} or not any(character.isdigit() for character in "".join(self._samples)):
            return []

        def is_alike(text: str) -> bool:
            kinds = {token.kind for token in learner.tokenizer.tokens(text)}
            return len(kinds) > 1 and kinds <= own and bool(re.search(r"\d", text)) and text not in self._samples

        passed = [text for text in self._text.passed if {token.kind for token in learner.tokenizer.tokens(text)} == own]
        found = list(filter(is_alike, dict.fromkeys([*self._text.quoted, *passed])))
        reactions = self._text.trial([(self._samples[0], text) for text in found])
        return [text for text, reaction in zip(found, reactions) if not reaction.has_crashed]

    def _strays_with_a_meaning(self, formed: FormedStrings) -> list[str]:
        """Find texts outside the form that the author has thought of, since the reference has a branch for them."""
        dice, samples = Dice(0), self._samples
        ordinary = [(sample, sample) for sample in samples]
        for sample in itertools.islice(itertools.cycle(samples), TRIED_TEXTS):
            scene = Scene(dice, Style.drawn(dice))
            scene.seen[str] += self._text.passed
            with contextlib.suppress(DrawFailed):
                ordinary.append((sample, formed.draw(scene, 0)))
        reached = set().union(*(reaction.branches for reaction in self._text.trial(ordinary)))
        strays = list(itertools.islice((pair for pair in self._strays() if not formed.holds(pair[1])), MOST_STRAYS))
        meant = (
            [""]
            if self._text.says(r"(an|the|is|be) empty\b(?! list)") and len(samples) == len(self._text.passed)
            else []
        )
        for (_, stray), reaction in zip(strays, self._text.trial(strays)):
            if not reaction.has_crashed and not reaction.branches <= reached:
                reached |= reaction.branches
                meant.append(stray)
        return meant

    def _strays(self) -> Iterator[tuple[str, str]]:
        """Pair samples with small departures from their form, the likeliest to be meant first."""
        tokenizer = FormLearner(self._samples, self._clues).tokenizer
        rows = {sample: [token.text for token in tokenizer.tokens(sample)] for sample in self._samples[:4]}
        shown = {token for row in rows.values() for token in row}
        unseen = [each for group in self._text.keywords for each in group if each not in shown]
        yield self._samples[0], ""
        for keyword, (sample, row) in itertools.product(unseen, rows.items()):
            places = [
                at
                for at, token in enumerate(row)
                if token.isalpha() or (not keyword.isalnum() and self._text.group_of(token))
            ]
            for at in places[:1] + places[-1:]:
                if row[at].isalpha() == keyword.isalpha():
                    yield sample, "".join([*row[:at], keyword, *row[at + 1 :]])
        for keyword, sample in itertools.product(unseen, rows):
            if not keyword.isalnum():
                yield sample, keyword + sample
        for sample, row in rows.items():
            for at in range(len(row)):
                if row[at] in (each.text for each in self._text.separators):
                    yield sample, "".join(row[:at] + row[at + 2 :])
        for sample, row in rows.items():
            for at in range(len(row)):
                yield sample, "".join(row[:at] + row[at + 1 :])
                if row[at] in (each.text for each in self._text.separators if each.is_looped):
                    yield sample, "".join(row[: at + 1] + row[at:])


def _is_prose(text: str) -> bool:
    """Say whether a text has three plain words in a row."""
    return bool(re.search(r"[A-Za-z]+,? [a-z]+,? [a-z]{2}", text))
