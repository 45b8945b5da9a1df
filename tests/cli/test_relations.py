import json

import pytest
from click.testing import CliRunner

from neurorules.cli.main import main

FACTS = "parent(ann, bob). parent(bob, cy). parent(bob, '<b>Di</b>'). 0.5::parent(cy, ed).\n"
EXAMPLES = """neg(grandparent(ann, bob)).
pos(grandparent(ann, '<b>Di</b>')).
neg(grandparent(ann, cy)).
pos(grandparent(bob, ed)).
"""
RULES = ":- target(grandparent/2).\n0.9::grandparent(X, Z) :- parent(X, Y), parent(Y, Z).\n"


@pytest.fixture(autouse=True)
def task(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "task").mkdir()
    for name, text in (("task/bk.pl", FACTS), ("task/exs.pl", EXAMPLES), ("rules.nr", RULES)):
        (tmp_path / name).write_text(text)


def run(line, status=0):
    result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return json.loads(result.stdout) if "--json" in line else result.output


def test_predict_answers_each_example_in_order():
    answers = run("predict rules.nr task --json")
    assert answers["predictions"] == [False, True, True, False]
    assert [row[1] for row in answers["probabilities"]] == pytest.approx([0, 0.9, 0.9, 0.45])


def test_explain_gives_the_facts_or_the_goal_that_fails():
    assert run("explain rules.nr task --row 4 --json")["facts"] == ["parent(bob, cy)", "0.5::parent(cy, ed)"]
    assert "parent(ann, bob) holds, but parent(bob, bob) does not" in run("explain rules.nr task --row 1")


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["problog", "deepproblog"])
def test_the_real_engines_agree_on_the_export(engine):
    assert "agrees: over 4 examples" in run(f"export rules.nr --to {engine} --check task -o out.pl")


def test_the_report_shows_each_mistake_with_its_facts_as_text(tmp_path):
    (tmp_path / "task/exs.pl").write_text(EXAMPLES.replace("pos", "neg", 1))
    run("report rules.nr task -o page.html")
    page = (tmp_path / "page.html").read_text()
    assert "From parent(ann, bob), parent(bob, &#39;&lt;b&gt;Di&lt;/b&gt;&#39;)." in page
    assert "<b>Di" not in page


def test_compare_counts_agreement_on_the_examples(tmp_path):
    (tmp_path / "known.nr").write_text("grandparent(X, Z) :- parent(X, Z).")
    result = run("compare rules.nr known.nr --data task --json", status=1)
    assert (result["equivalent"], result["data_agreement"], result["accuracy"]) == (False, 0.25, [0.5, 0.25])


@pytest.mark.slow
def test_learn_writes_a_program_that_predicts(tmp_path):
    (tmp_path / "facts.pl").write_text(
        "".join(f"next({n}, {n + 1}). skip({n}, {n + 2}).\n" for n in range(20)) + "next(20, 21)."
    )
    summary = run("learn facts.pl --target skip/2 --max-body 2 -o out.nr --json")
    assert (summary["rules"], summary["literals"], summary["accuracy"]) == (1, 2, 1)
    assert run("predict out.nr facts.pl --json")["predictions"] == [True] * 20


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("learn task/bk.pl", "name the predicate with --target NAME/ARITY. There are parent/2."),
        ("learn task/bk.pl --target parnet", "Did you mean parent/2?"),
        ("learn task -o task/bk.pl", "bk.pl"),
        ("learn task --method search", "not from images or facts"),
        ("explain rules.nr task --row 1 --fix x", "--fix is for the columns of a table"),
    ],
)
def test_a_wrong_command_is_refused_and_changes_nothing(tmp_path, line, message):
    assert message in run(line, status=2)
    assert (tmp_path / "task/bk.pl").read_text() == FACTS


def test_new_tables_are_matched_by_the_columns_that_the_model_declares(tmp_path):
    (tmp_path / "rules.nr").write_text(f":- relation(parent, [elder, child]).\n{RULES}")
    (tmp_path / "new").mkdir()
    (tmp_path / "new/parent.csv").write_text("Child,note,Elder\nbob,x,ann\ncy,y,bob\n")
    assert run("predict rules.nr new --json")["example"] == ["grandparent(ann, cy)"]
    (tmp_path / "new/parent.csv").write_text("kid,elder\nbob,ann\n")
    assert "there is no column 'child', which the model reads" in run("predict rules.nr new", status=2)
