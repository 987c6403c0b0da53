"""Rewrites a reference so that it counts its own steps and notes its own decisions.

A clock or a tracer would give different figures on another machine or Python, and so lead to different cases.
A *site* is the number of one test, or one side of a comparison, in the reference.
"""

import ast
import itertools
import operator
import sys
import traceback
from collections.abc import Iterator, Sequence
from types import CodeType
from typing import Any, Literal, TypeGuard

import numpy as np

# The global name under which the rewritten code finds its meter, and the file name that it is compiled under.
METER, FILE = "_meter_", "<metered>"
MOST_STEPS, MOST_DEPTH, MOST_ITEMS = 10_000, 250, 10_000
# These loop over their argument without running any of the reference's code, so the meter must see that argument.
CONSUMERS = {"list", "tuple", "sorted", "sum", "min", "max", "any", "all", "join", "enumerate", "zip", "iter", "set"}
# These store every item of their argument, so a vast range may use up the memory.
COLLECTORS = {
    "extend",
    "extendleft",
    "update",
    "union",
    "frozenset",
    "deque",
    "Counter",
    "fromkeys",
    "array",
    "asarray",
}
# A value with more items than this is vast. Checking each one that is stored stops a value that keeps doubling.
LONGEST_VALUE = 10**6
# The work of these grows with a number that they are given.
GROWERS = {"factorial", "comb", "perm", "zeros", "ones", "empty", "full", "arange", "eye", "linspace", "bytearray"}
GROWERS |= {"ljust", "rjust", "center", "zfill", "identity"}
ROUNDERS = {"round", "around", "int", "floor", "ceil"}
RANKERS = {"sorted", "sort", "min", "max"}
OPERATORS = {ast.Mult: "mul", ast.Pow: "pow", ast.LShift: "lshift"}
NUMBERS = (int, float, np.float64, np.int64)
SEQUENCES = (list, str, tuple)
# Floats that differ by less than this share may be ordered the other way by code that rounds differently.
ROUNDING_ERROR = 1e-9
# Beyond this, the difference of two numbers is not worth noting.
LARGEST_OPERAND = 1e15
MOST_OPTIONS, LONGEST_ROW = 8, 4
# What a run puts in the opposite of the usual order, to see whether the answer depends on that.
Backwards = Literal["open orders", "ties", None]


class TooSlow(BaseException):
    """The reference has used up its steps. It is no Exception, so that the reference's own handlers miss it."""


class ReferenceMeter:
    """What the rewritten code reports to."""

    def __init__(self) -> None:
        self.reset(most_steps=sys.maxsize)

    def reset(self, most_steps: int = MOST_STEPS, backwards: Backwards = None) -> None:
        self.steps, self._most_steps = 0, most_steps
        self._backwards, self._reverses_ties = backwards == "open orders", backwards == "ties"
        # How often each test or comparison came out each way.
        self.decisions: dict[tuple[int, Any], int] = {}
        # The least difference between the two sides of each comparison.
        self.gaps: dict[int, float] = {}
        # The last two words that each comparison found to differ.
        self.mismatches: dict[int, tuple[str, str]] = {}
        # For each test with `in`, the first and the last values that it looked for.
        self.sought: dict[tuple[int, bool], Any] = {}
        self._operands: dict[int, Any] = {}
        # The reference has gone through a set, or sorted in a way that leaves the order of equal values open.
        self.has_met_set = self.has_met_argsort = False
        # It has ranked items by a key that was equal for two of them.
        self.has_met_tie = False
        # A decision turned on the last digits of a float, so that right code may make another.
        self.is_fragile = False
        # The exception of the last `raise` statement.
        self.raised: Any = None

    def step(self, count: int = 1) -> None:
        self.steps += count
        if self.steps > self._most_steps:
            raise TooSlow

    def enter(self) -> None:
        """Count a call of one of the reference's functions, and now and then check the depth of recursion."""
        self.step()
        if self.steps % 50 == 0 and self._most_steps == MOST_STEPS and _depth() > MOST_DEPTH:
            raise TooSlow

    def each(self, items: Any) -> Iterator[Any]:
        """Go through the items of a loop, counting a step for each."""
        for item in self.ordered(items):
            self.step()
            yield item

    def ordered(self, items: Any) -> Any:
        """Put a set in a fixed order, and leave anything else as it is."""
        if type(items) not in (set, frozenset) or len(items) < 2:
            return items
        self.has_met_set = True
        return sorted(items, key=repr, reverse=self._backwards)

    def consumed(self, items: Any) -> Any:
        """Prepare the argument of one of the CONSUMERS. A lazy one may be vast, so its items are counted."""
        if type(items) is range or type(items).__module__ == "itertools":
            return self.each(items)
        return self.ordered(items)

    def collected(self, items: Any) -> Any:
        """Check a value whose items are about to be stored. A vast range costs all the steps."""
        if type(items) is range and items[LONGEST_VALUE:]:
            self.step(MOST_STEPS)
        return self.stored(items)

    def stored(self, value: Any) -> Any:
        """Check a value that has just been made. A vast one costs all the steps."""
        cls = type(value)
        if (cls in SEQUENCES and len(value) > LONGEST_VALUE) or (cls is np.ndarray and value.size > LONGEST_VALUE):
            self.step(MOST_STEPS)
        return value

    def power(self, function: Any, *args: Any) -> Any:
        """Call `pow`, at a cost in steps that grows with its numbers."""
        if len(args) == 2:
            self.step(_cost_of_power("pow", *args))
        self.step(sum(number.bit_length() // 64 for number in args if type(number) is int))
        return function(*args)

    def test(self, site: int, value: Any) -> Any:
        """Note how a condition came out."""
        if value is True or value is False:
            self._decide(site, value)
        elif type(value) is str:
            self._decide(site, bool(value))
        return value

    def last_test(self, site: int, value: Any) -> Any:
        """Note how an `elif` with no `else` came out. If it is false, the reference has no branch for this input."""
        self._decide(site, True if value else "no branch")
        return value

    def operand(self, site: int, is_first: bool, value: Any) -> Any:
        """Note one side of a comparison, and how it compares with the side before it."""
        before = self._operands.get(site - 1)
        self._operands[site] = value
        if not is_first and type(value) in NUMBERS and type(before) in NUMBERS:
            self._note_comparison(site, before, value)
        elif not is_first and _is_word(value) and _is_word(before):
            self._note_words(site, before, value)
        elif not is_first and type(value) in NUMBERS and _is_numeric_array(before):
            self._note_entries(site, before, value)
        elif not is_first and _is_row_of_numbers(value) and _is_row_of_numbers(before):
            self._note_rows(site, before, value)
        return value

    def seek(self, site: int, value: Any) -> Any:
        """Note the left side of `in`."""
        self.sought[site, (site, False) in self.sought] = value
        return value

    def among(self, site: int, value: Any, options: Any) -> Any:
        """Note which of some constant options the left side of `in` is, since code may forget any one of them."""
        if type(value) in (str, int) and any(type(each) is type(value) and each == value for each in options):
            self._decide(site, ("is", value))
        return value

    def rounded(self, function: Any, name: str, value: Any, *rest: Any, **options: Any) -> Any:
        """Call one of the ROUNDERS, and note a float that lies where right ways of rounding differ."""
        digits = next(iter([*rest, *options.values()]), None) or 0
        if isinstance(value, float | np.ndarray) and type(digits) is int and np.asarray(value).dtype.kind == "f":
            fraction = np.abs(value) * 10.0**digits % 1
            if "round" in name:
                on_edge = abs(fraction - 0.5) < 1e-6
            else:
                to_whole = np.minimum(fraction, 1 - fraction)
                on_edge = (to_whole > 0) & (to_whole < ROUNDING_ERROR)
            self.is_fragile |= bool(np.any(on_edge))
        return function(value, *rest, **options)

    def argsort(self, function: Any, *args: Any, **options: Any) -> Any:
        """Stand in for NumPy's argsort, whose order of equal values differs from one processor to another."""
        owner = getattr(function, "__self__", None)
        if type(owner) is np.ndarray:
            args = (owner, *args)
        elif function is not np.argsort or not args or type(args[0]) not in (np.ndarray, list):
            return function(*args, **options)
        array, axis = np.asarray(args[0]), args[1] if args[1:] else options.get("axis", -1)
        if axis is None:
            array, axis = array.ravel(), 0
        self.has_met_argsort = True
        if not self._backwards:
            return np.argsort(array, axis, kind="stable")
        return array.shape[axis] - 1 - np.argsort(np.flip(array, axis), axis, kind="stable")

    def ranked(self, function: Any, *args: Any, key: Any, **options: Any) -> Any:
        """Call one of the RANKERS, and note whether two items have the same key."""
        items = getattr(function, "__self__", None)
        if function in (sorted, min, max) and len(args) == 1:
            items = list(self.consumed(args[0]))
            args = (items,)
        if type(items) is not list or key is None:
            return function(*args, key=key, **options)
        if self._reverses_ties:
            items.reverse()
        keys = []

        def noted_key(item: Any) -> Any:
            keys.append(key(item))
            return keys[-1]

        result = function(*args, key=noted_key, **options)
        self.has_met_tie |= len(set(map(repr, keys))) < len(keys)
        return result

    def size(self, value: Any) -> Any:
        """Check the size or shape that is given to one of the GROWERS. The more axes, the shorter each must be."""
        sizes = value if type(value) is tuple else (value,)
        if any(type(size) is int and size > MOST_ITEMS // len(sizes) ** 5 for size in sizes):
            self.step(MOST_STEPS)
        return value

    def apply(self, name: str, left: Any, right: Any) -> Any:
        """Multiply, raise or shift, at a cost in steps that stops a vast result before it is made."""
        self.step(_cost_of_product(left, right) if name == "mul" else _cost_of_power(name, left, right))
        result = getattr(operator, name)(left, right)
        if type(result) is int:
            self.step(result.bit_length() // 100)
        return result

    def raising(self, error: Any) -> Any:
        """Note the exception of a `raise` statement."""
        self.raised = error
        return error

    def _decide(self, site: int, outcome: Any) -> None:
        self.decisions[site, outcome] = self.decisions.get((site, outcome), 0) + 1

    def _note_words(self, site: int, left: str, right: str) -> None:
        if left == right:
            self._decide(site, "equal digits" if left.isdigit() else "equal words")
        else:
            self.mismatches[site] = left, right

    def _note_entries(self, site: int, array: np.ndarray, bound: Any) -> None:
        """Note on which sides of a bound an array has entries, and whether it has any right on it."""
        self._decide(site, tuple(bool(side.any()) for side in (array < bound, array == bound, array > bound)))

    def _note_rows(self, site: int, left: Sequence[int], right: Sequence[int]) -> None:
        """Note where two rows such as dates first differ, and whether a later place, or their text, says otherwise."""
        differences = [(at, one, other) for at, (one, other) in enumerate(zip(left, right)) if one != other]
        if differences:
            at, one, other = differences[0]
            is_less = one < other
            is_contradicted = any((first < second) != is_less for _, first, second in differences)
            self._decide(site, (at, is_less, is_contradicted, str(one) < str(other)))

    def _note_comparison(self, site: int, left: Any, right: Any) -> None:
        if left == right:
            self._decide(site, "equal")
        else:
            self._decide(site, "below" if left < right else "above")
            has_float = isinstance(left, float) or isinstance(right, float)
            if has_float and left and right and abs(left - right) < ROUNDING_ERROR * abs(right):
                self.is_fragile = True
        is_moderate = max(abs(left), abs(right)) < LARGEST_OPERAND
        if is_moderate and abs(left - right) < abs(self.gaps.get(site, LARGEST_OPERAND)):
            self.gaps[site] = float(left - right)


def _is_word(value: Any) -> TypeGuard[str]:
    return type(value) is str and value.isalnum()


def _is_row_of_numbers(value: Any) -> TypeGuard[Sequence[int]]:
    if type(value) not in (list, tuple) or not 1 < len(value) <= LONGEST_ROW:
        return False
    return all(type(item) is int and abs(item) < LARGEST_OPERAND for item in value)


def _is_numeric_array(value: Any) -> TypeGuard[np.ndarray]:
    return type(value) is np.ndarray and value.dtype.kind in "iuf"


def _cost_of_product(left: Any, right: Any) -> int:
    """Charge a step for each ten items of a repeated sequence."""
    sequence, times = (left, right) if type(left) in SEQUENCES else (right, left)
    if type(sequence) in SEQUENCES and type(times) is int:
        return max(len(sequence) * times // 10, 0)
    return 0


def _cost_of_power(name: str, base: Any, exponent: Any) -> int:
    """Charge all the steps for a power or a shift of integers that would be vast."""
    if type(base) is not int or type(exponent) is not int or exponent <= MOST_ITEMS:
        return 0
    stays_small = base == 0 or (name == "pow" and abs(base) == 1)
    return 0 if stays_small else MOST_STEPS


def metered(text: str) -> CodeType:
    """Compile a module so that it reports to the meter that its globals have under the name METER."""
    tree = _Rewriter().visit(ast.parse(text))
    return compile(ast.fix_missing_locations(tree), FILE, "exec", dont_inherit=True)


class _Rewriter(ast.NodeTransformer):
    """Wraps loops, tests, comparisons and costly operations in calls of the meter's methods."""

    def __init__(self) -> None:
        self._sites = itertools.count()
        self._last_tests: list[ast.If] = []

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.body = [ast.Expr(_report("enter")), *map(self.visit, node.body)]
        return node

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.value, ast.Call):
            node.value = _report("stored", node.value)
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        node.value = node.value and self.visit(node.value)  # but not the hint
        return node

    def visit_For(self, node: ast.For | ast.comprehension) -> ast.AST:
        self.generic_visit(node)
        node.iter = _report("each", node.iter)
        if isinstance(node, ast.comprehension):
            node.ifs = list(map(self._tested, node.ifs))
        return node

    def visit_If(self, node: ast.If | ast.IfExp | ast.While) -> ast.AST:
        match node:
            case ast.If(orelse=[ast.If(orelse=[]) as last]):
                self._last_tests.append(last)
        self.generic_visit(node)
        node.test = self._tested(node.test, "last_test" if node in self._last_tests else "test")
        if isinstance(node, ast.While):
            node.body.insert(0, ast.Expr(_report("step")))
        return node

    visit_comprehension = visit_For
    visit_IfExp = visit_While = visit_If

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        node.values = [_report("test", next(self._sites), self.visit(value)) for value in node.values]
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        if not any(isinstance(op, ast.In | ast.NotIn | ast.Is | ast.IsNot) for op in node.ops):
            node.left, *node.comparators = self._compared([node.left, *node.comparators])
        elif isinstance(node.ops[0], ast.In | ast.NotIn) and not isinstance(node.left, ast.Constant):
            if options := _few_constants(node.comparators[0]):
                node.left = _report("among", next(self._sites), node.left, options)
            node.left = _report("seek", next(self._sites), node.left)
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.op, ast.Add):
            return _report("stored", node)
        if isinstance(node.op, ast.FloorDiv | ast.Mod):
            node.left, node.right = self._divided(node.left, node.right)
        name = OPERATORS.get(type(node.op))
        return _report("apply", name, node.left, node.right) if name else node

    def visit_AugAssign(self, node: ast.AugAssign | ast.Starred) -> ast.AST:
        self.generic_visit(node)
        is_target = isinstance(node, ast.Starred) and isinstance(node.ctx, ast.Store)
        if not is_target:
            node.value = _report("collected", node.value)
        return node

    visit_Starred = visit_AugAssign

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        name = getattr(node.func, "attr", None) or getattr(node.func, "id", "")
        if name == "argsort" and len(node.args) <= 2 and all(keyword.arg == "axis" for keyword in node.keywords):
            return ast.Call(_report("argsort").func, [node.func, *node.args], node.keywords)
        if name in RANKERS and any(keyword.arg == "key" for keyword in node.keywords):
            return ast.Call(_report("ranked").func, [node.func, *node.args], node.keywords)
        if not node.args or any(isinstance(arg, ast.Starred) for arg in node.args):
            return node
        if name == "pow" and not node.keywords:
            return _report("power", node.func, *node.args)
        if name == "divmod" and len(node.args) == 2:
            node.args = self._divided(*node.args)
        if name in ROUNDERS:
            return ast.Call(_report("rounded").func, [node.func, ast.Constant(name), *node.args], node.keywords)
        is_builtin = isinstance(node.func, ast.Name) or name == "join"
        if name in CONSUMERS and is_builtin and (len(node.args) == 1 or name not in ("min", "max")):
            node.args[0] = _report("consumed", node.args[0])
        elif name in COLLECTORS:
            node.args[0] = _report("collected", node.args[0])
        elif name in GROWERS:
            node.args[0] = _report("size", node.args[0])
        return node

    def visit_Raise(self, node: ast.Raise) -> ast.AST:
        node.exc = node.exc and _report("raising", node.exc)
        return node

    def _divided(self, number: ast.expr, divisor: ast.expr) -> list[ast.expr]:
        """Treat a division by a unit as a comparison with it, since that is where 59 minutes turn into an hour."""
        is_unit = isinstance(divisor, ast.Constant) and type(divisor.value) is int and divisor.value > 2
        return self._compared([number, divisor]) if is_unit else [number, divisor]

    def _compared(self, sides: list[ast.expr]) -> list[ast.expr]:
        return [_report("operand", next(self._sites), at == 0, side) for at, side in enumerate(sides)]

    def _tested(self, test: ast.expr, method: str = "test") -> ast.expr:
        as_bool = ast.UnaryOp(ast.Not(), ast.UnaryOp(ast.Not(), test))
        return _report(method, next(self._sites), as_bool)


def _few_constants(node: ast.expr) -> tuple[Any, ...]:
    """List the characters of a short literal text, or the constants in a short literal collection."""
    options: tuple[Any, ...] = ()
    if isinstance(node, ast.Constant) and type(node.value) is str:
        options = tuple(node.value)
    elif isinstance(node, ast.Tuple | ast.List | ast.Set):
        options = tuple(item.value for item in node.elts if isinstance(item, ast.Constant))
    return options if len(options) <= MOST_OPTIONS else ()


def _report(method: str, *args: Any) -> ast.Call:
    """Make the code for a call of one of the meter's methods."""
    nodes = [arg if isinstance(arg, ast.expr) else ast.Constant(arg) for arg in args]
    return ast.Call(ast.Attribute(ast.Name(METER, ast.Load()), method, ast.Load()), nodes, [])


def _depth() -> int:
    """Count the calls of the reference's named functions that are under way."""
    codes = [frame.f_code for frame, _ in traceback.walk_stack(None)]
    return sum(1 for code in codes if code.co_filename == FILE and not code.co_name.startswith("<"))
