"""The built-ins whose clauses are worked out for each call: `select_weighted` and `clause`."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Sequence

from neurorules.language.program import Program
from neurorules.language.syntax import Clause, Head, Learnable, Neural, Number, Signature, Struct, Term, chain
from neurorules.logic.formula import Fixed, Group
from neurorules.logic.grounding.arithmetic import constant, symbolic_refusal
from neurorules.logic.grounding.builtins import list_items
from neurorules.logic.grounding.conversion import from_syntax, shown, to_syntax
from neurorules.logic.grounding.refusals import Refusal, Unsupported
from neurorules.logic.grounding.rules import Draw, Predicate, Rule
from neurorules.logic.grounding.terms import (
    Value,
    Values,
    Var,
    is_open,
    is_symbolic,
    make_list,
    name_and_args,
)

# Each outcome carries the rest of the list, so the work grows with the square of this.
_MOST_VALUES = 2_000


class Selections:
    """`select_weighted/5`: one draw for each identifier, weights and values."""

    def __init__(self) -> None:
        self._rules: dict[Values, list[Rule]] = {}

    def __call__(self, identifier: Value, weights: Value, values: Value, *_: Value) -> list[Rule]:
        if (given := (identifier, weights, values)) not in self._rules:
            if any(map(is_open, given)):
                raise Refusal("a random selection needs an identifier, weights and values with no variables")
            if any(map(is_symbolic, given)):
                raise symbolic_refusal("a random selection")
            self._rules[given] = _selection(identifier, weights, values)
        return self._rules[given]


def _selection(identifier: Value, weights: Value, values: Value) -> list[Rule]:
    items = list_items(values, "a random selection")
    numbers = [constant(weight, "a weight") for weight in list_items(weights, "a random selection")]
    if len(items) > _MOST_VALUES:
        raise Refusal(
            f"a random selection takes at most {_MOST_VALUES:,} values", "use an annotated disjunction"
        )
    if len(numbers) != len(items) or not all(0 <= number < 1e300 for number in numbers):
        raise Refusal(f"{shown(weights)} is not one weight of at least 0 for each of {shown(values)}")
    if not (total := math.fsum(numbers)):
        return []
    shares: dict[Values, float] = defaultdict(float)
    for position, number in enumerate(numbers):
        shares[items[position], make_list(items[:position] + items[position + 1 :])] += number / total
    given = (identifier, weights, values)
    stated = tuple(map(to_syntax, given))
    atoms = tuple(Struct("select_weighted", (*stated, *map(to_syntax, outcome))) for outcome in shares)
    group = Group(atoms, Fixed(tuple(min(share, 1.0) for share in shares.values())), -1)
    return [Rule((*given, *outcome), (Draw(group, index),)) for index, outcome in enumerate(shares)]


class Listings:
    """`clause/2` and `clause/3`: the program's clauses, as facts with a head, a body and a probability."""

    def __init__(self, program: Program, clauses_of: Callable[[Signature], Sequence[Clause]]) -> None:
        self._program = program
        self._clauses_of = clauses_of
        self._listings: dict[tuple[Signature | None, int], Predicate] = {}

    def __call__(self, *args: Value) -> Sequence[Rule]:
        parts = name_and_args(args[0])
        signature = Signature(parts[0], len(parts[1])) if parts else None
        if (key := (signature, len(args))) not in self._listings:
            self._listings[key] = Predicate(Signature("clause", len(args)), lambda: self._facts(*key))
        return self._listings[key].candidates(args)

    def _facts(self, signature: Signature | None, arity: int) -> list[Rule]:
        """Those of one predicate, or else of all."""
        clauses = self._clauses_of(signature) if signature else self._program.clauses
        return [
            _listed(head, clause.body, arity)
            for clause in clauses
            for head in clause.heads
            if signature in (None, head.atom.signature) and not head.negated
        ]


def _listed(head: Head, body: Sequence[Term], arity: int) -> Rule:
    parts = [head.atom, chain(",", body or [Struct("true")])]
    if arity == 3:
        stated = head.probability or Number(1.0)
        if isinstance(stated, Neural):
            raise Unsupported(
                f"clause/3 cannot give the probability of a network's {head.atom.signature}", ""
            )
        parts.append(stated.start if isinstance(stated, Learnable) else stated)
    scope: dict[str, Var] = {}
    return Rule(tuple(from_syntax(part, scope) for part in parts), ())
