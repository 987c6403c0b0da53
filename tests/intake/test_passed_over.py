"""What may be the answer is graded or goes to a person. Wrong and unstarted work is marked without one."""

import html
import io
import json
import sys
import tarfile
import zlib

import pytest

from bellmark.exercise.cache import public_suite
from bellmark.exercise.choice import Choice
from bellmark.intake.work import read_work
from bellmark.marking.engine import mark
from bellmark.sandbox.box import Sandbox
from downloads import notebook, write, zipped
from support import ALPHA, Q_BODY, Q_HEAD, quick_assignment

FILE = "q_learning.py"
HEAD = "def alpha_schedule(visits):\n"
STUB = HEAD + '    """To do."""\n    raise NotImplementedError\n'
WRONG = HEAD + "    return 1 / (2 + visits)\n"
USES_ONE = HEAD + "    return ONE / (1 + visits)\n"
# The other exercise is done, so that the student has plainly worked in the code.
OTHER = Q_HEAD + Q_BODY
HANG = "import time\n" + "time.sleep(60)\n" * 3
PDF = b"%PDF-1.4\n%%EOF\n"


def with_text_cell(text, *code, kind="markdown"):
    book = json.loads(notebook(*code))
    book["cells"].append({"cell_type": kind, "metadata": {}, "source": text})
    return json.dumps(book)


def page(code):
    spans = html.escape(code).replace("def ", '<span class="k">def</span> ')
    return f"<!DOCTYPE html><div>In&nbsp;[1]:</div><div><pre><span></span>{spans}</pre></div><p>Done.</p>"


def word_file(code):
    lines = (f"<w:p><w:r><w:t>{line.strip()}</w:t></w:r></w:p>" for line in code.split("\n"))
    return zipped({"word/document.xml": "".join(lines)})


def printed(code):
    lines = (line.replace("(", r"\(").replace(")", r"\)") for line in code.split("\n"))
    content = "BT /F1 10 Tf " + " T* ".join(f"({line}) Tj" for line in lines) + " ET"
    return b"%PDF-1.4\n4 0 obj\n<< /Filter /FlateDecode >>\nstream\n" + zlib.compress(content.encode()) + b"\nendstream"


def cell_magic(magic, code, argument=""):
    return f"get_ipython().run_cell_magic({magic!r}, {argument!r}, {code!r})\n"


def colab_cell(magic, code):
    lines = "".join(f"# {line}\n" for line in [magic, *code.split("\n")])
    return f"# Commented out IPython magic to ensure Python compatibility.\n{lines}\n"


def tarred(name, text):
    buffer, member = io.BytesIO(), tarfile.TarInfo(name)
    member.size = len(text)
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        archive.addfile(member, io.BytesIO(text.encode()))
    return buffer.getvalue()


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    """The result of alpha_schedule for some files."""
    assignment = quick_assignment(tmp_path_factory.mktemp("course"), seconds=0.5)
    suite = public_suite(Choice(assignment.name, assignment))
    with Sandbox(suite.packages) as sandbox:

        def result(files):
            work = read_work(write(tmp_path_factory.mktemp("work"), files), suite.wanted, "s001")
            return mark(suite, work, sandbox).exercises[1]

        yield result


RIGHT = {
    "above a copy of the stub": {FILE: ALPHA + STUB},
    "above a copy that only passes": {FILE: ALPHA + HEAD + "    pass\n"},
    "above the stub's cell": {FILE: STUB, "hw.ipynb": notebook(ALPHA, STUB)},
    "above a copy that returns None": {FILE: ALPHA + HEAD + "    return None\n"},
    "helper above its stub": {
        FILE: f"def one(): return 1\ndef one(): raise NotImplementedError\n{HEAD}    return one() / (1 + visits)\n"
    },
    "exported cell magic": {FILE: STUB, "hw.py": cell_magic("time", "!ls\n" + ALPHA)},
    "exported cell magic that hangs": {FILE: cell_magic("capture", ALPHA + "while True: pass\n")},
    "exported line magic": {FILE: "get_ipython().run_line_magic('time', 'ONE = 1')\n" + USES_ONE},
    "exported by old IPython": {FILE: "get_ipython().magic(u'pylab inline')\nONE = exp(0)\n" + USES_ONE},
    "exported by Colab": {FILE: colab_cell("%%time", ALPHA)},
    "pylab": {"hw.ipynb": notebook("%pylab inline", "ONE = max(np.exp(0), sqrt(0))", USES_ONE)},
    "constant before slow lines": {FILE: "import numpy as np\nONE = np.float64(1)\n" + USES_ONE + HANG},
    "table in a module of slow lines": {
        FILE: f"import mine\n{HEAD}    return mine.TABLE[0] / (1 + visits)\n",
        "mine.py": "TABLE = list()\ndef fill(): TABLE.append(1)\nfill()\n" + HANG,
    },
    "below many broken lines": {FILE: "%pwd\n" * 150 + ALPHA},
    "zip under another name": {"handin.c": zipped({FILE: ALPHA})},
    "zip named as a script": {"handin.py": zipped({FILE: ALPHA})},
    "zip named as a report": {FILE: STUB, "hw.pdf": zipped({FILE: ALPHA})},
    "tar under another name": {"handin.c": tarred(FILE, ALPHA)},
    "script under another name": {"handin.c": ALPHA},
    "notebook under another name": {"handin.c": notebook(ALPHA)},
}


@pytest.mark.parametrize("files", RIGHT.values(), ids=RIGHT)
def test_right_work_passes(marked, files):
    result = marked(files)
    assert result.status == "passed", result.feedback


# The work, and words of the reason.
DOUBTFUL = {
    "web page": ({FILE: OTHER + STUB, "core.html": page(ALPHA)}, "core.html"),
    "web page with a later version": ({FILE: WRONG, "core.html": page(ALPHA)}, "core.html"),
    "link instead of work": ({FILE: STUB, "text.html": "<a href='https://example.org'>Here</a>"}, "text.html"),
    "PDF as the only work": ({FILE: STUB, "hw1.pdf": PDF}, "hw1.pdf"),
    "PDF named as code": ({FILE: OTHER + STUB, "solution.pdf": PDF}, "solution.pdf"),
    "PDF that shows the code": ({FILE: OTHER + STUB, "report.pdf": printed(ALPHA)}, "report.pdf"),
    "screenshot": ({FILE: STUB, "Screenshot 1.png": b"\x89PNG"}, "Screenshot"),
    "Word file": ({FILE: OTHER + STUB, "report.docx": word_file(ALPHA)}, "report.docx"),
    "Markdown file": ({FILE: OTHER + STUB, "answers.md": f"Mine:\n```python\n{ALPHA}```\n"}, "answers.md"),
    "editor's backup": ({FILE: STUB, "q_learning.py.bak": ALPHA}, ".bak"),
    "Markdown cell": ({"hw.ipynb": with_text_cell(ALPHA, OTHER, STUB)}, "hw.ipynb, cell 3"),
    "raw cell": ({"hw.ipynb": with_text_cell(ALPHA, OTHER, kind="raw")}, "hw.ipynb, cell 2"),
    "cell of another interpreter": ({"hw.ipynb": notebook("%%script python\n" + ALPHA)}, "cell 1"),
    "exported writefile": ({"hw.py": cell_magic("writefile", ALPHA, FILE)}, "hw.py has code"),
    "writefile exported by Colab": ({"hw.py": colab_cell(f"%%writefile {FILE}", ALPHA)}, "hw.py has code"),
    "earlier definition": ({FILE: ALPHA + WRONG}, "replaced at q_learning.py:3"),
    "earlier helper": (
        {FILE: f"def one(): return 1\n{HEAD}    return one() / (1 + visits)\ndef one(): return 2\n"},
        "one is defined",
    ),
    "name used again": ({"hw.ipynb": notebook(ALPHA, "alpha_schedule = 0.5")}, "replaced at hw.ipynb, cell 2"),
    "stub imported later": (
        {FILE: STUB, "a.ipynb": notebook(ALPHA, "from q_learning import alpha_schedule")},
        "replaced",
    ),
    "stubs imported later": ({FILE: STUB, "a.ipynb": notebook(ALPHA, "from q_learning import *")}, "replaced"),
    "cell that was broken later": ({"a.ipynb": notebook(WRONG, ALPHA + "print(alpha_schedule(")}, "a.ipynb, cell 2"),
    "rival file": ({FILE: WRONG, "final.py": ALPHA}, "another may be in final.py"),
    "slow constant": ({FILE: "import time\nONE = time.sleep(60) or 1\n" + USES_ONE}, "needs q_learning.py:2"),
    "constant that is typed in": ({FILE: "ONE = int(input())\n" + USES_ONE}, "needs q_learning.py:1"),
    "awaited constant": ({"a.ipynb": notebook("async def f(): return 1", "ONE = await f()", USES_ONE)}, "cell 2"),
    "cells out of order": ({"a.ipynb": notebook("ONE = np.exp(0)", "import numpy as np", USES_ONE)}, "top to bottom"),
    "main guard": ({FILE: USES_ONE + "if __name__ == '__main__':\n    ONE = 1\n"}, "__main__"),
    "run magic": ({"a.ipynb": notebook("%run mine.py", USES_ONE), "mine.py": "ONE = 1"}, "%run"),
}
NEWER = {
    "quotes in an f-string": HEAD + '    d = {"n": 1}\n    print(f"{d["n"]:>{3}}")\n    return 1 / (1 + visits)\n',
    "backslash in an f-string": HEAD + "    print(f'{\"\\n\".join([])}')\n    return 1 / (1 + visits)\n",
    "type parameter": ALPHA.replace("(visits)", "[T: (int, float)](visits: T)"),
    "type alias": "type Count = int\n" + ALPHA.replace("1 / ", "Count.__value__(1) / "),
}
if sys.version_info < (3, 12):
    DOUBTFUL |= {name: ({FILE: code}, "later Python") for name, code in NEWER.items()}
    QUOTES = NEWER["quotes in an f-string"]
    DOUBTFUL["newer cell below a draft"] = {"a.ipynb": notebook(WRONG, "%pwd\n" + QUOTES)}, "later Python"
    DOUBTFUL["newer helper"] = {FILE: "from mine import alpha_schedule\n", "mine.py": QUOTES}, "later Python"
if sys.version_info < (3, 14):
    EXCEPT = HEAD + "    try: return 1 / (1 + visits)\n    except KeyError, OSError: pass\n"
    DOUBTFUL["exceptions without brackets"] = {FILE: EXCEPT}, "later Python"


@pytest.mark.parametrize(("files", "reason"), DOUBTFUL.values(), ids=DOUBTFUL)
def test_what_may_be_the_answer_goes_to_a_person(marked, files, reason):
    result = marked(files)
    assert (result.status, result.score) == ("needs_review", None), result.feedback
    assert reason in result.feedback


PLAIN = {
    "stub": ({FILE: STUB + STUB, "notes.txt": "alpha_schedule is hard"}, "not_started"),
    "stub beside a report": ({FILE: OTHER + STUB, "report.pdf": PDF, "figure.png": b"\x89PNG"}, "not_started"),
    "stub beside its export": ({FILE: STUB, "core.html": page(STUB)}, "not_started"),
    "stub beside its print": ({FILE: OTHER + STUB, "hw.pdf": printed(STUB + OTHER)}, "not_started"),
    "stub beside a print of the notebook": ({"code.ipynb": notebook(OTHER, STUB), "code.pdf": PDF}, "not_started"),
    "stub below its task": ({"a.ipynb": with_text_cell(f"Write\n\n    {HEAD}\nIt returns.", STUB)}, "not_started"),
    "wrong beside its export": ({FILE: WRONG, "core.html": page(WRONG), "solution.pdf": PDF}, "failed"),
    "wrong and imported": ({FILE: "from mine import alpha_schedule\n", "mine.py": WRONG}, "failed"),
    "wrong below a stub that returns": ({FILE: HEAD + "    return 0.0\n" + WRONG}, "failed"),
    "wrong below an example": ({"a.ipynb": with_text_cell(f"Like this:\n```\n{USES_ONE}```", WRONG)}, "failed"),
    "wrong twice": ({FILE: WRONG + WRONG + STUB}, "failed"),
    "wrong and wrapped": (
        {FILE: f"import functools\n{WRONG}alpha_schedule = functools.cache(alpha_schedule)"},
        "failed",
    ),
    "wrong above a slow trial": ({FILE: WRONG + "for visits in iter(int, 1): alpha_schedule(visits)\n"}, "failed"),
    "wrong above a newer line": ({FILE: WRONG + 'print(f"{"a"}")\n'}, "failed"),
    "wrong above a prompt": ({FILE: WRONG + "visits = int(input())\n"}, "failed"),
    "missing colon": ({FILE: ALPHA.replace(":", "")}, "crashed"),
    "broken f-string": ({FILE: HEAD + '    print(f"{visits +}", f"{visits")\n'}, "crashed"),
    "quotes in a plain string": ({FILE: HEAD + '    print("{d["n"]}")\n'}, "crashed"),
    "constant that raises": ({FILE: "ONE = 1 / 0\n" + USES_ONE}, "crashed"),
    "undefined name": ({"a.ipynb": notebook("%pwd", USES_ONE)}, "crashed"),
}


@pytest.mark.fast
@pytest.mark.parametrize(("files", "status"), PLAIN.values(), ids=PLAIN)
def test_wrong_or_unstarted_work_is_marked(marked, files, status):
    result = marked(files)
    assert result.status == status, result.feedback
