from itertools import product

import numpy as np
import pytest

from neurorules import explain, parse, predict
from neurorules.errors import SettingError
from neurorules.tabular import boxes
from tests.argumentation.graphs import APPLICANTS, FUZZY_LOAN, LOAN

OWNER = [{"age": 35, "job": "chef", "owner": 1}]


def without(text, *parts):
    return parse("\n".join(line for line in text.splitlines() if not line.startswith(parts)))


def test_an_edge_contributes_what_the_answer_loses_without_it():
    result = explain(parse(FUZZY_LOAN), OWNER, row=1)
    assert result.prediction == "grant"
    for share in result.edges:
        left = predict(without(FUZZY_LOAN, share.edge), OWNER).probabilities[0, 1]
        assert share.contribution == pytest.approx(result.probability - left)
    forces = {share.edge: share.force for share in result.edges}
    assert forces["supports([older, owner], settled, 4.0)."] == pytest.approx(3.0)
    assert "attacks(idle, loan(grant), 3.0)." not in result.rules


def test_an_argument_contributes_through_all_of_its_edges():
    result = explain(parse(LOAN), OWNER, row=1)
    left = predict(without(LOAN, "supports([older", "supports(older"), OWNER).probabilities[0, 1]
    older = next(share for share in result.arguments if share.argument == "older")
    assert (older.strength, older.contribution) == (1, pytest.approx(result.probability - left))


@pytest.mark.parametrize("text", [LOAN, FUZZY_LOAN], ids=["crisp", "fuzzy"])
@pytest.mark.parametrize("fixed", [(), ("job",), ("job", "age")])
def test_the_change_flips_the_answer_with_as_few_columns_as_enumeration_finds(text, fixed):
    graph = parse(text)
    options = {"age": [*range(15, 46), 38.5], "job": ["clerk", "chef", "no job"], "owner": [0, 1]}
    for number, row in list(enumerate(APPLICANTS, 1))[::5]:
        result = explain(graph, APPLICANTS, row=number, fixed=fixed)
        choices = [[row[name], *([] if name in fixed else options[name])] for name in row]
        others = [dict(zip(row, cells, strict=True)) for cells in product(*choices)]
        flipped = np.array(predict(graph, others).predictions) != result.prediction
        sizes = [sum(other[name] != row[name] for name in row) for other in np.array(others)[flipped]]
        assert result.proved
        assert min(sizes, default=None) == (result.change and len(result.change.cells))
        if result.change:
            assert predict(graph, [row | result.change.cells]).predictions == [result.change.prediction]
            assert result.change.prediction != result.prediction


def test_a_number_moves_no_further_than_it_must():
    graph = parse(
        ":- column(x, numeric). :- target(y, boolean). argument(big, rising(x, 0, 10)). "
        "argument(y, 0.1). supports(big, y, 5)."
    )
    # The answer turns at 10 * log(9) / 5 = 4.394.
    assert explain(graph, {"x": [1.0, 2.5]}, row=1).change.cells == {"x": 4.4}
    assert explain(graph, {"x": [9, 2]}, row=1).change.cells == {"x": 4}


def test_a_change_is_found_between_the_corners_of_a_fuzzy_input():
    graph = parse(
        ":- column(x, numeric). :- target(y, boolean). argument(big, rising(x, 0, 10)). "
        "argument(small, falling(x, 0, 10)). argument(y, 0.1). supports([big, small], y, 12)."
    )
    assert explain(graph, {"x": [0, 20]}, row=1).change.cells == {"x": 3}


def voters(count, extra=""):
    columns = "".join(f":- column(x{n}, boolean). argument(x{n}, 1) :- x{n}. " for n in range(count))
    return parse(f"{columns} :- target(y, boolean). argument(y, 0.01). {extra}"), {
        f"x{n}": [0] for n in range(count)
    }


def test_a_change_that_only_pays_once_it_is_complete_is_found():
    small = " ".join(f"supports(x{n}, y, {0.9 + n / 1000})." for n in range(3, 30))
    result = explain(*voters(30, f"supports([x0, x1, x2], y, 9). {small}"), row=1)
    assert (result.change.cells, result.proved) == ({"x0": 1, "x1": 1, "x2": 1}, True)


def test_a_change_too_large_to_prove_smallest_is_given_and_marked(monkeypatch):
    monkeypatch.setattr(boxes, "MOST_BOXES", 1000)
    result = explain(*voters(30, " ".join(f"supports(x{n}, y, 0.5)." for n in range(30))), row=1)
    assert (len(result.change.cells), result.change.prediction, result.proved) == (10, 1, False)
    assert "not proved" in str(result)


def test_a_condition_across_columns_gets_a_change_too():
    graph = parse(
        ":- column(a, numeric). :- column(b, numeric). :- target(y, boolean). "
        "argument(more, 1) :- a(A), b(B), A > B. argument(y, 0.1). supports(more, y, 5)."
    )
    ((name, cell),) = explain(graph, {"a": [1], "b": [5]}, row=1, fixed="b").change.cells.items()
    assert (name, cell > 5) == ("a", True)


@pytest.mark.filterwarnings("ignore::neurorules.errors.NeurorulesWarning")
def test_a_row_with_an_unseen_category_is_explained():
    result = explain(parse(FUZZY_LOAN), [{"age": 50, "job": "pilot", "owner": 1}], row=1, fixed=["age"])
    assert (result.prediction, result.change.cells) == ("grant", {"job": "no job"})


@pytest.mark.parametrize("row", [0, -1, 2])
def test_a_row_outside_the_table_is_refused(row):
    with pytest.raises(SettingError, match=f"there is no row {row}: .* has 1 row"):
        explain(parse(LOAN), OWNER, row=row)


def test_a_misspelt_fixed_column_is_refused():
    with pytest.raises(SettingError, match="Did you mean age"):
        explain(parse(FUZZY_LOAN), OWNER, row=1, fixed="agee")
