import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier

from neurorules.formats.tables import as_table, encode, encode_labels, infer_vocabulary
from neurorules.learn.tables import Examples
from neurorules.learn.yardsticks import cross_validated_yardsticks, yardsticks


def examples_of(columns):
    table = as_table(columns)
    vocabulary = infer_vocabulary(table, "y")
    return Examples.unweighted(encode(table, vocabulary), encode_labels(table, vocabulary))


def test_the_tree_is_scikit_learns_with_one_split_for_each_literal():
    rng = np.random.default_rng(0)
    cells = rng.normal(size=(600, 2))
    labels = (cells.sum(axis=1) + rng.normal(size=600) > 0).astype(int)
    examples = examples_of({"a": cells[:, 0], "b": cells[:, 1], "y": labels})
    found = yardsticks(examples.take(np.arange(400)), examples.take(np.arange(400, 600)), size=5)
    tree = DecisionTreeClassifier(max_leaf_nodes=6).fit(cells[:400], labels[:400])
    assert found.splits == 5
    assert found.tree.auc == pytest.approx(roc_auc_score(labels[400:], tree.predict_proba(cells[400:])[:, 1]))
    assert found.logistic.auc > found.tree.auc


def test_cross_validation_gives_no_credit_for_learning_noise_by_heart():
    rng = np.random.default_rng(0)
    examples = examples_of({"a": rng.normal(size=400), "y": rng.integers(2, size=400)})
    assert cross_validated_yardsticks(examples, size=300).tree.accuracy < 0.6
