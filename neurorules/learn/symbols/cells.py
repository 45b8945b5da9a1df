"""Counts of labels for each combination of symbols that the encoder reads, and what they say of it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

# A cell is firm when its commonest label leads the runner-up by this many standard deviations of a tie.
_FIRM_LEAD = 1.7
_UNUSED_SHARE = 0.01  # of an even share
_MERGED_EXCESS = 0.05
_POOR_FIT = 0.7


@dataclass(frozen=True)
class Cells:
    """A cell is one symbol in each slot. `symbols` is (cells, slots) and `counts` is (cells, classes)."""

    symbols: np.ndarray
    counts: np.ndarray

    @property
    def labels(self) -> np.ndarray:
        """Each cell's commonest label."""
        return self.counts.argmax(axis=1)

    @property
    def totals(self) -> np.ndarray:
        return self.counts.sum(axis=1)

    @property
    def right(self) -> np.ndarray:
        return self.counts.max(axis=1)

    @property
    def explained(self) -> float:
        """The share of examples that have their cell's commonest label."""
        return float(self.right.sum() / self.totals.sum())

    @property
    def firm(self) -> np.ndarray:
        """Where a few misread or mislabelled examples cannot have decided the label."""
        second, first = np.sort(self.counts, axis=1)[:, -2:].T
        return first - second >= _FIRM_LEAD * np.sqrt(first + second)

    def uses(self, symbols: int, weights: np.ndarray) -> np.ndarray:
        """For each symbol, the sum of the cells' `weights` over every slot that holds it."""
        return np.bincount(self.symbols.ravel(), np.repeat(weights, self.symbols.shape[1]), symbols)


def count_cells(symbols: np.ndarray, labels: np.ndarray, classes: int) -> Cells:
    distinct, cell = np.unique(symbols, axis=0, return_inverse=True)
    counts = np.zeros((len(distinct), classes), dtype=np.int64)
    np.add.at(counts, (cell.ravel(), labels), 1)
    return Cells(distinct, counts)


@dataclass(frozen=True)
class Collapse:
    """Signs that the encoder has not found the symbols, given by their index. False when there is none.

    `unused` symbols are all but never read. `twins` are pairs that no rule tells apart. A `merged` symbol
    breaks its rules far more often than the others do, as one that stands for two things would.
    """

    unused: tuple[int, ...]
    twins: tuple[tuple[int, int], ...]
    merged: tuple[int, ...]
    explained: float

    @property
    def fits_poorly(self) -> bool:
        return self.explained < _POOR_FIT

    def __bool__(self) -> bool:
        return bool(self.unused or self.twins or self.merged or self.fits_poorly)

    def describe(self, names: Sequence[object]) -> list[str]:
        """One sentence for each finding."""
        findings = []
        if self.unused:
            unused = ", ".join(str(names[symbol]) for symbol in self.unused)
            findings.append(f"almost no input is read as {unused}: try fewer symbols")
        if self.twins:
            pairs = "; ".join(f"{names[first]} and {names[second]}" for first, second in self.twins)
            findings.append(f"no rule tells these symbols apart ({pairs}): try fewer symbols")
        if self.merged:
            merged = ", ".join(str(names[symbol]) for symbol in self.merged)
            findings.append(f"different things seem merged in {merged}: try more symbols or more epochs")
        if self.fits_poorly:
            findings.append(
                f"the symbols explain only {self.explained:.0%} of the labels: there may be more symbols "
                "than were asked for, or the labels may be noisy"
            )
        return findings


def find_collapse(cells: Cells, symbols: int) -> Collapse:
    uses = cells.uses(symbols, cells.totals)
    used = uses > _UNUSED_SHARE * uses.mean()
    errors = cells.uses(symbols, cells.totals - cells.right) / np.maximum(uses, 1)
    usual = np.quantile(errors[used], 0.25)
    chance = 3 * np.sqrt(errors * (1 - errors) / np.maximum(uses, 1))
    merged = used & (errors - chance > 1.5 * usual + _MERGED_EXCESS)
    return Collapse(
        unused=tuple(np.flatnonzero(~used).tolist()),
        twins=_twins(cells, used),
        merged=tuple(np.flatnonzero(merged).tolist()),
        explained=cells.explained,
    )


def _twins(cells: Cells, used: np.ndarray) -> tuple[tuple[int, int], ...]:
    """Pairs that get the same label wherever both were seen beside the same other symbols."""
    contexts: dict[tuple[int, ...], np.ndarray] = defaultdict(lambda: np.full(len(used), -1))
    firm = cells.firm
    for cell, label in zip(cells.symbols[firm].tolist(), cells.labels[firm], strict=True):
        for slot, symbol in enumerate(cell):
            contexts[slot, *cell[:slot], *cell[slot + 1 :]][symbol] = label
    labels = np.array(list(contexts.values())).reshape(-1, len(used)).T
    seen = labels >= 0
    twins = []
    for second in np.flatnonzero(used).tolist():
        for first in np.flatnonzero(used[:second]).tolist():
            shared = seen[first] & seen[second]
            # Agreement in a few contexts says little: the ones that were not seen may differ.
            well_tried = shared.sum() > 0.5 * max(seen[first].sum(), seen[second].sum())
            if well_tried and (labels[first] == labels[second])[shared].all():
                twins.append((first, second))
                break
    return tuple(twins)
