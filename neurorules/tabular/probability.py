"""A program's probabilities as arithmetic on its guards.

Guards are the largest parts of a formula that involve no chance. What is left above them is mostly
a noisy-or of independent rules, so it needs no compiling: independent parts multiply, and only a part
that is shared has to be split into cases.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from operator import or_
from typing import TypeAlias

import numpy as np

from neurorules.errors import LimitError
from neurorules.logic.formula import (
    FALSE,
    TRUE,
    And,
    Choice,
    Fixed,
    Formula,
    FormulaNode,
    Input,
    Or,
    Ref,
    reachable,
)
from neurorules.tabular.intervals import Shift, minus, product, times

_MAX_STEPS = 20_000
_TANGLED = (
    "the program's probabilistic rules depend on each other in too many ways to be evaluated over a table"
)

Operand: TypeAlias = int
"""The number of a step, from 1. Its negative is one minus that step."""


@dataclass(frozen=True)
class Guard:
    index: int


@dataclass(frozen=True)
class Constant:
    probability: float


@dataclass(frozen=True)
class Product:
    factors: tuple[Operand, ...]


@dataclass(frozen=True)
class Mixture:
    weight: Operand
    then: Operand
    otherwise: Operand


Step: TypeAlias = Guard | Constant | Product | Mixture


@dataclass(frozen=True)
class Plan:
    formula: Formula
    guards: tuple[Ref, ...]
    steps: tuple[Step, ...]
    outputs: tuple[Operand, ...]

    def evaluate(self, guards: np.ndarray) -> np.ndarray:
        """From truths of shape (sides, cases, guards) to probabilities of shape (sides, cases, outputs).

        One side is a plain value. Two sides are a lower and an upper bound.
        """
        values = self._values(guards)
        outputs = np.empty((len(self.outputs), *guards.shape[:2]))
        for place, operand in enumerate(self.outputs):
            outputs[place] = _value(values, operand)
        return outputs.transpose(1, 2, 0)

    def _values(self, guards: np.ndarray) -> list[np.ndarray]:
        values: list[np.ndarray] = []
        value = partial(_value, values)
        for step in self.steps:
            match step:
                case Guard(index):
                    values.append(guards[:, :, index])
                case Constant(probability):
                    values.append(np.array([[probability]]))
                case Product(factors):
                    values.append(reduce(np.multiply, map(value, factors)))
                case Mixture(weight, then, otherwise):
                    values.append(_mix(value(weight), value(then), value(otherwise)))
        return values

    def shift(self, output: int, guards: Sequence[Shift]) -> Shift:
        """How an output changes as the guards do."""
        before = self._values(np.stack([guard.before for guard in guards], axis=2))
        after = self._values(np.stack([guard.after for guard in guards], axis=2))
        changes: dict[int, np.ndarray | None] = {}

        def shift(operand: Operand) -> Shift:
            own = Shift(before[abs(operand) - 1], after[abs(operand) - 1], changes.get(abs(operand)))
            return own if operand > 0 else own.complement()

        for number, step in enumerate(self.steps[: abs(self.outputs[output])], 1):
            match step:
                case Guard(index) if guards[index].change is not None:
                    changes[number] = guards[index].change
                case Product(factors) if any(abs(factor) in changes for factor in factors):
                    changes[number] = product(list(map(shift, factors))).change
                case Mixture(weight, then, otherwise) if changes.keys() & map(abs, (weight, then, otherwise)):
                    changes[number] = _mixed_change(shift(weight), shift(then), shift(otherwise))
                case _:
                    continue
            changes[number] = shift(number).narrowed().change
        return shift(self.outputs[output])

    def fingerprint(self, guard_names: Sequence[int], names: dict[object, int]) -> list[int]:
        """Name each output by its structure. Plans that share `names` and get equal results are equal."""
        named: list[int] = []

        def name(operand: Operand) -> int:
            return named[operand - 1] if operand > 0 else -named[-operand - 1]

        for step in self.steps:
            key: object = step
            match step:
                case Guard(index):
                    key = guard_names[index]
                case Product(factors):
                    key = ("product", *sorted(map(name, factors)))
                case Mixture(weight, then, otherwise):
                    key = ("mixture", name(weight), name(then), name(otherwise))
            named.append(names.setdefault(key, len(names) + 1))
        return list(map(name, self.outputs))


def _value(values: Sequence[np.ndarray], operand: Operand) -> np.ndarray:
    return values[operand - 1] if operand > 0 else 1.0 - values[-operand - 1][::-1]


def _mixed_change(weight: Shift, then: Shift, otherwise: Shift) -> np.ndarray:
    still = np.zeros((2, 1))
    cases = (still if each.change is None else each.change for each in (then, otherwise))
    change = _mix(weight.before, *cases)
    return (
        change if weight.change is None else change + times(weight.change, minus(then.after, otherwise.after))
    )


def _mix(weight: np.ndarray, then: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
    one, other = (w * then + (1.0 - w) * otherwise for w in (weight, weight[::-1]))
    return one if len(one) == 1 else np.stack([np.minimum(one[0], other[0]), np.maximum(one[1], other[1])])


def make_plan(formula: Formula, refs: Sequence[Ref]) -> Plan:
    """The formula must have no cycle, and only fixed probabilities."""
    planner = _Planner(formula)
    try:
        # From the bottom up, so that a class which yields to hundreds of others finds them planned.
        for ref in sorted(refs, key=abs):
            planner.operand(ref)
        outputs = tuple(map(planner.operand, refs))
    except RecursionError:
        raise LimitError(_TANGLED) from None
    return Plan(planner.formula(), tuple(planner.guards), tuple(planner.steps), outputs)


class _Planner:
    def __init__(self, formula: Formula) -> None:
        self.guards: list[Ref] = []
        self.steps: list[Step] = []
        self._groups = formula.groups
        self._nodes: list[FormulaNode] = []
        self._refs: dict[FormulaNode, Ref] = {}
        # For each node, a bit for every random choice under it.
        self._supports: list[int] = []
        self._operands: dict[Ref, Operand] = {}
        for node in formula.nodes:
            self._append(node)

    def formula(self) -> Formula:
        return Formula(tuple(self._nodes), self._groups)

    def operand(self, ref: Ref) -> Operand:
        if ref < 0:
            return -self.operand(-ref)
        if ref not in self._operands:
            self._operands[ref] = self._plan(ref)
        return self._operands[ref]

    def _plan(self, ref: Ref) -> Operand:
        node = self._nodes[ref]
        if ref == TRUE:
            return self._step(Constant(1.0))
        if not self._supports[ref] or isinstance(node, Input):
            self.guards.append(ref)
            return self._step(Guard(len(self.guards) - 1))
        if isinstance(node, Choice):
            return self._step(Constant(self._probabilities(node.group)[node.index]))
        if isinstance(node, Or):
            return -self.operand(self._all(-child for child in node.children))
        crisp = self._all(child for child in node.children if not self._supports[abs(child)])
        parts = [*([crisp] if crisp != TRUE else ()), *map(self._all, self._independent_parts(node.children))]
        if len(parts) > 1:
            return self._step(Product(tuple(map(self.operand, parts))))
        return self._split(ref, node) if parts == [ref] else self.operand(parts[0])

    def _independent_parts(self, children: Sequence[Ref]) -> list[list[Ref]]:
        parts: dict[int, list[Ref]] = {}
        seen = 0
        for child in children:
            support, members = self._supports[abs(child)], [child]
            for other in [key for key in parts if key & support] if seen & support else ():
                support |= other
                members += parts.pop(other)
            if support:
                parts[support] = members
            seen |= support
        return list(parts.values())

    def _split(self, ref: Ref, node: And) -> Operand:
        """Take cases on the largest shared part whose choices occur nowhere else, or else on one choice."""
        seen = shared = 0
        for child in node.children:
            shared |= seen & self._supports[abs(child)]
            seen |= self._supports[abs(child)]
        below = reachable(self.formula(), [ref])
        candidates = [
            i for i in reversed(below[:-1]) if self._supports[i] and not self._supports[i] & ~shared
        ]
        for part in sorted(candidates, key=lambda i: -self._supports[i].bit_count()):
            cases = [self._assume(below, {part: truth}) for truth in (TRUE, FALSE)]
            if not any(self._supports[abs(case)] & self._supports[part] for case in cases):
                return self._step(Mixture(self.operand(part), *map(self.operand, cases)))
        return self._split_on_group(below, shared.bit_length() - 1)

    def _split_on_group(self, below: list[int], group: int) -> Operand:
        choices = {i: n.index for i in below if isinstance(n := self._nodes[i], Choice) and n.group == group}
        probabilities = self._probabilities(group)
        result = self.operand(self._assume(below, dict.fromkeys(choices, FALSE)))
        mass = max(0.0, 1.0 - sum(probabilities[index] for index in choices.values()))
        for picked, index in choices.items():
            mass += probabilities[index]
            case = self._assume(below, {other: TRUE if other == picked else FALSE for other in choices})
            weight = self._step(Constant(probabilities[index] / mass if mass else 0.0))
            result = self._step(Mixture(weight, self.operand(case), result))
        return result

    def _assume(self, below: list[int], truths: Mapping[int, Ref]) -> Ref:
        """The last node of `below`, with some of the others replaced by constants."""
        changed = dict(truths)
        for index in below:
            node = self._nodes[index]
            if (
                isinstance(node, And | Or)
                and index not in truths
                and any(abs(c) in changed for c in node.children)
            ):
                sign = 1 if isinstance(node, And) else -1
                children = (changed.get(c, c) if c > 0 else -changed.get(-c, -c) for c in node.children)
                changed[index] = sign * self._all(sign * child for child in children)
        return changed.get(below[-1], below[-1])

    def _all(self, refs: Iterable[Ref]) -> Ref:
        children = set(refs) - {TRUE}
        if FALSE in children or any(-child in children for child in children):
            return FALSE
        if len(children) <= 1:
            return next(iter(children), TRUE)
        node = And(tuple(sorted(children)))
        return self._refs.get(node) or self._append(node)

    def _append(self, node: FormulaNode) -> Ref:
        if isinstance(node, And | Or):
            self._supports.append(reduce(or_, (self._supports[abs(child)] for child in node.children), 0))
        else:
            self._supports.append(1 << node.group if isinstance(node, Choice) else 0)
        self._refs[node] = len(self._nodes)
        self._nodes.append(node)
        return len(self._nodes) - 1

    def _probabilities(self, group: int) -> tuple[float, ...]:
        weights = self._groups[group].weights
        assert isinstance(weights, Fixed)
        return weights.probabilities

    def _step(self, step: Step) -> Operand:
        self.steps.append(step)
        if len(self.steps) > _MAX_STEPS + 8 * len(self._groups):
            raise LimitError(_TANGLED)
        return len(self.steps)
