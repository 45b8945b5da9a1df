import pytest

import neurorules as nr
from tests.cli.running import run, run_json
from tests.report.pages import Page

RULES = """:- target(kin/2).
kin(X, Y) :- friend(X, Y).
kin(X, Y) :- parent(X, Y).
"""
FACTS = "parent(a, b). parent(b, c). parent(c, d). friend(a, e). friend(b, e).\n"
KIN = ["kin(a, b)", "kin(b, c)", "kin(c, d)", "kin(a, e)", "kin(d, e)"]


@pytest.fixture(autouse=True)
def task(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "task").mkdir()
    examples = [*(f"pos({atom})." for atom in KIN), "neg(kin(b, e)).", "neg(kin(e, a)).", "neg(kin(e, b))."]
    files = {"task/bk.pl": FACTS, "task/exs.pl": "\n".join(examples), "rules.nr": RULES}
    for name, text in (files | {"closed.pl": FACTS + ". ".join(KIN) + "."}).items():
        (tmp_path / name).write_text(text)


def test_a_rule_shows_its_examples_and_a_mistake_its_atom():
    page = Page(nr.make_report("rules.nr", "task").html)
    assert page.texts(".//tr[@id='rule-1']//figure") == ["kin(a, e)", "kin(b, e) ✗"]
    assert sorted(page.texts(".//article/h3")) == ["Example 5: kin(d, e)", "Example 6: kin(b, e)"]
    assert page.lines(".//table[@id='size-figures']") == [
        ["0", "37.5%", ""],
        ["1", "75%", "2"],
        ["2", "75%", "1"],
    ]


def test_examples_that_the_rules_chose_get_no_auc():
    assert run_json("predict", "rules.nr", "task")["auc"] == pytest.approx(11 / 15)
    for command in (["predict"], ["report", "-o", "page.html"]):
        figures = run_json(*command, "rules.nr", "closed.pl")
        assert (figures["accuracy"], figures["auc"]) == (pytest.approx(4 / 6), None)
    assert "no negative examples" in run("predict", "rules.nr", "closed.pl").stderr


@pytest.mark.parametrize("command", [["minimise"], ["verify", "--never", "kin(a, a)"]])
def test_work_for_tables_says_that_these_are_rules_over_facts(command):
    assert "has rules over facts" in run(*command, "rules.nr", status=2).stderr


def test_a_table_is_not_read_as_facts(tmp_path):
    (tmp_path / "rows.csv").write_text("a,b\n1,2\n")
    assert "need a folder or a file of facts" in run("predict", "rules.nr", "rows.csv", status=2).stderr
