"""ARFF, JSON and R's tables, each against the same table as CSV."""

import gzip
import io
import json

import arff
import pandas as pd
import pytest

from neurorules.errors import DataError, LimitError
from neurorules.formats.tables import Layout, encode, infer_vocabulary
from tests.formats.tables.samples import HEADER, ROWS, as_csv, cells, meaning, saved

pytestmark = pytest.mark.filterwarnings("error::neurorules.errors.NeurorulesWarning")
FRAME = pd.read_csv(io.StringIO(as_csv()), keep_default_na=False, na_values=[""])
LINES = FRAME.to_json(orient="records", lines=True)
KINDS = ["STRING", "REAL", "NUMERIC", ["yes", "no"], "INTEGER", "STRING", ["good", "bad"]]
ARFF = arff.dumps(
    {
        "relation": "people",
        "description": "One, two",
        "attributes": [*zip(HEADER, KINDS, strict=True)],
        "data": ROWS,
    }
).replace("joined STRING", 'joined DATE "yyyy-MM-dd"')


def of_r(sep=" ", names=None, quote='"', dec="."):
    def cell(position, text):
        return (text.replace(".", dec) or "NA") if position in (1, 2, 4) else f"{quote}{text}{quote}"

    lines = [[f"{quote}{name}{quote}" for name in HEADER]]
    for number, row in enumerate(ROWS, 1):
        lines.append([*([names % number] if names else []), *(cell(*each) for each in enumerate(row))])
    return "".join(sep.join(line) + "\n" for line in lines)


SAME = {
    "ARFF": ARFF,
    "ARFF from Windows": ARFF.replace("\n", "\r\n").encode("cp1252"),
    "ARFF by hand": ARFF.replace("@ATTRIBUTE ", " @attribute\t").replace("REAL", "integer [0, 9] % euros"),
    "ARFF, packed": gzip.compress(ARFF.encode()),
    "JSON lines": LINES,
    "JSON lines with gaps": "\n" + LINES.replace('"grade":null,', "").replace("\n", "\r\n\r\n"),
    "JSON lines in UTF-16": FRAME.to_json(orient="records", lines=True, force_ascii=False).encode("utf-16"),
    "JSON lines, pasted": "```json\n// today\n" + LINES.replace("}\n", "},\n") + "```\n",
    "CSV, pasted": f"```csv\n{as_csv()}```\n",
    "JSON, indented": FRAME.to_json(orient="records", indent=2),
    "JSON, a list for each column": json.dumps(FRAME.to_dict("list")),
    "JSON under a key": json.dumps({"count": 16, "results": FRAME.to_dict("records")}),
    **{f"JSON by {form}": FRAME.to_json(orient=form) for form in ("records", "columns", "index", "split")},
    "R": of_r(names='"%d"'),
    "R with numbered rows": of_r(names="%d"),
    "R with named rows": of_r(names='"Mazda RX%d"'),
    "R with no row names": of_r(),
    "R with tabs and no quotes": of_r("\t", "%d", quote=""),
    "R with tabs and named rows": of_r("\t", "gene%d", quote=""),
    "R with spaces and some rows": of_r(names="%d0"),
    "R with commas": of_r(",", '"%d"'),
    "R with decimal commas": of_r(names='"%d"', dec=","),
    "R with decimal commas and no row names": of_r(dec=","),
}


@pytest.mark.parametrize("variant", SAME)
def test_it_reads_like_the_same_table_as_csv(variant, tmp_path):
    assert meaning(saved(tmp_path, SAME[variant])) == meaning(saved(tmp_path, as_csv()))


def columns_of(table):
    rows = encode(table, infer_vocabulary(table))
    return {column.name: cells(rows, column.predicate) for column in rows.vocabulary.columns}


def test_arff_has_sparse_rows_numbered_categories_and_its_own_order_of_dates(tmp_path):
    codes = ",".join(map(str, range(12)))
    head = (
        f"@relation r\n@attribute 'a b' {{{codes}}}\n@attribute n real\n@attribute d date dd/MM/yyyy\n@data\n"
    )
    table = saved(
        tmp_path, head + "{2 01/02/2024}\n% a remark\n" + "".join(f"{n},1.500,?\n" for n in range(12))
    )
    assert {name: found[:2] for name, found in columns_of(table).items()} == {
        "a b": [0, 0],
        "n": [0, 1.5],
        "d": [20240201, None],
    }
    assert (infer_vocabulary(table).columns[0].values, table.lines[1]) == (tuple(range(12)), 8)


def test_each_date_of_an_arff_file_has_its_own_format(tmp_path):
    forms = {
        "dd/MM/yyyy": "01/02/2024",
        "M/d/yyyy": "2/1/2024",
        "yy/MM/dd": "24/02/01",
        "yyyyMMdd": "20240201",
    }
    head = "".join(f"@attribute a{n} date '{form}'\n" for n, form in enumerate(forms))
    table = saved(tmp_path, f"@relation r\n{head}@data\n{','.join(forms.values())}\n")
    assert list(columns_of(table).values()) == [[20240201]] * 4


def test_arff_rows_may_have_spaces_for_commas_and_a_remark(tmp_path):
    head = "@relation r\n@attribute 'it\\'s' {x, 'y %z'}\n@attribute n real\n@data\n"
    table = saved(tmp_path, head + "x\t1.5\n'y %z' 2 % odd\nx, 3 % one, two\n")
    assert columns_of(table) == {"it's": ["x", "y %z", "x"], "n": [1.5, 2, 3]}


def test_r_leaves_times_and_if_told_to_its_names_unquoted(tmp_path):
    timed = saved(tmp_path, '"n" "at"\n"1" 1.5 2024-01-31 14:30:00\n"2" 2 2024-02-01 00:00:00\n')
    assert columns_of(timed) == {"n": [1.5, 2], "at": [20240131.143, 20240201]}
    assert columns_of(saved(tmp_path, "mpg cyl\nMazda 21.5 6\nFiat 32 4\n")) == {
        "mpg": [21.5, 32],
        "cyl": [6, 4],
    }


def test_json_has_nested_objects_late_keys_and_long_numbers(tmp_path):
    content = (
        '{"home": null, "ok": true}\n{"home": {"town": "York"}, "ok": false, "id": 12345678901234567890}\n'
    )
    assert columns_of(saved(tmp_path, content)) == {
        "ok": ["true", "false"],
        "home.town": [None, "York"],
        "id": [None, "12345678901234567890"],
    }


def test_a_column_of_dates_takes_the_milliseconds_that_pandas_writes(tmp_path):
    days = pd.to_datetime(["2024-01-31 14:30", "1955-03-01 00:00"]).as_unit("ms").astype("int64")
    table = saved(tmp_path, pd.DataFrame({"day": days}).to_json(orient="records", lines=True))
    assert cells(encode(table, infer_vocabulary(table, kinds={"day": "date"})), "day") == [
        20240131.143,
        19550301,
    ]


def test_write_csv2_has_a_cell_above_the_row_names(tmp_path):
    table = saved(tmp_path, '"";"a";"b"\n"1";1,5;"x"\n"2";2,5;"y"\n')
    assert columns_of(table) == {"column1": [1, 2], "a": [1.5, 2.5], "b": ["x", "y"]}


def test_r_names_the_rows_of_a_single_column_too(tmp_path):
    assert columns_of(saved(tmp_path, '"town"\n"1" "New York"\n"2" "Hull"\n')) == {
        "town": ["New York", "Hull"]
    }


def test_r_writes_a_quote_behind_a_backslash(tmp_path):
    table = saved(tmp_path, '"a" "b"\n"1" "say \\"hi\\" now" "x"\n"2" "6\\"" "y"\n"3" "\\"q\\"" "z"\n')
    assert columns_of(table) == {"a": ['say "hi" now', '6"', '"q"'], "b": ["x", "y", "z"]}


@pytest.mark.parametrize("content", ["full name\nAnn de Vos\nBo van Dam\n", "{a},b\n1,2\n3,4\n"])
def test_what_only_resembles_one_of_them_is_csv(content, tmp_path):
    assert saved(tmp_path, content).header == tuple(content.split("\n")[0].split(","))


HEAD = "@relation r\n@attribute a {x,y}\n@attribute n numeric\n@data\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (HEAD + "x,1\nz,2\n", "line 6: a cell is not among the values"),
        (HEAD + "x,lots\n", "line 5: a cell of a numeric attribute is not a number"),
        (HEAD + "x\n", "line 5: this row does not have one cell for each"),
        (HEAD + "'x,1\n", "line 5: "),
        (HEAD, "a header but no rows"),
        (HEAD.replace("@data", ""), "ends before @data"),
        (HEAD.replace("numeric", "relational"), "line 3: an attribute must be numeric"),
        ('{"a": 1}\n{"a": 2\n', "line 3, column 1: this is not JSON"),
        ('{"a": 1}\n[2]\n', "line 2: a row must be an object"),
        ('[{"a": 1},\n]', "line 2, column 1: .*nothing follows the last comma"),
        ("[[1, 2], [3, 4]]", "row 1: a row must be an object"),
        ("{'a': 1}\n", "line 1, column 2: this is not JSON: .*double quotes"),
        ('{"a": ' + "[" * 100_000, "nests too deeply"),
        ("id,amount,y\n1,1,234,a\n2,5,678,b\n", "line 2: this row has 4 cells"),
        ('"id","amount","y"\n1,1,234,a\n2,5,678,b\n', "line 2: this row has 4 cells"),
    ],
    ids=lambda value: value[:40] if "\n" not in value else "",
)
def test_a_bad_file_is_refused_with_the_place_and_the_cause(content, message, tmp_path):
    with pytest.raises(DataError, match=message):
        saved(tmp_path, content)


def test_json_is_read_whole_and_so_has_a_limit(tmp_path):
    with pytest.raises(LimitError, match="up to 500 characters"):
        saved(tmp_path, LINES, Layout(max_cells=1000))
