"""A Moodle class and an assignment of one solution file, both dropped into the workbench."""

import csv

from playwright.sync_api import expect

from downloads import notebook, zipped
from serving import downloaded, serving, visiting
from support import write

SOLUTION = '''from bellmark import exercise

@exercise(points=10)
def size(x: int) -> int:
    """Return how far x is from 0."""
    return abs(x)
'''
RIGHT, WRONG = "def size(x):\n    return max(x, -x)\n", "def size(x):\n    return x\n"
DOWNLOAD = {
    "Ann Ash_11_assignsubmission_file/hw1.py": RIGHT,
    "Bo Berg_12_assignsubmission_file/mine.ipynb": notebook(WRONG),
    "Bo Berg_12_assignsubmission_file/other.ipynb": notebook("# second try", RIGHT),
    "Cy Cole_13_assignsubmission_file/hw1.py": RIGHT,
    "Cy Cole_13_assignsubmission_file/notes.txt": "I was ill.",
}
WORKSHEET = """Identifier,Full name,Status,Grade,Maximum Grade,Last modified (submission),Last modified (grade)
Participant 11,Ann Ash,Submitted,,100,"Wednesday, 3 February 2027, 6:04 PM",-
Participant 12,Bo Berg,Submitted,,100,"Wednesday, 3 February 2027, 6:04 PM",-
Participant 13,Cy Cole,Submitted,,100,"Friday, 5 February 2027, 6:04 PM",-
Participant 14,Di Dang,Submitted,,100,"Thursday, 4 February 2027, 6:04 PM",-
Participant 15,Eli Ek,Submitted,,100,"Wednesday, 3 February 2027, 6:04 PM",-
"""


def test_a_moodle_class_with_an_uploaded_solution_file(browser, tmp_path):
    def press(name, within="main", has_text=None):
        page.locator(within, has_text=has_text).last.get_by_role("button", name=name).click()

    write(tmp_path, {"hw1.py": SOLUTION, "all.zip": zipped(DOWNLOAD), "sheet.csv": WORKSHEET, "mail/hw1.py": RIGHT})
    with serving(tmp_path / "hw1") as server, visiting(browser, server, timezone_id="UTC") as page:
        for field, name in ("assignment", "hw1.py"), ("source", "all.zip"), ("roster", "sheet.csv"):
            page.set_input_files(f"[name={field}]", tmp_path / name)
        press("Grade the class")
        page.get_by_role("link", name="Deadline and points").click()
        page.get_by_label("Due").fill("2027-02-03T23:59")
        page.get_by_label("Percent off for each day").fill("10")
        press("Save the deadline")
        page.get_by_role("link", name="late").click()
        page.locator("#rows th a").click()
        expect(page.locator("main")).to_contain_text("I was ill.")
        expect(page.get_by_role("heading", name="notes.txt")).to_have_count(1)
        page.get_by_text("waive the lateness", exact=False).first.click()
        press("Waive the lateness")
        expect(page.locator(".total")).to_have_text("10 of 10")

        page.get_by_role("link", name="Queue").click()
        page.get_by_label("Files for Di Dang").set_input_files(tmp_path / "mail/hw1.py")
        press("Grade these files", ".item", "Di Dang")
        expect(page.locator("#no_work h3")).to_have_count(1)
        press("Handed in nothing")
        expect(page.locator(".toast")).to_contain_text("Eli Ek")
        press("Grade this version", "form", "other")
        page.get_by_role("link", name="Export the marks").click()
        press("Preview the upload")
        upload = csv.DictReader(downloaded(page, "Download the upload").decode().splitlines())
    grades = {row["Full name"]: row["Grade"] for row in upload}
    assert grades == {"Ann Ash": "100", "Bo Berg": "100", "Cy Cole": "100", "Di Dang": "90", "Eli Ek": "0"}
