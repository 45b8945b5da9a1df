from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import neurorules as nr
from neurorules.errors import InferenceError
from neurorules.formats.relations.prolog import read_facts
from neurorules.language.source import Source
from neurorules.language.syntax import Signature
from neurorules.relational import joins
from neurorules.relational.answers import by_grounding, probabilities
from neurorules.relational.facts import Constants, Examples
from neurorules.relational.joins import Literal, Matches, TooLarge
from neurorules.relational.listing import conclusions
from neurorules.relational.proofs import Prover
from neurorules.relational.relations import Database
from tests.relational.programs import (
    THINGS,
    derived,
    fact_sets,
    facts_text,
    rule_sets,
    rules_text,
)

PAIRS = list(product(THINGS, repeat=2))
TARGET = Signature("t", 2)


def facts_of(text):
    return read_facts(Source("bk.pl", text), Constants())


def all_pairs(text):
    facts = facts_of(text)
    atoms = np.array([list(map(facts.constants.of_text, pair)) for pair in PAIRS])
    return Examples(facts, TARGET, atoms, np.ones(len(atoms), bool))


@given(st.booleans().flatmap(rule_sets), fact_sets)
@settings(max_examples=60)
@pytest.mark.slow
def test_joins_give_the_least_model(rules, facts):
    answers = probabilities(nr.parse(rules_text(rules)).statements, all_pairs(facts_text(facts)))
    assert answers.tolist() == [pair in derived(rules, facts) for pair in PAIRS]


@given(rule_sets(), fact_sets)
@settings(max_examples=60)
def test_a_rule_has_one_chance_for_each_binding_as_in_the_engine(rules, facts):
    program = rules_text(rules, "0.6::")
    by_joins = probabilities(nr.parse(program).statements, all_pairs(facts_text(facts)))
    assert by_joins == pytest.approx(by_grounding(all_pairs(facts_text(facts) + program)), abs=1e-12)


@given(st.booleans().flatmap(rule_sets), fact_sets, st.sampled_from(PAIRS))
@settings(max_examples=25)
def test_a_proof_uses_facts_that_hold_and_exists_just_where_the_atom_does(rules, facts, pair):
    examples = all_pairs(facts_text(facts) + rules_text(rules))
    proof = Prover(examples.facts, TARGET).explain(examples.atom(PAIRS.index(pair)), 1.0)
    assert bool(proof.lines) == (pair in derived(rules, facts))
    assert {f"{fact}." for fact in proof.facts} <= set(facts_text(facts).splitlines())


def test_uncertain_facts_that_proofs_share_count_once():
    rules = nr.parse("t(X, Y) :- p(X), q(X, Y).\nt(X, Y) :- p(X), r(X, Y).")
    answers = probabilities(rules.statements, all_pairs("0.5::p(a). 0.5::q(a, b). 0.5::r(a, b)."))
    assert answers[PAIRS.index(("a", "b"))] == pytest.approx(0.5 * 0.75)


def test_a_helper_that_negates_before_it_binds_is_not_listed():
    background = "p(a). q(b, c). q(a, c). h(X) :- \\+ p(X), q(X, _)."
    with pytest.raises(InferenceError, match="h/1 test an argument"):
        conclusions(facts_of(background), Signature("h", 1))
    answers = probabilities(nr.parse("t(X, X) :- h(X).").statements, all_pairs(background))
    assert [pair for pair, answer in zip(PAIRS, answers, strict=True) if answer] == [("b", "b")]


def test_a_helper_that_is_given_its_arguments_may_test_them():
    facts = facts_of(
        "age(a, 3). age(b, 7). more(A, B) :- A > B. older(X, Y) :- age(X, A), age(Y, B), more(A, B)."
    )
    assert list(map(str, conclusions(facts, Signature("older", 2)))) == ["older(b, a)"]


def test_an_uncertain_fact_holds_in_its_share_of_the_worlds_and_heads_exclude_each_other():
    relation = Database(facts_of("0.25::q(a, b); 0.5::q(a, c)."))[Signature("q", 2)]
    assert np.bitwise_count(relation.worlds).tolist() == [16, 32]
    assert not relation.worlds[0] & relation.worlds[1]


def test_a_large_join_runs_in_parts_and_an_endless_one_is_given_up(monkeypatch):
    examples = all_pairs("".join(f"q({x}, {y}).\n" for x, y in PAIRS))
    chain = tuple(Literal(Signature("q", 2), (n, n + 1)) for n in range(1, 12))
    database = Database(examples.facts)
    monkeypatch.setattr(joins, "MAX_ROWS", 20)
    parts = list(joins.bindings(chain[:2], Matches.of(examples.atoms), database))
    assert (max(map(len, parts)) <= 20, sum(map(len, parts))) == (True, 81)
    with pytest.raises(TooLarge):
        joins.counting(chain, examples.atoms, database)
