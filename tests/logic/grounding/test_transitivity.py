import random

import pytest

from neurorules.language.parser import parse_program
from neurorules.logic.query import query

OTHERS = ["", "p(X, Y) :- p(Y, X).", "0.5::\\+ p(0, 2).", "0.3::p(1, 3).", "p(X, X) :- e(X, _)."]


@pytest.mark.parametrize("other", OTHERS)
@pytest.mark.parametrize("body", ["p(X, Y), p(Y, Z)", "p(Y, Z), p(X, Y)", "p(Y, X), p(Y, Z)"])
def test_transitivity_means_what_it_says(body, other):
    rng = random.Random(body + other)
    edges = "".join(f"0.6::e({rng.randrange(4)}, {rng.randrange(4)}). " for _ in range(5))
    text = f"{edges} p(X, Y) :- e(X, Y). {other} p(X, Z) :- {body}%s. query(p(_, _))."
    as_written = query(parse_program(text % ", X \\== none"))
    assert dict(query(parse_program(text % ""))) == pytest.approx(dict(as_written))


def test_transitivity_costs_no_more_than_linear_recursion():
    edges = "".join(f"0.9::e({n}, {n + 1}). 0.9::e({n + 1}, {n}). " for n in range(60))
    text = f"{edges} p(X, Y) :- e(X, Y). p(X, Z) :- p(X, Y), p(Y, Z). query(p(0, 60))."
    assert query(parse_program(text), max_steps=20_000)["p(0, 60)"] == pytest.approx(0.9**60)
