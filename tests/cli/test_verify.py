from pathlib import Path

import pytest

from tests.argumentation.graphs import LOAN
from tests.cli.running import run, run_json


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("loan.nr").write_text(LOAN)
    Path("rows.csv").write_text("AGE;Job;owner\n20;clerk;0\n45;chef;1\n")


def test_a_proof_exits_with_0():
    answer = run_json("verify", "loan.nr", "--never", "loan(grant), job('no job')")
    assert (answer["holds"], answer["counterexample"]) == (True, None)
    assert run("verify", "loan.nr", "--increasing", "age", "--class", "grant").output.startswith("Proved")


def test_a_counterexample_exits_with_1():
    answer = run_json("verify", "loan.nr", "--never", "loan(grant)", "--data", "rows.csv", status=1)
    assert (answer["holds"], answer["breaking_rows"]) == (False, 1)
    assert answer["counterexample"] == {"age": 45, "job": "chef", "owner": 1}
    answer = run_json("verify", "loan.nr", "--decreasing", "age", "--class", "grant", status=1)
    assert [row["age"] for row in answer["counterexample"]] == [30, 31]


def test_a_second_property_is_refused_and_not_skipped():
    assert "give it once" in run("verify", "loan.nr", "--never", "owner", "--never", "fail", status=2).output
