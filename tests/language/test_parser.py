import pytest

from neurorules.errors import ProgramError
from neurorules.language.parser import parse_program, parse_term
from neurorules.language.syntax import Learnable, Neural, Number, Struct, Variable


def test_deepproblogs_annotations_are_typed():
    digit, coin = parse_program("nn(net, [X], Y, [0, 1]) :: digit(X, Y).  t(0.4)::coin.").clauses
    assert digit.heads[0].probability == Neural(
        "net", (Variable("X"),), Variable("Y"), (Number(0), Number(1))
    )
    assert coin.heads[0].probability == Learnable(Number(0.4))


def test_synonyms_give_one_tree():
    assert parse_program("'a' <- not b, not(c), d('it''s').") == parse_program(
        r"a :- \+ b, \+ c, d('it\'s')."
    )


def test_a_full_stop_after_a_number_ends_the_clause():
    first, second = parse_program("a :- X = 1.\nb.").clauses
    assert first.body == (Struct("=", (Variable("X"), Number(1))),)
    assert second.heads[0].atom == Struct("b")


def test_a_byte_order_mark_and_windows_line_ends_change_nothing():
    assert str(parse_program("\ufeff% note\r\na.\r\nb :- a.\r\n")) == "% note\na.\nb :- a.\n"


@pytest.mark.parametrize(
    ("text", "place", "advice"),
    [
        ("a :- b\nc.", (1, 7), "full stop"),
        ("a.\nb", (2, 2), "full stop"),
        ("a.\nb(c, d.", (2, 2), "add `)`"),
        ("a :- b).", (1, 7), "no open bracket"),
        ("a :- X<-1.", (1, 7), "put a space"),
        ("a :- X <= 1.", (1, 8), "`=<`"),
        ("a :- X is 2*Y^2.", (1, 14), "`**`"),
        ("a :- X != 1.", (1, 8), "`\\=`"),
        ("a :- b and c.", (1, 8), "`,`"),
        ("a('x).", (1, 3), "quote"),
        ("a(‘x’).", (1, 3), "straight quotes"),
        ("a (b).", (1, 3), "remove the space"),
        ("a(b c).", (1, 5), "quote a value"),
        ("a :- b,.", (1, 8), "expected an atom"),
        ("a. /* b", (1, 4), "*/"),
        ("Wet :- rain.", (1, 1), "lower-case"),
        ("a, b :- c.", (1, 1), ":-"),
        ("nn(net, X)::a.", (1, 1), "nn(network, [Input])"),
    ],
)
def test_a_syntax_error_has_its_place_and_advice(text, place, advice):
    with pytest.raises(ProgramError) as raised:
        parse_program(text, "rules.nr")
    (diagnostic,) = raised.value.diagnostics
    assert (diagnostic.line, diagnostic.column) == place
    assert advice in diagnostic.suggestion
    header, excerpt, caret, _ = str(diagnostic).split("\n")
    assert header.startswith(f"rules.nr:{place[0]}:{place[1]}: error")
    assert excerpt.strip() == text.split("\n")[place[0] - 1]
    assert caret.index("^") == 3 + place[1]


@pytest.mark.parametrize("number", ["1e999", "9" * 5000])
def test_a_number_that_cannot_be_held_is_refused(number):
    with pytest.raises(ProgramError, match="too large"):
        parse_program(f"a({number}).")


def test_deep_nesting_is_refused_but_long_bodies_and_lists_are_not():
    with pytest.raises(ProgramError, match="nest more than 200"):
        parse_program("a(" * 1500 + "b" + ")" * 1500 + ".")
    for text in (
        "a :- " + ", ".join(["b"] * 1500),
        f"a([{', '.join(['b'] * 1500)}])",
        "a(" * 190 + "b" + ")" * 190,
    ):
        program = parse_program(text + ".")
        assert parse_program(str(program)) == program


def test_a_term_is_one_term():
    assert parse_term("path(a, X).") == parse_term("path(a,X)")
    for text in ("", "a. b"):
        with pytest.raises(ProgramError):
            parse_term(text)
