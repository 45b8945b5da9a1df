"""Building on the user's rules, and refitting them."""

import numpy as np
import pytest

from neurorules import datasets
from neurorules.errors import InferenceError, NeurorulesWarning, ProgramError
from tests.learn.rules.learning import coins, equivalent, flipped, learn, problog_agrees

COINS = coins(1000, "abcdef")
HOLDS = COINS["a"] & COINS["b"] | COINS["c"] & COINS["d"]
TABLE = COINS | {"y": HOLDS}
NAMED = COINS | {"y": np.where(HOLDS, "bad", "good")}


def learned_rules(learned):
    return [record.rule.partition("::")[2] for record in learned.summary.records if not record.known]


def test_known_rules_stay_as_written_and_only_the_rest_is_learned():
    learned = learn(TABLE, known="% From the handbook.\ny :- b, a.  % sure\nquery(y).")
    assert "% From the handbook.\ny :- b, a.  % sure\n" in str(learned.model)
    assert learned_rules(learned) == ["y :- c, d."]
    assert learned.summary.contradictions == ()


@pytest.mark.parametrize(
    "known",
    [
        "y(bad) :- a, b.",
        "bad :- a, b.",
        "bad :- a, b. good :- \\+ bad.",
        "y(Class) :- verdict(Class). verdict(bad) :- a, b.",
        "y(good) :- \\+ a, \\+ c. y(bad) :- a, b.",
        "0.9::y(bad) :- a, b. 0.01::y(bad).",
    ],
)
def test_known_rules_may_be_written_in_any_usual_way(known):
    assert equivalent(learn(NAMED, known=known), "y(bad) :- a, b. y(bad) :- c, d.")


def test_known_rules_that_miss_nothing_get_no_company():
    learned = learn(NAMED, known="y(bad) :- a, b. y(bad) :- c, d. y(good) :- \\+ y(bad).")
    assert (learned_rules(learned), learned.summary.accuracy) == ([], 1)


def test_known_rules_that_decide_every_row_leave_nothing_to_learn():
    learned = learn(COINS | {"y": np.where(COINS["a"], "p", "q")}, known="y(p) :- a. y(q) :- \\+ a.")
    assert (learned_rules(learned), learned.summary.accuracy) == ([], 1)


def test_a_misspelt_target_does_not_pass_unnoticed():
    with pytest.warns(NeurorulesWarning, match="no rule for the target"):
        learn(NAMED, known="yy(bad) :- a.")


@pytest.mark.filterwarnings("ignore:.*only offers helper")
def test_new_rules_use_the_users_helpers():
    table = COINS | {"y": (COINS["a"] ^ COINS["b"]) & COINS["e"]}
    known = "differ(ab) :- a, \\+ b. differ(ab) :- \\+ a, b. bigger(X, Y) :- X > Y."
    assert learned_rules(learn(table, known=known)) == ["y :- e, differ(ab)."]


@pytest.mark.filterwarnings("ignore:.*only offers helper")
def test_a_helper_that_computes_a_number_gets_thresholds():
    random = np.random.default_rng(0)
    weight, height = random.uniform(45, 120, 1000).round(1), random.uniform(1.5, 2, 1000).round(2)
    table = {"weight": weight, "height": height, "y": weight / (height * height) > 30}
    learned = learn(table, known="bmi(B) :- weight(W), height(H), B is W / (H * H).")
    assert learned_rules(learned) == ["y :- bmi(Bmi), Bmi > 30."]
    assert problog_agrees(learned, table)


def test_a_rule_that_the_data_contradicts_is_reported_with_its_rows():
    learned = learn(TABLE, known="y :- a, b. y :- e, f. 0.45::y :- e, \\+ f.")
    (found,) = learned.summary.contradictions
    assert (found.rule, found.support) == ("y :- e, f.", (COINS["e"] & COINS["f"]).sum())
    assert list(found.rows) == (np.flatnonzero(COINS["e"] & COINS["f"] & ~HOLDS) + 1).tolist()
    assert "y :- e, f." in str(learned.model)


@pytest.mark.parametrize("classes", [2, 6])
@pytest.mark.slow
def test_refitting_a_learned_program_changes_nothing_and_nor_does_learning_on(classes):
    table = datasets.planted(columns=10, rules=5, length=2, rows=1500, classes=classes).table
    text = str(learn(table).model)
    assert str(learn(table, known=text, refit=True).model) == text
    assert equivalent(learn(table, known=text), text)


def test_new_rules_keep_to_the_order_that_known_rules_give_their_classes():
    cases = [COINS["a"] & COINS["b"], COINS["c"], COINS["d"] & COINS["e"]]
    table = COINS | {"y": np.select(cases, ["q", "p", "q"], "r")}
    learned = learn(table, known="y(q) :- f, \\+ f, \\+ y(r). y(r) :- f, \\+ f, \\+ y(p).")
    assert learned.summary.training_accuracy == 1


def test_a_class_that_known_rules_yield_to_can_take_all_the_rows_that_they_leave():
    learned = learn(COINS | {"y": np.where(COINS["a"], "p", "q")}, known="y(p) :- a. y(p) :- b, \\+ y(q).")
    assert learned.summary.training_accuracy >= 0.7


def test_a_program_for_the_opposite_class_can_be_built_on():
    learned = learn(COINS | {"y": ~HOLDS}, known="0.99::not_y :- a, b. y :- \\+ not_y.")
    assert learned_rules(learned) == ["not_y :- c, d."]
    assert learned.summary.training_accuracy == 1


def test_a_refit_gives_edited_rules_their_share_and_keeps_the_users_comments():
    table = COINS | {"y": flipped(COINS["a"], 0.2)}
    hits, rows = (table["y"] & COINS["a"]).sum(), COINS["a"].sum()
    text = str(learn(table, known="0.6::y :- a.  % 1 of 2 % mine", refit=True).model)
    assert f"{(hits + 1) / (rows + 2):.3f}".rstrip("0") + f"::y :- a.  % {hits} of {rows} % mine\n" in text


def test_a_refit_does_not_pass_off_a_rule_that_is_mostly_wrong_as_likely():
    learned = learn(TABLE, known="y :- a, b. y :- c, d. y :- e.", refit=True)
    assert learned.model.clauses[2].heads[0].probability.value < 0.01


@pytest.mark.parametrize(
    ("known", "message"),
    [
        ("y(bad) :- a, bb.", "bb"),
        ("y(bda) :- a.", "bda"),
        ("y(bad) :- a. y(good) :- y(bad), b.", "only to negate it"),
        ("0.5::luck. y(bad) :- a, luck.", "luck is probabilistic"),
        ("y(bad) :- \\+ y(good). y(good) :- \\+ y(bad).", "."),
    ],
)
def test_known_rules_that_do_not_fit_the_table_are_refused(known, message):
    with pytest.raises((ProgramError, InferenceError), match=message):
        learn(NAMED, known=known)
