"""The flags that say how to read a table, driven through `learn` and `predict`."""

import pytest
from click.testing import CliRunner

from neurorules.cli.main import main
from neurorules.language.parser import parse_program

ROWS = [
    (f"{1 + i % 9}.{i:03}", ["AA", "NA", "unknown"][i % 3], i % 4, "yes" if i % 9 > 4 else "no")
    for i in range(90)
]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    body = "".join(";".join(map(str, row)) + "\n" for row in ROWS)
    (tmp_path / "bare.csv").write_text(body)
    (tmp_path / "data.csv").write_text("price;country;size;sold\n" + body)


def run(line, **settings):
    return CliRunner().invoke(main, line.split(), catch_exceptions=False, **settings)


def learn(line, **settings):
    return run(f"learn --method search {line}", **settings)


def test_learn_says_how_it_read_each_column_and_flags_override_that():
    result = learn("data.csv --target Sold --decimal , --kind country=text --missing unknown --ignore size")
    lines = [" ".join(line.split()) for line in result.stderr.splitlines()]
    assert lines[lines.index("data.csv: 90 rows") + 1 :][:3] == [
        "price numeric 1000 to 9089",
        "country categorical AA, NA; 30 missing",
        "sold target no, yes",
    ]
    assert parse_program(result.stdout).vocabulary.target.name == "sold"


def test_a_table_with_no_header_comes_from_standard_input_and_is_predicted(tmp_path):
    flags = "--no-header --delimiter semicolon --decimal ."
    learned = learn(f"- {flags} --target 4 --ignore 2,3 -o m.nr", input=(tmp_path / "bare.csv").read_text())
    assert learned.exit_code == 0
    predicted = run(f"predict m.nr - {flags}", input="1.5;AA;0\n8.5;AA;0\n")
    assert [line.split(",")[0] for line in predicted.stdout.splitlines()] == ["prediction", "no", "yes"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("data.csv", "name the column to predict with --target. data.csv has 'price', 'country'"),
        ("data.csv --target sold", "data.csv, line 2, column 'price': '1.000' could have a decimal mark"),
        ("data.csv --target slod", "Did you mean 'sold'?"),
        ("data.csv --target sold --kind price", "--kind takes COLUMN=KIND"),
        ("data.csv --target sold --delimiter ;;", "one character"),
        ("data.csv --target sold --decimal . --test bare.csv", "bare.csv: there is no column 'sold'"),
        ("data.csv --target sold --max-cells 100", "about 360 cells, and at most 100"),
        ("- --target sold --test -", "not both"),
    ],
)
def test_bad_input_ends_with_the_cause_and_no_output(line, message, tmp_path):
    result = learn(f"{line} -o m.nr")
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr
    assert not (tmp_path / "m.nr").exists()


def test_flags_settle_an_encoding_a_century_and_a_unit(tmp_path):
    (tmp_path / "m.nr").write_text("y :- town('Łódź'), born(D), D < 1960-01-01, weight(W), W < 1.", "utf-8")
    rows = "town,born,weight\nŁódź,31/01/55,300 g\nŁódź,31/01/55,2 kg\nŁódź,31/01/70,300 g\n"
    (tmp_path / "new.csv").write_bytes(rows.encode("cp1250"))
    result = run("predict m.nr new.csv --encoding cp1250 --years-from 1930 --unit g=0.001")
    assert [line[0] for line in result.stdout.splitlines()[1:]] == ["1", "0", "0"]


def test_a_flag_finds_a_column_as_a_header_does(tmp_path):
    columns = ":- column(town, [hull, york]). :- column(smoker, boolean). :- target(y, boolean)."
    (tmp_path / "m.nr").write_text(f"{columns} y :- town(york). y :- smoker.")
    (tmp_path / "new.csv").write_text("SMOKER,TOWN\n0,HULL\n")
    for held, changed in (("TOWN", "smoker: "), ("Smoker", "town: hull -> york")):
        assert changed in run(f"explain m.nr new.csv --row 1 --fix {held}").stdout
