"""Concept models as programs, beside their ablations. The figures are in docs/benchmarks/concepts.md.

python benchmarks/concepts_programs.py xor trigonometry dot
python benchmarks/concepts_programs.py planted --seeds 0 --variants program few
"""

from __future__ import annotations

import argparse
import copy
import json
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from concepts_tasks import TASKS, Task, digits_by_resnet
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier
from torch import Tensor, nn
from torch.nn import functional

import neurorules as nr
from neurorules.learn.concepts.examples import Targets
from neurorules.learn.concepts.pipeline import Pipeline
from neurorules.learn.concepts.settings import ConceptSettings
from neurorules.learn.concepts.training import concept_examples
from neurorules.learn.run import Run
from neurorules.learn.training.loop import EarlyStopping, hold_out, seeded
from neurorules.models.concepts.inputs import Inputs
from neurorules.models.concepts.networks import Perception
from neurorules.nn.devices import as_device, evaluating

VARIANTS = (
    "program",
    "faithful",
    "search",
    "softmax",
    "sparse",
    "product",
    "tolerance",
    "few",
    "paper",
    "tree",
    "black-box",
)
FEW = 0.1
CHECKED = 100
TOLERANCES = (0.1, 0.3)

Figures = dict[str, float]


class SearchAlone(Pipeline):
    def candidates(self, read: Perception, place: int) -> list[Any]:
        return []


class Softmax(nn.Module):
    """A linear layer over all the concepts' embeddings, in the reasoner's place."""

    def __init__(self, concepts: int, embedding_size: int, classes: int) -> None:
        super().__init__()
        self.embedding_size, self.classes = embedding_size, classes
        self.layer = nn.Linear(concepts * embedding_size, classes)

    def forward(self, embeddings: Tensor, truths: Tensor) -> Tensor:
        return self.layer(embeddings.flatten(1)).softmax(dim=1)


class SoftmaxTargets(Targets):
    def loss(self, reasoner: Any, embeddings: Tensor, truths: Tensor, batch: Tensor, *, plain: bool) -> Any:
        logits = reasoner.layer(embeddings.flatten(1))
        return functional.cross_entropy(logits, self.values[batch]), logits.softmax(dim=1)


class SoftmaxGate(SearchAlone):
    def new_reasoner(self, size: int) -> Any:
        self.examples = replace(self.examples, targets=SoftmaxTargets(**vars(self.examples.targets)))
        return Softmax(self.examples.concepts.shape[1], size, self.examples.targets.outputs)


def pipeline(kind: type[Pipeline], task: Task, seed: int, **settings: Any) -> Any:
    torch.manual_seed(seed)
    chosen = ConceptSettings(encoder=task.encoder(), **task.settings, **settings)
    return kind(concept_examples(*task.train), chosen, Run(seed=seed))


def learned(kind: type[Pipeline], task: Task, seed: int, **settings: Any) -> nr.ConceptModel:
    own = pipeline(kind, task, seed, **settings)
    own.train_network()
    return own.learn_program()


def sure_rules(model: nr.ConceptModel) -> set[str]:
    rules = model._rules
    return {str(clause) for clause in rules.rules if not rules.is_gated(clause)}


def program_figures(model: nr.ConceptModel, task: Task) -> Figures:
    decisions, rules = model._decisions(model._perceive(task.test.inputs)), model._rules
    right, sure = (
        np.array(model.class_names)[decisions.places[:, 0]] == task.test.labels,
        decisions.sure[:, 0],
    )
    figures = {
        "right": 100 * right.mean(),
        "sure": 100 * sure.mean(),
        "right where sure": 100 * right[sure].mean() if sure.any() else np.nan,
        "open classes": decisions.open_classes.mean(),
        "probed": model._networks.gate.probe is not None,
        "rules": len(rules.rules),
        "gated rules": sum(map(rules.is_gated, rules.rules)),
    }
    if task.rules:
        figures["planted rules found"] = len(sure_rules(model) & set(task.rules))
    if task.known:
        figures["proved equal"] = bool(nr.compare(model, nr.parse(task.known)))
    return figures


def faithful_figures(model: nr.ConceptModel, inputs: Any) -> Figures:
    """Whether real DeepProbLog, and the saved model in a new process, give the model's own answers."""
    check = nr.check_export(model, inputs[:CHECKED], to="deepproblog")
    with tempfile.TemporaryDirectory() as folder:
        saved, data = Path(folder, "model.nrm"), Path(folder, "test.npz")
        model.save(saved)
        np.savez(data, inputs=inputs)
        command = [sys.executable, "-m", "neurorules", "predict", saved, data, "--json"]
        reloaded = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return {
        "checked": check.checked,
        "difference, in 1e-15": 1e15 * check.max_difference,
        "identical when reloaded": reloaded.items() >= model.decide(inputs).as_dict().items(),
    }


def network_figures(model: nr.ConceptModel, task: Task) -> Figures:
    answers = np.array(model.class_names)[model.degrees(task.test.inputs).argmax(axis=1)]
    return {"right": 100 * np.mean(answers == task.test.labels)}


def headed(task: Task, seed: int, *, bottleneck: bool) -> list[np.ndarray]:
    """The learner's encoder and schedule under a linear head, for the concepts or else for the labels.

    The result is its logits on the training and on the test examples.
    """
    own, device = pipeline(Pipeline, task, seed), as_device(None)
    examples, targets = own.examples, own.examples.targets.to(device)
    with seeded(seed, device):
        own.split = hold_out(len(examples.inputs), own.settings.validation)
        parts, concepts = own.new_model().network, examples.concepts.to(device)
        head = nn.Linear(parts.embedding.features, concepts.shape[1] if bottleneck else targets.outputs)
        network = nn.Sequential(parts.encoder, nn.Flatten(), head).to(device)

        def loss_of(batch: Tensor) -> Tensor:
            logits = network(examples.inputs.batch(batch, device))
            if bottleneck:
                return functional.binary_cross_entropy_with_logits(logits, concepts[batch])
            return targets.score_loss(logits, batch)

        EarlyStopping(own.settings, own.split, own.run, None).train("", network, loss_of)
    with evaluating(network):
        return [
            torch.cat(
                [network(part.batch(rows, device)).cpu() for rows in torch.arange(len(part)).split(256)]
            ).numpy()
            for part in (examples.inputs, Inputs(task.test.inputs))
        ]


def tree_figures(task: Task, seed: int) -> Figures:
    """A tree on the Boolean concepts that a bottleneck reads, with its size chosen on held-out examples."""
    if task.test.concepts is None:
        train, test = (task.train.concepts.encode(part.inputs)[1].numpy() for part in (task.train, task.test))
    else:
        train, test = (logits > 0 for logits in headed(task, seed, bottleneck=True))
    labels, cut = task.train.labels, len(train) // 8
    rows = np.random.default_rng(seed).permutation(len(train))
    trees = [DecisionTreeClassifier(min_samples_leaf=size, random_state=seed) for size in (1, 5, 20)]
    held, kept = (train[rows[:cut]], labels[rows[:cut]]), (train[rows[cut:]], labels[rows[cut:]])
    best = max(trees, key=lambda tree: tree.fit(*kept).score(*held)).fit(train, labels)
    return {"right": 100 * best.score(test, task.test.labels), "rules": best.get_n_leaves()}


def run(name: str, task: Task, seed: int, variants: list[str]) -> Iterator[tuple[str, Figures]]:
    if {"program", "faithful", "search", "tolerance", "few"} & set(variants):
        own, start = pipeline(Pipeline, task, seed), time.process_time()
        dcr = own.train_network()
        first, trained = time.process_time() - start, copy.deepcopy(own)
        yield "DCR network", network_figures(dcr, task)
        start, model = time.process_time(), own.learn_program()
        total = first + time.process_time() - start
        yield "the reasoner alone, after the program", network_figures(model, task)
        yield "program", program_figures(model, task) | {"CPU-seconds": total, "times DCR's": total / first}
    if "faithful" in variants and seed == 0 and task.test.concepts is not None:
        yield "DeepProbLog, and a new process", faithful_figures(model, task.test.inputs)
    if "search" in variants:
        alone = copy.deepcopy(trained)
        alone.__class__ = SearchAlone
        found = alone.learn_program()
        same = set(found.program.clauses) == set(model.program.clauses)
        yield "rules from the search alone", program_figures(found, task) | {"same rules": same}
    for tolerance in TOLERANCES if "tolerance" in variants else ():
        lenient = copy.deepcopy(trained)
        lenient.settings = replace(lenient.settings, tolerance=tolerance)
        yield f"tolerance {tolerance}", program_figures(lenient.learn_program(), task)
    if "product" in variants:
        own = pipeline(Pipeline, task, seed, tnorm="product")
        yield "DCR network, product t-norm", network_figures(own.train_network(), task)
        yield "program, product t-norm", program_figures(own.learn_program(), task)
    if "sparse" in variants:
        yield (
            "candidates at τ = 1",
            program_figures(learned(Pipeline, task, seed, temperature=1), task),
        )
    if "softmax" in variants:
        yield (
            "softmax for the reasoner",
            program_figures(learned(SoftmaxGate, task, seed), task),
        )
    if "few" in variants and task.test.concepts is not None:
        few = learned(Pipeline, task.with_few_labels(FEW, seed), seed)
        yield (
            "concept labels on 10%",
            program_figures(few, task) | {"same rules": sure_rules(few) == sure_rules(model)},
        )
    if "paper" in variants and task.test.concepts is not None:
        yield (
            "the paper's DCR",
            network_figures(pipeline(Pipeline, task, seed, recipe="paper").train_network(), task),
        )
    if "tree" in variants:
        yield "bottleneck and tree", tree_figures(task, seed)
    if "black-box" in variants:
        answers = np.unique(task.train.labels)[headed(task, seed, bottleneck=False)[1].argmax(axis=1)]
        yield "black box", {"right": 100 * np.mean(answers == task.test.labels)}
    if "black-box" in variants and name == "cub":
        linear = LogisticRegression().fit(task.train.inputs, task.train.labels)
        yield "logistic regression", {"right": 100 * linear.score(task.test.inputs, task.test.labels)}


def show(records: Iterable[dict[str, Any]]) -> None:
    """One table for each task: the mean and the standard deviation over the seeds."""
    tables: Any = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for record in records:
        for column, figure in record["figures"].items():
            tables[record["task"]][record["row"]][column] += [] if np.isnan(figure) else [figure]
    for name, rows in tables.items():
        columns = list(dict.fromkeys(column for cells in rows.values() for column in cells))
        print(f"\n| {name} | {' | '.join(columns)} |\n|---{'|---' * len(columns)}|")
        for row, cells in rows.items():
            print(f"| {row} | {' | '.join(cell(cells[column]) for column in columns)} |")


def cell(figures: list[float]) -> str:
    spread = f" ± {np.std(figures, ddof=1):.2f}" if len(set(figures)) > 1 else ""
    return f"{np.mean(figures):.2f}{spread}" if figures else ""


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tasks", nargs="+", choices=[*TASKS, "pretrained"])
    parser.add_argument("--seeds", type=int, nargs="+", default=range(5))
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=VARIANTS)
    parser.add_argument("--weights", type=Path, help="for `pretrained`: a safetensors file of ResNet-18")
    arguments = parser.parse_args()
    if "pretrained" in arguments.tasks and arguments.weights is None:
        parser.error("pretrained needs --weights")
    tasks, results = TASKS | {"pretrained": lambda seed: digits_by_resnet(arguments.weights)}, []
    learned(Pipeline, TASKS["xor"](0), 0, epochs=1)  # torch loads much on first use
    for title in arguments.tasks:
        for number in arguments.seeds:
            for label, own in run(title, tasks[title](number), number, arguments.variants):
                figures = {column: float(figure) for column, figure in own.items()}
                results.append({"task": title, "seed": number, "row": label, "figures": figures})
                print(json.dumps(results[-1]), flush=True)
    show(results)
