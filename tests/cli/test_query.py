import subprocess
import sys
from pathlib import Path

import pytest

import neurorules as nr
from tests.cli.running import run, run_json

EXAMPLES = Path(__file__).parents[2] / "examples" / "inference"
GRAPH = ":- semantics(dfquad). argument(a, 0.8). argument(h, 0.5). attacks(a, h, 1.0)."


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (path := tmp_path / "model.pl").write_text(text, encoding="utf-8")
        return path

    return save


def test_the_alarm_network_gives_the_textbook_posterior():
    assert run("query", EXAMPLES / "alarm.pl").stdout.splitlines()[0].startswith("burglary:   0.28417")


@pytest.mark.slow
@pytest.mark.parametrize("arguments", [["alarm.pl"], ["roads.pl"], ["roads.pl", "-q", "link(ford, X)"]])
def test_both_engines_give_the_same_answers(arguments):
    command = ["query", EXAMPLES / arguments[0], *arguments[1:]]
    ours = run_json(*command)["probabilities"]
    assert len(ours) > 1
    assert run_json(*command, "--engine", "problog")["probabilities"] == pytest.approx(ours, abs=1e-12)


def test_problog_answers_what_our_engine_refuses(saved):
    path = saved("0.3::a. high :- seq(N), N > 0. query(high).")
    assert "--engine problog" in run("query", path, status=2).stderr
    assert run_json("query", path, "--engine", "problog")["probabilities"] == {"high": 1}


def test_explain_adds_the_picks():
    content = run_json("query", EXAMPLES / "roads.pl", "-q", "reaches(home, harbour)", "--explain")
    picks = content["explanations"]["reaches(home,harbour)"]["picks"]
    assert [pick["literal"] for pick in picks if pick["decisive"]] == [
        "road(home,bridge)",
        "road(bridge,market)",
        "road(market,harbour)",
    ]


def test_an_impossible_answer_is_valid_json(saved):
    content = run_json("query", saved("a :- fail. query(a)."))
    assert (content["probabilities"], content["log_probabilities"]) == ({"a": 0}, {"a": None})


@pytest.mark.parametrize("engine", ["neurorules", "problog"])
def test_an_argument_graph_gives_its_strengths(saved, engine):
    strengths = run_json("query", saved(GRAPH), "--engine", engine)["strengths"]
    assert strengths == pytest.approx({"a": 0.8, "h": 0.1})


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        ("p(X) :- Y is X + 1, p(Y). query(p(0)).", ["--max-steps", 100], "above all in p/1"),
        ("0.5::a. evidence(a). evidence(a, false). query(a).", [], "contradictory evidence"),
        ("a.", ["-q", "3"], "a query is an atom"),
        ("a. query(a).", ["--explain", "--engine", "problog"], "explanations come from our own engine"),
        (GRAPH, ["--explain"], "not for argument graphs"),
    ],
)
def test_a_refusal_is_one_message_with_status_2(saved, text, flags, message):
    result = run("query", saved(text), *flags, status=2)
    assert message in result.stderr
    assert (result.stdout, result.stderr.count("error")) == ("", 1)


def test_a_program_that_asks_nothing_says_so(saved):
    assert "asks nothing" in run("query", saved("0.5::a.")).stderr


def test_python_takes_queries_as_text_and_refuses_what_is_no_model():
    assert nr.query(nr.parse("0.5::a. b :- a."), "b") == {"b": 0.5}
    with pytest.raises(TypeError, match=r"neurorules\.load"):
        nr.query(3)


@pytest.mark.slow
def test_query_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "neurorules", "query", EXAMPLES / "alarm.pl"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "click" in loaded
    assert not loaded & {"torch", "sklearn", "pandas", "problog", "scipy", "pysat", "rich"}


def test_estimates_come_with_intervals():
    found = run_json("query", EXAMPLES / "alarm.pl", "--approximate")
    low, high = found["intervals"]["burglary"]
    assert low < found["probabilities"]["burglary"] < high < low + 0.01
    assert found["probabilities"]["burglary"] == pytest.approx(0.28417, abs=0.01)
    assert "add --approximate" in run("query", EXAMPLES / "alarm.pl", "--seed", "1", status=2).stderr


def test_several_files_are_one_program(saved, tmp_path):
    (tmp_path / "asked.pl").write_text("b :- a.\nquery(b).\n")
    assert run("query", saved("0.25::a."), tmp_path / "asked.pl").stdout == "b: 0.25\n"


@pytest.mark.parametrize(
    ("more", "named"),
    [
        ("query(ok).", "no facts for income, smoker,"),
        ("smoker. query(ok).", "no facts for income,"),
        ("income(_) :- fail. evidence(\\+ ok). query(coin).", "no facts for income, smoker,"),
        ("income(9). query(ok).", None),
        ("query(coin).", None),
    ],
)
def test_a_column_with_no_facts_is_not_false_silently(saved, more, named):
    text = """:- column(income, numeric). :- column(smoker, boolean). :- column(age, numeric).
        :- target(ok, boolean). ok :- income(I), I > 5, \\+ smoker. 0.5::coin. """
    warning = run("query", saved(text + more)).stderr
    assert named in warning and "verify" in warning if named else warning == ""
