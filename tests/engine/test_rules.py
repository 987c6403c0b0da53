"""Rules on the code. In these samples, `# !` marks each line that must be reported, and no other may be."""

import random
import subprocess
import sys
from pathlib import Path

import pytest

from bellmark.judges.rules import Rules, violations

pytestmark = pytest.mark.fast

SORTING = Rules(forbid=("sort", "sorted"))
SOLVING = Rules(forbid=("np.linalg.solve",))
NO_LOOPS = Rules(no_loops=True)
RECURSION = Rules(must_recurse=True)


def found(rules, code, name="f", others=None, **staff):
    files = {path: text.encode() for path, text in {"hw.py": code, **(others or {})}.items()}
    return violations(rules, files, "hw.py", name, **staff)


def check(rules, code, name="f", others=None, **staff):
    files = {"hw.py": code, **(others or {})}
    marked = {(path, n) for path, text in files.items() for n, line in enumerate(text.split("\n"), 1) if "# !" in line}
    assert {violation[:2] for violation in found(rules, code, name, others, **staff)} == marked


@pytest.mark.parametrize(
    "code",
    [
        "def f(x):\n    return sorted(x)  # !",
        "def f(x):\n    x.sort()  # !",
        "def f(x):\n    return list(map(sorted, x))  # !",
        "def f(x):\n    list.sort(x)  # !",
        "def f(x):\n    s = x.sort  # !\n    s()  # !",
        "def f(x):\n    x.sort.__call__()  # !",
        "from functools import partial\ndef f(x):\n    partial(x.sort, reverse=True)()  # !",
        "def f(x):\n    y = list(x)\n    for step in [y.sort]:  # !\n        step()",
        "def f(x):\n    return (x\n        .copy()\n        .sort())  # !",
        "g = sorted  # !\ndef f(x):\n    return g(x)  # !",
        "f = sorted  # !",
        "f = lambda x: sorted(x)  # !",
        "sorted = sorted  # !\ndef f(x):\n    return sorted(x)  # !",
        "def f(x):\n    sorted = sorted  # !",
        "old = sorted  # !\ndef sorted(x):\n    return old(x)  # !\ndef f(x):\n    return sorted(x)",
        "def sorted(x): pass\ndel sorted\ndef f(x):\n    return sorted(x)  # !",
        "def f(x, sorted=sorted):  # !\n    pass",
        "import builtins as b\ndef f(x):\n    return b.sorted(x)  # !",
        "from builtins import sorted as s\ndef f(x):\n    return s(x)  # !",
        "def f(x):\n    return __builtins__['sorted'](x)  # !",
        "import builtins\ndef f(x):\n    return vars(builtins).get('sorted')(x)  # !",
        "def f(x):\n    getattr(x, 'so' + 'rt')()  # !",
        "import operator\ndef f(x):\n    operator.methodcaller('sort')(x)  # !",
        "import numpy as np\ndef f(x):\n    return np.sort(x)  # !",
        "def sort(x): pass\nfrom numpy import *\ndef f(x):\n    return sort(x)  # !",
        "def g(x):\n    return sorted(x)  # !\ndef f(x):\n    return g(x)",
        "def f(x):\n    def g():\n        return sorted(x)  # !\n    return g()",
        "def d(g):\n    return lambda x: sorted(g(x))  # !\n@d\ndef f(x):\n    return x",
        "def f(x):\n    return sorted(x)  # !\nf = cache(f)",
        "T = {'a': sorted}  # !\ndef f(x):\n    return T['a'](x)",
        "T = {}\nT['a'] = sorted  # !\ndef f(x):\n    return T['a'](x)",
        "class A:\n    def go(self, x):\n        x.sort()  # !\n    def unused(self, x):\n        x.sort()\ndef f(x):\n    A().go(x)",
        "class A:\n    def __init__(self, x):\n        self.x = list(x)\n    def sort(self):\n        self.x.sort()  # !\ndef f(x):\n    A(x).sort()",
        "class A(list):\n    pass\ndef f(x):\n    A(x).sort()  # !",
        "class A:\n    sorted = 1\n    def go(self, x):\n        return sorted(x)  # !\nf = A",
        "def g():\n    sorted = []\ndef f(x):\n    return sorted(x)  # !",
        "def f(x):\n    return [sorted for sorted in sorted(x)]  # !",
        "def sort(x):\n    x.sort()  # !\ndef f(x):\n    sort(x)",
        "def broken(:\n    pass\ndef f(x):\n    return sorted(x)  # !\nprint 'hi'",
        "if __name__ == '__main__':\n    sorted = 1\ndef f(x):\n    return sorted(x)  # !",
        "def f(x):\n    return ｓｏｒｔｅｄ(x)  # !",
        "def f(x):\r\n    return sorted(x)  # !\r\n",
    ],
)
def test_a_forbidden_name_is_found_however_it_is_reached(code):
    check(SORTING, code)


@pytest.mark.parametrize(
    "code",
    [
        "def f(x):\n    'Not sorted(x).'\n    return x  # x.sort()",
        "def f(x):\n    sorted = []\n    sorted.append(x)\n    return sorted",
        "def f(x):\n    for a in x:\n        if a:\n            print(sorted)\n        sorted = a",
        "def f(sorted, sort=False):\n    return g(sorted, sort=sort)",
        "def f(x):\n    return sorted(sort(x))\ndef sort(x): pass\ndef sorted(x): pass",
        "from numpy import *\ndef sort(x): pass\ndef f(x):\n    return sort(x)",
        "def f(x):\n    def sorted(y): pass\n    return [sorted(y) for y in x]",
        "def f(x):\n    sorted = []\n    def g():\n        nonlocal sorted\n        sorted = sorted + x\n    g()",
        "def g():\n    global sorted\n    sorted = []\ndef f(x):\n    g()\n    return sorted",
        "def f(x):\n    if any((sorted := a) for a in x):\n        return sorted",
        "def f(x):\n    with x as sorted:\n        return sorted",
        "def f(x):\n    match x:\n        case [*sorted]:\n            return sorted",
        "class Bag:\n    def sort(self): pass\ndef f(x):\n    Bag().sort()\n    x.sort()",
        "def f(x):\n    return x.sorted",
        "def f(x):\n    return x\ndef test():\n    assert f([1]) == sorted([1])\nprint(f(sorted([1])))\ntest()",
        "def other(x):\n    return sorted(x)\ndef f(x):\n    return x",
        "def f(x):\n    return sorted(x)\ndef f(x):\n    return x",
        "def f(x):\n    return x\n    return sorted(x)",
        "def f(x):\n    def old():\n        return sorted(x)\n    return x",
        "C = {}\ndef f(x):\n    return C\nfor t in sorted(T):\n    C.clear()\n    f(t)",
        "C = {}\ndef memo(g):\n    C[g] = {}\n    return g\n@memo\ndef other(x):\n    return sorted(x)\n@memo\ndef f(x): pass",
        "def sorted(:\n    pass\ndef f(x):\n    return sorted(x)",
        "def f(x: sorted) -> sorted:\n    return x",
        "import math\ndef f(x, name):\n    return getattr(math, name)(getattr(x, name))",
        "def f():\n    return eval(input())",
        "def g(x):\n    return sorted(x)",
    ],
)
def test_own_names_and_code_that_the_answer_does_not_use_are_fine(code):
    check(SORTING, code)


@pytest.mark.parametrize(
    "code",
    [
        "import numpy as xp\ndef f(a):\n    return xp.linalg.solve(a)  # !",
        "import numpy.linalg\ndef f(a):\n    return numpy.linalg.solve(a)  # !",
        "import os, numpy.linalg as la\ndef f(a):\n    return la.solve(a)  # !",
        "def f(a):\n    from numpy.linalg import solve as s\n    return s(a)  # !",
        "from numpy.linalg import *\ndef f(a):\n    return solve(a)  # !",
        "from numpy import *\ndef f(a):\n    return linalg.solve(a)  # !",
        "import numpy as np\nla, b = np.linalg, 1\ndef f(a):\n    return la.solve(a)  # !",
        "import numpy as np\ndef f(a, la=np.linalg):\n    return la.solve(a)  # !",
        "try:\n    import numpy as np\nexcept ImportError:\n    np = None\ndef f(a):\n    return np.linalg.solve(a)  # !",
        "def f(a):\n    return __import__('numpy.linalg').linalg.solve(a)  # !",
        "from importlib import import_module\ndef f(a):\n    return import_module('numpy.linalg').solve(a)  # !",
        "import sys\ndef f(a):\n    return sys.modules['numpy'].linalg.solve(a)  # !",
        "import numpy as np\ndef f(a):\n    return np.linalg.inv(a) + a.solve()",
        "from scipy.linalg import solve\ndef f(a):\n    return solve(a)",
        "from numpy.linalg import solve\ndef solve(a): pass\ndef f(a):\n    return solve(a)",
        "import numpy as np\ndef f(np):\n    return np.linalg.solve()",
    ],
)
def test_a_dotted_name_covers_just_that_however_it_is_imported(code):
    check(SOLVING, code)


@pytest.mark.parametrize(
    ("rule", "code"),
    [
        ("heapq", "from heapq import heappop as p\ndef f(x):\n    return p(x)  # !"),
        ("heapq", "import heapq\ndef f(x):\n    return x"),
        ("np", "import numpy\ndef f(x):\n    return numpy.zeros(3)  # !"),
        ("np.linalg", "import numpy as np\ndef f(x):\n    np.dot(x, x)\n    return np.linalg.inv(x)  # !"),
        ("random", "import numpy as np\ndef f(x):\n    return np.random.rand()"),
        ("scipy.linalg.solve", "from scipy.linalg import *\ndef f(x):\n    return solve(x)  # !"),
        ("np.sum", "import numpy as np\ndef f(x):\n    return sum(x) + x.sum()"),
        ("list.sort", "def f(x):\n    y = list(x)\n    y.sort()  # !"),
        ("max", "import sys, numpy as np\ndef f(x):\n    return sys.float_info.max + np.finfo(float).max"),
        ("int", "def f(x):\n    match x:\n        case int():\n            return x"),
        ("set", "def f(x):\n    return isinstance(x, (list, set)) or type(x) is set"),
        ("sum", "class f:\n    def go(self, x):\n        self.sum = 0\n        print(self.sum)\n        x.sum()  # !"),
    ],
)
def test_what_a_rule_covers(rule, code):
    check(Rules(forbid=(rule,)), code)


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("eval('sor' + 'ted')(x)", "`eval`"),
        ("exec(x)", "`exec`"),
        ("compile(x, x, x)", "`compile`"),
        ("getattr(builtins, 'detros'[::-1])(x)", "computed name in `builtins`"),
        ("builtins.__dict__[x]", "computed name in `builtins`"),
        ("__import__(x)", "importing a module by a computed name"),
    ],
)
def test_what_could_hide_a_forbidden_name_is_reported_as_that(line, named):
    code = f"import builtins\ndef f(x):\n    return {line}"
    [violation] = found(SORTING, code)
    assert violation.line == 3 and named in violation.message and "could hide" in violation.message
    assert not found(NO_LOOPS, code)


@pytest.mark.parametrize(
    "code",
    [
        "import util\ndef f(x):\n    return util.go(x)",
        "from util import go as f",
        "from util import *\ndef f(x):\n    return go(x)",
        "from .util import go\ndef f(x):\n    return go(x)",
        "def f(x):\n    from util import go\n    return go(x)",
        "import pkg.inner\ndef f(x):\n    return pkg.inner.go(x)",
    ],
)
def test_the_students_other_modules_count_but_the_staffs_do_not(code):
    others = {"util.py": "def go(x):\n    return sorted(x)  # !\ndef unused(x):\n    return sorted(x)"}
    others["pkg/inner.py"] = "from util import go"
    check(SORTING, code, others=others)
    assert not found(SORTING, code, others=others, given=["util.py"])


@pytest.mark.parametrize(
    "line",
    [
        "max(x, key=x.count)  # !",
        "list(map(x.count, x))  # !",
        "x.sort(key=x[:].count)  # !",
        "x.groupby('a').transform('count')  # !",
        "x.agg({'a': ['min', 'count']})  # !",
        "x.agg(n=('a', 'count'))  # !",
        "x.pivot_table('a', aggfunc='count')  # !",
        "x.agg({'count': 'min'}, n=('count', 'max'))",
        "x.pivot_table('count', index='count')",
        "max(x.count, 1)",
        "dict(key=x.count)",
        "list(map(str, x.count))",
    ],
)
def test_a_method_is_used_where_it_is_passed_as_a_function_or_by_name_but_a_field_is_not(line):
    check(Rules(forbid=("count",)), f"def f(x):\n    return {line}")


@pytest.mark.parametrize(
    ("rule", "code"),
    [
        ("A", "class A: pass\nclass f(A): pass"),
        ("A", "class A: pass\nclass B(A[int]): pass\nC = B\nclass f(dict, C): pass"),
        ("A", "from util import A as B\nclass f(B): pass"),
        ("A", "class A: pass\nf = type('f', (A,), {})"),
        ("A", "class A: pass\nclass f(choose()): pass"),
        ("A", "class A: pass\nclass f: pass  # !"),
        ("A", "class A: pass\nclass f(object): pass  # !"),
        ("A", "from abc import ABC\nclass A: pass\nclass B(ABC): pass\nclass f(B): pass  # !"),
        ("A", "class A: pass\nclass f(A): pass\nclass f: pass  # !"),
        ("A", "from typing import NamedTuple\nclass A: pass\nclass f(NamedTuple): pass  # !"),
        ("NamedTuple", "from typing import NamedTuple\nclass f(NamedTuple): pass"),
        ("typing.Mapping", "import collections.abc\nclass f(collections.abc.Mapping): pass"),
        ("collections.abc.Mapping", "import typing\nclass f(typing.Sequence[int]): pass  # !"),
        ("object", "class f: pass"),
        ("Exception", "class f(ValueError): pass"),
        ("ValueError", "class f(Exception): pass  # !"),
        ("dict", "from collections import Counter\nclass f(Counter): pass"),
        ("nn.Module", "import torch\nclass f(torch.nn.Sequential): pass"),
        ("nn.Module", "import torch\nclass f: pass  # !"),
    ],
)
def test_a_required_base_class(rule, code):
    check(Rules(must_inherit=(rule,)), code, others={"util.py": "class A: pass"})


def test_a_given_function_can_be_forbidden_or_required():
    code, given = "from util import slow\ndef f(x):\n    return slow(x)  # !", {"util.py": "def slow(x): pass"}
    for rule in ("slow", "util.slow", "util"):
        check(Rules(forbid=(rule,)), code, others=given, given=list(given))
    assert not found(Rules(must_call=("util.slow",)), code, others=given, given=list(given))


def test_the_stubs_code_is_excused_only_while_it_is_unchanged():
    stub = "def show(x):\n    return sorted(x)\ndef f(x):\n    for row in x:\n        pass"
    rules = Rules(forbid=("sorted",), no_loops=True)
    answer = "def f(x):\n    for row in x:\n        show(row)\n    while x:  # !\n        return sorted(x)  # !"
    check(rules, f"def show(x):\n    # mine\n    return sorted( x )\n{answer}", given_code=stub)
    check(rules, f"def show(x):\n    return sorted(x, key=abs)  # !\n{answer}", given_code=stub)


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("f", "def f(x):\n    for a in x:  # !\n        pass\n    while x:  # !\n        pass"),
        ("f", "def f(x):\n    a = [i for i in x]  # !\n    return sum(i for i in a)  # !"),
        ("f", "def f(x):\n    return list(map(abs, x))\nfor t in range(3):\n    print(f([t]))"),
        ("f", "T = []\nfor i in range(3):  # !\n    T.append(i)\nfor i in T:\n    print(i)\ndef f():\n    return T"),
        ("f", "def fill():\n    global T\n    T = [i for i in 'ab']  # !\nfill()\ndef f():\n    return T"),
        ("total", "total = 0\nfor i in range(3):  # !\n    total += i\nfor i in range(total):\n    print(i)"),
        ("total", "a = [i for i in 'ab']  # !\ntotal = len(a)\ntotal += 1\na = [i for i in 'cd']"),
        ("x", "def fill(v):\n    for i in 'ab':  # !\n        v.append(i)\nx = []\nfill(x)"),
        ("A", "class B:\n    def b(self):\n        while 1: pass  # !\nclass A(B):\n    def a(self):\n        while 1: pass  # !"),
        (None, "def unused():\n    while 1: pass\ndef main():\n    while 1: pass  # !\nif __name__ == '__main__':\n    main()"),
    ],
)  # fmt: skip
def test_loops(name, code):
    check(NO_LOOPS, code, name)


def test_a_programs_variable_hides_a_builtin_from_where_it_is_set():
    rules = Rules(forbid=("max", "sum"))
    check(
        rules, "sum = 0\nfor a in [1]:\n    if a == 1 or a > max:\n        max = a\n    sum += a\nprint(sum, max)", None
    )
    check(rules, "sum = sum([1])  # !\nprint(sum)", None)


def test_a_variable_is_judged_by_how_it_was_made_and_not_by_how_it_is_shown():
    check(Rules(forbid=("sort", "sum")), "x = [2, 1]\nx.sort()  # !\nx.sum()\nassert sum(x) == 3", "x")


@pytest.mark.parametrize(
    "code",
    [
        "def f(n):\n    return n and f(n - 1)",
        "def f(n):\n    return sum(map(f, n))",
        "def f(n):\n    return [f(a) for a in n]",
        "def g(n):\n    return g(n - 1)\ndef f(n):\n    return g(n)",
        "def f(n):\n    def g(n):\n        return g(n - 1)\n    return g(n)",
        "def f(n):\n    return g(n)\ndef g(n):\n    return f(n - 1)",
        "f = lambda n: n and f(n - 1)",
        "def f(n):\n    g = lambda n: n and g(n - 1)\n    return g(n)",
        "def f(n):\n    return (lambda g: g(g, n))(lambda g, n: n and g(g, n - 1))",
        "def f(n):\n    again = f\n    return again(n - 1)",
        "def f(n):\n    return f(n - 1)\nf = cache(f)",
        "def f(n):\n    def g(n):\n        return g(n - 1)\n    g = cache(g)\n    return g(n)",
        "def add(e):\n    return f(e[1])\nOPS = {'+': add}\ndef f(e):\n    return OPS[e[0]](e)",
        "def add(e):\n    return f(e[1])\nOPS = {}\nOPS['+'] = add\ndef f(e):\n    return OPS[e[0]](e)",
        "@singledispatch\ndef f(e): pass\n@f.register(list)\ndef _(e):\n    return f(e[0])",
        "OPS = {}\ndef op(g):\n    OPS[g.__name__] = g\n@op\ndef add(e):\n    return f(e)\ndef f(e):\n    return OPS[e](e)",
        "class f:\n    def size(self):\n        return 1 + self.left.size()",
        "class f:\n    def __init__(self):\n        self.left = None\n    def size(self):\n        return self.left.size()",
        "class f:\n    def __init__(self):\n        self.kids = []\n    def size(self):\n        return sum(k.size() for k in self.kids)",
        "class f:\n    @property\n    def size(self):\n        n = self.left.size\n        return n",
        "class f:\n    def __len__(self):\n        return 1 + len(self.rest)",
        "class f:\n    def __init__(self, n):\n        self.rest = n and f(n - 1)",
        "def g(:\n    pass\ndef f(n):\n    return g(n)",
    ],
)
def test_any_kind_of_recursion_counts(code):
    assert not found(RECURSION, code)


@pytest.mark.parametrize(
    "code",
    [
        "def f(n):\n    return n\nprint(f(3))",
        "def f(n):\n    return n\n    f(n)",
        "def f(n):\n    if n:\n        return 1\n    else:\n        return 2\n    f(n)",
        "def f(n):\n    if False:\n        f(n)\n    while 1 > 2:\n        f(n)\n    return 0 and f(n)",
        "def f(n):\n    def g():\n        return g() + f(n)\n    h = lambda: f(n)\n    return n",
        "def g(n):\n    return g(n)\ndef f(n):\n    return n",
        "def f(n):\n    f.calls += 1\n    f\n    return n.f()",
        "def f(f):\n    return f(1)",
        "def g(n): pass\ndef f(n):\n    return g(g(n))",
        "n = 0\nn = n + 1\ndef f():\n    global n\n    n += 1\n    return n",
        "class f(Base):\n    def __init__(self):\n        super().__init__()\n        self.x = []\n    def pop(self):\n        return self.x.pop()",
    ],
)
def test_a_call_that_is_dead_or_of_something_else_is_no_recursion(code):
    [violation] = found(RECURSION, code)
    assert "requires recursion" in violation.message
    assert code.split("\n")[violation.line - 1].startswith(("def f", "class f"))


def test_the_staffs_recursion_is_not_the_students():
    stub = "def depth(t):\n    return depth(t)\n"
    assert found(RECURSION, f"{stub}def f(t):\n    return depth(t)", given_code=stub)


@pytest.mark.parametrize(
    ("rule", "code", "is_met"),
    [
        ("np.dot", "from numpy import dot as d\ndef g(a):\n    return d(a, a)\ndef f(a):\n    return g(a)", True),
        ("np.dot", "import numpy as np\ndef f(a):\n    return reduce(np.dot, a)", True),
        ("np.dot", "import numpy as np\ndef f(a):\n    np.dot\n    d = np.dot\n    if 0:\n        np.dot(a, a)", False),
        ("np.dot", "import numpy as np\ndef f(a):\n    return a.dot(a)\nnp.dot(1, 1)", False),
        ("dot", "def f(a):\n    return a.dot(a)", True),
        ("str.split", "def f(a):\n    return a.split()", True),
        ("merge", "def merge(a): pass\ndef f(a):\n    return merge(a)", True),
        ("merge", "merge = lambda a: a\ndef f(a):\n    return merge(a)", True),
        ("merge", "def merge(a): pass\ndef f(a):\n    return a", False),
        ("key", "def f(a, key):\n    return key(a)", True),
        ("zip", "def zip(a): pass\ndef f(a):\n    return zip(a)", False),
    ],
)
def test_a_required_call_must_be_reachable(rule, code, is_met):
    messages = [violation.message for violation in found(Rules(must_call=(rule,)), code)]
    assert messages == ([] if is_met else [f"This exercise requires a call of `{rule}`, but `f` makes none."])


EVERY_RULE = Rules(forbid=("sorted", "np.sum"), no_loops=True, must_recurse=True, must_call=("zip",))
LARGE = {
    "a long sum": "def g(x):\n    return " + "x + " * 2500 + "x",
    "too deep to parse": "def g(x):\n    return " + "(" * 5000 + ")" * 5000,
    "a long chain": "def g(x):\n    return x" + ".a()" * 1000,
    "many branches": "def g(x):\n    if x: return 0\n" + "    elif x: return 1\n" * 600,
    "many aliases": "a0 = 1\n" + "".join(f"a{i + 1} = a{i}\n" for i in range(3000)) + "g = a3000",
    "many helpers": "".join(f"def g{i or ''}(x): return g{i + 1}(x)\n" for i in range(1500)),
    "many bindings": "g = []\n" + "if g: g = g + g\ng.append(g)\n" * 600,
    "a long table": "def g(x):\n    h = [" + "x.a, " * 3000 + "]\n" + "    x.agg(h), h[x](h)\n" * 100,
    "doubling text": "g = 'ab'\n" + "g = g + g\n" * 200,
    "many bases": "class g0: pass\n" + "".join(f"class g{i + 1}(g{i}): pass\n" for i in range(1000)) + "g = g1000().x",
}


@pytest.mark.parametrize("kind", LARGE)
def test_large_or_deep_code_is_still_checked(kind):
    code = f"def f(x):\n    return sorted(g(x))\n{LARGE[kind]}"
    assert any("`sorted`" in violation.message for violation in found(EVERY_RULE, code, given_code=LARGE[kind]))


def test_real_code_with_lines_cut_out_never_crashes_the_analysis():
    rng = random.Random(0)
    for path in rng.sample(sorted(Path(violations.__code__.co_filename).parents[2].rglob("*.py")), 25):
        lines = [line for line in path.read_text("utf-8").split("\n") if rng.random() > 0.02]
        names = [line.split()[1].split("(")[0].rstrip(":") for line in lines if line.startswith(("def ", "class "))]
        for name in [None, *names[:2]]:
            assert all(1 <= violation.line <= len(lines) for violation in found(EVERY_RULE, "\n".join(lines), name))


def test_rules_are_stated_and_bad_ones_refused():
    assert not Rules() and Rules().sentences() == []
    assert EVERY_RULE.sentences()[0] == "Do not use `sorted` or `np.sum`." and len(EVERY_RULE.sentences()) == 4
    for bad in [("sorted()",), ("",), ("np.",), ("for",), (sorted,), "sorted"]:
        with pytest.raises(ValueError, match="`forbid` takes"):
            Rules(forbid=bad)
    with pytest.raises(ValueError, match="both"):
        Rules(forbid=("zip",), must_call=("zip",))


def test_the_analysis_is_loaded_only_when_there_are_rules():
    code = "import sys, bellmark.judges.rules as r; r.violations(r.Rules(), {'a.py': b''}, 'a.py', 'f'); print(*sys.modules)"
    assert "rules.analysis" not in subprocess.check_output([sys.executable, "-c", code], text=True)


@pytest.mark.parametrize("body", ["raise NotImplementedError", "pass"])
def test_rules_hold_for_the_definition_above_a_leftover_stub(body):
    stub = f"\ndef f(x):\n    {body}\n"
    check(SORTING, "def f(x):\n    return sorted(x)  # !" + stub)
    check(RECURSION, "def f(x):\n    return x and f(x - 1)" + stub)
    check(Rules(must_inherit=("dict",)), f"class f(dict):\n    size = 1\nclass f:\n    {body}\n")
