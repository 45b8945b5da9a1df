"""Accuracy against literals: the rule learner beside decision trees, FIGS, RIPPER and torch-explain."""

import argparse
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from rules import TASKS
from rules import measure as measure_task
from rules_common import SEEDS, Results, bundled, learn, parts, table_head, table_row
from rules_peer_models import PEERS

from neurorules import datasets

OURS = "neurorules"

# Each table, and the limits on literals that we run beside the default.
TABLES = {
    "mushroom": (TASKS["mushroom"][0], [2, 4]),
    "tic-tac-toe": (TASKS["tic-tac-toe"][0], [4, 12]),
    "monk-1": (TASKS["monk-1"][0], [3]),
    "monk-2": (TASKS["monk-2"][0], []),
    "monk-3": (TASKS["monk-3"][0], []),
    "iris": (lambda seed: datasets.iris(), [2]),
    "wine": (lambda seed: bundled("wine"), [3]),
    "breast-cancer": (lambda seed: bundled("breast_cancer"), [2, 4]),
    "planted-8": (TASKS["planted-8"][0], [16]),
    "mixed-kinds": (TASKS["mixed-kinds"][0], [8]),
    "digits": (lambda seed: bundled("digits"), [32]),
    "adult": (TASKS["adult"][0], [8]),
}


def measure(name, system, size, seed):
    dataset = TABLES[name][0](seed=seed)
    if system == OURS:
        return learn(dataset, seed, max_literals=size).figures
    (train, labels), (test, truth) = map(dataset.frame, parts(dataset, seed))
    codes = {label: code for code, label in enumerate(sorted(set(labels)))}
    start = time.process_time()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        probabilities, literals = PEERS[system][0](train, labels.map(codes).to_numpy(), test, size, seed)
    accuracy = float(np.mean(probabilities.argmax(axis=1) == truth.map(codes).to_numpy()))
    return {"accuracy": accuracy, "literals": literals, "seconds": time.process_time() - start}


def figures(name, system, size, seed, results):
    if system == OURS and size is None and name in TASKS:
        return results.get((name, seed, "dcr"), partial(measure_task, name, seed, "dcr"))
    # Adult has one split, and a peer takes up to half a minute on it.
    key = (name, system, size, SEEDS[0] if name == "adult" and system != OURS else seed)
    return results.get(key, partial(measure, *key))


def curves(name, results, seeds):
    """For each system and size: mean literals, mean accuracy in percent and its standard deviation."""
    sizes = {OURS: [*TABLES[name][1], None]} | {peer: sizes for peer, (_, sizes) in PEERS.items()}
    found = {}
    for system in sizes:
        runs = [[figures(name, system, size, seed, results) for size in sizes[system]] for seed in seeds]
        literals, accuracy = (
            np.array([[run[key] for run in row] for row in runs]) for key in ("literals", "accuracy")
        )
        found[system] = np.column_stack(
            [literals.mean(0), 100 * accuracy.mean(0), 100 * accuracy.std(0, ddof=1)]
        )
    return found


def report(name, found):
    literals, accuracy, spread = found[OURS][-1]
    cells = []
    for peer in PEERS:
        size, best, _ = max(found[peer].tolist(), key=lambda point: (round(point[1], 1), -point[0]))
        small = max((point[1] for point in found[peer] if point[0] <= literals), default=None)
        cells.append(f"{'–' if small is None else f'{small:.1f}'} / {best:.1f} ({size:.0f})")
    beaten_by = {
        peer
        for size, ours, deviation in found[OURS]
        for peer in PEERS
        if any(other < size and theirs > ours + deviation for other, theirs, _ in found[peer])
    }
    table_row(
        name,
        f"{accuracy:.1f} ± {spread:.1f} ({literals:.0f})",
        *cells,
        ", ".join(sorted(beaten_by)) or "none",
    )


def draw(tables, path):
    import matplotlib

    matplotlib.use("agg")
    from matplotlib import pyplot, ticker

    rows = -(-len(tables) // 4)
    figure, axes = pyplot.subplots(
        rows, 4, figsize=(13, 2.8 * rows + 0.6), layout="constrained", squeeze=False
    )
    for axis, (name, found) in zip(axes.flat, tables.items(), strict=False):
        for (system, points), marker in zip(found.items(), "osD^v", strict=True):
            literals, accuracy, spread = points[np.argsort(points[:, 0])].T
            style = {"color": "black", "zorder": 3} if system == OURS else {"linewidth": 1, "markersize": 3}
            axis.errorbar(
                np.maximum(literals, 1),
                accuracy,
                spread,
                marker=marker,
                label=system,
                elinewidth=0.5,
                **style,
            )
        top = max(points[:, 1].max() for points in found.values())
        bottom = max(min(points[:, 1].min() for points in found.values()), top - 40)
        axis.set(title=name, xscale="log", xlim=(0.9, 400), ylim=(bottom - 1, top + 2))
        axis.xaxis.set_major_formatter(ticker.ScalarFormatter())
    figure.supxlabel("literals")
    figure.supylabel("test accuracy, %")
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=5, frameon=False)
    figure.savefig(path, dpi=90)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "tables", nargs="*", metavar="TABLE", help=f"any of {', '.join(TABLES)}; all by default"
    )
    parser.add_argument("--seeds", type=int, choices=range(2, len(SEEDS) + 1), default=len(SEEDS))
    parser.add_argument("--results", type=Path, help="a file that keeps the figures, to resume from")
    parser.add_argument("--picture", type=Path, help="where to draw accuracy against literals")
    options = parser.parse_args()
    results, tables = Results(options.results), {}
    table_head("table", OURS, *PEERS, "smaller and more accurate")
    for name in options.tables or TABLES:
        tables[name] = curves(name, results, SEEDS[: options.seeds])
        report(name, tables[name])
    if options.picture:
        draw(tables, options.picture)


if __name__ == "__main__":
    main()
