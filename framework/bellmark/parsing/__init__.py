"""Reads Python source that may be broken, newer than this Python, or exported from a notebook.

The sandbox's child imports this package, so it uses the standard library alone.
"""

from bellmark.parsing.split import Broken, Statement, code_of, pieces, skimmed, statements, syntax_error, tree_of

__all__ = ["Broken", "Statement", "code_of", "pieces", "skimmed", "statements", "syntax_error", "tree_of"]
