import base64
import json
import shutil

import pytest
from playwright.sync_api import expect

from classroom import RIGHT, SIGNED, Classroom
from serving import chromium, serving
from support import write

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
# Each of these would open a dialog, or ask this server for a page that no test visits.
MARKUP = "</textarea></script><img src=/unasked onerror=alert(1)><script>alert(2)</script>{{7*7}}"
SVG = '<svg xmlns="http://www.w3.org/2000/svg" onload="alert(3)" width="9" height="9"><script>alert(4)</script></svg>'
MARKDOWN = (
    f"## essay\n\nIt is **stable** when $\\frac{{a}}{{b}} < 1$.\n\n{MARKUP}\n\n[link](javascript:alert(5)) "
    f"![far](/unasked) <iframe src=/unasked></iframe><form action=/marks><button>Go</button></form>"
    f"<style>body{{display:none}}</style> $\\href{{javascript:alert(6)}}{{x}} \\text{{<img src=/unasked>}}$"
)
OUTPUTS = [
    {"image/png": PIXEL},
    {"image/svg+xml": SVG},
    {"text/html": f"<table><tr><td>a frame</td></tr></table>{MARKUP}{SVG}"},
    {"application/javascript": "alert(7)", "text/plain": MARKUP},
]
NOTEBOOK = {
    "cells": [
        {"cell_type": "markdown", "source": MARKDOWN},
        {"cell_type": "code", "source": f"# {MARKUP}\n", "outputs": [{"data": data} for data in OUTPUTS]},
        {"cell_type": "code", "source": "", "outputs": 7},
    ]
}


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        # A page may wait for a class to be graded.
        expect.set_options(timeout=60_000)
        yield browser
        expect.set_options(timeout=None)


@pytest.fixture(scope="session")
def first_grading(tmp_path_factory):
    room = Classroom(tmp_path_factory.mktemp("served"))
    room.hand_in({"ann": RIGHT, "bob": f"{SIGNED}# {MARKUP}\n", "cat": SIGNED})
    written = {"ann/report.ipynb": json.dumps(NOTEBOOK), "bob/page.html": MARKUP, "bob/drawing.svg": SVG}
    written |= {"cat/answers.md": "See ![it](plot.png)", "cat/plot.png": base64.b64decode(PIXEL)}
    write(room.root / "class", written | {"cat/scan.pdf": "%PDF-1.4", "cat/essay.txt": bytes(range(256))})
    write(room.root, {"roster.csv": f"id,name,section\nann,Ann Ash,A\nbob,{MARKUP},B\ncat,Cat Cole,B\n"})
    room.grade("--roster", "roster.csv")
    room.run("policy", "out", "--by-hand", "essay", "10")
    return room


@pytest.fixture
def server(first_grading, room):
    """Serves a class in which ann has 10, bob and cat have 7, and everyone's essay is still to be marked."""
    shutil.copytree(first_grading.root, room.root, dirs_exist_ok=True)
    with serving("out", cwd=room.root) as server:
        yield server
