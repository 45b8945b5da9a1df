import pytest

from neurorules import compare, parse, predict
from neurorules.argumentation.matching import Match
from neurorules.errors import DataError
from tests.argumentation.graphs import APPLICANTS, DIAMOND, FUZZY_LOAN, LOAN

RULES = "loan(grant) :- age(Age), Age > 30, \\+ job('no job')."


def assert_refuted(first, second):
    result = compare(first, second)
    assert result.equivalent is False
    assert result.counterexamples
    for example in result.counterexamples:
        answers = [predict(side, [dict(example.input)]).predictions[0] for side in (first, second)]
        assert answers == [example.first, example.second]
        assert example.first != example.second


def test_a_graph_is_proved_equal_to_the_rules_that_decide_like_it():
    assert compare(parse(LOAN), parse(RULES)).equivalent is True
    assert compare(parse(RULES), parse(LOAN), APPLICANTS).equivalent is True


def test_other_weights_that_alter_no_decision_are_equivalent_and_listed():
    result = compare(parse(LOAN), parse(LOAN.replace("loan(grant), 3.0", "loan(grant), 5.0")))
    assert result.equivalent is True
    assert Match("idle (job('no job')) -> loan(grant)", -3, -5) in result.structure.edges


def test_a_moved_threshold_is_refuted_by_a_row_and_shown_as_other_edges():
    first, second = parse(LOAN), parse(LOAN.replace("Age > 30", "Age >= 30"))
    assert_refuted(first, second)
    edges = compare(first, second).structure.edges
    assert [sum(match.second is None for match in edges), sum(match.first is None for match in edges)] == [
        2,
        2,
    ]


def test_names_and_order_do_not_matter_to_fuzzy_graphs():
    lines = FUZZY_LOAN.replace("older", "mature").replace("settled", "h").splitlines()
    assert compare(parse(FUZZY_LOAN), parse("\n".join(reversed(lines)))).equivalent is True


@pytest.mark.parametrize("weight", ["1.5", "1.000001"])
def test_a_fuzzy_boundary_that_moves_however_little_is_refuted(weight):
    second = FUZZY_LOAN.replace("older, loan(grant), 1.0", f"older, loan(grant), {weight}")
    assert_refuted(parse(FUZZY_LOAN), parse(second))


@pytest.mark.slow
def test_a_fuzzy_input_too_weak_to_decide_anything_is_proved_harmless():
    weak = LOAN + "argument(young, falling(age, 20, 60)). supports(young, loan(grant), 0.1)."
    assert compare(parse(weak), parse(LOAN)).equivalent is True
    assert compare(parse(RULES), parse(weak)).equivalent is True


def test_equal_fuzzy_boundaries_in_other_forms_are_undecided_and_never_called_equal():
    start = ":- column(x, numeric). :- target(y, boolean). argument(y, 0.5). "
    rising = parse(
        start + "argument(a, rising(x, 0, 3)). argument(b, 1). supports(a, y, 7). attacks(b, y, 2)."
    )
    falling = parse(
        start + "argument(a, falling(x, 0, 3)). argument(b, 1). attacks(a, y, 7). supports(b, y, 5)."
    )
    result = compare(rising, falling)
    assert result.equivalent is None
    assert str(result).startswith("Undecided")


def test_real_rows_that_differ_are_counted():
    result = compare(parse(LOAN), parse(FUZZY_LOAN), APPLICANTS)
    ours, theirs = (predict(parse(text), APPLICANTS).predictions for text in (LOAN, FUZZY_LOAN))
    assert result.data.differing == sum(a != b for a, b in zip(ours, theirs, strict=True)) > 0


def test_graphs_with_no_table_are_compared_by_strengths_and_edges():
    assert compare(parse(DIAMOND), parse(DIAMOND)).equivalent is True
    result = compare(parse(DIAMOND), parse(DIAMOND.replace("attacks(h, y, 3)", "supports(h, y, 3)")))
    assert (result.equivalent, result.agreement) == (False, 0.75)
    assert [example.input for example in result.counterexamples] == [{"argument": "y"}]
    assert {"name": "h -> y", "first": -3, "second": 3} in result.as_dict()["edges"]


def test_a_graph_with_no_table_has_no_decisions_to_set_beside_rules():
    with pytest.raises(DataError, match="no decisions to compare"):
        compare(parse(DIAMOND), parse(RULES))
