"""The peers. Each takes a split and a size, and gives its probabilities and its number of literals.

A tree is charged one literal for each split, however many paths share it. Written out as rules it
would have several times as many.
"""

import numpy as np
import pandas as pd


def one_hot(train, test):
    """Numbers stay as they are; a missing number becomes the training median."""
    both = pd.get_dummies(pd.concat([train, test]), dtype=float).astype(float)
    both = both.fillna(both.iloc[: len(train)].median()).fillna(0).to_numpy()
    return both[: len(train)], both[len(train) :]


def tree(train, labels, test, size, seed):
    from sklearn.tree import DecisionTreeClassifier

    train, test = one_hot(train, test)
    model = DecisionTreeClassifier(max_leaf_nodes=size + 1, random_state=seed).fit(train, labels)
    return model.predict_proba(test), int(model.get_n_leaves()) - 1


def figs(train, labels, test, size, seed):
    from imodels import FIGSClassifier

    train, test = one_hot(train, test)
    model = FIGSClassifier(max_rules=size, random_state=seed).fit(train, labels)
    return model.predict_proba(test), int(model.complexity_)


def ripper(train, labels, test, size, seed):
    """`wittgenstein` takes two classes, so more are learned from the rarest up, as Cohen's RIPPER does."""
    from wittgenstein import RIPPER

    train, test = (
        frame.fillna(dict.fromkeys(frame.select_dtypes(exclude="number"), "?")) for frame in (train, test)
    )
    *rarer, default = pd.Series(labels).value_counts().index[::-1]
    predictions, left, literals = np.full(len(test), -1), np.ones(len(train), bool), 0
    for label in rarer:
        model = RIPPER(max_total_conds=size and max(1, size // len(rarer)), random_state=seed)
        model.fit(train[left].reset_index(drop=True), (labels[left] == label).astype(int), pos_class=1)
        predictions[(predictions < 0) & np.array(model.predict(test), bool)] = label
        literals += sum(len(rule.conds) for rule in model.ruleset_.rules)
        left &= labels != label
    return np.eye(labels.max() + 1)[np.where(predictions < 0, default, predictions)], literals


def rulefit(train, labels, test, size, seed):
    """For two classes. `size` limits its rules and linear terms; each of their conditions is a literal."""
    from imodels import RuleFitClassifier

    train, test = one_hot(train, test)
    model = RuleFitClassifier(n_estimators=30, max_rules=size, cv=False, random_state=seed).fit(train, labels)
    terms = model._get_rules().query("coef != 0").rule
    return model.predict_proba(test), int((terms.str.count(" and ") + 1).sum())


def logistic(train, labels, test, size, seed):
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    train, test = one_hot(train, test)
    model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=300)).fit(train, labels)
    return model.predict_proba(test), model[-1].coef_.size


def ebm(train, labels, test, size, seed):
    """`size` is the number of bags, 14 by default. The time grows with it."""
    from interpret.glassbox import ExplainableBoostingClassifier

    model = ExplainableBoostingClassifier(outer_bags=size or 14, n_jobs=1, random_state=seed)
    return model.fit(train, labels).predict_proba(test), sum(term.size for term in model.term_scores_)


def boosting(train, labels, test, size, seed):
    """It takes categories and missing cells as they are, which is faster than one-hot columns."""
    from sklearn.ensemble import HistGradientBoostingClassifier

    both = pd.concat([train, test]).dropna(axis=1, how="all")
    both = both.astype(dict.fromkeys(both.select_dtypes(exclude="number"), "category"))
    model = HistGradientBoostingClassifier(random_state=seed).fit(both[: len(train)], labels)
    return model.predict_proba(both[len(train) :]), 0


def dcr_reference(train, labels, test, size, seed):
    """`torch-explain`'s layer with Gödel's t-norm, at temperature 1. Its `size` commonest rules then vote.

    The rules are read as its `explain` reads them. Rows that no rule covers get the commonest class.
    """
    rules, counts, test = _dcr_rules(train, labels, test, seed)
    rules, counts = rules[:size], counts[:size]
    classes, signs = rules[:, 0], rules[:, 1:]
    fires = (2 * test - 1) @ signs.T == np.abs(signs).sum(axis=1)
    votes = (fires * counts) @ (classes[:, None] == np.arange(labels.max() + 1))
    return np.where(votes.any(axis=1, keepdims=True), votes, np.bincount(labels)), int(np.abs(signs).sum())


_TRAINED = {}


def _dcr_rules(train, labels, test, seed):
    """Trained once for each split, since the size only picks among its rules."""
    key = (tuple(train.columns), labels.tobytes(), seed)
    if key not in _TRAINED:
        _TRAINED.clear()
        _TRAINED[key] = _train_dcr(*_concepts(*one_hot(train, test)), labels, seed)
    return _TRAINED[key]


def _concepts(train, test):
    """A column with more than two values is cut at its thirds."""
    cuts = [
        (index, cut)
        for index, column in enumerate(train.T)
        for cut in (
            np.unique(column)[:1]
            if len(np.unique(column)) <= 2
            else np.unique(np.quantile(column, [1 / 3, 2 / 3]))
        )
    ]
    return (
        np.column_stack([part[:, index] > cut for index, cut in cuts]).astype(np.float32)
        for part in (train, test)
    )


def _train_dcr(train, test, labels, seed, steps=600, size=8):
    import torch
    from torch_explain.nn.concepts import ConceptReasoningLayer

    torch.manual_seed(seed)
    concepts, targets = torch.tensor(train), torch.eye(labels.max() + 1)[labels]
    width = concepts.shape[1]
    encoder = torch.nn.Sequential(
        torch.nn.Linear(width, 48),
        torch.nn.LeakyReLU(),
        torch.nn.Linear(48, width * size),
        torch.nn.Unflatten(1, (width, size)),
    )
    layer = ConceptReasoningLayer(size, targets.shape[1], temperature=1)
    optimiser = torch.optim.AdamW([*encoder.parameters(), *layer.parameters()], 0.01)
    for batch in torch.randint(len(concepts), (steps, 64)):
        optimiser.zero_grad()
        degrees = layer(encoder(concepts[batch]), concepts[batch])
        torch.nn.functional.binary_cross_entropy(degrees, targets[batch]).backward()
        optimiser.step()
    with torch.no_grad():
        concepts = concepts[:3000]
        degrees, roles, relevances = layer(encoder(concepts), concepts, return_attn=True)
        relevant = 1 - relevances < layer.logic.iff_pair(roles, concepts.unsqueeze(-1))
        signs = (relevant * torch.where(roles >= 0.5, 1, -1)).numpy()
    rows, classes = np.nonzero(degrees.numpy() > 0.5)
    rules, counts = np.unique(np.column_stack([classes, signs[rows, :, classes]]), axis=0, return_counts=True)
    order = np.argsort(-counts, kind="stable")
    return rules[order], counts[order], test


# None is the peer's own choice of size.
PEERS = {
    "decision tree": (tree, [2, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128]),
    "FIGS": (figs, [2, 4, 8, 16, 32, 64]),
    "RIPPER": (ripper, [8, 32, None]),
    "torch-explain": (dcr_reference, [2, 4, 8, 32, None]),
}
