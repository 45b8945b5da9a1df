import subprocess
import sys
from pathlib import Path

import pytest

from neurorules import load, parse, predict
from neurorules.formats.tables import as_table, write_table
from tests.argumentation.graphs import APPLICANTS, DIAMOND, FUZZY_LOAN, LOAN
from tests.cli import running

LEARN = "learn loans.csv --target loan --method arguments --generations 2"


def run(command, status=0):
    return running.run(*command.split(), status=status)


def answer(command, status=0):
    return running.run_json(*command.split(), status=status)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    labels = predict(parse(LOAN), APPLICANTS).predictions
    write_table(
        "loans.csv", as_table([row | {"loan": y} for row, y in zip(APPLICANTS, labels, strict=True)] * 3)
    )
    for name, text in {"loan.nr": LOAN, "fuzzy.nr": FUZZY_LOAN, "diamond.nr": DIAMOND}.items():
        Path(name).write_text(text)


@pytest.mark.slow
def test_a_learned_graph_predicts_from_its_text_and_problog_agrees():
    summary = answer(f"{LEARN} --max-edges 3 --test loans.csv -o graph.nr")
    assert (summary["edges"], summary["accuracy"]) == (load("graph.nr").edge_count, 1)
    assert summary["edges"] <= 3
    assert (
        answer("predict graph.nr loans.csv")["predictions"]
        == answer("predict loan.nr loans.csv")["predictions"]
    )
    check = answer("export graph.nr --to problog --check loans.csv")
    assert (check["checked"], check["max_difference"]) == (126, pytest.approx(0, abs=1e-9))


def test_with_no_output_file_standard_output_is_the_program():
    assert parse(run(LEARN).stdout).edge_count > 0


def test_limits_that_leave_no_graph_write_nothing():
    assert "--max-edges" in run(f"{LEARN} --max-edges 0 -o graph.nr", 2).stderr
    assert not Path("graph.nr").exists()


def test_query_gives_strengths_also_through_a_bag_file():
    assert "Uncertainpy" in run("export diamond.nr --to bag -o diamond.bag").stderr
    for name in ("diamond.nr", "diamond.bag"):
        assert answer(f"query {name}")["strengths"]["y"] == pytest.approx(0.226444937899, abs=1e-12)


def test_explain_gives_a_graphs_edges_and_a_change_that_respects_fixed_columns():
    result = answer("explain loan.nr loans.csv --row 38 --fix age")
    assert (result["prediction"], result["counterfactual"]) == ("grant", {"job": "no job"})
    assert "supports(older, loan(grant), 1.0)." in result["rules"]
    assert "job: clerk -> no job" in run("explain fuzzy.nr loans.csv --row 38 --fix age").stdout
    assert answer("explain loan.nr loans.csv --row 38 --fix age --fix job")["counterfactual"] is None


def test_explain_gives_the_rules_that_fired():
    Path("rules.nr").write_text("loan(grant) :- owner.")
    result = answer("explain rules.nr loans.csv --row 2 --fix job")
    assert (result["prediction"], result["rules"], result["counterfactual"]) == (
        "grant",
        ["loan(grant) :- owner."],
        {"owner": 0},
    )


def test_explain_refuses_a_row_that_is_not_there():
    assert "loans.csv has 126 rows" in run("explain loan.nr loans.csv --row 127", 2).stderr


def test_compare_exits_with_one_where_graphs_differ():
    assert answer("compare fuzzy.nr fuzzy.nr")["equivalent"] is True
    assert answer("compare loan.nr fuzzy.nr --data loans.csv", 1)["counterexamples"]


@pytest.mark.slow
def test_graphs_are_learned_and_explained_without_torch():
    script = (
        "import sys; from neurorules.cli.main import main\n"
        f"for line in ['{LEARN} -o g.nr', 'explain g.nr loans.csv --row 1']:\n"
        "    main(line.split(), standalone_mode=False)\n"
        "assert 'torch' not in sys.modules"
    )
    assert (
        "Prediction: refuse"
        in subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    )


def test_a_bag_file_takes_its_semantics_from_a_flag():
    Path("g.bag").write_text("arg(a, 0.5)\narg(b, 0.8)\natt(b, a)\n")
    assert answer("query g.bag --semantics DF-QuAD")["strengths"]["a"] == pytest.approx(0.1)
    assert "semantics(euler)" in str(load("g.bag", semantics="euler"))
    assert "under the euler semantics" in answer("export g.bag --semantics euler")["text"]
    assert "choose one of mlp" in run("query g.bag --semantics eulr", status=2).output
