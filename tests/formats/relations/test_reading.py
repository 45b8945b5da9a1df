import pytest
from hypothesis import given
from hypothesis import strategies as st

import neurorules as nr
from neurorules.errors import DataError, NeurorulesError, NeurorulesWarning
from neurorules.formats.relations import read_task
from neurorules.formats.relations.prolog import read_facts
from neurorules.language.source import Source
from neurorules.language.syntax import Signature
from neurorules.relational.bias import Bias
from neurorules.relational.facts import Constants

EXAMPLES = "pos(f(a)).\nneg(f(b)).\n"
NAMES = ["a", "mod", "is", "é", "'a'", "'A b'", "'a,b'", "'it''s'", r"'x\'y'", "''", "'1'", "'%'", "'a. b'"]
OTHERS = ["1", "007", "-3", "1.50", "1.0", "-0.0", "2.5e3", '"s. t"', "[a,b]", "f(x)"]
arguments = st.sampled_from(NAMES + OTHERS)
gaps = st.sampled_from([" ", "\n", "\r\n", " % it's p(a).\n", " /* p(b). */ ", "\n\n\t"])


def written(folder, **files):
    for name, text in files.items():
        (folder / name.replace("_", ".")).write_text(text)
    return folder


def stated(facts):
    return sorted(map(str, facts.clauses_for(facts.predicates)))


@given(
    st.lists(st.tuples(st.sampled_from("pq"), st.lists(arguments, min_size=1, max_size=3), gaps), max_size=5)
)
def test_facts_are_read_as_the_parser_reads_them(facts):
    text = "".join(f"{name}({', '.join(args)}).{gap}" for name, args, gap in facts)
    assert stated(read_facts(Source("bk.pl", text), Constants())) == sorted(map(str, nr.parse(text).clauses))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_task_is_read_as_windows_saves_it(tmp_path, encoding):
    (tmp_path / "BK.PL").write_text(":- dynamic p/1.\np('Zoë').\np(b).", encoding, newline="\r\n")
    (tmp_path / "exs.pl").write_text("% examples\nneg(f(b)).\npos( f('Zoë') ).", encoding, newline="\r\n")
    examples, _ = read_task(tmp_path, None)
    assert stated(examples.facts) == ["p('Zoë').", "p(b)."]
    assert [(str(examples.atom(n)), examples.labels[n]) for n in (0, 1)] == [
        ("f(b)", False),
        ("f('Zoë')", True),
    ]


def test_a_bias_gives_its_declarations_and_one_warning_for_the_rest(tmp_path):
    bias = """max_vars(5). max_body(3).enable_recursion.
    %* body_pred(old, 1). *%
    head_pred(f, 1). body_pred(p,2). % a comment
    type(f, (thing,)). type(p, (thing, size)). direction(p, (in, out)).
    :- clause(C), #count{V : var_type(C, V, thing)} != 1.
    max_clauses(4).
    """
    with pytest.warns(NeurorulesWarning, match="skipped 2 statements, at line 5, 6") as caught:
        _, read = read_task(written(tmp_path, bk_pl="p(a, 1).", exs_pl=EXAMPLES, bias_pl=bias), None)
    f, p = Signature("f", 1), Signature("p", 2)
    types = {f: ("thing",), p: ("thing", "size")}
    assert read == Bias(
        head=f, body=(p,), types=types, inputs={p: {0}}, max_vars=5, max_body=3, recursion=True
    )
    assert len(caught) == 1


def test_the_targets_own_facts_are_the_examples_and_leave_the_background(tmp_path):
    examples, _ = read_task(written(tmp_path, all_pl="p(a). f(a). 0.9::f(c). 0::f(b).") / "all.pl", "F/1")
    assert [(str(examples.atom(n)), examples.labels[n]) for n in range(3)] == [
        ("f(a)", True),
        ("f(c)", True),
        ("f(b)", False),
    ]
    assert (stated(examples.facts), examples.closed) == (["p(a)."], False)


def test_a_folder_of_tables_has_one_relation_in_each(tmp_path):
    tables = {
        "Lives In_csv": "person;town\nAnn;New York\nBob;\n",
        "size_csv": "town,people,code\nNew York,8.5,007\nYork,,12\n",
        "likes_csv": "person,town,probability\nAnn,York,0.25\nBob,York,1\n",
        "happy_csv": "person,label\nAnn,yes\nBob,no\n",
    }
    examples, _ = read_task(written(tmp_path, **tables), "happy")
    assert stated(examples.facts) == [
        "0.25::likes('Ann', 'York').",
        "likes('Bob', 'York').",
        "lives_in('Ann', 'New York').",
        "size('New York', 8.5, '007').",
        "size('York', missing, 12).",
    ]
    assert examples.labels.tolist() == [True, False]


def test_a_trailing_separator_is_no_argument_and_text_among_numbers_is_named(tmp_path):
    rows = "".join(f"b{n},{n},\n" for n in range(9))
    with pytest.warns(NeurorulesWarning, match="line 11, column 'kg': '#DIV/0!' is text among numbers"):
        examples, _ = read_task(written(tmp_path, weight_csv=f"box,kg,\n{rows}b9,#DIV/0!,\n"), "weight")
    assert examples.target == ("weight", 2)


def test_tables_with_no_header_do_not_lose_their_first_fact(tmp_path):
    with pytest.raises(DataError, match=r"parent\.csv: the header ann, bob looks like a fact.*--no-header"):
        read_task(written(tmp_path, parent_csv="ann,bob\nbob,cy\nann,di\n"), "parent")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"bk_pl": "p(a).\n\np(b)\np(c).\n"}, r"bk\.pl:[34]:\d"),
        ({"bk_pl": "p(a).\np(Ann).\n"}, r"bk\.pl:2:3.*Ann starts with a capital"),
        ({"bk_pl": "p(a).\n1.5::p(b).\n"}, r"bk\.pl:2:1"),
        ({"bk_pl": "p(a).\nf(X) :- p(X).\n"}, r"(?s)bk\.pl:2:1.*a rule for the target f/1.*--known"),
        ({"exs_pl": "pos(f(a)).\nf(b).\n"}, r"exs\.pl:2:1.*not an example"),
        ({"exs_pl": "pos(f(a)).\npos(f(Bob)).\n"}, r"exs\.pl:2:1.*not an example"),
        ({"exs_pl": "pos(f(a)).\nneg(g(a)).\n"}, r"exs\.pl:2:5.*an example of g/1, but the target is f/1"),
        ({"exs_pl": "% none\n"}, r"exs\.pl: there is no example"),
        ({"bias_pl": "head_pred(f, 1).\nmax_vars(many).\n"}, r"bias\.pl:2:1.*max_vars cannot be read"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_line(tmp_path, files, message):
    with pytest.raises(NeurorulesError, match=message):
        read_task(written(tmp_path, **{"bk_pl": "p(a).", "exs_pl": EXAMPLES, **files}), None)


def test_evidence_is_not_dropped_in_silence(tmp_path):
    with pytest.warns(NeurorulesWarning, match="evidence is left out"):
        read_task(written(tmp_path, bk_pl="0.5::wet. p(a).\nevidence(wet).", exs_pl=EXAMPLES), None)
