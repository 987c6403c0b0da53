"""Gives the Python that IPython's magics stand for, in a notebook or in a script that was exported from one."""

import ast
import re
from collections.abc import Iterable

# The cell magics that run the rest of their cell as Python.
PYTHON_CELLS = {"time", "timeit", "capture", "prun", "debug", "memit", "python", "python3"}
NUMPY = "import numpy; import numpy as np"
# NumPy 2 exports names of built-in functions, which code written for `%pylab` expects to be Python's own.
PYLAB = (
    "from numpy.fft import *; from numpy.random import *; from numpy.linalg import *; from numpy import *; "
    f"from builtins import abs, bool, max, min, pow, round; {NUMPY}"
)
COLAB_NOTICE = "# Commented out IPython magic to ensure Python compatibility.\n"
COLAB_CELL = re.compile(re.escape(COLAB_NOTICE) + r"# %%(\w+).*\n((?:#.*\n?)*)")
# The magics that may define names in a way that is not followed here, as a notebook or an export writes them.
UNFOLLOWED = re.compile(r"""(?:%|magic\(u?['"])(run|store|pylab|cython|aimport)\b""")


def line_code(magic: str, argument: str) -> str:
    """Give a line of Python that defines the names that a line magic would, or else an empty text."""
    if magic == "pylab":
        return NUMPY if "--no-import-all" in argument else PYLAB
    return argument.strip() if magic == "time" else ""


def code_of(statement: ast.stmt) -> str:
    """Give the Python inside a call such as `get_ipython().run_cell_magic('time', '', ...)`."""
    match _call_in(statement):
        case ["run_cell_magic", magic, _, body] if magic in PYTHON_CELLS:
            return body
        case ["run_line_magic", magic, argument]:
            return line_code(magic, argument)
        case ["magic", line]:
            magic, _, argument = line.lstrip("%").partition(" ")
            return line_code(magic, argument)
    return ""


def _call_in(statement: ast.stmt) -> list[str]:
    """Give the method and the text arguments, if the statement is a call on `get_ipython()`."""
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(ast.Call(ast.Name("get_ipython")), method), arguments)):
            return [method, *(a.value for a in arguments if isinstance(a, ast.Constant) and isinstance(a.value, str))]
    return []


def uncommented(text: str) -> str:
    """Restore the Python cells that Colab's export turned into comments. Lines keep their numbers."""
    if COLAB_NOTICE not in text:
        return text
    return COLAB_CELL.sub(lambda cell: f"\n\n{_colab_body(cell)}" if cell[1] in PYTHON_CELLS else cell[0], text)


def unrun_cells(text: str, module: Iterable[object]) -> list[str]:
    """Give the text of an exported script's cells whose magic does not run them as Python, such as `%%writefile`."""
    cells = []
    for statement in module:
        match _call_in(statement) if isinstance(statement, ast.stmt) else []:
            case ["run_cell_magic", magic, *_, body]:
                cells.append((magic, body))
    cells += [(cell[1], _colab_body(cell)) for cell in COLAB_CELL.finditer(text)]
    return [body for magic, body in cells if magic not in PYTHON_CELLS]


def _colab_body(cell: re.Match[str]) -> str:
    """Give the text of a cell that `COLAB_CELL` found."""
    return re.sub(r"(?m)^# ?", "", cell[2])
