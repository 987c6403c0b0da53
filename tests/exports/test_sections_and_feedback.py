"""Workbooks, sections, and feedback in the form that an LMS takes back."""

import json
import zipfile
from datetime import date, datetime

import openpyxl
import pytest

from bellmark.errors import InputError
from bellmark.intake.roster.reading import read_roster
from classroom import RIGHT, SIGNED
from downloads import notebook, zipped
from support import write


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        sheet["A3"].number_format = "00000"
    book.save(path)
    return path


def test_a_workbook_is_read_as_it_is_shown(tmp_path):
    rows = [
        ["Spring term"],
        ["Student ID", "Name", "Lab section", "Submitted", "Extension"],
        [417, "Zoë Ash", "A", datetime(2027, 2, 3, 18, 4, 5), date(2027, 2, 6), None, "a note"],
        [],
        [123456789012, "Bo Berg", 2],
        [123456789012, "Bo Berg", 3],
    ]
    zoe, bo, _ = read_roster(workbook(tmp_path / "class.xlsx", about=[["Read me"]], list=rows)).rows
    assert (zoe.student, zoe.name, zoe.section) == ("00417", "Zoë Ash", "A")
    assert (zoe.submitted_at, zoe.extension) == (datetime(2027, 2, 3, 18, 4, 5), datetime(2027, 2, 6, 23, 59, 59))
    assert (bo.student, bo.section) == ("123456789012", "2 and 3")


def test_a_workbook_that_cannot_be_trusted_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"several sheets .*: A, B"):
        read_roster(workbook(tmp_path / "two.xlsx", A=[["id"], ["a"]], B=[["id"], ["b"]]))
    write(tmp_path, {"broken.xlsx": zipped({"xl/workbook.xml": "<"})})
    with pytest.raises(InputError, match="damaged workbook"):
        read_roster(tmp_path / "broken.xlsx")


def test_one_section_is_exported_and_the_others_are_left_alone(room):
    room.hand_in({"ann": RIGHT, "bob": SIGNED, "cat": RIGHT})
    canvas = "Student,ID,SIS Login ID,Section,sums (1)\nPoints Possible,,,,10\nAnn,1,ann,A,\nBob,2,bob,A and B,\nCat,3,cat,C,\n"
    write(room.root, {"roster.csv": canvas, "names.csv": "username\nann\nbob\ncat\n"})
    room.grade("--roster", "roster.csv")
    said, grades = room.upload("canvas", f"{canvas}Dan,4,dan,A,\n", "--section", "A")
    assert grades == {"Ann": "10", "Bob": "7"}
    assert "not graded here, and left alone (1)" in said and "Dan" in said and "Cat" not in said
    assert "no section 'Z'" in room.upload("canvas", canvas, "--section", "Z", code=2)[0]
    room.grade("--roster", "names.csv")
    room.run("export", "out", "--format", "csv", "--section", "b", "--to", "b.csv")
    assert [line.split(",")[-1] for line in (room.root / "b.csv").read_text().splitlines()] == ["section", "A and B"]


def exported(room, name):
    said = room.run("export", "out", "--format", name, "--to", "feedback.zip")
    with zipfile.ZipFile(room.root / "feedback.zip") as archive:
        return said, {member: archive.read(member) for member in archive.namelist()}


def test_canvas_gets_a_file_that_opens_under_the_name_of_each_students_upload(room):
    uploads = {
        "team_7_501_9001_sums.ipynb": notebook(SIGNED),
        "berg_LATE_502_9002_hw_2.zip": zipped({"sums.py": RIGHT}),
        "berg_LATE_502_9003_essay.pdf": "%PDF-",
        "cole_503_9004_hw.zip": "damaged",
    }
    write(room.root / "class", uploads)
    room.grade()
    said, files = exported(room, "canvas-feedback")
    # Canvas takes the first two parts that are numbers for the user and the attachment.
    by_ids = {tuple(part for part in name.split("_") if part.isdecimal()): files[name] for name in files}
    assert list(by_ids) == [("501", "9001"), ("502", "9002")] and "503 (cole) has no total" in said
    assert "never negative" in json.loads(by_ids["501", "9001"])["cells"][0]["source"]
    assert by_ids["502", "9002"].startswith(b"PK")
    assert "Moodle's download" in room.run("export", "out", "--format", "moodle-feedback", "--to", "m.zip", code=2)


def test_moodle_gets_a_page_for_each_participant_and_never_under_a_teams_number(room):
    room.hand_in({"Ann Ash_11_assignsubmission_file": SIGNED, "Group Red_12_assignsubmission_file": RIGHT})
    room.grade()
    said, files = exported(room, "moodle-feedback")
    assert [name.split("_", 4)[1:] for name in files] == [["11", "assignsubmission", "file", "feedback.html"]]
    assert "may be a group" in said and b"never negative" in next(iter(files.values()))
    rows = "Participant 11,Ann Ash,\nParticipant 12,Bob Berg,\nParticipant 13,Cat Cole,Group Red\n"
    write(room.root, {"sheet.csv": f"Identifier,Full name,Group\n{rows}"})
    room.grade("--roster", "sheet.csv")
    (room.root / "feedback.zip").unlink()
    assert [name.split("_")[1] for name in exported(room, "moodle-feedback")[1]] == ["11", "13"]
