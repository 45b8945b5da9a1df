import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.metrics import log_loss, roc_auc_score

from neurorules.learn.rules.probabilities import fit_noisy_or
from tests.learn.rules.learning import (
    coins,
    flipped,
    learn,
    predictions,
    printed,
    probabilities,
    problog_agrees,
)

pytestmark = pytest.mark.filterwarnings("ignore::neurorules.errors.NeurorulesWarning")


def weak_causes(rows, seed):
    """No combination of the causes makes the class likelier than not."""
    cells = coins(rows, "abcde", seed)
    chances = 1 - 0.98 * 0.75 ** cells["a"] * 0.8 ** (cells["b"] & cells["c"]) * 0.9 ** cells["d"]
    return cells | {"y": np.random.default_rng(seed + 1).random(rows) < chances}, chances


@pytest.mark.slow
def test_weak_rules_are_found_with_their_probabilities():
    (train, _), (test, chances) = weak_causes(6000, 0), weak_causes(2000, 5)
    learned = learn(train, objective="likelihood", test=test)
    found = probabilities(printed(learned), test)[:, 1]
    assert {record.rule.split(":- ")[1] for record in learned.summary.records} == {"a.", "b, c.", "d."}
    assert np.abs(found - chances).max() < 0.04
    assert learned.summary.auc == pytest.approx(roc_auc_score(test["y"], found))
    assert learned.summary.log_loss == pytest.approx(log_loss(test["y"], found))
    assert learned.summary.auc > learn(train, test=test).summary.auc + 0.1
    assert problog_agrees(learned, test)


@pytest.mark.parametrize("classes", [3, 6])
@pytest.mark.slow
def test_the_probabilities_of_many_classes_add_up_to_one_in_problog(classes):
    cells, random = coins(1500, "abc"), np.random.default_rng(0)
    truth = (cells["a"] + 2 * cells["b"] + 4 * cells["c"]) % classes
    cells["y"] = np.char.add(
        "c", np.where(random.random(1500) < 0.3, random.integers(classes, size=1500), truth).astype(str)
    )
    learned = learn(cells, objective="likelihood")
    found = probabilities(printed(learned), cells)
    assert found.sum(axis=1) == pytest.approx(1)
    assert (found.argmax(axis=1) == truth).all()
    assert found.max(axis=1).mean() == pytest.approx(0.7 + 0.3 / classes, abs=0.05)
    assert problog_agrees(learned, cells, rows=4)


@pytest.mark.parametrize("objective", ["accuracy", "likelihood"])
@pytest.mark.slow
def test_a_size_limit_is_kept_and_a_higher_one_is_used(objective):
    random = np.random.default_rng(0)
    cells = {name: random.normal(size=700).round(1) for name in "abcd"}
    cells["y"] = sum(cells.values()) + random.logistic(size=700) > 0
    sizes = [
        learn(cells, objective=objective, max_literals=n, helpers=False).summary.literals for n in (4, 30)
    ]
    assert 3 <= sizes[0] <= 4
    assert 24 <= sizes[1] <= 30


def test_noise_gets_no_weak_rules():
    assert learn(coins(500, "abcdefghy"), objective="likelihood").summary.rules == 0


def test_a_rule_needs_only_to_name_the_likeliest_of_many_classes():
    random, group = np.random.default_rng(0), np.arange(3000) % 5
    labels = np.where(random.random(3000) < 0.25, group, random.integers(5, size=3000))
    cells = {"group": np.char.add("g", group.astype(str)), "y": np.char.add("c", labels.astype(str))}
    assert (predictions(printed(learn(cells)), cells) == np.char.add("c", group.astype(str))).all()


def test_a_class_stays_possible_where_the_rules_make_any_error():
    cells = coins(400, "ab")
    cells["y"] = cells["a"] & flipped(cells["a"], 0.1)
    assert probabilities(printed(learn(cells)), cells).min() > 0


def test_a_threshold_stands_in_the_middle_of_the_gap_among_its_own_rows():
    numbers = np.arange(600) % 100 + 0.5
    flag = (np.arange(600) < 400) & ((numbers < 41) | (numbers > 59))
    cells = {"x": numbers, "flag": flag, "y": flag & (numbers > 50)}
    assert "X > 50" in str(learn(cells).model)


def test_newtons_method_finds_the_smoothed_maximum_likelihood():
    random = np.random.default_rng(0)
    tried = np.column_stack([random.random((300, 3)) < 0.4, np.ones(300, bool)])
    hit, weights = random.random(300) < 1 - 0.9 * 0.5 ** tried[:, :2].sum(axis=1), random.random(300) + 0.5

    def loss(chances):
        none = np.prod(1 - tried * chances, axis=1)
        return -weights @ np.log(np.where(hit, 1 - none, none)) - np.log(chances * (1 - chances)).sum()

    best = minimize(loss, np.full(4, 0.3), bounds=[(1e-4, 0.999)] * 4).x
    assert fit_noisy_or(tried, hit, weights, np.full(4, np.nan), np.zeros(4)) == pytest.approx(best, abs=1e-3)
