"""An export means what the model means, or warns. Real ProbLog is the judge."""

import warnings

import pytest

import neurorules as nr
from neurorules.formats.problog.engines import run_problog
from tests.formats.problog import programs

TABLE = ":- column(x, numeric). :- column(z, numeric). :- target(y, boolean).\n"


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", programs.SEEDS)
def test_random_programs_that_draw_no_warning_get_our_answers(seed):
    check = nr.check_export(nr.parse(programs.silent_program(seed)))
    assert check.passed, str(check)
    assert check.checked > 20


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", programs.SEEDS)
def test_random_rules_over_a_table_that_draw_no_warning_get_our_answers(seed):
    check = nr.check_export(nr.parse(programs.silent_rules(seed)), programs.ROWS)
    assert (check.checked, check.passed) == (6, True), str(check)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("q :- 10 @< 9.", "orders numbers"),
        ("n(10). n(9). q(L) :- findall(N, n(N), All), sort(All, L).", "orders numbers"),
        ("q :- 'b c' @< a.", "quoted atoms"),
        ('q :- atomic("s").', "string is not atomic"),
        ("q :- 1.0e-20 > 0.", "15 decimal places"),
        ("n(1). q :- n('1').", "quoted number"),
        ("a(1). b(X) :- a(X). q(L) :- findall(X, b(X), L).", "another order"),
        ("q(L) :- append([[a], [b]], L).", "may never end"),
        ("1.0e-12::a. evidence(a).", "under 1e-9"),
        ("y :- x(2.0).", "tells 2.0 from 2"),
        (TABLE + "y :- x(X), z(Z), X / Z > 1.", "stops with an error"),
        (TABLE + "y :- x(X), z(Z), S is X + Z, S > 0.3.", "right on a threshold"),
    ],
)
def test_a_difference_draws_a_warning_with_its_place(text, message):
    with pytest.warns(nr.NeurorulesWarning, match=rf"<program>:\d:\d+: warning: .*{message}"):
        nr.to_problog(nr.parse(text))


@pytest.mark.parametrize(
    "text",
    [
        "q(L) :- sort([b, a], L), a @< b.",
        "a(1). b(X) :- a(X). q(N) :- findall(X, b(X), L), length(L, N).",
        TABLE + "y :- x(X), z(Z), Z > 0, X / Z > 2.0, X + Z > 0.3.",
    ],
)
def test_what_problog_reads_as_we_do_draws_none(text):
    with warnings.catch_warnings(action="error"):
        assert nr.parse(text).clauses[-1] in nr.parse(nr.to_problog(nr.parse(text))).clauses


def test_a_date_is_exported_as_its_number_with_a_remark():
    text = nr.to_problog(nr.parse("y :- day(D), D > 2024-01-31."))
    assert text.startswith("% 20240131 is 2024-01-31\ny :- day(D), D > 20240131.\n")


def test_only_the_library_predicates_that_the_program_lacks_are_imported():
    text = nr.to_problog(nr.parse("last(a, b). q(L) :- maplist(reverse, [[a]], L). query(q(_))."))
    assert text.startswith(":- use_module(library(lists), [reverse / 2]).\n:- use_module(library(apply)).\n")


@pytest.mark.slow
def test_a_whole_cell_is_no_float_and_a_nested_contradiction_is_false_in_both():
    with pytest.warns(nr.NeurorulesWarning, match="tells 2.0 from 2"):
        assert nr.check_export(nr.parse(TABLE + "y :- x(X), X == 2.0."), {"x": [2, 2.5]}).passed
    nested = nr.parse(r"0.3::a. 0.7::b. q :- ((\+ b, b), a). query(q).")
    assert run_problog(nr.to_problog(nested)) == dict(nr.query(nested)) == {"q": 0}
