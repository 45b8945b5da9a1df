import random
import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import pytest
import sqlglot

import neurorules as nr
from neurorules.errors import NeurorulesWarning, SettingError
from neurorules.formats.sql import conditions
from tests.argumentation.graphs import APPLICANTS, FUZZY_LOAN, LOAN
from tests.cli.running import run, run_json
from tests.tabular import random_models

pytestmark = pytest.mark.filterwarnings("ignore:.*(does not know|counts as missing)")


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def stored(cells):
    """The type that a database would give a column."""
    kinds = {type(cell) for cell in cells} - {type(None)}
    return (
        "TEXT" if str in kinds else "DOUBLE" if float in kinds else "BOOLEAN" if bool in kinds else "BIGINT"
    )


@pytest.fixture(scope="module")
def duck():
    with closing(duckdb.connect(config={"threads": 1})) as database:
        yield database


@pytest.fixture(params=["sqlite", "duckdb"])
def select(request, duck):
    """Runs a model's query on columns of cells, and gives the rows of the result."""

    def selected(model, columns, table="data", **settings):
        database.execute(f"DROP TABLE IF EXISTS {quoted(table)}")
        declared = ", ".join(f"{quoted(name)} {stored(cells)}" for name, cells in columns.items())
        database.execute(f"CREATE TABLE {quoted(table)} ({declared})")
        rows = list(zip(*columns.values(), strict=True))
        marks = ", ".join([f"({', '.join('?' * len(columns))})"] * len(rows))
        database.execute(
            f"INSERT INTO {quoted(table)} VALUES {marks}", [cell for row in rows for cell in row]
        )
        return database.execute(nr.to_sql(model, table, dialect=request.param, **settings)).fetchall()

    with closing(sqlite3.connect(":memory:") if request.param == "sqlite" else duck.cursor()) as database:
        yield selected


def assert_like_predict(select, model, columns, **settings):
    model = nr.parse(model) if isinstance(model, str) else model
    rows, expected = select(model, columns, **settings), nr.predict(model, columns)
    assert [row[0] for row in rows] == expected.predictions
    assert np.array([row[1:] for row in rows], float) == pytest.approx(expected.probabilities, abs=1e-12)
    return expected.predictions


def rule(column, body):
    return f":- column(x, {column}). :- target(y, boolean). y :- {body}."


@pytest.mark.slow
@pytest.mark.parametrize("kind", [kind for kind in random_models.KINDS if kind != "cyclic graph"])
def test_random_models_give_the_answers_of_predict(select, kind):
    cells = random_models.CELLS | {
        "colour": ["red", "GREEN ", "blue", "pink", None],
        "grade": [0, 1, 2, 7, None],
    }
    for seed in range(6):
        generator = random.Random(seed)
        columns = {name: generator.choices(options, k=60) for name, options in cells.items()}
        assert_like_predict(select, random_models.model(generator, kind), columns)


@pytest.mark.parametrize(
    ("column", "body", "cells", "expected"),
    [
        ("['York', hull]", "x('York')", ["York", " YORK", "york.", "hull", "Leeds", "", None], "1110000"),
        ("['York', hull]", "x(T), T \\= hull", ["Leeds", "HULL", "NA", "?", None], "10000"),
        ("['York', hull]", "\\+ x(hull)", ["Leeds", "HULL", "NA", None], "1011"),
        ("['Aa', aa, b]", "x(aa)", ["aa", "Aa", "AA", "b"], "1000"),
        ("[na, eu]", "x(na)", ["na", "NA", "Na", "eu"], "1010"),
        (
            "['Zürich', 'Straße']",
            "x(_), \\+ x('Zürich'), \\+ x('Straße')",
            ["ZÜRICH", "STRASSE", "Bern"],
            "001",
        ),
        (
            "['Zürich', 'New York']",
            "(x('Zürich') ; x('New York'))",
            ["Zu\u0308rich", "new  york", "x"],
            "110",
        ),
        (
            "['съешь ещё этих мягких булок', b]",
            "x('съешь ещё этих мягких булок')",
            ["СЪЕШЬ ЕЩЁ ЭТИХ МЯГКИХ БУЛОК", "B"],
            "10",
        ),
        ("[2, 4, more]", "x(4)", ["4", "4.0", "more", "6"], "1100"),
        ("['01234', '02000']", "x('01234')", [1234, 2000], "10"),
        ("[1, 2, 3]", "x(G), G > 2", [3, 7, 0, None], "1100"),
        ("[no, yes]", "x(yes)", [True, False, None], "100"),
        ("boolean", "x", ["Yes", "T", "1", "1.0", "no", "maybe", None], "1111000"),
        ("boolean", "\\+ x", [True, False, None], "011"),
        (
            "numeric",
            "\\+ (x(X), X > 9)",
            ["10", "9", "1e2", " 9.5 ", "", "NaN", "n/a", "-", None],
            "010011111",
        ),
        ("numeric", "x(X), X > 0.3", [0.1 + 0.2, 0.3, 2.0**62], "101"),
        ("numeric", "x(X), X / 2 > 1", [3, 2], "10"),
        (
            "numeric, [date]",
            "x(D), D > 2024-01-31",
            ["2024-02-01", "2024-01-31", "2024-01-31T00:00:01Z", "2024-01-31 00:00:00+00", "20240201", ""],
            "101010",
        ),
    ],
)
def test_cells_are_read_as_predict_reads_them(select, column, body, cells, expected):
    assert assert_like_predict(select, rule(column, body), {"x": cells}) == list(map(int, expected))


@pytest.mark.slow
def test_each_function_has_the_value_that_predict_gives_it(select):
    cells = {
        "x": [-2.5, -1.0, 0.0, 0.5, 1.5, 2.5, 7.0, None] * 4,
        "z": [-2.0] * 8 + [0.0] * 8 + [0.5, None] * 8,
    }
    for name, arity in conditions._FUNCTIONS:
        call = f"'{name}'({', '.join('XZ'[:arity])})"
        rules = [f"0.1::y :- x(X), z(Z), {call} > {limit}." for limit in (-2.1, -0.4, 0.2, 0.7, 1.1, 2.2)]
        assert_like_predict(
            select, rule("numeric", "fail") + " :- column(z, numeric). " + " ".join(rules), cells
        )


@pytest.mark.parametrize(
    ("column", "cells"),
    [
        ("numeric", ["5", "$5", "1,234", "many"]),
        ("numeric, [date]", ["2024-01-01", "1/2/2024", "2024-01-01 10:00-05", "7"]),
    ],
)
def test_a_cell_that_sql_cannot_read_as_a_number_gives_no_prediction(select, column, cells):
    assert select(nr.parse(rule(column, "x(X), X > 1")), {"x": cells}) == [(1, 0, 1), *[(None,) * 3] * 3]


def test_names_and_values_stay_text(select):
    nasty = "a\"b'; DROP TABLE t; -- \\ :x ?\n  c"
    atom = "'" + nasty.replace("\\", "\\\\").replace("'", "\\'").replace("\n", "\\n") + "'"
    model = nr.parse(f""":- column(x, [{atom}, b], [name({atom})]). :- column(best, numeric, [name(select)]).
        :- target(y, [{atom}, no]). y({atom}) :- x({atom}), best(B), B > 0.""")
    columns = {nasty: [nasty, "b"], "select": [1, 1]}
    assert select(model, columns, table=nasty) == [(nasty, 1, 0), ("no", 0, 1)]
    assert select(model, columns, table="step_1", keep=[nasty])[0] == (nasty, nasty, 1, 0)


def test_a_column_that_the_table_lacks_is_an_error_and_no_string(select):
    with pytest.raises((sqlite3.Error, duckdb.Error), match="x"):
        select(nr.parse(rule("[a, b]", "x(a)")), {"z": ["a"]})


def test_a_model_that_reads_no_column_still_answers_each_row(select):
    assert select(nr.parse(":- target(y, boolean). 0.75::y."), {"z": [1, 2]}) == [(1, 0.25, 0.75)] * 2


@pytest.mark.slow
def test_many_rules_and_classes_stay_within_the_engines_limits(select):
    lines = [f":- column(x, numeric). :- target(y, [{', '.join(map(str, range(130)))}])."]
    lines += [f"0.9::y({n}) :- x(X), X =:= {n}." for n in range(130)]
    lines += [f"0.001::y(0) :- x(X), X > {n}." for n in range(150)]
    assert assert_like_predict(select, "\n".join(lines), {"x": [5, 129, 500]}) == [5, 129, 0]


def test_unseen_values_that_rules_match_with_each_other_draw_a_warning():
    model = nr.parse(":- column(a, [r, g]). :- column(b, [r, g]). :- target(y, boolean). y :- a(C), b(C).")
    with pytest.warns(NeurorulesWarning, match="cannot tell one unseen value of a, b"):
        nr.to_sql(model)


@pytest.mark.parametrize("dialect", ["postgres", "mysql", "tsql", "bigquery", "snowflake", "spark"])
def test_other_dialects_parse_as_one_select(dialect):
    (query,) = sqlglot.parse(nr.to_sql(nr.parse(FUZZY_LOAN), dialect=dialect), dialect)
    assert query.named_selects == ["prediction", "P(refuse)", "P(grant)"]


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        (LOAN + "attacks(loan(grant), settled, 1).", {}, "has a cycle"),
        (LOAN, {"dialect": "postgresql"}, "Did you mean postgres"),
        (LOAN, {"keep": "Prediction"}, "cannot keep"),
        (rule("numeric", "x(X), erf(X) > 0"), {}, "erf/1"),
    ],
)
def test_what_has_no_query_is_refused(text, settings, message):
    with pytest.raises(SettingError, match=message):
        nr.to_sql(nr.parse(text), **settings)


def test_the_check_runs_the_query_and_notices_a_difference():
    assert nr.check_export(nr.parse(FUZZY_LOAN), APPLICANTS, to="sql").checked == len(APPLICANTS)
    verdict = nr.check_export(nr.parse(rule("[ab, c]", "x(ab)")), {"x": ["c", "ａｂ"]}, to="sql")
    assert (verdict.passed, "row 2" in str(verdict)) == (False, True)


def test_the_command_writes_a_checked_query(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "loan.nr").write_text(LOAN)
    (tmp_path / "rows.csv").write_text("AGE;Job;owner\n30,5;CLERK;1\n;chef;0\n")
    command = "export loan.nr --table loans --dialect duckdb --keep id --check rows.csv -o loan.sql"
    assert run_json(*command.split())["checked"] == 2
    assert (tmp_path / "loan.sql").read_text() == nr.to_sql(
        nr.parse(LOAN), "loans", dialect="duckdb", keep="id"
    )
    assert "goes with --to sql" in run("export", "loan.nr", "--table", "t", status=2).output
