import pytest
from hypothesis import given
from hypothesis import strategies as st
from problog.engine import DefaultEngine

from neurorules.errors import ProgramError
from neurorules.language.builtins import BUILTINS
from neurorules.language.directives import vocabulary_directives
from neurorules.language.naming import is_reserved, predicate_names
from neurorules.language.notation import is_plain
from neurorules.language.parser import parse_program
from neurorules.language.program import Program
from neurorules.language.vocabulary import Column, Kind, Vocabulary
from tests.language.trees import texts


def test_we_know_every_built_in_of_problog():
    assert {f"{name}/{arity}" for name, arity in BUILTINS} >= set(DefaultEngine().get_builtins())


def test_plain_names_stay_and_others_are_normalised():
    names = [
        "Capital Gain",
        "capital_gain",
        "capital-gain",
        "true",
        "query",
        "length",
        "Größe",
        "2nd",
        "sepalWidth",
    ]
    assert predicate_names(names) == [
        "capital_gain_2", "capital_gain", "capital_gain_3", "true_", "query_", "length", "große",
        "column_2nd", "sepalWidth",
    ]  # fmt: skip


@given(st.lists(texts | st.sampled_from(["true", "True", "true_", "nl", "a", "A", "a_2"]), max_size=8))
def test_any_names_become_distinct_plain_atoms(names):
    predicates = predicate_names(names, taken=["a"])
    assert len({*predicates, "a"}) == len(names) + 1
    assert all(is_plain(name) and not is_reserved(name) for name in predicates)


@pytest.mark.slow
@given(texts, st.lists(texts | st.integers() | st.just(0.5), min_size=2, unique=True), st.booleans())
def test_a_vocabulary_survives_as_directives(name, values, optional):
    columns = (
        Column(name, "a", Kind.CATEGORICAL, tuple(values), optional),
        Column("b", "b", Kind.BOOLEAN, tuple(values[:2])),
        Column("When", "when", Kind.NUMERIC, date=True),
    )
    vocabulary = Vocabulary(columns, Column(name, "y", Kind.CATEGORICAL, tuple(values)))
    assert parse_program(str(Program(vocabulary_directives(vocabulary)))).vocabulary == vocabulary


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (":- column(a).", "does not declare a column"),
        (":- column(a, text).", "not a kind of column"),
        (":- column(a, [x, x]).", "listed twice"),
        (":- column(a, [f(x)]).", "an atom or a number"),
        (":- column(a, boolean). :- column(a, numeric).", "declared twice"),
        (":- column(true, boolean).", "built into ProbLog"),
        (":- column(a, numeric, [labels(x, y)]).", "not an option"),
        (":- target(y, numeric).", "at least two classes"),
        (":- target(y, boolean). :- target(z, boolean).", "one target"),
    ],
)
def test_a_faulty_directive_is_refused(text, message):
    with pytest.raises(ProgramError, match=message):
        _ = parse_program(text).vocabulary
