"""The report of a really graded class, opened from the disk in Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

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
    bellmark("grade", root / "class", "--out", root / "out", *options, code=0)
    bellmark("override", root / "out", "s10", "q_update", 9.5, "--reason", "Unlike twin3, came to ask", code=0)
    bellmark("report", root / "out", code=0)
    return root / "out"


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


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
    expect(page.locator("pre")).to_contain_text(MARKUP)
    assert not page.locator("img").count()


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
