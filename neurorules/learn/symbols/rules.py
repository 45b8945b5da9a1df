"""Rules over the symbols: a Deep Concept Reasoner proposes them, and those that the examples support stay."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from neurorules.learn.rules.search import Rule, fired, local_rules, search_rules
from neurorules.learn.symbols.cells import Cells
from neurorules.learn.training.loop import Trainer
from neurorules.nn.reasoner import ConceptReasoner

_EMBEDDING = 32
_BATCH = 128
_MAX_CELLS = 10_000
_PASSES = 10  # between two looks at the rules
_MAX_LOOKS = 40
_MAX_STEPS = 6_000
_WARM_UP = 10
# A cell with less than this share of the examples that its symbols' frequencies promise holds misreadings.
_MISREAD_SHARE = 0.05
_SPARSE = 0.05
_STARTS = 100  # rules of the commonest cells, from which the search sets out


class CellReasoner(nn.Module):
    """DCR over one concept for each slot and symbol. Concept `slot * symbols + symbol` is true or false.

    DCR reads each concept's embedding on its own, yet which rule applies depends on all the slots.
    So an embedding is the sum of two learned vectors: one for the cell, and one for the concept's truth.
    """

    def __init__(self, truths: Tensor, classes: int) -> None:
        super().__init__()
        self.truths = truths
        self.contexts = nn.Parameter(torch.zeros(len(truths), _EMBEDDING))
        self.states = nn.Parameter(torch.randn(2, _EMBEDDING))
        # As in the paper, so high a temperature makes every concept relevant: each rule names one cell.
        concepts = truths.shape[1]
        self.reasoner = ConceptReasoner(_EMBEDDING, classes, tnorm="product", temperature=100.0 * concepts)

    def forward(self, cells: Tensor) -> Tensor:
        """The truth degree of each class in the cells at these indices."""
        return self.reasoner(self.embed(cells), self.truths[cells])

    def embed(self, cells: Tensor) -> Tensor:
        absent, present = self.states
        return self.contexts[cells].unsqueeze(1) + absent.lerp(present, self.truths[cells].unsqueeze(-1))

    @torch.no_grad()
    def read_rules(self) -> tuple[list[Rule], np.ndarray]:
        """The Booleanised rule of each cell's likeliest class, and those classes."""
        rules: list[Rule] = []
        labels = []
        for cells in torch.arange(len(self.truths)).split(_BATCH):
            roles, relevances = self.reasoner.rules(self.embed(cells))
            labels.append(self.reasoner.execute(self.truths[cells], roles, relevances).argmax(dim=1).numpy())
            rules += local_rules(roles.numpy(), relevances.numpy(), labels[-1])
        return rules, np.concatenate(labels)


def reason(cells: Cells, symbols: int) -> list[Rule]:
    """Train DCR on the labels seen in each cell, until it has a right rule for every one."""
    common = np.argsort(-cells.totals, kind="stable")[:_MAX_CELLS]
    counts = cells.counts[common]
    truths = functional.one_hot(torch.from_numpy(cells.symbols[common]), symbols).flatten(1).float()
    # A conjunction is true or false, so it is taught which labels are commonest, not how common they are.
    wanted = torch.from_numpy(counts == counts.max(axis=1, keepdims=True)).float()
    network = CellReasoner(truths, wanted.shape[1])
    shared = [network.states, *network.reasoner.parameters()]
    optimiser = torch.optim.Adam(shared, lr=0.01)
    optimiser.add_param_group({"params": [network.contexts], "lr": 0.1})
    trainer = Trainer(network, optimiser)
    # Make every rule start out true: the product of many undecided literals is too small to learn from.
    for _ in range(_WARM_UP):
        roles, _ = network.reasoner.rules(network.states.unsqueeze(0))
        trainer.update((roles[0, 0] - roles[0, 1]).mean())
    steps = _PASSES * math.ceil(len(truths) / _BATCH)
    for _ in range(min(_MAX_LOOKS, _MAX_STEPS // steps)):
        for chosen in trainer.batches(len(truths), min(_BATCH, len(truths)), steps):
            trainer.update(_loss(network(chosen), wanted[chosen]))
        rules, labels = network.read_rules()
        named = {cell_of(rule, symbols, cells.symbols.shape[1]) for rule in rules} - {None}
        if len(named) == len(truths) and wanted[range(len(truths)), labels].all():
            break
    return rules


def _loss(degrees: Tensor, wanted: Tensor) -> Tensor:
    # PyTorch's own cross-entropy stops the gradient of a long product, which starts far below its clamp.
    return -(wanted * (degrees + 1e-37).log() + (1 - wanted) * (1 + 1e-6 - degrees).log()).sum(dim=1).mean()


def cell_of(rule: Rule, symbols: int, slots: int) -> tuple[int, ...] | None:
    """The one cell in which a rule fires, if there is just one. A slot's other symbols need no denying."""
    possible = np.ones((slots, symbols), dtype=bool)
    for concept, positive in rule.literals:
        slot, symbol = divmod(concept, symbols)
        possible[slot] &= (np.arange(symbols) == symbol) == positive
    return tuple(possible.argmax(axis=1).tolist()) if (possible.sum(axis=1) == 1).all() else None


@dataclass(frozen=True)
class SymbolRule:
    """`label` holds where each slot has its symbol; None is any. The counts are of examples."""

    symbols: tuple[int | None, ...]
    label: int
    right: int
    fired: int


def supported(proposals: Iterable[Rule], cells: Cells, symbols: int) -> list[SymbolRule]:
    """The rules that are the best of their cell, in a cell that really occurs."""
    slots = cells.symbols.shape[1]
    rows = {cell: row for row, cell in enumerate(map(tuple, cells.symbols.tolist()))}
    totals = cells.totals
    shares = [np.bincount(slot, totals)[slot] / totals.sum() for slot in cells.symbols.T]
    occurs = totals >= _MISREAD_SHARE * totals.sum() * np.prod(shares, axis=0)
    kept = {}
    for rule in proposals:
        cell = cell_of(rule, symbols, slots)
        if cell is not None and (row := rows.get(cell)) is not None and occurs[row]:
            right = int(cells.counts[row, rule.label])
            if right == cells.counts[row].max():
                kept[cell] = SymbolRule(cell, rule.label, right, int(totals[row]))
    return sorted(kept.values(), key=lambda rule: (rule.label, rule.symbols))


def unseen_share(cells: Cells) -> float:
    """Good and Turing's estimate of the share of new examples that will fall in a cell not yet seen."""
    return float((cells.totals == 1).sum() / cells.totals.sum())


def generalised(
    cells: Cells, symbols: int, proposals: Sequence[Rule]
) -> tuple[list[SymbolRule], int | None] | None:
    """Shorter rules and a default class, where they would do better on new examples than a gappy table."""
    unseen = unseen_share(cells)
    if unseen < _SPARSE:
        return None
    rows, labels = np.nonzero(cells.counts)
    weights = cells.counts[rows, labels]
    concepts = np.eye(symbols, dtype=bool)[cells.symbols[rows]].reshape(len(rows), -1)
    start = [
        Rule(rule.label, tuple(each for each in rule.literals if each.positive))
        for rule in proposals[:_STARTS]
    ]
    found = search_rules(concepts, labels, start=start, weights=weights, negation=False)
    accuracy = weights[found.predict(concepts) == labels].sum() / weights.sum()
    if not found.rules or accuracy <= cells.explained - unseen:
        return None
    rules = []
    for rule, fires in zip(found.rules, fired(found.rules, concepts).T, strict=True):
        held = dict(divmod(concept, symbols) for concept, _ in rule.literals)
        cell = tuple(held.get(slot) for slot in range(cells.symbols.shape[1]))
        right = int(weights[fires & (labels == rule.label)].sum())
        rules.append(SymbolRule(cell, rule.label, right, int(weights[fires].sum())))
    return rules, found.default
