import numpy as np
import pandas as pd
import pytest

from neurorules import datasets
from neurorules.datasets import dataset
from neurorules.errors import SettingError
from neurorules.formats.problog.engines import run_problog_cases
from neurorules.formats.tables import encode, encode_labels, infer_vocabulary, read_table, write_table
from neurorules.language.parser import parse_program
from neurorules.tabular.model import most_probable
from neurorules.tabular.rules import TableProgram
from tests.formats.tables.samples import meaning

MIXED = ("boolean", "categorical", "numeric")


@pytest.fixture
def uci(data_folder, monkeypatch):
    monkeypatch.setattr(dataset, "_download", lambda url, *_: pytest.fail(f"{url} is not in NEURORULES_DATA"))
    return data_folder / "uci"


def known_accuracy(dataset, table=None):
    table = dataset.table if table is None else table
    vocabulary = infer_vocabulary(table, dataset.target)
    probabilities = TableProgram(parse_program(dataset.known), vocabulary).probabilities(
        encode(table, vocabulary)
    )
    return np.mean(most_probable(probabilities) == encode_labels(table, vocabulary))


def test_mushroom_is_decoded_and_its_known_rules_make_no_mistake(uci):
    dataset = datasets.mushroom()
    X, y = dataset.frame()
    assert y.value_counts().to_dict() == {"edible": 4208, "poisonous": 3916}
    assert X.isna().sum()[lambda counts: counts > 0].to_dict() == {"stalk_root": 2480}
    assert X.iloc[0, :5].tolist() == ["convex", "smooth", "brown", "yes", "pungent"]
    assert known_accuracy(dataset) == 1


@pytest.mark.slow
def test_adult_has_its_official_split(uci):
    dataset = datasets.adult()
    (X, y), (_, y_test) = dataset.frame(), dataset.frame(dataset.test)
    assert y.value_counts().to_dict() == {"<=50K": 24720, ">50K": 7841}
    assert y_test.value_counts().to_dict() == {"<=50K": 12435, ">50K": 3846}
    assert X.loc[0, ["age", "workclass", "capital_gain"]].tolist() == [39, "State-gov", 2174]


def test_iris_has_fifty_of_each_species(uci):
    X, y = datasets.iris().frame()
    assert y.value_counts().to_dict() == {"setosa": 50, "versicolor": 50, "virginica": 50}
    assert X.iloc[0].tolist() == [5.1, 3.5, 1.4, 0.2]


@pytest.mark.parametrize(("problem", "rows", "wrong"), [(1, 124, 0), (2, 169, 0), (3, 122, 6)])
def test_the_known_program_labels_all_inputs_of_a_monks_problem(uci, problem, rows, wrong):
    dataset = datasets.monks(problem)
    assert (len(dataset.table), len(dataset.test)) == (rows, 432)
    assert known_accuracy(dataset, dataset.test) == 1
    assert known_accuracy(dataset) == pytest.approx(1 - wrong / rows)


def test_the_generated_boards_are_those_of_the_uci_file(uci):
    X, y = datasets.tic_tac_toe().frame()
    lines = [",".join(row) for row in pd.concat([X, y], axis=1).to_numpy()]
    assert sorted(lines) == sorted((uci / "tic-tac-toe.data").read_text().split())


GENERATED = {
    "tic-tac-toe": datasets.tic_tac_toe,
    "xor": lambda: datasets.xor(rows=200),
    "parity": lambda: datasets.parity(rows=200),
    "multiplexer": lambda: datasets.multiplexer(address_bits=3, noise_columns=2, rows=200),
    "planted": lambda: datasets.planted(rows=200, noise=0),
    "mixed": lambda: datasets.planted(columns=9, rules=6, length=(2, 3), noise=0, classes=4, kinds=MIXED),
}


@pytest.mark.parametrize("name", GENERATED)
@pytest.mark.slow
def test_a_generators_known_program_gives_its_labels_here_and_in_problog(name):
    dataset = GENERATED[name]()
    assert known_accuracy(dataset) == 1
    vocabulary, sample = (
        infer_vocabulary(dataset.table, dataset.target),
        dataset.split(40 / len(dataset.table))[0],
    )
    rows, target = encode(sample, vocabulary), vocabulary.target
    declared = "".join(f"{c.predicate}{'(_)' * c.signature.arity} :- fail.\n" for c in vocabulary.columns)
    queries = (
        ["\\+ y", "y"] if target.kind == "boolean" else [str(target.atom(value)) for value in target.values]
    )
    cases = [[str(fact) for fact in rows.facts(row)] for row in range(len(rows))]
    answers = run_problog_cases(declared + dataset.known, queries, cases)
    assert answers.tolist() == np.eye(len(queries))[encode_labels(sample, vocabulary)].tolist()


@pytest.mark.parametrize("name", ["tic-tac-toe", "mixed"])
def test_a_data_set_survives_being_saved(name, tmp_path):
    dataset = GENERATED[name]()
    write_table(tmp_path / "data.csv", dataset.table)
    assert meaning(read_table(tmp_path / "data.csv"), dataset.target) == meaning(
        dataset.table, dataset.target
    )


def test_planted_rules_have_the_asked_size_noise_and_balance():
    dataset = datasets.planted(rules=5, length=6, noise=0.1, classes=3)
    assert known_accuracy(dataset) == pytest.approx(0.9, abs=0.015)
    rare = datasets.planted(rules=5, length=6, noise=0, balance=0.02)
    assert rare.frame()[1].sum() == 100
    assert [len(clause.body) for clause in parse_program(rare.known).clauses] == [6] * 5


def test_a_seed_fixes_the_program_and_the_rows():
    first, again, other = (datasets.planted(rows=50, seed=seed) for seed in (1, 1, 2))
    assert first.frame()[0].equals(again.frame()[0])
    assert first.known == datasets.planted(rows=9, noise=0, balance=0.5, seed=1).known != other.known


def test_a_split_parts_the_rows():
    train, test = datasets.tic_tac_toe().split(0.7, seed=3)
    assert (len(train), sorted([*train.lines, *test.lines])) == (671, list(range(1, 959)))


@pytest.mark.parametrize(
    "call",
    [
        lambda: datasets.monks(4),
        lambda: datasets.xor(noise=2),
        lambda: datasets.xor().split(1),
        lambda: datasets.parity(bits=40),
        lambda: datasets.planted(columns=3, length=4),
        lambda: datasets.planted(rules=1, classes=3),
        lambda: datasets.planted(kinds=["float"]),
        lambda: datasets.planted(columns=1, length=1, rules=20, rows=10, balance=0.5),
    ],
)
@pytest.mark.slow
def test_impossible_settings_are_refused(call):
    with pytest.raises(SettingError):
        call()
