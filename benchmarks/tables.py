"""The time and the peak memory that large tables take, each job in a process of its own.

Reading includes finding the vocabulary and encoding. pandas' `read_csv`, which does neither, is the peer.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from neurorules import datasets
from neurorules.formats.tables import as_table, read_table, write_table
from neurorules.models.loading import as_model

BLOCK = 100_000
READ = (
    "import sys; from neurorules.formats.tables import *; table = read_table(sys.argv[1]);"
    "vocabulary = infer_vocabulary(table, 'y'); encode(table, vocabulary); encode_labels(table, vocabulary)"
)
PANDAS = "import sys, pandas; pandas.read_csv(sys.argv[1])"
NEURORULES = "from neurorules.cli.main import main; main()"


def repeated(path, table, rows):
    write_table(path, table)
    header, _, body = path.read_bytes().partition(b"\n")
    with open(path, "wb") as file:
        file.write(header + b"\n")
        file.writelines([body] * (rows // len(table)))
    return path


def measure(name, script, *arguments):
    start = time.perf_counter()
    command = [sys.executable, "-c", script, *map(str, arguments)]
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{name} failed: {command}")
    seconds, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    print(f"{name:48} {seconds:6.1f} s  {cpu:6.1f} CPU-s  {usage.ru_maxrss / 1024:6.0f} MB", flush=True)


def evaluation_seconds(folder):
    """The rules alone, on rows that are already encoded."""
    model, rows = as_model(folder / "known.pl").bind(read_table(folder / "mixed.csv")).guarded()
    start = time.process_time()
    model.probabilities(rows)
    return time.process_time() - start


def make_files(folder, rows, predicted):
    mixed = datasets.planted(columns=14, rows=BLOCK, kinds=("boolean", "categorical", "numeric"))
    random = np.random.default_rng(0)
    floats = {f"x{i}": random.normal(size=BLOCK).round(6) for i in range(14)}
    repeated(folder / "mixed.csv", mixed.table, rows)
    repeated(folder / "floats.csv", as_table(floats | {"y": random.integers(0, 2, BLOCK)}), rows)
    repeated(folder / "new.csv", mixed.table, predicted)
    (folder / "known.pl").write_text(mixed.known)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000, help="rows to read whole")
    parser.add_argument("--predicted", type=int, default=10_000_000, help="rows to stream through predict")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # In another process, because a child's peak memory starts from its parent's.
        if os.fork() == 0:
            make_files(folder, options.rows, options.predicted)
            os._exit(0)
        os.wait()
        for kind in ("mixed", "floats"):
            measure(f"read {options.rows:,} rows, {kind}", READ, folder / f"{kind}.csv")
            measure("  pandas.read_csv", PANDAS, folder / f"{kind}.csv")
        files = (folder / "known.pl", folder / "new.csv", "-o", folder / "out.csv")
        measure(f"predict {options.predicted:,} rows, mixed", NEURORULES, "predict", *files)
        print(f"the rules alone on {options.rows:,} rows: {evaluation_seconds(folder):.3f} CPU-s")


if __name__ == "__main__":
    main()
