"""The manual's own code runs as it stands, and its links lead somewhere."""

import json
import re
import shlex
from urllib.parse import unquote

import pytest

from support import ROOT, bellmark, q_learning_file, write

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def blocks(heading):
    """Each fenced block of a section of the authors' page: the prose before it, its language and its text."""
    page = (ROOT / "docs/writing-exercises.md").read_text(encoding="utf-8")
    parts = FENCED.split(page.split(f"\n## {heading}\n")[1].split("\n## ")[0])
    return zip(parts[0::3], parts[1::3], parts[2::3], strict=False)


def results(marks):
    return {result["name"]: result for result in json.loads((marks / "results/s001.json").read_text())["exercises"]}


def test_the_tutorial_ends_with_a_graded_class(tmp_path):
    for prose, language, text in blocks("Tutorial"):
        if language == "console":
            for line in re.findall(r"^\$ (.*)", text, re.MULTILINE):
                program, *arguments = shlex.split(line)
                assert program == "bellmark"
                bellmark(*arguments, cwd=tmp_path, code=0)
        else:
            file = tmp_path / re.findall(r"`(\S+\.(?:py|yaml))`", prose)[-1]
            file.write_text(file.read_text(encoding="utf-8") + text, encoding="utf-8")

    marks = {name: (result["status"], result["score"]) for name, result in results(tmp_path / "marks").items()}
    assert marks == {"median": ("not_started", 0), "variance": ("not_started", 0)}
    assert "def variance" in (tmp_path / "handout/averages.py").read_text()


def test_the_private_variant_adds_its_cases_to_a_built_in_exercise(tmp_path):
    [(_, _, code)] = blocks("Keeping your own variants private")
    listed = "plugins: [private]\nexercises: [alpha_schedule]\n"
    write(tmp_path, {"private/plugin.py": code, "ours.yaml": listed, "class/s001/q_learning.py": q_learning_file()})

    bellmark("grade", "class", "--out", "marks", "--assignment", "ours.yaml", cwd=tmp_path, code=0)

    result = results(tmp_path / "marks")["alpha_schedule"]
    assert result["status"] == "passed"
    assert result["groups"]["many visits"]


def prose_of(page):
    return FENCED.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    """The names that GitHub gives to a page's headings."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.strip().lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_relative_links_lead_to_a_file_and_a_heading(page):
    without_code = re.sub(r"`[^`\n]*`", "", prose_of(page))
    broken = []
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)", without_code):
        path, _, anchor = unquote(link).partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and target.suffix == ".md" and anchor not in anchors(target)):
            broken.append(link)
    assert not broken
