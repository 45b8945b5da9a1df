"""The search for sure and gated rules, and the programs that it writes, against brute force."""

from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import example, given, settings
from hypothesis import strategies as st

import neurorules as nr
from neurorules.learn.concepts.cases import Case, Evidence, _Pruning, find_cases, owners
from neurorules.learn.concepts.filling import filled
from neurorules.learn.concepts.known import Known, read_known
from neurorules.learn.concepts.writing import program_of
from neurorules.learn.rules.search import Literal
from neurorules.models.concepts.inference import Inference
from neurorules.models.concepts.program import ConceptProgram

WORLDS = np.array(list(product([False, True], repeat=4)))


def evidence(concepts, labels, tolerance=0.01, reasoned=None):
    everywhere = np.ones(len(labels), bool)
    reasoned = everywhere if reasoned is None else reasoned
    return Evidence(
        concepts.astype(float), everywhere, labels.astype(int), reasoned, labels.max() + 1, 1, tolerance
    )


def names(classes):
    return ConceptProgram.undecided(["a", "b", "c", "d"], ["y"], range(classes))


@st.composite
def case_lists(draw):
    classes = draw(st.integers(2, 3))
    outcomes = st.sets(st.integers(0, classes - 1), min_size=1).map(lambda own: tuple(sorted(own)))
    bodies = st.dictionaries(st.integers(0, 3), st.booleans(), min_size=1, max_size=3)
    cases = [
        Case(tuple(Literal(*each) for each in sorted(body.items())), outcome)
        for body, outcome in draw(st.lists(st.tuples(bodies, outcomes), max_size=5))
    ]
    return classes, [*cases, Case((), draw(outcomes))]


@pytest.mark.slow
@settings(max_examples=60)
@given(case_lists(), st.integers(0, 100))
@example((2, [Case((Literal(0),), (1,)), Case((Literal(0), Literal(3)), (0,)), Case((), (1,))]), 0)
def test_a_written_program_gives_each_world_to_its_first_case(drawn, seed):
    (classes, cases), random = drawn, np.random.default_rng(seed)
    seen = evidence(WORLDS, np.arange(16) % classes)
    text = str(program_of(names(classes), [Known()], [cases], [seen]))
    inference = Inference(names(classes).with_program(nr.parse(text)))
    truths, scores = random.random((8, 4)), 2 * random.normal(size=(8, 1, classes))
    allowed = np.array([np.isin(range(classes), cases[place].classes) for place in owners(cases, WORLDS)])
    worlds = np.where(WORLDS, truths[:, None], 1 - truths[:, None]).prod(axis=2)
    chosen = np.exp(scores) * allowed
    expected = np.einsum("ew,ewc->ec", worlds, chosen / chosen.sum(axis=2, keepdims=True))
    found = inference.decide(torch.tensor(truths), torch.tensor(scores))
    np.testing.assert_allclose(found.probabilities[:, 0], expected, atol=1e-9)
    least, most = worlds @ (allowed & (allowed.sum(axis=1) == 1)[:, None]), worlds @ allowed
    most[np.arange(8), expected.argmax(axis=1)] = 0
    assert (
        found.sure[:, 0].tolist()
        == (least[np.arange(8), expected.argmax(axis=1)] > most.max(axis=1)).tolist()
    )


def test_rules_that_need_more_than_the_concepts_are_gated_and_the_others_sure():
    bits = np.random.default_rng(0).random((1500, 9)) < 0.5
    labels = (
        bits[:, 0] & ~bits[:, 1] | bits[:, 2] & bits[:, 3] & bits[:, 4] | bits[:, 5] & bits[:, 6] & bits[:, 8]
    )
    assert find_cases(evidence(bits[:, :8], labels), [], 0, 64) in [
        [*sure, Case((Literal(5), Literal(6)), (0, 1)), Case((), (0,))]
        for first in [
            [Case((Literal(0), Literal(1, False)), (1,)), Case(tuple(map(Literal, (2, 3, 4))), (1,))]
        ]
        for sure in (first, first[::-1])
    ]


def test_a_gated_rule_loses_a_literal_that_leaves_mistakes_to_a_sure_rule():
    bits = np.random.default_rng(0).random((1000, 4)) < 0.5
    seen, rest = evidence(bits[:, :3], bits[:, 0] & bits[:, 1] & bits[:, 3]), Case((), (0,))
    fragment = Case(tuple(map(Literal, (0, 1, 2))), (0, 1))
    assert _Pruning(seen, bits[:, :3], [fragment, rest]).run() == [
        Case((Literal(0), Literal(1)), (0, 1)),
        rest,
    ]


@pytest.mark.parametrize(
    ("tolerance", "outcomes"), [(0.01, {(0,), (0, 1)}), (0.2, {(0,), (1,)}), (1, {(0,), (1,)})]
)
def test_a_higher_tolerance_makes_a_fallible_rule_sure(tolerance, outcomes):
    random = np.random.default_rng(0)
    concepts = random.random((600, 3)) < 0.5
    labels = concepts[:, 0] & (random.random(600) < 0.88)
    assert {case.classes for case in find_cases(evidence(concepts, labels, tolerance), [], 0, 64)} == outcomes


def test_label_noise_that_the_reasoner_cannot_foresee_leaves_the_rules_sure():
    random = np.random.default_rng(0)
    concepts, flipped = random.random((1000, 3)) < 0.5, random.random(1000) < 0.04
    cases = find_cases(evidence(concepts, concepts[:, 0] ^ flipped, reasoned=~flipped), [], 0, 64)
    assert cases == [Case((Literal(0),), (1,)), Case((), (0,))]


def test_a_gate_chooses_only_among_the_classes_that_the_concepts_leave():
    bits = np.random.default_rng(0).random((400, 3)) < 0.5
    cases = find_cases(evidence(bits[:, :2], 2 * bits[:, 0] + bits[:, 2]), [], 0, 64)
    assert [cases[place].classes for place in owners(cases, np.eye(2, dtype=bool))] == [(2, 3), (0, 1)]


@pytest.mark.parametrize(
    "text",
    [
        "y :- a, \\+ b.",
        "y(X, 1) :- a(X), \\+ b(X).",
        "nn(a_net, [Z])::a(Z). y(Z, 1) :- a(Z), \\+ b(Z).",
        "alone :- \\+ b. y :- a, alone.",
    ],
)
def test_known_rules_decide_in_any_form_and_learned_ones_take_the_rest(text):
    known = read_known(nr.parse(text), names(2))
    program = program_of(
        names(2), known, [[Case((Literal(0),), (0,)), Case((), (0, 1))]], [evidence(WORLDS, WORLDS[:, 0])]
    )
    allowed = Inference(names(2).with_program(program)).allowed(torch.tensor(WORLDS).float())[:, 0]
    assert allowed.tolist() == [[not a or b, not a or not b] for a, b, *_ in WORLDS.tolist()]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y :- a, e.", "e/0 is not a concept"),
        ("y(X, 2) :- a(X).", "2 is not a class"),
        ("a :- b. y :- a.", "cannot define a concept"),
    ],
)
def test_a_fault_in_known_rules_is_named(text, message):
    with pytest.raises(nr.errors.ProgramError, match=message):
        read_known(nr.parse(text), names(2))


def test_unlabelled_concepts_are_filled_only_where_a_linear_model_is_sure():
    random = np.random.default_rng(0)
    bits = random.random((600, 2)) < 0.5
    truth = np.column_stack([bits[:, 0], bits[:, 0] ^ bits[:, 1]]).astype(float)
    concepts = np.where(np.arange(600)[:, None] < 60, truth, np.nan)
    found = filled(concepts, bits + random.normal(0, 0.05, bits.shape), np.arange(600))
    assert np.array_equal(found[:, 0], truth[:, 0])
    assert np.isnan(found[60:, 1]).all()
