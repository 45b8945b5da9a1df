import numpy as np
import pytest

from neurorules.experiments.baselines import Verdicts, counterfactual_area, reasoner_judge, sensitivity
from tests.learn.concepts.reasoners import dictated


def test_a_crisp_rule_has_the_least_area_and_no_sensitivity():
    judge = reasoner_judge(*dictated([[[1, 0], [0, 0]]], [[[1, 1], [1, 1]]]))
    truths = np.array([[1.0, 0.0]])
    assert counterfactual_area(judge, truths) == pytest.approx(1 / 3)
    assert sensitivity(judge, truths, np.random.default_rng(0)) == 0


def test_the_area_follows_the_relevances():
    judge = reasoner_judge(*dictated([[[0.9, 0.8], [0, 0]]], [[[0.9, 1], [1, 1]]]))
    assert counterfactual_area(judge, np.ones((1, 2))) == pytest.approx((0.8 + 0.2 + 0.1) / 0.8 / 3)


def test_the_sensitivity_of_a_known_model_is_its_integral():
    """With the truth as its weight, noise of radius r around 0.5 moves it by r / 2 on average."""

    def judge(truths):
        return Verdicts(np.ones((len(truths), 1)), truths)

    found = sensitivity(judge, np.full((5000, 1), 0.5), np.random.default_rng(0))
    assert found == pytest.approx(np.mean([0, 0.1, 0.2, 0.3, 0.4, 0.5]), abs=0.005)
