"""Relational rules: Popper's tasks, planted programs under noise, and growth with the number of facts.

python benchmarks/relations.py tasks [--no-bias] [NAME ...]    needs NEURORULES_DATA
python benchmarks/relations.py planted [NAME ...]
python benchmarks/relations.py scale
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from relations_planted import KNOWN, write

import neurorules as nr
from neurorules.operations.export import checked_export

EXACT = ["zendo1", "zendo2", "trains1", "trains3", "rock-paper-scissors", "buttons", "coins", "imdb3"]
NOISY = ["zendo2-noisy", "alzheimer-amine", "alzheimer-toxic", "wordnet"]


def split(source: Path, scratch: Path, held_out: int, with_bias: bool) -> tuple[Path, Path]:
    """Every fourth example goes to the test folder."""
    lines = [line for line in (source / "exs.pl").read_text().splitlines() if line.strip()]
    folders = scratch / source.name / "train", scratch / source.name / "test"
    for folder, is_test in zip(folders, (False, True), strict=True):
        folder.mkdir(parents=True)
        for name in ["bk.pl", "bias.pl"] if with_bias else ["bk.pl"]:
            shutil.copyfile(source / name, folder / name)
        (folder / "exs.pl").write_text(
            "\n".join(line for n, line in enumerate(lines) if (n % 4 == held_out) == is_test)
        )
    return folders


def accuracy(program, folder: Path) -> float:
    labels = [line.startswith("pos") for line in (folder / "exs.pl").read_text().splitlines()]
    return 100 * np.mean(np.array(nr.predict(nr.parse(str(program)), folder).predictions) == labels)


def tasks(options, scratch: Path) -> None:
    for name in options.names or EXACT + NOISY:
        source = Path(os.environ["NEURORULES_DATA"], "relations", name)
        train, test = split(source, scratch, options.held_out, not options.no_bias)
        start = time.process_time()
        learned = nr.learn_relations(train, time_limit=options.time_limit)
        seconds, summary = time.process_time() - start, learned.summary
        line = f"{name:20} {accuracy(learned.model, test):5.1f}% {summary.rules:3} rules"
        line += f" {summary.literals:3} literals {seconds:5.1f} CPU s{' (time limit)' * summary.timed_out}"
        if options.check:
            line += f"  {checked_export(learned.model, test, 'problog')[1]}"
        print(line, f"\n{learned.model}" * options.show, flush=True)


def planted(options, scratch: Path) -> None:
    for name in options.names or KNOWN:
        results = []
        for seed in range(5):
            write(scratch / "train", name, size=200, examples=400, noise=0.05, seed=seed)
            write(scratch / "test", name, size=1000, examples=4000, noise=0, seed=100 + seed)
            program = nr.learn_relations(scratch / "train", seed=seed, time_limit=options.time_limit).model
            verdict = {True: "proved", False: "differs", None: "undecided"}[
                nr.compare(program, nr.parse(KNOWN[name])).equivalent
            ]
            results.append(f"{accuracy(program, scratch / 'test'):.1f}% {verdict}")
            print(f"{program}" * options.show, end="")
        print(f"{name:12}", ", ".join(results), flush=True)


def scale(options, scratch: Path) -> None:
    for people in (4_300, 43_000, 430_000):
        facts = write(scratch, "grandparent", people, examples=people // 2, noise=0.05, seed=0)
        command = [sys.executable, "-m", "neurorules", "learn", scratch, "-o", scratch / "learned.nr"]
        child = subprocess.Popen(
            [*command, "--time-limit", str(options.time_limit)], stdout=subprocess.DEVNULL
        )
        usage = os.wait4(child.pid, 0)[2]
        proved = nr.compare(nr.load(scratch / "learned.nr"), nr.parse(KNOWN["grandparent"])).equivalent
        cost = f"{usage.ru_utime + usage.ru_stime:6.1f} CPU s {usage.ru_maxrss >> 10:5} MB"
        print(f"{facts:9,} facts {people // 2:7,} examples {cost}  proved: {proved}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=["tasks", "planted", "scale"])
    parser.add_argument("names", nargs="*")
    parser.add_argument("--no-bias", action="store_true")
    parser.add_argument("--held-out", type=int, default=3, help="which of each four examples, from 0")
    parser.add_argument("--time-limit", type=float, default=60, help="raise it on a busy machine")
    parser.add_argument("--check", action="store_true", help="have real ProbLog check each export")
    parser.add_argument("--show", action="store_true", help="print the programs")
    arguments = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory() as folder:
        globals()[arguments.part](arguments, Path(folder))
