import numpy as np
import pytest
import torch

from neurorules import datasets
from neurorules.errors import DataError, SettingError
from neurorules.learn.classifiers import RuleClassifier
from tests.learn.rules.learning import equivalent, learn

XOR = datasets.xor(noise_columns=3, rows=250)


@pytest.mark.slow
def test_the_network_learns_xor_and_the_summary_sets_it_beside_the_rules():
    learned = learn(XOR.table, method="dcr")
    assert equivalent(learned, XOR.known)
    assert learned.summary.network_accuracy == learned.summary.agreement > 0.95


@pytest.mark.slow
def test_the_network_takes_test_rows_with_values_that_training_lacked():
    table = {"grade": [1, 2, 3, 4] * 15, "y": [0, 0, 1, 1] * 15}
    with pytest.warns(UserWarning, match="does not know"):
        summary = learn(table, method="dcr", test={"grade": [0, 7, 9], "y": [0, 1, 1]}).summary
    assert summary.accuracy == 1
    assert summary.network_accuracy is not None


@pytest.mark.slow
def test_one_seed_gives_one_result_and_leaves_torch_as_it_was():
    X, y = datasets.planted(columns=6, rules=3, length=2, rows=120, noise=0.2).frame()
    state = torch.get_rng_state()
    with torch.no_grad():
        first = RuleClassifier(random_state=4).fit(X, y)
    assert torch.equal(torch.get_rng_state(), state)
    torch.rand(1)
    assert RuleClassifier(random_state=4).fit(X, y).summary_ == first.summary_


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_the_network_trains_on_a_gpu():
    learned = learn(XOR.table, method="dcr", device="cuda")
    assert equivalent(learned, XOR.known)
    assert learned.summary.network_accuracy > 0.95


def test_an_unknown_device_is_refused():
    with pytest.raises(SettingError, match="abacus"):
        learn(XOR.table, method="dcr", device="abacus")


def test_a_column_that_no_rule_reads_may_hold_anything_at_prediction():
    X = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (20, 1))
    model = RuleClassifier(method="search").fit(X, X[:, 0])
    assert model.predict([[1, 2], [0, 7]]).tolist() == [1, 0]


def test_sample_weights_follow_their_rows_when_some_have_no_label():
    X = np.tile([[0], [0], [1], [1]], (30, 1))
    y = [None, *["a", "b", "a", "b"] * 30][:120]
    weights = np.tile([1, 3, 3, 0], 30)
    with pytest.warns(UserWarning, match="no label"):
        model = RuleClassifier(method="search").fit(X, y, sample_weight=weights)
    assert model.predict([[0], [1]]).tolist() == ["a", "b"]
    with pytest.raises(DataError, match="one number for each of the 120 rows"):
        model.fit(X, X[:, 0], sample_weight=weights[1:])


@pytest.mark.parametrize("rare", [True, 2.0, "fraud"])
def test_class_weights_are_keyed_by_the_users_own_labels(rare):
    common = {True: False, 2.0: 1.0, "fraud": "fine"}[rare]
    X, y = np.arange(400)[:, None] % 2, np.where(np.arange(400) % 8 == 1, rare, common)
    model = RuleClassifier(method="search", class_weight={rare: 6}).fit(X, y)
    assert model.predict([[0], [1]]).tolist() == [common, rare]
