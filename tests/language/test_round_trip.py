import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from problog.logic import Constant, Var
from problog.program import PrologString

from neurorules.errors import ProgramError
from neurorules.language.notation import quote, spell, unquote
from neurorules.language.parser import parse_program, parse_term
from neurorules.language.syntax import ListTerm, Number, String, Struct, Variable
from tests.language import trees

pytestmark = pytest.mark.filterwarnings("ignore:The use of")


@pytest.mark.slow
@given(trees.programs)
@settings(max_examples=80)
def test_a_random_program_prints_and_parses_back(program):
    assert parse_program(str(program)) == program


@given(st.text() | trees.texts, st.sampled_from("'\""))
def test_any_text_survives_quoting(text, mark):
    assert unquote(quote(text, mark)) == text


def test_problogs_own_programs_parse_and_print_back(problog_tests_folder):
    paths = sorted(problog_tests_folder.glob("*.pl"))
    assert paths
    for path in paths:
        program = parse_program(path.read_text(), path.name)
        assert parse_program(str(program)) == program, path.name


def shape_of_ours(term):
    match term:
        case Variable(name):
            return name
        case Number(value):
            return round(value, 15)
        case String(text):
            return quote(text, '"')
        case ListTerm(items, tail):
            shape = ("[]",) if tail is None else shape_of_ours(tail)
            for item in reversed(items):
                shape = (".", shape_of_ours(item), shape)
            return shape
    name = term.name if (term.name, len(term.args)) == ("\\", 1) else spell(term.name).strip("'")
    return (name, *map(shape_of_ours, term.args))


def shape_of_problogs(term):
    if isinstance(term, Var | Constant):
        return term.functor
    return (term.functor.strip("'").replace("not", "\\+", len(term.args)), *map(shape_of_problogs, term.args))


def as_problog_reads(text):
    (fact,) = PrologString(f"f(({text})).\n" if text[0] != "f" else f"{text}.\n")
    return shape_of_problogs(fact.args[0])


@pytest.mark.slow
@given(trees.terms)
@example(Struct("\\", (Variable("X"), Variable("X"))))
@settings(max_examples=150)
def test_problog_reads_what_we_print_as_the_same_tree(term):
    assert as_problog_reads(str(Struct("f", (term,)))) == shape_of_ours(term)


@pytest.mark.parametrize(
    "text",
    [
        "2*X**2", "a^b*c", "1-2-3", "-2**2", "- 1", "-(1)", "X- -1", "1+2*3 mod 4", "a:b:c", ".5+1e3+0x1F",
        "a,b;c,d", "not a,b", "\\+ \\+ a", "\\+X>1", "[a,b|[c|T]]", "X is -Y+1", "[is,mod,not]", "g(<,a)",
    ],
)  # fmt: skip
def test_we_read_operators_and_numbers_as_problog_does(text):
    assert shape_of_ours(parse_term(text)) == as_problog_reads(text)


@given(
    st.lists(st.sampled_from([*"()[]|,;.'\"\\%X1a \n-", ":-", "::", "\\+", "/*", "*/", "nn(", "t(", "1e999"]))
)
@settings(max_examples=200)
def test_any_text_gives_a_program_or_a_placed_error(pieces):
    try:
        program = parse_program("".join(pieces))
    except ProgramError as error:
        (diagnostic,) = error.diagnostics
        program = None
    assert diagnostic.line >= 1 if program is None else parse_program(str(program)) == program
