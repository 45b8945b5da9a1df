import numpy as np
import pytest
from joblib import parallel_config

from neurorules import datasets
from tests.learn.rules.learning import coins, flipped, learn, predictions, printed

COINS = coins(1000, "abcde")
HOLDS = COINS["a"] & COINS["b"]
TABLE = COINS | {"y": flipped(HOLDS, 0.1).astype(int)}


def test_support_precision_and_comments_count_the_training_rows():
    learned = learn(TABLE)
    (record,) = learned.summary.records
    assert (record.support, record.precision) == (HOLDS.sum(), TABLE["y"][HOLDS].mean())
    assert f"y :- a, b.  % {TABLE['y'][HOLDS].sum()} of {HOLDS.sum()}\n" in str(learned.model)
    assert learned.summary.training_accuracy == (TABLE["y"] == HOLDS).mean()


def test_test_rows_measure_the_printed_program_and_do_not_sway_it():
    other = coins(300, "abcde", seed=7)
    other["y"] = other["a"].astype(int)
    learned = learn(TABLE, test=other)
    assert learned.model == learn(TABLE, test=TABLE).model
    summary = learned.summary
    assert (summary.measured_on, summary.rows) == ("test", 300)
    assert summary.accuracy == (predictions(printed(learned), other) == other["y"]).mean()
    assert summary.uncovered == pytest.approx(1 - (other["a"] & other["b"]).mean())
    assert summary.recall == {0: 1, 1: other["b"][other["a"]].mean()}


@pytest.mark.filterwarnings("ignore::neurorules.errors.NeurorulesWarning")
@pytest.mark.slow
def test_held_out_accuracy_exposes_rules_that_only_fit_their_training_rows():
    summaries = [learn(coins(30, [*(f"x{i}" for i in range(300)), "y"], seed)).summary for seed in range(16)]
    assert np.mean([summary.training_accuracy for summary in summaries if summary.rules]) > 0.8
    assert np.mean([summary.accuracy for summary in summaries]) < 0.68
    assert "the printed rules, from all rows, differ" in "".join(map(str, summaries))


def test_rules_for_different_classes_that_both_hold_are_a_conflict():
    table = COINS | {"y": np.select([COINS["a"], COINS["b"]], ["p", "q"], "r")}
    summary = learn(table, known="y(p) :- a. y(q) :- b. y(r) :- \\+ y(p), \\+ y(q).", refit=True).summary
    assert (summary.conflicts, summary.uncovered) == (HOLDS.mean(), (table["y"] == "r").mean())


def stability(**settings):
    """One strong rule, and three that each rest on a single row."""
    single = {name: np.arange(400) == row for row, name in enumerate("pqr")}
    columns = single | {"a": np.arange(400) > 300}
    columns["y"] = np.any(list(columns.values()), axis=0)
    return [
        (record.rule, record.stability) for record in learn(columns, stability=4, **settings).summary.records
    ]


def test_a_strong_rule_always_comes_back_and_a_marginal_one_does_not():
    (rule, strong), *marginal = stability()
    assert rule.endswith("y :- a.")
    assert strong == 1 > min(share for _, share in marginal)


@pytest.mark.slow
def test_resampling_gives_one_result_for_any_number_of_jobs():
    assert stability(n_jobs=2) == stability()


@pytest.mark.slow
def test_resampling_gives_the_same_result_on_a_dask_cluster():
    distributed = pytest.importorskip("distributed")
    cluster = distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, distributed.Client(cluster), parallel_config(backend="dask"):
        spread = stability(n_jobs=-1)
    assert spread == stability()


def test_a_large_table_is_searched_on_a_sample_and_counted_in_full(monkeypatch):
    monkeypatch.setattr("neurorules.learn.rules.learn._MOST_SEARCHED", 1500)
    dataset = datasets.planted(columns=8, rules=2, length=2, rows=6000, noise=0)
    summary = learn(dataset.table).summary
    assert (summary.training_rows, summary.rows, summary.accuracy) == (6000, pytest.approx(4500, abs=2), 1)
