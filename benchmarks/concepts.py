"""The tables of the DCR paper, with ours beside them. The figures are in docs/benchmarks/reasoner.md.

python benchmarks/concepts.py
python benchmarks/concepts.py xor dot --seeds 1
"""

from __future__ import annotations

import argparse
import sys
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

import neurorules as nr
from neurorules.experiments.baselines import reasoner_judge, sensitivity
from neurorules.experiments.dcr import PAPER, Experiment, GeneratedStudy
from neurorules.experiments.molecules import MoleculeStudy, check_groups

TEMPERATURES = (0.1, 0.5, 1, 2, 10)
OURS, THEIRS = "DCR", "DCR, the paper's recipe"
TREE, LINEAR, RELU = "decision tree on truths", "logistic regression on truths", "ReLU network on truths"

# Tables 4, 5 and 8 of Barbiero et al., in the order of `PAPER`'s tasks.
PUBLISHED = {
    "sensitivity": {
        OURS: [own[0] for own in PAPER.values()],
        TREE: [0, 0, 0, 0],
        LINEAR: [0, 0, 0, 0],
        RELU: [0.939, 0.110, 0.148, 0.995],
    },
    "counterfactual": {
        OURS: [own[1] for own in PAPER.values()],
        TREE: [0.339, 0.395, 0.443, 0.185],
        LINEAR: [0.992, 0.451, 0.530, 0.347],
        RELU: [0.622, 0.469, 0.448, 0.279],
    },
    "rule_length": {
        OURS: [own[2] for own in PAPER.values()],
        TREE: [2, 3, 2, 4.84],
        "decision tree on embeddings": [1.4, 1.4, 1.93, 2.35],
    },
}
# Table 2: a class, the concepts of its rule, and the published error in percent.
TRUE_RULES = {
    "xor": [(0, (0, 0), 0.0), (0, (1, 1), 0.0), (1, (0, 1), 0.02), (1, (1, 0), 0.01)],
    "trigonometry": [(0, (0, 0, 0), 0.0), (1, (1, 1, 1), 0.0)],
}
TITLES = {
    "auc": ("Task AUC", 4),
    "rules": ("Plain rules, in percent", 2),
    "true rules": ("Percent of a true rule's examples that get another class from the network", 2),
    "sensitivity": ("Sensitivity", 3),
    "counterfactual": ("Counterfactual area", 3),
    "flips": ("Counterfactuals by flipping, in percent of the test examples", 1),
    "rule_length": ("Rule length", 2),
    "temperature": ("The effect of the temperature on Mutagenicity", 3),
    "groups": ("Marked groups among the test molecules, in percent", 0),
    "literals": ("Marked concepts in the program", 1),
}

# For each table, each row and each column, one figure a seed.
tables: dict[str, dict[str, dict[str, list[float]]]] = defaultdict(
    lambda: defaultdict(lambda: defaultdict(list))
)


def record(row: str, column: str, figures: Mapping[str, float | None]) -> None:
    for table, figure in figures.items():
        if figure is not None:
            tables[table][row][column].append(figure)


def run(task: str, seed: int) -> None:
    if task == "mutagenicity":
        study = MoleculeStudy(nr.datasets.mutagenicity(), seed)
        ours, theirs = study.experiment(), study.experiment(context=False)
        study_molecules(study, ours)
    else:
        ours, theirs = (GeneratedStudy(task, seed, recipe=recipe).experiment for recipe in ("joint", "paper"))
    for row, experiment in ((OURS, ours), (THEIRS, theirs)):
        record(row, task, experiment.figures()._asdict())
        study_flips(row, task, experiment)
    for inputs in ("truths", "embeddings"):
        for model, figures in ours.baselines(inputs).items():
            record(f"{model} on {inputs}", task, figures._asdict())
    judge = reasoner_judge(ours.reasoner, ours.test.embeddings, abstain=True)
    strict = sensitivity(judge, ours.test.truths.numpy(), np.random.default_rng(seed))
    record("DCR, with no explanation below one half", task, {"sensitivity": strict})
    study_rules(task, ours)


def study_rules(task: str, experiment: Experiment) -> None:
    summary, test = experiment.summary, experiment.explain(experiment.test)
    verbatim = experiment.explain(experiment.train).program(simplify=False)
    shares = {
        "network, right": summary.network_accuracy,
        "plain rules, right": summary.accuracy,
        "the network's rules as written, right": test.summary(verbatim).accuracy,
        "ceiling of the true concepts": summary.true_ceiling,
        "error of the Booleanised local rules": summary.rule_error,
    }
    if experiment.known:
        for row, program in (("program", experiment.program), ("rules as written", verbatim)):
            shares[f"{row} proved equivalent to XOR, seeds"] = nr.compare(
                program, nr.parse(experiment.known)
            ).equivalent
    for row, share in shares.items():
        record(row, task, {"rules": None if share is None else 100 * share})
    predicted = np.array([rule.prediction for rule in test])
    for label, concepts, published in TRUE_RULES.get(task, ()):
        own = ((experiment.test.truths.numpy() > 0.5) == concepts).all(axis=1)
        body = ", ".join("\\+ " * (not truth) + f"c{k}" for k, truth in enumerate(concepts))
        row = f"{task}: `{'y' if label else 'not_y'} :- {body}.`"
        record(row, "ours", {"true rules": 100 * np.mean(predicted[own] != label)})
        tables["true rules"][row]["published"] = [published]


def study_flips(row: str, task: str, experiment: Experiment) -> None:
    explanations = experiment.explain(experiment.test)
    found = [own for example in range(len(explanations)) if (own := explanations.counterfactual(example))]
    shares = {"found": found, "the new rule holds": [own for own in found if own.after.degree > 0.5]}
    if task == "xor":
        shares["true of XOR"] = [own for own in found if len(own.changes) == 1]
    for name, own in shares.items():
        record(f"{row}: {name}", task, {"flips": 100 * len(own) / len(explanations)})


def study_molecules(study: MoleculeStudy, experiment: Experiment) -> None:
    record("the graph network's own head", "mutagenicity", {"auc": study.head_auc()})
    check = check_groups(study, experiment)
    for name, group in check.groups.items():
        for column in group._fields[1:]:
            record(name, column.replace("_", " "), {"groups": 100 * getattr(group, column)})
    counts = {
        "concepts": len(check.marked_concepts),
        "literals for a mutagen": check.towards,
        "against": check.against,
    }
    for column, count in counts.items():
        record("count", column, {"literals": count})
    for temperature in TEMPERATURES:
        trial = study.experiment(temperature=temperature)
        summary = trial.explain(trial.test).summary(experiment.program)
        record(f"τ = {temperature}", "rule length", {"temperature": summary.rule_length})
        record(f"τ = {temperature}", "AUC", {"temperature": summary.auc})


def show(table: str) -> None:
    (title, digits), rows = TITLES[table], tables[table]
    columns = list(dict.fromkeys(column for cells in rows.values() for column in cells))
    print(f"\n{title}\n\n| | {' | '.join(columns)} |\n|---{'|---' * len(columns)}|")
    for row, cells in rows.items():
        published = dict(zip(PAPER, PUBLISHED.get(table, {}).get(row, ()), strict=False))
        texts = (cell(cells.get(column, ()), published.get(column), digits) for column in columns)
        print(f"| {row} | {' | '.join(texts)} |")


def cell(figures: Sequence[float], published: float | None, digits: int) -> str:
    if not figures:
        return ""
    spread = f" ± {np.std(figures, ddof=1):.{digits}f}" if len(figures) > 1 else ""
    return f"{np.mean(figures):.{digits}f}{spread}" + ("" if published is None else f" ({published:g})")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tasks", nargs="*", metavar="TASK", help=f"of {', '.join(PAPER)}; by default all")
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    if unknown := set(arguments.tasks) - set(PAPER):
        parser.error(f"there is no task {unknown.pop()}")
    for name in arguments.tasks or PAPER:
        for number in range(arguments.seeds):
            run(name, number)
            print(f"{name}, seed {number}: {time.process_time():.0f} CPU-seconds so far", file=sys.stderr)
    print(
        "Each cell is the mean and the standard deviation over the seeds. The paper's figure is in brackets."
    )
    for own in filter(tables.__contains__, TITLES):
        show(own)
