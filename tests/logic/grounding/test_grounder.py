import gc

import pytest

from neurorules.errors import LimitError, ProgramError, SettingError, UnsupportedError
from neurorules.language.parser import parse_program, parse_term
from neurorules.logic.formula import FALSE, TRUE, And, Choice, Fixed, Learned, Or, Predicted
from neurorules.logic.grounding import DEFAULT_BUDGET, ground
from neurorules.logic.grounding.grounder import Grounder


def grounded(text, goal, **settings):
    grounding = ground(parse_program(text, "test.pl"), [parse_term(goal)], **settings)
    return grounding.formula, {str(atom): ref for atom, ref in grounding.answers[0].items()}


def steps(text, goal):
    grounder = Grounder(parse_program(text), {}, DEFAULT_BUDGET)
    grounder.ground([parse_term(goal)])
    return grounder.budget.spent


def test_a_ground_goal_has_its_entry_and_an_open_goal_only_its_answers():
    assert grounded("p(1).", "p(2)")[1] == {"p(2)": FALSE}
    assert grounded("p(1). p(2).", "p(X)")[1] == {"p(1)": TRUE, "p(2)": TRUE}
    assert grounded("p(1) :- fail.", "p(X)")[1] == {}


def test_a_rules_choice_stands_apart_from_its_body():
    formula, answers = grounded("0.1::a. 0.2::b. 0.3::c :- a, \\+ b. 0.4::unused.", "c")
    a, not_b, fires = formula.nodes[answers["c"]].children
    assert [formula.nodes[ref] for ref in (a, -not_b, fires)] == [Choice(0, 0), Choice(1, 0), Choice(2, 0)]
    assert [(group.weights, group.conditional) for group in formula.groups] == [
        (Fixed((0.1,)), False),
        (Fixed((0.2,)), False),
        (Fixed((0.3,)), True),
    ]


def test_the_formula_holds_only_what_the_answers_reach_with_children_first():
    formula, _ = grounded("0.1::a. 0.2::b. 0.3::c. q :- a, fail. q :- b, c. q :- \\+ c.", "q")
    assert [str(group.atoms[0]) for group in formula.groups] == ["b", "c"]
    for index, node in enumerate(formula.nodes):
        if isinstance(node, And | Or):
            assert all(TRUE < abs(child) < index for child in node.children)


def test_a_network_gives_one_group_for_each_input_with_its_whole_domain():
    formula, _ = grounded("nn(net, [X], Y, [0, 1, 2])::d(X, Y). q :- d(a, 1), d(b, _), \\+ d(a, 2).", "q")
    assert [group.weights for group in formula.groups] == [
        Predicted("net", (parse_term(name),), True) for name in "ab"
    ]
    assert list(map(str, formula.groups[0].atoms)) == ["d(a, 0)", "d(a, 1)", "d(a, 2)"]


def test_learned_groups_carry_their_keys():
    formula, _ = grounded("t(_, X)::on(X, Y). t(0.3)::a; 0.2::b. q :- on(1, x), on(1, y), a.", "q")
    keyed = Learned((parse_term("1"),))
    assert [group.weights for group in formula.groups] == [keyed, keyed, Learned()]


def test_integers_and_floats_are_different_terms_in_an_index():
    facts = "p(1, int). p(1.0, float). p(X, any). p(f(1), inner). p(f(_), open). p([1], list)."
    assert list(grounded(facts, "p(1, K)")[1]) == ["p(1, int)", "p(1, any)"]
    assert list(grounded(facts, "p(1.0, K)")[1]) == ["p(1.0, float)", "p(1.0, any)"]
    assert list(grounded(facts, "p(f(2), K)")[1]) == ["p(f(2), any)", "p(f(2), open)"]


def chain(size):
    return "0.5::p0.\n" + "".join(f"0.9::p{n + 1} :- p{n}.\n" for n in range(size)), f"p{size}"


def lookups(size):
    facts = "".join(f"e({n % 2}, at(x, {n}), {n + 1}).\n" for n in range(size))
    return facts + "r(X, X). r(X, Z) :- e(_, at(_, X), Y), r(Y, Z).", f"r(0, {size})"


def long_list(size):
    rules = "len([], 0). len([_|T], N) :- len(T, M), N is M + 1."
    return rules + f" q(N) :- numlist(1, {size}, L), append(L, L, W), reverse(W, R), len(R, N).", "q(N)"


def long_body(size):
    return "0.5::p(_). q :- " + ", ".join(f"p({n})" for n in range(size)) + ".", "q"


@pytest.mark.parametrize("family", [chain, lookups, long_list, long_body])
def test_deep_proofs_need_no_recursion_and_linear_work(family):
    assert steps(*family(1200)) == pytest.approx(10 * steps(*family(120)), rel=0.05)


def test_deep_terms_unify_and_sort_without_recursion():
    text = """peano(0, z). peano(N, s(P)) :- N > 0, M is N - 1, peano(M, P).
              other(0, z). other(N, s(P)) :- N > 0, M is N - 1, other(M, P).
              q :- peano(1200, P), other(1200, P2), P = P2, P == P2, sort([P, P2], [_])."""
    assert grounded(text, "q")[1] == {"q": TRUE}
    with pytest.raises(LimitError, match="an answer of peano/2 nests more than 200 deep"):
        grounded(text, "peano(1200, P)")


def test_counting_uncertain_solutions_takes_polynomial_work():
    text = "0.5::c(X) :- between(1, 60, X). n(N) :- findall(x, c(_), L), length(L, N)."
    assert len(grounded(text, "n(N)", budget=100_000)[1]) == 61


def test_disjunctions_in_a_body_do_not_multiply():
    body = ", ".join(f"(a({n}) ; b({n}))" for n in range(60))
    assert len(grounded(f"0.5::a(_). 0.5::b(_). q :- {body}.", "q", budget=10_000)[0].groups) == 120


@pytest.mark.parametrize(
    "text",
    [
        "q :- runaway(0). runaway(X) :- Y is X + 1, runaway(Y).",
        "q :- runaway(_). runaway(z). runaway(s(X)) :- runaway(X).",
        "q :- runaway([]). runaway(L) :- runaway([_|L]).",
        "q :- runaway(_). runaway(X) :- between(1, 1000000000000, X), X < 0.",
        "q :- runaway(_). 0.5::c(X) :- between(1, 50, X). runaway(L) :- findall(X, c(X), L).",
    ],
)
def test_the_budget_names_the_predicate_and_the_flag(text):
    with pytest.raises(LimitError, match=r"more than 20,000 steps, above all in runaway/1.*--max-steps"):
        grounded(text, "q", budget=20_000)
    assert gc.isenabled()


def test_a_budget_below_one_is_refused():
    with pytest.raises(SettingError, match="at least 1"):
        grounded("q.", "q", budget=0)


@pytest.mark.parametrize(
    ("text", "column", "message"),
    [
        ("q :- true, wett. wet.", 12, "wett/0 has no clause(.|\n)*did you mean wet/0"),
        ("q :- p(1, 2). p(1).", 6, "p/2 has no clause(.|\n)*did you mean p/1"),
        ("q :- (fail ; \\+ missing).", 17, "missing/0 has no clause"),
        ("q :- (true -> true ; fail).", 7, "ProbLog has no if-then-else"),
        ("q :- true, !.", 12, "ProbLog has no cut"),
        ("q :- X > 1.", 6, "no value yet"),
        ("q :- X is 1 / 0.", 6, "division by zero in 1 / 0"),
        ("q :- X is foo + 1.", 6, "foo is not a number"),
        ("q :- X is foo(1).", 6, "foo/1 is not an arithmetic function"),
        ("q :- X is sqrt(-1).", 6, "has no value"),
        ("q :- X is (-8) ** 0.5.", 6, "has no value"),
        ("q :- X is inf - inf.", 6, "gives nan"),
        ("q :- X is 1.5 >> 1.", 6, "has no value"),
        ("q :- X is 9 ** (9 ** 9).", 6, "too large"),
        ("q :- X is 1 << (10 ** 12).", 6, "too large"),
        ("q :- X is 10.0 ** 400.", 6, "too large"),
        ("q :- p(2). p(X) :- Y is X * X, p(Y).", 20, "too large"),
        ("q :- p(a). p(X) :- p(f(X, X)).", 20, "a term grew past"),
        ("q :- X = f(X).", 6, "contains itself"),
        ("q :- between(1, a, _).", 6, "between/3 needs an integer, not a"),
        ("q :- length(_, _).", 6, "length/2 needs an integer"),
        ("q :- length(_, 100000000000).", 6, "at most 1,000,000"),
        ("q :- member(a, _).", 6, "member/2 needs a list of known length"),
        ("q :- call(_).", 6, "has no value yet"),
        ("q :- call(3).", 6, "3 is not a goal"),
        ("q :- true, sum_list([a], _).", 12, "a is not a number"),
        ("q :- p(_). 0.5::p(X).", 12, "probabilistic clause for p\\(X1\\) has no value"),
        ("P::q :- P is 3 / 2.", 1, "the probability 1.5 is not between 0 and 1"),
        ("0.7::q; 0.6::r.", 1, "sum to 1.3"),
        ("0.7::q; r.", 1, "needs a probability"),
    ],
)
def test_a_mistake_is_reported_where_it_stands(text, column, message):
    with pytest.raises(ProgramError, match=message) as caught:
        grounded(text, "q")
    (diagnostic,) = caught.value.diagnostics
    assert (diagnostic.file, diagnostic.line, diagnostic.column) == ("test.pl", 1, column)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("q :- seq(_).", "seq/1"),
        ("q :- consult('other.pl').", "consult/1"),
        ("q :- G =.. [use_module, 'code.py'], call(G).", "use_module/1"),
        (":- unknown(fail). q :- set_state(x).", "set_state/1"),
        (":- use_module('code.py'). q.", "use_module"),
        (":- use_module(library(db)). q.", "library\\(db\\)"),
        ("q :- all(x, q, _).", "collects them"),
    ],
)
def test_what_is_left_out_is_refused_by_name_with_the_other_engine(text, name):
    with pytest.raises(UnsupportedError, match=rf"test\.pl:1:\d+: .*{name}(.|\n)*--engine problog"):
        grounded(text, "q")


def test_findall_over_a_cycle_points_to_all():
    text = "e(a, b). e(b, a). r(X, Y) :- e(X, Y). r(X, Z) :- e(X, Y), r(Y, Z). q(L) :- {}(Y, r(a, Y), L)."
    with pytest.raises(UnsupportedError, match=r"r/2 has a proof that needs itself(.|\n)*all_or_none/3"):
        grounded(text.format("findall"), "q(L)")
    assert grounded(text.format("all"), "q(L)")[1] == {"q([b, a])": TRUE}
