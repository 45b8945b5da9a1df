"""One circuit for the likelihood of all examples, as a function of the parameters.

Each part is compiled once, with an input for each observation. Each distinct row then gets a copy of just
the products that agree with it, so that an iteration does no work for what was observed not to happen.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from neurorules.errors import LimitError
from neurorules.logic.circuit import Circuit, compile_circuit
from neurorules.logic.circuit.arrays import FIRST_WEIGHT, CircuitWriter, Indices
from neurorules.logic.fitting.parts import UNOBSERVED, Part, column_input, rebuild
from neurorules.logic.formula import FALSE, TRUE, Choice, Formula, FormulaBuilder, Group, Input, Ref
from neurorules.logic.graph import Graph

_PRODUCTS_PER_STEP = 3
# Compiling a part for one row takes about this many steps for each edge. Copying from a circuit that took
# more than the second number is slower than that.
_STEPS_PER_EDGE, _MOST_STEPS_PER_EDGE = 20, 1000
_CELLS_PER_BATCH = 2**23


class Likelihood:
    """`circuit` has a root for each distinct row of each part, and a variable for each of `groups`.

    `possible` says which outcomes, of all groups end to end, can have a probability above 0.
    """

    def __init__(
        self, parts: Sequence[Part], groups: Sequence[Group], possible: NDArray[np.bool_], budget: int
    ) -> None:
        self._budget, self._products_left = budget, _PRODUCTS_PER_STEP * budget
        self._writer = CircuitWriter(Formula((), tuple(groups)), range(len(groups)))
        spans = [slice(own.start, own.stop) for own in self._writer.weights.values()]
        values = np.arange(FIRST_WEIGHT + len(possible), dtype=np.int32)
        values[FIRST_WEIGHT:] *= possible
        self._weights = {id(group): values[span] for group, span in zip(groups, spans, strict=True)}
        # Of these numbers, only those of all of a group's outcomes add up to 1. The last stands for any sum.
        self._arbitrary = np.append(np.where(values > 1, 2 + np.sin(values), values), 2)
        for span in spans:
            self._arbitrary[span] /= self._arbitrary[span].sum()
        roots: list[int] = []
        places = []
        for part in parts:
            rows = part.cells.view(f"V{part.cells.shape[1]}")[:, 0]
            _, firsts, inverse = np.unique(rows, return_index=True, return_inverse=True)
            places.append(len(roots) + inverse)
            roots += self._roots(part, part.cells[firsts])
        self.circuit = self._writer.circuit(roots, TRUE)
        self._places = np.concatenate(places)
        self._examples = np.concatenate([part.examples for part in parts])

    def examples_of(self, roots: NDArray[np.bool_]) -> list[int]:
        """The examples that have any of the marked roots."""
        return sorted(set(self._examples[roots[self._places]].tolist()))

    def repeats(self, left_out: Sequence[int]) -> Indices:
        """How often each root occurs in the other examples."""
        kept = ~np.isin(self._examples, left_out)
        return np.bincount(self._places[kept], minlength=len(self.circuit.roots))

    def _roots(self, part: Part, rows: NDArray[np.int8]) -> Iterator[int]:
        graph = Graph(part.formula, part.observed)
        if len(rows) > 1:
            shared = None
            steps = graph.size * min(_STEPS_PER_EDGE * len(rows), _MOST_STEPS_PER_EDGE)
            with suppress(LimitError):
                shared = _compile_for_any_row(graph, part.observed, min(steps + 1, self._budget))
            if shared is not None:
                size = max(_CELLS_PER_BATCH // (len(shared.weights) + shared.value_count), 1)
                for start in range(0, len(rows), size):
                    yield from self._copies(shared, part, rows[start : start + size])
                return
        for row in rows:
            circuit = _compile_for_row(graph, part.observed, row.tolist(), self._budget)
            yield from self._copies(circuit, part, row[None])

    def _copies(self, circuit: Circuit, part: Part, rows: NDArray[np.int8]) -> list[int]:
        """Write the circuit's evidence for each row, and return the new values."""
        names = np.zeros((circuit.value_count, len(rows)), dtype=np.int32)  # each copy's name for each value
        names[1] = 1
        columns = {column_input(column).condition: column for column in range(rows.shape[1])}
        for variable, first in zip(circuit.variables, circuit.outcome_bounds.tolist(), strict=False):
            if isinstance(variable, int):
                weights = self._weights[id(part.formula.groups[variable])]
                names[first : first + len(weights)] = weights[:, None]
            else:
                cells = rows[:, columns[variable]]
                names[first : first + 2] = cells != 0, cells != 1
        for height, (values, left, right, copies) in enumerate(_needed_products(circuit, names != 0)):
            is_first = np.ones(len(values), dtype=bool)
            is_first[1:] = (values[1:] != values[:-1]) | (copies[1:] != copies[:-1])
            left, right = names[left, copies], names[right, copies]
            found = self._equal_factors(left, right, is_first.nonzero()[0])
            kept = (found == 0)[is_first.cumsum() - 1]
            self._spend(int(kept.sum()))
            found[found == 0] = self._writer.sums(left[kept], right[kept], is_first[kept], height)
            names[values[is_first], copies[is_first]] = found
        return names[circuit.evidence].tolist()

    def _equal_factors(self, left: Indices, right: Indices, starts: Indices) -> Indices:
        """For each sum, the factor that it equals, or 0: `1 * x`, and `p * x + (1 - p) * x`, are just `x`.

        A choice that makes no difference would also slow the search, by counting as seen.
        """
        found = np.zeros(len(starts), dtype=np.int32)
        for shared, others in ((left, right), (right, left)):
            lowest = np.minimum.reduceat(shared, starts)
            totals = np.add.reduceat(self._arbitrary.take(others, mode="clip"), starts)
            is_equal = (lowest == np.maximum.reduceat(shared, starts)) & (np.abs(totals - 1) < 1e-13)
            found[is_equal] = lowest[is_equal]
        return found

    def _spend(self, products: int) -> None:
        self._products_left -= products
        if self._products_left < 0:
            raise LimitError(
                f"compiling the examples takes more than {self._budget:,} steps. Fit fewer examples, or "
                "raise the budget with --compile-budget (compile_budget= in Python)."
            )


def _compile_for_any_row(graph: Graph, observed: Sequence[Ref], budget: int) -> Circuit:
    """Each atom must equal an input. Where it is not observed, both values of that input weigh 1."""
    builder = FormulaBuilder()
    refs = rebuild(graph, builder, builder.add)
    evidence = []
    for column, ref in enumerate(observed):
        seen = builder.add(column_input(column))
        cases = builder.conjunction([refs[ref], seen]), builder.conjunction([-refs[ref], -seen])
        evidence.append(builder.disjunction(cases))
    formula = Formula(tuple(builder.nodes), graph.formula.groups)
    return compile_circuit(formula, (), evidence=evidence, budget=budget, reused=False)


def _compile_for_row(graph: Graph, observed: Sequence[Ref], row: Sequence[int], budget: int) -> Circuit:
    builder = FormulaBuilder()
    constants = {column_input(column): TRUE if cell else FALSE for column, cell in enumerate(row)}

    def leaf(node: Choice | Input) -> Ref:
        return constants[node] if isinstance(node, Input) else builder.add(node)

    refs = rebuild(graph, builder, leaf)
    seen = zip(observed, row, strict=False)
    evidence = [refs[ref if cell else -ref] for ref, cell in seen if cell != UNOBSERVED]
    formula = Formula(tuple(builder.nodes), graph.formula.groups)
    return compile_circuit(formula, (), evidence=evidence, budget=budget, reused=False)


def _needed_products(circuit: Circuit, possible: NDArray[np.bool_]) -> list[tuple[Indices, ...]]:
    """For each layer, the sum, the two factors and the copy of each product that adds to the evidence.

    `possible` is (values, copies), and marks the weights that are not 0.
    """
    layers, alive = list(circuit.layers()), []
    for layer in layers:
        alive.append(possible[layer.weights] & possible[layer.children])
        possible[layer.values] = np.logical_or.reduceat(alive[-1], layer.starts)
    needed = np.zeros_like(possible)
    needed[circuit.evidence] = True
    found: list[tuple[Indices, ...]] = []
    for layer in reversed(layers):
        sums = np.arange(layer.values.start, layer.values.stop).repeat(layer.sizes)
        copies, products = (alive.pop() & needed[sums]).T.nonzero()
        left, right = layer.weights[products], layer.children[products]
        needed[left, copies] = needed[right, copies] = True
        found.append((sums[products], left, right, copies))
    return found[::-1]
