"""Finds the code of a solution file that is marked as secret: regions, and statements with a `# SOLUTION` comment."""

import ast
import io
import re
import tokenize

from bellmark.exercise.readers.regions import Region, regions_in
from bellmark.exercise.readers.solution.text import SolutionText, start_line

# Otter's mark for one line of a solution.
SOLUTION_COMMENT = re.compile(r"# ?SOLUTION\b")


def marked_regions(text: str, solution: SolutionText) -> list[Region]:
    """List the marked parts of `text`, which is the solution's code with the same line numbers. None is in another."""
    regions = regions_in(text, str(solution.path))
    tokens = tokenize.generate_tokens(io.StringIO(text).readline)
    comments = {token.start[0]: token.string for token in tokens if token.type == tokenize.COMMENT}
    for region in regions:
        if region.first not in comments or region.last not in comments:
            problem = "A region cannot begin or end inside a docstring or another string. Move that part out of it."
            raise solution.error(region.first, problem)
    statements = [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.stmt)]
    lines = text.split("\n")
    marked_lines = [number for number, comment in comments.items() if SOLUTION_COMMENT.search(comment)]
    for number in marked_lines:
        is_after_code = lines[number - 1].strip() != comments[number].strip()
        holders = [node for node in statements if node.lineno <= number <= (node.end_lineno or 0)]
        if is_after_code and holders and not any(region.first <= number <= region.last for region in regions):
            region = _region_of(max(holders, key=lambda node: node.lineno), lines)
            regions = [region, *(each for each in regions if not region.first <= each.first <= region.last)]
    return regions


def _region_of(node: ast.stmt, lines: list[str]) -> Region:
    line = lines[node.lineno - 1]
    indent = line.removesuffix(line.lstrip())
    return Region(start_line(node), node.end_lineno or node.lineno, indent, is_solution=False)
