"""The paper's shift of concepts, on a task built from MNIST. The figures are in docs/benchmarks/reasoner.md.

python benchmarks/concepts_images.py --seeds 1
"""

from __future__ import annotations

import argparse
from collections import defaultdict

import numpy as np
import torch
from concepts_tasks import dcr_network, digit_files
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import neurorules as nr
from neurorules.formats.images.folder import AttributedImages
from neurorules.learn.concepts.summary import roc_auc

# As in the paper: the first three concepts in training, and the last three in the test.
SEEN, SHIFTED = slice(0, 3), slice(2, 5)

figures: dict[str, list[float]] = defaultdict(list)


def shift(train: AttributedImages, test: AttributedImages, seed: int) -> None:
    """The embeddings are trained on all five concepts. A new reasoner then sees only the first three."""
    labels, answers = train.labels.to_numpy(), test.labels.to_numpy()
    for recipe in ("joint", "paper"):
        settings = {"embedding_size": 16, "epochs": 8, "batch_size": 64, "learning_rate": 3e-3, "seed": seed}
        model = dcr_network(train.images, train.concepts, labels, recipe=recipe, **settings)
        known, unknown = model.encode(train.images), model.encode(test.images)
        reasoner = nr.learn_reasoner(*(part[:, SEEN] for part in known), labels, epochs=100, seed=seed)
        for name, chosen in (("same", SEEN), ("shifted", SHIFTED)):
            with torch.no_grad():
                degrees = reasoner(*(part[:, chosen] for part in unknown)).numpy()
            figures[f"DCR on {recipe} embeddings, {name} concepts"].append(roc_auc(degrees, answers))
        for kind, first, second in zip(("embeddings", "truths"), known, unknown, strict=True):
            for baseline in (
                LogisticRegression(max_iter=1000),
                DecisionTreeClassifier(min_samples_leaf=5, random_state=seed),
            ):
                baseline.fit(padded(first, SEEN), labels)
                for name, chosen in (("same", SEEN), ("shifted", SHIFTED)):
                    area = roc_auc(baseline.predict_proba(padded(second, chosen)), answers)
                    figures[f"{type(baseline).__name__} on {recipe} {kind}, {name} concepts"].append(area)


def padded(values: torch.Tensor, chosen: slice) -> np.ndarray:
    """Other models need fixed columns, so the paper gives them zeros for the concepts that are absent."""
    kept = torch.zeros_like(values)
    kept[:, chosen] = values[:, chosen]
    return kept.flatten(1).numpy()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    data = digit_files("train", 28), digit_files("test", 28)
    for number in range(arguments.seeds):
        shift(*data, number)
    for row, own in figures.items():
        spread = f" ± {np.std(own, ddof=1):.3f}" if len(own) > 1 else ""
        print(f"{row}: {np.mean(own):.3f}{spread}")
