"""Whose work is it? Teams, class folders, Brightspace and plain nbgrader."""

import csv

import pytest

from tests.course.grading.classroom import (
    FAIR,
    GOOD,
    POLICY,
    POOR,
    moodle,
    put,
    worksheet,
)

pytestmark = pytest.mark.usefixtures("one_grader")

NAMES = ["Ann One", "Bob Two", "Cat Three", "Dan Four"]
TEAMS = ["Team Red", "Team Red", "Team Blue", "Team Blue"]
BY_TEAM = {moodle("Team Red", 3): GOOD, moodle("Team Blue", 1): POOR}


def team_sheet(teams=TEAMS, time="-"):
    rows = enumerate(zip(NAMES, teams, strict=True), 1)
    return worksheet(*((n, name, "Submitted", team, time) for n, (name, team) in rows))


def uploaded(room, sheet):
    room.export("--sheet", put(room.root, {"sheet.csv": sheet}) / "sheet.csv")
    with (room.out / "upload/moodle.csv").open(newline="") as file:
        return [row["Grade"] for row in csv.DictReader(file)]


def test_every_member_of_a_moodle_team_gets_its_grade(room):
    room.run(BY_TEAM, team_sheet())
    assert room.scores() == {"1": "6", "2": "6", "3": "3", "4": "3"}
    assert [row["team"] for row in room.rows().values()] == TEAMS
    room.mark("3", "why", 4)  # the group's number: a team is marked once
    assert uploaded(room, team_sheet()) == ["10", "10", "3", "3"]
    assert "Ann One" in (room.out / "feedback/1.html").read_text("utf-8")


def test_teams_graded_without_a_roster_are_found_in_the_sheet(room):
    room.run(BY_TEAM)
    assert uploaded(room, team_sheet()) == ["6", "6", "3", "3"]


def test_a_teams_number_is_never_taken_for_a_participants(room):
    room.run(BY_TEAM, team_sheet([""] * 4))
    assert room.scores() == dict.fromkeys("1234", "missing") | {
        "1-2": "3 review",
        "3-2": "6 review",
    }
    room.decide("3-2,belongs to,1 2,Team Red", "1-2,belongs to,3 4,Team Blue")
    assert uploaded(room, team_sheet([""] * 4)) == ["6", "6", "3", "3"]


def test_moodles_default_group_and_hidden_names(room):
    room.run(
        {"Default group_assignsubmission_file/hw1.ipynb": FAIR},
        team_sheet(["Default group"] * 2 + TEAMS[2:]),
    )
    room.run({moodle("Participant", 3): GOOD})
    assert room.scores() == {"1": "5", "2": "5", "3": "6", "4": "6"}


def test_an_extension_is_the_teams_and_an_excusal_is_one_members(room):
    room.run(BY_TEAM, team_sheet(time="17 January 2027, 9:00 AM"), *POLICY)
    room.decide("2,extension,2027-01-17,ill", "4,excuse,,away")
    assert room.scores() == {"1": "6", "2": "6", "3": "1", "4": "excused"}
    room.decide("team blue,waive,,asked in time")
    assert room.scores() == {"1": "4", "2": "4", "3": "3", "4": "3"}


GRADEBOOK = (
    "Student,ID,SIS Login ID,Section,HW1 (9)\nPoints Possible,,,,10\n"
    + "".join(f"{name},{n},u{n},A,\n" for n, name in enumerate(NAMES, 1))
)
GROUPS = "name,canvas_user_id,user_id,login_id,sections,group_name\n" + "".join(
    f"{NAMES[n - 1]},{n},{5 - n},u{n},A,{TEAMS[n - 1]}\n" for n in range(1, 5)
)


@pytest.mark.parametrize(
    ("red", "blue"), [("teamred", "teamblue"), ("twobob", "threecat")]
)
def test_canvas_downloads_one_members_file_for_a_group(room, red, blue):
    files = {f"{red}_2_50_hw1.ipynb": GOOD, f"{blue}_3_51_hw1.ipynb": POOR}
    room.run(files, GROUPS)
    room.run(files, GRADEBOOK)
    assert room.scores() == {"1": "6", "2": "6", "3": "3", "4": "3"}


def test_a_teams_name_may_be_typed_differently(room):
    room.run({"a.ipynb": GOOD}, "id,team\na,Red\nb,RED.\nc,Blue")
    assert room.scores() == {"a": "6", "b": "6", "c": "missing"}


def test_a_groups_resubmission_may_come_under_another_member(room):
    room.run({"teamred_2_50_hw1.ipynb": POOR}, GROUPS, day=15)
    room.run({"teamred_1_60_hw1.ipynb": GOOD}, day=18)
    assert room.scores() == {"1": "6", "2": "6", "3": "missing", "4": "missing"}


def test_members_who_hand_in_different_work_are_for_review(room):
    room.run(
        {"1.ipynb": GOOD, "2.ipynb": POOR, "3.ipynb": FAIR, "4.ipynb": FAIR}, GROUPS
    )
    assert room.scores() == {"1": "6 review", "2": "6 review", "3": "5", "4": "5"}


def test_a_group_whose_members_work_alone_is_no_team(room):
    roster = "id,group\n1,1\n2,1\n3,1\n4,2\n5,2"
    room.run(
        {"1.ipynb": GOOD, "2.ipynb": POOR, "4.ipynb": FAIR, "5.ipynb": GOOD}, roster
    )
    assert room.scores() == {"1": "6", "2": "3", "3": "missing", "4": "5", "5": "6"}


@pytest.mark.parametrize(
    "name",
    [
        "class/hw1_{}.ipynb",
        "class/{}_HW1.ipynb",
        "term/class/hw1-{}/hw1.ipynb",
        "class/hw1-{}/assignments/hw1/hw1.ipynb",
    ],
)
def test_a_folder_of_the_class_is_not_a_student(room, name):
    files = {name.format("s01"): GOOD, name.format("s02"): POOR}
    room.run(files, "id\ns01\ns02\ns03")
    assert sorted(room.scores().values()) == ["3", "6", "missing"]
    assert room.scores()["s03"] == "missing"


def test_one_students_folder_is_not_a_class(room):
    room.run({"a/hw1.ipynb": GOOD, "a/Copy of hw1_final.ipynb": GOOD})
    assert room.scores() == {"a": "6"}


@pytest.mark.parametrize(
    "name",
    [
        "{id}-500001 - {name} - Jan {day}, 2027 {clock} AM/hw1.ipynb",
        "HW 1/{id}-500001 - u{id} {name} - Jan {day}, 2027 {clock} AM/hw1.ipynb",
        "{id}-500001 - {name} - {day} January, 2027 {clock} AM - my - hw1.ipynb",
    ],
)
def test_brightspace(room, name):
    attempts = [
        (11, "Ann One", 15, "1022", POOR),
        (11, "Ann One", 15, "1130", GOOD),
        (12, "Bob - Two", 15, "9:56", GOOD),
        (12, "Bob - Two", 16, "120", FAIR),
    ]
    files = {
        name.format(id=id_, name=who, day=day, clock=clock): notebook
        for id_, who, day, clock, notebook in attempts
    }
    sheet = "OrgDefinedId,Username,Last Name,First Name,End-of-Line Indicator\n"
    sheet += "#12,#u11,One,Ann,#\n#0070,#u12,Two,Bob,#\n#11,#u13,Three,Cat,#\n"
    room.run(files | {"index.html": "<html>"}, sheet, *POLICY)
    by_name = {row["name"]: row for row in room.rows().values()}
    assert {n: (row["score"], row["student_number"]) for n, row in by_name.items()} == {
        "Ann One": ("6", "12"),
        "Bob Two": ("4", "0070"),
        "Cat Three": ("", "11"),
    }


STAMPS = {"a": "2027-01-16 04:30:00.123456 UTC", "b": "2027-01-16 05:30:00.000000 UTC"}


@pytest.mark.parametrize("given", ["course", "course/submitted"])
def test_nbgraders_submitted_folder(room, given):
    files = {"source/hw1/hw1.ipynb": GOOD, "release/hw1/hw1.ipynb": POOR}
    files["submitted/c/hw2/hw2.ipynb"] = GOOD
    for student, stamp in STAMPS.items():
        files[f"submitted/{student}/hw1/hw1.ipynb"] = GOOD
        files[f"submitted/{student}/hw1/timestamp.txt"] = stamp
        files[f"submitted/{student}/hw1/submission_secret.txt"] = "0f"
        files[f"submitted/{student}/hw10/hw10.ipynb"] = POOR
    put(room.root / "course", files)
    room.grade_download(given, *POLICY, "--timezone", "America/New_York")
    assert room.scores() == {"a": "6", "b": "5"}


@pytest.mark.parametrize("given", ["", "ml", "ml/inbound"])
def test_nbgraders_exchange(room, given):
    files = {
        "ml/outbound/hw1/hw1.ipynb": POOR,
        "ml/inbound/a+hw1+2027-01-14 04:30:00.000000 UTC+Zm9vYmFy_-9v/hw1.ipynb": POOR,
        f"ml/inbound/a+hw1+{STAMPS['a']}+Zm9vYmFyZm9v/hw1.ipynb": GOOD,
        "ml/inbound/a+hw2+2027-01-20 04:30:00.000000 UTC+Zm9vYmFyZm9v/hw2.ipynb": POOR,
        "ml/inbound/b+hw1+2027-01-16 00:30:00.000000 EST/hw1.ipynb": GOOD,
        "ml/inbound/c+hw1+2027-01-16 08:30:00.000000 +04+Zm9vYmFyZm9v/hw1.ipynb": GOOD,
    }
    put(room.root / "exchange", files)
    room.grade_download(f"exchange/{given}", *POLICY, "--timezone", "America/New_York")
    assert room.scores() == {"a": "6", "b": "5", "c": "6"}


def test_work_put_in_the_exchange_under_anothers_id_is_for_review(room):
    me = room.root.owner()
    senders = enumerate([me, me, "someone"], 1)
    files = {
        f"{who}+hw1+2027-01-0{day} 09:00:00 UTC/hw1.ipynb": GOOD for day, who in senders
    }
    room.grade(files)
    assert room.scores() == {me: "6", "someone": "6 review"}


@pytest.mark.parametrize(
    "name", ["b/inbound/a+hw1+2027-01-20 04:30:00 UTC/hw1.ipynb", "b/hw1/hw1.ipynb"]
)
def test_one_students_folders_do_not_pass_for_nbgraders(room, name):
    room.run({"a.ipynb": POOR, name: GOOD, "b/hw1/timestamp.txt": "2027-01-01"})
    assert room.scores() == {"a": "3", "b": "6"}
