"""From a table to a printed program."""

import re

import numpy as np
import pytest

from neurorules import datasets
from neurorules.errors import DataError, NeurorulesWarning, SettingError
from neurorules.language.parser import parse_program
from tests.learn.rules.learning import (
    coins,
    equivalent,
    flipped,
    learn,
    predictions,
    printed,
    probabilities,
    problog_agrees,
)


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.slow
def test_seven_tenths_of_tic_tac_toe_give_the_eight_rules(seed):
    dataset = datasets.tic_tac_toe()
    learned = learn(dataset.split(0.7, seed)[0], "class", seed=seed)
    assert equivalent(learned, dataset.known)
    assert (learned.summary.rules, learned.summary.literals) == (8, 24)


@pytest.mark.parametrize("seed", [16, 19, 40, 172])
@pytest.mark.slow
def test_nearly_exact_rules_for_one_class_give_way_to_exact_rules_for_the_other(seed):
    """Three noughts in a row are found sooner than three crosses, but they miss the draws."""
    dataset = datasets.tic_tac_toe()
    learned = learn(dataset.split(0.7, seed)[0], "class", method="search", seed=seed)
    assert equivalent(learned, dataset.known)


@pytest.mark.usefixtures("data_folder")
@pytest.mark.parametrize("problem", [1, 2])
@pytest.mark.slow
def test_the_monks_training_rows_give_the_known_program(problem):
    dataset = datasets.monks(problem)
    assert equivalent(learn(dataset.table, dataset.target), dataset.known)


@pytest.mark.parametrize(
    "settings",
    [
        {"columns": 20, "rules": 4, "length": 3, "rows": 1500},
        {"columns": 9, "rules": 3, "length": 2, "rows": 1500, "kinds": ("boolean", "categorical", "numeric")},
        {"columns": 12, "rules": 5, "length": 2, "rows": 2500, "classes": 6},
        {"columns": 20, "rules": 2, "length": 4, "rows": 6000, "balance": 0.01, "noise": 0.002},
    ],
    ids=["boolean", "mixed", "six classes", "rare class"],
)
@pytest.mark.slow
def test_a_planted_program_comes_back_through_noise_and_problog_agrees(settings):
    dataset = datasets.planted(**settings)
    learned = learn(dataset.table)
    assert equivalent(learned, dataset.known)
    assert problog_agrees(learned, dataset.table, rows=6)


@pytest.mark.slow
def test_a_parity_is_found_among_noise_columns():
    dataset = datasets.parity(bits=4, noise_columns=36, rows=1000, noise=0.02)
    assert equivalent(learn(dataset.table), dataset.known)


def test_the_four_rows_of_xor_give_its_two_rules_and_a_warning():
    with pytest.warns(NeurorulesWarning, match="only 4 rows"):
        learned = learn({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "y": [0, 1, 1, 0]})
    assert equivalent(learned, "y :- a, \\+ b. y :- \\+ a, b.")
    assert learned.summary.measured_on == "training"


@pytest.mark.parametrize("seed", range(4))
def test_pure_noise_gives_no_rules_and_says_so(seed):
    columns = coins(200, "abcdefgy", seed)
    with pytest.warns(NeurorulesWarning, match="never predicts"):
        learned = learn(columns)
    assert learned.summary.rules == 0
    assert probabilities(printed(learned), columns)[0, 1] == pytest.approx(columns["y"].mean(), abs=0.002)


@pytest.mark.slow
def test_thresholds_come_back_exactly_as_short_numbers():
    a, b, c = np.random.default_rng(0).random((3, 3000))
    learned = learn({"a": a, "b": b, "c": c, "y": flipped((a > 0.37) & (b <= 0.6), 0.03)})
    assert "y :- a(A), A > 0.37, b(B), B =< 0.6." in str(learned.model)


def test_a_missing_cell_makes_neither_side_of_a_threshold_true():
    age = np.tile([10, 20.5, 30, 40, 50, 60, np.nan], 20)
    columns = {"age": age, "y": np.select([age > 35, age <= 35], ["old", "young"], "unknown")}
    learned = learn(columns)
    assert (predictions(printed(learned), columns) == columns["y"]).all()
    assert problog_agrees(learned, columns)


def test_a_rule_can_ask_for_a_missing_category():
    town = np.tile(["a", "b", "c", None], 30)
    columns = {"town": town, "y": np.tile([0, 0, 0, 1], 30)}
    learned = learn(columns)
    assert "y :- \\+ town(_)." in str(learned.model)
    assert problog_agrees(learned, columns)


@pytest.mark.slow
def test_a_set_of_values_takes_the_place_of_several_rules():
    columns = coins(2000, "abcdef") | {"job": np.random.default_rng(2).choice(list("pqrstuvw"), 2000)}
    columns["y"] = columns["a"] & columns["b"] & columns["c"] & np.isin(columns["job"], list("prt"))
    columns["y"] |= columns["d"] & columns["e"] & columns["f"]
    learned = learn(columns)
    assert "y :- a, b, c, (job(p) ; job(r) ; job(t))." in str(learned.model)
    assert (learned.summary.rules, learned.summary.literals) == (2, 9)


@pytest.mark.slow
def test_a_boolean_target_is_described_by_its_opposite_where_that_is_much_shorter():
    columns = coins(1500, ["a", "b", "c", "d", "e", "not_y"])
    columns["y"] = ~(
        columns["a"] & columns["b"] & columns["c"] | columns["d"] & columns["e"] & columns["not_y"]
    )
    learned = learn(columns)
    assert learned.summary.literals == 6
    assert ((probabilities(printed(learned), columns)[:, 1] > 0.5) == columns["y"]).all()
    assert problog_agrees(learned, columns)


@pytest.mark.slow
def test_m_of_n_becomes_a_counting_helper_unless_helpers_are_off():
    columns = coins(600, "abcdefgh")
    columns["y"] = sum(columns[name].astype(int) for name in "abcde") >= 3
    learned = learn(columns)
    assert (learned.summary.rules, learned.summary.literals, learned.summary.training_accuracy) == (1, 6, 1)
    assert problog_agrees(learned, columns)
    assert equivalent(learn(columns, helpers=False), str(learned.model))
    assert "count" not in str(learn(columns, helpers=False).model)


@pytest.mark.slow
def test_an_oblique_boundary_becomes_a_weighted_sum_with_a_name_of_its_own():
    a, b, score = np.random.default_rng(0).normal(size=(3, 1200)).round(3)
    columns = {"a": a, "b": b, "score": score, "y": a - 2 * b > 0.5}
    learned = learn(columns)
    assert "score_2(Score2) :- a(A), b(B), Score2 is A - 2 * B." in str(learned.model)
    assert "y :- score_2(Score2), Score2 > 0.5." in str(learned.model)
    assert problog_agrees(learned, columns)


def test_probabilities_recover_a_noisy_or():
    columns, random = coins(20_000, "abc"), np.random.default_rng(5)
    chances = 1 - 0.9 * np.where(columns["a"], 0.1, 1) * np.where(columns["b"] & columns["c"], 0.35, 1)
    learned = learn(columns | {"y": random.random(20_000) < chances})
    fitted = [clause.heads[0].probability.value for clause in learned.model.clauses]
    assert fitted == pytest.approx([0.9, 0.65, 0.1], abs=0.02)


@pytest.mark.parametrize("classes", [2, 3, 6])
@pytest.mark.slow
def test_rules_decide_alike_with_their_weights_rounded(classes):
    dataset = datasets.planted(columns=8, rules=5, length=2, rows=1500, classes=classes, noise=0.25)
    learned = learn(dataset.table)
    rounded = re.sub(r"^0\.[0-4]\d*::.*$", "", str(learned.model), flags=re.MULTILINE)
    rounded = parse_program(re.sub(r"^0\.\d+::", "", rounded, flags=re.MULTILINE))
    assert learned.summary.rules > 1
    assert (predictions(rounded, dataset.table) == predictions(printed(learned), dataset.table)).all()


@pytest.mark.filterwarnings("ignore:the program never predicts")
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("limit", [{"max_rules": 2}, {"max_literals": 1}, {"max_literals": 7}])
@pytest.mark.slow
def test_a_limit_on_the_size_holds(classes, limit):
    dataset = datasets.planted(columns=10, rules=6, length=2, rows=600, classes=classes)
    summary = learn(dataset.table, **limit).summary
    assert summary.rules <= limit.get("max_rules", 99)
    assert limit.get("max_literals", 4) - 1 <= summary.literals <= limit.get("max_literals", 99)


@pytest.mark.usefixtures("data_folder")
@pytest.mark.slow
def test_a_limit_below_the_length_of_the_best_rule_still_gives_a_rule():
    assert learn(datasets.mushroom().table, "class", max_literals=2).summary.training_accuracy > 0.85


def test_a_limit_keeps_the_rule_that_matters_most():
    columns = coins(1000, "abcde")
    columns["y"] = columns["a"] & columns["b"] | columns["c"] & columns["d"] & columns["e"]
    assert equivalent(learn(columns, max_rules=1), "y :- a, b.")


@pytest.mark.slow
def test_rules_past_the_twelfth_must_matter_unless_a_size_is_named():
    rows = np.arange(20_000)
    columns = {f"x{i}": rows // 20 == i for i in range(15)}
    columns["y"] = (rows < 300) | (rows > 16_000)
    assert learn(columns, helpers=False).summary.rules == 12
    assert learn(columns, helpers=False, max_rules=50).summary.rules == 15


def rare_class():
    columns = coins(3000, "abcd")
    return columns | {"y": columns["a"] & columns["b"] & (np.random.default_rng(3).random(3000) < 0.2)}


def test_a_rare_class_with_no_rule_is_reported():
    with pytest.warns(NeurorulesWarning, match="never predicts.*class weights"):
        assert learn(rare_class()).summary.rules == 0


@pytest.mark.slow
def test_class_weights_and_row_weights_bring_a_rare_class_out():
    columns = rare_class()
    assert equivalent(learn(columns, class_weight="balanced"), "y :- a, b.")
    assert equivalent(learn(columns | {"y": columns["y"].astype(int)}, class_weight={1: 10}), "y :- a, b.")
    assert equivalent(learn(columns, weights=np.where(columns["y"], 0.01, 0.0005)), "y :- a, b.")


def test_huge_weights_are_not_taken_for_evidence():
    with pytest.warns(NeurorulesWarning, match="never predicts"):
        assert learn(coins(200, "abcdy"), weights=np.arange(200.0) * 1000).summary.rules == 0


@pytest.mark.slow
def test_one_seed_gives_one_program_in_any_order_of_the_rows():
    table = datasets.planted(columns=8, rules=4, length=3, rows=300, noise=0.15).table
    assert str(learn(table, seed=3).model) == str(learn(table.take(np.arange(300)[::-1]), seed=3).model)


def test_columns_that_never_vary_leave_the_commonest_class():
    with pytest.warns(NeurorulesWarning):
        learned = learn({"a": [1.5] * 60, "y": ["p", "q", "q", "q", "r", "r"] * 10})
    assert predictions(printed(learned), {"a": [1.5]}).tolist() == ["q"]


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"method": "ripper"}, SettingError, "method must be"),
        ({"max_rules": 0}, SettingError, "max_rules must be"),
        ({"max_literals": 2.5}, SettingError, "max_literals must be"),
        ({"n_jobs": 0}, SettingError, "n_jobs"),
        ({"refit": True}, SettingError, "needs known rules"),
        ({"class_weight": "even"}, SettingError, "'balanced'"),
        ({"class_weight": {"poisonos": 2}}, SettingError, "Did you mean poisonous"),
        ({"class_weight": {"edible": -1}}, SettingError, "from 0 up"),
        ({"weights": np.array([1, np.nan])}, DataError, "one is missing"),
        ({"weights": np.zeros(2)}, DataError, "weight is zero"),
    ],
)
def test_a_bad_setting_is_named(settings, error, message):
    with pytest.raises(error, match=message):
        learn({"a": [0, 1], "y": ["edible", "poisonous"]}, **settings)
