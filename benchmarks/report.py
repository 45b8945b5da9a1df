"""The time and the size of a report on a large model, start-up included.

python benchmarks/report.py
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import neurorules as nr

ROWS, PARTS, CLASSES, CATEGORICAL, NUMERIC = 50_000, 200, 20, 30, 10
LABELS = [f"grade_{k}" for k in range(CLASSES)]
DIRECTIVES = [
    *(f":- column(c{i}, [a, b, c, d])." for i in range(CATEGORICAL)),
    *(f":- column(n{i}, numeric)." for i in range(NUMERIC)),
    f":- target(y, [{', '.join(LABELS)}]).",
]


def rules(generator: np.random.Generator) -> list[str]:
    """As the learner writes them: each class yields to the earlier ones, and the last is the default."""
    lines = []
    for label in np.arange(PARTS) * (CLASSES - 1) // PARTS:
        body = [f"c{i}({generator.choice(list('abcd'))})" for i in generator.permutation(CATEGORICAL)[:3]]
        body += [f"n{generator.integers(NUMERIC)}(N), N > {generator.integers(20, 60)}"]
        body += [f"\\+ earlier_than({LABELS[label]})"] if label else []
        lines.append(f"{generator.uniform(0.6, 0.99):.3f}::y({LABELS[label]}) :- {', '.join(body)}.")
    for k in range(1, CLASSES):
        before = f"earlier_than({LABELS[k - 1]}) ; " if k > 1 else ""
        lines.append(f"earlier_than({LABELS[k]}) :- {before}y({LABELS[k - 1]}).")
    return [*lines, f"y({LABELS[-1]}) :- \\+ earlier_than({LABELS[-1]})."]


def edges(generator: np.random.Generator) -> list[str]:
    lines = [f"argument(i{i}, 1) :- c{i}(a)." for i in range(CATEGORICAL)]
    lines += [f"argument(i{CATEGORICAL + i}, rising(n{i}, 0, 100))." for i in range(NUMERIC)]
    for label in LABELS:
        lines.append(f"argument(y({label}), 0.3).")
        for source in generator.permutation(CATEGORICAL + NUMERIC)[: PARTS // CLASSES]:
            verb = generator.choice(["supports", "attacks"])
            lines.append(f"{verb}(i{source}, y({label}), {generator.uniform(0.5, 3):.2f}).")
    return lines


def table(model: nr.Program | nr.ArgumentGraph, generator: np.random.Generator) -> pd.DataFrame:
    """Random rows with the model's own labels, a tenth of them drawn anew."""
    cells = {f"c{i}": generator.choice(list("abcd"), ROWS) for i in range(CATEGORICAL)}
    frame = pd.DataFrame(cells | {f"n{i}": generator.integers(0, 100, ROWS) for i in range(NUMERIC)})
    noisy = generator.random(ROWS) < 0.1
    return frame.assign(
        y=np.where(noisy, generator.choice(LABELS, ROWS), nr.predict(model, frame).predictions)
    )


def main() -> None:
    generator = np.random.default_rng(0)
    for write in (rules, edges):
        with tempfile.TemporaryDirectory() as folder:
            model, data, page = (Path(folder, name) for name in ("model.nr", "data.csv", "page.html"))
            model.write_text("\n".join([*DIRECTIVES, *write(generator)]))
            table(nr.load(model), generator).to_csv(data, index=False)
            start = os.times()
            command = [sys.executable, "-m", "neurorules", "report", model, data, "-o", page]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            end = os.times()
            seconds = end.children_user + end.children_system - start.children_user - start.children_system
            print(f"{PARTS} {write.__name__}: {seconds:.1f} CPU s, {page.stat().st_size / 1000:.0f} kB")


if __name__ == "__main__":
    main()
