"""Which predicates of the background a rule may call, each as a table."""

from __future__ import annotations

import math
import warnings
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import product

import numpy as np

from neurorules.errors import NeurorulesError, NeurorulesWarning
from neurorules.language.syntax import Signature, Struct, Term, Variable
from neurorules.relational.facts import Examples
from neurorules.relational.listing import answers_to
from neurorules.relational.relations import Database
from neurorules.words import listed

_MOST_CALLS = 20_000
_DEEPEST = 60


def tabulate(
    predicates: Sequence[Signature],
    database: Database,
    examples: Examples,
    inputs: Mapping[Signature, frozenset[int]],
) -> tuple[dict[Signature, np.ndarray], dict[Signature, frozenset[int]]]:
    """The rows of each predicate that has some, and the arguments that each must be given.

    One warning names the predicates that are left out.
    """
    endless = []
    for signature in predicates:
        try:
            database[signature]
        except NeurorulesError:
            endless.append(signature)
    found = _Caller(database, examples).run(endless, inputs)
    tables = {each: database[each].rows for each in predicates if each in database}
    for skipped, cause in (
        ([each for each, rows in tables.items() if not len(rows)], "no fact holds"),
        ([each for each in endless if each not in found], "the rules cannot list what holds"),
    ):
        if skipped:
            message = f"{examples.name}: rules will not use {listed(skipped)}, of which {cause}"
            warnings.warn(message, NeurorulesWarning, stacklevel=2)
    return {each: rows for each, rows in tables.items() if len(rows)}, {**inputs, **found}


class _Caller:
    """A predicate such as `tail([_ | T], T)` or `small(X) :- X < 5` has no end of atoms.

    So it is called on the values in the data, and again on the new values that such calls give.
    """

    def __init__(self, database: Database, examples: Examples) -> None:
        self._database, self._constants = database, database.constants
        columns = [examples.atoms.ravel(), *(each.rows.ravel() for each in database.values())]
        self._values = np.unique(np.concatenate(columns)).tolist()
        self._calls: dict[Signature, set[Struct]] = defaultdict(set)

    def run(
        self, predicates: Sequence[Signature], stated: Mapping[Signature, frozenset[int]]
    ) -> dict[Signature, frozenset[int]]:
        """Tabulate each predicate that answers, and return the arguments that it must be given."""
        answers: dict[Signature, dict[Struct, float]] = defaultdict(dict)
        inputs: dict[Signature, frozenset[int]] = {}
        for _ in range(_DEEPEST):
            for signature in predicates:
                settled = inputs.get(signature) or stated.get(signature)
                leading = (frozenset(range(size)) for size in range(1, signature.arity + 1))
                for given in [settled] if settled else leading:
                    if found := self._call(signature, given):
                        answers[signature] |= found
                        inputs[signature] = given
                        break
            known = len(self._values)
            results = (
                self._constants.of(arg) for own in answers.values() for atom in own for arg in atom.args
            )
            self._values = list(dict.fromkeys([*self._values, *results]))
            if len(self._values) == known:
                break
        for signature in inputs:
            self._database.tabulate(signature, answers[signature])
        return inputs

    def _call(self, signature: Signature, given: Collection[int]) -> dict[Struct, float]:
        """Numbers, lists and names are tried apart, since a rule that is meant for one refuses the others."""
        found: dict[Struct, float] = {}
        for goals in self._goals(signature, given):
            fresh = [goal for goal in goals if goal not in self._calls[signature]]
            self._calls[signature].update(fresh)
            with suppress(NeurorulesError):
                found |= answers_to(self._database.facts, fresh) if fresh else {}
        return found

    def _goals(self, signature: Signature, given: Collection[int]) -> Iterator[list[Struct]]:
        kinds: dict[type, list[Term]] = defaultdict(list)
        for term in map(self._constants.term, self._values):
            kinds[type(term)].append(term)
        choices: list[list[list[Term]]] = [
            list(kinds.values()) if position in given else [[Variable(f"X{position}")]]
            for position in range(signature.arity)
        ]
        for arguments in product(*choices):
            if math.prod(map(len, arguments)) <= _MOST_CALLS:
                yield [Struct(signature.name, args) for args in product(*arguments)]
