"""Probabilistic clauses, and the group of choices that each of their ground instances makes."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from neurorules.logic.formula import Fixed, Group, Learned, Predicted, Ref
from neurorules.logic.grounding.arithmetic import constant
from neurorules.logic.grounding.builder import Builder
from neurorules.logic.grounding.conversion import shown, to_atom, to_syntax
from neurorules.logic.grounding.refusals import Refusal
from neurorules.logic.grounding.terms import (
    Bindings,
    Compound,
    Functional,
    Values,
    Var,
    is_open,
    is_symbolic,
    resolve,
    resolve_all,
    unify,
)

# Room for the rounding of probabilities that are meant to sum to 1.
_SLACK = 1e-9


@dataclass(eq=False, slots=True)
class Lottery:
    """A probabilistic clause.

    As in ProbLog, there is one independent draw for each value of `variables`: all the clause's variables
    but those that occur only under a negation or in a `findall`. `parameters` are the probabilities, the
    keys of `t(...)` or the inputs of `nn(...)`; `open_weights` is None in the first case.
    """

    clause: int
    atoms: Values
    variables: tuple[Var, ...]
    parameters: Values
    open_weights: Learned | Predicted | None = None

    def group(self, bindings: Bindings, spend: Callable[[int], None], *, conditional: bool) -> Group:
        atoms = resolve_all(self.atoms, bindings)
        spend(sum([atom.size if type(atom) is Compound else 1 for atom in atoms]) // 2)
        return Group(tuple(map(to_atom, atoms)), self._weights(bindings), self.clause, conditional)

    def _weights(self, bindings: Bindings) -> Fixed | Learned | Predicted:
        parameters = resolve_all(self.parameters, bindings)
        match self.open_weights:
            case Learned():
                return Learned(tuple(map(to_syntax, parameters)))
            case Predicted(network, _, distribution):
                return Predicted(network, tuple(map(to_syntax, parameters)), distribution)
        return fixed(parameters)


class Draws:
    """The groups that one formula has so far."""

    def __init__(self, builder: Builder) -> None:
        self._builder = builder
        self._ready_made: dict[int, int] = {}
        self._instances: dict[Lottery, dict[Values, int]] = defaultdict(dict)
        self._symbolic: set[Lottery] = set()

    def pick_of(self, group: Group, index: int) -> Ref:
        """The condition that a group picks its atom at `index`. Equal groups are still separate draws."""
        if (number := self._ready_made.get(id(group))) is None:
            number = self._ready_made[id(group)] = self._builder.add_group(group)
        return self._builder.choice(number, index)

    def pick(
        self,
        lottery: Lottery,
        head: int,
        bindings: Bindings,
        spend: Callable[[int], None],
        *,
        conditional: bool,
    ) -> Ref:
        """The condition that the instance under `bindings` picks `head`."""
        groups = self._instances[lottery]
        instance = resolve_all(lottery.variables, bindings)
        if instance not in groups:
            if any(map(is_open, instance)):
                raise Refusal(
                    f"a variable of the probabilistic clause for "
                    f"{shown(resolve(lottery.atoms[head], bindings))} has no value",
                    "the call or the body has to bind every variable of the clause",
                )
            groups[instance] = self._builder.add_group(
                lottery.group(bindings, spend, conditional=conditional)
            )
            if any(map(is_symbolic, instance)):
                self._symbolic.add(lottery)
        if lottery in self._symbolic:
            # Each comparison with another instance walks both.
            size = sum(term.size for term in instance if isinstance(term, Functional))
            spend(len(groups) + (len(groups) - 1) * size)
            return self._pick_among_equal_instances(groups, instance, head)
        return self._builder.choice(groups[instance], head)

    def _pick_among_equal_instances(self, groups: dict[Values, int], instance: Values, head: int) -> Ref:
        """Instances over a table's cells are one in a row that makes them equal: the first one draws."""
        builder = self._builder
        options: list[Ref] = []
        differs: list[Ref] = []
        for earlier, group in groups.items():
            equations = unify(earlier, instance, {})
            if equations is not None:
                same = builder.comparisons(equations)
                options.append(builder.conjunction([*differs, same, builder.choice(group, head)]))
                differs.append(-same)
            if earlier == instance:
                break
        return builder.disjunction(options)


@lru_cache(maxsize=1024)
def fixed(expressions: Values) -> Fixed:
    probabilities = [constant(expression, "a probability") for expression in expressions]
    for probability in probabilities:
        if not -_SLACK <= probability <= 1 + _SLACK:
            raise Refusal(f"the probability {probability} is not between 0 and 1")
    if (total := math.fsum(probabilities)) > 1 + _SLACK:
        raise Refusal(f"the probabilities of this annotated disjunction sum to {total:.10g}, more than 1")
    return Fixed(tuple([min(1.0, max(0.0, float(probability))) for probability in probabilities]))
