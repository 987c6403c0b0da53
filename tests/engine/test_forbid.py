"""Indirect uses of a forbidden name, and right code that only shares the name."""

import pytest

from bellmark.judges.rules import Rules, violations

pytestmark = pytest.mark.fast

F = "def f(x):\n    "


def lines(rule, code, others=None, **staff):
    files = {path: text.encode() for path, text in {"hw.py": code, **(others or {})}.items()}
    return {violation.line for violation in violations(Rules(forbid=(rule,)), files, "hw.py", "f", **staff)}


def check(rule, code, others=None, **staff):
    """`# !` marks each line that must be reported, and no other may be."""
    marked = {number for number, line in enumerate(code.split("\n"), 1) if "# !" in line}
    assert lines(rule, code, others, **staff) == marked


@pytest.mark.parametrize(
    "code",
    [
        F + "return best(x, x.count)  # !\ndef best(x, key):\n    return max(x, key=key)",
        F + "return each(x, g=x.count)  # !\ndef each(x, *, g):\n    return [g(a) for a in x]",
        F + "return A(x.count)  # !\nclass A:\n    def __init__(self, g):\n        g(1)",
        F + "return A().go(1, x.count)  # !\nclass A:\n    def go(self, n, g):\n        g(n)",
        F + "return A.go(1, x.count)  # !\nclass A:\n    @staticmethod\n    def go(n, g):\n        g(n)",
        F + "return counter(x)(1)\ndef counter(x):\n    return x.count  # !",
        F + "return (x.count if x else abs)(1)  # !",
        F + "return [g(1) for g in (x.count, x.index)]  # !",
        F + "ops = {'n': x.count}  # !\n    return ops[x[0]](1)",
        F + "ops = {'n': x.count}  # !\n    for name, op in ops.items():\n        op(1)",
        F + "return itertools.groupby(x, x.count)  # !\nimport itertools",
        F + "return np.vectorize(x.count)(x)  # !\nimport numpy as np",
        F + "for name in ['count', 'index']:\n        getattr(x, name)(1)  # !",
        F + "return run(x, 'count')\ndef run(x, name):\n    return getattr(x, name)(1)  # !",
        F + "return g(methodcaller('count', 1))  # !\nfrom operator import methodcaller",
        F + "return attrgetter('count')(x)(1)  # !\nfrom operator import attrgetter",
        F + "how = {'a': ['min', 'count']}\n    return x.agg(how)  # !",
        F + "return x.agg(n=pd.NamedAgg('a', 'count'))  # !\nimport pandas as pd",
        F + "return pd.crosstab(x.a, x.b, x.c, aggfunc='count')  # !\nimport pandas as pd",
        F + "getattr(A(), f'on_{x}')(x)\nclass A:\n    def on_a(self, x):\n        x.count(1)  # !\n    def other(self, x):\n        x.count(1)",
    ],
)  # fmt: skip
def test_a_method_is_followed_to_where_it_is_called(code):
    check("count", code)


@pytest.mark.parametrize(
    "code",
    [
        F + "return apply(abs, x.count)\ndef apply(g, n):\n    return g(n)",
        F + "return A().go(x.count, abs)\nclass A:\n    def go(self, n, g):\n        g(n)",
        F + "return A.go(A(), x.count, abs)\nclass A:\n    def go(self, n, g):\n        g(n)",
        F + "return apply(*x, x.count)\ndef apply(n, g, m):\n    return g(n)",
        F + "job = {'n': x.count, 'g': abs}\n    return job['g'](job['n'])",
        F + "job = (x.count, abs)\n    return job[-1](job[0])",
        F + "for n, g in [(x.count, abs)]:\n        g(n)",
        F + "for g in {abs: x.count}:\n        g(1)",
        F + "return x()\nprint(f(y.count))",
        F + "return sorted(x, key=attrgetter('count'))\nfrom operator import attrgetter",
        F + "by = attrgetter('count')\n    return by(x) + 1\nfrom operator import attrgetter",
        F + "return [getattr(x, name) for name in ('count', 'word')]",
        F + "for name in ['count']:\n        getattr(sys.modules[__name__], name)()\nimport sys\ndef count(): pass",
        F + "return x.agg([('count', 'size')]), scaler.transform(x.count)",
        F + "q = []\n    if x:\n        q = Q()\n        q.count()\nclass Q:\n    def count(self): pass",
    ],
)
def test_a_field_or_an_own_function_of_the_same_name_is_fine_wherever_it_goes(code):
    check("count", code)


@pytest.mark.parametrize(
    ("member", "may_be_called"),
    [
        ("def __init__(self, n):\n        self.count = n", False),
        ("def clear(self):\n        self.count = {}", False),
        ("def set(self, n: int):\n        self.count = n", False),
        ("def set(self, n):\n        self.count = n\n        self.count += 1", False),
        ("count: int", False),
        ("@property\n    def count(self): pass", False),
        ("def set(self, g=None):\n        self.count = g", True),
        ("def set(self):\n        self.count = partial(g, 1)", True),
        ("count: Callable", True),
    ],
)
def test_an_attribute_excuses_a_method_of_its_name_only_if_it_may_hold_a_function(member, may_be_called):
    code = f"{F}return A(x.count(1))\nclass A:\n    {member}"
    assert lines("count", code) == (set() if may_be_called else {2})


def test_a_given_method_is_not_the_students_own():
    stub = "class Tree:\n    def size(self):\n        return 1\n"
    check("size", f"{stub}{F}return x.size()  # !", given_code=stub)
    check("size", f"{stub.replace('1', '2')}{F}return x.size()", given_code=stub)


@pytest.mark.parametrize(
    ("rule", "code"),
    [
        ("list.sort", F + "x.sort()  # !"),
        ("list.sort", "import math\nfrom typing import Optional\n" + F + "x[:].sort()  # !"),
        ("list.sort", "import numpy as np\n" + F + "x.sort()"),
        ("list.sort", "import numpy as np\n" + F + "g(sorted(x).copy())\ndef g(y):\n    y.sort()  # !"),
        ("list.append", "from collections import deque\n" + F + "x.append(1)"),
        ("list.count", F + "x.count(1)"),
        ("list.count", "def f(x: List[int]):\n    x.count(1)  # !"),
        ("list.count", "def f(x: str):\n    x.strip().count('a')\n    x.split().count('a')  # !"),
        ("str.split", F + "input().split()  # !"),
        ("str.split", "import re\n" + F + "re.compile(' ').split(x) + x.split('a b')"),
        ("np.sum", "import numpy as np\n" + F + "g(np, x)\ndef g(xp, x):\n    xp.sum(x)  # !\n    x.sum()"),
        ("collections.Counter", "from typing import Counter\n" + F + "Counter(x)  # !"),
        ("heapq", "from _heapq import heappop\n" + F + "heappop(x)  # !"),
    ],
)
def test_a_dotted_name_applies_where_the_owner_can_be_told(rule, code):
    check(rule, code)


def test_an_argument_may_be_of_a_given_class_that_is_never_imported():
    given = {"chain.py": "class Chain:\n    def append(self, item): pass"}
    check("list.append", F + "x.append(1)", given, given=list(given))


@pytest.mark.parametrize(
    "body",
    [
        "return list == type(x) or x.__class__ is list",
        "return type(x) in [list, tuple] or isinstance(x, list | tuple | set)",
        "kinds = (list, tuple)\n    return isinstance(x, kinds)",
        "from typing import cast\n    return cast(list[int], x)",
        "kinds = (list, tuple)  # !\n    return [kind(x) for kind in kinds]",
        "return list(x) == x  # !",
        "return list[int](x)  # !",
    ],
)
def test_testing_a_type_is_no_use_of_it(body):
    check("list", F + body)


@pytest.mark.parametrize(
    "body",
    [
        "return eval(input().strip())",
        "return list(map(eval, input().split()))",
        "return [eval(word) for word in input().split()]",
        "a, b = input().split()\n    return eval(a)",
        "text = input()\n    text += x\n    return eval(text)  # !",
        "text = input()\n    if x:\n        text = 'sum(x)'\n    return eval(text)  # !",
        "return eval(input().replace('a', 'sum'))  # !",
    ],
)
def test_eval_may_read_input_and_nothing_else(body):
    check("sum", F + body)
