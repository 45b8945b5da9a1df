import subprocess
import sys
from itertools import product

import numpy as np
import pytest

from neurorules.errors import EngineError, LimitError, SettingError
from neurorules.formats.problog import engines
from neurorules.formats.problog.engines import run_problog, run_problog_cases

ENDLESS = "n(0). n(X) :- n(Y), X is Y + 1. query(n(_))."


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0.5::a. b :- a. query(b).", {"b": 0.5}),
        ("0.5::a. 0.5::b. c :- a. c :- b. evidence(c). query(a).", {"a": 2 / 3}),
        ("0.2::c(x); 0.3::c(y). query(c(_)).", {"c(x)": 0.2, "c(y)": 0.3}),
        ("a.", {}),
        pytest.param("0.5::a. 0.5::a. query(a).", {"a": 0.75}, id="two facts combine by noisy-or"),
        pytest.param("p :- fail. q :- \\+ p. query(q).", {"q": 1}, id="fail declares a predicate"),
        pytest.param(r"v('it\'s'). query(v(_)).", {r"v('it\'s')": 1}, id="escapes are not decoded"),
        pytest.param("v('a'). q :- v(a). query(q).", {"q": 0}, id="quotes make another atom"),
        pytest.param("0.5::a. evidence(a, 1). query(a).", {"a": 0.5}, id="evidence of 1 is ignored"),
        pytest.param("v(X, Y) :- X is 4/2, Y is -7//2. query(v(_, _)).", {"v(2.0,-4)": 1}, id="arithmetic"),
        pytest.param("q :- X is 0.1 + 0.2, X =:= 0.3. query(q).", {"q": 1}, id="numbers are rounded"),
        pytest.param("\ufeffv('Zürich'). query(v(_)).", {"v('Zürich')": 1}, id="byte-order mark"),
        pytest.param("a :- writeln('{}'), nl. query(a).", {"a": 1}, id="printing does no harm"),
        pytest.param(
            ":- use_module(library(lists)). :- use_module(library(apply)). 0.5::p(1). p(2). "
            "q :- findall(X, p(X), Xs), sum_list(Xs, 3), maplist(integer, Xs). query(q).",
            {"q": 0.5},
            id="harmless libraries",
        ),
    ],
)
def test_a_programs_own_queries_are_answered(text, expected):
    assert run_problog(text) == pytest.approx(expected, abs=1e-14)


def test_tiny_probabilities_are_not_rounded_to_zero():
    text = r"1e-10::a. 1e-20::b :- true. 0.99999999999::c. both :- a, b. query(a). query(both). query(\+c)."
    assert run_problog(text) == pytest.approx({"a": 1e-10, "both": 1e-30, r"\+c": 1e-11}, rel=1e-6, abs=0)
    assert run_problog("1e-30::a. 0.25::b. c :- a, b. evidence(a). query(c).") == pytest.approx({"c": 0.25})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "a.\nb :- a, c.\nquery(b).",
            r"rules.pl:2:9: ProbLog reports UnknownClause: .*'c/0'\n.*b :- a, c.\n +\^",
        ),
        ("a.\nv('it''s').", "rules.pl:2:.*ParseError"),
        ("length(a, 1).", "Can not overwrite built-in 'length/2'"),
        ("0.5::a; 0.5000001::b. query(a). query(b).", "Sum of annotated disjunction"),
        ("1.5::a. query(a).", "Not a valid value"),
        ("0.5::a. evidence(a). evidence(a, false). query(a).", "Inconsistent evidence"),
        ("0.1::a; 0.2::b; 0.7::c. d :- \\+a, \\+b, \\+c. evidence(d). query(a).", "Inconsistent evidence"),
        (r"p :- p. q :- r. q :- \+p. r :- q. query(r).", "NegativeCycle"),
        ("a :- trace. query(a).", "trace/0 is not allowed"),
    ],
)
def test_a_refusal_gives_problogs_reason_and_the_place(text, message):
    with pytest.raises(EngineError, match=message):
        run_problog(text, name="rules.pl")


@pytest.mark.parametrize(
    "text",
    [
        ":- use_module('{script}').",
        "a :- use_module('{script}'). query(a).",
        "a :- G =.. [use_module, '{script}', []], call(G). query(a).",
        "a :- subquery(use_module('{script}'), _). query(a).",
        ":- use_module(library('{script}')).",
        ":- consult('{facts}').",
        ":- ['{facts}'].",
        ":- use_module(library(db)).",
    ],
)
def test_a_program_can_neither_run_python_nor_read_files(text, tmp_path):
    (tmp_path / "script.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    (tmp_path / "facts.pl").write_text("fact.")
    with pytest.raises(EngineError, match="may not read files or run Python"):
        run_problog(text.format(script=tmp_path / "script.py", facts=tmp_path / "facts.pl"))
    assert not (tmp_path / "ran").exists()


def test_endless_grounding_ends_at_the_time_out_and_leaves_nothing_behind(monkeypatch, tmp_path):
    children, spawn = [], engines._spawn
    monkeypatch.setattr(engines, "_spawn", lambda at: children.append(spawn(at)) or children[0])
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with pytest.raises(LimitError, match=r"no answer within 0\.3 s"):
        run_problog(ENDLESS, timeout=0.3)
    assert children[0].returncode is not None
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_a_program_cannot_take_more_memory_than_the_cap():
    with pytest.raises(LimitError, match="more than 300 MB"):
        run_problog("a :- X is 1 << 4000000000, X > 0. query(a).", memory_mb=300)


def test_a_crash_is_an_error_of_ours(monkeypatch, tmp_path):
    (tmp_path / "child.py").write_text("import os; print('{}', flush=True); os._exit(1)")
    monkeypatch.setattr(engines, "_CHILD", tmp_path / "child.py")
    with pytest.raises(EngineError, match="ProbLog crashed"):
        run_problog("a.")


def test_limits_must_be_positive():
    with pytest.raises(SettingError):
        run_problog("a.", timeout=0)


@pytest.mark.slow
def test_problog_never_enters_the_callers_process():
    script = (
        "import sys; from neurorules.formats.problog.engines import run_problog;"
        "print(run_problog('a. query(a).'), 'problog' in sys.modules)"
    )
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert output.strip() == "{'a': 1.0} False"


def test_each_case_is_answered_with_its_own_facts_alone():
    text = r"""age(_) :- fail. smoker :- fail. town(_) :- fail.
        0.9::y :- age(A), A > 30.  0.5::y :- smoker, \+ town('New York').  0.1::y.
        n :- \+ y.  query(age(_))."""
    rows = list(product([None, -1.5, 30, 31], [0, 1], [0, 1])) * 2
    cases = [[f"age({a})"] * (a is not None) + ["smoker"] * s + ["town('New York')"] * t for a, s, t in rows]
    no = np.array([0.9 * (0.1 if a == 31 else 1) * (0.5 if s and not t else 1) for a, s, t in rows])
    assert run_problog_cases(text, ["y", "n"], cases) == pytest.approx(np.stack([1 - no, no], 1), abs=1e-14)


def test_cases_that_differ_only_in_a_probability_or_in_evidence_are_told_apart():
    cases = [["0.25::a"], ["0.2500001::a"], ["0.25::a", "evidence(b)"], ["0.25::a", "evidence(b, false)"]]
    answers = run_problog_cases("0.5::b. c :- a, b.", ["c"], cases)
    assert answers[:, 0] == pytest.approx([0.125, 0.12500005, 0.25, 0], abs=1e-14)


def test_what_one_case_asserts_is_gone_in_the_next():
    text = ":- use_module(library(assert)). go :- fail. seen :- fail. q :- go, assertz(seen). q :- seen."
    assert run_problog_cases(text, ["q"], [["go"], []]).tolist() == [[1], [0]]


def test_no_cases_give_no_rows():
    assert run_problog_cases("a.", ["a"], []).shape == (0, 1)


@pytest.mark.slow
def test_an_error_names_the_row():
    with pytest.raises(EngineError, match="UnknownClause on row 3"):
        run_problog_cases("y :- a.", ["y"], [["a"], ["a"], []])
    with pytest.raises(EngineError, match=r"on row 1: cannot read v\("):
        run_problog_cases("y.", ["y"], [["v("]])
    with pytest.raises(EngineError, match="has a variable"):
        run_problog_cases("y(1).", ["y(X)"], [[]])
