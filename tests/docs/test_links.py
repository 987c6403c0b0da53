"""The manual's links lead somewhere, and every page can be reached from the README."""

import re
from urllib.parse import unquote

import pytest

from docs.pages import PAGES, prose, spans
from support import ROOT

pytestmark = pytest.mark.fast


def anchors(page):
    """Return the anchors that GitHub gives to a page's headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.strip().lower()).replace(" ", "-") for heading in headings}


def links(page):
    """Yield the file and the anchor of each relative link."""
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)", re.sub(r"`[^`]*`", "", prose(page))):
        path, _, anchor = unquote(link).partition("#")
        yield ((ROOT / page).parent / path if path else ROOT / page).resolve(), anchor


@pytest.mark.parametrize("page", PAGES)
def test_relative_links_lead_to_a_file_and_a_heading(page):
    for target, anchor in links(page):
        assert target.exists()
        assert not anchor or target.suffix != ".md" or anchor in anchors(target)


@pytest.mark.parametrize("page", PAGES)
def test_the_repositorys_files_that_a_page_names_exist(page):
    for span in spans(prose(page)):
        for path in re.findall(r"(?<!\S)(?:tests|benchmarks|examples|framework|container|\.ci)/[\w./-]+", span):
            assert (ROOT / path).exists()


def test_every_page_is_within_two_links_of_the_readme():
    near = {target for target, _ in links("README.md") if target.suffix == ".md"}
    reached = near | {target for page in near for target, _ in links(page)}
    assert not {(ROOT / page).resolve() for page in PAGES[1:]} - reached
