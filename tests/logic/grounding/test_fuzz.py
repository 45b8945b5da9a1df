"""Any program that parses gets an answer or one of our errors, from `query` and from `compare`."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from neurorules.errors import NeurorulesError
from neurorules.language.builtins import LIBRARIES
from neurorules.language.parser import parse_program
from neurorules.language.syntax import Struct
from neurorules.logic.compare import compare
from neurorules.logic.grounding.arithmetic import FUNCTIONS
from neurorules.logic.grounding.builtins import EQUATIONS, RELATIONS, TESTS
from neurorules.logic.query import query

LEAVES = ["X", "Y", "_", "0", "1", "3", "(-2)", "0.5", "1.0e300", "a", "[]", '"s"', "inf", "nan", "p(X)", "q"]
OWN = [("p", 1), ("q", 0), ("r", 1)]
CONTROL = [
    ("\\+", 1),
    (";", 2),
    (",", 2),
    ("call", 1),
    ("call", 2),
    ("findall", 3),
    ("all", 3),
    ("forall", 2),
]
OTHERS = [("subquery", 2), ("subquery", 3), ("clause", 2), ("possible", 1), ("once", 1), ("try_call", 2)]
MESSAGES = {signature for signature in TESTS if signature.arity > 2}
PROVIDED = sorted(
    {*TESTS, *EQUATIONS, *RELATIONS, *LIBRARIES["lists"], *LIBRARIES["apply"], *OTHERS} - MESSAGES
)


def applied(rng, signatures, argument):
    name, arity = rng.choice(signatures)
    return str(Struct(name)) + (f"({', '.join(argument() for _ in range(arity))})" if arity else "")


def term(rng):
    match rng.randrange(8):
        case 0:
            return applied(rng, sorted(FUNCTIONS), lambda: term(rng))
        case 1:
            return f"[{term(rng)}, {term(rng)}{rng.choice(['', '', '|Y'])}]"
    return rng.choice(LEAVES)


def goal(rng):
    if rng.random() < 0.2:
        return applied(rng, CONTROL, lambda: rng.choice([goal, goal, term])(rng))
    return applied(rng, rng.choice([OWN, PROVIDED, [("is", 2), ("=", 2)]]), lambda: term(rng))


def program_text(rng):
    lines = ["0.5::p(1). p([a, 2]). 0.3::q. r(0)."]
    for _ in range(rng.randint(1, 2)):
        weight = rng.choice(["", "", "", "0.4::", "X::", "0.2::\\+ ", "t(0.3)::", "0.1::q; 0.2::"])
        body = ", ".join(goal(rng) for _ in range(rng.randint(1, 2)))
        lines.append(f"{weight}{applied(rng, OWN, lambda: term(rng))} :- {body}.")
    return "\n".join(lines)


@pytest.mark.slow
@settings(max_examples=120)
@given(st.randoms(use_true_random=True))
def test_only_our_own_errors_come_out(rng):
    program = parse_program(program_text(rng) + rng.choice([" query(p(_)). query(r(_)).", " query(q)."]))
    try:
        answers = query(program, max_steps=3000, explain=True)
    except NeurorulesError:
        return
    assert all(0 <= probability <= 1 for probability in answers.values())
    assert compare(program, program, max_steps=30_000).equivalent is True
