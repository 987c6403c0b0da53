"""One statement, with all that its edits may draw on."""

import ast
from functools import cached_property

from bellmark.marking.fixes.edits.clues import Clues
from bellmark.marking.fixes.edits.edit import Edit, Question, Span
from bellmark.marking.fixes.edits.outline import ATOMS, Outline, expressions_of, is_docstring

# The longest expression that is copied from one place to another.
MOST_COPIED = 40


class Stock:
    """The constants and short expressions of a piece of code, which an edit may copy to another place in it."""

    def __init__(self, outline: Outline, functions: list[str]) -> None:
        # The names of the student's functions.
        self.functions = functions
        self.constants: dict[str, object] = {}
        self.expressions: dict[str, ast.expr] = {}
        for statement in outline.statements:
            if not is_docstring(statement) and not isinstance(statement, ast.Raise):
                for node in expressions_of(statement):
                    self._add(outline, node)

    def _add(self, outline: Outline, node: ast.expr) -> None:
        text = outline.source(node)
        if len(text) > MOST_COPIED or "\n" in text or isinstance(outline.parents[node], ast.JoinedStr):
            return
        if isinstance(node, ast.Constant):
            self.constants[text] = node.value
        elif isinstance(node, ast.Call | ast.Subscript | ast.BinOp):
            self.expressions[text] = node


class Site:
    def __init__(self, outline: Outline, stock: Stock, clues: Clues, statement: ast.stmt, has_crashed: bool) -> None:
        self.outline, self.stock, self.clues, self.statement = outline, stock, clues, statement
        # The failing case raised its exception in this statement.
        self.has_crashed = has_crashed

    @cached_property
    def variables(self) -> list[str]:
        return self.outline.variables_at(self.statement, self.statement.lineno)

    @cached_property
    def parameters(self) -> list[str]:
        function = self.outline.function_of(self.statement)
        return [each.arg for each in function.args.args] if function else []

    def variables_for(self, node: ast.expr) -> list[str]:
        """Give the variables in reach, with those of a comprehension or lambda around the node."""
        return self.outline.variables_at(node, self.statement.lineno)

    def is_unused(self, name: str) -> bool:
        return not self.outline.reads[name]

    def put(self, node: ast.AST, text: str, cost: float, question: Question, subject: str = "") -> Edit:
        """Replace a node with text that can stand there as it is."""
        start, end = span = self.outline.span(node)
        return Edit(((start, end, text),), cost, question, span, subject)

    def put_operation(self, node: ast.expr, text: str, cost: float, question: Question) -> Edit:
        """Replace an expression with one that has an operator, in brackets if it needs them."""
        return self.put(node, f"({text})" if self.outline.is_operand(node) else text, cost, question)

    def put_node(self, node: ast.expr, other: ast.expr, cost: float, question: Question) -> Edit:
        """Replace an expression with another of the same piece."""
        put = self.put if isinstance(other, ATOMS) else self.put_operation
        return put(node, self.outline.source(other), cost, question)

    def splice(self, span: Span, text: str, cost: float, question: Question, focus: Span | None = None) -> Edit:
        return Edit(((*span, text),), cost, question, focus or span)

    def swap(self, first: ast.expr, second: ast.expr, cost: float, question: Question = Question.ORDER) -> Edit:
        outline = self.outline
        write = outline.atom if outline.is_operand(first) else outline.source
        here, there = outline.span(first), outline.span(second)
        return Edit(((*here, write(second)), (*there, write(first))), cost, question, (here[0], there[1]))
