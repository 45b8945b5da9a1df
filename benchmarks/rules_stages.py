"""What each stage of the learner adds: the network, its own rules, the search, helpers, and a teacher."""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
from rules_common import SEEDS, Results, learn, parts, table_head, table_row
from rules_peers import TABLES

from neurorules.formats.tables import encode, encode_labels, infer_vocabulary
from neurorules.learn.rules.binarise import binarise
from neurorules.learn.rules.learn import learn as learn_rules
from neurorules.learn.rules.network import train_network
from neurorules.learn.rules.settings import RuleSettings
from neurorules.learn.run import Run
from neurorules.learn.tables import Examples
from neurorules.tabular.column_tests import truths
from neurorules.tabular.rows import Rows

NAMES = ["tic-tac-toe", "monk-1", "monk-2", "monk-3", "iris", "wine", "breast-cancer", "planted-8"]
TAUGHT_ROWS = 600


def own_rules(network, rows, labels, test):
    """The paper's global rule: all local rules, joined by `or`. The class with most rules firing wins."""
    rules = network.proposals(rows, None).rules
    votes = np.zeros((len(test), labels.max() + 1))
    votes[:, np.bincount(labels).argmax()] = 0.5
    cells = {concept: truths(concept, test) for concept in network.concepts}
    for label, conditions in rules:
        votes[:, label] += np.all([cells[concept] == sign for concept, sign in conditions], axis=0)
    return votes.argmax(axis=1), sum(len(rule.conditions) for rule in rules)


def taught(network, rows, labels, rng):
    """The rows, and new ones that the network labels: real rows with a third of their cells from others."""
    bases = rng.integers(len(rows), size=TAUGHT_ROWS)

    def mixed(cells):
        return np.where(rng.random(TAUGHT_ROWS) < 1 / 3, rng.choice(cells, TAUGHT_ROWS), cells[bases])

    new = Rows(rows.vocabulary, {name: mixed(cells) for name, cells in rows.cells.items()}, TAUGHT_ROWS)
    both = {name: np.concatenate([cells, new.cells[name]]) for name, cells in rows.cells.items()}
    return Rows(rows.vocabulary, both, len(rows) + TAUGHT_ROWS), np.concatenate(
        [labels, network.predict(new)]
    )


def measure(name, seed):
    dataset = TABLES[name][0](seed=seed)
    train, test = parts(dataset, seed)
    vocabulary = infer_vocabulary(train, dataset.target)
    rows, labels = encode(train, vocabulary), encode_labels(train, vocabulary)
    test, truth = encode(test, vocabulary), encode_labels(test, vocabulary)
    rng = np.random.default_rng(seed)
    space = binarise(Examples.unweighted(rows, labels))
    network, _ = train_network(space, rng, Run())
    votes, size = own_rules(network, rows, labels, test)
    lessons = Examples.unweighted(*taught(network, rows, labels, rng), Examples.unweighted(test, truth))
    pupil = learn_rules(lessons, RuleSettings(method="search"), Run(seed=seed)).summary

    def learned(**settings):
        figures = learn(dataset, seed, **settings).figures
        return figures["accuracy"], figures["literals"]

    return {
        "network": (np.mean(network.predict(test) == truth), 0),
        "its own rules": (np.mean(votes == truth), size),
        "search, no helpers": learned(method="search", helpers=False),
        "search": learned(method="search"),
        "DCR, then search": learned(method="dcr"),
        "search, taught by DCR": (pupil.accuracy, pupil.literals),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=f"any of {', '.join(TABLES)}")
    parser.add_argument("--seeds", type=int, choices=range(1, len(SEEDS) + 1), default=len(SEEDS))
    parser.add_argument("--results", type=Path, help="a file that keeps the figures, to resume from")
    options = parser.parse_args()
    results = Results(options.results)
    for place, name in enumerate(options.tables or NAMES):
        runs = [results.get((name, seed), partial(measure, name, seed)) for seed in SEEDS[: options.seeds]]
        if place == 0:
            table_head("table", *runs[0])
        means = [np.mean([run[stage] for run in runs], axis=0) for stage in runs[0]]
        table_row(
            name, *(f"{100 * accuracy:.1f}" + f" ({size:.0f})" * bool(size) for accuracy, size in means)
        )


if __name__ == "__main__":
    main()
