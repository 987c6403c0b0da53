"""A TA's evening in Chromium, from a messy download to the upload, with no command but `serve`."""

import csv
import io
import re
import zipfile

import openpyxl
from playwright.sync_api import expect

from classroom import DOUBLE, RIGHT, SIGNED, SIZE
from downloads import zipped
from serving import downloaded, serving, visiting
from support import write

DOWNLOAD = {
    "ashann_501_9010_sums.py": RIGHT,
    "ashann_501_9011_answers.md": "It halves, as $x/2$ shows.",
    "bergbo_502_9020_sums.py": SIGNED,
    "colecy_503_9030_sums.py": SIGNED,
    "dangdi_504_9040_sums.py": SIGNED,
    "ekeli_505_9050_hw.zip": zipped({"sums.py": RIGHT})[:-30],
    "foxfay_506_9060_one.py": SIGNED,
    "foxfay_506_9061_two.py": SIZE,
    "grayguy_777_9070_sums.py": RIGHT,
    "hillhal_LATE_508_9080_sums.py": RIGHT,
    "itoivy_LATE_509_9090_sums.py": RIGHT,
}
NAMES = "Ash, Ann|Berg, Bo|Cole, Cy|Dang, Di|Ek, Eli|Fox, Fay|Gray, Guy|Hill, Hal|Ito, Ivy|Jung, Jo".split("|")  # noqa: SIM905


def canvas_workbook(path):
    book = openpyxl.Workbook()
    book.active.append(["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Homework (7)", "Quiz (8)"])
    book.active.append(["    Points Possible", None, None, None, None, 20, 5])
    for at, name in enumerate(NAMES):
        book.active.append([name, 501 + at, f"00{at}", f"u{at}", "AB"[at % 2], 3 if at == 0 else None, 1])
    book.save(path)
    return path


def press(within, name):
    within.get_by_role("button", name=name).first.click()


def go(page, name):
    page.get_by_role("navigation", name="The workbench").get_by_role("link", name=name).click()


def told(page, text):
    expect(page.locator(".toast")).to_contain_text(text)


def grade(page, room):
    expect(page.locator("h1")).to_have_text("Grade a class")
    page.set_input_files("[name=source]", write(room.root, {"submissions.zip": zipped(DOWNLOAD)}) / "submissions.zip")
    page.set_input_files("[name=roster]", canvas_workbook(room.root / "canvas.xlsx"))
    press(page, "Grade the class")
    expect(page.get_by_role("alert")).to_contain_text("Say which assignment")
    page.fill("[name=assignment_path]", "sumz")
    press(page, "Grade the class")
    expect(page.locator("main")).to_contain_text("There is no assignment 'sumz'")
    # The files need not be chosen again.
    page.get_by_role("link", name="Try again").click()
    page.fill("[name=assignment_path]", str(room.root / "sums.yaml"))
    press(page, "Grade the class")
    expect(page.locator("h1")).to_have_text("sums is graded")


def set_the_deadline(page):
    go(page, "Deadline and points")
    page.get_by_label("Due").fill("2027-02-03T23:59")
    page.get_by_label("Percent off for each day").fill("10")
    press(page, "Save the deadline")
    told(page, "the deadline to 2027-02-03 23:59 Europe/Paris")
    page.get_by_label("Student", exact=True).fill("Ann Ash")
    page.get_by_label("Until").fill("2027-02-05T12:00")
    press(page, "Give the extension")
    told(page, "the extension of Ann Ash (501)")


def empty_the_queue(page, room):
    def item(name):
        return page.locator(".item", has=page.get_by_role("heading", name=name))

    go(page, "Queue")
    item("grayguy").get_by_label("Whose work this is").select_option(label="Guy Gray (507)")
    press(item("grayguy"), "Link")
    told(page, "Linked the work of grayguy (777) to Guy Gray")
    expect(item("Fay Fox").locator(".marked").first).to_be_visible()
    press(item("Fay Fox").locator("form", has_text="one.py"), "Grade this version")
    expect(page.locator("#unclear_work h2")).to_contain_text("1 student")
    mailed = write(room.root, {"mail/again.zip": zipped({"sums.py": DOUBLE + SIZE})}) / "mail/again.zip"
    item("Eli Ek").get_by_label("Files for Eli Ek").set_input_files(mailed)
    press(item("Eli Ek"), "Grade these files")
    expect(page.locator("main h2")).to_have_text([re.compile("Lateness in doubt")])
    item("Hal Hill").get_by_label("Days late").fill("2")
    press(item("Hal Hill"), "Accept")
    told(page, "the lateness of Hal Hill (508) to 2 days")
    page.get_by_label("Section").select_option(label="B")
    expect(page.locator("main")).to_contain_text("1 student in other sections")
    page.get_by_role("link", name="Show the whole queue").click()
    press(item("Ivy Ito"), "Accept")
    expect(page.locator("main")).to_contain_text("The queue is empty")


def think_again(page):
    go(page, "Students")
    page.locator("#rows").get_by_role("link", name="506").click()
    page.get_by_text("Choose again").click()
    expect(page.locator("#versions form", has_text="This version counts")).to_contain_text("one.py")
    press(page, "Grade this version")
    expect(page.locator("#versions form", has_text="This version counts")).to_contain_text("two.py")
    expect(page.locator(".total")).to_have_text("10 of 10")

    go(page, "Students")
    page.locator("#rows").get_by_role("link", name="509").click()
    expect(page.locator(".total")).to_have_text("9 of 10")
    page.get_by_text("waive the lateness").click()
    press(page, "Waive: on time")
    expect(page.locator(".total")).to_have_text("10 of 10")


def preview_one_section_and_then_all(page):
    go(page, "Export")
    page.get_by_label("Section").select_option(label="A")
    expect(page.locator("main")).to_contain_text("leaves out 5 students in other sections")
    press(page, "Preview the upload")
    page.get_by_label("Column").select_option("Homework (7)")
    press(page, "Update the preview")
    expect(page.locator("main")).to_contain_text("5 grades; 1 replaces another")
    expect(page.locator("main")).to_contain_text("leaves out 5 students in other sections")
    expect(page.locator("main")).not_to_contain_text("not graded here")
    page.get_by_role("link", name="Export all sections").click()
    expect(page.locator("main")).to_contain_text("10 grades; 1 replaces another")


def edit_the_preview(page):
    download = page.get_by_role("link", name="Download the upload")
    for out_of in "40", "":
        page.wait_for_load_state()
        page.get_by_label("Out of").fill(out_of)
        expect(download).to_have_count(0)
        press(page, "Update the preview")
        expect(download).to_have_attribute("href", re.compile(f"out_of={out_of}&"))


def mark_a_group(page):
    go(page, "Groups")
    page.get_by_role("link", name="size: keeps-sign").click()
    expect(page.locator(".source")).to_have_count(3)
    for points in "1", "5":
        page.get_by_label("Di Dang").uncheck()
        page.get_by_label("Points").fill(points)
        page.get_by_label("Comment").fill("Nearly: mind the sign.")
        page.get_by_label("Reason").fill("kept private")
        press(page, "Give to 2 students")
        told(page, f"Gave 2 students {points} for size, and a comment.")
        if points == "1":
            press(page, "Undo")
            told(page, "Undid change")


def mark_by_keyboard(page):
    go(page, "Mark by hand")
    page.get_by_label("Name").fill("essay")
    page.get_by_label("Points").fill("10")
    press(page, "Add the part")
    page.get_by_role("link", name="Mark essay").click()
    expect(page.locator(".written math")).to_be_visible()
    page.keyboard.press("c")
    page.keyboard.type("Well put.")
    for key in "Escape", "n", "-", "2", "Tab", *"Short", "Enter":
        page.keyboard.press(key)
    told(page, "Added item")
    page.wait_for_load_state()
    expect(page.get_by_label("Comment")).to_have_value("Well put.")
    for left in range(9, 0, -1):
        expect(page.locator("header")).to_contain_text(f"{left} left to mark")
        page.wait_for_load_state()
        if left > 7:
            page.keyboard.press("1")
            expect(page.locator("output")).to_have_text("8 of 10")
        page.keyboard.press("Enter")
    expect(page.locator("main")).to_contain_text("9 of 9 marked")
    page.get_by_role("link", name="Mark essay").click()
    page.get_by_text("Change an item").click()
    page.get_by_label("Points of Short").fill("-3")
    press(page, "Change")
    told(page, "from -2 Short to -3 Short")


def comment_on_a_line(page):
    go(page, "Students")
    page.wait_for_load_state()
    page.keyboard.press("/")
    page.keyboard.type("Berg, B")
    expect(page.locator("#rows th a")).to_have_text(["502"])
    for key in "ArrowDown", "Enter":
        page.keyboard.press(key)
    page.locator('[id="sums.py:4"]').click(position={"x": 20, "y": 8})
    page.keyboard.type("This keeps the sign.")
    page.keyboard.press("Control+Enter")
    told(page, "Commented on sums.py, line 4")


def test_from_the_download_to_the_upload(browser, room):
    with serving(room.out) as server, visiting(browser, server, timezone_id="Europe/Paris") as page:
        grade(page, room)
        page.get_by_label("You:").fill("Tess")
        set_the_deadline(page)
        empty_the_queue(page, room)
        think_again(page)
        mark_a_group(page)
        mark_by_keyboard(page)
        comment_on_a_line(page)

        preview_one_section_and_then_all(page)
        edit_the_preview(page)
        expect(page.locator("main")).to_contain_text("501 (Ann Ash): 3 becomes 17")
        upload = list(csv.reader(downloaded(page, "Download the upload").decode().splitlines()))
        go(page, "Export")
        page.get_by_role("link", name="Preview: For Canvas").click()
        feedback = zipfile.ZipFile(io.BytesIO(downloaded(page, "Download the zip")))
        go(page, "History")
        expect(page.locator(".item").first).to_contain_text("Tess")
        server.stop()

    assert upload[0][-2:] == ["Section", "Homework (7)"]
    grades = {"501": 17, "502": 16, "503": 19, "504": 17, "505": 20, "506": 20, "507": 20, "508": 16, "509": 20}
    assert {row[1]: float(row[-1]) for row in upload[2:]} == grades | {"510": 0}
    assert room.totals()["502"] == "16"
    text = feedback.read("feedback_502_9020_feedback.py").decode()
    assert all(part in text for part in ("16 of 20", "mind the sign", "-3 Short", "This keeps the sign."))
    assert "kept private" not in text and all(line.startswith("#") for line in text.splitlines())
    assert "Well put." in feedback.read("feedback_501_9011_feedback.md").decode()
