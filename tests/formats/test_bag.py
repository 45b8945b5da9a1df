import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from neurorules import load, parse
from neurorules.argumentation.solver import query_graph
from neurorules.errors import NeurorulesWarning, ProgramError, UnsupportedError
from neurorules.formats.bag import parse_bag, to_bag
from tests.argumentation.graphs import DIAMOND, LOAN

PLAIN = "arg(Buy, 0.5).\narg(1, 0.8).\narg(b, 0.25).\natt(1, Buy).\nsup(b, Buy).\n"


def written(graph):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        return to_bag(graph), " ".join(str(warning.message) for warning in caught)


def test_a_plain_file_comes_back_unchanged_and_without_a_warning():
    graph = parse_bag(PLAIN)
    assert graph == parse(
        "argument('Buy', 0.5). argument(1, 0.8). argument(b, 0.25). "
        "attacks(1, 'Buy', 1). supports(b, 'Buy', 1)."
    )
    assert written(graph) == (PLAIN, "")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_people_type_it_reads_like_a_clean_one(tmp_path, encoding):
    text = (
        "% shares\r\natt(1,Buy)\r\n\r\n  arg( Buy , .5 ) arg(1, 8e-1). // both\r\n"
        "ARG(b,0.25)\r\nsup(b,Buy,1) # last"
    )
    (tmp_path / "stock.BAG").write_bytes(text.encode(encoding))
    assert load(tmp_path / "stock.BAG") == parse_bag(PLAIN)


def test_a_repeated_statement_counts_once():
    with pytest.warns(NeurorulesWarning, match=r"x\.bag:6:1: warning: .*counts once \(2 repeats"):
        assert parse_bag(PLAIN + "att(1, Buy).\narg(b, 0.25)", "x.bag") == parse_bag(PLAIN)
    with pytest.raises(ProgramError, match="given twice, first on line 4"):
        parse_bag(PLAIN + "att(1, Buy, 2).")


def test_weights_are_kept_with_a_warning_that_the_usual_reader_drops_them():
    with pytest.warns(NeurorulesWarning, match="Uncertainpy.*ignores edge weights, and 4"):
        text = to_bag(parse(DIAMOND))
    assert parse_bag(text) == parse(DIAMOND)


def test_a_joint_edge_from_leaves_becomes_an_argument_with_the_same_effect():
    graph = parse(DIAMOND + "attacks([a, b], y, 2).")
    text, said = written(graph)
    assert "no joint edges" in said
    assert query_graph(parse_bag(text)).strengths["y"] == pytest.approx(query_graph(graph).strengths["y"])


def test_a_joint_edge_from_an_inner_argument_is_refused():
    with pytest.raises(UnsupportedError, match="h, a source of one"):
        to_bag(parse(DIAMOND + "attacks([a, h], y, 2)."))


@pytest.mark.parametrize(
    ("text", "loss"),
    [
        (LOAN, "cannot read a table"),
        (LOAN, "loan(grant) is written as loan_grant"),
        (":- semantics(euler). argument(a, 0.5).", "does not record the semantics"),
        ("argument(a, 1).", "exactly 0 or 1"),
    ],
)
def test_each_loss_is_reported(text, loss):
    assert loss in written(parse(text))[1]


def test_names_that_the_format_would_merge_or_break_stay_apart():
    graph = parse(
        "argument('a b', 0.1). argument(a_b, 0.2). argument('x)\\narg(z, 1', 0.3). argument('%', 0.4)."
    )
    assert [each.base for each in parse_bag(written(graph)[0]).arguments] == [0.1, 0.2, 0.3, 0.4]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("att(a, b)", "unknown argument b"),
        ("arg(a, 0.1)", "declared twice"),
        ("arg(b, 2)", "base score of b is 2.0, outside"),
        ("arg(b, nan)", "nan is not a number"),
        ("arg(b, 0,5)", "neither an argument nor an edge"),
        ("arg(b, 0.5", "neither an argument nor an edge"),
        ("att(a, a, -1)", "not above 0"),
    ],
)
def test_a_fault_is_named_with_its_line(line, message):
    with pytest.raises(ProgramError, match=rf"x\.bag:2:1: error: .*{message}"):
        parse_bag(f"arg(a, 0.5)\n{line}", "x.bag")


PIECES = [
    "arg",
    "att",
    "sup",
    "(",
    ")",
    ",",
    ".",
    "\n",
    " ",
    "a",
    "B",
    "0.5",
    "1",
    "1e999",
    "-1",
    "%",
    "'",
    "\\",
]
FIELDS = st.lists(
    st.sampled_from(["a", "B", "7", "0.5", "1", "-0.0", "1e308", "1e-320"]) | st.text(max_size=2), max_size=4
)
LINES = st.builds(lambda kind, fields: f"{kind}({','.join(fields)})\n", st.sampled_from(PIECES[:3]), FIELDS)


@pytest.mark.slow
@settings(max_examples=150)
@given(st.lists(LINES, max_size=3) | st.lists(st.sampled_from(PIECES) | st.text(max_size=3)))
def test_any_text_is_refused_in_our_own_words_or_read_as_a_graph_that_prints(pieces):
    try:
        graph = parse_bag("arg(a, 0.5) arg(B, 1)\n" + "".join(pieces))
    except ProgramError as error:
        said = str(error)
    else:
        said = "<bag>:"
        assert parse(str(graph)) == graph
        assert len(parse_bag(written(graph)[0]).edges) == len(graph.edges)
    assert said.startswith("<bag>:")
