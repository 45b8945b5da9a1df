"""Models that spell one value in two ways."""

import pytest

import neurorules as nr

RULES = ":- column(town, {towns}). :- target(y, {classes}). y({said}) :- town(T), member(T, [{town}])."
GRAPH = """:- column(town, ['HULL', 'YORK']). :- target(y, [no, yes]).
argument(old, 1) :- town('YORK'). argument(y(yes), 0.4). supports(old, y(yes), 3)."""
PLAIN = nr.parse(RULES.format(towns="[hull, york]", classes="[no, yes]", said="yes", town="york"))


@pytest.mark.parametrize(("town", "equivalent"), [("'York'", True), ("'Hull'", False)])
def test_two_models_may_declare_a_value_or_a_class_in_another_letter_case(town, equivalent):
    other = nr.parse(RULES.format(towns="['York', 'Hull']", classes="['No', 'Yes']", said="'Yes'", town=town))
    assert nr.compare(PLAIN, other).equivalent is nr.compare(other, PLAIN).equivalent is equivalent
    assert nr.compare(PLAIN, other, {"town": ["YORK", "hull"]}).equivalent is equivalent


def test_so_may_a_graph():
    assert nr.compare(PLAIN, nr.parse(GRAPH)).equivalent


def test_spellings_that_one_model_tells_apart_stay_apart():
    other = nr.parse(
        RULES.format(towns="[hull, york, 'York']", classes="[no, yes]", said="yes", town="'York'")
    )
    assert nr.compare(PLAIN, other).equivalent is False


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("directive", ["", ":- column(town, ['HULL', 'YORK']). :- target(y, boolean)."])
def test_known_rules_find_the_tables_spelling(directive):
    known = nr.parse(f"{directive} y :- town(T), member(T, ['YORK']).")
    fitted = nr.RuleClassifier(known=known).fit({"town": ["York", "Hull"] * 10}, [1, 0] * 10)
    assert [str(goal) for goal in fitted.program_.clauses[0].body] == ["town(T)", "member(T, ['York'])"]
