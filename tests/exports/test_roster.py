import csv
import io
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bellmark.errors import InputError
from bellmark.intake.roster.reading import read_roster

pytestmark = pytest.mark.fast

CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,core (31)
,,,,,Manual Posting
    Points Possible,,,,,20.00
"Ash, Ana",11,22,aash,A,
"Bay, Bo",22,33,bbay,A,
"Cox, Cy",44,007,ccox,A,
"""
WORKSHEET = "Identifier,Full name,Group,Grade\nParticipant 11,Ana Ash,Red,\nParticipant 22,Bo Bay,Blue,\n"


@pytest.fixture(scope="module")
def roster(tmp_path_factory):
    path = tmp_path_factory.mktemp("roster") / "roster.csv"

    def read(content):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_roster(path)

    return read


def who(student, name="", *aliases):
    return SimpleNamespace(student=student, name=name, aliases=aliases, group="")


def names(matching):
    return {student: row.name or row.student for student, row in matching.rows.items()}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("delimiter", ",;\t")
def test_a_table_reads_the_same_however_it_was_saved(roster, encoding, delimiter):
    text = (
        "Class list, spring\r\n\r\n STUDENT_ID |Full Name|E-mail|\r\n007|José Müller|j@x.edu|\r\n|||\r\n7|Zoë Ash\r\n"
    )
    rows = roster(text.replace("|", delimiter).encode(encoding)).rows
    assert [(row.aliases, row.name) for row in rows] == [(["007", "j@x.edu"], "José Müller"), (["7"], "Zoë Ash")]


@pytest.mark.parametrize("text", ["007\n7\n", "id\n007\n\n7", "Class list\n007,\n7,\n", 'student\n="007"\n\'7\n'])
def test_a_plain_list(roster, text):
    assert [row.student for row in roster(text).rows] == ["007", "7"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no students"),
        ("1,2\n3,4\n", "no heading"),
        (b"PK\3\4\x14\0\0\0", "not a text file"),
        ('id,name\n1,"Ana\n2,Bo\n', "line 2: a quotation mark"),
        ("id,submitted\n1,01/02/2027 10:00\n", "either way round"),
        ("id,submitted\n1,10:00\n", "not a whole date"),
        ("id,submitted\n1,2027-02-03 10:00 XYZ\n", "time zone"),
        ("id,name\n1,Ana\n2,Bay, Bo\n", "line 3"),
    ],
)
def test_what_cannot_be_read_is_refused_with_the_cause(roster, content, message):
    with pytest.raises(InputError, match=message):
        roster(content)


def test_times(roster):
    text = "id;Submitted at\n1;01/02/2027 10:00\n2;13/02/2027 9:00 PM\n3;2027-02-03 11:00 UTC+1\n4;\n"
    assert [row.submitted_at for row in roster(text).rows] == [
        datetime(2027, 2, 1, 10),
        datetime(2027, 2, 13, 21),
        datetime(2027, 2, 3, 10, tzinfo=UTC),
        None,
    ]


@pytest.mark.parametrize(
    "time",
    ["11:00 UTC +01:00", "11:00 CET+01:00", "2:00 AM PST-08:00", "2:00 AM -08:00", "11:00:00.0 gmt +1", "10:00Z"],
)
def test_an_offset_means_the_same_after_any_name(roster, time):
    [row] = roster(f"id,timestamp\n1,3-Feb-2027 {time}\n").rows
    assert row.submitted_at == datetime(2027, 2, 3, 10, tzinfo=UTC)


@pytest.mark.parametrize("days", [(3, 5), (5, 3)])
def test_of_a_students_two_times_the_later_counts(roster, days):
    found = roster("id,timestamp\n" + "".join(f"1,2027-02-0{day} 10:00\n" for day in days)).match([who("1")])
    assert found.rows["1"].submitted_at.day == 5


def test_a_canvas_id_is_not_an_institutions_id(roster):
    found = roster(CANVAS).match([who("22", "baybo"), who("33", "dunndi")], "canvas")
    assert names(found) == {"22": "Bo Bay"}
    assert list(found.unmatched) == ["33"]


def test_the_class_shows_which_kind_its_folders_are_named_by(roster):
    by_sis = roster(CANVAS).match(map(who, ["22", "33", "007", "11"]))
    assert names(by_sis) == {"22": "Ana Ash", "33": "Bo Bay", "007": "Cy Cox"}
    assert names(roster(CANVAS).match(map(who, ["11", "22", "44"])))["22"] == "Bo Bay"
    assert "could be" in roster(CANVAS).match([who("22")]).unmatched["22"]


@pytest.mark.parametrize("layout", ["moodle", "brightspace", "canvas"])
@pytest.mark.parametrize("heading", ["id", "ID number", "OrgDefinedId"])
def test_an_lmss_own_number_gives_way_to_the_name(roster, layout, heading):
    found = roster(f"{heading},name\n1,Ana Ash\n2,Bo Bay\n").match([who("1", "Bo Bay"), who("2", "Di Dunn")], layout)
    assert names(found) == {"1": "Bo Bay"}


def test_a_moodle_team_is_not_the_participant_of_the_same_number(roster):
    found = roster(WORKSHEET + "Participant 33,Cy Cox,Blue,\n").match([who("11", "Blue")], "moodle")
    assert [row.name for row in found.teams["11"]] == ["Bo Bay", "Cy Cox"]
    assert not found.rows


def test_a_namesake_with_another_id_is_someone_else(roster):
    assert not roster(WORKSHEET).match([who("99", "Ana Ash")], "moodle").rows
    found = roster(CANVAS).match([who("33", "Bo Bay"), who("99", "Ana Ash")], "gradescope")
    assert names(found) == {"33": "Bo Bay"}


def test_ambiguous_rows_are_neither_matched_nor_missing(roster):
    listed = roster("id,name\n1,Ana Ash\n2,Ana Ash\n3,Bo Bay\n4,José Cox\n007,Di Dunn\n")
    found = listed.match([who("Ana Ash"), who("Bo Bay"), who("bay, bo"), who("Jose Cox"), who("7")])
    assert not found.rows
    assert [row.student for row in found.doubtful] == ["1", "2", "3", "4", "007"]


@pytest.mark.parametrize("name", ["Ana O'Ash", "ana oash", "aash Ana O'Ash", "O'Ash Ana 0017"])
def test_names_as_lmss_write_them(roster, name):
    listed = roster("OrgDefinedId,Username,Last Name,First Name\n#0017,#aash,O'Ash,Ana\n#40,#b,Bay,Bo\n")
    assert names(listed.match([who("40", name)], "brightspace")) == {"40": "Ana O'Ash"}


def test_a_rows_aliases_find_it_again_in_any_layout(roster):
    listed = roster(CANVAS)
    absent = [who(row.student, row.name, *row.aliases) for row in listed.rows]
    for layout in "", "canvas", "moodle":
        assert list(listed.match(absent, layout).rows.values()) == listed.rows


@given(
    st.lists(st.tuples(st.from_regex(r"[0-9]{1,6}", fullmatch=True), st.text('abé李 ;"\t\n', max_size=8)), min_size=1),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_whatever_is_written_is_read_back(roster, rows, delimiter, encoding):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([("id", "name"), *rows])
    found = roster(text.getvalue().encode(encoding)).rows
    assert [(row.student, row.name) for row in found] == [(id_, " ".join(name.split())) for id_, name in rows]


@given(st.binary(max_size=60) | st.text('id,;"\n 12/:-+Z', max_size=40).map("id,time\n".__add__))
def test_anything_gives_a_roster_or_a_message(roster, content):
    try:
        assert all(row.student for row in roster(content).rows)
    except InputError as error:
        assert "roster.csv" in str(error)


def test_a_number_and_a_name_that_point_at_different_rows(roster):
    assert "could be" in roster(CANVAS).match([who("33", "Cy Cox")], "gradescope").unmatched["33"]


def test_bare_ids_are_not_missing_when_the_download_has_only_names(roster):
    found = roster("001\n002\n").match([who("7731", "Ana Ash")], "moodle")
    assert (found.absent, len(found.doubtful)) == ([], 2)


def test_a_numbered_group_is_not_the_student_of_that_number(roster):
    assert names(roster("id,name,group\n1,Ana Ash,2\n2,Bo Bay,1\n").match([who("1")])) == {"1": "Ana Ash"}


def test_the_other_members_of_a_canvas_group_are_not_missing(roster):
    assert not roster(CANVAS).match([who("11", "redteam")], "canvas").absent
    assert len(roster(CANVAS).match([who("11", "ashana")], "canvas").absent) == 2
    found = roster("canvas id,name,group\n11,Ana Ash,Red Team\n22,Bo Bay,Red Team\n").match(
        [who("11", "redteam")], "canvas"
    )
    assert len(found.teams["11"]) == 2


@given(st.lists(st.sampled_from(["Nguyễn Åsa", "Bob Иванова", "李明", "Zoë O’Neil", "محمد"]), min_size=1, max_size=4))
def test_names_in_several_scripts_are_not_garbled(roster, given_names):
    text = "id,name\r\n" + "".join(f"{n},{name}\r\n" for n, name in enumerate(given_names))
    assert [row.name for row in roster(text).rows] == given_names


def test_control_characters_do_not_make_utf8_read_as_utf16(roster):
    text = "id,name,section,submitted,extension\n501,\x1b[32mZoë Ash\x1b[0m,Lab 1,2027-02-13 10:00,\n"
    text += "502,Bo Berg,Lab 2,2027-02-14 18:30,2027-02-16 23:59\n503,Cy Cole,Lab 1,,\n"
    assert [row.student for row in roster(text).rows] == ["501", "502", "503"]


def test_a_username_that_is_another_students_number(roster):
    listed = roster("Username,Student ID\naash,007\n007,2\nccox,3\n")
    found = listed.match(map(who, ["aash", "007", "ccox"]), "blackboard")
    assert list(found.rows.values()) == listed.rows


def test_nobody_is_missing_when_the_roster_has_other_ids_than_the_work(roster):
    found = roster("001\n002\n003\n").match(map(who, ["aash", "bbay"]))
    assert (found.absent, len(found.doubtful)) == ([], 3)
