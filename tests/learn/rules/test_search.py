import itertools
import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from neurorules.errors import DataError
from neurorules.learn.rules.bits import ConceptBits, Layout, pack, pack_all
from neurorules.learn.rules.search import Literal, Rule, RuleSet, fired, local_rules, search_rules
from neurorules.learn.rules.task import Meter, Pricing, Task, error_cost


def every_row(concepts):
    return np.array(list(itertools.product([False, True], repeat=concepts)))


@pytest.mark.parametrize(("rows", "concepts"), [(70, 3), (3000, 100), (20_000, 300)])
@pytest.mark.parametrize("density", [0, 0.002, 0.08, 0.7])
def test_counting_by_words_and_by_rows_matches_plain_sums(rows, concepts, density):
    random = np.random.default_rng(0)
    truths = random.random((rows, concepts)) < np.linspace(0.1, 1, concepts)
    labels, weights = random.integers(3, size=rows), random.choice([0.5, 1, 3], rows)
    chosen = random.random(rows) < density
    layout = Layout(labels, weights)
    packed = pack_all(layout, truths[layout.order].T)
    bits = ConceptBits(layout, packed, np.ones(2 * concepts), np.ones(concepts), np.arange(concepts))
    hits, misses = Task(bits, 1, layout.valid, bits.costs, Pricing(), Meter()).narrow(
        pack(chosen[layout.order])[None] & layout.valid
    )
    literals = np.stack([truths, ~truths], axis=2).reshape(rows, -1)
    assert hits[0].tolist() == ((weights * chosen * (labels == 1)) @ literals).tolist()
    assert misses[0].tolist() == ((weights * chosen * (labels != 1)) @ literals).tolist()


def test_many_distinct_weights_keep_their_total_and_stay_within_a_tenth():
    weights = np.random.default_rng(0).lognormal(size=2000)
    layout = Layout(np.arange(2000) % 2, weights)
    real = np.unpackbits(layout.valid.view(np.uint8), bitorder="little") > 0
    assert layout.weigh(layout.valid) == pytest.approx(weights.sum())
    assert layout.weights.repeat(64)[real] == pytest.approx(weights[layout.order[real]], rel=0.1)


def test_errors_cost_the_log_of_a_binomial_and_never_get_cheaper():
    assert error_cost(7, 40) == pytest.approx(math.log(math.comb(40, 7)))
    assert (np.diff([error_cost(errors, 40) for errors in range(41)]) > 0).all()


literals = st.dictionaries(st.integers(0, 7), st.booleans(), min_size=1, max_size=4)


@settings(max_examples=15, phases=[Phase.generate])
@given(st.lists(literals, min_size=1, max_size=4))
def test_a_truth_table_gives_rules_that_are_right_and_no_longer_than_its_own(bodies):
    planted = tuple(Rule(1, tuple(itertools.starmap(Literal, body.items()))) for body in bodies)
    concepts = np.tile(every_row(8), (4, 1))
    labels = RuleSet(planted, 0).predict(concepts)
    found = search_rules(concepts, labels)
    assert (found.predict(concepts) == labels).all()
    assert sum(len(rule.literals) for rule in found.rules) <= sum(map(len, bodies))


def test_starting_rules_lead_to_a_parity_that_the_beam_cannot_see():
    random = np.random.default_rng(0)
    concepts = random.random((1500, 60)) < 0.5
    labels = concepts[:, :5].sum(axis=1) % 2
    # Each has a literal too many, as a network's rules do.
    start = [
        Rule(1, (*itertools.starmap(Literal, enumerate(row)), Literal(9)))
        for row in every_row(5)
        if row.sum() % 2
    ]
    assert search_rules(concepts, labels, default=0).rules == ()
    assert (search_rules(concepts, labels, start=start, default=0).predict(concepts) == labels).all()


def test_wrong_starting_rules_are_dropped():
    concepts = np.tile(every_row(4), (8, 1))
    found = search_rules(
        concepts, concepts[:, 0] & concepts[:, 1], start=[Rule(1, (Literal(3),)), Rule(0, ())]
    )
    assert found == RuleSet((Rule(1, (Literal(0), Literal(1))),), 0)


def test_with_no_negation_one_hot_symbols_give_the_addition_table():
    pairs = np.array(list(itertools.product(range(3), repeat=2)) * 30)
    concepts = np.hstack([np.eye(3, dtype=bool)[column] for column in pairs.T])
    found = search_rules(concepts, pairs.sum(axis=1), negation=False)
    assert all(positive for rule in found.rules for _, positive in rule.literals)
    assert (found.predict(concepts) == pairs.sum(axis=1)).all()


def test_classes_are_put_in_the_order_that_makes_their_rules_short():
    concepts = np.tile(every_row(8), (6, 1))
    planted = RuleSet(
        tuple(Rule(label, (Literal(2 * i), Literal(2 * i + 1))) for i, label in enumerate([3, 0, 4, 1])), 2
    )
    assert search_rules(concepts, planted.predict(concepts)) == planted


def test_weights_decide_between_rows_that_disagree():
    concepts, labels = np.array([[1], [1], [0]]), np.array([1, 0, 0])
    assert search_rules(concepts, labels, weights=[90, 10, 100]).predict(concepts).tolist() == [1, 1, 0]
    assert search_rules(concepts, labels, weights=[10, 90, 0]).predict(concepts).tolist() == [0, 0, 0]


def test_with_no_concepts_the_commonest_class_is_predicted():
    concepts = np.zeros((30, 0), bool)
    assert set(search_rules(concepts, np.arange(30) > 4).predict(concepts)) == {1}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"concepts": np.zeros(4)}, "concepts must have shape"),
        ({"concepts": np.full((4, 2), 0.5)}, "concepts must hold only"),
        ({"labels": np.array([0, 1, -1, 0])}, "labels must hold"),
        ({"weights": np.array([1, np.nan, 1, 1])}, "weights must hold"),
        ({"start": [Rule(1, (Literal(2),))]}, "only 2 concepts"),
    ],
)
def test_bad_input_is_named(changes, message):
    with pytest.raises(DataError, match=message):
        search_rules(**{"concepts": every_row(2), "labels": np.array([0, 1, 1, 0]), **changes})


def test_a_local_rule_keeps_the_relevant_concepts_with_their_roles():
    roles, relevances = np.array([0.1, 0.2, 0.9]), np.array([0.3, 0.8, 0.7])
    counts = local_rules(
        *(np.tile(each[:, None], (2, 1, 1)) for each in (roles, relevances)), np.array([0, 0])
    )
    assert counts == {Rule(0, (Literal(1, False), Literal(2, True))): 2}
    assert fired(list(counts), np.array([[1, 0, 1], [1, 1, 1]])).tolist() == [[True], [False]]


def test_the_search_loads_neither_torch_nor_scikit_learn():
    code = "import sys, neurorules.learn.rules.learn; print({'torch', 'sklearn'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
