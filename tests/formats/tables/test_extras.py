import datetime
import sys

import openpyxl
import pandas as pd
import pytest

from neurorules.errors import DataError, FileError, NeurorulesWarning
from neurorules.formats.tables import Layout, read_chunks, read_table
from tests.formats.tables.samples import HEADER, ROWS, as_csv, meaning, saved

TYPED = [
    [
        town,
        float(income),
        float(change),
        smoker,
        int(grade) if grade else None,
        datetime.date.fromisoformat(day),
        label,
    ]
    for town, income, change, smoker, grade, day, label in ROWS
]


@pytest.fixture
def workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "Empty"
    for row in [[], [None, "Customers"], [], *([None, *row] for row in [HEADER, *TYPED])]:
        (book["Data"] if "Data" in book else book.create_sheet("Data")).append(row)
    book.create_sheet("Notes").append(["note"])
    book["Notes"].append(["hello"])
    book.save(tmp_path / "data.xlsx")
    return tmp_path / "data.xlsx"


@pytest.fixture
def parquet(tmp_path):
    frame = pd.DataFrame(TYPED, columns=HEADER, index=[i * i for i in range(len(TYPED))])
    frame.astype({"town": "category", "grade": "Int64"}).to_parquet(tmp_path / "data.parquet")
    return tmp_path / "data.parquet"


def test_a_workbook_reads_like_its_csv_file(workbook, tmp_path):
    with pytest.warns(NeurorulesWarning, match="reading the sheet 'Data', not 'Notes'"):
        table = read_table(workbook)
    assert meaning(table) == meaning(saved(tmp_path, as_csv()))
    assert table.lines[0] == 5


def test_a_cover_sheet_is_passed_over(workbook):
    book = openpyxl.load_workbook(workbook)
    book["Empty"].append(["Exported today"])
    book.save(workbook)
    with pytest.warns(NeurorulesWarning, match="reading the sheet 'Data', not 'Empty'"):
        assert len(read_table(workbook)) == len(TYPED)


def test_a_sheet_is_chosen_by_name(workbook):
    assert read_table(workbook, Layout(sheet="notes")).header == ("note",)
    with pytest.raises(DataError, match=r"no sheet 'x'\. The sheets are 'Empty', 'Data', 'Notes'"):
        read_table(workbook, Layout(sheet="x"))


def test_a_parquet_file_reads_like_its_csv_file(parquet, tmp_path):
    assert meaning(read_table(parquet)) == meaning(saved(tmp_path, as_csv()))
    assert [len(chunk) for chunk in read_chunks(parquet, size=10)] == [10, 6]


def test_damage_inside_a_parquet_file_is_an_error_of_ours(tmp_path):
    path = tmp_path / "data.parquet"
    pd.DataFrame({"town": ["Oslo"]}).to_parquet(path, compression=None)
    path.write_bytes(path.read_bytes().replace(b"Oslo", b"Osl\xff"))
    with pytest.raises(DataError, match="the Parquet file is damaged"):
        read_table(path)


@pytest.mark.parametrize(
    ("file", "module", "extra"), [("workbook", "python_calamine", "excel"), ("parquet", "pyarrow", "parquet")]
)
def test_a_missing_extra_gives_the_command_that_installs_it(file, module, extra, request, monkeypatch):
    path = request.getfixturevalue(file)
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(FileError, match=rf'pip install "\.\[{extra}\]"'):
        read_table(path)
