"""How the search's processor time grows with ten times the columns, classes or categories."""

import argparse
import time

import numpy as np
import pandas as pd
from rules_common import table_head, table_row

import neurorules as nr

ROWS = 5000


def numeric(columns=20, classes=2):
    """Each class is a Gaussian cloud in the first ten columns. The other columns are noise."""
    rng = np.random.default_rng(0)
    labels, cells = rng.integers(classes, size=ROWS), rng.normal(size=(ROWS, columns))
    cells[:, :10] += rng.normal(size=(classes, 10))[labels] * 0.8
    return pd.DataFrame(cells.round(2)).add_prefix("x"), labels


def categorical(columns=10, categories=5):
    """Each value of the first three columns has an effect of its own on the log odds."""
    rng = np.random.default_rng(0)
    cells = rng.integers(categories, size=(ROWS, columns))
    effects = rng.normal(0, 1.5, (3, categories))
    effects -= effects.mean(axis=1, keepdims=True)
    odds = sum(effects[column, cells[:, column]] for column in range(3))
    return "v" + pd.DataFrame(cells).add_prefix("x").astype(str), odds + rng.logistic(size=ROWS) > 0


CASES = {
    "numeric columns": (numeric, "columns", 20),
    "categorical columns": (categorical, "columns", 20),
    "classes": (numeric, "classes", 3),
    "few categories": (categorical, "categories", 5),
    "many categories": (categorical, "categories", 20),
}


def seconds(table, objective):
    model, start = nr.RuleClassifier(method="search", objective=objective), time.process_time()
    model.fit(*table)
    return time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--objective", choices=["accuracy", "likelihood"], default="accuracy")
    objective = parser.parse_args().objective
    seconds(categorical(), objective)  # loads the libraries
    table_head("what grows", "from", "to", "CPU, s", "ten times as many, s", "ratio")
    for name, (make, setting, count) in CASES.items():
        small, large = (seconds(make(**{setting: size}), objective) for size in (count, 10 * count))
        table_row(name, count, 10 * count, f"{small:.1f}", f"{large:.1f}", f"{large / small:.1f}")


if __name__ == "__main__":
    main()
