"""A program over symbols, clause by clause: its words, what each rule says, and the labels that come out."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
from markupsafe import Markup

from neurorules.language.goals import calls
from neurorules.language.program import Program
from neurorules.language.syntax import Clause, Head, Number, Struct, Term, Variable, rule
from neurorules.language.vocabulary import Value, Vocabulary
from neurorules.logic.align.interface import LABEL, Interface, defines, find_interface, rules
from neurorules.logic.align.table import SymbolFunction, plain
from neurorules.models.curve import silenced
from neurorules.models.findings import Sentence
from neurorules.models.sentences import ClauseWords, statement
from neurorules.tabular.explain import SILENT
from neurorules.tabular.model import most_probable

_FIRES = "$fires"


class SymbolRules:
    """Labels are indices into `classes`. Readings have the shape (examples, slots, symbols)."""

    def __init__(self, program: Program, classes: Sequence[Value]) -> None:
        self.program, self.interface = program, find_interface(program)
        self.clauses = [each for each in rules(program) if defines(each, self.interface.goal.signature)]
        self._places = {label: place for place, label in enumerate(classes)}

    def predictions(self, readings: np.ndarray, kept: Collection[int]) -> np.ndarray:
        """With only the clauses at these places; `SILENT` where they give no label at all."""
        dropped = [clause for place, clause in enumerate(self.clauses) if place not in kept]
        interface = replace(self.interface, program=silenced(self.program, dropped))
        function = SymbolFunction(interface, interface.declared)
        chances = np.zeros((len(readings), len(self._places)))
        for label, column in zip(function.labels, function(readings).T, strict=True):
            if plain(label) in self._places:
                chances[:, self._places[plain(label)]] += column
        return np.where(chances.any(axis=1), most_probable(chances), SILENT)

    def said(self, cells: np.ndarray) -> np.ndarray:
        """The label that each clause gives each of (examples, slots) symbols: shape (clauses, examples)."""
        distinct, which = np.unique(cells, axis=0, return_inverse=True)
        function = SymbolFunction(self._probing(), self.interface.declared)
        fires = function(np.eye(len(self.interface.declared))[distinct]) > 0.5
        said = np.full((len(self.clauses), len(distinct)), SILENT, np.min_scalar_type(-len(self._places)))
        for answer, column in zip(function.labels, fires.T, strict=True):
            match answer:
                case Struct(_, (Number(place), label)):
                    said[int(place), column] = self._places.get(plain(label), SILENT)
        return said[:, which.ravel()]

    def concluded(self, clause: Clause) -> tuple[Value, ...]:
        """The clause's label, unless it computes one."""
        label = clause.heads[0].atom.args[-1]
        return () if isinstance(label, Variable) else (plain(label),)

    def sentence(self, clause: Clause, noun: str) -> Sentence:
        """`noun` is what an input is called."""
        return _SymbolWords(clause, self.interface.goal, self.interface.slots[0], noun).sentence()

    def is_default(self, clause: Clause) -> bool:
        """Whether it reads no symbol, and speaks only of other labels."""
        return all(call.signature == self.interface.goal.signature for call in calls(clause))

    def _probing(self) -> Interface:
        """An interface whose labels are pairs of a clause's place and what that clause concludes."""
        probes = [
            rule(Struct(_FIRES, (Number(place), clause.heads[0].atom)), clause.body)
            for place, clause in enumerate(self.clauses)
        ]
        place, label, goal = Variable("Place"), Variable("Said"), self.interface.goal
        asked = replace(goal, args=tuple(label if arg == LABEL else arg for arg in goal.args))
        body = (Struct(_FIRES, (place, asked)), Struct("=", (LABEL, Struct("-", (place, label)))))
        probed = replace(self.program, statements=(*self.program.statements, *probes))
        return replace(self.interface, program=probed, body=body)


class _SymbolWords(ClauseWords):
    """The head's arguments are the inputs, in order, and last the label."""

    def __init__(self, clause: Clause, goal: Struct, reader: Struct, noun: str) -> None:
        self._goal, self._reader = goal.signature, reader.signature
        super().__init__(clause, Vocabulary(()))
        inputs = clause.heads[0].atom.args[:-1]
        self._inputs = {term: f"{noun} {slot}" for slot, term in enumerate(inputs, 1)}

    def is_shown_as_code(self, atom: Term) -> bool:
        is_ours = isinstance(atom, Struct) and atom.signature in (self._goal, self._reader)
        return not is_ours and super().is_shown_as_code(atom)

    def absorbs(self, goal: Term) -> bool:
        match goal:
            case Struct(_, (subject, Variable(name))) if self._reads(goal) and name not in self.meanings:
                if name != "_":
                    self.meanings[name] = Markup("the symbol in {}").format(self._inputs[subject])
                return True
        return super().absorbs(goal)

    def condition(self, goal: Term) -> Markup:
        match goal:
            case Struct(_, (subject, symbol)) if self._reads(goal):
                return Markup("{} shows {}").format(self._inputs[subject], self.value(symbol))
            case Struct("\\+", (Struct(name, (*_, label)) as atom,)) if atom.signature == self._goal:
                return statement(name, "is not", self.value(label))
        return super().condition(goal)

    def conclusion(self, head: Head) -> Markup:
        return statement(head.atom.name, "is", self.value(head.atom.args[-1]))

    def _reads(self, goal: Struct) -> bool:
        return goal.signature == self._reader and goal.args[0] in self._inputs
