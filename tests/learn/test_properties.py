"""Models learned under properties, checked on every row of a small grid."""

import itertools
from functools import partial

import numpy as np
import pandas as pd
import pytest

import neurorules as nr
from neurorules.errors import ProgramError, SettingError

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::neurorules.errors.NeurorulesWarning")]

LEARNERS = {
    "rules": partial(nr.RuleClassifier, method="search"),
    "weak rules": partial(nr.RuleClassifier, method="search", objective="likelihood"),
    "graph": partial(nr.ArgumentClassifier, generations=0, max_edges=10, random_state=0),
}
INCOMES = np.arange(0, 100, 4.0)
GRID = pd.DataFrame(
    itertools.product(np.arange(10, 70, 4.0), [False, True], INCOMES), columns=["age", "owner", "income"]
)
X = GRID.sample(1100, replace=True, random_state=0)
# The data breaks every property below: it approves the young, and refuses the very rich.
APPROVED = (X.income > 40) & (X.income < 90) | X.owner & (X.income > 20)
TARGETS = {
    "words": (np.where(APPROVED, "approve", "refuse"), "approve", "y(approve)"),
    "truths": (APPROVED.to_numpy(), True, "y"),
    "negated": (~APPROVED.to_numpy(), False, r"\+ y"),
    "three": (np.where(APPROVED, "approve", np.where(X.owner, "refer", "refuse")), "approve", "y(approve)"),
}


@pytest.fixture(params=LEARNERS)
def learner(request):
    return LEARNERS[request.param]


@pytest.mark.parametrize("target", TARGETS)
def test_a_ruled_out_class_is_never_predicted_and_its_probability_only_rises(learner, target):
    y, label, atom = TARGETS[target]
    model = learner(never=f"{atom}, age(A), A < 18", increasing="Income", monotone_class=label).fit(X, y)
    assert not (model.predict(GRID[GRID.age < 18]) == label).any()
    chances = model.predict_proba(GRID)[:, model.classes_.tolist().index(label)]
    assert np.diff(chances.reshape(-1, len(INCOMES))).min() > -1e-3
    assert model.score(X[X.age >= 18], y[X.age >= 18]) > 0.88
    assert len(model.summary_.proved) == 2
    assert "Proved: never" in str(model.summary_)


def test_each_of_two_classes_may_be_ruled_out_somewhere(learner):
    goals = ["y(D), D = approve, age(A), A < 18", r"\+ y(approve), owner, age(A), A > 60"]
    model = learner(never=goals).fit(X, TARGETS["words"][0])
    assert set(model.predict(GRID[GRID.age < 18])) == {"refuse"}
    assert set(model.predict(GRID[GRID.owner & (GRID.age > 60)])) == {"approve"}


def test_a_column_that_may_only_push_the_wrong_way_is_left_unread(learner):
    model = learner(decreasing=["owner"]).fit(X, X.owner.to_numpy() | (X.income > 70).to_numpy())
    assert np.ptp(model.predict_proba(GRID)[:, 1].reshape(-1, 2, len(INCOMES)), axis=1).max() == 0


def test_a_sum_is_used_only_in_the_direction_asked_for():
    y = (X.income - X.age > 5).to_numpy()
    assert "score(" in str(LEARNERS["rules"](increasing="income").fit(X, y).program_)
    assert "income(I" not in str(LEARNERS["rules"](decreasing="income").fit(X, y).program_)


def test_properties_that_contradict_each_other_give_no_model(learner):
    with pytest.raises(SettingError, match=r"contradict each other(.|\n)*age = "):
        learner(never=["y, age(A), A < 18", r"\+ y, age(A), A < 12"]).fit(X, APPROVED.to_numpy())


def test_a_known_rule_that_breaks_a_property_gives_no_model():
    with pytest.raises(SettingError, match="or a known rule"):
        LEARNERS["rules"](known=nr.parse("y :- owner."), never="y, age(A), A < 18").fit(
            X, APPROVED.to_numpy()
        )


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"increasing": "incme", "monotone_class": "approve"}, SettingError, "Did you mean income"),
        ({"increasing": "income"}, SettingError, "which class"),
        ({"monotone_class": "approve"}, SettingError, "goes with --increasing"),
        ({"never": "y(aprove), owner"}, ProgramError, "approve"),
        ({"never": 3}, SettingError, "must be a string"),
    ],
)
def test_a_bad_property_is_refused_before_any_work(learner, settings, error, message):
    with pytest.raises(error, match=message):
        learner(**settings).fit(X, TARGETS["words"][0])
