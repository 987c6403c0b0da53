"""Edits that the reference suggests, in the student's own names. Only staff ever see their text."""

import ast
import difflib
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from bellmark.marking.fixes.edits.edit import Edit, Question, Span
from bellmark.marking.fixes.edits.insertions import LEAVES, after, before
from bellmark.marking.fixes.edits.outline import ATOMS, NAME, Outline, blocks, expressions_of, is_docstring
from bellmark.marking.fixes.edits.site import Site
from bellmark.parsing.names import FUNCTIONS

TOKEN = re.compile(r"""(?:self\.)?\w+(?:\.\d+)?|"[^"\n]*"|'[^'\n]*'|[<>=!+\-*/]=|\*\*|//|\S""")
# Text takes the place of the student's only if this share of their tokens is the same, so that a fix is no rewrite.
LEAST_LIKENESS = 0.5
# How many of the student's variables are tried for each of the reference's, and how many versions of one text.
MOST_PARTNERS, MOST_VERSIONS = 2, 4
# How many pairings of names are looked at for one text, and how many lines are compared to pair them.
MOST_PAIRINGS, MOST_LINES = 64, 150
# A line that starts with one of these may take the place of any other that does.
HEADERS = ("if ", "for ", "while ")


class Phrase(NamedTuple):
    """A statement or an expression of the reference's, in the student's names."""

    text: str
    tokens: Counter[str]
    node: ast.AST
    # This is higher where the pairing of names is less certain.
    cost: float


class Suggestions:
    def __init__(self, reference: list[Outline], own: list[Outline]) -> None:
        self._partners = _partners(reference, own)
        self._statements: list[Phrase] = []
        self._expressions: list[Phrase] = []
        self._lines: set[str] = set()
        for outline in reference:
            for statement in _telling(outline):
                self._add(outline, statement)
        self._own_lines = {_squeezed(_head(outline, each)) for outline in own for each in _telling(outline)}
        self._matches: dict[tuple[str, bool], list[tuple[Phrase, float]]] = {}

    def _add(self, outline: Outline, statement: ast.stmt) -> None:
        for phrase in self._translated(outline, statement, _head(outline, statement)):
            self._statements.append(phrase)
            self._lines.add(_squeezed(phrase.text))
        if isinstance(statement, ast.If) and isinstance(statement.body[0], LEAVES) and not statement.orelse:
            guard = f"if {outline.source(statement.test)}:\n    {outline.source(statement.body[0])}"
            self._statements += self._translated(outline, statement.body[0], guard)
        for node in expressions_of(statement):
            if not isinstance(node, ast.Name | ast.Starred | ast.FormattedValue) and "\n" not in outline.source(node):
                self._expressions += self._translated(outline, node, outline.source(node))

    def _translated(self, outline: Outline, node: ast.AST, text: str) -> Iterator[Phrase]:
        """Write a text of the reference's in the student's names, in the few likeliest ways."""
        names = [name for name in dict.fromkeys(NAME.findall(text)) if name in outline.variables]
        choices = [self._partners.get(name, [name]) for name in names]

        def doubt(partners: tuple[str, ...]) -> int:
            return sum(choice.index(partner) for choice, partner in zip(choices, partners))

        pairings = itertools.islice(itertools.product(*choices), MOST_PAIRINGS)
        one_to_one = [partners for partners in pairings if len(set(partners)) == len(partners)]
        for partners in sorted(one_to_one, key=doubt)[:MOST_VERSIONS]:
            new = _renamed(text, dict(zip(names, partners)))
            yield Phrase(new, Counter(TOKEN.findall(new)), node, 0.7 * doubt(partners))

    def has(self, head: str) -> bool:
        """Say whether the reference has this very statement."""
        return _squeezed(head) in self._lines

    def replacements(self, site: Site) -> Iterator[Edit]:
        edits = (edit for edit in self._replacements(site) if not _bypasses_their_work(site, edit))
        return (edit._replace(is_borrowed=True) for edit in edits)

    def insertions(self, site: Site) -> Iterator[Edit]:
        return (edit._replace(is_borrowed=True) for edit in self._insertions(site))

    def _replacements(self, site: Site) -> Iterator[Edit]:
        outline, head = site.outline, _head(site.outline, site.statement)
        if self.has(head):
            return
        for phrase, cost in self._like(head, is_statement=True):
            if _does_the_same_job(site.statement, phrase) and "\n    " not in phrase.text:
                text = f"el{phrase.text}" if outline.is_elif(site.statement) else phrase.text
                span = outline.head(site.statement)
                yield site.splice(span, text, cost, Question.EXPRESSION, _differing(outline.text, span, text))
        for node in expressions_of(site.statement):
            if isinstance(outline.parents[node], ast.JoinedStr):
                continue
            for phrase, cost in self._like(outline.source(node), is_statement=False):
                put = site.put if isinstance(phrase.node, (*ATOMS, ast.Slice)) else site.put_operation
                edit = put(node, phrase.text, cost, Question.EXPRESSION)
                yield edit._replace(focus=_differing(outline.text, edit.focus, phrase.text))
            if isinstance(node, ast.Constant):
                for phrase in self._expressions:
                    if isinstance(phrase.node, ast.Constant) and type(phrase.node.value) is type(node.value):
                        yield site.put(node, phrase.text, 3.5, Question.VALUE)

    def _like(self, text: str, is_statement: bool) -> list[tuple[Phrase, float]]:
        """Give the phrases that are much like a text, each with the cost of putting it there."""
        if (text, is_statement) not in self._matches:
            tokens, found = Counter(TOKEN.findall(text)), []
            for phrase in self._statements if is_statement else self._expressions:
                shared = sum(min(count, phrase.tokens[token]) for token, count in tokens.items())
                likeness = 2 * shared / (tokens.total() + phrase.tokens.total())
                is_same_header = any(text.startswith(word) and phrase.text.startswith(word) for word in HEADERS)
                if likeness >= LEAST_LIKENESS or is_same_header:
                    found.append((phrase, 3.0 + 5 * (1 - likeness) + phrase.cost))
            self._matches[text, is_statement] = found
        return self._matches[text, is_statement]

    def _insertions(self, site: Site) -> Iterator[Edit]:
        outline, node = site.outline, site.statement
        if outline.indent_of(node) is None or isinstance(node, FUNCTIONS):
            return
        block = [each for each in outline.block_of(node) if not is_docstring(each)]
        is_at_end = node in block[-1:] and isinstance(outline.parents[node], FUNCTIONS)
        for phrase in self._statements:
            is_guard = phrase.text.startswith("if ") and not isinstance(phrase.node, ast.If)
            if any(blocks(phrase.node)) or _squeezed(phrase.text.partition(":\n")[0]) in self._own_lines:
                continue
            if is_guard:
                yield before(site, phrase.text, 5.5 + phrase.cost)
            elif not isinstance(node, LEAVES) and (is_at_end or not isinstance(phrase.node, ast.Return)):
                yield after(site, phrase.text, 4.5 + phrase.cost)
            if node in block[:1] and not is_guard and not isinstance(phrase.node, LEAVES):
                yield before(site, phrase.text, 4.8 + phrase.cost)


def _does_the_same_job(statement: ast.stmt, phrase: Phrase) -> bool:
    """Say whether a phrase may replace a statement: both or neither must have a block, and likewise be a `return`.

    A `return` in another statement's place would cut off the rest of the function, and hide a fault there.
    """
    ours, theirs = ((any(blocks(node)), isinstance(node, ast.Return)) for node in (statement, phrase.node))
    return ours == theirs


def _bypasses_their_work(site: Site, edit: Edit) -> bool:
    """Say whether the answer would no longer come from a variable that the student's code builds up."""
    if not isinstance(site.statement, ast.Return):
        return False
    ((start, end, new),) = edit.splices
    dropped = set(NAME.findall(site.outline.text[start:end])) - set(NAME.findall(new))
    building = r"(?m)^\s*{}(\.\w+\(|(\[.*\])? *[-+*]=|\[.*\] *=)"
    return any(re.search(building.format(re.escape(name)), site.outline.text) for name in dropped)


def _partners(reference: list[Outline], own: list[Outline]) -> dict[str, list[str]]:
    """Pair the reference's variables with the student's, by the places where lines of the two agree."""
    votes: dict[str, Counter[str]] = {name: Counter() for outline in reference for name in sorted(outline.variables)}
    own_variables = {name for outline in own for name in outline.variables}
    for name in votes.keys() & own_variables:
        votes[name][name] += 3
    for name, partner in _parameters_by_position(reference, own):
        votes[name][partner] += 100
    matcher = difflib.SequenceMatcher(autojunk=False)
    own_lines = _shapes(own)
    for tokens, shape in _shapes(reference):
        matcher.set_seq2(shape)
        for own_tokens, own_shape in own_lines:
            matcher.set_seq1(own_shape)
            if matcher.real_quick_ratio() < 0.6 or matcher.quick_ratio() < 0.6:
                continue
            weight = round(10 * matcher.ratio() ** 4)
            for own_start, start, size in matcher.get_matching_blocks():
                for partner, name in zip(own_tokens[own_start : own_start + size], tokens[start : start + size]):
                    if name in votes and partner in own_variables:
                        votes[name][partner] += weight
    return {name: _likeliest(found) or [name] for name, found in votes.items()}


def _likeliest(votes: Counter[str]) -> list[str]:
    ranked = votes.most_common(MOST_PARTNERS)
    return [name for name, count in ranked if count * 3 > ranked[0][1]]


def _parameters_by_position(reference: list[Outline], own: list[Outline]) -> Iterator[tuple[str, str]]:
    theirs, ours = (
        {node.name: node.args.args for outline in side for node in outline.statements if isinstance(node, FUNCTIONS)}
        for side in (reference, own)
    )
    for function, parameters in theirs.items():
        pairs = zip(parameters, ours.get(function, []))
        yield from ((name.arg, partner.arg) for name, partner in pairs if name.arg != "self")


def _shapes(outlines: list[Outline]) -> list[tuple[list[str], list[str]]]:
    """Give each line's tokens, and the same with all variables made alike."""
    lines = [(outline, TOKEN.findall(_head(outline, each))) for outline in outlines for each in _telling(outline)]
    return [
        (tokens, ["" if token in outline.variables else token for token in tokens])
        for outline, tokens in lines[:MOST_LINES]
    ]


def _telling(outline: Outline) -> list[ast.stmt]:
    """Return the statements that compute something, which definitions and imports do not."""
    idle = (*FUNCTIONS, ast.ClassDef, ast.Import, ast.ImportFrom, ast.Pass, ast.Try)
    return [each for each in outline.statements if not isinstance(each, idle) and not is_docstring(each)]


def _head(outline: Outline, statement: ast.stmt) -> str:
    start, end = outline.head(statement)
    return outline.text[start + 2 * outline.is_elif(statement) : end]


def _renamed(text: str, names: dict[str, str]) -> str:
    return NAME.sub(lambda found: names.get(found[0], found[0]), text)


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _differing(text: str, span: Span, new: str) -> Span:
    """Narrow a span to the tokens that the new text does not begin or end with."""
    old, tokens = list(TOKEN.finditer(text, *span)), TOKEN.findall(new)
    while len(old) > 1 and tokens and old[0][0] == tokens[0]:
        del old[0], tokens[0]
    while len(old) > 1 and tokens and old[-1][0] == tokens[-1]:
        del old[-1], tokens[-1]
    part = text[old[0].start() : old[-1].end()] if old else ""
    is_balanced = all(part.count(opening) == part.count(closing) for opening, closing in ("()", "[]", "{}"))
    is_whole = is_balanced and re.fullmatch(r"""[\w"'].*[\w"')\]}]|\w""", part)
    return (old[0].start(), old[-1].end()) if is_whole else span
