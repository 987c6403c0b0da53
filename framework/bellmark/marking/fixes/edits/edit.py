"""One edit of a piece of code, and the question that it raises."""

from enum import Enum
from typing import NamedTuple

# The offsets of a part of a piece's text.
Span = tuple[int, int]
# New text for a span.
Splice = tuple[int, int, str]


class Question(Enum):
    """What a student is asked about the part that an edit changes. None of them gives the edit away."""

    VARIABLE = "Is this the variable that you mean?"
    VARIABLE_THROUGHOUT = "Is `{}` the variable that you mean, here and where it is used next?"
    UNDEFINED = "Where does this name get its value? Is it the one that you mean?"
    UNBOUND = "`{}` can have no value yet when this runs. Is it the variable that you mean, and is it always set first?"
    PAST_THE_END = "Can this index be past the end of `{}` by the time that this line runs?"
    VALUE = "Is this the value that you mean?"
    OFF_BY_ONE = "Could this be off by one?"
    OPERATOR = "Is this the operator that you mean?"
    COMPARISON = "Is this the comparison that you mean?"
    EQUALITY = "What should happen when the two sides are equal?"
    COMPARED = "Are these the things that you mean to compare?"
    CONDITION = "Is this true exactly when it should be?"
    EMPTY = "What happens when `{}` is empty?"
    FUNCTION = "Does this do what you need here?"
    CALL = "Is this being called, or indexed, in the way that you mean?"
    ARGUMENTS = "Does this call have the arguments that it needs?"
    ORDER = "Are these the right way round?"
    DIRECTION = "Are these items in the order that you need?"
    BRACKETS = "In what order are these operations done?"
    TOO_MUCH = "Does all of this belong here?"
    INCOMPLETE = "Is something missing from this?"
    TYPE = "What kind of value is this, and what kind is needed here?"
    PART = "Is this the item, or the part, that you mean?"
    PARTS = "Should this line work on whole items, or on one part of each?"
    WHOLE_ITEM = "Should `{}` hold a whole item, or one part of it? Look at each line that sets or uses it."
    OCCURRENCE = "When several items are equal, which of them does this remove?"
    ITERATED = "What happens to this loop when its body changes `{}`?"
    SHADOWED = "`{}` already has a value. What happens to that value here?"
    RANGE = "Does this go through exactly the values that you need?"
    EXPRESSION = "Is this what you mean to compute?"
    COPY = "Is this a copy, or the very same object?"
    CHANGED = "What does this function do to the caller's `{}`?"
    IN_PLACE = "Does this change a value in place, or make a new one?"
    RESULT = "What becomes of the result of this line?"
    RETURNED = "What does this call return?"
    KEYWORD = "Is this the kind of statement that you mean?"
    INDENTATION = "Look at the indentation: when, and how often, should this run?"
    PLACE = "Does this run at the right moment, and as often as it should?"
    NEEDLESS = "Should this happen here?"
    MISSING_AFTER = "Is a step missing after this?"
    MISSING_AFTER_BLOCK = "Is a step missing after the end of the block that begins here?"
    MISSING_BEFORE = "Is a step missing before this?"
    FALLS_OFF = "What does the function return if it gets past this statement, and any block under it?"
    SEVERAL = "This part needs more than one change. What should it do?"
    EXCEPTION = "Is this the exception that you mean?"


class Edit(NamedTuple):
    # These are in order, and do not overlap.
    splices: tuple[Splice, ...]
    # How unlikely it is to be the fix. Each unit makes it about half as likely.
    cost: float
    question: Question
    # The part to underline.
    focus: Span
    # The student's own name that the question is about.
    subject: str = ""
    # Its new text comes from the reference.
    is_borrowed: bool = False
    # It makes a statement the same as one of the reference's.
    meets_reference: bool = False

    def applied(self, text: str) -> str:
        for start, end, new in reversed(self.splices):
            text = text[:start] + new + text[end:]
        return text

    def shifted(self, shift: int) -> "Edit":
        """Return the same edit for a statement that starts `shift` characters later."""
        splices = tuple([(start + shift, end + shift, new) for start, end, new in self.splices])
        return self._replace(splices=splices, focus=(self.focus[0] + shift, self.focus[1] + shift))

    def offset_before(self, offset: int) -> int | None:
        """Say where a character of the edited text was before, or None if this edit wrote it."""
        shift = 0
        for start, end, new in self.splices:
            if offset < start + shift:
                break
            if offset < start + shift + len(new):
                return None
            shift += len(new) - (end - start)
        return offset - shift

    def made_before(self, earlier: "Edit") -> "Edit | None":
        """Return this edit as it would be had an earlier one not been made, or None if the two overlap."""
        splices = []
        for start, end, new in self.splices:
            first, last = earlier.offset_before(start), earlier.offset_before(max(end - 1, start))
            if first is None or last is None or last - first != max(end - 1, start) - start:
                return None
            splices.append((first, first + end - start, new))
        return self._replace(splices=tuple(splices))

    def made_after(self, other: "Edit") -> "Edit":
        """Return this edit as it would be had another been made first. The two must not overlap."""
        splices = []
        for start, end, new in self.splices:
            shift = sum(len(text) - (last - first) for first, last, text in other.splices if last <= start)
            splices.append((start + shift, end + shift, new))
        return self._replace(splices=tuple(splices))
