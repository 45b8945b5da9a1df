"""What both classifiers promise."""

import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from neurorules.errors import DataError, LimitError, NeurorulesWarning
from neurorules.formats.tables import encode, infer_vocabulary, read_table
from neurorules.learn.classifiers import ArgumentClassifier, RuleClassifier

QUICK = {
    "rules": partial(RuleClassifier, method="search", random_state=0),
    "arguments": partial(ArgumentClassifier, generations=0, random_state=0),
}
TOO_SMALL = {RuleClassifier: ("max_literals", 1), ArgumentClassifier: ("max_edges", 2)}

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "Home Town": RANDOM.choice(["Zürich", "New York", "it's"], 200),
        "age": np.where(RANDOM.random(200) < 0.1, np.nan, RANDOM.integers(0, 20, 200) * 5),
        "true": RANDOM.random(200) < 0.5,
    }
)
HOLDS = ((X["Home Town"] == "it's") | X["true"]).to_numpy()
Y = pd.Series(np.where(HOLDS, ">50K", "<=50K"), name="Income")


@pytest.fixture(params=QUICK)
def classifier(request):
    return QUICK[request.param]()


@pytest.fixture(params=QUICK, scope="module")
def fitted(request):
    return QUICK[request.param]().fit(X, Y)


@parametrize_with_checks([QUICK["rules"](), QUICK["arguments"](max_edges=3, numeric="thresholds")])
@pytest.mark.filterwarnings("ignore::neurorules.errors.NeurorulesWarning")
@pytest.mark.slow
def test_scikit_learns_own_checks_pass(estimator, check):
    check(estimator)


def test_a_frame_of_mixed_columns_is_learned(fitted):
    assert fitted.score(X, Y) == 1
    assert fitted.classes_.tolist() == ["<=50K", ">50K"]
    assert (fitted.n_features_in_, fitted.feature_names_in_.tolist()) == (3, list(X.columns))
    probabilities = fitted.predict_proba(X)
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert (probabilities.argmax(axis=1) == HOLDS).all()


def test_a_frame_and_its_file_give_one_vocabulary_and_one_prediction(fitted, tmp_path):
    X.assign(Income=Y).to_csv(tmp_path / "data.csv", index=False)
    table = read_table(tmp_path / "data.csv")
    assert infer_vocabulary(table, "Income") == fitted.vocabulary_
    assert (fitted.predict(table) == Y).all()
    assert len(encode(table, fitted.model_.vocabulary)) == len(X)


def test_columns_are_matched_by_name_or_else_by_position(fitted):
    for rows in (
        X[X.columns[::-1]].assign(extra=1),
        X.to_numpy(),
        X.to_numpy().tolist(),
        X.to_dict("records"),
    ):
        assert (fitted.predict(rows) == Y).all()
    with pytest.raises(DataError, match="no column 'true'"):
        fitted.predict(X.drop(columns="true"))
    with pytest.raises(DataError, match="X has 2 features"):
        fitted.predict(X.to_numpy()[:, :2])


def test_an_unseen_category_warns_and_a_missing_cell_does_not_stop_a_prediction(fitted):
    new = pd.DataFrame({"Home Town": ["Oslo", None], "age": [None, None], "true": [True, True]})
    with pytest.warns(NeurorulesWarning, match="does not know 'Oslo'"):
        assert fitted.predict(new).tolist() == [">50K", ">50K"]


@pytest.mark.parametrize(
    "classes",
    [[False, True], [1, 0], [-1, 1], [2.0, 10.0], ["10", "9"], ["NA", "?"], ["a", "A"], ["false", "True"]],
    ids=str,
)
def test_labels_come_back_in_the_users_own_type(classifier, classes):
    y = np.array(classes)[HOLDS.astype(int)]
    predicted = classifier.fit(X, y).predict(X)
    assert (predicted.dtype, predicted.tolist()) == (y.dtype, y.tolist())
    assert (classifier.classes_[classifier.predict_proba(X).argmax(axis=1)] == y).all()


def test_rows_with_no_label_are_left_out_with_a_warning(classifier):
    with pytest.warns(NeurorulesWarning, match="leaving out 2 rows with no label"):
        classifier.fit(X, [None, float("nan"), *Y[2:]])
    assert classifier.classes_.tolist() == ["<=50K", ">50K"]


def test_the_bins_of_pd_cut_are_classes(classifier):
    y = pd.cut(HOLDS * 10.0, 2)
    assert classifier.fit(X, y).predict(X).tolist() == y.tolist()
    assert classifier.classes_.tolist() == y.categories.tolist()


def test_a_sparse_matrix_is_read_as_its_dense_form(classifier):
    cells = np.column_stack([HOLDS, X["true"]]).astype(float)
    assert (classifier.fit(sparse.csr_array(cells), Y).predict(sparse.csc_matrix(cells)) == Y).all()
    with pytest.raises(LimitError, match="100,000 by 100,000"):
        classifier.fit(sparse.csr_array((100_000, 100_000)), np.arange(100_000) % 2)


@pytest.mark.parametrize("label", ["a", 0, True])
def test_a_single_class_is_always_predicted(classifier, label):
    with pytest.warns(NeurorulesWarning, match="only one class"):
        classifier.fit(X, [label] * len(X))
    assert classifier.predict(X).tolist() == [label] * len(X)
    assert classifier.predict_proba(X).tolist() == [[1]] * len(X)


@pytest.mark.parametrize("by", ["rows", "classes"])
def test_weights_move_the_decision_and_the_probability(classifier, by):
    cells = pd.DataFrame({"flag": np.arange(800) % 2 == 0})
    y = np.where(cells.flag & (np.arange(800) % 8 == 0), "fraud", "fine")
    if by == "classes":
        classifier.set_params(class_weight={"fraud": 7.5})
    classifier.fit(cells, y, sample_weight=np.where(y == "fraud", 7.5, 1) if by == "rows" else None)
    assert classifier.predict(cells[:2]).tolist() == ["fraud", "fine"]
    assert classifier.predict_proba(cells[:1])[0, 1] == pytest.approx(7.5 / (7.5 + 3), abs=0.01)


def test_a_column_may_share_the_targets_name(classifier):
    renamed = X.rename(columns={"true": "y"})
    assert classifier.fit(renamed, HOLDS).score(renamed, HOLDS) == 1


def test_a_kind_can_be_overridden(classifier):
    classifier.set_params(kinds={"age": "categorical"}).fit(X, Y)
    assert classifier.vocabulary_.by_predicate["age"].values == tuple(range(0, 100, 5))


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (RANDOM.random(200), "continuous"),
        (Y[:9], "X has 200 rows, but y has 9 labels"),
        ("Income", "not a column's name"),
        (pd.Series(["a", 1] * 100), "mixes text with other values"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_target_is_refused_and_leaves_the_classifier_unfitted(classifier, y, message):
    with pytest.raises(DataError, match=message):
        classifier.fit(X, y)
    with pytest.raises(NotFittedError):
        classifier.predict(X)


def test_a_clone_and_a_copy_give_the_same_probabilities(fitted):
    for other in (clone(fitted).fit(X, Y), pickle.loads(pickle.dumps(fitted))):
        assert (other.predict_proba(X) == fitted.predict_proba(X)).all()


@pytest.mark.filterwarnings("ignore::neurorules.errors.NeurorulesWarning")
@pytest.mark.slow
def test_a_grid_search_over_a_pipeline_finds_the_size_that_fits(classifier):
    pipeline = make_pipeline(SimpleImputer(strategy="most_frequent"), classifier)
    name, small = TOO_SMALL[type(classifier)]
    setting = f"{pipeline.steps[-1][0]}__{name}"
    y = HOLDS.astype(int) + (HOLDS & (X["Home Town"] == "Zürich"))
    search = GridSearchCV(pipeline, {setting: [small, 12]}, cv=2, error_score="raise").fit(
        X.astype(object), y
    )
    assert (search.best_params_[setting], search.best_score_) == (12, 1)
