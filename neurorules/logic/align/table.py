"""Running a program on symbols: on an encoder's distributions, or on every combination there is."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from neurorules.errors import LimitError
from neurorules.language.program import Program
from neurorules.language.syntax import Clause, Head, Neural, Number, Struct, Term, Variable, rule
from neurorules.language.vocabulary import Value, term_value
from neurorules.logic.align.interface import LABEL, SYMBOL, Interface, rules
from neurorules.logic.circuit import compile_circuit, log_probabilities, log_weights
from neurorules.logic.formula import Learned, Predicted
from neurorules.logic.graph import Variable as RandomVariable
from neurorules.logic.grounding import ground
from neurorules.logic.weights import starting_probabilities

MAX_CELLS = 200_000
TRUE_LABEL = Struct("true")

_NETWORK = "$network"
_CHUNK = 512

Outcome: TypeAlias = frozenset[tuple[Term, float]]
"""What a program concludes in one cell: each label that has any probability, with that probability."""


class SymbolFunction:
    """A program, compiled to a function from a distribution over symbols in each slot to its labels."""

    def __init__(self, interface: Interface, symbols: Sequence[Term]) -> None:
        self._program = _closed(interface, tuple(symbols))
        grounding = ground(self._program, [Struct("$label", (LABEL,))])
        answers = grounding.answers[0]
        self.labels: tuple[Term, ...] = tuple(atom.args[0] for atom in answers)
        self._formula = grounding.formula
        self._circuit = compile_circuit(self._formula, list(answers.values()))

    def __call__(self, distributions: np.ndarray) -> np.ndarray:
        """(examples, slots, symbols) → the probability of each of `labels`, (examples, labels)."""
        probabilities = np.zeros((len(distributions), len(self.labels)))
        for start in range(0, len(distributions) if self.labels else 0, _CHUNK):
            part = distributions[start : start + _CHUNK]
            weights = log_weights(self._circuit, self._formula, self._weights(part))
            probabilities[start : start + _CHUNK] = np.exp(log_probabilities(self._circuit, weights)[0]).T
        return probabilities

    def _weights(self, distributions: np.ndarray) -> dict[RandomVariable, np.ndarray]:
        weights: dict[RandomVariable, np.ndarray] = {}
        for index, group in enumerate(self._formula.groups):
            clause = self._program.clauses[group.clause]
            match group.weights:
                case Predicted(network, (Number(slot),)) if network == _NETWORK:
                    weights[index] = distributions[:, int(slot)].T
                case Predicted():
                    raise self._program.source.error(clause, "this network does not choose a symbol")
                case Learned():
                    weights[index] = np.array(starting_probabilities(clause, self._program.source))
        return weights


@dataclass(frozen=True)
class SymbolTable:
    """`cells` has one axis for each slot, and holds indices into `outcomes`."""

    symbols: tuple[Term, ...]
    cells: np.ndarray
    outcomes: tuple[Outcome, ...]


def tabulate(interface: Interface, symbols: Sequence[Term]) -> SymbolTable:
    """What the program concludes from every combination of symbols."""
    shape = (len(symbols),) * len(interface.slots)
    if len(symbols) ** len(shape) > MAX_CELLS:
        raise LimitError(
            f"{interface.program.source.name}: {len(symbols)} symbols in {len(shape)} slots make more than "
            f"{MAX_CELLS:,} combinations, too many to try renamings on; compare without --align"
        )
    function = SymbolFunction(interface, symbols)
    combinations = np.indices(shape).reshape(len(shape), -1).T
    found: dict[Outcome, int] = {}
    cells = []
    for part in np.array_split(combinations, len(combinations) // _CHUNK + 1):
        for row in function(np.eye(len(symbols))[part]).round(9):
            outcome = frozenset((function.labels[label], float(row[label])) for label in np.flatnonzero(row))
            cells.append(found.setdefault(outcome, len(found)))
    return SymbolTable(tuple(symbols), np.reshape(cells, shape), tuple(found))


def plain(term: Term) -> Value:
    value = term_value(term)
    return str(term) if value is None else value


def conclusion(outcome: Outcome) -> Any:
    """The label where it is one and certain, None where there is none, or else each label's probability."""
    # 4 and 4.0 are different labels, and must not look the same in a counterexample.
    chances = {label.value if isinstance(label, Number) else plain(label): p for label, p in outcome}
    if list(chances.values()) == [1]:
        return next(iter(chances))
    return dict(sorted(chances.items(), key=lambda item: str(item[0]))) or None


def _closed(interface: Interface, symbols: tuple[Term, ...]) -> Program:
    """The program with our own network in place of its source of symbols, and `$label` as its answer."""
    replaced = {slot.signature for slot in interface.slots}
    kept = [clause for clause in rules(interface.program) if clause.heads[0].atom.signature not in replaced]
    slot = Variable("Slot")
    network = Clause((Head(Struct("$symbol", (slot, SYMBOL)), Neural(_NETWORK, (slot,), SYMBOL, symbols)),))
    bridges = [
        rule(atom, [Struct("$symbol", (Number(index), SYMBOL))]) for index, atom in enumerate(interface.slots)
    ]
    answer = rule(Struct("$label", (TRUE_LABEL if interface.is_test else LABEL,)), interface.body)
    return replace(
        interface.program, statements=(*interface.program.directives, *kept, network, *bridges, answer)
    )
