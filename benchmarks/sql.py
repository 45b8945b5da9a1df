"""The SQL export against `predict`, on every row of the twelve tables, in SQLite and DuckDB.

python benchmarks/sql.py FOLDER [--rows 1000]

Models are learned from a sample of each table in $NEURORULES_DATA/tables, and kept in FOLDER.
"""

import argparse
import os
import sqlite3
import time
import warnings
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd

import neurorules as nr

LEARNERS = {
    "accuracy": lambda: nr.RuleClassifier(method="search", random_state=0),
    "likelihood": lambda: nr.RuleClassifier(method="search", objective="likelihood", random_state=0),
    "graph": lambda: nr.ArgumentClassifier(max_edges=30, generations=1, random_state=0),
}


def learned(path, way, frame, rows):
    if not path.exists():
        sample = frame.sample(min(rows, len(frame)), random_state=0)
        fitted = LEARNERS[way]().fit(sample.iloc[:, :-1], sample.iloc[:, -1])
        nr.save(fitted.graph_ if way == "graph" else fitted.program_, path)
    return nr.load(path)


def databases(path):
    """Each engine, with the types that it or pandas infers, and with every cell as text."""
    for is_text in (False, True):
        lite, duck = sqlite3.connect(":memory:"), duckdb.connect(config={"threads": 1})
        options = {"dtype": str, "keep_default_na": False} if is_text else {"float_precision": "round_trip"}
        pd.read_csv(path, **options).to_sql("data", lite, index=False)
        duck.execute("CREATE TABLE data AS FROM read_csv(?, all_varchar = ?)", [str(path), is_text])
        yield from (("sqlite", lite), ("duckdb", duck))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=1000, help="the rows to learn from")
    options = parser.parse_args()
    options.folder.mkdir(exist_ok=True)
    warnings.simplefilter("ignore")
    print(
        "| table | rows | other predictions | largest difference | SQLite, s | DuckDB, s |\n"
        + "|---" * 6
        + "|"
    )
    for path in sorted(Path(os.environ["NEURORULES_DATA"], "tables").glob("*.csv")):
        frame, engines = pd.read_csv(path), list(databases(path))
        wrong, largest, seconds = 0, 0.0, {"sqlite": 0.0, "duckdb": 0.0}
        for way in LEARNERS:
            model = learned(options.folder / f"{path.stem}.{way}.nr", way, frame, options.rows)
            ours, queries = (
                nr.predict(model, path),
                {name: nr.to_sql(model, dialect=name) for name in seconds},
            )
            for dialect, database in engines:
                start = time.process_time()
                theirs = database.execute(queries[dialect]).fetchall()
                seconds[dialect] = max(seconds[dialect], time.process_time() - start)
                wrong += sum(row[0] != own for row, own in zip(theirs, ours.predictions, strict=True))
                gaps = np.abs(np.array([row[1:] for row in theirs], float) - ours.probabilities)
                largest = np.maximum(largest, gaps.max())
        times = " | ".join(f"{each:.2f}" for each in seconds.values())
        print(f"| {path.stem} | {len(frame):,} | {wrong} | {largest:.0e} | {times} |", flush=True)


if __name__ == "__main__":
    main()
