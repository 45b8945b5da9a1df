import random
import re

import pytest

from neurorules.errors import InferenceError
from neurorules.formats.problog.engines import run_problog
from neurorules.language.parser import parse_program
from neurorules.logic.query import query
from tests.logic.random_programs import (
    ARITIES,
    ground_atoms,
    marginals,
    random_facts,
    random_rules,
    spell,
    text_of,
)


def random_case(seed):
    """Recursion, negation, disjunctions with and without bodies, and evidence; open or ground queries."""
    rng = random.Random(seed)
    clauses = random_facts(rng) + random_rules(rng)
    rng.shuffle(clauses)
    evidence = [(atom, rng.random() < 0.4) for atom in rng.sample(ground_atoms(ARITIES), rng.randint(0, 2))]
    asked = ground_atoms(ARITIES) if seed % 2 else [(name, *"_" * arity) for name, arity in ARITIES.items()]
    rng.shuffle(asked)
    lines = [f"query({spell(atom)})." for atom in asked]
    lines += [f"evidence({spell(atom)}, {str(truth).lower()})." for atom, truth in evidence]
    return clauses, evidence, text_of(clauses, *lines)


def possible(probabilities):
    return {atom: probability for atom, probability in probabilities.items() if probability > 1e-12}


@pytest.mark.slow
@pytest.mark.parametrize("first_seed", range(0, 150, 50))
def test_random_programs_equal_brute_force(first_seed):
    for seed in range(first_seed, first_seed + 50):
        clauses, evidence, text = random_case(seed)
        expected = marginals(clauses, evidence)
        if expected is None:
            with pytest.raises(InferenceError, match="contradictory evidence"):
                query(parse_program(text))
        else:
            assert possible(query(parse_program(text))) == pytest.approx(expected, abs=1e-9), text


def renamed(text, suffix):
    """The same program over predicates of its own, so that one run of ProbLog answers many."""
    return re.sub(rf"\b([{''.join(ARITIES)}])\b", rf"\1_{suffix}", text)


@pytest.mark.slow
def test_random_programs_equal_real_problog():
    cases = [random_case(seed) for seed in range(1000, 1016)]
    texts = [text for clauses, evidence, text in cases if marginals(clauses, evidence) is not None]
    text = "".join(renamed(text, number) for number, text in enumerate(texts))
    expected = possible(run_problog(text))
    assert len(expected) > 80
    assert possible(query(parse_program(text))) == pytest.approx(expected, abs=1e-9)
