"""AUC, log loss and calibration, held against scikit-learn."""

import numpy as np
import pandas as pd
import pytest

import neurorules as nr
from neurorules.errors import DataError
from tests.cli.running import run, run_json
from tests.report.pages import GRAPH, RULES, TABLE, Page, page_of

# RULES gives the rows of TABLE these probabilities of poisonous.
STATED = np.array([0.91, 0.91, 0.982, 0.91, 0.82, 0.82, 0.1, 0.1, 0.1, 0.1])
POISONOUS = np.array(TABLE["class"]) == "poisonous"


def noisy_table(seed, rows=400):
    """Sweet mushrooms are poisonous too, which RULES does not know."""
    random = np.random.default_rng(seed)
    odor, size = random.choice(["foul", "none", "sweet"], rows), random.integers(0, 10, rows)
    is_poisonous = (odor != "none") ^ (random.random(rows) < 0.1)
    return pd.DataFrame({"odor": odor, "size": size, "class": np.where(is_poisonous, "poisonous", "edible")})


@pytest.mark.slow
def test_the_report_and_predict_give_scikit_learns_figures(tmp_path, monkeypatch):
    from sklearn.metrics import log_loss, roc_auc_score

    monkeypatch.chdir(tmp_path)
    (tmp_path / "rules.nr").write_text(RULES)
    pd.DataFrame(TABLE).to_csv("data.csv", index=False)
    auc, loss = roc_auc_score(POISONOUS, STATED), log_loss(POISONOUS, STATED)
    for command in ("predict", "report -o out.html"):
        figures = run_json(*command.split(), "rules.nr", "data.csv")
        assert (figures["accuracy"], figures["auc"], figures["log_loss"]) == pytest.approx((0.8, auc, loss))
    assert f"AUC {auc:.3f}, log loss {loss:.3f}" in run("predict", "rules.nr", "data.csv").stderr


def test_the_plot_has_a_dot_for_each_tenth_that_holds_rows():
    page = page_of(RULES)
    assert page.lines(".//table[@id='calibration-figures']") == [
        ["0.100", "25%", "4"],
        ["0.820", "50%", "2"],
        ["0.928", "100%", "4"],
    ]
    dots = page.root.findall(".//section[@id='probabilities']//circle")
    assert [(dot.get("cx"), dot.get("cy")) for dot in dots][:2] == [("10.0%", "75.0%"), ("82.0%", "50.0%")]
    (own,) = page.lines(".//table[@id='score-figures']")
    assert own[-1] == f"{(4 * 0.15 + 2 * 0.32 + 4 * 0.072) / 10:.3f}"


def test_rows_with_no_label_count_for_no_score():
    more = pd.concat([pd.DataFrame(TABLE), pd.DataFrame(TABLE).assign(**{"class": None})])
    figures = [nr.make_report(nr.parse(RULES), table).as_dict() for table in (TABLE, more)]
    assert figures[0] | {"rows": 20} == figures[1]


def test_rows_of_one_class_have_no_auc():
    report = nr.make_report(nr.parse(RULES), TABLE | {"class": ["edible"] * 10})
    assert (report.as_dict()["auc"], "AUC" in str(report)) == (None, False)
    assert Page(report.html).lines(".//table[@id='score-figures']")[0][2] == "–"


@pytest.mark.slow
@pytest.mark.parametrize("model", [RULES, GRAPH], ids=["rules", "graph"])
def test_the_tree_has_the_models_size_and_learns_from_the_training_table(model):
    from sklearn.metrics import roc_auc_score
    from sklearn.tree import DecisionTreeClassifier

    train, test = noisy_table(0), noisy_table(1)
    known, new = (pd.get_dummies(each[["odor", "size"]]) for each in (train, test))
    tree = DecisionTreeClassifier(max_leaf_nodes=3, random_state=0).fit(known, train["class"])
    others = nr.make_report(nr.parse(model), test, train=train).as_dict()["yardsticks"]
    assert others["splits"] == 2
    assert others["tree"]["auc"] == pytest.approx(roc_auc_score(test["class"], tree.predict_proba(new)[:, 1]))


@pytest.mark.slow
def test_with_no_training_table_the_yardsticks_never_see_the_rows_they_are_scored_on():
    table = noisy_table(0, 60).assign(size=range(60), **{"class": ["edible", "poisonous"] * 30})
    memorising = RULES + "".join(f"class(poisonous) :- size(S), S =:= {n}.\n" for n in range(1, 60, 2))
    report = nr.make_report(nr.parse(memorising), table)
    assert report.as_dict()["yardsticks"]["tree"]["accuracy"] < 0.6
    assert "cross-validated on 2 columns" in Page(report.html).texts(".//section[@id='probabilities']/p")[0]


@pytest.mark.slow
def test_rules_with_no_directives_read_both_tables_by_one_vocabulary():
    train, test = noisy_table(0), noisy_table(1)
    train.loc[0, "odor"] = "almond"
    rules = nr.parse("class(poisonous) :- odor(foul).")
    assert nr.make_report(rules, test, train=train).as_dict()["yardsticks"]["tree"]["accuracy"] > 0.85


def test_a_training_table_is_no_use_without_labels():
    labelled = pd.DataFrame(TABLE)
    for data, train in (
        (labelled.drop(columns="class"), labelled),
        (labelled, labelled.drop(columns="class")),
    ):
        with pytest.raises(DataError, match=r"no labels|no row has a label"):
            nr.make_report(nr.parse(RULES), data, train=train)
