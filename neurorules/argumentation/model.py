"""An argument graph as a classifier of rows."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from copy import copy
from dataclasses import replace

import numpy as np

from neurorules.argumentation.graph import ArgumentGraph, refuse, vocabulary_faults
from neurorules.argumentation.parts import Argument, class_atoms
from neurorules.argumentation.shifts import LogOddsShifts
from neurorules.argumentation.solver import Solver
from neurorules.language.checks import require_runnable
from neurorules.language.goals import calls
from neurorules.language.program import Program
from neurorules.language.syntax import Number, Struct, Term, Variable, rule
from neurorules.language.vocabulary import Column, Vocabulary
from neurorules.tabular.column_tests import Membership
from neurorules.tabular.conditions import columns_read, conditions, open_conditions
from neurorules.tabular.intervals import NO_DROP, Shift, minus, product
from neurorules.tabular.model import UNKNOWN, inputs_of, leads_between, most_probable
from neurorules.tabular.rows import Rows
from neurorules.tabular.vocabulary import extend_values, respelt

_BATCH_CELLS = 2**19
# A lead in log odds that rounding cannot undo.
_SURE_LEAD = 1e-9


class GraphModel:
    """A graph bound to a vocabulary, its own unless one is given. It is a `GuardedModel`.

    The classes share the probability in proportion to the odds of their arguments' strengths, which
    under `mlp` is a softmax. A class with no argument stands at strength 0.5.
    """

    additive = True
    definitions = ()

    def __init__(self, graph: ArgumentGraph, vocabulary: Vocabulary | None = None) -> None:
        vocabulary = vocabulary or graph.vocabulary
        if vocabulary is None or vocabulary.target is None:
            advice = "declare one, as in :- target(class, [no, yes]). and name an argument class(yes)"
            raise graph.source.error(None, "the graph declares no target", advice)
        refuse(vocabulary_faults(graph, vocabulary))
        self.graph, self.vocabulary, self.target = graph, vocabulary, vocabulary.target
        self.outputs = [graph.index.get(atom) if atom else None for atom in class_atoms(self.target)]
        if all(output is None for output in self.outputs):
            advice = f"name one after a class: argument({class_atoms(self.target)[-1]}, 0.5)."
            raise graph.source.error(None, "the graph has no output argument", advice)
        self.solver = Solver(graph)
        self.guarded = [place for place, argument in enumerate(graph.arguments) if argument.condition]
        fuzzy = {n: each.base for n, each in enumerate(graph.arguments) if isinstance(each.base, Membership)}
        self.fuzzy, self.memberships = list(fuzzy), list(fuzzy.values())
        self._constants = np.array(
            [[1.0 if n in fuzzy else each.base] for n, each in enumerate(graph.arguments)]
        )
        goals = [Struct("$input", (Number(place),)) for place in self.guarded]
        bodies = (graph.arguments[place].condition for place in self.guarded)
        program = Program(tuple(map(rule, goals, bodies)), graph.source)
        program = respelt(program, vocabulary, graph.vocabulary)
        require_runnable(program, replace(vocabulary, target=None))
        self.formula, guards = conditions(program, goals, vocabulary)
        self.guards = tuple(guards)

    @property
    def crisp(self) -> bool:
        return not self.memberships

    @property
    def columns(self) -> tuple[Column, ...]:
        """The columns that the inputs read. A row needs no others."""
        return self.columns_of(self.graph.inputs)

    def columns_of(self, arguments: Sequence[Argument]) -> tuple[Column, ...]:
        read = {each.base.column for each in arguments if isinstance(each.base, Membership)}
        guards = dict(zip(self.guarded, self.guards, strict=True))
        refs = [guards[self.graph.index[each.name]] for each in arguments if each.condition]
        read |= {name for test in open_conditions(self.formula, refs) for name in columns_read(test)}
        called = {call.signature for each in arguments for call in calls(each.clause)}
        return tuple(c for c in self.vocabulary.columns if c.predicate in read or c.signature in called)

    def covering(self, rows: Rows) -> GraphModel:
        """This model, or one that also knows the rows' unseen values."""
        return self.over(extend_values(self.vocabulary, rows.vocabulary.columns))

    def over(self, vocabulary: Vocabulary) -> GraphModel:
        return self if vocabulary == self.vocabulary else GraphModel(self.graph, vocabulary)

    def without(self, edges: Collection[int]) -> GraphModel:
        """The same model less the edges at these places."""
        smaller = copy(self)
        if edges:
            kept = tuple(edge for place, edge in enumerate(self.graph.edges) if place not in edges)
            smaller.graph = replace(self.graph, edges=kept)
            smaller.solver = Solver(smaller.graph)
        return smaller

    def bases(self, rows: Rows) -> np.ndarray:
        """Each argument's base score: shape (arguments, rows)."""
        return self.bases_at(inputs_of(self.covering(rows), rows))

    def bases_at(self, inputs: np.ndarray) -> np.ndarray:
        bases = np.repeat(self._constants, len(inputs), axis=1)
        bases[self.guarded] *= inputs.T[: len(self.guarded)]
        bases[self.fuzzy] *= inputs.T[len(self.guarded) :]
        return bases

    def probabilities(self, rows: Rows) -> np.ndarray:
        model = self.covering(rows)
        parts = [self.probabilities_at(model.bases(rows.take(batch))) for batch in self._batches(len(rows))]
        return np.concatenate([np.empty((0, len(self.outputs))), *parts])

    def probabilities_at(self, bases: np.ndarray) -> np.ndarray:
        strengths = self.solver.strengths(bases)
        return _softmax(self._class_log_odds(bases, strengths, strengths))

    def leads(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """In log odds."""
        low_bases, high_bases = self.bases_at(low), self.bases_at(high)
        low, high = self.solver.bounds(low_bases, high_bases)
        least, most = self._class_log_odds(low_bases, low, high), self._class_log_odds(high_bases, high, low)
        settled = np.where((least == most).all(axis=1), most_probable(_softmax(least)), UNKNOWN)
        if (exact := (low_bases == high_bases).all(axis=0) & (settled == UNKNOWN)).any():
            settled[exact] = most_probable(self.probabilities_at(low_bases[:, exact]))
        return leads_between(least, most, settled, _SURE_LEAD)

    def drop(self, label: int, inputs: Sequence[Shift], *, jump: bool) -> np.ndarray:
        """In log odds. The probability falls if the other classes, weighted by their odds, gain on it."""
        before, after = (
            np.stack([self.bases_at(side) for side in np.stack(bounds, axis=2)])
            for bounds in ([each.before for each in inputs], [each.after for each in inputs])
        )
        # An input with a condition and a fuzzy shape is the product of the two.
        parts: dict[int, list[Shift]] = {}
        for place, each in zip([*self.guarded, *self.fuzzy], inputs, strict=True):
            parts.setdefault(place, []).append(each)
        changes = {
            place: change * self._constants[place]
            for place, factors in parts.items()
            if (change := product(factors).change) is not None
        }
        shifts = LogOddsShifts(self.graph, self.solver, before, after, changes, jump=jump)
        starts, moves = zip(*map(shifts.of, self.outputs), strict=True)
        others = [rival for rival in range(len(self.outputs)) if rival != label]
        gains = np.stack([minus(moves[rival], moves[label])[1] for rival in others], axis=1)
        gains = np.expm1(gains.clip(-50, 50)) if jump else gains
        odds = np.where(gains > 0, *np.stack([starts[rival] for rival in others], axis=2)[::-1])
        drops = (_softmax(odds) * gains).sum(axis=1) - NO_DROP
        if jump and (exact := ((before[0] == before[1]) & (after[0] == after[1])).all(axis=0)).any():
            start, end = (self.probabilities_at(bases[0][:, exact])[:, label] for bases in (before, after))
            drops[exact] = start - end - NO_DROP
        return drops

    def _class_log_odds(self, bases: np.ndarray, strengths: np.ndarray, attackers: np.ndarray) -> np.ndarray:
        log_odds = np.clip(self.solver.log_odds(bases, strengths, attackers), -1e300, 1e300)
        even = np.zeros(bases.shape[1])
        return np.stack([even if output is None else log_odds[output] for output in self.outputs], axis=1)

    def _batches(self, count: int) -> Iterator[slice]:
        size = max(64, _BATCH_CELLS // (len(self.graph.arguments) + self.graph.edge_count))
        return (slice(start, start + size) for start in range(0, count, size))


def _softmax(log_odds: np.ndarray) -> np.ndarray:
    odds = np.exp(log_odds - log_odds.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def stand_in(graph: ArgumentGraph) -> Program:
    """Rules that read the graph's columns and conclude its outputs, to borrow a vocabulary through."""
    bodies: list[tuple[Term, ...]] = [argument.condition for argument in graph.inputs if argument.condition]
    for base in (argument.base for argument in graph.inputs):
        if isinstance(base, Membership):
            cell = Variable("X")
            bodies.append((Struct(base.column, (cell,)), Struct(">", (cell, Number(base.corners[0])))))
    heard = {name for edge in graph.edges for name in edge.sources}
    ends = [
        argument.name for argument in graph.arguments if not argument.is_input and argument.name not in heard
    ]
    heads = [name for name in ends if isinstance(name, Struct)] or [Struct("$output")]
    rules = [*(rule(heads[0], body) for body in bodies), *map(rule, heads)]
    return Program((*graph.program.directives, *rules), graph.source)
