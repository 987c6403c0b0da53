"""Students' text in spreadsheets and file names."""

import csv
import io
import unicodedata
from pathlib import PureWindowsPath

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from bellmark.gradebook.escaping import FileNames, csv_text

pytestmark = pytest.mark.fast

TEXT = st.text(st.sampled_from('aAé e\u0301.:/\\=+-@;,"\t\r\n\0\x1b~07'), max_size=8) | st.text()


@given(st.lists(TEXT, min_size=1, max_size=4), st.sampled_from(",;"))
def test_no_cell_is_a_formula_under_either_delimiter(cells, delimiter):
    (row,) = csv.reader(io.StringIO(csv_text([cells])), delimiter=delimiter)
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in row)


def test_plain_cells_are_unchanged():
    assert csv_text([["007", "O'Neil-李", 7.0, 0.125, 100, None]]) == "007,O'Neil-李,7,0.125,100,\r\n"


@given(st.lists(TEXT, unique=True))
@example(["a", "A", "a.", "é", "e\u0301", ".", "..", "", "NUL", "李" * 200, "李" * 201])
def test_file_names_are_distinct_and_stay_in_their_folder(ids):
    stems = list(map(FileNames().new, ids))
    assert len({unicodedata.normalize("NFC", stem).casefold().rstrip(". ") for stem in stems}) == len(ids)
    for stem in stems:
        assert PureWindowsPath(stem).name == stem and stem[0] != "." and len(stem.encode()) < 200
