"""Gives the forms in which names and ids are compared."""

import re
import unicodedata

from bellmark.intake.roster.spreadsheet import tidy


def words(name: str) -> tuple[str, ...]:
    """Split a name into lower-case words, given name first."""
    if name.count(",") == 1:
        name = " ".join(reversed(name.split(",")))
    return tuple(re.sub(r"['’`\".]", "", re.sub("[,_]", " ", tidy(name).casefold())).split())


def squashed(name: str) -> str:
    """Keep only the letters and digits, in lower case, as Canvas does in a file's name."""
    return re.sub(r"[\W_]", "", name.casefold())


def loose(text: str) -> str:
    """Give a key that ignores accents, leading zeros, a mail domain and the order of words."""
    bare = "".join(c for c in unicodedata.normalize("NFKD", text.partition("@")[0]) if not unicodedata.combining(c))
    return " ".join(sorted(words(bare.replace("-", " ")))).lstrip("0")


def anagram(text: str) -> str:
    """Give a key that ignores the order of the letters, so that run-together parts and swapped letters match."""
    return "".join(sorted(squashed(loose(text))))


def share_a_word(downloaded: str, listed: str) -> bool:
    """Say whether a name in a download, whose words may be run together, has a word of a name in a roster."""
    ours, theirs = loose(downloaded).split(), loose(listed).split()
    if len(ours) == 1:
        return any(word in ours[0] for word in theirs)
    return not set(ours).isdisjoint(theirs)
