import itertools
from types import SimpleNamespace

import pytest
from hypothesis import given, settings

import neurorules as nr
from neurorules.logic import clauses
from neurorules.tabular import minimise
from tests.tabular import oracle


@pytest.mark.slow
@given(oracle.programs())
@settings(max_examples=20)
def test_the_result_decides_every_row_alike_and_is_no_longer(rules):
    result = nr.minimise(nr.parse(rules.text()))
    assert result.after <= result.before
    reloaded = nr.parse(str(result.program))
    assert nr.predict(reloaded, oracle.ROWS).predictions == [rules.decision(row) for row in oracle.ROWS]


@pytest.mark.parametrize(
    ("text", "shortest"),
    [
        ("y :- a, b. y :- a, \\+ b.", "y :- a."),
        ("y :- a, b. y :- \\+ a, c. y :- b, c.", "y :- a, b. y :- \\+ a, c."),
        ("0.9::y :- a. 0.8::y :- a, b.", "0.9::y :- a."),
        ("y :- x(X), X > 1, X =< 3. y :- x(X), X > 3, X < 9.", "y :- x(X), X > 1, X < 9."),
        ("y :- a, c(red), \\+ c(blue). idle :- y, fail.", "y :- a, c(red)."),
        ("y :- p(X), q(Y), X > Y, a. y :- p(X), q(Y), X > Y, \\+ a.", "y :- p(X), q(Y), X > Y."),
    ],
)
def test_redundancy_goes(text, shortest):
    assert nr.minimise(nr.parse(text), target="y").program == nr.parse(shortest)


def test_a_truth_table_shrinks_to_its_rules():
    rows = [bits for bits in itertools.product((0, 1), repeat=6) if bits[2 + 2 * bits[0] + bits[1]]]
    bodies = (", ".join(("" if bit else "\\+ ") + f"x{n}" for n, bit in enumerate(bits)) for bits in rows)
    result = nr.minimise(nr.parse(" ".join(f"y :- {body}." for body in bodies)))
    assert (result.before, result.after) == ((192, 32), (12, 4))


def test_the_cheaper_class_gets_the_rules():
    declared = ":- column(c, [r, g, b]). :- column(d, [r, g, b]). :- target(k, [no, yes]). "
    result = nr.minimise(
        nr.parse(declared + "k(yes) :- c(r). k(yes) :- c(g). k(yes) :- d(r). k(yes) :- d(g).")
    )
    assert result.after.literals == 2


def test_a_helper_that_saves_literals_stays():
    text = "h :- a. h :- b. h :- c. g :- d. g :- e. g :- f. y :- h, g."
    assert nr.minimise(nr.parse(text + " y :- a, d.")).program == nr.parse(text)


def test_the_placeholder_for_unnamed_values_never_enters_a_rule():
    program = nr.parse("y :- \\+ c(r), \\+ c(g).")
    assert nr.minimise(program).program == program


def test_when_the_time_is_up_the_shortest_program_so_far_comes_back(monkeypatch):
    program = nr.parse("".join(f"y :- a{n}. y :- a{n}, b. " for n in range(4)))
    ticks = itertools.count()
    clock = SimpleNamespace(monotonic=lambda: next(ticks))
    for module in (minimise, clauses):
        monkeypatch.setattr(module, "time", clock)
    result = nr.minimise(program, timeout=10)
    assert result.timed_out
    assert (4, 4) < result.after < result.before
    assert "--timeout" in str(result)
    monkeypatch.undo()
    assert nr.compare(program, result.program)
    assert (nr.minimise(program).after, nr.minimise(program).timed_out) == ((4, 4), False)
