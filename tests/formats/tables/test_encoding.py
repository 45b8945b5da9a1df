import warnings

import pytest

import neurorules as nr
from neurorules.errors import DataError, NeurorulesWarning
from neurorules.formats.tables import (
    Layout,
    as_table,
    borrow_vocabulary,
    encode,
    encode_labels,
    has_labels,
    infer_vocabulary,
)
from neurorules.language.parser import parse_program
from neurorules.language.vocabulary import Column, Kind, Vocabulary
from neurorules.tabular.model import most_probable
from neurorules.tabular.rules import TableProgram
from tests.formats.tables.samples import cells, saved

pytestmark = pytest.mark.filterwarnings("error::neurorules.errors.NeurorulesWarning")
VOCABULARY = Vocabulary(
    (
        Column("Home Town", "home_town", Kind.CATEGORICAL, ("New York", "Zürich")),
        Column("grade", "grade", Kind.CATEGORICAL, (1, 2, 3)),
        Column("smoker", "smoker", Kind.BOOLEAN, ("no", "yes")),
        Column("age", "age", Kind.NUMERIC),
    ),
    Column("income", "income", Kind.CATEGORICAL, ("<=50K", ">50K")),
)
HEADER = "Home Town,grade,smoker,age\n"


def facts(table, vocabulary=VOCABULARY, **settings):
    rows = encode(table, vocabulary, **settings)
    return [" ".join(map(str, rows.facts(row))) for row in range(len(rows))]


def predictions(text, table):
    program = parse_program(text)
    model = TableProgram(program, borrow_vocabulary(table, program))
    chosen = most_probable(model.probabilities(encode(table, model.vocabulary)))
    return [model.target.values[index] for index in chosen]


@pytest.mark.parametrize(
    "content",
    [
        HEADER + "New York,2,yes,1\n",
        "AGE,extra,Smoker,GRADE,home_town\n1.0,x,TRUE,2.0,new  york\n",
        "Home.Town;grade;smoker;age\nNEW YORK;2,0;1;1\n",
    ],
)
def test_columns_are_matched_by_name_and_values_whatever_their_case(content, tmp_path):
    assert facts(saved(tmp_path, content)) == ["home_town('New York') grade(2) smoker age(1)"]


def test_a_missing_cell_gives_no_fact(tmp_path):
    assert facts(saved(tmp_path, HEADER + "?,None,NA,-\n")) == [""]


def test_a_missing_column_is_named_unless_the_model_does_not_read_it(tmp_path):
    table = saved(tmp_path, "Home Town,grade,smokes,age\nZürich,1,no,7\n")
    with pytest.raises(DataError, match=r"data.csv: there is no column 'smoker', .*Did you mean 'smokes'"):
        encode(table, VOCABULARY)
    assert facts(table, only=VOCABULARY.columns[3:]) == ["age(7)"]


def test_a_like_name_does_not_stand_in_for_a_missing_column():
    vocabulary = infer_vocabulary(as_table({"a": [1], "A": [2]}))
    with pytest.raises(DataError, match="no column 'A'"):
        encode(as_table({"a": [1]}), vocabulary)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("Zürich,1,no,old", "line 3, column 'age': 'old' is not a number"),
        ("Zürich,1,no,2024-01-31", "line 3, column 'age': '2024-01-31' is not a number"),
        ("Zürich,top,no,7", "line 3, column 'grade': 'top' is not a number"),
    ],
)
def test_a_cell_of_the_wrong_kind_is_refused_with_its_place(row, message, tmp_path):
    with pytest.raises(DataError, match=message):
        encode(saved(tmp_path, f"{HEADER}Zürich,1,no,7\n{row}\n"), VOCABULARY)


@pytest.mark.parametrize("cell", ["maybe", "2"])
def test_a_third_value_in_a_boolean_column_is_missing_and_warned_of(cell, tmp_path):
    with pytest.warns(NeurorulesWarning, match=f"line 3, column 'smoker': '{cell}' is neither"):
        rows = encode(saved(tmp_path, f"{HEADER}Zürich,1,yes,7\nZürich,1,{cell},7\n"), VOCABULARY)
    assert rows.cells["smoker"].tolist() == [1, -1]


def test_unseen_values_warn_and_are_appended(tmp_path):
    with pytest.warns(NeurorulesWarning) as caught:
        rows = encode(saved(tmp_path, HEADER + "Oslo,7,no,1\nOSLO,0.5,no,1\nZürich,3,no,1\n"), VOCABULARY)
    assert [str(warning.message).partition("column ")[2] for warning in caught] == [
        "'Home Town': the model does not know 'Oslo'",
        "'grade': the model does not know '7', '0.5'",
    ]
    assert rows.vocabulary.columns[1].values == (1, 2, 3, 7, 0.5)
    assert rows.cells["home_town"].tolist() == [2, 2, 1]
    model = TableProgram(parse_program("income('>50K') :- grade(G), G > 2."), VOCABULARY)
    assert model.probabilities(rows)[:, 1].tolist() == [1, 0, 1]


def test_a_column_of_dates_takes_them_in_any_form():
    vocabulary = infer_vocabulary(as_table({"day": ["2024-01-01"]}))
    table = as_table({"day": ["31 Jan 2024", "45322", "20240131", "1/31/2024"]})
    assert cells(encode(table, vocabulary), "day") == [20240131] * 4


def test_a_label_that_is_missing_or_unknown_is_minus_one():
    table = as_table({"Income": [">50K.", "<=50k", "", "rich"]})
    with pytest.warns(NeurorulesWarning, match="never predicts 'rich'"):
        assert encode_labels(table, VOCABULARY).tolist() == [1, 0, -1, -1]
    assert has_labels(table, VOCABULARY)
    assert not has_labels(as_table({"income": ["?"]}), VOCABULARY)
    with pytest.raises(DataError, match="are not the model's"):
        encode_labels(as_table({"income": ["rich", "poor"]}), VOCABULARY)


@pytest.mark.parametrize("line", ["Zürich,2,yes,7", "Zürich,2,yes,7,>50K", ">50K,Zürich,2,yes,7"])
def test_a_file_with_no_header_is_matched_by_position(line, tmp_path):
    table = saved(tmp_path, line, Layout(header=False))
    assert facts(table, only=VOCABULARY.columns[1:]) == ["grade(2) smoker age(7)"]
    assert has_labels(table, VOCABULARY) == (">" in line)


@pytest.mark.parametrize("line", ["p,a,x,5", "?,a,x,5", "a,x,5"])
def test_numbered_columns_line_up_with_or_without_the_target(line, tmp_path):
    training = saved(tmp_path, "p,a,x,5\ne,b,y,6\n", Layout(header=False))
    vocabulary = infer_vocabulary(training, "column1", ignore=["column4"])
    assert facts(saved(tmp_path, line, Layout(header=False)), vocabulary) == ["column2(a) column3(x)"]


def test_a_known_program_borrows_the_columns_that_it_reads():
    table = as_table(
        {"id": [1, 2], "Odor": ["FOUL", "None"], "age": [0, 1], "Class": ["Poisonous", "edible"]}
    )
    text = "class(poisonous) :- odor(foul). class(poisonous) :- odor(musty), age(A), A > 3."
    assert borrow_vocabulary(table, parse_program(text)) == Vocabulary(
        (
            Column("Odor", "odor", Kind.CATEGORICAL, ("foul", "None", "musty")),
            Column("age", "age", Kind.NUMERIC),
        ),
        Column("Class", "class", Kind.CATEGORICAL, ("edible", "poisonous")),
    )
    assert predictions(text, table) == ["poisonous", "edible"]


@pytest.mark.parametrize(
    ("text", "labels", "expected"),
    [
        ("y :- a.", None, [1, 0]),
        ("y :- a.", ["yes", "no"], ["yes", "no"]),
        ("bad :- a.", ["good", "bad"], ["bad", "good"]),
        ("y(bad) :- a.", ["good", "good"], ["bad", "good"]),
        ("y(bad) :- a.", None, ["bad", "not bad"]),
        (r"y(bad) :- a. y(good) :- \+ y(bad).", ["", ""], ["bad", "good"]),
        ("a :- fail. unused(_) :- fail. h :- a. y :- h.", None, [1, 0]),
    ],
)
def test_a_known_program_predicts_with_or_without_a_target_column(text, labels, expected):
    assert predictions(text, as_table({"a": ["yes", "no"]} | ({"y": labels} if labels else {}))) == expected


def test_a_slip_in_a_known_program_is_pointed_out():
    table = as_table({"odor": ["foul", "none"]})
    with pytest.raises(DataError, match=r"no column 'odour', which the rules read\. Did you mean 'odor'"):
        borrow_vocabulary(table, parse_program("y :- odour(foul)."))
    with pytest.warns(NeurorulesWarning, match="Did you mean 'foul'"):
        borrow_vocabulary(table, parse_program("y :- odor(fuol)."))


@pytest.mark.parametrize(
    "text",
    [
        "y :- town(york).",
        "y :- town(T), member(T, [york, leeds]).",
        "y :- town(T), T = york.",
        "y :- town(T), T == 'YORK'.",
        r"y :- town(T), T \= hull.",
        "old(york). y :- town(T), old(T).",
        "old(york). y :- town(T), maplist(old, [T]).",
        "old(york). y :- town(T), include(old, [T], [_]).",
        "old(york). y :- town(T), old(_), F = old, call(F, T).",
        "size(york-200). y :- town(T), size(T-_).",
        "y :- findall(T, town(T), [york]).",
        "y :- town(T), works_in(T).",
        "y :- owner(O), O = yes.",
    ],
)
def test_a_value_matches_whatever_its_case_in_every_way_that_a_rule_can_test_it(text):
    table = as_table({"town": ["York", "Hull"], "Works In": ["YORK", "york"], "owner": ["TRUE", "FALSE"]})
    with warnings.catch_warnings(action="ignore"):
        assert predictions(text, table) == [1, 0]


def test_a_date_in_a_rule_makes_a_spreadsheets_serial_numbers_dates():
    assert predictions("y :- day(D), D > 2024-01-31.", as_table({"day": [45323, 45322]})) == [1, 0]


@pytest.mark.parametrize(("word", "encoding"), [("Łódź", "cp1250"), ("Москва", "cp1251")])
def test_a_garbled_name_or_value_points_to_the_encoding(word, encoding, tmp_path):
    table = saved(tmp_path, f"town,{word}\n{word},1\n".encode(encoding))
    with pytest.raises(DataError, match="--encoding"):
        table.position(word)
    for directive in ("", f":- column(town, ['{word}', x]). :- target(y, boolean)."):
        with pytest.warns(NeurorulesWarning, match="--encoding"):
            nr.predict(parse_program(f"{directive} y :- town('{word}')."), table)
