import numpy as np
import pandas as pd
import pytest

from neurorules.cli.learning.columns import describe
from neurorules.errors import DataError, NeurorulesWarning, SettingError
from neurorules.formats.tables import as_table, encode, infer_vocabulary, labelled
from tests.formats.tables.samples import HEADER, ROWS, as_csv, meaning, read_column, saved

pytestmark = pytest.mark.filterwarnings("error::neurorules.errors.NeurorulesWarning")
RANDOM = np.random.default_rng(0)
LABELS, NOISE = RANDOM.integers(0, 2, 60), RANDOM.integers(0, 3, 60)


def vocabulary_with(name, column, **settings):
    return infer_vocabulary(as_table({name: column, "noise": NOISE, "y": LABELS}), "y", **settings)


@pytest.mark.parametrize(
    ("texts", "kind", "values"),
    [
        (["0", "1.0", ""], "boolean", (0, 1)),
        (["TRUE", "FALSE", "true", "TRUE"], "boolean", ("false", "true")),
        (["Yes", "Yes"], "boolean", ("no", "yes")),
        ([True, False], "boolean", ("false", "true")),
        (["t", "f"], "categorical", ("f", "t")),
        (["yes", "no", "None"], "categorical", ("no", "None", "yes")),
        (["Na", "K", "NA"], "categorical", ("K", "Na")),
        (list(range(10, 0, -1)), "categorical", tuple(range(1, 11))),
        (list(range(11)), "numeric", ()),
        ([0.5, 1], "numeric", ()),
        (["2", "-nan"], "categorical", (2,)),
        (["2", "+nan"], "categorical", (2, "+nan")),
        (["2", "4", "more"], "categorical", (2, 4, "more")),
        (["01234", "00501"], "categorical", ("00501", "01234")),
        ([2**60, 2**60 + 1], "categorical", (str(2**60), str(2**60 + 1))),
        (pd.Categorical(range(12)), "categorical", tuple(range(12))),
    ],
)
def test_a_column_gets_the_kind_that_its_cells_suggest(texts, kind, values):
    column, _ = read_column(texts)
    assert (column.kind, column.values) == (kind, values)
    assert [type(value) for value in column.values] == [type(value) for value in values]


@pytest.mark.parametrize(
    ("texts", "kind", "expected", "found"),
    [
        (["1", "2"], "numeric", "numeric", [1, 2]),
        (["0", "1"], "categorical", "categorical", [0, 1]),
        (["yes", "no"], "categorical", "categorical", ["yes", "no"]),
        ([*map(str, range(20)), "V57"], "categorical", "categorical", [*range(20), "V57"]),
        (["Y", "n"], "boolean", "boolean", ["Y", "n"]),
        (["45322"], "date", "numeric", [20240131]),
        (["NA", "Aa", "aa", "1", ""], "text", "categorical", ["NA", "Aa", "aa", "1", None]),
    ],
)
def test_a_kind_can_be_overridden(texts, kind, expected, found):
    column, cells = read_column(texts, kind)
    assert (column.kind, cells) == (expected, found)


@pytest.mark.parametrize(
    ("labels", "kind", "classes"),
    [
        (["0", "1.0"], "boolean", (0, 1)),
        (["True", "False"], "boolean", ("False", "True")),
        (["yes", "no"], "categorical", ("no", "yes")),
        (["-1", "+1"], "categorical", (-1, "+1")),
        (["01", "02"], "categorical", ("01", "02")),
        ([">50K", "<=50K"], "categorical", ("<=50K", ">50K")),
        (["None", "2"], "categorical", (2, "None")),
    ],
)
def test_the_classes_keep_their_spelling(labels, kind, classes):
    target = infer_vocabulary(as_table({"x": [1, 2], "y": labels}), "y").target
    assert (target.kind, target.values) == (kind, classes)


def test_any_name_becomes_a_predicate_of_its_own(tmp_path):
    names = ["Capital Gain", "capital_gain", "true", "query", "length", "it's", "Größe", "a", "a", ">50K"]
    table = saved(tmp_path, as_csv([*names, "y"], [[*[row] * len(names), row] for row in (0, 1)]))
    vocabulary = infer_vocabulary(table, "y")
    predicates = [column.predicate for column in vocabulary.columns]
    assert len(set(predicates)) == len(names)
    assert predicates[1:5] == ["capital_gain", "true_", "query_", "length"]
    assert len(encode(table, vocabulary).cells) == len(names)


def test_spellings_of_one_category_are_merged_with_a_warning():
    with pytest.warns(NeurorulesWarning, match="reading 'RED' as 'red'"):
        vocabulary = vocabulary_with("color", ["red", "red", "RED", "blue"] * 15)
    assert vocabulary.columns[0].values == ("blue", "red")


def test_spellings_that_the_labels_tell_apart_stay_apart():
    genes = np.where(NOISE == 0, "AA", np.where(LABELS, "Aa", "aa"))
    assert vocabulary_with("gene", genes).columns[0].values == ("AA", "Aa", "aa")


@pytest.mark.parametrize(
    ("name", "column"),
    [
        ("n", range(1, 61)),
        ("", RANDOM.permutation(60) * 3),
        ("Unnamed: 0", RANDOM.permutation(60)),
        ("customerId", RANDOM.permutation(60) * 7 + 1000),
        ("who", [f"person {i}" for i in range(60)]),
    ],
)
def test_a_row_id_is_left_out_with_a_warning(name, column):
    with pytest.warns(NeurorulesWarning, match="as a row id"):
        assert [c.name for c in vocabulary_with(name, column).columns] == ["noise"]


@pytest.mark.parametrize(
    ("name", "column"),
    [("paid", RANDOM.permutation(60) * 7), ("year", range(1960, 2020)), ("shop_id", NOISE)],
)
def test_distinct_numbers_alone_make_no_row_id(name, column):
    assert vocabulary_with(name, column).columns[0].name == name


def test_a_row_id_is_kept_when_its_kind_is_given():
    assert vocabulary_with("id", range(60), kinds={"ID": "numeric"}).columns[0].name == "id"


@pytest.mark.parametrize(
    "column",
    [
        np.where(LABELS, "paid", "open"),
        LABELS + RANDOM.random(60),
        np.where(LABELS, RANDOM.random(60), np.nan),
    ],
)
def test_a_column_that_gives_the_target_away_is_kept_with_a_warning(column):
    with pytest.warns(NeurorulesWarning, match="'status' alone gives the class.*--ignore"):
        assert vocabulary_with("status", column).columns[0].name == "status"
    assert [c.name for c in vocabulary_with("status", column, ignore=["status"]).columns] == ["noise"]


def test_one_word_among_a_few_whole_numbers_draws_a_warning():
    with pytest.warns(NeurorulesWarning, match="row 60, column 'x': 'o' is the only word among numbers"):
        assert vocabulary_with("x", [*NOISE[1:], "o"]).columns[0].values == (0, 1, 2, "o")


def test_an_empty_column_is_left_out_with_a_warning():
    with pytest.warns(NeurorulesWarning, match="'notes', with no value in any row"):
        assert len(vocabulary_with("notes", [None] * 60).columns) == 1


def test_rows_with_no_label_are_left_out_with_a_warning(tmp_path):
    table = saved(tmp_path, "x,y\na,good\nonly here,?\nb,bad\n")
    vocabulary = infer_vocabulary(table, "y")
    assert vocabulary.columns[0].values == ("a", "b")
    with pytest.warns(NeurorulesWarning, match=r"leaving out 1 row with no 'y' \(line 3\)"):
        assert labelled(table, vocabulary).lines.tolist() == [2, 4]


@pytest.mark.parametrize(
    ("content", "target", "message"),
    [
        (as_csv(), "clas", r"data.csv: there is no column 'clas' .*Did you mean 'class'\?"),
        ("red,good\nred,bad\n", "label", "--no-header"),
        (as_csv(), "income", "the target 'income' is continuous: it has 16 values"),
        (as_csv(), "joined", "'joined' does not look like a column of classes"),
        ("x,y\n1,a\n2,a\n3,\n", "y", "the target 'y' has only one class, 'a'"),
        ("x,y\n1,0\n2,0\n", "y", "the target 'y' has only one class, '0'"),
        ("x,y\n1,\n2,?\n", "y", "the target 'y' is empty in every row"),
        ("x,y\n1,0.5\n2,1.7\n3,2.1\n", "y", "the target 'y' is continuous"),
        ("y\na\nb\n", "y", "no column is left"),
        (as_csv().replace("3468.50", "lots"), "class", "line 4, column 'income': 'lots' is not a number"),
        (as_csv().replace("3468.50", "-inf"), "class", "line 4, column 'income': '-inf' is infinite"),
        (as_csv().replace("2024-03-12", "soon"), "class", "line 4, column 'joined': 'soon' is not a date"),
    ],
    ids=lambda value: "" if "\n" in value else value,
)
def test_a_table_that_cannot_be_learned_from_is_refused_with_the_cause(content, target, message, tmp_path):
    with pytest.raises(DataError, match=message):
        infer_vocabulary(saved(tmp_path, content), target)


def test_settings_that_cannot_work_are_refused():
    with pytest.raises(SettingError, match="must be one of boolean, categorical"):
        vocabulary_with("x", NOISE, kinds={"x": "float"})
    with pytest.raises(SettingError, match="cannot also be ignored"):
        vocabulary_with("x", NOISE, ignore=["y"])
    with pytest.raises(DataError, match="Did you mean 'noise'"):
        vocabulary_with("x", NOISE, ignore=["nose"])


def test_data_in_memory_reads_like_its_file(tmp_path):
    expected = meaning(saved(tmp_path, as_csv()))
    frame = pd.read_csv(tmp_path / "data.csv", keep_default_na=False, na_values=[""], parse_dates=["joined"])
    records = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
    for data in (
        frame,
        frame.convert_dtypes(),
        frame.to_dict("list"),
        frame.to_records(index=False),
        records,
    ):
        assert meaning(as_table(data)) == expected
    for unnamed in (ROWS, np.array(ROWS), frame.to_numpy(), pd.DataFrame(ROWS)):
        assert list(meaning(as_table(unnamed), "x6")[0].values()) == list(expected[0].values())


def test_a_float32_is_the_number_that_it_prints_as():
    assert read_column(np.array([0.1, np.nan], dtype=np.float32))[1] == [0.1, None]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([[1, 2], [3]], "row 2: this row has 1 cell"),
        ([1, 2], "Reshape your data"),
        ([], "has no rows"),
        ({"a": [1], "b": [1, 2]}, "differ in length"),
        ({"a": 1}, "must be a list of cells"),
        ("data.csv", "read_table"),
    ],
)
def test_what_is_no_table_is_refused(data, message):
    with pytest.raises(DataError, match=message):
        as_table(data)


def test_the_description_says_how_each_column_was_read(tmp_path):
    table = saved(tmp_path, as_csv(["Home Town", *HEADER[1:]]))
    rows = encode(table, infer_vocabulary(table, "class"))
    assert describe(rows).splitlines() == [
        "  Home Town  categorical  New York, None, Zürich; home_town in rules",
        "  income     numeric      1000 to 19513.75",
        "  change     numeric      -2 to 1.75",
        "  smoker     boolean      no, yes",
        "  grade      categorical  0, 1, 2, 3, 4; 1 missing",
        "  joined     date         2024-01-10 to 2024-12-21",
        "  class      target       bad, good",
    ]
    assert describe(rows, limit=3).splitlines()[3] == "  and 3 more: 1 boolean, 1 categorical, 1 date"


@pytest.mark.parametrize("classes", [("had", "hAd", "hid", "hId"), ("a", "A", "b")])
def test_classes_that_differ_in_a_telling_capital_stay_apart(classes):
    table = as_table({"x": NOISE, "y": classes * (60 // len(classes))})
    assert set(infer_vocabulary(table, "y").target.values) == set(classes)


def test_a_column_of_dates_says_whether_it_has_times_of_day():
    assert not read_column(["2024-01-31 00:00"])[0].time
    assert read_column(["2024-01-31", "2024-01-31 14:30"])[0].time
