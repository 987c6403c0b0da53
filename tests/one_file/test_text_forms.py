"""Generated text keeps to the form that a task shows, and leaves it only where the task gives that a meaning."""

import datetime
import ipaddress
import re

import pytest

from bellmark.authoring.known import result_for
from bellmark.exercise.assignment import read_assignment
from bellmark.exercise.build import add_hidden, build_suite
from bellmark.exercise.choice import choose
from support import write


def suite_of(folder, function, decorator="@exercise"):
    text = f"import re\nfrom bellmark import exercise\n{decorator}{function}"
    assignment = read_assignment(choose(str(write(folder, {"texts.py": text}) / "texts.py")))
    return add_hidden(build_suite(assignment), assignment, 7)


def texts_in(suite):
    """List what the cases pass for the first parameter or, if that is a list, its items."""
    (exercise,) = suite.exercises
    assert exercise.error is None
    values = [next(iter(case.args.values())) for case in exercise.public + exercise.hidden]
    return [text for value in values for text in ([value] if isinstance(value, str) else value)]


LAPS = '''
def f(laps: str) -> int:
    """Add up the lengths of the ranges of laps.

    >>> f("2-5;9;11-12")
    7
    """
    return sum(int(part.split("-")[-1]) - int(part.split("-")[0]) + 1 for part in laps.split(";"))
'''
COMMANDS = '''
def f(lines: list[str]) -> int:
    """Run the commands on a counter.

    >>> f(["UP 3", "RESET", "UP 12"])
    12
    """
    count = 0
    for line in lines:
        words = line.split()
        if words[0] == "UP":
            count += int(words[1])
        elif words[0] == "DOWN":
            count -= int(words[1])
        elif words[0] == "RESET":
            count = 0
        elif words[0] == "DOUBLE":
            count *= 2
    return count
'''
SUM = '''
def f(formula: str) -> int:
    """Work out a formula from left to right.

    >>> f("2 + 3 * 4")
    20
    """
    words = formula.split()
    value = int(words[0])
    for sign, number in zip(words[1::2], map(int, words[2::2])):
        value = value + number if sign == "+" else value - number if sign == "-" else value * number
    return value
'''
TABLE = r'''
def f(table: str) -> int:
    r"""Add up the column "cost". The first line names the columns.

    >>> f("item,cost\ntea,3\nbun,2")
    5
    """
    header, *rows = [line.split(",") for line in table.splitlines()]
    return sum(int(row[header.index("cost")]) for row in rows)
'''
NOTE = '''
def f(line: str) -> int:
    """Return the weight of a parcel.

    >>> f("box:12")
    12
    """
    if line.startswith("#"):
        return 0
    name, weight = line.split(":")
    return int(weight)
'''
ROMAN = '''
def f(numeral: str) -> int:
    """Read a Roman numeral.

    >>> f("XIV")
    14
    """
    values = [{"I": 1, "V": 5, "X": 10, "L": 50, "C": 100, "D": 500, "M": 1000}[each] for each in numeral]
    return sum(-a if a < b else a for a, b in zip(values, values[1:] + [0]))
'''
TAGS = '''
def f(pair: str) -> str:
    """Return the name before the "=". A name may contain hyphens.

    >>> f("width=80")
    'width'
    """
    name, value = pair.split("=")
    return name
'''
WORD = '''
def f(word: str) -> str:
    """Put a hyphen after each vowel of a lower-case word.

    >>> f("banana")
    'ba-na-na-'
    """
    return "".join(letter + "-" if letter in "aeiou" else letter for letter in word)
'''
TIDY = '''
def f(text: str) -> int:
    """Measure the longest word. The words are separated by single spaces.

    >>> f("a long day")
    4
    """
    return max(map(len, text.split()))
'''


@pytest.mark.parametrize(
    ("function", "form", "variety"),
    [
        (LAPS, r"[1-9]\d*(-[1-9]\d*)?(;[1-9]\d*(-[1-9]\d*)?)*", [r"^\d+$", r";.*;.*;"]),
        (COMMANDS, r"(UP|DOWN) [1-9]\d*|RESET|DOUBLE", ["DOWN", "DOUBLE"]),
        (SUM, r"[1-9]\d*( [-+*] [1-9]\d*)*", [r"^\d+$", r"-.*\*"]),
        (TABLE, r"item,cost(\n[a-z]+,[1-9]\d*)+", [r"\n.*\n.*\n"]),
        (NOTE, r"#?[a-z]+:[1-9]\d*", ["#"]),
        (ROMAN, "M{0,3}(CM|CD|D?C{0,3})(XC|XL|L?X{0,3})(IX|IV|V?I{0,3})", ["CM", "XL", "VIII"]),
        (TAGS, r"[a-z]+(-[a-z]+)?=[1-9]\d*", ["-"]),
        (WORD, "[a-z]+", ["^.$", "[aeiou]{2}"]),
        (TIDY, r"\S+( \S+)*", [" .* "]),
    ],
    ids=["list", "commands", "formula", "table", "branch", "notation", "odd words", "word", "single spaces"],
)
def test_text_keeps_to_its_form_and_varies_within_it(tmp_path, function, form, variety):
    texts = texts_in(suite_of(tmp_path, function))
    assert [text for text in texts if not re.fullmatch(form, text)] == []
    assert len(set(texts)) > 30
    for pattern in variety:
        assert any(re.search(pattern, text) for text in texts), pattern


def one_liner(task, example, answer):
    """Write a function of `text` whose task has one example."""
    docstring = f'r"""{task}\n\n    >>> f({example!r}) is not None\n    True\n    """'
    return f"\ndef f(text: str) -> object:\n    {docstring}\n    return {answer}\n"


@pytest.mark.parametrize(
    ("task", "example", "answer", "wanted"),
    [
        ("Read M:SS or H:MM:SS.", "3:25", "[int(part) for part in text.split(':')]", r"\d+:\d\d:\d\d"),
        ("Read M:SS, H:MM:SS or D-H:MM:SS.", "2-1:03:25", "list(map(int, re.split('[-:]', text)))", r"\d+:\d\d"),
        ("Missing parts are 0.", "1.2.3", "[int(part) for part in text.split('.')]", r"\d+\.\d+"),
        ("There may be spaces around them.", "1,2", "[int(part) for part in text.split(',')]", r".*, .*"),
        ("The unit is optional.", "12:kg", "int(text.split(':')[0])", r"\d+"),
        ("The value may be empty.", "size=9", "text.split('=')[1]", r"\w+="),
        ("Give the domain.", "ann@example.com", "text.split('@')[1]", r"\w+@\w+\.\w+\.\w+"),
        ("Ignore trailing slashes in a path.", "/usr/bin", "text.rstrip('/').split('/')[-1]", r"(/\w+){3,}/"),
        ("Read the lines.", "tea=3", "dict(line.split('=') for line in text.splitlines())", r".+\n.+"),
        ("Count the empty fields.", "a,,b,", "text.split(',').count('')", r",.*\w"),
    ],
)
def test_text_has_the_variants_that_only_the_task_names(tmp_path, task, example, answer, wanted):
    texts = texts_in(suite_of(tmp_path, one_liner(task, example, answer)))
    assert any(re.fullmatch(wanted, text) for text in texts)


@pytest.mark.parametrize(
    ("pattern", "mark"),
    [(r"(?P<a>\d)-(?P=a)", "1-1"), (r"(?i)(?s)a-b.", "a-bc"), (r"((a{1,20}){1,20}){1,20}", "aa")],
)
def test_a_pattern_that_cannot_be_drawn_from_does_not_stop_the_suite(tmp_path, pattern, mark):
    function = one_liner("Find the marks.", f"see {mark} or {mark}", f"re.findall({pattern!r}, text)")
    assert len(set(texts_in(suite_of(tmp_path, function)))) > 30


def test_only_letters_holds_beside_a_rule_for_the_other_characters_of_a_phrase(tmp_path):
    function = '''
def f(hidden: str, phrase: str) -> str:
    """Show the letters of `hidden`, which holds only letters, as "_". Everything else stays.

    >>> f("ek", "free kick!")
    'fr__ _ic_!'
    """
    return "".join("_" if each in hidden else each for each in phrase)
'''
    assert "".join(texts_in(suite_of(tmp_path, function))).isalpha()


def test_ranges_rise_and_students_are_told_the_form(tmp_path):
    suite = suite_of(tmp_path, LAPS)
    ranges = re.findall(r"(\d+)-(\d+)", " ".join(texts_in(suite)))
    assert ranges and all(int(low) <= int(high) for low, high in ranges)
    assert "`laps` is a string in the same form as '2-5;9;11-12'" in " ".join(suite.exercises[0].notes)


@pytest.mark.parametrize(
    ("example", "parse"),
    [
        ("09:30", lambda text: datetime.datetime.strptime(text, "%H:%M")),
        ("9:30 PM", lambda text: datetime.datetime.strptime(text, "%I:%M %p")),
        ("2024-03-09", datetime.date.fromisoformat),
        ("25/12/2020", lambda text: datetime.datetime.strptime(text, "%d/%m/%Y")),
        ("10.0.4.1", ipaddress.ip_address),
    ],
)
def test_a_library_can_read_every_time_date_and_address(tmp_path, example, parse):
    function = f'''
def f(text: str) -> int:
    """Add up its numbers, and 12 more after "PM" but not after "AM".

    >>> f({example!r}) > 0
    True
    """
    return sum(map(int, re.findall("[0-9]+", text))) + (12 if text[-2:] in ("PM", "AM")[:1] else 0)
'''
    texts = texts_in(suite_of(tmp_path, function))
    assert len({parse(text) for text in texts}) > 30


def test_a_picture_is_a_rectangle_with_one_start(tmp_path):
    function = r'''
def f(maze: str) -> int:
    r"""Count the walls "#" in the row of the start "S".

    >>> f("..#\n#S.")
    1
    """
    return next(row for row in maze.split("\n") if "S" in row).count("#")
'''
    for text in texts_in(suite_of(tmp_path, function)):
        assert set(text) <= set(".#S\n") and text.count("S") == 1 and len(set(map(len, text.split()))) == 1


def test_a_pattern_in_requires_is_drawn_from_without_an_example(tmp_path):
    pattern = r"[A-F]{3}/\d\d(-[xyz])?"
    function = "\ndef f(code: str) -> int:\n    return int(code[4:6]) + len(code)"
    texts = texts_in(suite_of(tmp_path, function, f"@exercise(requires=lambda code: re.fullmatch({pattern!r}, code))"))
    assert len(set(texts)) > 30 and all(re.fullmatch(pattern, text) for text in texts)


def test_a_check_of_a_form_is_tested_on_near_misses(tmp_path):
    function = '''
def f(plate: str) -> bool:
    """Say whether a plate is valid: two capitals, a hyphen and three digits.

    >>> f("AB-123")
    True
    """
    return bool(re.fullmatch("[A-Z]{2}-[0-9]{3}", plate))
'''
    suite = suite_of(tmp_path, function)

    def status_with(pattern):
        return result_for(suite, lambda plate: bool(re.fullmatch(pattern, plate))).status

    assert status_with(r"[A-Z][A-Z]-\d\d\d") == "passed"
    for slip in r"[A-Z]{2}.\d{3}", r"[A-Z]{2}-\d{3,}", r"[A-Z]+-\d{3}", r"\w\w-\d{3}", r"[A-Z]{2}-?\d{3}", r"AB-\d{3}":
        assert status_with(slip) == "failed", slip


def test_prose_has_punctuation_and_blank_lines_where_the_task_has_a_rule_for_them(tmp_path):
    function = r'''
def f(text: str) -> list[int]:
    r"""Count the words of each line. Words are separated by whitespace.

    >>> f("one two\nthree")
    [2, 1]
    """
    return [len(line.split()) for line in text.split("\n")]
'''
    texts = texts_in(suite_of(tmp_path, function))
    for pattern in r"[a-z]['-][a-z]", r"\n +\n", "  ":
        assert any(re.search(pattern, text) for text in texts), pattern


@pytest.mark.parametrize(
    ("task", "example", "answer", "form", "wanted"),
    [
        (
            'Read a cue. The shift may be negative, as in "4x2-7".',
            "3x5+1",
            "[divmod(*map(int, text.partition('x')[2].split(sign))) for sign in '+-' if sign in text][0]",
            r"\d+x\d+[-+]\d+",
            "-",
        ),
        (
            'Read a weight, such as "2lb".',
            "5kg",
            "int(text[:-2]) * (2 if text[-2:] == 'kg' else 1)",
            r"\d+(kg|lb)",
            "lb",
        ),
        (
            'A height is always one of two forms, "5ft" or "5ft 3in".',
            "5ft 3in",
            "sum(int(part[:-2]) * {'ft': 12, 'in': 1}[part[-2:]] for part in text.split())",
            r"\d+\w\w( \d+\w\w)?",
            r"^\d+ft$",
        ),
        ("Read a room.", "B/101", "int(text.split('/')[1])", r"[A-Z]/\d+", "[2-9]"),
        ("Read a depth in ft.", "120ft", "int(text[:-2])", r"\d+ft", r"^\dft"),
        (
            "Read two digits of gate (or XX), then three or four digits of flight, then LH.",
            "07412LH",
            "[0 if text[:2] == 'XX' else int(text[:2]), int(text[2:-2])]",
            r"(XX|\d\d)\d{3,4}LH",
            r"XX\d{4}",
        ),
        (
            "List the notes of a tune.",
            "DoMiDo",
            "[note for note in ('Do', 'Re', 'Mi', 'Sol') if note in text]",
            "(Do|Re|Mi|Sol)+",
            "ReSol",
        ),
        ("A title has at least two words.", "Bleak House", "text.split()[-1]", r" *\w\S*( +\w\S*)+ *", r"\w \w+ \w"),
        ('Find the "*". Any other character is a gap.', "..*.", "text.find('*')", ".*", r"^ .*\*"),
    ],
    ids=[
        "sign",
        "quoted unit",
        "listed forms",
        "no bits",
        "fixed unit",
        "widths",
        "keywords in a row",
        "count of words",
        "other characters",
    ],
)
def test_text_keeps_to_what_the_task_says_of_its_parts(tmp_path, task, example, answer, form, wanted):
    texts = texts_in(suite_of(tmp_path, one_liner(task, example, answer)))
    assert [text for text in texts if not re.fullmatch(form, text)] == []
    assert any(re.search(wanted, text) for text in texts)


def test_a_count_of_words_in_a_condition_is_no_promise(tmp_path):
    function = one_liner("Say if it has at least two words.", "Bleak House", "str(len(text.split()) > 1)")
    assert any(len(text.split()) == 1 for text in texts_in(suite_of(tmp_path, function)))


CHECK = r'''
def _is_route(text):
    """It is stops with ">" between them. A stop is a word, or anything in square brackets."""
    stop = r"(?:[a-z]+|\[[^]]*\])"
    return re.fullmatch(f"{stop}(?:>{stop})*", text) is not None
'''


def test_a_requires_that_checks_the_form_decides_what_is_meant(tmp_path):
    function = one_liner("Cut up a route.", "ely>[kings lynn]", "text.split('>')") + CHECK
    texts = texts_in(suite_of(tmp_path, function, "@exercise(requires=lambda text: _is_route(text))"))
    for pattern in r"\[\]", r"\[[^]]*>", r"^\[.*>.*>.*>":
        assert any(re.search(pattern, text) for text in texts), pattern


@pytest.mark.parametrize(
    "condition", ["len(text) < 30", "text.count('-') == 1", "all(map(int, re.split('[-;]', text)))"]
)
def test_a_requires_that_checks_less_leaves_the_form_of_the_examples(tmp_path, condition):
    function = one_liner("Cut up the laps.", "2-5;9", "[part.split('-') for part in text.split(';')]")
    texts = texts_in(suite_of(tmp_path, function, f"@exercise(requires=lambda text: {condition})"))
    assert [text for text in texts if not re.fullmatch(r"\d+(-\d+)?(;\d+(-\d+)?)*", text)] == []


@pytest.mark.parametrize(
    ("task", "test", "decorator", "has_accents"),
    [
        ("Keep the letters a-z, and drop every other character.", "'a' <= each <= 'z'", "@exercise", True),
        ("Keep the letters a-z, and drop every other character.", "each.islower()", "@exercise", False),
        ("Keep the letters, and drop every other character.", "'a' <= each <= 'z'", "@exercise", False),
        (
            "Keep a-z, and no other characters.",
            "'a' <= each <= 'z'",
            "@exercise(requires=lambda text: text.isascii())",
            False,
        ),
    ],
)
def test_an_accent_is_drawn_only_where_the_task_settles_it(tmp_path, task, test, decorator, has_accents):
    suite = suite_of(tmp_path, one_liner(task, "so, far", f"[each for each in text if {test}]"), decorator)
    assert ("é" in "".join(texts_in(suite))) == ("é" in " ".join(suite.exercises[0].notes)) == has_accents


@pytest.mark.parametrize(
    ("task", "is_closed"),
    [
        ("Flip the strand. It has only the letters A, C, G and U, in capitals.", True),
        ("Flip a strand that is made of capital letters 'A', 'C', 'G' or 'U'.", True),
        ("Flip the strand. It has only the letters A, C, G and U, or other capital letters.", False),
    ],
)
def test_text_keeps_to_the_characters_that_the_task_lists(tmp_path, task, is_closed):
    characters = set("".join(texts_in(suite_of(tmp_path, one_liner(task, "GAG", "text[::-1]")))))
    assert characters == set("ACGU") if is_closed else characters > set("ACGU")
