"""The report of a really graded class, opened from the disk in Chromium."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from bellmark.gradebook.marks import read_marks
from bellmark.reports.html import search
from serving import chromium
from support import IGNORES_DONE, Q_BODY, bellmark, q_learning_file, quick_assignment, write

MARKUP = "</script></pre><img src=x onerror=alert(1)>{{7*7}}"
ODD = "李 #1 %41 <b>"
BODIES = {
    "s1": Q_BODY,
    "s2": IGNORES_DONE,
    "s10": IGNORES_DONE,
    **{f"twin{n}": f"    return reward + 123  # {n}\n" for n in range(5)},
    ODD: f"    raise ValueError({MARKUP!r})\n",
}


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    root = tmp_path_factory.mktemp("report")
    write(root / "class", {f"{id_}/q_learning.py": q_learning_file(body) for id_, body in BODIES.items()})
    write(root / "class", {"scan/a.pdf": "%PDF-"})
    names = dict.fromkeys([*BODIES, "scan", "absent"], "") | {"s1": "Zoë Ash", ODD: MARKUP}
    write(root, {"roster.csv": "id,name\n" + "".join(f"{id_},{name}\n" for id_, name in names.items())})
    options = "--assignment", quick_assignment(root), "--roster", root / "roster.csv", "--seed", 987654321
    bellmark("grade", root / "class", "--out", root / "out", *options, "--marks-only", code=0)
    bellmark("override", root / "out", "s10", "q_update", 9.5, "--reason", "Unlike twin3, came to ask", code=0)
    bellmark("report", root / "out", code=0)
    return root / "out"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, out):
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.url.endswith(".html") or faults.append(request.url))
    page.goto((out / "report/index.html").as_uri())
    yield page
    page.close()
    assert not faults


def test_the_front_page_says_what_to_teach_and_whom_to_look_at(page):
    figures = page.locator(".figures dd").all_inner_texts()
    assert figures[:2] + figures[3:] == ["10 of 11", "10 of 20", "1", "1"]
    assert sum(int(n or 0) for n in page.locator(".spread b").all_inner_texts()) == 9
    expect(page.locator("#mistakes .item").first).to_contain_text("2 students")
    expect(page.locator("#attention a")).to_have_text(["scan"])
    expect(page.locator("#unrecognised .item b")).to_have_text(["5 students", "1 student"])
    page.get_by_text("all 5").click()
    expect(page.locator("#rows a")).to_have_text([f"twin{n}" for n in range(5)])


def test_searching_sorting_and_opening_a_student_by_keyboard(page):
    page.keyboard.press("/")
    page.keyboard.type("q_update:ignores")
    expect(page.locator("#rows a")).to_have_count(2)
    for keys in "Tab", "Enter":
        page.keyboard.press(keys)
    expect(page.locator("#rows a")).to_have_text(["s2", "s10"])
    page.keyboard.press("Enter")
    expect(page.locator("#rows a")).to_have_text(["s10", "s2"])
    page.keyboard.press("/")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("s10")
    expect(page.locator("main")).to_contain_text("came to ask")
    expect(page.locator(".source")).to_contain_text(IGNORES_DONE.strip())


def test_totals_sort_as_numbers_and_names_are_found_without_accents(page):
    page.get_by_role("button", name="Total").click()
    totals = page.locator("#rows td:nth-child(3)").all_inner_texts()
    assert totals[:2] + totals[-2:] == ["review", "0", "19.5", "20"]
    page.get_by_role("searchbox").fill("zoe")
    expect(page.locator("#rows a")).to_have_text(["s1"])


def test_students_text_stays_text(page, out):
    expect(page.locator("#rows")).to_contain_text(MARKUP)
    assert not page.locator("img").count()
    page.locator("#rows").get_by_text(ODD).click()
    page.get_by_role("link", name="q_learning.py, line").click()
    expect(page.locator(":target")).to_contain_text(MARKUP)
    assert not page.locator("img").count()
    page.goto(next((out / "feedback").glob("李*")).as_uri())
    expect(page.locator("h1")).to_have_text(MARKUP)
    expect(page.locator(".told").first).to_contain_text(MARKUP)
    assert not page.locator("img").count()


@pytest.mark.fast
def test_a_students_page_stands_alone_with_nothing_of_staff_or_others(out):
    assert len(list((out / "feedback").iterdir())) == 11
    text = (out / "feedback/s10.html").read_text()
    assert "9.5 of 10, set by staff" in text
    for secret in "twin", "came to ask", "Zoë", "987654321", "<a ", "<script":
        assert secret not in text
    assert "No total yet" in (out / "feedback/scan.html").read_text()


def test_a_new_report_removes_only_its_own_old_pages(out, tmp_path):
    copy = shutil.copytree(out, tmp_path / "out")
    write(copy / "feedback", {"gone.html": (out / "feedback/s1.html").read_text(), "letter.html": "Dear class"})
    bellmark("report", copy, code=0)
    assert not (copy / "feedback/gone.html").exists()
    assert (copy / "feedback/letter.html").exists()


def test_a_folder_without_a_gradebook(tmp_path):
    assert "gradebook" in bellmark("report", tmp_path, code=2).stderr
    assert not list(tmp_path.iterdir())


def test_a_long_table_comes_in_pages_and_is_searched_whole(page, tmp_path):
    write(tmp_path, {"class/s1/q_learning.py": q_learning_file(), "ids.txt": "\n".join(f"s{n}" for n in range(1300))})
    options = "--assignment", quick_assignment(tmp_path), "--roster", tmp_path / "ids.txt"
    bellmark("grade", tmp_path / "class", "--out", tmp_path / "out", *options, code=0)
    bellmark("report", tmp_path / "out", code=0)
    page.goto((tmp_path / "out/report/index.html").as_uri())
    expect(page.locator("#count")).to_have_text("1200 of 1300 shown")
    page.locator("#more").click()
    expect(page.locator("#rows a").nth(1200)).to_be_focused()
    page.locator("#search").fill("is:missing")
    expect(page.locator("#count")).to_have_text("1200 of 1299 shown")


NAMES = ["Sam Park", "Ed Søren", "Al Strauß", "Pat O’Neil", "Chloé Ito"]
SEARCHES = {"Sam": 0, "Ed": 1, "Al": 2, "soren": 1, "STRAUSS": 2, "O'Neil": 3, "o’neil": 3, "Ito, Chloé": 4, "u4@ex": 4}


@pytest.fixture(scope="module")
def named(tmp_path_factory):
    """s0 is a day late, s1 has a damaged zip, s2 and s3 ignore `done`, and s4 handed in nothing."""
    root = tmp_path_factory.mktemp("named")
    works = {"s0": q_learning_file(), "s2": q_learning_file(IGNORES_DONE), "s3": q_learning_file(IGNORES_DONE)}
    write(root / "class", {f"{id_}/q_learning.py": text for id_, text in works.items()} | {"s1/hw.zip": "PK\3\4"})
    times = ["2027-02-04 09:30", *["2027-02-03 10:00"] * 3, ""]
    rows = "".join(f"s{n},{name},u{n}@example.edu,{'AB'[n % 2]},{times[n]}\n" for n, name in enumerate(NAMES))
    write(root, {"roster.csv": f"id,name,email,section,submitted\n{rows}"})
    options = "--assignment", quick_assignment(root), "--roster", root / "roster.csv"
    bellmark("grade", root / "class", "--out", root / "out", *options, code=0)
    bellmark("policy", root / "out", "--deadline", "2027-02-03 23:59 UTC", "--late-penalty", 10, code=0)
    bellmark("override", root / "out", "s2", "q_update", 10, "--reason", "a typo", code=0)
    bellmark("report", root / "out", code=0)
    return root / "out"


def test_a_name_finds_that_student_and_no_other(page, named):
    page.goto((named / "report/index.html").as_uri())
    terms = [search.terms_of(student) for student in read_marks(named).students]
    for query, at in SEARCHES.items():
        page.get_by_role("searchbox").fill(query)
        expect(page.locator("#rows a")).to_have_text([f"s{at}"])
        assert search.matching(query, terms) == [at], "The workbench finds others."


def test_the_filter_outlasts_a_reload_and_next_follows_it(page, named):
    page.goto((named / "report/index.html").as_uri())
    page.get_by_label("Section").select_option("A")
    page.get_by_role("button", name="Total").click()
    page.reload()
    expect(page.locator("#rows a")).to_have_text(["s4", "s0", "s2"])
    page.locator("#rows a").nth(1).click()
    page.get_by_role("link", name="Next").click()
    expect(page.locator("h1")).to_have_text("Al Strauß")
    expect(page.get_by_role("link", name="Next")).to_have_count(0)
    page.get_by_role("link", name="The class").click()
    expect(page.locator("#rows a")).to_have_text(["s4", "s0", "s2"])


def test_staff_see_names_next_steps_and_rows_that_add_up(page, named):
    page.goto((named / "report/index.html").as_uri())
    expect(page.locator("#attention")).to_contain_text(
        re.compile("Ed Søren.*hw.zip is damaged.*bellmark override", re.S)
    )
    expect(page.locator("#missing")).to_contain_text("Chloé Ito")
    assert page.locator("#rows tr").first.locator("td").all_inner_texts()[1:] == ["A", "18", "10", "10", "−2 (1 d)"]


def test_a_student_is_told_why_on_a_phone(page, named):
    def read(student):
        page.goto((named / "feedback" / f"{student}.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        return page.locator("main").inner_text()

    page.set_viewport_size({"width": 360, "height": 640})
    assert all(part in read("s0") for part in ("3 Feb 2027, 23:59", "4 Feb 2027, 09:30", "20 less a penalty of 10%"))
    assert "hw.zip is damaged" in read("s1")
    assert "failed ·" not in read("s2") and "automatic one, which was 7.5 (failed)" in read("s2")
    read("s3")
    expect(page.get_by_text("there is no future to add")).to_be_in_viewport()
