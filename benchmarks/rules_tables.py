"""Rules and graphs on twelve real tables, beside their peers: accuracy, AUC, calibration and processor time.

It reads `tables/NAME.csv` under `NEURORULES_DATA`. Each split is stratified, 70% to 30%.
"""

import argparse
import os
import time
import warnings
from dataclasses import asdict
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
import rules_peer_models as peers
from rules_common import SEEDS, Results, as_examples, table_head, table_row
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_limits

import neurorules as nr
from neurorules.formats.tables import as_table, encode, infer_vocabulary
from neurorules.learn.rules.binarise import binarise
from neurorules.learn.run import Run
from neurorules.tabular.scores import scores

TWO_CLASSES = ["credit-g", "credit-card", "spambase", "sick", "kr-vs-kp"]
TABLES = [*TWO_CLASSES, "cmc", "splice", "car", "vehicle", "segment", "vowel", "letter"]
EDGES = 30


def rules(train, labels, test, size, seed, objective):
    model = nr.RuleClassifier(method="search", objective=objective, max_literals=size, random_state=seed)
    return model.fit(train, labels).predict_proba(test), model.summary_.literals


def graph(train, labels, test, size, seed, objective):
    model = nr.ArgumentClassifier(objective=objective, max_edges=size, random_state=seed)
    return model.fit(train, labels).predict_proba(test), model.graph_.edge_count


def network_alone(train, labels, test, size, seed):
    from neurorules.learn.rules.network import train_network

    table = as_table(train.assign(label=labels))
    vocabulary = infer_vocabulary(table, "label", kinds={"label": "categorical"})
    trained, _ = train_network(binarise(as_examples(table, vocabulary)), np.random.default_rng(seed), Run())
    return np.eye(labels.max() + 1)[trained.predict(encode(as_table(test), vocabulary))], 0


SYSTEMS = {
    "rules": partial(rules, objective="accuracy"),
    "rules, likelihood": partial(rules, objective="likelihood"),
    "graph": partial(graph, objective="accuracy"),
    "graph, likelihood": partial(graph, objective="likelihood"),
    "network": network_alone,
    "tree": peers.tree,
    "FIGS": peers.figs,
    "RuleFit": peers.rulefit,
    "RIPPER": peers.ripper,
    "logistic": peers.logistic,
    "EBM": peers.ebm,
    "boosting": peers.boosting,
}
# RuleFit's size counts rules, of two or three literals each.
SWEEPS = {
    "rules, likelihood": [10, 30],
    "graph, likelihood": [EDGES],
    "tree": [10, 30, 100],
    "FIGS": [10, 30],
    "RuleFit": [4, 12],
    "RIPPER": [10, 30],
    "logistic": [None],
    "boosting": [None],
}


@cache
def read(name):
    table = pd.read_csv(Path(os.environ["NEURORULES_DATA"], "tables", f"{name}.csv"))
    return table.iloc[:, :-1], np.unique(table.iloc[:, -1], return_inverse=True)[1]


def measure(name, system, size, seed):
    cells, labels = read(name)
    train, test, known, truth = train_test_split(
        cells, labels, test_size=0.3, stratify=labels, random_state=seed
    )
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        start = time.process_time()
        probabilities, size = SYSTEMS[system](train, known, test, size, seed)
        seconds = time.process_time() - start
    return {**asdict(scores(probabilities, truth)), "size": size, "seconds": seconds}


def against_trees(runs, tables, options, system, key):
    """The tree of each split has as many splits as that split's rules have literals."""
    table_head(
        "table", "literals", key, "the tree's", "log loss", "calibration error", "CPU, s", "boosting's"
    )
    leads, ratios = [], []
    for name in tables:
        ours, boosting = runs(name, system), runs(name, "boosting")
        trees = runs(name, "tree", ours["size"].clip(lower=1))
        leads.append(ours[key].mean() - trees[key].mean())
        ratios.append(ours.seconds.mean() / boosting.seconds.mean())
        table_row(
            name,
            f"{ours['size'].mean():.0f}",
            *(f"{each[key].mean():.4f}" for each in (ours, trees)),
            *(f"{ours[each].mean():.3f}" for each in ("log_loss", "calibration_error")),
            *(f"{each.seconds.mean():.2f}" for each in (ours, boosting)),
        )
    print(
        f"\nAt or above the tree on {sum(lead > -1e-9 for lead in leads)} of {len(leads)}; the least lead is "
        f"{min(leads):+.4f}. {np.exp(np.log(ratios).mean()):.1f} times boosting's time (geometric mean)."
    )


def graphs(runs, tables, options):
    sizes = {"graph": EDGES, "FIGS": EDGES, "EBM": options.bags, "logistic": None, "boosting": None}
    table_head("table", *sizes)
    areas = []
    for name in (name for name in tables if name in TWO_CLASSES):
        found = {system: runs(name, system, size).mean() for system, size in sizes.items()}
        areas.append([each.auc for each in found.values()])
        shown = (f"{x.auc:.3f}" + f" ({x['size']:.0f})" * ("graph" in own) for own, x in found.items())
        table_row(name, *shown)
    table_row("mean", *(f"{area:.4f}" for area in np.mean(areas, axis=0)))


def network(runs, tables, options):
    """The default method's first stage, beside the search. A process pays for loading torch only once."""
    start = time.process_time()
    measure("car", "network", None, 0)
    again = measure("car", "network", None, 0)["seconds"]
    print(f"Loading torch takes {time.process_time() - start - 2 * again:.1f} CPU seconds.\n")
    table_head("table", "network, s", "its accuracy", "search, s")
    for name in tables:
        own, search = runs(name, "network").mean(), runs(name, "rules").mean()
        table_row(name, f"{own.seconds:.1f}", f"{own.accuracy:.3f}", f"{search.seconds:.1f}")


def sweep(runs, tables, options):
    """Accuracy in percent and AUC, with literals, at each size."""
    table_head("table", *SWEEPS)
    for name in tables:
        cells = []
        for system, sizes in SWEEPS.items():
            if system in ("RuleFit", "graph, likelihood") and name not in TWO_CLASSES:
                sizes = []
            found = [runs(name, system, size).mean() for size in sizes]
            shown = (
                f"{100 * x.accuracy:.1f} / {x.auc:.3f}" + f" ({x['size']:.0f})" * any(sizes) for x in found
            )
            cells.append("<br>".join(shown))
        table_row(name, *cells)


REPORTS = {
    "accuracy": partial(against_trees, system="rules", key="accuracy"),
    "likelihood": partial(against_trees, system="rules, likelihood", key="auc"),
    "graphs": graphs,
    "network": network,
    "sweep": sweep,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", choices=REPORTS)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=f"any of {', '.join(TABLES)}")
    parser.add_argument("--seeds", type=int, choices=range(1, len(SEEDS) + 1), default=len(SEEDS))
    parser.add_argument("--bags", type=int, default=14, help="EBM's outer bags")
    parser.add_argument("--results", type=Path, help="a file that keeps the figures, to resume from")
    options = parser.parse_args()
    results, seeds = Results(options.results), SEEDS[: options.seeds]

    def runs(name, system, size=None):
        """A row of figures for each split. `size` may differ from split to split."""
        sizes = np.broadcast_to(size, len(seeds)).tolist()
        keys = [(name, system, each, seed) for each, seed in zip(sizes, seeds, strict=True)]
        return pd.DataFrame([results.get(key, partial(measure, *key)) for key in keys])

    for system in ("rules", "boosting"):
        measure("car", system, None, 0)  # loads the libraries, which would count against the first table
    REPORTS[options.report](runs, options.tables or TABLES, options)


if __name__ == "__main__":
    main()
