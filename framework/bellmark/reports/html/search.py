"""Finds students by what a person types. table.js does the same in the static report, from the same terms."""

import re
import unicodedata
from typing import NamedTuple

from bellmark.gradebook.groups import memberships
from bellmark.gradebook.marks import StudentMarks

# The letters and marks that removing accents does not simplify.
PLAIN_LETTERS = {
    "ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "ı": "i", "ς": "σ",
    "'": "", "’": "", "‘": "", "ʼ": "", "`": "", ",": " ",
}  # fmt: skip
_PLAIN = str.maketrans(PLAIN_LETTERS)


class SearchTerms(NamedTuple):
    # The id, name and group. Any part of these finds the student.
    shown: str
    # The student's other ids. They are not shown, so to avoid puzzling matches only their beginning counts.
    aliases: list[str]
    # Such as `is:late`. Only a word with a colon in it is looked for here.
    tags: list[str]


def fold(text: str) -> str:
    """Make texts equal that differ in case, accents or apostrophes."""
    if not text.isascii():
        text = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.category(c).startswith("M"))
    return text.lower().translate(_PLAIN)


def terms_of(student: StudentMarks) -> SearchTerms:
    facts = {
        "missing": not student.handed_in,
        "late": student.late.days,
        "overridden": student.overrides,
        "commented": student.comments,
        "attention": student.concerns,
    }
    tags = [f"is:{fact}" for fact, holds in facts.items() if holds]
    tags += [f"needs:{concern.cause}" for concern in student.concerns]
    for result in student.result.exercises:
        tags.append(f"{result.name}:{result.status}")
        if result.package and result.name not in student.overrides:
            tags.append(f"package:{result.package}")
    for likeness, tag, _ in memberships(student):
        tags += [tag, "is:unrecognised"] if likeness == "behaviour" else [tag]
    aliases = [fold(re.sub(r"^(\w+:|Participant )", "", alias)) for alias in student.aliases]
    return SearchTerms(fold(f"{student.student} {student.name} {student.group}"), aliases, list(map(fold, tags)))


def matching(query: str, terms: list[SearchTerms]) -> list[int]:
    """Give the positions of those who fit every word of the query."""
    found = list(range(len(terms)))
    for word in fold(query).split():
        is_whole_tag = ":" in word and any(word in each.tags for each in terms)
        found = [at for at in found if (word in terms[at].tags if is_whole_tag else _fits(word, terms[at]))]
    return found


def _fits(word: str, terms: SearchTerms) -> bool:
    if word in terms.shown or any(alias.startswith(word) for alias in terms.aliases):
        return True
    return ":" in word and any(word in tag for tag in terms.tags)
