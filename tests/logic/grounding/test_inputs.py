"""A formula over open inputs, read at one row, has to equal the program with that row as facts."""

import itertools

import pytest

from neurorules.errors import UnsupportedError
from neurorules.language.parser import parse_program, parse_term
from neurorules.language.syntax import Number, Struct
from neurorules.logic.circuit import compile_circuit, log_probabilities, log_weights
from neurorules.logic.formula import FALSE, Input
from neurorules.logic.grounding import ground
from neurorules.logic.grounding.arithmetic import COMPARISONS, FUNCTIONS
from neurorules.logic.query import query

ATOMS = ["a('$cell'(a))", "b('$cell'(b))", "c(1)", "c(2)", "c(red)", "flag"]
INPUTS = {
    signature: list(atoms)
    for signature, atoms in itertools.groupby(map(parse_term, ATOMS), key=lambda atom: atom.signature)
}
ROWS = [
    {"a": a, "b": b, "c": c, "flag": flag}
    for a, b, (c, flag) in itertools.product(
        [None, 1, 2, 4], [None, 1, 2], [(1, True), (2, False), ("red", True)]
    )
]


def grounded(text):
    grounding = ground(parse_program(text), [Struct("y")], inputs=INPUTS)
    return grounding.formula, grounding.answers[0][Struct("y")]


def value(term, row):
    if isinstance(term, Number):
        return term.value
    if term.name == "$cell":
        return row[term.args[0].name] or float("nan")
    return FUNCTIONS[term.signature](*(value(arg, row) for arg in term.args))


def holds(condition, row):
    if condition.name in COMPARISONS:
        try:
            return COMPARISONS[condition.name](*(value(side, row) for side in condition.args))
        except ValueError:  # a missing cell, rounded
            return False
    return str(row["c"]) == str(condition.args[0]) if condition.name == "c" else bool(row[condition.name])


def with_facts(text, row):
    facts = [f"{name}({row[name]})." for name in "abc" if row[name]] + ["flag."] * row["flag"]
    return query(parse_program(f":- unknown(fail). {text} {' '.join(facts)} query(y)."))["y"]


@pytest.mark.parametrize(
    "text",
    [
        "y :- flag, \\+ c(red).",
        "y :- a(A), A > 1.",
        "y :- \\+ (a(A), A =< 1).",
        "y :- \\+ a(_).",
        "y :- a(2).",
        "y :- a(red).",
        "y :- a(A), A = 2.",
        "y :- a(A), A \\= 2.",
        "y :- a(X), b(X).",
        "y :- a(X), c(X).",
        "y :- c(X), \\+ a(X).",
        "y :- a(A), b(B), A == B.",
        "y :- a(A), b(B), f(A, B) \\== f(2, 1).",
        "y :- a(A), A \\== _, \\+ A == _.",
        "y :- a(A), member(A, [1, 4, red]).",
        "y :- a(A), \\+ memberchk(A, [1, 4]).",
        "y :- a(A), between(2, 3, A).",
        "y :- a(A), b(B), 3 is A + B.",
        "ratio(R) :- a(W), b(H), R is W / (H * H). y :- ratio(R), R >= 1 + 0.",
        "big(1). big(4). big(5). big(6). big(7). big(red). y :- a(A), big(A).",
        "v(X) :- a(X). v(X) :- b(X). y :- findall(X, v(X), L), sum_list(L, S), S > 2.",
        "y :- a(A), b(B), max_list([A, B], M), M =:= 2.",
        "y :- a(A), number(A), \\+ atom(A), nonvar(A).",
        "0.7::y :- a(A), A > 1. 0.4::y :- c(_), flag.",
        "0.5::y :- (a(X) ; b(X)).",
        "0.5::p(X) :- a(X). y :- p(_), p(2).",
    ],
)
def test_open_inputs_mean_the_same_as_facts(text):
    formula, ref = grounded(text)
    circuit = compile_circuit(formula, [ref])
    for row in ROWS:
        truths = {v: [float(holds(v, row))] for v in circuit.variables if isinstance(v, Struct)}
        (log_probability,), _ = log_probabilities(circuit, log_weights(circuit, formula, truths))
        assert 2.718281828459045**log_probability == pytest.approx(with_facts(text, row)), row


def test_a_comparison_is_one_leaf_with_its_constants_worked_out():
    formula, _ = grounded("y :- a(A), B is A * (2 + 3), B > 2 ** 3.")
    leaves = [str(node.condition) for node in formula.nodes if isinstance(node, Input)]
    assert leaves == ["a('$cell'(a))", "'$cell'(a) * 5 > 8"]


def test_an_atom_that_is_not_listed_is_false():
    assert grounded("y :- c(blue).")[1] == FALSE


@pytest.mark.parametrize(
    "text",
    [
        "y :- a(A), integer(A).",
        "y :- a(A), between(1, A, _).",
        "y :- a(A), succ(A, _).",
        "y :- a(A), length(_, A).",
        "y :- a(A), sort([A, 1], _).",
        "y :- a(A), A @< 3.",
        "y :- all(X, (a(X) ; b(X)), [_]).",
        "P::y :- a(A), P is A / 10.",
    ],
)
def test_a_use_that_needs_the_cells_value_is_refused(text):
    with pytest.raises(UnsupportedError, match="a numeric column cannot be used in"):
        grounded(text)


def test_an_expression_too_deep_for_the_syntax_tree_is_refused():
    with pytest.raises(UnsupportedError, match="too long"):
        grounded(
            "up(0, A) :- a(A). up(N, B) :- N > 0, M is N - 1, up(M, A), B is A + 1. y :- up(900, B), B > 0."
        )
