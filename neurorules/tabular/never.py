"""The property that no row satisfies a goal, in which a class's atom means that the class is predicted."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from neurorules.errors import LimitError, NeurorulesWarning, ProgramError, SettingError
from neurorules.language.checks import check, require_runnable, undefined_calls
from neurorules.language.checks.names import undefined_value
from neurorules.language.dates import with_dates
from neurorules.language.flow import rewritten
from neurorules.language.goals import ARITHMETIC_TESTS, CallGraph
from neurorules.language.matching import find_column, find_value
from neurorules.language.naming import variable_name
from neurorules.language.parser import make_source, parse_term
from neurorules.language.program import Program
from neurorules.language.source import Source
from neurorules.language.syntax import Clause, Directive, Node, Struct, Variable, negation, rule, unchain
from neurorules.language.vocabulary import Vocabulary
from neurorules.tabular.boxes import Boxes, BoxSearch, on_finer_grids
from neurorules.tabular.classes import class_goal, class_text
from neurorules.tabular.conditions import columns_read, conditions, input_atoms, open_conditions, truths
from neurorules.tabular.difference import decisive_columns
from neurorules.tabular.model import GuardedModel, predicted, target_of
from neurorules.tabular.prover import PROOF_STEPS, Prover
from neurorules.tabular.rows import Rows, shown
from neurorules.tabular.space import PROOF_PIECES, RowSpace, space_of
from neurorules.tabular.vocabulary import respelt, unknown_values

_HEAD = Struct("$never")
_SOURCE = "<goal>"
_SAMPLE = 5000
# A step of the solver costs about the square of the number of guards, so a larger model gets fewer steps.
_SMALL = 20
_FIRST_WORK = 100_000
_FIRST_BOXES = 60_000


@dataclass(frozen=True)
class Never:
    """`goal` is a rule's body, such as `decision(approve), age(Age), Age < 18`.

    `over_cells` rewrites it, as a rule, for a model whose own rules do not read a row's cells.
    """

    goal: str
    over_cells: Callable[[Clause], Clause] = lambda clause: clause

    def program(self, model: GuardedModel) -> Program:
        """The goal as a rule in the model's own spellings, with the helpers that it calls."""
        if not self.goal.strip():
            raise SettingError('the goal is empty: write one such as "decision(approve), age(Age), Age < 18"')
        source, target, vocabulary = make_source(self.goal, _SOURCE), target_of(model), _with_target(model)
        written = self.over_cells(rule(_HEAD, unchain(",", parse_term(self.goal, _SOURCE))))
        # The directive makes 2024-01-31 a date, as in any rules over a table.
        _, asked = with_dates([Directive(Struct("column")), written], source)
        defined = CallGraph(model.definitions).callees
        undefined = {id(call) for call in undefined_calls(Program((asked,))) if call.signature not in defined}

        def meant(node: Node) -> Struct | None:
            if isinstance(node, Struct) and node.name in ARITHMETIC_TESTS:
                _refuse_bare_column(node, vocabulary, source)
            if id(node) not in undefined or not isinstance(node, Struct):
                return None
            if column := find_column(node.name, vocabulary.columns):
                return replace(node, name=column.predicate)
            if not node.args and (label := find_value(node.name, target.values)) is not None:
                return class_goal(target, label)
            return negation(target.atom()) if node == Struct(f"not_{target.predicate}") else None

        own = respelt(Program((rewritten(asked, meant),), source), vocabulary)
        needed = set(CallGraph([*own.clauses, *model.definitions]).needed_by([_HEAD.signature]))
        helpers = (each for each in model.definitions if any(h.atom.signature in needed for h in each.heads))
        return replace(own, statements=(*own.statements, *helpers))


class Goal:
    """A `Never` over a model's columns. The predicted class counts as one more column."""

    def __init__(self, never: Never, model: GuardedModel) -> None:
        self._never = never
        self.model, self.target, self.vocabulary = model, target_of(model), _with_target(model)
        program = never.program(model)
        asked = replace(program, statements=program.statements[:1])
        for column, term in unknown_values(asked, self.vocabulary):
            raise ProgramError(undefined_value(term, column, program.source))
        require_runnable(program, self.vocabulary)
        self.formula, self.refs = conditions(program, [_HEAD], self.vocabulary)
        for slip in check(asked, self.vocabulary):
            if slip.severity == "warning":
                warnings.warn(str(slip), NeurorulesWarning, stacklevel=2)
        self.conditions = [*open_conditions(self.formula, self.refs), *input_atoms(self.target)]

    def __str__(self) -> str:
        return f"never {' '.join(self._never.goal.split()).removesuffix('.')}"

    def forbidden(self, rows: Rows) -> np.ndarray:
        """Shape (rows, classes): whether predicting the class would satisfy the goal."""
        labels = (np.full(len(rows), label) for label in range(len(self.target.values)))
        return np.stack([self._holds(rows, each) for each in labels], axis=1)

    def breaking(self, rows: Rows) -> np.ndarray:
        return self._holds(rows, predicted(self.model, rows))

    def witness(self, row: Rows) -> Rows:
        return row

    def caveats(self) -> list[str]:
        """What makes a proof say less than it seems to."""
        prover = Prover(RowSpace(self.vocabulary, self.conditions))
        with suppress(LimitError):
            if not prover.is_possible(*prover.literals(self.formula, self.refs)):
                return ["No row satisfies this goal, whatever a model predicts: check what it says."]
        return []

    def describe(self, row: Rows, title: str) -> list[str]:
        """The cells that the goal reads, and those that settle the prediction."""
        (label,), cells = predicted(self.model, row), row.record(0)
        read = {
            self.vocabulary.by_predicate[name].name for test in self.conditions for name in columns_read(test)
        }
        read |= set(decisive_columns(space_of(self.model), row, [(self.model, label)]))
        chance = self.model.probabilities(row)[0, label]
        return [
            f"{title} gets {class_text(self.target, label)}, with probability {chance:.4g}:",
            *(
                f"  {shown(name)} = {shown(cell)}"
                for name, cell in cells.items()
                if name in read - {self.target.name}
            ),
        ]

    def counterexample(self) -> Rows | None:
        """None is the proof. A `LimitError` leaves the question open."""
        space, size = self._space(PROOF_PIECES[0]), max(len(self.model.guards), _SMALL)
        suits_solver = not self.model.memberships and (space.arithmetic or not self.model.additive)
        if suits_solver:
            with suppress(LimitError):
                return self._by_solver(space, _FIRST_WORK // size**2)
        sample = space.sample(_SAMPLE)
        if (breaking := self.breaking(sample)).any():
            return sample.take(np.flatnonzero(breaking)[:1])
        if suits_solver:
            with suppress(LimitError):
                rows, proved = self._by_bounds(BoxSearch(space, _FIRST_BOXES))
                if proved:
                    return rows
            return self._by_solver(space, PROOF_STEPS * _SMALL // size)
        try:
            return on_finer_grids(self.model, self._space, self._by_bounds)
        except LimitError:
            # Bounds say nothing of arithmetic across columns, and the solver nothing of fuzzy inputs.
            if space.arithmetic and (
                (rows := self._by_solver(space, PROOF_STEPS)) is None or self.breaking(rows)[0]
            ):
                return rows
            raise

    def _holds(self, rows: Rows, labels: np.ndarray) -> np.ndarray:
        vocabulary = Vocabulary(
            tuple((rows.vocabulary.by_predicate | {self.target.predicate: self.target}).values())
        )
        labelled = Rows(vocabulary, {**rows.cells, self.target.predicate: labels}, len(rows))
        return truths(self.formula, self.refs, labelled)[:, 0]

    def _space(self, pieces: int) -> RowSpace:
        return space_of(self.model, also=self.conditions, pieces=pieces, vocabulary=self.vocabulary)

    def _by_solver(self, space: RowSpace, steps: int) -> Rows | None:
        prover = Prover(space, steps)
        for option, decided in zip(
            prover.options[self.target.predicate], prover.decisions(self.model), strict=True
        ):
            prover.clauses.require_any([-option, decided])
        row = prover.find(*prover.literals(self.formula, self.refs))
        return None if row is None else space.stack([row])

    def _by_bounds(self, search: BoxSearch) -> tuple[Rows | None, bool]:
        place, classes = search.places[self.target.predicate], search.options[self.target.predicate]
        roots = np.repeat(search.everything, len(classes), axis=0)
        roots[:, :, place] = np.arange(len(classes))[:, None]

        def slack(boxes: Boxes) -> np.ndarray:
            leads = self.model.leads(*search.bounds(self.model, boxes))
            own = leads[np.arange(len(boxes)), classes[boxes[:, 0, place]]]
            return np.where(search.signs(self.formula, self.refs, boxes)[:, 0] < 0, 0, own)

        rows, proved = search.find(roots, slack, self.breaking)
        return rows and rows.take(slice(1)), proved


def _refuse_bare_column(comparison: Struct, vocabulary: Vocabulary, source: Source) -> None:
    """`age < 18` is a likely slip for `age(Age), Age < 18`."""
    for side in comparison.args:
        if (
            isinstance(side, Struct)
            and not side.args
            and (column := find_column(side.name, vocabulary.columns))
        ):
            variable = Variable(variable_name(column.predicate))
            meant = replace(
                comparison, args=tuple(variable if each is side else each for each in comparison.args)
            )
            advice = f"write {Struct(column.predicate, (variable,))}, {meant}"
            raise source.error(side, f"{side} is a column, and only its cell can be compared", advice)


def _with_target(model: GuardedModel) -> Vocabulary:
    return Vocabulary((*model.vocabulary.columns, target_of(model)))
