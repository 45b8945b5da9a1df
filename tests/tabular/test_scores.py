import numpy as np
import pytest
from sklearn import metrics

from neurorules.tabular.scores import calibration_curve, scores


@pytest.mark.parametrize("classes", [2, 5])
def test_scores_agree_with_scikit_learn_where_rows_tie(classes):
    rng = np.random.default_rng(0)
    probabilities = rng.dirichlet(np.ones(classes), 6)[rng.integers(6, size=300)]
    labels = rng.integers(classes, size=300)
    found = scores(probabilities, labels)
    assert found.auc == pytest.approx(metrics.roc_auc_score(np.eye(classes)[labels], probabilities))
    assert found.log_loss == pytest.approx(metrics.log_loss(labels, probabilities))
    assert found.accuracy == np.mean(probabilities.argmax(axis=1) == labels)


def test_calibration_error_is_the_mean_gap_between_stated_and_true_shares():
    chances, labels = np.array([0.25] * 4 + [1.0] * 2), np.array([1, 0, 0, 0, 1, 0])
    probabilities = np.column_stack([1 - chances, chances])
    assert np.array(calibration_curve(probabilities, labels)).tolist() == [[0.25, 1], [0.25, 0.5], [4, 2]]
    assert scores(probabilities, labels).calibration_error == pytest.approx(1 / 6)


def test_rows_of_one_class_have_no_auc_and_an_unknown_class_is_always_missed():
    probabilities = np.array([[0.2, 0.2], [0, 0]])
    assert scores(probabilities, np.array([0, 0])).auc is None
    assert scores(probabilities, np.array([0, 0])).log_loss == pytest.approx(np.log(2))
    assert scores(probabilities, np.array([0, -1])).accuracy == 0.5
