"""Argument graphs: held-out accuracy beside peers, and the genetic search beside simpler ones.

python benchmarks/arguments.py accuracy [--seeds 10] [--only adult iris ...]
python benchmarks/arguments.py search [--seeds 3]
"""

import argparse
import time
from collections import defaultdict

import numpy as np
from rules_common import as_examples
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import neurorules as nr
from neurorules import datasets
from neurorules.formats.tables import infer_vocabulary
from neurorules.learn.arguments.genome import joined, size
from neurorules.learn.arguments.search import GraphSearch, evolve
from neurorules.learn.arguments.settings import ArgumentSettings

HIDDEN_ONLY = {"max_joint": 1}
RUNS = {
    "adult": (datasets.adult, [{"max_edges": 14}, {"max_edges": 30}]),
    "mushroom": (datasets.mushroom, [{"max_edges": 10}]),
    "iris": (datasets.iris, [{"max_edges": 6}]),
    "xor": (datasets.xor, [{}, HIDDEN_ONLY]),
    "monk-1": (lambda: datasets.monks(1), [{}, HIDDEN_ONLY]),
}
SEARCHED = {
    "adult": (datasets.adult, 14),
    "mushroom": (datasets.mushroom, 6),
    "tic-tac-toe": (datasets.tic_tac_toe, 20),
}


def splits(data, seed):
    """The publisher's split; else ten folds of a small table, or 70/30 of a large one."""
    if data.test is not None:
        return [(data.table, data.test)]
    if len(data.table) > 500:
        return [data.split(0.7, seed)]
    folds = StratifiedKFold(10, shuffle=True, random_state=seed).split(*data.frame())
    return [(data.table.take(train), data.table.take(test)) for train, test in folds]


def peers(seed):
    models = {"logistic regression": LogisticRegression(max_iter=1000)}
    models |= {
        f"tree, depth {n}": DecisionTreeClassifier(max_depth=n, random_state=seed) for n in range(1, 6)
    }
    return models


def peer_accuracies(data, train, test, seed):
    (X, y), (X_test, y_test) = data.frame(train), data.frame(test)
    # Whole numbers with few values are categories to us, and so to the peers.
    X, X_test = (part.astype({name: str for name in X if X[name].nunique() <= 10}) for part in (X, X_test))
    encoder = make_pipeline(
        make_column_transformer(
            (StandardScaler(), make_column_selector(dtype_include="number")),
            remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
        )
    )
    X, X_test = encoder.fit_transform(X), encoder.transform(X_test)
    return {name: model.fit(X, y).score(X_test, y_test) for name, model in peers(seed).items()}


def graph_accuracy(data, train, test, seed, settings):
    """The accuracy of the printed text, read back, and its edges."""
    graph = nr.parse(str(nr.ArgumentClassifier(random_state=seed, **settings).fit(*data.frame(train)).graph_))
    X, y = data.frame(test)
    return np.mean(np.array(nr.predict(graph, X).predictions, dtype=object) == y.to_numpy()), graph.edge_count


def accuracy(names, seeds):
    for name in names:
        load, variants = RUNS[name]
        data, results, edges = load(), defaultdict(list), defaultdict(list)
        for seed in range(seeds):
            folds = defaultdict(list)
            for train, test in splits(data, seed):
                for settings in variants:
                    right, count = graph_accuracy(data, train, test, seed, settings)
                    folds[f"graph {settings}"].append(right)
                    edges[f"graph {settings}"].append(count)
                for peer, right in peer_accuracies(data, train, test, seed).items():
                    folds[peer].append(right)
            for model, values in folds.items():
                results[model].append(100 * np.mean(values))
        for model, values in results.items():
            sizes = (
                f"edges: mean {np.mean(edges[model]):.1f}, most {max(edges[model])}" if model in edges else ""
            )
            print(
                f"{name:9} {model:26} {np.mean(values):6.2f} ± {np.std(values):.2f}  "
                f"least {min(values):6.2f}  {sizes}",
                flush=True,
            )


def random_genome(breeder):
    """Random edges from the same inputs: a column, then one of its tests. A fifth of the edges are joint."""
    genome, columns = breeder.empty(), list(breeder.catalogue.columns.values())
    targets = [gene.target for gene in genome]
    while size(genome) < breeder.limits.max_edges:
        inputs = [breeder.pick(breeder.pick(columns).inputs) for _ in range(breeder.pick((1, 1, 1, 1, 2)))]
        genome[joined(breeder.pick(targets), tuple(inputs))] = 0.0
    return breeder.repaired(genome)


def search_scores(examples, limits, seed):
    """The best score that each search reaches in the processor time that the genetic one takes."""
    start, genetic = time.process_time(), GraphSearch.on(examples, limits, np.random.default_rng(seed))
    seeds = genetic.greedy()
    score = genetic.default_score()
    found = {"greedy, once": genetic.best(score)}
    evolve(genetic, seeds, score, ArgumentSettings())
    found["genetic"], seconds = genetic.best(score), time.process_time() - start
    steps = {
        "greedy, restarted": lambda search: search.greedy(),
        "random": lambda search: search.trained([random_genome(search.breeder) for _ in range(8)]),
    }
    for name, step in steps.items():
        end, search = (
            time.process_time() + seconds,
            GraphSearch.on(examples, limits, np.random.default_rng(seed)),
        )
        while time.process_time() < end:
            step(search)
        found[name] = search.best(score)
    return {
        name: (score(each.fit, each.edges), each.fit, each.edges, seconds) for name, each in found.items()
    }


def search(seeds):
    for name, (load, edges) in SEARCHED.items():
        data, settings = load(), ArgumentSettings(max_edges=edges)
        vocabulary = infer_vocabulary(data.table, data.target)
        examples = as_examples(data.table, vocabulary)
        limits = settings.limits(classes=2)
        runs = [search_scores(examples, limits, seed) for seed in range(seeds)]
        for method in runs[0]:
            score, right, count, seconds = np.mean([run[method] for run in runs], axis=0)
            print(
                f"{name:12} {method:18} score {score:.5f}  training {right:.2%}  "
                f"{count:4.1f} edges  {seconds:.1f} CPU-s",
                flush=True,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=["accuracy", "search"])
    parser.add_argument("--seeds", type=int)
    parser.add_argument("--only", nargs="+", choices=RUNS, default=list(RUNS))
    options = parser.parse_args()
    if options.part == "accuracy":
        accuracy(options.only, options.seeds or 10)
    else:
        search(options.seeds or 3)
