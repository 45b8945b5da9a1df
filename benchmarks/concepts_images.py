"""The paper's CelebA route on a task built from MNIST: image files, a backbone, and a shift of concepts.

The figures are in docs/benchmarks/concepts.md.

python benchmarks/concepts_images.py shift
python benchmarks/concepts_images.py backbone --seeds 1
"""

from __future__ import annotations

import argparse
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import neurorules as nr
from neurorules.formats.images.folder import AttributedImages
from neurorules.formats.tables import write_csv
from neurorules.learn.concepts.summary import roc_auc

# For each concept, the digits that have it. The label is the digit.
CONCEPTS = {
    "even": (0, 2, 4, 6, 8),
    "large": (5, 6, 7, 8, 9),
    "loop": (0, 6, 8, 9),
    "prime": (2, 3, 5, 7),
    "straight": (1, 4, 7),
}
# As in the paper: the first three concepts in training, and the last three in the test.
SEEN, SHIFTED = slice(0, 3), slice(2, 5)
EXAMPLES = 2000

figures: dict[str, list[float]] = defaultdict(list)


def from_files(part: str, size: int) -> AttributedImages:
    """Save digits as CelebA comes, with 1 and -1 in a table, and read them back."""
    images = getattr(nr.datasets.mnist(), part)
    with tempfile.TemporaryDirectory() as folder:
        records = []
        for index, (pixels, digit) in enumerate(
            zip(images.pixels[:EXAMPLES], images.digits.tolist(), strict=False)
        ):
            Image.fromarray(pixels).save(Path(folder, f"{index}.png"))
            records.append([f"{index}.png", *(1 if digit in own else -1 for own in CONCEPTS.values()), digit])
        write_csv(Path(folder, "attributes.csv"), ["image_id", *CONCEPTS, "digit"], records)
        return nr.read_image_folder(folder, Path(folder, "attributes.csv"), target="digit", size=size)


def backbone(train: AttributedImages, test: AttributedImages, seed: int) -> None:
    torch.manual_seed(seed)
    encoder = nr.nn.ImageBackbone("resnet18", pretrained=False)
    model = nr.learn_concepts(
        train.images, train.concepts, train.labels, encoder=encoder, epochs=5, batch_size=64, seed=seed
    )
    program = model.explain(train.images, train.labels).program()
    summary = model.explain(test.images, test.labels, concepts=test.concepts).summary(program)
    for name in ("auc", "network_accuracy", "concept_accuracy", "accuracy"):
        figures[name].append(getattr(summary, name))
    figures["network_accuracy, every concept corrected"].append(
        np.mean(model.predict(test.images, interventions=test.concepts) == test.labels)
    )


def shift(train: AttributedImages, test: AttributedImages, seed: int) -> None:
    """The embeddings are trained on all five concepts. A new reasoner then sees only the first three."""
    labels, answers = train.labels.to_numpy(), test.labels.to_numpy()
    for recipe in ("joint", "paper"):
        settings = {"embedding_size": 16, "epochs": 8, "batch_size": 64, "learning_rate": 3e-3, "seed": seed}
        model = nr.learn_concepts(train.images, train.concepts, labels, recipe=recipe, **settings)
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
    parser.add_argument("part", choices=["shift", "backbone"])
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    experiment, side = (shift, 28) if arguments.part == "shift" else (backbone, 32)
    data = from_files("train", side), from_files("test", side)
    for number in range(arguments.seeds):
        experiment(*data, number)
    for row, own in figures.items():
        spread = f" ± {np.std(own, ddof=1):.3f}" if len(own) > 1 else ""
        print(f"{row}: {np.mean(own):.3f}{spread}")
