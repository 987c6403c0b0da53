"""Tells the syntax of a later Python from a mistake, by rewriting it in older syntax and seeing if it then compiles."""

import re
import sys

from bellmark.parsing import syntax_error

TYPE_PARAMETERS = r"\[(?:[^\[\]]|\[(?:[^\[\]]|\[[^\[\]]*+\])*\])+\]"
# The release that brought a piece of syntax, its pattern, and what older releases can read in its place.
REWRITES = [
    ((3, 13), rf"(?m)^([ \t]*+(?:async +)?(?:def|class|type) +\w+) *{TYPE_PARAMETERS}", r"\1"),
    ((3, 12), r"(?m)^([ \t]*+)type +(\w+ *=)", r"\1\2"),
    ((3, 14), r"(?m)^([ \t]*+except\*? +)([\w.]+ *,[\w., ]*+):", r"\1(\2):"),
]
STRING = r"""(?P<prefix>\b(?i:[fbt]r?|r[fbt]?|u))?(?P<quote>"{3}|'{3}|["'])"""
TOKEN = re.compile(rf"#.*|{STRING}|[=!]=|[][(){{}}:!]")
STRING_PART = re.compile(r"""\\N\{[-\w ]+\}|\\[^{}]|\{\{|\}\}|"{3}|'{3}|[\n"'{}]""")
SPECIFICATION_PART = re.compile(r"[{}]")
MAX_SOURCE = 200_000


def is_newer(source: str) -> bool:
    """Say whether code does not compile here, but would on a later release of Python."""
    if sys.version_info >= (3, 14) or len(source) > MAX_SOURCE or not syntax_error(source):
        return False
    try:
        older, _ = _without_strings(source, 0, is_field=False)
    except (SyntaxError, RecursionError):
        return False
    for release, pattern, replacement in REWRITES:
        if sys.version_info < release:
            older = re.sub(pattern, replacement, older)
    return not syntax_error(older)


def _without_strings(code: str, start: int, is_field: bool) -> tuple[str, int]:
    """Give the code from `start` with its f-strings emptied, and the position at which it ends.

    With `is_field`, the code is an expression inside an f-string's braces, and ends at `}`, `:` or `!`.
    """
    kept, depth = [], 0
    while token := TOKEN.search(code, start):
        kept.append(code[start : token.start()])
        start = token.end()
        if token["quote"]:
            is_formatted = bool(set(token["prefix"] or "") & set("fFtT"))
            start = _string_end(code, start, token["quote"], is_formatted)
            kept.append('f"" ' if is_formatted else code[token.start() : start])
        elif is_field and not depth and token[0] in ("}", ":", "!"):
            return "".join(kept), token.start()
        else:
            if token[0] in ("(", "[", "{"):
                depth += 1
            elif token[0] in (")", "]", "}"):
                depth -= 1
            kept.append(token[0])
    if is_field:
        raise SyntaxError("a field is not closed")
    return "".join(kept) + code[start:], len(code)


def _string_end(code: str, start: int, quote: str, is_formatted: bool) -> int:
    """Give the position just after the string whose text begins at `start`."""
    while part := STRING_PART.search(code, start):
        start = part.end()
        if part[0].startswith(quote):
            return part.start() + len(quote)
        if is_formatted and part[0] == "{":
            start = _field_end(code, start)
        elif (is_formatted and part[0] == "}") or (part[0] == "\n" and len(quote) == 1):
            break
    raise SyntaxError("a string is not closed")


def _field_end(code: str, start: int) -> int:
    """Check the field of an f-string that begins at `start`, and give the position just after its closing brace."""
    expression, start = _without_strings(code, start, is_field=True)
    expression = expression.rstrip().removesuffix("=")
    has_bad_conversion = code[start] == "!" and not re.match(r"![rsa]\s*[:}]", code[start : start + 80])
    if not expression.strip() or has_bad_conversion or syntax_error(f"async def f(): ({expression}\n)"):
        raise SyntaxError("a field holds no expression")
    while part := SPECIFICATION_PART.search(code, start):
        if part[0] == "}":
            return part.end()
        start = _field_end(code, part.end())
    raise SyntaxError("a field is not closed")
