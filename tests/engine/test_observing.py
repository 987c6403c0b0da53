"""What an author can set: the reference shows what is observed of a call, a class, a program or a variable."""

import pytest

from courses import Course, statuses
from support import ROOT, bellmark, check, write


def stub(*signatures):
    return "".join(f'def {each}:\n    """To do."""\n    raise NotImplementedError\n' for each in signatures)


SORTS = {
    "in_place": "def order(items):\n    items.sort()",
    "both": "def order(items):\n    items.sort()\n    return items",
    "copy": "def order(items):\n    return sorted(items)",
}


@pytest.mark.parametrize(
    ("reference", "settings", "passing"),
    [
        ("in_place", "", {"in_place", "both"}),
        ("both", "", {"both", "copy"}),
        ("both", "must_change=['items']", {"both"}),
        ("copy", "", {"copy"}),
        ("copy", "may_change=['items']", {"both", "copy"}),
    ],
)
def test_what_becomes_of_an_argument(reference, settings, passing, tmp_path):
    graders = f"graded('order', call([2, 1]), call([3, 1, 2]), {settings})"
    course = Course(tmp_path, "order", stub("order(items)"), SORTS[reference], graders)
    results = course.grade(SORTS)
    assert {who for who, status in statuses(results, "order").items() if status == "passed"} == passing

    asked = "Must a student change it too?" in course.run("handout", "out.zip", code=0).stderr
    assert asked == (reference == "both" and not settings)
    assert asked == ("Must a student change it too?" in course.run("verify").stdout)
    course.run("start", "fresh", code=0)
    task = (tmp_path / "fresh/tasks.py").read_text()
    assert ("Leave `items` unchanged." in task, "Change `items` in place." in task) == (
        passing == {"copy"},
        "copy" not in passing,
    )


def test_arguments_are_unpacked(tmp_path):
    right = "def mix(first, *rest, scale=1, **extra):\n    return scale * max(first, *rest, *extra.values(), 0)"
    graders = "graded('mix', call(1), call(1, 5, 2), call(1, 2, scale=3, other=7), call(first=2, other=1))"
    course = Course(tmp_path, "mix", stub("mix(first, *rest, scale=1, **extra)"), right, graders)
    wrong = {"no_rest": right.replace("*rest, *", "*"), "no_extra": right.replace("*extra.values(), ", "")}
    results = course.grade({"right": right, **wrong})
    assert statuses(results, "mix") == {"right": "passed", "no_rest": "failed", "no_extra": "failed"}
    assert "mix(1, 5, 2)" in results["no_rest"]["mix"]["feedback"]
    assert "mix(1, 2, scale=3, other=7)" in results["no_extra"]["mix"]["feedback"]


def test_a_change_that_is_undone_is_none_but_one_to_a_built_argument_is(tmp_path):
    tasks = "class Link:\n    def __init__(self, rest=None):\n        self.rest = rest\n" + stub("size(seen, link)")
    right = "def size(seen, link):\n    return len(seen) + bool(link.rest)"
    graders = "graded('size', call({1, 9, 17}, build(tasks.Link, build(tasks.Link))), call({2}, build(tasks.Link)))"
    course = Course(tmp_path, "size", tasks, right, graders)
    undone = right.replace(
        "    return", "    seen |= set(range(100, 200))\n    seen -= set(range(100, 200))\n    return"
    )
    destroyed = "def size(seen, link):\n    rest, link.rest = link.rest, None\n    return len(seen) + bool(rest)"
    results = course.grade({"undone": tasks + undone, "destroyed": tasks + destroyed, "unlinked": right})
    assert statuses(results, "size") == {"undone": "passed", "destroyed": "failed", "unlinked": "passed"}
    assert "Your code changed `link`" in results["destroyed"]["size"]["feedback"]


def test_values_keep_their_types_both_ways(tmp_path):
    given = "import dataclasses, enum\nSex = enum.Enum('Sex', 'F M')\n@dataclasses.dataclass(frozen=True)\nclass Person:\n    sex: Sex\n    age: int\n"
    right = """
def oldest(people, teams):
    assert isinstance(people[0], Person) and people[0].sex is Sex.F and all(type(team) is frozenset for team in teams)
    return [(person.sex.name, person.age) for person in people], {Person(Sex.M, len(team)) for team in teams}
"""
    graders = "graded('oldest', call([tasks.Person(tasks.Sex.F, 29)], {frozenset({1, 2})}), call([tasks.Person(tasks.Sex.F, 3)], set()))"
    course = Course(
        tmp_path, "oldest", given + stub("oldest(people, teams)"), f"from .tasks import *\n{right}", graders
    )
    results = course.grade({"right": given + right, "wrong": given + right.replace("Sex.M", "Sex.F")})
    assert statuses(results, "oldest") == {"right": "passed", "wrong": "failed"}
    assert "Got:      ([('F', 29)], {Person(sex=Sex.F, age=2)})" in results["wrong"]["oldest"]["feedback"]


def test_each_step_is_judged_at_that_step(tmp_path):
    right = """
class Queue:
    def __init__(self, items): self.items = list(items)
    def pop(self): self.items.pop()
    def head(self): return self.items[0]
    def show(self): print(*self.items)
"""
    graders = "graded('Queue', call([1]).then('pop').then('head').then('items'), call([1, 2]).then('head').then('show'), raises=[IndexError])"
    course = Course(tmp_path, "Queue", "class Queue:\n    def __init__(self, items): ...", right, graders)
    works = {
        "right": right.replace("self.items.pop()", "return self.items.pop()"),
        "early": right.replace("self.items.pop()", "self.items.pop(); self.head()"),
        "never": right.replace("self.items[0]", "self.items[0] if self.items else None"),
        "printing": right.replace("*self.items", "self.items"),
    }
    results = {who: each["Queue"] for who, each in course.grade(works).items()}
    assert results["right"]["status"] == "passed"
    assert "Step 1 raised IndexError" in results["early"]["feedback"]
    assert "Step 2 should raise IndexError" in results["never"]["feedback"]
    assert "- 1 2\n  + [1, 2]" in results["printing"]["feedback"]


GREETER = """import sys
name = input("Name? ")
if not name:
    sys.exit(2)
print(f"Hello {name}")
times = int(input("How often? "))
with open(sys.argv[1], "a") as log:
    log.write(open("in.txt").read() * times)
"""
GREETERS = {
    "other prompts": GREETER.replace('"Name? "', '"Who\\nare you: "').replace('"How often? "', ""),
    "printed prompts": GREETER.replace('name = input("Name? ")', 'print("Your name:")\nname = sys.stdin.readline().strip()').replace('times = int(input("How often? "))', 'print("Times? ", end="")\ntimes = int(input())'),
    "trailing space": GREETER.replace('{name}")', '{name}  \\r")') + "print()\nexit()",
    "left open": "def main(): pass\n" + GREETER.replace('with open(sys.argv[1], "a") as log:\n    ', 'log = open(sys.argv[1], "w")\n'),
    "guarded": "if __name__ == '__main__':\n " + GREETER.replace("\n", "\n "),
    "x text": GREETER.replace("Hello", "Hi"),
    "x more text": GREETER.replace('times = int(input("How often? "))', "print(7)\ntimes = int(input())"),
    "x file": GREETER.replace("* times", ""),
    "x no file": GREETER.replace("sys.argv[1]", "'other.txt'"),
    "x exit code": GREETER.replace("exit(2)", "exit()"),
    "x more input": GREETER + "input()",
}  # fmt: skip


def greeter_course(root, settings=""):
    cases = "[run([name, n], ['log.txt'], {'in.txt': 'a\\n'}) for name, n in [('Ada', 2), ('Bo', 3), ('', 1)]]"
    files = {"programs/greet.py": '"""Greet."""\nraise NotImplementedError\n', "solved/greet.py": GREETER}
    return Course(root, "greet", "", "", f"graded('greet', *{cases}, {settings})", files=files)


@pytest.mark.fast
def test_a_program_is_judged_by_its_output_files_and_exit_code(tmp_path):
    course = greeter_course(tmp_path)
    results = course.grade({who: {"greet.py": text} for who, text in GREETERS.items()})
    failing = {who: each["greet"]["feedback"] for who, each in results.items() if each["greet"]["status"] != "passed"}
    assert sorted(failing) == sorted(who for who in GREETERS if who.startswith("x "))
    assert "python greet.py log.txt" in failing["x text"] and "- Hello Bo\n  + Hi Bo" in failing["x text"]
    assert "The file log.txt is missing" in failing["x no file"]
    assert "more input than the task gives" in failing["x more input"]
    assert "Hi Bo" in course.run("check", "class/x text", "--debug", "greet", code=1).stdout
    assert sorted(path.name for path in (tmp_path / "class/x text").iterdir()) == ["greet.py"]


def test_prompts_count_if_the_author_says_so(tmp_path):
    works = {"same": {"greet.py": GREETER}, "other": {"greet.py": GREETERS["other prompts"]}}
    results = greeter_course(tmp_path, "prompts=True").grade(works)
    assert statuses(results, "greet") == {"same": "passed", "other": "failed"}


def test_a_variable_is_judged_without_giving_its_value_away(tmp_path):
    graders = "graded('answer').mistake('doubled', 'It is twice too large.', lambda: 2 * 987654)"
    course = Course(tmp_path, "answer", "# How many?\nanswer = ...\n", "answer = 987654", graders)
    works = {
        "right": "answer = 987653 + 1",
        "wrong": "answer = 5",
        "doubled": "answer = 1975308",
        "idle": "answer = ...",
    }
    results = course.grade(works)
    assert list(statuses(results, "answer").values()) == ["passed", "failed", "failed", "not_started"]
    assert results["doubled"]["answer"]["mistake"] == "doubled"
    assert "987654" not in repr(results)

    assert course.check(works["wrong"], code=0)["answer"]["status"] == "unchecked"
    assert course.check(works["idle"], code=1)["answer"]["status"] == "not_started"
    course.run("handout", "handout", code=0)
    held = b"".join(path.read_bytes() for path in (tmp_path / "handout").rglob("*") if path.is_file())
    assert not any(form in held for form in (b"987654", (987654).to_bytes(4), (1975308).to_bytes(4)))


def test_given_code_and_files_reach_the_student_and_the_staffs_copies_count(tmp_path):
    given = "from math import *\n\nfrom .util import rate\n\n\ndef helper(x):\n    return floor(x)  # as written\n\n\nclass Base:\n    pass\n\n\n"
    right = "def price(x):\n    return helper(x) * rate()"
    files = {"util.py": "def rate():\n    return int(open('data/rate.txt').read())\n", "data/rate.txt": "3"}
    graders = "graded('price', call(1.5), call(2.5))\ngraded('later', call())"
    solutions = f"from .tasks import *\n{right}\ndef later(): return 1"
    course = Course(
        tmp_path, "price", given + stub("price(x)", "later()"), solutions, graders, "files: [util.py, data]", files
    )
    course.run("handout", "handout", code=0)
    handed = (tmp_path / "handout/tasks.py").read_text()
    assert handed == given.replace(".util", "util") + stub("price(x)")
    assert (tmp_path / "handout/data/rate.txt").read_text() == "3"

    work = {"tasks.py": handed + right}
    wrong = {"tasks.py": handed + right + " / 2", "data/rate.txt": "6", "util.py": "def rate(): return 6"}
    works = {
        "bare": work,
        "edited": wrong | work,
        "cheating": wrong,
        "nested": {"a/b/tasks.py": work["tasks.py"], "c.txt": ""},
    }
    assert list(statuses(course.grade(works), "price").values()) == ["passed", "passed", "failed", "passed"]

    (tmp_path / "mine/mine.yaml").write_text("plugins: [.]\nexercises: [price]\nfiles: [util.py, solutions.py]")
    assert "holds a solution" in course.run("handout", "leak", code=2).stderr


def test_rules_are_stated_reported_and_held_against_the_reference(tmp_path):
    right = "def total(items):\n    return items[0] + total(items[1:]) if items else 0"
    graders = "graded('total', call([]), call([1, 2]), forbid=['sum'], must_recurse=True)"
    course = Course(tmp_path, "total", stub("total(items)"), right, graders)
    course.run("start", "fresh", code=0)
    assert "Do not use `sum`. Use recursion." in (tmp_path / "fresh/tasks.py").read_text()
    assert course.check(stub("total(items)"))["total"]["status"] == "not_started"
    assert course.check(right)["total"]["status"] == "passed"
    broken = course.check("from builtins import sum as add\n\ndef total(items):\n    return add(items)")["total"]
    assert (broken["score"], broken["mistake"]) == (0, "breaks-a-rule") and "tasks.py:4" in broken["feedback"]
    (tmp_path / "mine/solutions.py").write_text("def total(items):\n    return sum(items)")
    assert "The reference breaks a rule, at its line 2" in course.run("verify", code=1).stdout


def test_a_cache_goes_from_the_students_forward_pass_to_their_backward_pass(tmp_path):
    solutions = (
        "def forward(x):\n    return x * x, lambda: x\ndef backward(dout, cache):\n    return 2 * cache() * dout"
    )
    graders = """
        graded('forward', call(2), call(3), ignore=[1])
        graded('backward', *[call(5, build(tasks.forward, x)[1]) for x in (2, 3)])
    """
    course = Course(tmp_path, "forward, backward", stub("forward(x)", "backward(dout, cache)"), solutions, graders)
    own = "def forward(x):\n    return x ** 2, {'twice': 2 * x}\ndef backward(dout, cache):\n    return cache['twice'] * dout"
    course.check(own, code=0)
    wrong = course.check(own.replace("2 * x", "x"))
    assert wrong["forward"]["status"] == "passed" and "cache=forward(2)[1]" in wrong["backward"]["feedback"]


def test_a_name_belongs_to_its_source(tmp_path):
    right = "def condition(x):\n    return x + 1"
    course = Course(
        tmp_path, "condition, alpha_schedule", stub("condition(x)"), right, "graded('condition', call(1), call(2))"
    )
    files = {"tasks.py": right, "q_learning.py": "def alpha_schedule(visits): return 1 / (1 + visits)"}
    course.check(files, code=0)
    course.run("plugins", code=0)

    entry = {
        "m-1.dist-info/METADATA": "Name: mine\nVersion: 1",
        "m-1.dist-info/entry_points.txt": "[bellmark]\nm = mine.plugin",
    }
    installed = {"PYTHONPATH": str(write(tmp_path, entry | {"theirs.yaml": "exercises: [condition]"}))}
    for assignment, file in (tmp_path / "theirs.yaml", "tasks.py"), ("probability", "probability.py"):
        listing = bellmark("list", "--assignment", assignment, env=installed, code=0)
        assert f"condition {file}" in " ".join(listing.stdout.split()) and not listing.stderr


KIND = """
import bellmark
class Money:
    def __init__(self, cents): self._cents = cents
    def __repr__(self): return f"Money({self._cents})"
class Amounts(bellmark.Kind):
    types = (Money,)
    def send(self, value): return [value._cents]
    def receive(self, cents): return Money(int(cents))
"""


def test_a_plugin_adds_a_kind_of_value(tmp_path):
    right = "from mine.money import Money\ndef twice(money):\n    return Money(2 * money._cents)"
    graders = "from .money import Money\ngraded('twice', call(Money(1)), call(Money(4)))"
    course = Course(
        tmp_path, "twice", stub("twice(money)"), right, graders, "packages: [mine.money]", {"money.py": KIND}
    )
    with (tmp_path / "mine/plugin.py").open("a") as plugin:
        plugin.write(
            "@bellmark.hookimpl\ndef bellmark_kinds():\n    from .money import Amounts\n    return [Amounts]\n"
        )
    course.check(right, code=0)
    assert "Expected: Money(2)\nGot:      Money(3)" in course.check(right.replace("2 *", "3 *"))["twice"]["feedback"]


def test_an_authors_judge_gets_real_tables_and_need_not_know_every_sequence(tmp_path):
    judge = """import bellmark
class Rows(bellmark.Judge):
    def assess(self, case, outcome):
        if not isinstance(outcome.value, list) or not outcome.value[0].equals(case.args["table"].head(1)):
            raise bellmark.Wrong("Not the first row.")
"""
    graders = "import pandas\nfrom .judges import Rows\ngraded('top', *[call(pandas.DataFrame({'a': [n, 2]})) for n in (0, 1)], judge=Rows())"
    right = "def top(table):\n    return [table.iloc[:1]]"
    course = Course(tmp_path, "top", stub("top(table)"), right, graders, "packages: [pandas]", {"judges.py": judge})
    works = {
        "list": right,
        "tuple": right.replace("[table.iloc[:1]]", "(table[:1],)"),
        "wrong": right.replace(":1", "1:"),
    }
    assert statuses(course.grade(works), "top") == {"list": "passed", "tuple": "passed", "wrong": "failed"}


UNJUDGEABLE = {
    "def f(x): return lambda: x": ("call(1)", "a function object, which cannot be judged"),
    "def f(x):\n    while True: yield x": ("call(1)", "Use call(...).first(n)"),
    "def f(x): return [float('nan')]": ("call(1)", "holds NaN"),
    "def f(x): return 1": ("call([print])", "use build(...) or named(...)"),
    "def f(x): return x": ("call(__import__('pandas').Series([1]))", "pandas, which must be among"),
    "class Secret: pass\ndef f(x): return Secret()": ("call(1)", "define it in their stub"),
    "def f(x): raise KeyError": ("call(1)", "say raises=[KeyError]"),
    "def f(x): pass": ("call(1)", "prints, writes and changes nothing"),
}


@pytest.mark.parametrize("solution", UNJUDGEABLE, ids=range(len(UNJUDGEABLE)))
def test_what_cannot_be_sent_or_judged_is_refused_with_advice(solution, tmp_path):
    case, advice = UNJUDGEABLE[solution]
    course = Course(tmp_path, "f", stub("f(x)"), solution, f"graded('f', {case})")
    assert advice in course.run("handout", "handout", code=3).stderr
    assert not (tmp_path / "handout").exists()


def test_the_first_course_example_marks_generators_printing_and_messages(tmp_path):
    folder = ROOT / "examples/first_course"
    right = (folder / "basics.py").read_text() + (folder / "solutions.py").read_text().replace(
        "from .basics import Collection", ""
    )
    work = write(tmp_path / "right", {"basics.py": right, "receipt.py": (folder / "solved/receipt.py").read_text()})
    check(work, "--assignment", folder / "first_course.yaml", code=0)
    wrong = (
        right.replace('not an age")\n    return', 'bad")\n    return')
        .replace("0, 1\n", "1, 1\n")
        .replace('print("Lift off!")', 'return "Lift off!"')
    )
    results = check(write(work, {"basics.py": wrong}), "--assignment", folder / "first_course.yaml", code=1)
    assert "with the message 'bad', not 'not an age'" in results["parse_age"]["feedback"]
    assert "Entry [0] is 1, but should be 0" in results["fibonacci"]["feedback"]
    assert "- Lift off!" in results["countdown"]["feedback"]


def passing(results, name):
    return {student for student, status in statuses(results, name).items() if status == "passed"}


def test_output_before_a_read_is_demanded_and_prompts_are_free(tmp_path):
    solved = "total = 0\nfor _ in range(2):\n    total += int(input())\n    print('Input taken, total', total)\n"
    files = {"programs/add.py": '"""Add."""\nraise NotImplementedError\n', "solved/add.py": solved}
    course = Course(tmp_path, "add", "", "", "graded('add', run([1, 2]), run([5, 7]))", files=files)
    programs = {
        "two prompts": solved.replace("total += int(input())", "print('Enter one'); total += int(input('> '))"),
        "pause": solved + "input('Press Enter to exit')",
        "descriptor": solved.replace("_ in range(2)", "line in open(0)").replace("input()", "line"),
        "wrong first total": solved.replace("', total)", "', total * _)"),
    }
    results = course.grade({who: {"add.py": text} for who, text in programs.items()})
    assert passing(results, "add") == programs.keys() - {"wrong first total"}

    course.run("handout", "handout", code=0)
    untouched = {file.name: file.read_text() for file in (tmp_path / "handout").glob("*.py")}
    assert course.grade({"untouched": untouched})["untouched"]["add"]["status"] == "not_started"


def test_a_label_before_a_read_is_demanded_of_a_program_that_does_not_prompt(tmp_path):
    solved = "for n in range(int(input())):\n    print(f'Case {n + 1}:')\n    print(input().upper())\n"
    files = {"programs/shout.py": '"""Shout."""\nraise NotImplementedError\n', "solved/shout.py": solved}
    course = Course(tmp_path, "shout", "", "", "graded('shout', run([2, 'a', 'b']), run([1, 'c']))", files=files)
    programs = {
        "with prompts": "print('How many:')\n" + solved.replace("input().upper()", "input('Word: ').upper()"),
        "reads first": "for n, word in enumerate(list(open(0))[1:], 1):\n    print(f'Case {n}:', word.upper(), sep='\\n', end='')",
        "counts from 0": solved.replace("n + 1", "n"),
        "no label": solved.replace("print(f'Case {n + 1}:')", "pass"),
    }
    results = course.grade({who: {"shout.py": text} for who, text in programs.items()})
    assert passing(results, "shout") == {"with prompts", "reads first"}


def test_a_base_class_can_be_required(tmp_path):
    given = "class Animal:\n    def legs(self):\n        return 4\n"
    right = "class Dog(Animal):\n    def speak(self):\n        return 'woof'\n"
    tasks = given + right.replace("return 'woof'", "raise NotImplementedError")
    graders = "graded('Dog', call().then('speak').then('legs'), must_inherit=['Animal'])"
    course = Course(tmp_path, "Dog", tasks, given + right, graders)
    copied = right.replace("(Animal)", "") + "    def legs(self):\n        return 4\n"
    results = course.grade({"right": given + right, "copied": given + copied})
    assert statuses(results, "Dog") == {"right": "passed", "copied": "failed"}
    assert "requires `Dog` to inherit from `Animal`" in results["copied"]["Dog"]["feedback"]


def test_an_answer_may_have_a_million_numbers_and_a_larger_one_is_refused_with_the_limit(tmp_path):
    right = "import numpy as np\ndef ones(n):\n    return np.ones(n)\n"
    course = Course(tmp_path / "fits", "ones", stub("ones(n)"), right, "graded('ones', call(1_100_000))")
    assert course.check(right)["ones"]["status"] == "passed"
    course = Course(tmp_path / "too large", "ones", stub("ones(n)"), right, "graded('ones', call(2_200_000))")
    assert "takes more than 16 MB" in course.check(right)["ones"]["feedback"]


def test_a_call_that_raises_must_leave_its_argument_alone(tmp_path):
    refuse, debit = "    if account[0] < amount: raise ValueError\n", "    account[0] -= amount\n"
    right = f"def pay(account, amount):\n{refuse}{debit}"
    late = f"def pay(account, amount):\n{debit}    if account[0] < 0: raise ValueError\n"
    graders = "graded('pay', call([5], 2), call([5], 9), raises=[ValueError])"
    course = Course(tmp_path, "pay", stub("pay(account, amount)"), right, graders)
    assert passing(course.grade({"right": right, "late": late}), "pay") == {"right"}


def test_a_fresh_result_shares_nothing(tmp_path):
    bodies = {"deep": "[row[:] for row in grid]", "shallow": "grid[:]", "same": "grid"}
    works = {who: f"def clone(grid): return {body}" for who, body in bodies.items()}
    course = Course(
        tmp_path, "clone", stub("clone(grid)"), works["deep"], "graded('clone', call([[1], [2]]), fresh=True)"
    )
    assert passing(course.grade(works), "clone") == {"deep"}


def test_small_answers_in_float32_are_still_judged(tmp_path):
    bodies = {"right": "x * np.float32(1e-7)", "double": "x.astype(float) / 1e7", "rubbish": "x * np.float32(3e-7)"}
    works = {who: f"import numpy as np\ndef scale(x): return {body}" for who, body in bodies.items()}
    graders = "import numpy as np\ngraded('scale', call(np.array([1.1, 2.3], np.float32)))"
    course = Course(tmp_path, "scale", stub("scale(x)"), works["right"], graders)
    assert passing(course.grade(works), "scale") == {"right", "double"}


def test_importing_a_forbidden_function_is_no_answer(tmp_path):
    right = "def gcd(a, b): return gcd(b, a % b) if b else a"
    course = Course(tmp_path, "gcd", stub("gcd(a, b)"), right, "graded('gcd', call(12, 18), forbid=['math.gcd'])")
    assert passing(course.grade({"right": right, "imported": "from math import gcd"}), "gcd") == {"right"}
