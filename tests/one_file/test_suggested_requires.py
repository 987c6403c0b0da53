"""The `requires` that `grade` suggests, when a class fails only on inputs that the task may never have meant."""

import re

from support import bellmark, write

SOLUTIONS = '''from bellmark import exercise
@exercise()
def initials(name: str) -> str:
    """Give the first letter of each word.

    >>> initials("ada king")
    'ak'
    """
    return "".join(word[0] for word in name.split())
@exercise()
def largest(items: list[int], k: int) -> list[int]:
    return sorted(items, reverse=True)[:k]
'''
STUDENT = """def initials(name):
    return "".join(word[0] for word in name.split(" ")) if name else ""
def largest(items, k):
    ordered = sorted(items)
    return [ordered.pop() for _ in range(k)]
"""


def test_the_suggested_lines_work_when_pasted(tmp_path):
    write(tmp_path, {"hw.py": SOLUTIONS, "class/a/hw.py": STUDENT, "class/b/hw.py": STUDENT})
    grade = "grade", "class", "--out", "marks", "--assignment", "hw.py", "--marks-only"

    said = bellmark(*grade, cwd=tmp_path, code=0).stdout
    assert said.count("0/2") == 2
    mended = SOLUTIONS
    for name, line in re.findall(r"2 students fail (\w+) .*: (requires=.*)", said):
        mended = mended.replace(f"()\ndef {name}", f"({line})\ndef {name}")
    write(tmp_path, {"hw.py": mended})

    assert bellmark(*grade, cwd=tmp_path, code=0).stdout.count("2/2") == 2
