import math

import pytest

import neurorules as nr
from neurorules.errors import DataError, NeurorulesWarning
from tests.cli.running import run, run_json

PROGRAM = "t(_)::rain.\nt(_)::wet(lawn) :- rain.\n"
FITTED = "0.75::rain.\n0.666667::wet(lawn) :- rain.\n"
EVIDENCE = """evidence(rain, true).
evidence(wet(lawn), true).
---
evidence(rain, true).
evidence(wet(lawn), true).
---
evidence(rain, true).
evidence(wet(lawn), false).
---
evidence(rain, false).
"""
SPELLINGS = {
    "plain": EVIDENCE.encode(),
    "windows": b"\xef\xbb\xbf" + EVIDENCE.replace("\n", "\r\n").encode(),
    "utf-16": EVIDENCE.encode("utf-16"),
    "spare lines": f"------\n% first\n{EVIDENCE.replace('---', '  ---------- next')}---\n---".encode(),
    "one argument": EVIDENCE.replace(", true", "").replace("(rain, false)", "(\\+rain)").encode(),
    "observe": EVIDENCE.replace("evidence(rain, true)", "observe(rain)").encode(),
    "split clauses": EVIDENCE.replace(", ", ",\n  /* seen\n */ ").encode(),
    "none": f"{EVIDENCE}evidence(wet(lawn), none).".encode(),
    "rules": EVIDENCE.replace("evidence(wet(lawn), true).", "evidence(wet(X)) :- at(X). at(lawn).").encode(),
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model.pl").write_text(PROGRAM)
    (tmp_path / "seen.ev").write_text(EVIDENCE)
    return tmp_path


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_of_the_evidence_gives_one_program(folder, spelling):
    (folder / "seen.txt").write_bytes(SPELLINGS[spelling])
    result = run("fit", "model.pl", "seen.txt")
    assert result.stdout == FITTED
    assert "warning" not in result.stderr


def test_the_output_file_and_json_hold_the_program_and_its_likelihood(folder):
    found = run_json("fit", "model.pl", "seen.ev", "seen.ev", "-o", "out.pl")
    assert found["program"] == (folder / "out.pl").read_text() == FITTED
    assert found["log_likelihood"] == pytest.approx(2 * math.log(0.5 * 0.5 * 0.25 * 0.25))
    assert (found["examples"], found["left_out"]) == (8, [])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("evidence(rian, true).", "seen.ev:12:1: error: model.pl has no clause for rian/0"),
        ("evidence(wet(Lawn)).", "has a variable"),
        ("evidence(rain, 1).", "seen.ev:12:1: error: evidence is `true` or `false`"),
        ("evidence(rain", "seen.ev:12:9: error: this `(` is never closed"),
        ("evidence(rain). evidence(rain, false).", "seen.ev:12: this example has rain both true and false"),
    ],
)
def test_a_mistake_in_the_evidence_has_its_place(folder, line, message):
    (folder / "seen.ev").write_text(f"{EVIDENCE}---\n{line}")
    assert message in run("fit", "model.pl", "seen.ev", status=2).stderr


def test_a_fact_in_an_example_is_not_dropped_silently(folder):
    (folder / "seen.ev").write_text(f"{EVIDENCE}wet(lawn).")
    assert "write evidence(wet(lawn))" in run("fit", "model.pl", "seen.ev").stderr


def test_an_input_is_not_overwritten_and_an_empty_file_is_refused(folder):
    assert "also an input" in run("fit", "model.pl", "seen.ev", "-o", "model.pl", status=2).stderr
    (folder / "seen.ev").write_text("")
    assert "no example" in run("fit", "model.pl", "seen.ev", status=2).stderr


def test_a_table_gives_what_the_evidence_file_gives(folder):
    (folder / "seen.csv").write_text("id;Rain;wet(lawn)\n1;yes;1\n2;yes;1\n3;yes;0\n4;no;\n")
    result = run("fit", "model.pl", "seen.csv")
    assert result.stdout == FITTED
    assert "left out 'id'" in result.stderr.replace('"', "'")


def test_a_cell_may_be_the_last_argument():
    program = nr.parse("t(_)::sky(clear); t(_)::sky(grey). t(_, N)::roll(d1, N) :- between(1, 2, N).")
    table = {"sky": ["Clear", "grey", "grey", "grey", None], "roll(d1)": [1, 2, 2, 2, 2]}
    assert str(nr.fit(program, table).program).splitlines() == [
        "0.25::sky(clear); 0.75::sky(grey).",
        "0.2::roll(d1, 1) :- between(1, 2, 1).",
        "0.8::roll(d1, 2) :- between(1, 2, 2).",
    ]
    with pytest.warns(NeurorulesWarning, match=r"no clause concludes .gray"):
        nr.fit(program, {"sky": ["clear", "gray"]})


@pytest.mark.parametrize("declaration", ["", "income(_) :- fail.\n"])
def test_a_column_that_the_program_only_reads_is_an_input(declaration):
    rules = "{}::decision(approve) :- income(I), I > 50.\n{}::decision(approve) :- smoker(no).\n"
    table = {
        "income": [60, 70, 80, 90, 10, 20, 30],
        "smoker": ["yes"] * 4 + ["no", "no", "yes"],
        "decision": ["approve"] * 3 + ["refuse", "approve", "refuse", "refuse"],
    }
    result = nr.fit(nr.parse(declaration + rules.format("t(_)", "t(_)")), table)
    assert str(result.program) == declaration + rules.format(0.75, 0.5)


def test_a_table_about_something_else_is_refused():
    with pytest.raises(DataError, match="no column is named after a predicate"):
        nr.fit(nr.parse(PROGRAM), {"snow": [True]})
    with pytest.raises(DataError, match=r"row 2.*maybe.*neither"):
        nr.fit(nr.parse(PROGRAM), {"rain": ["yes", "maybe"]})


def test_a_stated_encoding_reads_the_program_and_the_evidence(folder):
    (folder / "model.pl").write_bytes("t(_)::town('Łódź'). query(town(_)).".encode("cp1250"))
    (folder / "seen.ev").write_bytes("evidence(town('Łódź')).".encode("cp1250"))
    assert run("fit", "model.pl", "seen.ev", "--encoding", "cp1250").stdout.startswith("1.0::town('Łódź').")
    assert run("query", "model.pl", "--encoding", "cp1250").stdout == "town('Łódź'): 0.5\n"
