import shutil

import pytest

from classroom import RIGHT, SIGNED, Classroom


@pytest.fixture(scope="session")
def first_grading(tmp_path_factory):
    room = Classroom(tmp_path_factory.mktemp("graded"))
    room.hand_in({"007": RIGHT, "7": SIGNED})
    room.grade()
    return room


@pytest.fixture
def graded(first_grading, room):
    """007 has 10 of 10, and 7 has 7."""
    room.hand_in({"007": RIGHT, "7": SIGNED})
    shutil.copytree(first_grading.out, room.out)
    return room
