"""The reference that cases are generated for, and what its docstring says in words."""

import ast
import builtins
import inspect
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from bellmark.exercise.decorator import Condition

IN_PLACE = re.compile(r"\bin[\s-]+place\b(?! of| or)", re.IGNORECASE)
# Before "in place", these words allow or forbid the change, and do not demand it.
HEDGE = re.compile(r"\b(not|may|can|or|either|if)\b|n't", re.IGNORECASE)
FREE_ORDER = re.compile(
    r"\b(any|arbitrary|no particular) order\b|\border\b.*\b(does not|doesn't) matter\b", re.IGNORECASE
)
SETTLES_TIES = re.compile(
    r"\b(tie|draws?\b|equal|same|several|more than one|stable|origin|order of|relative|then by|and then|alphabetic"
    r"|lexicograph|first|last|earl|later|latest|(left|right)most|(small|low)e(r|st) (index|position)|prefer|keep)",
    re.IGNORECASE,
)
NAN_AS_AN_ANSWER = re.compile(
    r"\b(all|only|entirely|nothing but|stays?|remains?|gives?|gets?|returns?|left as"
    r"|(mean|result|answer) is)[ -]`?(np\.)?nan",
    re.IGNORECASE,
)
NO_ANSWER = re.compile(r"\b(none|nothing|null|no (value|result|answer))\b", re.IGNORECASE)
ABOUT_THE_ANSWER = re.compile(r"\b(return|yield|generate|result|answer|output)", re.IGNORECASE)
ABOUT_THE_INPUT = re.compile(r"\b(which|input|argument|come|arrive|appear|sort|(is|are|be) given)", re.IGNORECASE)


class Subject(NamedTuple):
    """The reference of an exercise, as its file has it."""

    name: str
    task: str
    # The global names of the file.
    names: dict[str, Any]
    # The file's solutions, as a module that runs without Bellmark.
    text: str
    # The reference's definition as it was written, then all the statements that it needs.
    code: Sequence[ast.stmt]
    requires: Sequence[Condition]
    # The classes that students write.
    own: Sequence[type]

    @property
    def reference(self) -> Any:
        return self.names[self.name]

    @property
    def named_exceptions(self) -> list[type[Exception]]:
        """The exceptions that the task names, in its own docstring or in those of its methods."""
        definitions = [node for node in ast.walk(self.code[0]) if isinstance(node, ast.FunctionDef | ast.ClassDef)]
        text = " ".join([self.task, *(ast.get_docstring(node) or "" for node in definitions)])
        words = dict.fromkeys(re.findall(r"\b[A-Z]\w+", text))
        meanings = [self.names.get(word, getattr(builtins, word, None)) for word in words]
        exceptions = [each for each in meanings if isinstance(each, type) and issubclass(each, Exception)]
        return [each for each in exceptions if each not in (Exception, Warning)]

    @property
    def demands_change_in_place(self) -> bool:
        """Whether a sentence of the task demands a change in place, and does not merely allow it."""
        mentions = filter(None, map(IN_PLACE.search, _sentences(self.task)))
        return any(not HEDGE.search(mention.string[: mention.start()]) for mention in mentions)

    @property
    def speaks_of_nan(self) -> bool:
        return bool(re.search(r"\bnans?\b", self.task, re.IGNORECASE))

    @property
    def speaks_of_only_nans(self) -> bool:
        """Whether the task gives NaN as an answer, as it would for a column with no known value."""
        return any(map(NAN_AS_AN_ANSWER.search, _sentences(self.task.partition(">>>")[0])))

    @property
    def may_speak_of_none(self) -> bool:
        """Whether the task or the hint may say that an answer is None. With no words and no hint, code says so."""
        hint = str(inspect.signature(self.reference).return_annotation)
        has_hint = getattr(self.code[0], "returns", None) is not None
        return bool(NO_ANSWER.search(self.task) or re.search("None|Optional", hint) or not (self.task or has_hint))

    @property
    def settles_ties(self) -> bool:
        """Whether the task may say which of two items that rank the same comes first. With no words, code says so."""
        prose = self.task.partition(">>>")[0]
        return not prose.strip() or bool(SETTLES_TIES.search(self.task))

    @property
    def mentions_free_order(self) -> bool:
        """Whether the task says that something, perhaps an input, may be in any order."""
        return any(map(FREE_ORDER.search, _sentences(self.task)))

    @property
    def frees_order_of_answer(self) -> bool:
        """Whether a sentence of the task says that the answer may be in any order."""
        sentences = filter(FREE_ORDER.search, _sentences(self.task))
        return any(ABOUT_THE_ANSWER.search(each) and not ABOUT_THE_INPUT.search(each) for each in sentences)


def _sentences(task: str) -> list[str]:
    return [" ".join(sentence.split()) for sentence in re.split(r"\.\s", task)]
