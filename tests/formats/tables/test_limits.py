import bz2
import gzip
import lzma
import subprocess
import sys
import zipfile

import openpyxl
import pandas as pd
import pytest

from neurorules.errors import LimitError
from neurorules.formats.tables import Layout, read_chunks, read_table
from tests.formats.tables.samples import saved

CAPPED = """
import resource, sys
from neurorules.errors import LimitError
from neurorules.formats.tables import read_table
resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
for path in sys.argv[1:]:
    try:
        print(len(read_table(path)), "rows")
    except LimitError as error:
        print(error)
"""


def workbook(path, **cells):
    book = openpyxl.Workbook()
    for place, value in ({"A1": "a", "B1": "b", "A2": 1, "B2": 2} | cells).items():
        book.active[place] = value
    book.active["XFC1000000"].number_format = "0.00"
    book.save(path)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the caps")
def test_what_would_take_all_memory_or_never_end_is_refused_under_a_cap(tmp_path):
    megabytes = b"\n" * 2**22
    # Each format allows one stream after another, so these stand for 4 GB.
    for module in (gzip, bz2, lzma):
        (tmp_path / module.__name__).write_bytes(module.compress(megabytes) * 1000)
    workbook(tmp_path / "expanding.xlsx")
    with zipfile.ZipFile(tmp_path / "expanding.xlsx", "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", megabytes * 8)
    workbook(tmp_path / "stray.xlsx", XFD1048576="x")
    workbook(tmp_path / "styled.xlsx")
    with open(tmp_path / "huge.csv", "wb") as sparse:
        sparse.write(b"a,b\n" + b"1,2\n" * 100_000)
        sparse.truncate(2**32)
    (tmp_path / "wide.csv").write_text(("1," * 200_000 + "1\n") * 2)
    (tmp_path / "line.csv").write_text("x" * 2**23)
    expected = dict.fromkeys(["gzip", "bz2", "lzma", "expanding.xlsx"], "expands to more than 500 times") | {
        "stray.xlsx": "a sheet reaches to XFD1048576",
        "styled.xlsx": "1 rows",
        "huge.csv": "at most 500,000,000 are held in memory",
        "wide.csv": "200,001 columns",
        "line.csv": "line 1: the line is longer",
    }
    run = subprocess.run(
        [sys.executable, "-c", CAPPED, *expected], cwd=tmp_path, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    for message, line in zip(expected.values(), run.stdout.splitlines(), strict=True):
        assert message in line


def test_the_limit_on_cells_can_be_moved_and_spares_reading_in_chunks(tmp_path):
    assert len(saved(tmp_path, "a,b\n1,2\n3,4\n", Layout(max_cells=4))) == 2
    with pytest.raises(LimitError, match="about 4 cells, and at most 3"):
        read_table(tmp_path / "data.csv", Layout(max_cells=3))
    assert sum(map(len, read_chunks(tmp_path / "data.csv", Layout(max_cells=3)))) == 2


def test_a_parquet_file_is_judged_by_its_stated_size(tmp_path):
    pd.DataFrame({"a": [0] * 200_000}).to_parquet(tmp_path / "data.parquet")
    with pytest.raises(LimitError, match="about 200,000 cells"):
        read_table(tmp_path / "data.parquet", Layout(max_cells=60_000))
