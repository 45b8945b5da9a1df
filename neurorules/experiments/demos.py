"""Whole workflows on known problems, made of the commands that a user would type."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from neurorules import datasets
from neurorules.files import replacing, write_text
from neurorules.formats.tables import write_table

if TYPE_CHECKING:
    from neurorules.datasets.digits import Digits

_LEAST_PAIRS = {"train": 4_000, "test": 1_000}
_CHECKED = 50


@dataclass(frozen=True)
class Demo:
    """`command` shows and runs a neurorules command in `folder`, and gives its JSON if that was asked for."""

    folder: Path
    seed: int
    say: Callable[[str], None]
    command: Callable[[str], dict[str, Any]]


def table_demo(demo: Demo, name: str) -> dict[str, Any]:
    """Learn rules, have ProbLog check their export, and compare them with the known ones."""
    data = getattr(datasets, name.replace("-", "_"))()
    train, test = data.split(seed=demo.seed)
    for file, table in (("all.csv", data.table), ("train.csv", train), ("test.csv", test)):
        write_table(demo.folder / file, table)
    write_text(demo.folder / "known.nr", data.known)
    demo.say(f"{name}: {len(data.table):,} rows. {data.credit}")
    return _learn_export_compare(
        demo,
        f"learn train.csv --target {data.target} --test test.csv --seed {demo.seed} -o learned.nr",
        "export learned.nr --to problog -o learned.pl --check all.csv",
        "compare learned.nr known.nr --data all.csv",
    )


def addition_demo(demo: Demo, data: Digits, flags: str) -> dict[str, Any]:
    """Find the digits and the law of addition from pairs of images and their sums."""
    from neurorules.datasets.digits import ADDITION

    sizes = {part: max(len(getattr(data, part).digits) // 2, least) for part, least in _LEAST_PAIRS.items()}
    for part, count in (sizes | {"sample": _CHECKED}).items():
        inputs, digits = (data.train if part == "train" else data.test).tuples(2, count, seed=demo.seed)
        with replacing(demo.folder / f"{part}.npz") as file:
            np.savez(file, inputs=inputs, labels=digits.sum(axis=1))
    write_text(demo.folder / "known.nr", ADDITION)
    pairs = f"{sizes['train']:,} pairs to learn from, {sizes['test']:,} to test on"
    demo.say(f"mnist-addition on {data.name} ({data.credit}): {pairs}.")
    demo.say("The learner sees each pair's sum, and neither the digits nor the rule.")
    result = _learn_export_compare(
        demo,
        "learn train.npz --symbols 10 --target addition --symbol-name digit --test test.npz "
        f"--seed {demo.seed}{flags} -o model.nrm",
        "export model.nrm --to problog -o model.pl --check sample.npz",
        "compare model.nrm known.nr --align",
    )
    return result | {"data": data.name, "samples": demo.folder / "model.symbols.png"}


def _learn_export_compare(demo: Demo, *commands: str) -> dict[str, Any]:
    demo.say(f"The files are in {demo.folder}. Run these commands there to repeat each step.")
    learned, checked, comparison = map(demo.command, commands)
    checked.pop("text", None)
    return learned | checked | {"equivalent": comparison.get("equivalent"), "comparison": comparison}
