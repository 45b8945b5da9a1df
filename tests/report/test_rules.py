import itertools
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import confusion_matrix

import neurorules as nr
from neurorules.models import tables
from neurorules.operations.predict import explain
from neurorules.report.scores import telling_mistakes
from neurorules.tabular.counterfactual import find_change
from neurorules.words import percent
from tests.report.pages import HEAD, RULES, TABLE, Page, page_of


def test_rules_stand_in_words_and_as_problog_with_support_and_precision():
    page = page_of(RULES)
    assert page.sentences == [
        "If size is above 5, then class is poisonous.",
        "If odor is foul, then class is poisonous.",
        "Where no rule fires, class may still be poisonous.",
        "Otherwise, class is edible.",
    ]
    assert page.texts(".//td[@class='words']/pre")[0] == "0.8::class(poisonous) :- size(S), S > 5."
    assert page.rules == [(3, "2 of 3"), (4, "4 of 4"), (4, "1 of 4"), (4, "3 of 4")]


def test_no_sentence_runs_into_the_next():
    about = " ".join(page_of(RULES).texts(".//p[@class='about']"))
    assert re.findall(r"\w\.[A-Z]", about) == []


def test_the_matrix_has_a_line_for_each_label_with_recall_and_precision():
    assert page_of(RULES).matrix == [
        ["edible", "3", "1", "75%", "75%"],
        ["poisonous", "1", "5", "83.33%", "83.33%"],
    ]


def test_the_curve_takes_the_most_useful_rule_first():
    assert page_of(RULES).curve == [("0", "40%", ""), ("1", "80%", "2"), ("2", "80%", "1")]


def test_each_mistake_has_its_smallest_change():
    assert page_of(RULES).changes == {
        "Row 6": "It would be edible with size: 9 → 5",
        "Row 10": f"It would be poisonous with {explained(10)}",
    }


def explained(row):
    ((name, new),) = explain(nr.parse(RULES), TABLE, row=row).change.cells.items()
    return f"{name}: {TABLE[name][row - 1]} → {new}"


def test_a_proof_that_meets_its_limit_is_not_tried_on_more_rows(monkeypatch):
    tries = []

    def give_up(*arguments, prove):
        tries.append(prove)
        return find_change(*arguments, prove=False)[0], False

    monkeypatch.setattr(tables, "find_change", give_up)
    assert page_of(RULES).changes["Row 6"].startswith("It would be edible with size: 9 → 5")
    assert tries == [True, False]


def test_a_model_that_nothing_sways_says_so():
    page = page_of(HEAD + "class(poisonous).")
    assert page.sentences == ["In every row, class is poisonous.", "Otherwise, class is edible."]
    assert set(page.changes.values()) == {"No change of cells alters the answer."}


@pytest.mark.parametrize("labels", [{}, {"class": [None] * 10}], ids=["no column", "an empty column"])
def test_without_labels_the_page_has_support_and_predictions_only(labels):
    page = page_of(RULES, {"odor": TABLE["odor"], "size": TABLE["size"]} | labels)
    assert page.sections == ["rules", "predictions", "program"]
    assert page.rules == [(3, None), (4, None), (4, None), (4, None)]
    assert page.lines(".//section[@id='predictions']/table") == [
        ["edible", "4", "40%"],
        ["poisonous", "6", "60%"],
    ]


def test_rows_with_no_label_count_for_support_and_for_no_score():
    page = page_of(RULES, TABLE | {"class": [None, None, *TABLE["class"][2:]]})
    assert page.rules[1] == (4, "2 of 2")
    assert "6 of 8 rows" in page.texts(".//dd")
    assert "Left out of every score: 2 rows" in page.texts(".//section[@id='confusion']/p")[0]


def test_a_program_with_no_directives_borrows_the_tables_columns():
    page = page_of("smelly :- odor(foul).\nclass(poisonous) :- smelly.")
    assert page.sentences == [
        "If smelly holds, then class is poisonous.",
        "Otherwise, class is edible.",
        "If odor is foul, then smelly holds.",
    ]
    assert page.rules == [(4, "4 of 4")]


def test_rules_for_the_false_class_are_scored_as_rules():
    program = ":- column(a, boolean). :- target(y, boolean). 0.9::not_y :- a. y :- \\+ not_y."
    page = page_of(program, {"a": [1, 1, 1, 0], "y": [0, 0, 1, 1]})
    assert page.sentences == ["If a is 1, then y is 0.", "Otherwise, y is 1."]
    assert page.rules == [(3, "2 of 3"), (1, "1 of 1")]
    assert page.curve == [("0", "50%", ""), ("1", "75%", "1")]


def test_a_negated_column_is_not_taken_for_the_false_class():
    page = page_of(
        ":- column(a, boolean). :- target(y, boolean). y :- \\+ a. a :- fail.", {"a": [1, 0], "y": [0, 1]}
    )
    assert page.sentences == ["If a is 0, then y is 1.", "Otherwise, y is 0."]


def test_a_default_behind_a_chain_of_classes_is_a_fallback():
    program = """:- column(c, [p, q, r]). :- target(y, [p, q, r]).
        y(p) :- c(p).  y(q) :- c(q), \\+ before(q).  y(r) :- \\+ before(r).
        before(q) :- y(p).  before(r) :- before(q) ; y(q)."""
    page = page_of(program, {"c": list("ppqr"), "y": list("ppqr")})
    assert page.sentences[2] == "Otherwise, y is r."
    assert [point[:2] for point in page.curve] == [("0", "25%"), ("1", "75%"), ("2", "100%")]


def test_a_clause_that_concludes_several_classes_is_one_line():
    head = ":- column(c, [p, q]). :- target(y, [p, q]).\n"
    table = {"c": list("ppq"), "y": list("pqq")}
    assert page_of(head + "y(X) :- c(X).", table).rules == [(3, "2 of 3")]
    assert page_of(head + "0.8::y(q); 0.2::y(p) :- c(q).", table).rules == [(1, "1 of 1")]


def test_a_known_program_is_compared_by_meaning():
    page = page_of(RULES, known=nr.parse("class(poisonous) :- odor(foul)."))
    section = ".//section[@id='comparison']"
    assert page.texts(f"{section}/div//p")[0].startswith("Not equivalent")
    assert page.lines(f"{section}/table")[0] == ["Row 5 odor = none size = 8", "poisonous", "edible"]
    assert page.texts(f"{section}//summary") == ["Only in the first (1)", "Shared rules (1)"]


BODIES = st.lists(st.sampled_from(["a", "\\+ a", "b", "\\+ b", "c", "\\+ c"]), min_size=1, max_size=2)


@pytest.mark.slow
@settings(max_examples=25)
@given(
    st.lists(st.tuples(st.sampled_from("pq"), BODIES), min_size=1, max_size=4),
    st.lists(st.sampled_from("pqr"), min_size=8, max_size=8),
)
def test_every_figure_is_what_counting_by_hand_gives(drawn, labels):
    head = ":- column(a, boolean). :- column(b, boolean). :- column(c, boolean). :- target(y, [p, q, r]).\n"
    clauses = [f"y({label}) :- {', '.join(body)}." for label, body in drawn]
    default = "y(p) :- fail. y(q) :- fail. y(r) :- \\+ y(p), \\+ y(q)."
    rows = [dict(zip("abc", cells, strict=True)) for cells in itertools.product((0, 1), repeat=3)]
    page = page_of(
        head + "\n".join([*clauses, default]), [row | {"y": y} for row, y in zip(rows, labels, strict=True)]
    )

    def fires(body, row):
        return all(row[test[-1]] == (len(test) == 1) for test in body)

    def predicted(kept):
        return [min((y for y, body in kept if fires(body, row)), default="r") for row in rows]

    for (y, body), shown in zip(drawn, page.rules, strict=False):
        hit = [label for row, label in zip(rows, labels, strict=True) if fires(body, row)]
        assert shown == (len(hit), f"{hit.count(y)} of {len(hit)}" if hit else None)
    matrix = confusion_matrix(labels, predicted(drawn), labels=list("pqr"))
    assert [list(map(int, line[1:4])) for line in page.matrix] == matrix.tolist()
    kept = []
    for size, accuracy, added in page.curve:
        kept += [drawn[int(added) - 1]] if added else []
        assert (int(size), accuracy) == (len(kept), percent(np.mean(np.array(predicted(kept)) == labels)))
    assert len(kept) == len(drawn)


def test_mistakes_are_taken_from_every_kind_of_confusion_the_commonest_first():
    labels, predictions = np.array([0] * 40 + [1, 2, -1]), np.array([1] * 40 + [0, 2, 0])
    chosen = telling_mistakes(predictions, np.linspace(1, 0.5, 43), labels)
    assert chosen[:2] == [0, 40]
    assert len(set(chosen)) == 12
    assert chosen[-1] == 39


@pytest.mark.slow
def test_many_rows_rules_and_classes_make_a_small_page():
    classes = [f"k{k}" for k in range(30)]
    clauses = [f"y(k{k % 30}) :- n(N), N > {k - 0.5}, N < {k + 0.5}." for k in range(60)]
    numbers = np.arange(30_000) % 61
    table = {"n": numbers, "y": np.array(classes)[numbers % 60 % 30 + (numbers == 60)]}
    report = nr.make_report(
        nr.parse(f":- column(n, numeric). :- target(y, [{', '.join(classes)}]).\n" + "\n".join(clauses)),
        table,
    )
    page = Page(report.html)
    assert len(report.html) < 200_000
    assert (len(page.rules), len(page.matrix), len(page.changes)) == (60, 24, 12)
    assert len(page.curve) <= 16
    assert page.curve[-1][:2] == ("60", percent(np.mean(numbers != 60)))


def test_weak_rules_are_worded_as_chances_and_outvote_the_default_together():
    weak = "0.4::class(poisonous) :- odor(foul).\n0.4::class(poisonous) :- size(S), S > 5.\n"
    page = Page(nr.make_report(nr.parse(HEAD + weak + "class(edible) :- \\+ class(poisonous)."), TABLE).html)
    assert page.texts(".//tr[@id='rule-1']//p") == ["If odor is foul, then class may be poisonous."]
    assert page.texts(".//td[@class='support']") == ["4", "3", "9"]
