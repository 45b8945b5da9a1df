import bz2
import csv
import datetime
import gzip
import io
import lzma
import subprocess
import sys
import unicodedata
import warnings
import zipfile
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from neurorules.errors import (
    DataError,
    FileError,
    NeurorulesError,
    NeurorulesWarning,
    SettingError,
)
from neurorules.formats.tables import Layout, as_table, encode, infer_vocabulary, read_chunks, read_table
from tests.formats.tables.samples import HEADER, ROWS, as_csv, cells, changed, meaning, saved

pytestmark = pytest.mark.filterwarnings("error::neurorules.errors.NeurorulesWarning")
CLEAN = as_csv()


def zipped(*members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for number, member in enumerate(members):
            archive.writestr(f"{number}.csv", member)
    return data.getvalue()


def dated(form):
    return as_csv(rows=changed("joined", lambda cell: datetime.date.fromisoformat(cell).strftime(form)))


def european(cell, thousands=""):
    return f"{float(cell):,.2f}".replace(",", "_").replace(".", ",").replace("_", thousands)


SAME = {
    "semicolons": as_csv(delimiter=";"),
    "tabs": as_csv(delimiter="\t"),
    "bars": as_csv(delimiter="|"),
    "spaces": as_csv(rows=[[cell or "NA" for cell in row] for row in ROWS], delimiter=" "),
    "all quoted": as_csv(quoting=csv.QUOTE_ALL),
    "padded": CLEAN.replace(",", " , "),
    "separator hint": "sep=;\n" + as_csv(delimiter=";"),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "mac line ends": CLEAN.replace("\n", "\r"),
    "doubled line ends": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": as_csv(delimiter="\t").encode("utf-16"),
    "unmarked utf-16": CLEAN.encode("utf-16-be"),
    "windows-1252": CLEAN.encode("cp1252"),
    "late windows-1252": ("\n" * 70_000 + CLEAN).encode("cp1252"),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "no-break spaces": CLEAN.replace("New York", "New\xa0York"),
    "title": "Customers\n" + CLEAN,
    "title with a comma": "Customers, 2024\n\n" + CLEAN,
    "padded title": "Customers,,,,,,\nExported:,today,,,,,\n,,,,,,\n" + CLEAN,
    "remarks": "# one, two, three, four, five\n" + CLEAN,
    "group names": "Place,Money,,Person,,,Outcome\n" + CLEAN,
    "empty rows": CLEAN.replace("good\n", "good\n\n  \n") + ",,,,,,\n,,,,,,\n",
    "delimiter after each line": CLEAN.replace("\n", ",\n"),
    "delimiter after the header": CLEAN.replace("\n", ",\n", 1),
    "delimiter after each row": as_csv(rows=[[*row, ""] for row in ROWS]),
    "names in capitals": as_csv([f" {name.upper()} " for name in HEADER]),
    "reversed columns": as_csv(HEADER[::-1], [row[::-1] for row in ROWS]),
    "question marks": CLEAN.replace(",,", ",?,"),
    "NA": CLEAN.replace(",,", ",NA,"),
    "None among numbers": CLEAN.replace(",,", ",None,"),
    "spreadsheet error": CLEAN.replace(",,", ",#DIV/0!,"),
    "integers as floats": as_csv(rows=changed("grade", lambda cell: cell + ".0")),
    "decimal commas": as_csv(rows=changed("change", european, changed("income", european)), delimiter=";"),
    "quoted decimal commas": as_csv(rows=changed("change", european)),
    "thousands points": as_csv(rows=changed("income", lambda cell: european(cell, ".")), delimiter=";"),
    "thousands spaces": as_csv(rows=changed("income", lambda cell: european(cell, "\u202f")), delimiter=";"),
    "currency": as_csv(rows=changed("income", lambda cell: f"${float(cell):,.2f}")),
    "percentages": as_csv(rows=changed("change", lambda cell: f"{float(cell):.0%}")),
    "day first": dated("%d/%m/%Y"),
    "month first": dated("%m/%d/%y"),
    "dotted dates": dated("%d.%m.%Y"),
    "month names": dated("%d %b %Y"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": zipped(CLEAN),
}


@pytest.fixture
def clean(tmp_path):
    return meaning(saved(tmp_path, CLEAN))


def test_the_clean_file_gives_its_values(clean):
    columns, labels = clean
    assert {name: (kind.value, found[:3]) for name, (kind, _, found) in columns.items()} == {
        "town": ("categorical", ["Zürich", "New York", "None"]),
        "income": ("numeric", [1000, 2234.25, 3468.5]),
        "change": ("numeric", [-2, -1.75, -1.5]),
        "smoker": ("boolean", ["yes", "no", "no"]),
        "grade": ("categorical", [0, 1, 2]),
        "joined": ("numeric", [20240110, 20240211, 20240312]),
    }
    assert [name for name, (_, optional, _) in columns.items() if optional] == ["grade"]
    assert labels == [row[-1] for row in ROWS]


@pytest.mark.parametrize("variant", SAME)
def test_a_file_as_people_save_it_reads_like_the_clean_one(variant, clean, tmp_path):
    assert meaning(saved(tmp_path, SAME[variant])) == clean


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "Total,164110.0,-2,,,,\n", "line 18: this row holds totals"),
        (as_csv(rows=[["", "EUR", "%", "", "-", "", ""], *ROWS]), "line 2: this row holds units"),
        (as_csv(rows=ROWS[:5]) + as_csv(rows=ROWS[5:]), "line 7: this row repeats the header"),
        (as_csv(rows=[*ROWS[:5], [""] * 7, *ROWS[5:]]), "line 7: this row is empty"),
    ],
    ids=["totals", "units", "joined files", "bare delimiters"],
)
def test_a_record_that_is_no_row_is_skipped_with_a_warning(content, message, clean, tmp_path):
    with pytest.warns(NeurorulesWarning, match=message):
        assert meaning(saved(tmp_path, content)) == clean


@pytest.mark.parametrize(
    "content",
    [
        "loss,y\ntotal,1\npartial,0\npartial,0\ntotal,1\n",
        "a,b\na,a\na,b\nb,b\nb,a\n",
        "a,b\n1,\n,\n,2\n3,4\n",
        "a,b\n?,NA\n1,2\n3,4\n5,6\n",
        'a\n1\n""\n3\n\n4\n',
    ],
)
def test_a_row_that_only_resembles_such_a_record_is_kept(content, tmp_path):
    assert len(saved(tmp_path, content)) == 4


def test_a_cell_may_hold_line_breaks_and_later_lines_are_still_counted(tmp_path):
    table = saved(tmp_path, 'a,b\n"one\r\ntwo",1\nthree,2\n')
    assert (table.columns[0].texts(), table.lines.tolist()) == (["one\ntwo", "three"], [2, 4])


def test_without_a_header_the_columns_are_numbered(clean, tmp_path):
    table = saved(tmp_path, as_csv(header=None), Layout(header=False))
    columns, labels = meaning(table, "7")
    assert list(columns) == [f"column{number}" for number in range(1, 7)]
    assert (list(columns.values()), labels) == (list(clean[0].values()), clean[1])


def test_a_header_of_numbers_draws_a_warning_unless_they_count_up(tmp_path):
    with pytest.warns(NeurorulesWarning, match="--no-header"):
        saved(tmp_path, "5.1,3.5,setosa\n4.9,3.0,setosa\n")
    assert saved(tmp_path, "2019,2020,y\n4,3,a\n").header == ("2019", "2020", "y")


def test_repeated_and_empty_names_become_distinct(tmp_path):
    assert saved(tmp_path, ",a,a,a.1,A\n1,2,3,4,5\n").header == ("column1", "a", "a.2", "a.1", "A")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "data.csv: the file is empty"),
        ("\n ,, \n", "data.csv: the file is empty"),
        ("a,b\n", "data.csv: the table has a header but no rows"),
        ("a,b,c\n1,2,3\n1,2\n1,2,3\n", r"data.csv, line 3: this row has 2 cells, but the header has 3"),
        ("a,b\n1,2\n\n1,2,3\n", "line 4: this row has 3 cells.*quotes"),
        ("a,b,c\n1\n", "line 2: this row has 1 cell"),
        ("a,b,c\n1,2,3,4\n1,2,3,4\n", "line 2: this row has 4 cells"),
        ('a,b\n1,x\n2,"y\n3,z\n', "line 3: a quote .* is not closed"),
        ('a,b,c\n1,1,"x\n2,2,y\n3,3,"z\n4,4,w\n', "line 2: a quote .* is not closed"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "this is not a table"),
        (gzip.compress(CLEAN.encode())[:-20], "cut short or damaged"),
        (CLEAN.encode("utf-16")[:-1], "cut short or damaged"),
        (zipped(CLEAN, CLEAN), "holds 2 files"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "workbook is damaged"),
        (b"PAR1\x15" + bytes(60), "Parquet file is damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) and " " in value else "",
)
def test_a_bad_file_is_refused_with_the_place_and_the_cause(content, message, tmp_path):
    with pytest.raises(DataError, match=message):
        saved(tmp_path, content)


def test_an_absent_file_and_a_folder_are_named(tmp_path):
    with pytest.raises(FileError, match=r"cannot read .*absent\.csv: no such file"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(FileError, match="it is a folder"):
        read_table(tmp_path)


@pytest.mark.parametrize("setting", [{"delimiter": ";;"}, {"decimal": "x"}, {"dates": "iso"}])
def test_an_impossible_layout_is_refused(setting):
    with pytest.raises(SettingError):
        Layout(**setting)


@pytest.mark.parametrize(
    ("content", "layout", "expected"),
    [
        ("x,y\n1.234,a\n", None, 1.234),
        ('x,y\n"1,234",a\n', None, 1234),
        ("x;y\n1,234;a\n", None, 1.234),
        ("x;y\n1.234;0,5\n", None, 1234),
        ("x;y\n1.234;0.5\n", None, 1.234),
        ("x;y\n1.234;a\n", Layout(decimal=","), 1234),
        ("x;y\n1.234;a\n", Layout(decimal="."), 1.234),
        ("x,y\n01/02/2024,a\n", Layout(dates="dmy"), 20240201),
        ("x,y\n01/02/2024,a\n", Layout(dates="mdy"), 20240102),
        ("x,y\n01/02/2024,01/31/2024\n", None, 20240102),
    ],
)
def test_the_rest_of_the_file_or_the_user_settles_an_ambiguous_cell(content, layout, expected, tmp_path):
    table = saved(tmp_path, content, layout)
    assert cells(encode(table, infer_vocabulary(table, ignore=["y"])), "x") == [expected]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x;y\n7;a\n1.234;a\n", "line 3, column 'x': '1.234' could have .*--decimal"),
        ("x\ty\n1,234\ta\n", "line 2, column 'x': '1,234' could have .*--decimal"),
        ('x,y\n1.234,"1,2"\n', "'1.234' could have .*--decimal"),
        ("x,y\n01/01/2024,a\n01/02/2024,a\n", "line 3, column 'x': '01/02/2024' could have .*--dates"),
    ],
)
def test_a_cell_that_stays_ambiguous_is_not_guessed(content, message, tmp_path):
    with pytest.raises(DataError, match=message):
        infer_vocabulary(saved(tmp_path, content))


def test_the_users_own_words_for_a_missing_cell_count(tmp_path):
    table = saved(tmp_path, "x,y\n1.5,a\n-999.0,b\nunknown,unknown\n", Layout(missing=("unknown", "-999")))
    rows = encode(table, infer_vocabulary(table))
    assert (cells(rows, "x"), cells(rows, "y")) == ([1.5, None, None], ["a", "b", None])


def test_chunks_hold_the_same_rows_and_keep_the_notation_of_earlier_ones(tmp_path):
    vocabulary = infer_vocabulary(saved(tmp_path, "x;d\n0,5;31/01/2024\n2;30/01/2024\n1.234;01/02/2024\n"))
    chunks = list(read_chunks(tmp_path / "data.csv", size=2))
    assert [chunk.lines.tolist() for chunk in chunks] == [[2, 3], [4]]
    last = encode(chunks[1], vocabulary)
    assert (cells(last, "x"), cells(last, "d")) == ([1234], [20240201])


def test_a_chunk_comes_before_the_rest_of_the_file_is_read(tmp_path):
    (tmp_path / "data.csv").write_text("a,b\n" + "1,2\n" * 500 + "ragged\n")
    chunks = read_chunks(tmp_path / "data.csv", size=200)
    assert len(next(chunks)) == 200
    with pytest.raises(DataError, match="line 502"):
        list(chunks)


def test_a_file_of_several_chunks_is_read_whole(tmp_path):
    table = saved(tmp_path, "a,b\n" + "".join(f"{i % 70_000},{'xyz'[i // 50_000]}\n" for i in range(100_010)))
    rows = encode(table, infer_vocabulary(table))
    assert rows.cells["a"].tolist() == [i % 70_000 for i in range(100_010)]
    assert rows.cells["b"].tolist() == [i // 50_000 for i in range(100_010)]


def test_standard_input_is_read_without_pandas_or_scikit_learn():
    script = (
        "import sys; from neurorules.formats.tables import *; table = read_table('-');"
        "print(table.name, len(encode(table, infer_vocabulary(table, 'class'))),"
        "{'pandas', 'sklearn', 'torch'} & set(sys.modules))"
    )
    run = subprocess.run([sys.executable, "-c", script], input=SAME["gzip"], capture_output=True, check=True)
    assert run.stdout.decode().strip() == "standard input 16 set()"


@given(
    st.lists(
        st.sampled_from([*',;\t"\n\r 01.-/aé\0#', "31/01/2024", "1,234", "NA", "inf", "y\n"]), max_size=40
    )
)
def test_any_text_gives_rows_or_one_of_our_errors(tmp_path_factory, pieces):
    with suppress(NeurorulesError), warnings.catch_warnings(action="ignore", category=NeurorulesWarning):
        columns, labels = meaning(saved(tmp_path_factory.getbasetemp(), "".join(pieces)), "1")
        assert all(len(found) == len(labels) for _, _, found in columns.values())


def test_a_lazy_frame_is_asked_for_its_rows_first():
    lazy = type("LazyFrame", (), {"columns": ["a"], "collect": lambda self: None})()
    with pytest.raises(DataError, match=r"a LazyFrame.*Call \.collect\(\)"):
        as_table(lazy)
