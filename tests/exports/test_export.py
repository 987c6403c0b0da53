import csv
import io
import json
import shutil
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from bellmark.cli import main
from downloads import MESSES, make_download
from support import ROOT, bellmark, q_learning_file, quick_assignment, write

RIGHT = {"q_learning.py": q_learning_file()}
HALF = {"q_learning.py": q_learning_file("    raise NotImplementedError\n")}
CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,Essay (30),Quick (31),Current Score
,,,,,,Manual Posting,
    Points Possible,,,,,10.00,5.00,(read only)
"Ash, Zoë",7,007,zash,A,9.50,,95.00
=Bay,007,7,bbay,A,8.00,1.00,80.00
"Cox, Cy",13,scan,ccox,A,7.00,4.00,70.00
"Dunn, Di",14,absent,ddunn,A,6.00,,60.00
"Eck, Ed",15,other,eeck,B,5.00,3.00,50.00
"""


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    """Out of 20: 007 and stray have it all, 7 has half, scan needs review, and absent handed in nothing."""
    root = tmp_path_factory.mktemp("graded")
    work = {"007": RIGHT, "7": HALF, "stray": RIGHT | {"my lib/tools.py": "x = 1\n"}, "scan": {"a.pdf": "%PDF-"}}
    for student, files in work.items():
        write(root / "class" / student, files)
    write(root, {"roster.csv": "id,name\n007,\n7,=1+1\nstray,\nscan,\nabsent,\n"})
    options = "--assignment", quick_assignment(root), "--roster", root / "roster.csv"
    bellmark("grade", root / "class", "--out", root / "out", *options, code=0)
    return root / "out"


@pytest.fixture
def export(graded, tmp_path):
    def run(name, gradebook=None, *options, to="upload.csv", folder=graded, code=0):
        if gradebook is not None:
            options = (*options, "--gradebook", write(tmp_path, {"lms.csv": gradebook}) / "lms.csv")
        arguments = "export", folder, "--format", name, "--to", tmp_path / to, *options
        done = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert done.exit_code == code, done.output
        return (tmp_path / to).read_bytes() if (tmp_path / to).is_file() else None, done.output

    return run


def rows(content, delimiter=",", encoding="utf-8-sig"):
    return list(csv.reader(io.StringIO(content.decode(encoding), newline=""), delimiter=delimiter))


def test_csv_has_no_number_for_unmarked_work_and_no_formula(export):
    found = {row[0]: row[1:3] + row[-1:] for row in rows(export("csv")[0])[1:]}
    assert found == {
        "007": ["", "20", "marked"],
        "7": ["'=1+1", "10", "marked"],
        "stray": ["", "20", "marked"],
        "scan": ["", "", "no mark yet"],
        "absent": ["", "0", "missing"],
    }


def test_junit(export):
    root = ElementTree.fromstring(export("junit")[0])
    assert (root.get("tests"), root.get("failures"), root.get("errors")) == ("10", "3", "2")


@pytest.mark.fast
def test_canvas_gets_one_column_and_only_our_rows(export):
    content, said = export("canvas", CANVAS)
    assert rows(content) == [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Quick (31)"],
        ["Points Possible", "", "", "", "", "5.00"],
        ["Ash, Zoë", "7", "007", "zash", "A", "5"],
        ["'=Bay", "007", "7", "bbay", "A", "2.5"],
        ["Dunn, Di", "14", "absent", "ddunn", "A", "0"],
    ]
    for fact in "scaled from 20 to 5", "stray is in no row", "other (Ed Eck)", "1.00 becomes 2.5", "  scan: ":
        assert fact in said


@pytest.mark.parametrize(("encoding", "delimiter", "half"), [("cp1252", ";", "2,5"), ("utf-16", "\t", "2.5")])
def test_canvas_after_a_spreadsheet_has_saved_it(export, encoding, delimiter, half):
    saved = io.StringIO()
    table = [[cell.replace(".", ",") for cell in row] for row in rows(CANVAS.encode())]
    csv.writer(saved, delimiter=delimiter).writerows([["My class"], [], *table, [""] * 8])
    found = rows(export("canvas", saved.getvalue().encode(encoding))[0], delimiter.replace("\t", ","))
    assert [(row[0], row[-1]) for row in found[2:4]] == [("Ash, Zoë", "5"), ("'=Bay", half)]


def test_an_excusal_stands_and_a_missing_student_keeps_a_grade(export):
    content, said = export("canvas", CANVAS.replace("9.50,", "9.50,EX").replace("6.00,", "6.00,4.00"))
    assert [row[2] for row in rows(content)[2:]] == ["7"]
    assert "excused" in said and "keeps the 4.00" in said


@pytest.mark.parametrize("column", ["essay", "Essay (30)", "30"])
def test_another_column(export, column):
    assert rows(export("canvas", CANVAS, "--column", column)[0])[2][-1] == "10"


@pytest.mark.fast
@pytest.mark.parametrize(
    ("name", "gradebook", "message"),
    [
        ("canvas", None, "--gradebook"),
        ("csv", CANVAS, "takes no"),
        ("canvs", CANVAS, "Did you mean canvas"),
        ("canvas", CANVAS.replace("Quick", "Quick quiz"), "--column from: 'Essay (30)', 'Quick quiz (31)'."),
        ("canvas", CANVAS.replace("Essay", "Quick"), "several grade columns"),
        ("canvas", CANVAS.replace("10.00,5.00", "10.00,0.00"), "--out-of"),
        ("canvas", "Username,Quick\n007,\n", "does not look like Canvas"),
        ("blackboard", "Username,Quick [Total Pts: up to 20 Score] |1\n007,\n", "calculated"),
        ("brightspace", "Username,Quick Points Grade\n#nobody,\n", "No work is matched"),
    ],
)
def test_a_refusal_names_the_cause_and_writes_nothing(export, name, gradebook, message):
    content, said = export(name, gradebook, code=2)
    assert content is None and message in said


def test_neither_input_is_overwritten(export, graded, tmp_path):
    (tmp_path / "link.csv").symlink_to(tmp_path / "lms.csv")
    for to in "lms.csv", "link.csv":
        assert export("canvas", CANVAS, to=to, code=2)[0] == CANVAS.encode()
    assert export("csv", to=graded / "gradebook.sqlite", code=2)[0].startswith(b"SQLite")


def test_moodles_worksheet(export):
    sheet = "\ufeffIdentifier,Full name,ID number,Grade,Maximum Grade,Grade can be changed,Last modified (grade)"
    sheet += ",Feedback comments\nParticipant 1,Zoë Ash,007,,100.00,No,-,\nParticipant 2,Bo Bay,7,,100.00,Yes,-,Hi\n"
    content, said = export("moodle", sheet)
    assert rows(content)[1:] == [["Participant 2", "Bo Bay", "7", "50", "100.00", "Yes", "-"]]
    assert "007 is locked" in said


def test_moodles_gradebook(export):
    sheet = "First name,Surname,ID number,Assignment: quick (Real),Assignment: quick (Percentage),Course total (Real)\n"
    sheet += "Bo,Bay,7,-,-,3\nCy,Cox,scan,4,20 %,4\n"
    content, said = export("moodle", sheet, "--out-of", 20)
    assert rows(content) == [
        ["First name", "Surname", "ID number", "Assignment: quick (Real)"],
        ["Bo", "Bay", "7", "10"],
    ]
    assert "out of 20" in said
    assert rows(export("moodle", sheet, "--out-of", 3)[0])[1][-1] == "1.5"


@pytest.mark.parametrize(("to", "encoding", "delimiter"), [("up.xls", "utf-16", "\t"), ("up.csv", "utf-8-sig", ",")])
def test_blackboards_two_dialects(export, to, encoding, delimiter):
    sheet = "Last Name\tUsername\tTotal [Total Pts: up to 9 Score] |1\tQuick [Total Pts: 40 Score] |2\n李\t7\t3\tNeeds Grading\n"
    text = export("blackboard", sheet.encode("utf-16"), to=to)[0].decode(encoding)
    expected = '"Last Name","Username","Quick [Total Pts: 40 Score] |2"\r\n"李","7","20"\r\n'
    assert text == expected.replace(",", delimiter)


def test_brightspace(export):
    heading = "Quick Points Grade <Numeric MaxPoints:3 Weight:10>"
    sheet = f"OrgDefinedId;Last Name;{heading};Essay Points Grade;End-of-Line Indicator\n#7;Bay;;2,5;#\n"
    assert rows(export("brightspace", sheet)[0]) == [
        ["OrgDefinedId", heading, "End-of-Line Indicator"],
        ["#7", "1.5", "#"],
    ]


def test_similarity(export, tmp_path):
    assert "-l python3 submissions" in export("similarity", to="sim")[1]  # JPlag would stop at so short a stub
    assert {path.relative_to(tmp_path / "sim").as_posix() for path in (tmp_path / "sim").rglob("*.py")} == {
        "base/q_learning.py",
        *(f"submissions/{student}/q_learning.py" for student in ("007", "7", "stray")),
        "submissions/stray/my_lib.tools.py",
    }
    assert "already there" in export("similarity", to="sim", code=2)[1]


# Each LMS's file, and a row of it. `trap` is the next student's number in the download, as an id of another kind.
FILES = {
    "canvas": ("Student,ID,SIS User ID,Section,quick (1)\nPoints Possible,,,,20", '"{last}, {first}",{s.id},{trap},A,'),
    "moodle": ("Identifier,Full name,Last modified (grade),Grade", "Participant {s.id},{s.name},-,"),
    "moodle gradebook": ("First name,Last name,ID number,Assignment: quick (Real)", "{first},{last},{trap},-"),
    "blackboard": ("Last Name,First Name,Username,quick [Total Pts: 20 Score] |1", "{last},{first},{s.username},"),
    "brightspace": ("OrgDefinedId,Last Name,First Name,quick Points Grade", "#{trap},{last},{first},"),
}


@pytest.mark.parametrize("route", FILES)
def test_from_a_download_to_its_upload(export, tmp_path, route):
    lms = route.split()[0]
    clean = {"clean": MESSES["clean"]}
    students = make_download(tmp_path / "all.zip", lms, 8, lambda i: HALF if i % 2 else RIGHT, clean)
    out, assignment = tmp_path / "out", quick_assignment(tmp_path)
    bellmark("grade", tmp_path / "all.zip", "--out", out, "--assignment", assignment, code=0)
    # Late work from a folder must not make the download's numbers look like ids of another kind.
    bellmark("grade", write(tmp_path / "late", {"extra/q_learning.py": RIGHT["q_learning.py"]}), "--out", out, code=0)
    header, row = FILES[route]
    lines = [
        row.format(s=s, first=s.name.split()[0], last=s.name.split(" ", 1)[1], trap=students[(i + 1) % 8].id)
        for i, s in enumerate(students)
    ]
    found = rows(export(lms, "\n".join([header, *lines]), "--out-of", 20, folder=out)[0])
    assert [row[-2 if lms == "brightspace" else -1] for row in found[-8:]] == ["20", "10"] * 4


def test_a_group_fills_each_members_row(export, tmp_path):
    write(tmp_path / "all" / "Blue_1_assignsubmission_file", HALF)
    bellmark("grade", tmp_path / "all", "--out", tmp_path / "out", "--assignment", quick_assignment(tmp_path), code=0)
    sheet = "Identifier,Full name,Group,Last modified (grade),Grade\n"
    sheet += "Participant 1,Zoë Ash,Red,-,\nParticipant 2,Bo Bay,Blue,-,\nParticipant 3,Cy Cox,Blue,-,\n"
    found = rows(export("moodle", sheet, "--out-of", 20, folder=tmp_path / "out")[0])
    assert [(row[1], row[-1]) for row in found[1:]] == [("Bo Bay", "10"), ("Cy Cox", "10")]


def test_an_override_reaches_every_format(export, graded, tmp_path):
    out = shutil.copytree(graded, tmp_path / "out")
    bellmark("override", out, "7", "q_update", 10, "--reason", "Appeal", code=0)
    assert rows(export("canvas", CANVAS, folder=out)[0])[3][-1] == "5"
    assert ElementTree.fromstring(export("junit", folder=out)[0]).get("failures") == "2"


def test_the_documented_plugin_adds_a_format(graded, tmp_path):
    source = (ROOT / "docs/plugins.md").read_text().split("```python\n# our_formats.py\n")[1].split("```")[0]
    metadata = {"METADATA": "Name: extra\nVersion: 1\n", "entry_points.txt": "[bellmark]\nextra = extra\n"}
    write(tmp_path, {"extra.py": source} | {f"extra-1.dist-info/{name}": text for name, text in metadata.items()})
    to = tmp_path / "totals.json"
    bellmark("export", graded, "--format", "totals", "--to", to, env={"PYTHONPATH": str(tmp_path)}, code=0)
    assert json.loads(to.read_text()) == {"007": 20, "7": 10, "stray": 20, "scan": None, "absent": 0}


def test_the_headings_that_an_importer_needs_get_their_spelling_back(export):
    header, _, rest = CANVAS.partition("\n")
    assert rows(export("canvas", f"{header.lower()}\n{rest}")[0])[0][:5] == header.split(",")[:5]
