import itertools
import random
from dataclasses import replace

import pytest

from neurorules.language.parser import parse_program
from neurorules.logic.compare import compare
from tests.logic.random_programs import (
    STRATA,
    RandomClause,
    ground_atoms,
    marginals,
    random_facts,
    random_rule,
    random_rules,
    spell,
    text_of,
)

CONCLUSIONS = [spell(atom) for atom in ground_atoms([*STRATA[1], *STRATA[2]])]


def changed(rng, rules):
    rules = rng.sample(rules, len(rules))
    first = rules[0]
    match rng.randrange(5):
        case 0:
            return [instance for rule in rules for instance in rule.instances()]
        case 1:
            return rules[1:]
        case 2:
            return [*rules, random_rule(rng, chance=0)]
        case 3:
            return [replace(first, probabilities=(0.45,) * len(first.heads)), *rules[1:]]
    return [replace(first, negative=()), *rules[1:]]


def all_inputs(facts):
    """Each way in which the probabilistic facts can fall, as the atoms that are true."""
    options = [[*fact.heads] + [None] * (sum(fact.probabilities or [1]) < 1) for fact in facts]
    return [[atom for atom in picks if atom] for picks in itertools.product(*options)]


def conclusions(rules, true_atoms):
    found = marginals([*rules, *(RandomClause((atom,)) for atom in true_atoms)])
    return {atom: found.get(atom, 0) for atom in CONCLUSIONS}


def crisp(rules):
    return [replace(rule, heads=(head,), probabilities=None) for rule in rules for head in rule.heads]


def random_pair(seed):
    """The rules' bodies all need an input, so that no rule is itself a fact."""
    rng = random.Random(seed)
    facts = random_facts(rng)[:3]
    first = [*random_rules(rng, most_worlds=4), RandomClause((("p", "a"),), None, (facts[1].heads[0],))]
    return facts, first, changed(rng, first)


@pytest.mark.slow
def test_compare_agrees_with_brute_force():
    verdicts = set()
    for seed in range(70):
        facts, first, second = random_pair(seed)
        queries = [f"query({atom})." for atom in CONCLUSIONS]
        result = compare(*(parse_program(text_of(facts + rules, *queries)) for rules in (first, second)))
        inputs = all_inputs(facts)
        same = [conclusions(first, true) == pytest.approx(conclusions(second, true)) for true in inputs]
        assert result.equivalent is all(same), seed
        if not result.same_logic:
            agree = [conclusions(crisp(first), true) == conclusions(crisp(second), true) for true in inputs]
            assert result.agreement == pytest.approx(sum(agree) / len(agree)), seed
        for found in result.counterexamples:
            true = [atom for atom in ground_atoms(STRATA[0]) if found.input.get(spell(atom))]
            for rules, claimed in ((first, found.first), (second, found.second)):
                actual = conclusions(rules, true)
                assert claimed == pytest.approx({atom: actual[atom] for atom in claimed}), seed
            assert found.first != pytest.approx(found.second), seed
        verdicts.add((result.same_logic, result.same_probabilities))
    assert {(True, True), (False, True), (True, False)} <= verdicts
