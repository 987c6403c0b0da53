"""Homework 1."""

from bellmark import exercise


@exercise(points=10, requires=lambda values, width: 1 <= width <= len(values))
def window_sums(values: list[int], width: int) -> list[int]:
    """Return the sum of each run of `width` neighbouring values.

    >>> window_sums([1, 2, 3, 4], 2)
    [3, 5, 7]
    """
    return [sum(values[start : start + width]) for start in range(len(values) - width + 1)]


@exercise(points=5, hints=["Look at one letter at a time.", "Capital letters can be vowels too."])
def count_vowels(text: str) -> int:
    """Return how many letters of `text` are vowels: a, e, i, o or u, in either case.

    >>> count_vowels("Apple pie")
    4
    """
    return sum(letter in "aeiou" for letter in text.lower())


count_vowels.grader.mistake("ignores-capitals", "You do not count capital vowels.", {"text.lower()": "text"})
