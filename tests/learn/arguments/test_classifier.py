from collections import Counter
from itertools import pairwise, product

import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from neurorules import ArgumentClassifier, compare, parse, predict
from neurorules.errors import SettingError
from neurorules.learn.arguments import learn
from neurorules.learn.arguments.inputs import round_between

RANDOM = np.random.default_rng(0)
BITS = pd.DataFrame(RANDOM.integers(2, size=(400, 20))).add_prefix("x")
XOR = pd.Series(BITS.x3 ^ BITS.x11, name="y")
NUMBERS = pd.DataFrame(RANDOM.random((1200, 4)).round(3) * 100, columns=list("abcd"))
TANGLE = np.digitize(
    np.sin(NUMBERS.a / 12) + (NUMBERS.b > 50) * NUMBERS.c / 50 + (NUMBERS.d - 50) ** 2 / 2500, [0.3, 1.3]
)


pytestmark = pytest.mark.filterwarnings("ignore:.*alone gives the class")


def fit(X, y, **settings):
    return ArgumentClassifier(**{"random_state": 0, "generations": 4} | settings).fit(X, y)


@pytest.mark.parametrize(
    "settings", [{"max_depth": 1}, {"max_joint": 1}], ids=["joint edges", "hidden arguments"]
)
def test_an_exclusive_or_among_noise_is_learned_exactly(settings):
    graph = fit(BITS, XOR, **settings).graph_
    assert compare(graph, parse("y :- x3, \\+ x11. y :- \\+ x3, x11.")).equivalent is True
    assert graph.edge_count <= 6


def test_an_exclusive_or_of_thresholds_is_learned_with_two_joint_edges():
    labels = (NUMBERS.a > 47) ^ (NUMBERS.b > 55)
    model = fit(NUMBERS, labels)
    assert (model.score(NUMBERS, labels), model.graph_.edge_count) == (1, 4)


def test_with_neither_joint_edges_nor_depth_an_exclusive_or_is_out_of_reach():
    assert fit(BITS, XOR, max_depth=1, max_joint=1).score(BITS, XOR) < 0.8


@pytest.mark.slow
def test_the_first_monks_problem_is_learned_from_a_third_of_its_rows():
    robots = pd.DataFrame(product("abc", "abc", "ab", "abc", "abcd", "ab")).add_prefix("a")
    labels, some = (
        (robots.a0 == robots.a1) | (robots.a4 == "a"),
        np.random.default_rng(1).permutation(432)[:144],
    )
    assert fit(robots.iloc[some], labels.iloc[some], generations=30).score(robots, labels) == 1


@pytest.mark.parametrize(
    "limits",
    [
        {"max_edges": 3},
        {"max_edges": 9, "max_depth": 1, "max_joint": 2, "max_out_degree": 1},
        {"max_edges": 14, "max_depth": 2, "max_joint": 1, "max_width": 1},
        {"max_edges": 14, "max_depth": 3, "max_joint": 1, "max_width": 2, "max_out_degree": 2},
    ],
)
@pytest.mark.slow
def test_every_graph_of_the_front_honours_the_limits(limits):
    model = fit(NUMBERS, TANGLE, sparsity=0, generations=2, population_size=12, **limits)
    for graph in (point.graph for point in model.front_):
        classes = {name for name in graph.index if str(name).startswith("y(")}
        out_degrees = Counter(name for edge in graph.edges for name in edge.sources)
        assert graph.edge_count <= model.max_edges
        assert len(graph.layers) - 1 <= model.max_depth
        assert all(len(set(layer) - classes) <= model.max_width for layer in graph.layers[1:])
        assert all(len(edge.sources) <= model.max_joint for edge in graph.edges)
        assert all(degree <= (model.max_out_degree or degree) for degree in out_degrees.values())


@pytest.mark.slow
def test_the_front_rises_and_each_printed_graph_has_its_stated_accuracy_and_the_papers_score():
    model = fit(NUMBERS, TANGLE, max_edges=10, sparsity=0.2)
    assert all(a.edges < b.edges and a.accuracy < b.accuracy for a, b in pairwise(model.front_))
    full = 4 * 3 * 12 + 12 * 3
    for point in model.front_:
        accuracy = np.mean(predict(parse(str(point.graph)), NUMBERS).predictions == TANGLE)
        assert (point.accuracy, point.score) == pytest.approx(
            (accuracy, 0.8 * accuracy + 0.2 * (full - point.edges) / full)
        )
    assert model.graph_ == max(model.front_, key=lambda point: point.score).graph
    assert model.score(NUMBERS, TANGLE) > 0.8


@pytest.mark.slow
def test_more_sparsity_gives_fewer_edges():
    sizes = [
        fit(NUMBERS, TANGLE, max_edges=10, sparsity=each, generations=0).graph_.edge_count
        for each in (0, 0.9, 1)
    ]
    assert sizes[0] > sizes[1] > sizes[2] == 0


@pytest.mark.slow
def test_the_genetic_search_improves_on_greedy_selection():
    greedy, evolved = (fit(NUMBERS, TANGLE, max_edges=8, sparsity=0, generations=count) for count in (0, 10))
    assert evolved.front_[-1].score > greedy.front_[-1].score


@pytest.mark.slow
def test_a_threshold_is_learned_as_a_short_number():
    graph = fit(NUMBERS.round(), NUMBERS.round().b > 37, generations=30).graph_
    assert [each.definition for each in graph.inputs] in (["b(B), B > 37"], ["b(B), B =< 37"])


@pytest.mark.parametrize(
    ("form", "sign"), [("thresholds", "a(A), A "), ("bins", "a(A), A > "), ("fuzzy", "triangle(a, ")]
)
def test_a_numeric_column_takes_only_the_form_asked_for(form, sign):
    graph = fit(NUMBERS[["a"]], NUMBERS.a.between(40, 60), numeric=form, max_edges=2).graph_
    assert any(each.definition.startswith(sign) for each in graph.inputs)
    assert {len(each.condition) for each in graph.inputs} <= {
        "thresholds": {2},
        "bins": {2, 3},
        "fuzzy": {0},
    }[form]


def test_a_small_table_gets_lines_for_a_slope_and_thresholds_for_a_step():
    small = NUMBERS[:120]
    slope, step = fit(small, small.a + small.b > 100).graph_, fit(small, small.a.between(30, 60)).graph_
    assert sorted(each.base.column for each in slope.inputs) == ["a", "b"]
    assert any(each.condition for each in step.inputs)


@pytest.mark.parametrize("classes", [[False, True], [True, False], ["low", "high"], ["high", "low"]])
def test_a_boundary_too_sharp_for_a_base_score_keeps_its_place(classes):
    small = NUMBERS[:120]
    labels = np.array(classes)[(small.a + small.b > 100).astype(int)]
    assert fit(small, labels).score(small, labels) == 1


def test_a_missing_cell_can_be_the_argument():
    gaps = NUMBERS.assign(c=NUMBERS.c.mask(TANGLE == 0))
    assert [each.definition for each in fit(gaps, TANGLE == 0).graph_.inputs] == ["\\+ c(_)"]


@pytest.mark.parametrize("max_edges", [None, 20])
@pytest.mark.slow
def test_noise_earns_no_edge(max_edges):
    labels = np.random.default_rng(5).random(400) < 0.2
    assert fit(BITS, labels, max_edges=max_edges).graph_.edge_count == 0


@pytest.mark.slow
def test_a_named_limit_lets_in_edges_that_pay_less():
    odds = (BITS - 0.5) @ np.linspace(1.5, 0.2, 20)
    labels = odds + np.random.default_rng(0).logistic(size=400) > 0
    settings = {"objective": "likelihood", "generations": 0, "max_depth": 1, "max_joint": 1}
    usual, named = (fit(BITS, labels, max_edges=limit, **settings).graph_ for limit in (None, 20))
    assert usual.edge_count < named.edge_count <= 20


@pytest.mark.parametrize(("risk", "widened"), [(0.45, True), (0, False)])
def test_larger_graphs_are_bred_where_their_edges_rank_but_correct_no_row(monkeypatch, risk, widened):
    bred_by = []
    monkeypatch.setattr(learn, "evolve", lambda search, seeds, score, *_: bred_by.append((search, score)))
    chances = np.where(NUMBERS.a > 90, 1, risk * ((NUMBERS.b + NUMBERS.c) / 200) ** 2)
    fit(NUMBERS, np.random.default_rng(0).random(1200) < chances, max_edges=5)
    ((search, score),) = bred_by
    assert (score.sparsity < search.default_score().sparsity) == widened


def test_two_stray_rows_get_no_bin_of_their_own():
    table = NUMBERS[["a"]]
    strays = table.a.sort_values().index[200:202]
    labels = (table.a > 50) | table.index.isin(strays)
    assert fit(table, labels, objective="likelihood", numeric=["thresholds", "bins"]).graph_.edge_count == 1


@pytest.mark.parametrize("scale", [1e-30, 1e-312, 1e305])
@pytest.mark.slow
def test_the_scale_of_a_column_does_not_matter(scale):
    assert (
        fit(NUMBERS * scale, NUMBERS.a + NUMBERS.b > 100).score(NUMBERS * scale, NUMBERS.a + NUMBERS.b > 100)
        > 0.95
    )


def test_a_large_table_is_searched_on_a_sample_and_measured_on_all_of_it(monkeypatch):
    monkeypatch.setattr(learn, "_SEARCHED_ROWS", 300)
    model = fit(NUMBERS, TANGLE, max_edges=8)
    assert max(model.front_, key=lambda point: point.score).accuracy == model.score(NUMBERS, TANGLE) > 0.7


@pytest.mark.slow
def test_one_seed_gives_one_graph():
    assert fit(NUMBERS, TANGLE, max_edges=6).graph_ == fit(NUMBERS, TANGLE, max_edges=6).graph_


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"max_edges": 0}, r"max_edges \(--max-edges\) must be a whole number of at least 1, not 0"),
        ({"max_edges": 1}, "telling 3 classes apart takes at least 2 edges"),
        ({"max_depth": 0}, "max_depth .* at least 1"),
        ({"max_out_degree": 0}, "max_out_degree .* at least 1"),
        ({"max_width": 2.5}, "max_width .* whole number"),
        ({"max_joint": None}, "max_joint .* whole number"),
        ({"sparsity": 1.5}, "from 0 to 1"),
        ({"sparsity": float("nan")}, "from 0 to 1"),
        ({"numeric": "splines"}, "choose from thresholds, bins, fuzzy"),
        ({"population_size": 1}, "population_size"),
        ({"random_state": -1}, "random_state"),
        ({"n_jobs": 0}, "n_jobs"),
    ],
)
def test_a_setting_that_cannot_work_is_named(settings, message):
    with pytest.raises(SettingError, match=message):
        fit(NUMBERS, TANGLE, **settings)


@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=2, max_size=2, unique=True).map(
        sorted
    )
)
def test_a_cut_separates_its_neighbours(pair):
    assert pair[0] <= round_between(*pair) < pair[1]


@pytest.mark.slow
def test_the_graph_is_the_same_in_two_processes_and_on_a_dask_cluster():
    distributed = pytest.importorskip("distributed")
    settings = {"max_edges": 5, "generations": 6, "population_size": 14, "max_depth": 1}
    alone = fit(NUMBERS, TANGLE, **settings).front_
    assert fit(NUMBERS, TANGLE, n_jobs=2, **settings).front_ == alone
    cluster = distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with (
        cluster,
        distributed.Client(cluster),
        distributed.get_task_stream() as stream,
        joblib.parallel_config("dask"),
    ):
        assert fit(NUMBERS, TANGLE, n_jobs=2, **settings).front_ == alone
    assert stream.data
