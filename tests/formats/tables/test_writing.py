import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from neurorules.formats.tables import as_table, csv_text, read_table, write_csv, write_table
from neurorules.formats.tables.writing import safe_cell
from tests.formats.tables.samples import as_csv, meaning, saved


@pytest.mark.parametrize(
    "label", ["-1", "+1", "-0.5", "-1e-05", ">50K", "<=50K", "-", "+", "-5-10", "it's", "a=b"]
)
def test_an_ordinary_label_is_written_as_spelt(label):
    assert csv_text([[label, -1]]) == f"{label},-1\n"


@pytest.mark.parametrize("text", ["=1+1", "+SUM(A1)", "-2+A1", "@home", " =1", "\t=1", "-ve"])
def test_what_a_spreadsheet_would_run_is_shielded(text):
    assert safe_cell(text) == "'" + text


def test_text_after_another_delimiter_stays_in_its_cell():
    assert csv_text([["a;=1+1", 2]]) == '"a;=1+1","2"\n'


@given(st.lists(st.lists(st.text('=+-@ ,;"\n\tab1é', max_size=5), min_size=2, max_size=2), max_size=4))
def test_a_csv_reader_gets_each_cell_back_but_for_the_shield(records):
    read = list(csv.reader(io.StringIO(csv_text(records), newline="")))
    assert [[cell.removeprefix("'") for cell in record] for record in read] == records


def test_shielded_text_is_read_back_as_it_was(tmp_path):
    texts = ["=1+1", "-ve", "@home", 'say "hi", then\nleave', "'tis"]
    write_table(tmp_path / "out.csv", as_table({"=name": texts, "n": range(5)}))
    table = read_table(tmp_path / "out.csv")
    assert (table.header[0], table.columns[0].texts()) == ("=name", texts)


def test_a_written_table_means_the_same(tmp_path):
    table = saved(tmp_path, as_csv())
    write_table(tmp_path / "out.csv", table)
    assert meaning(read_table(tmp_path / "out.csv")) == meaning(table)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "out.csv").write_text("old")
    with pytest.raises(ZeroDivisionError):
        write_csv(tmp_path / "out.csv", ["x"], ([1 / n] for n in range(20_000, -1, -1)))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
