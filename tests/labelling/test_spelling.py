import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from albench.labelling.matching.spelling import alike_in_step


def alike(first, second):
    texts = [pa.array(cells, pa.large_string()) for cells in (first, second)]
    return alike_in_step(*texts).tolist()


SAME = [
    ("007", "7"),
    ("1.50", "1.5"),
    ("1,5", "1.5"),
    ("1,234.5", "1234.5"),
    ("5%", "0.05"),
    ("$ 12", "12"),
    ("0.123456789012", "0.123456789"),
    ("0.30000000000000004", "0.3"),
    ("123456789012345", "1.23457E+14"),
    ("12345678901234567890", "12345678901234500000"),
    ("2024-03-13 09:10:30", "3/13/2024 9:10"),
    ("2024-03-13", "13.03.2024"),
    ("2024-03-13", "13-Mar-24"),
    ("1961-03-13", "3/13/61"),
    ("2024-03-13", "2024-03-13 00:00:00"),
    ("2024-03-13 21:10:00", "3/13/2024 9:10 PM"),
    ("true", "TRUE"),
    ("NA", ""),
    ("two  words\r\n", "two words"),
    ("=1+1", "'=1+1"),
    *(
        ("3-4", shown)
        for shown in ("4-Mar", "03-Apr", "04. Mrz", "2026-03-04 00:00:00", "3/4/2026")
    ),
    ("1.5", "01. Mai"),
    ("2024-03-13", "45364"),
    ("2024-03-13 09:10:30", "45364.382292"),
    ("-1234.5", "(1,234.50)"),
    ("-12", "12-"),
    ("SEPT2", "2-Sep"),
    ("2019-03", "Mar-19"),
    ("3/2019", "2019-03-01"),
    ("0012345678901234567", "12345678901234567"),
]
DIFFERENT = [
    ("7", "7.3"),
    ("0.25", "0.251"),
    ("1.234567", "1.234568"),
    ("1700000000", "1700000001"),
    ("1e-05", "0.000012"),
    ("2024-03-13 09:11:00", "3/13/2024 9:10"),
    ("2024-03-13 09:10:31", "2024-03-13 09:10:30"),
    ("2024-03-13 09:10", "2024-03-13"),
    ("ab", "AB"),
    ("0", ""),
    ("3-4", "4-3"),
    ("3-4", "5-Mar"),
    ("4-Mar", "3-Apr"),
    ("2025-03-04", "2026-03-04"),
    ("1234567890123456781", "1234567890123456782"),
]


@pytest.mark.parametrize(("pairs", "expected"), [(SAME, True), (DIFFERENT, False)])
def test_what_a_spreadsheet_does_to_a_cell_and_what_it_does_not(pairs, expected):
    for one, other in pairs:
        assert alike([one], [other]) == alike([other], [one]) == [expected], (one, other)


def test_a_column_shows_whether_its_days_come_first():
    assert alike(["01/02/2024", "13/02/2024"], ["2024-02-01", "2024-02-13"]) == [True, True]
    assert alike(["01/02/2024", "13/02/2024"], ["2024-01-02", "2024-02-13"]) == [False, True]


@given(
    st.lists(st.text("0123456789.,-+/:eE% TMar$", max_size=24) | st.text(), min_size=1, max_size=8)
)
def test_any_cell_is_like_itself(cells):
    assert all(alike(cells, cells))
