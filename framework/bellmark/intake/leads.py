"""Looks for an exercise's answer in what is not run: text cells, exports, reports and stray scripts.

Such a find is called a lead. It counts only if the exercise does not pass, and a person then decides.
"""

import re
import textwrap
from collections.abc import Iterator, Sequence
from itertools import islice, takewhile
from pathlib import PurePosixPath as Place

from bellmark.intake.documents import Attachment
from bellmark.intake.gather import Code, plain_stem, proper_name
from bellmark.intake.locate import AnswerLocator
from bellmark.intake.source import Effort, FileOutline, gist, stub_outline
from bellmark.parsing import Broken, syntax_error

NAMED_AS_CODE = re.compile(r"solution|code|notebook|untitled|colab|jupyter|ipynb|\.py\b", re.I)
PROGRAM_LINE = re.compile(r"^[ \t]*+(?:print\(|\w+ *=.{0,40}\binput\()", re.M)
READS_INPUT = re.compile(r"\binput\(|\bsys\.(argv|stdin)\b")
GIVES_ANSWER = re.compile(r"^[ \t]*+(return|yield)\b", re.M)
# How many of a name's definitions in one text are looked at, and how much of each.
MOST_DEFINITIONS, LONGEST_DEFINITION = 20, 20_000


class Leads:
    """Finds the leads in one student's work. `replaced` holds the files that a later upload replaced."""

    def __init__(
        self, locator: AnswerLocator, documents: Sequence[Attachment], replaced: Sequence[dict[Place, Code]]
    ) -> None:
        self._locator, self._wanted, self._documents = locator, locator.wanted, documents
        self._code = locator.code
        self._replaced = [AnswerLocator(file, self._wanted) for file in replaced]
        self._asides = [aside for code in self._code.values() for aside in code.asides]

    def find(self) -> dict[str, str]:
        """Say, for each exercise that has a lead, where else its answer may be."""
        if not (self._asides or self._documents or self._replaced or self._wanted.whole_files):
            return {}
        started = {name for name in self._wanted if self._is_started(name)}
        leads = {name: next(self._leads(name, started), "") for name in self._wanted}
        return {name: lead for name, lead in leads.items() if lead}

    def _leads(self, name: str, started: set[str]) -> Iterator[str]:
        """Describe each lead for one exercise. `started` names the exercises that have work in code that runs."""
        # Beside an answer in a code cell, code amid a cell's prose is an example or a part of the task.
        cells = [(label, text) for label, text in self._asides if name not in started or _is_all_code(text, name)]
        texts = [*cells, *((str(document.place), document.text) for document in self._documents)]
        for label, text in texts:
            if self._has_unseen_answer(text, name, name in started):
                yield f"{label} has code for {name} that is not run. Put it in a .py file or a code cell that runs."
        if name in started:
            return
        for earlier in self._replaced:
            for place, code in earlier.code.items():
                if earlier.effort(place, name) > Effort.STUB:
                    yield f"The latest {code.origin} has no work on {name}, but the upload that it replaced has."
        if name in self._wanted.whole_files:
            for script in self._possible_programs():
                yield f"No work was found in {self._wanted[name]}, but {script} may be that program."
        for document in self._documents:
            if self._may_hide(document, name, is_only_work=not started):
                yield f"No code for {name} was found, but it may be in {document.place}, which cannot be run."

    def _is_started(self, name: str) -> bool:
        return any(self._locator.effort(place, name) > Effort.STUB for place in self._code)

    def _has_unseen_answer(self, text: str, name: str, is_started: bool) -> bool:
        """Say whether a text has code for the exercise that is neither its stub nor in one of the student's files."""
        stub_text = self._wanted.stubs.get(self._wanted[name], "")
        if name in self._wanted.whole_files:
            return not is_started and any(line not in stub_text for line in _lines_matching(PROGRAM_LINE, text))
        if name not in text:
            return False
        stub = stub_outline(stub_text)
        may_be_variable = not is_started and all(each.kind == "assignment" for each in stub.bindings.get(name, []))
        outlines = [stub, *(self._locator.outline(place) for place, code in self._code.items() if name in code.text)]
        seen = {gist(each.node) for outline in outlines for each in outline.bindings.get(name, [])}
        for source in _definitions(text, name, may_be_variable):
            for binding in FileOutline(source).started(name):
                if isinstance(binding.node, Broken):
                    # A word processor may have spoilt the code, or this may be a signature in a sentence.
                    if not is_started and GIVES_ANSWER.search(source):
                        return True
                elif gist(binding.node) not in seen:
                    return True
        return False

    def _possible_programs(self) -> Iterator[str]:
        """Name the scripts that belong to no exercise, and so may be a program under another name."""
        programs = self._locator.programs
        for place, code in self._code.items():
            is_part_of_other_work = programs.holds_other_exercise(place) and not READS_INPUT.search(code.text)
            if programs.is_unclaimed(place) and not is_part_of_other_work:
                yield code.origin

    def _may_hide(self, document: Attachment, name: str, is_only_work: bool) -> bool:
        """Say whether a document may hold the answer, though no answer can be read in its text."""
        if document.is_plain or re.search(rf"\b(def|class) +{name}\b|\b{name} *=", document.text):
            return False
        if is_only_work:
            return True
        if document.text or self._is_export(document.place):
            return False
        title = document.place.name
        is_named_for_it = name in title or proper_name(title.partition(".")[0], self._wanted) == self._wanted[name]
        return bool(is_named_for_it or NAMED_AS_CODE.search(title)) or _prints_answer(document, name)

    def _is_export(self, place: Place) -> bool:
        """Say whether a document has the name of a file that was read, in which the student has worked."""
        title = re.sub(r"(?i)(\.ipynb|\.py)?( - (Colab\w*|Jupyter ?\w*))?$", "", place.stem)
        namesakes = [other for other, code in self._code.items() if plain_stem(Place(code.origin).name) == title]
        return any(self._locator.effort(other, name) > Effort.STUB for other in namesakes for name in self._wanted)


def _is_all_code(text: str, name: str) -> bool:
    """Say whether a cell mentions `name`, and is valid Python apart from its fences and magics."""
    return name in text and not syntax_error(re.sub(r"(?m)^(```|%|!).*", "", text))


def _definitions(text: str, name: str, may_be_variable: bool) -> Iterator[str]:
    """Yield each passage that begins by defining `name`, up to where its indented lines end."""
    assignment = rf"|{name} *+(?::[^=\n]*+)?=(?!=)" if may_be_variable else ""
    header = re.compile(rf"^([ \t]*+)`*+((?:async +)?(?:def|class) +{name}\b{assignment})", re.M)
    for found in islice(header.finditer(text), MOST_DEFINITIONS):
        first, *rest = text[found.start(2) : found.start(2) + LONGEST_DEFINITION].split("\n")
        body = _lines_under(rest, len(found[1]))
        if not "".join(body).strip() and first.rstrip().endswith(":"):  # The indents were lost.
            body = list(takewhile(lambda line: not line.lstrip().startswith(("def ", "class ", "```")), rest[:60]))
        yield textwrap.dedent("\n".join([found[1] + first.rstrip("`"), *body]))


def _lines_under(lines: list[str], indent: int) -> list[str]:
    """Give the first lines, as long as they continue a definition that is indented by so much."""

    def continues(line: str) -> bool:
        margin, first = line[:indent], line[indent : indent + 1]
        return not margin.strip() and first in ("", " ", "\t", ")", "]", "}", "#")

    return list(takewhile(continues, lines))


def _lines_matching(pattern: re.Pattern[str], text: str) -> Iterator[str]:
    return (line.strip() for line in text.split("\n") if pattern.match(line))


def _prints_answer(document: Attachment, name: str) -> bool:
    """Say whether a PDF shows a function of that name that has a `return`, and does not raise as a stub does."""
    if not document.is_pdf:
        return False
    after = document.letters.partition(f"def{name}(")[2][:LONGEST_DEFINITION]
    return "return" in after and not re.match(r"(?:(?!def\w+\().)*?raiseNotImplementedError", after)
