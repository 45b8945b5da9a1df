"""The cost of the reasoner: on the CUB attributes, and beside `torch-explain`.

The figures are in docs/benchmarks/reasoner.md.

python benchmarks/concepts_scale.py peer
python benchmarks/concepts_scale.py cub
python benchmarks/concepts_scale.py cub --concepts 150 --epochs 12 --seeds 1
"""

from __future__ import annotations

import argparse
import multiprocessing
import resource
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import torch
from concepts_tasks import dcr_network, read_cub
from sklearn.linear_model import LogisticRegression

import neurorules as nr

# Concepts, embedding size and classes, and how many steps to time.
STEPS = {
    "XOR": (2, 16, 2, 300),
    "Mutagenicity": (30, 40, 2, 40),
    "MNIST-Addition": (20, 30, 19, 40),
    "CUB": (150, 16, 200, 3),
}
BATCH = 256
EXPLAINED = 30_000


def train_on_cub(concepts: int, epochs: int, seeds: int) -> str:
    (inputs, species), (test_inputs, test_species) = read_cub()
    dcr_network(inputs[:64], inputs[:64, :2], species[:64], epochs=1)  # torch loads much on first use
    training, testing, right = [], [], []
    for seed in range(seeds):
        chosen = np.random.default_rng(seed).choice(inputs.shape[1], concepts, replace=False)
        start = time.process_time()
        model = dcr_network(inputs, inputs[:, chosen], species, epochs=epochs, seed=seed)
        training.append((time.process_time() - start) / len(model.history))
        start = time.process_time()
        answers = np.array(model.class_names)[model.degrees(test_inputs).argmax(axis=1)]
        right.append(np.mean(answers == test_species))
        testing.append(time.process_time() - start)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)
    costs = " | ".join(f"{cost:.2f}" for cost in (np.mean(training), np.mean(testing), peak))
    return f"| {concepts} | {costs} | {np.mean(right):.1%} |"


def cub(counts: list[int], epochs: int, seeds: int) -> None:
    print(f"| concepts | CPU-s an epoch | CPU-s to predict | peak GB | right |\n{'|---' * 5}|")
    for concepts in counts:
        # A process of its own, or the peak would be that of the largest run so far.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            print(pool.submit(train_on_cub, concepts, epochs, seeds).result(), flush=True)
    train, test = read_cub()
    print(f"\nLogistic regression on all the attributes: {LogisticRegression().fit(*train).score(*test):.1%}")


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def twins(size: int, classes: int) -> tuple[torch.nn.Module, torch.nn.Module]:
    """Our layer and theirs, with the same weights."""
    from torch_explain.nn.concepts import ConceptReasoningLayer

    ours, theirs = nr.nn.ConceptReasoner(size, classes, temperature=100), ConceptReasoningLayer(size, classes)
    theirs.sign_nn.load_state_dict(ours.role_network.state_dict())
    theirs.filter_nn.load_state_dict(ours.relevance_network.state_dict())
    return ours, theirs


def stepper(
    embedding: torch.nn.Module, layer: torch.nn.Module, features: torch.Tensor, classes: int
) -> Callable[[], None]:
    optimiser = torch.optim.Adam([*embedding.parameters(), *layer.parameters()])
    wanted = torch.eye(classes)[torch.arange(BATCH) % classes]

    def step() -> None:
        optimiser.zero_grad()
        torch.nn.functional.binary_cross_entropy(layer(*embedding(features)[:2]), wanted).backward()
        optimiser.step()

    return step


class Given(torch.nn.Module):
    """Fixed embeddings and truths, to time the reasoner alone."""

    def __init__(self, concepts: int, size: int) -> None:
        super().__init__()
        self.concepts = torch.randn(BATCH, concepts, size), torch.rand(BATCH, concepts)

    def forward(self, _: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        return self.concepts


def training_steps() -> None:
    from torch_explain.nn.concepts import ConceptEmbedding

    print("| ms a step | reasoner, ours | theirs | with embeddings, ours | theirs |\n|---|---|---|---|---|")
    for name, (concepts, size, classes, repeats) in STEPS.items():
        given, features = Given(concepts, size), torch.randn(BATCH, 128)
        embeddings = (
            given,
            given,
            nr.nn.ConceptEmbedding(128, concepts, size),
            ConceptEmbedding(128, concepts, size),
        )
        layers = *twins(size, classes), *twins(size, classes)
        steps = [stepper(*pair, features, classes) for pair in zip(embeddings, layers, strict=True)]
        times: list[list[float]] = [[] for _ in steps]
        for _ in range(repeats):
            # In shuffled turns, so that all four meet the same load and the same cache.
            for turn in torch.randperm(len(steps)).tolist():
                times[turn].append(seconds(steps[turn]))
        medians = " | ".join(f"{1000 * statistics.median(own):.2f}" for own in times)
        print(f"| {name}: {concepts} concepts, {classes} classes | {medians} |", flush=True)


def extraction() -> None:
    task = nr.datasets.trigonometry(EXPLAINED)
    model = dcr_network(task.inputs[:2000], task.concepts[:2000], task.labels[:2000], epochs=10)
    (ours, theirs), (embeddings, truths) = twins(16, 2), model.encode(task.inputs)
    ours.load_state_dict(model.network.reasoner.state_dict())
    theirs.sign_nn, theirs.filter_nn = ours.role_network, ours.relevance_network
    found: list[list] = []
    with torch.no_grad():
        fast = min(
            seconds(lambda: found.append(nr.explain_reasoner(ours, embeddings, truths).global_rules()))
            for _ in range(3)
        )
        slow = seconds(lambda: found.append(theirs.explain(embeddings, truths, "global")))
    print(f"\nRules for {EXPLAINED:,} examples: ours {fast:.3f} s, theirs {slow:.2f} s, {slow / fast:.0f}×.")
    # Theirs counts an example once for each class that holds, and ours once.
    print("Our counts:  ", *sorted(rule.count for rule in found[0]))
    print("Their counts:", *sorted(rule["count"] for rule in found[-1]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=["peer", "cub"])
    parser.add_argument("--concepts", type=int, nargs="+", default=[10, 50, 100, 150])
    parser.add_argument("--epochs", type=int, default=1)
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    if arguments.part == "cub":
        cub(arguments.concepts, arguments.epochs, arguments.seeds)
    else:
        training_steps()
        extraction()
