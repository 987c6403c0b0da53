"""Work finds its row of the roster, and a row that may have work gets no zero."""

import pytest

from classroom import RIGHT, SIGNED
from support import write


def grade_with(room, roster):
    write(room.root, {"roster.csv": roster})
    room.grade("--roster", "roster.csv")
    return room.totals()


@pytest.mark.parametrize(
    "path, heading",
    [
        ("cruzlena_5001_880100_sums.py", "id"),
        ("cruzlena_5001_880100_sums.py", "Student ID"),
        ("Lena Cruz_5001_assignsubmission_file/sums.py", "id"),
    ],
)
def test_an_lmss_number_finds_a_row_with_another_form_of_the_name(room, path, heading):
    write(room.root / "class", {path: RIGHT})
    grade_with(room, f"{heading},name,submitted\n5001,Helena Cruz,2027-02-05 10:00\n5002,Al Roe,\n")
    room.run("policy", "out", "--deadline", "2027-02-03 23:59 UTC", "--late-penalty", "10")
    assert room.totals() == {"5001": "8", "5002": "0"}


def test_the_class_shows_that_a_column_has_the_lmss_numbers(room):
    names = "Al Roe", "Jo Berg", "Kit Marsh"
    write(
        room.root / "class", {f"{n}1-9 - {name} - Feb 3, 2027 120 PM/sums.py": RIGHT for n, name in enumerate(names, 1)}
    )
    totals = grade_with(room, "id,name\n11,Al Roe\n21,Jo Berg\n31,Katherine Pool\n41,Di Dunn\n")
    assert totals == {"11": "10", "21": "10", "31": "10", "41": "0"}


@pytest.mark.parametrize(
    "folders, groups",
    [
        (["hw1-alpha", "hw1-bravo"], ["alpha", "bravo"]),
        (["hw-1-team-1", "hw-1-team-11", "template"], ["Team 1", "Team 11"]),
        (["hw1-night-owls-main", "hw1-owls-main"], ["Night Owls", "Owls"]),
        (["alpha_hw1", "bravo_hw1"], ["alpha", "bravo"]),
    ],
)
def test_a_groups_name_is_found_inside_its_repositorys(room, folders, groups):
    room.hand_in(dict(zip(folders, [RIGHT, SIGNED, RIGHT])))
    totals = grade_with(room, "identifier,group_name\na,{0}\nb,{0}\nc,{1}\n".format(*groups))
    assert [totals[student] for student in "abc"] == ["10", "10", "7"]


def test_a_strays_work_is_not_given_to_a_section(room):
    room.hand_in(dict.fromkeys(["hw1-ann", "hw1-bob", "hw1-red"], RIGHT))
    assert grade_with(room, "username,group\nann,red\nbob,red\ncyd,red\n")["cyd"] == ""


def test_a_row_without_a_username_may_own_an_unmatched_repository(room):
    roster = "identifier,github_username,name\nr1,annr,Ann Roe\nr2,,Bo Bay\nr3,cyc,Cy Cox\nr4,didunn,Di Dunn\n"
    room.hand_in({"hw1-annr": RIGHT, "hw1-cyc": RIGHT})
    assert list(grade_with(room, roster).values()).count("0") == 2
    room.hand_in({"hw1-xx99": RIGHT})
    totals = grade_with(room, roster)
    assert (totals["r2"], totals["r4"]) == ("", "0")


def test_a_renamed_account_is_no_zero(room):
    room.hand_in({"hw1-annr": RIGHT, "hw1-bobay-dev": RIGHT})
    totals = grade_with(room, "github_username\nannr\nbobay\ncyc\n")
    assert (totals["bobay"], totals["cyc"]) == ("", "0")


def test_an_id_that_a_spreadsheet_has_spoilt_is_no_zero(room):
    room.hand_in({"4401": RIGHT, "202700000123": RIGHT})
    totals = grade_with(room, "id\n4401\n2.027E+11\n5588\n")
    assert (totals["2.027E+11"], totals["5588"]) == ("", "0")


def test_teammates_of_a_sole_uploader_get_no_zero_but_the_absent_in_a_section_do(room):
    room.hand_in({"a": RIGHT, "c": RIGHT})
    assert grade_with(room, "id,team\na,1\nb,1\nc,2\nd,2\ne,3\n") == {"a": "10", "b": "", "c": "10", "d": "", "e": "0"}
    assert grade_with(room, "id,group\na,x\nb,x\nc,x\n")["b"] == "0"


def test_one_canvas_group_among_single_students_leaves_no_member_a_zero(room):
    names = "roeal_501", "bergjo_502", "redteam_503"
    write(room.root / "class", {f"{name}_880{name[-3:]}_sums.py": RIGHT for name in names})
    roster = "Student,ID,Section\nAl Roe,501,x\nJo Berg,502,x\nCy Cox,503,x\nDi Dunn,504,x\n"
    assert grade_with(room, roster)["504"] == ""


def test_github_classrooms_table_of_grades_is_a_roster(room):
    room.hand_in({"ann": RIGHT, "bob": RIGHT})
    roster = "roster_identifier,github_username,submission_timestamp\nann,x1,2027-02-04 04:00:00 UTC\n"
    grade_with(room, roster + "bob,x2,2027-02-04 06:00:00 UTC\n")
    room.run("policy", "out", "--deadline", "2027-02-03 23:59 America/New_York", "--late-penalty", "10")
    assert room.totals() == {"ann": "10", "bob": "9"}


def test_what_a_team_was_given_can_be_undone_after_a_roster_splits_it(room):
    room.hand_in({"Team Red": SIGNED})
    room.grade("--marks-only")
    room.run("policy", "out", "--deadline", "2027-02-03 23:59 UTC", "--late-penalty", "10")
    room.run("override", "out", "Team Red", "size", "5", "--reason", "nearly", "--comment", "Close")
    room.run("policy", "out", "--extend", "Team Red", "2027-02-09 23:59")
    roster = "id,group,submitted\nr1,Team Red,2027-02-04 10:00\nr2,Team Red,2027-02-04 10:00\n"
    assert grade_with(room, roster) == {"r1": "9", "r2": "9"}
    room.run("override", "out", "r2", "size", "6", "--reason", "argued")
    assert "Left as changed since: r2" in room.run("history", "out", "--undo", "2")
    assert room.totals() == {"r1": "7", "r2": "10"} and not room.result("r1")["final"]["comments"]
    room.run("history", "out", "--undo", "3")
    assert room.totals() == {"r1": "6.3", "r2": "9"}


def test_a_ruling_on_a_teams_lateness_holds_for_its_members(room):
    room.hand_in({"Team Red": RIGHT})
    room.grade()
    room.run("policy", "out", "--deadline", "2027-02-03 23:59 UTC", "--late-penalty", "10")
    room.run("policy", "out", "--days-late", "Team Red", "2")
    assert grade_with(room, "id,group\nr1,Team Red\nr2,Team Red\n") == {"r1": "8", "r2": "8"}
