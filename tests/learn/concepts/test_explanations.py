import itertools
from collections import Counter

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

import neurorules as nr
from neurorules.errors import DataError, SettingError
from neurorules.learn.concepts.summary import ceiling, roc_auc
from tests.learn.concepts.reasoners import dictated

pytestmark = pytest.mark.slow

FRUIT = {"concept_names": ["soft", "round", "yellow"], "target": "banana"}


def random_case(seed, examples=40, concepts=3, classes=3):
    torch.manual_seed(seed)
    reasoner = nr.nn.ConceptReasoner(4, classes, temperature=0.5)
    return reasoner, 5 * torch.randn(examples, concepts, 4), torch.rand(examples, concepts).round()


def test_the_papers_worked_example_is_exact():
    rule = nr.explain_reasoner(*dictated([[[0, 0, 1]]], [[[0, 1, 1]]]), [[1, 0, 1]], **FRUIT)[0]
    assert (rule.prediction, rule.degree, rule.literals) == (1, 1.0, {"round": False, "yellow": True})
    assert str(rule.clause) == "banana :- \\+ round, yellow."


def test_a_false_label_is_explained_by_its_failing_rule_and_flipped_by_its_false_literals():
    found = nr.explain_reasoner(*dictated([[[0, 0, 1]]], [[[0, 1, 0.9]]]), [[1, 0, 0]], **FRUIT)
    assert (found[0].prediction, found.global_rules()) == (0, [])
    assert "fails" in str(found[0])
    assert found.counterfactual(0).changes == {"yellow": True}
    assert found.counterfactual(0, fixed="yellow") is None


@settings(max_examples=20)
@given(st.integers(0, 1000))
def test_global_rules_count_the_local_rules_that_hold(seed):
    reasoner, embeddings, truths = random_case(seed)
    roles, relevances = reasoner.rules(embeddings)
    expected = Counter()
    for i, degrees in enumerate(reasoner(embeddings, truths)):
        if degrees[j := int(degrees.argmax())] > 0.5:
            literals = [(f"c{k}", bool(roles[i, k, j] > 0.5)) for k in range(3) if relevances[i, k, j] > 0.5]
            expected[j, *literals] += 1
    rules = nr.explain_reasoner(reasoner, embeddings, truths).global_rules()
    assert {(rule.label, *rule.literals.items()): rule.count for rule in rules} == expected
    assert [rule.count for rule in rules] == sorted(expected.values(), reverse=True)


@settings(max_examples=10)
@given(st.integers(0, 1000))
def test_a_counterfactual_alters_the_layers_own_prediction(seed):
    reasoner, embeddings, truths = random_case(seed, examples=10, concepts=5)
    found = nr.explain_reasoner(reasoner, embeddings, truths)
    for i in range(10):
        if change := found.counterfactual(i, fixed=["c0"]):
            flipped = truths.clone()
            for name, value in change.changes.items():
                assert value != truths[i, int(name[1])]
                flipped[i, int(name[1])] = value
            assert "c0" not in change.changes
            assert reasoner(embeddings, flipped)[i].argmax() == change.after.prediction != found[i].prediction


def test_concepts_are_flipped_in_order_of_relevance_until_another_rule_holds():
    reasoner, embeddings = dictated([[[1, 1, 1], [0, 1, 0]]], [[[0.8, 0.6, 0.9], [1, 1, 1]]])
    change = nr.explain_reasoner(reasoner, embeddings, [[1, 1, 1]]).counterfactual(0)
    assert list(change.changes.items()) == [("c2", False), ("c0", False)]
    assert str(change).startswith("With c2 false, c0 false, example 0 goes from 0 to 1.")


@pytest.mark.parametrize("simplify", [True, False])
def test_xors_rules_are_proved_equivalent_to_xor(xor, simplify):
    model, train, _ = xor
    program = model.explain(train.inputs).program(simplify=simplify)
    assert nr.parse(str(program)) == program
    assert nr.compare(program, nr.parse(train.known)).equivalent


def test_xors_commonest_rules_are_the_papers_four(xor):
    model, train, _ = xor
    rules = model.explain(train.inputs).global_rules()[:4]
    expected = {(a ^ b, a, b) for a, b in itertools.product([False, True], repeat=2)}
    assert {(rule.label, *rule.literals.values()) for rule in rules} == expected


def test_xors_counterfactuals_flip_one_concept(xor):
    model, _, test = xor
    found = model.explain(test.inputs[:100])
    assert sum(len(change.changes) == 1 for i in range(100) if (change := found.counterfactual(i))) >= 90


@pytest.mark.parametrize("simplify", [True, False])
def test_problog_gives_the_answers_of_a_program_with_awkward_names(simplify):
    reasoner, embeddings, truths = random_case(1, examples=200)
    names, classes = ["Has Wings", "length", "it's % red"], ["a b", "It's", 3]
    labels = [classes[int(row.sum()) % 3] for row in truths]
    found = nr.explain_reasoner(
        reasoner, embeddings, truths, labels, concept_names=names, class_names=classes
    )
    table = pd.DataFrame(itertools.product([0, 1], repeat=3), columns=names)
    program = nr.parse(str(found.program(simplify=simplify)))
    assert [column.name for column in program.vocabulary.columns] == names
    assert nr.check_export(program, table).passed


def test_rules_for_the_false_class_alone_still_make_a_program():
    reasoner, embeddings = dictated([[[1], [0]]] * 9, [[[1], [1]]] * 9)
    found = nr.explain_reasoner(reasoner, embeddings, [[1]] * 9)
    assert found.summary(found.program(simplify=False)).agreement == 1


def test_the_summary_gives_the_ceiling_where_concepts_do_not_determine_the_label(dot, xor):
    model, train, test = dot
    program = model.explain(train.inputs, train.labels).program()
    summary = model.explain(test.inputs, test.labels, concepts=test.concepts).summary(program)
    assert summary.true_ceiling == pytest.approx(0.75, abs=0.06)
    assert summary.accuracy <= summary.ceiling < 0.9 < summary.network_accuracy
    assert "do not determine the label" in str(summary)
    assert f"{summary.true_ceiling:.1%}" in str(summary)
    model, _, test = xor
    assert model.explain(test.inputs, test.labels, concepts=test.concepts).summary().true_ceiling == 1


@given(st.lists(st.tuples(st.booleans(), st.booleans(), st.integers(0, 2)), min_size=1, max_size=20))
def test_the_ceiling_is_the_best_of_all_functions(rows):
    right = (
        sum(table[2 * a + b] == label for a, b, label in rows)
        for table in itertools.product(range(3), repeat=4)
    )
    array = np.array(rows)
    assert ceiling(array[:, :2] > 0, array[:, 2]) == max(right) / len(rows)


def test_the_auc_is_scikit_learns():
    rng = np.random.default_rng(0)
    shares, labels = rng.dirichlet([1, 1, 1], 50), rng.integers(3, size=50)
    assert roc_auc(shares, labels) == pytest.approx(roc_auc_score(labels, shares, multi_class="ovr"))
    assert roc_auc(shares, labels * 0) is None


def test_a_mistake_has_its_rule_and_the_concepts_that_were_misread():
    reasoner, embeddings = dictated([[[0, 0, 1]]] * 3, [[[0, 1, 1]]] * 3)
    concepts = [[1, 0, 1], [1, 1, 1], [1, 0, 1]]
    found = nr.explain_reasoner(reasoner, embeddings, [[1, 0, 1]] * 3, [1, 0, 0], concepts=concepts, **FRUIT)
    assert [(m.rule.example, m.label, m.misread) for m in found.mistakes()] == [
        (1, 0, ("round",)),
        (2, 0, ()),
    ]
    assert "misread round" in str(found.mistakes()[0])
    assert "the rule or the label is at fault" in str(found.mistakes()[1])


def test_explanations_outlive_further_training():
    reasoner, embeddings, truths = random_case(0)
    found = nr.explain_reasoner(reasoner, embeddings, truths)
    before = [found.counterfactual(i) for i in range(10)]
    with torch.no_grad():
        for changed in (*reasoner.parameters(), embeddings, truths):
            changed.zero_()
    assert any(before)
    assert [found.counterfactual(i) for i in range(10)] == before


def test_no_examples_give_no_rules():
    found = nr.explain_reasoner(*random_case(0, examples=0), [])
    assert (list(found), found.global_rules(), found.mistakes()) == ([], [], [])
    assert str(found.summary()) == "0 examples"
    with pytest.raises(DataError, match="at least one example"):
        found.program()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            {"truths": torch.full((40, 3), 1.5)},
            r"truths must hold .* shape \(40, 3\), but truths\[0, 0\] is 1.5",
        ),
        ({"truths": torch.full((40, 3), torch.nan)}, r"shape \(40, 3\), but truths\[0, 0\] is NaN"),
        ({"truths": torch.zeros(40, 2)}, r"truths must have shape \(40, 3\), not \(40, 2\)"),
        ({"embeddings": torch.zeros(40, 3, 5)}, r"embeddings must have shape \(examples, concepts, 4\)"),
        ({"embeddings": torch.full((40, 3, 4), torch.inf)}, r"embeddings\[0\] holds NaN or an infinity"),
        ({"labels": [7] * 40}, r"labels\[0\] is 7, but the classes are 0, 1, 2"),
        ({"labels": [0] * 39}, "each of 40 examples"),
        ({"concept_names": ["a", "b"]}, "3 names, not 2"),
        ({"concept_names": ["a", "b", "a"]}, "'a' twice"),
        ({"target": "c1"}, "both a concept and the target"),
        ({"output": 3}, "from 0 to 2"),
    ],
)
def test_a_bad_argument_is_named(change, message):
    arguments = dict(zip(("reasoner", "embeddings", "truths"), random_case(0), strict=True))
    with pytest.raises((DataError, SettingError), match=message):
        nr.explain_reasoner(**arguments | change)
