"""Tabled resolution that records under which conditions each answer holds.

The search is depth first, but on a stack of our own: a task is a generator, and what it yields is a task
to finish before it goes on. So the depth of a proof is limited by the budget alone.
"""

from __future__ import annotations

from collections.abc import Generator, Iterable
from functools import partial
from typing import TypeAlias

from neurorules.language.source import Source
from neurorules.language.syntax import Node
from neurorules.logic.formula import FALSE, TRUE, Input, Ref
from neurorules.logic.grounding.budget import GROUP_STEPS, NODE_STEPS, Budget, copying_steps, walking_steps
from neurorules.logic.grounding.builder import Builder
from neurorules.logic.grounding.choices import Draws
from neurorules.logic.grounding.database import Database
from neurorules.logic.grounding.early_uses import inherit_early_uses, note_builtin, note_closed_call
from neurorules.logic.grounding.refusals import OTHER_ENGINE, Refusal, Unsupported
from neurorules.logic.grounding.rules import (
    Apply,
    Call,
    Choose,
    Collect,
    Draw,
    Equation,
    Negation,
    Observe,
    Possible,
    Predicate,
    Relation,
    Step,
    Test,
)
from neurorules.logic.grounding.tables import (
    Answer,
    Completion,
    Frame,
    Proof,
    Table,
    possible_lists,
    solutions_of,
)
from neurorules.logic.grounding.terms import (
    Bindings,
    Canonical,
    Compound,
    Values,
    Var,
    resolve,
    resolve_all,
    unify,
)

_TABLE_STEPS = 8
_ANSWER_STEPS = 3

Task: TypeAlias = Generator["Task", None, None]
# A way for a goal to hold: what it binds, and under which condition.
_Match: TypeAlias = tuple[Bindings, Ref]


class Solver:
    def __init__(self, database: Database, source: Source, budget: Budget, builder: Builder) -> None:
        self.builder = builder
        self._draws = Draws(builder)
        self.source = source
        self.spend = budget.spend
        self._tables: dict[tuple[Predicate, Values, bool], Table] = {}
        self.database = database
        self._completion = Completion(self.builder)
        self._place: Node | None = None

    def solve(self, predicate: Predicate, args: Values, place: Node | None) -> Table:
        """The table of a call. Its answers have values for the call's variables in reading order."""
        self._place = place
        table, _, search = self._table(predicate, args, {}, each_proof=False)
        stack = [search] if search else []
        try:
            while stack:
                if (task := next(stack[-1], None)) is None:
                    stack.pop()
                else:
                    stack.append(task)
        except Refusal as refusal:
            raise refusal.at(self.source, self._place) from None
        finally:
            # Each task holds the next, and Python would free that chain by recursion, overflowing its stack.
            while stack:
                stack.pop().close()
        return table

    def _table(
        self, predicate: Predicate, args: Values, bindings: Bindings, *, each_proof: bool
    ) -> tuple[Table, tuple[Var, ...], Task | None]:
        """The table of a call, the caller's variables in it, and the search to run if the table is new."""
        renaming = Canonical()
        args = resolve_all(args, bindings, renaming)
        table = self._tables.get(key := (predicate, args, each_proof))
        if table is None:
            table = self._tables[key] = Table(
                predicate, args, tuple(renaming.values()), each_proof, self._place
            )
            return table, tuple(renaming), self._search(table)
        if not table.complete:
            self._completion.depend_on(table)
        return table, tuple(renaming), None

    def _search(self, table: Table) -> Task:
        self._completion.enter(table)
        rules = table.predicate.candidates(table.args)
        self.spend(
            table.predicate, _TABLE_STEPS + len(rules) + (copying_steps(table.args) if table.variables else 0)
        )
        for head, body in rules:
            bindings: Bindings = {}
            equations = unify(head, table.args, bindings)
            if equations is not None:
                proof = (self.builder.comparisons(equations), None) if equations else None
                if task := self._run(table, body, 0, bindings, proof):
                    yield task
        self._completion.leave(table)

    def _run(
        self, table: Table, body: tuple[Step, ...], start: int, bindings: Bindings, proof: Proof
    ) -> Task | None:
        """Carry on with a rule as far as it goes without search, and return the search for the rest."""
        for position in range(start, len(body)):
            step = body[position]
            self._place = step.node or table.node
            matches: list[_Match] | None = None
            if type(step) is Call and step.predicate.is_plain():
                matches = self._look_up(step, bindings)
            elif type(step) is Call:
                self.spend(table.predicate, 1)
                call = self._table(step.predicate, step.args, bindings, each_proof=table.each_proof)
                if (matches := _only_answer(call[0], call[1])) is None:
                    return self._call(step, Frame(table, body, position + 1, bindings, proof), *call)
            elif type(step) is Test:
                ref = self._test(table, step, bindings)
            elif type(step) is Equation:
                matches = self._apply(table, step, bindings)
            elif type(step) is Choose:
                spend = partial(self.spend, table.predicate)
                spend(GROUP_STEPS)
                ref = self._draws.pick(
                    step.lottery, step.head, bindings, spend, conditional=proof is not None
                )
            elif type(step) is Draw:
                self.spend(table.predicate, GROUP_STEPS)
                ref = self._draws.pick_of(step.group, step.atom)
            elif type(step) is Observe:
                ref = self.builder.add(Input(step.atom))
            else:
                return self._branch(step, Frame(table, body, position + 1, bindings, proof))
            if matches is not None:
                if len(matches) > 1:
                    return self._each(Frame(table, body, position + 1, bindings, proof), matches)
                if not matches:
                    return None
                added, ref = matches[0]
                bindings = bindings | added
            if ref == FALSE:
                return None
            if ref != TRUE:
                proof = (ref, proof)
        answer = self._conclude(table, bindings, proof)
        return self._announce(table, answer) if answer and table.consumers else None

    def _each(self, frame: Frame, matches: list[_Match]) -> Task:
        for added, ref in matches:
            if task := self._go_on(frame, frame.bindings | added, ref):
                yield task

    def _go_on(self, frame: Frame, bindings: Bindings, ref: Ref) -> Task | None:
        table, body, position, _, proof = frame
        if ref == FALSE:
            return None
        return self._run(table, body, position, bindings, proof if ref == TRUE else (ref, proof))

    def _resume(self, frame: Frame, variables: tuple[Var, ...], answer: Answer, ref: Ref) -> Task | None:
        return self._go_on(frame, answer.bound(variables, frame.bindings), ref)

    def _branch(self, step: Step, frame: Frame) -> Task:
        self.spend(frame.table.predicate, 1)
        if type(step) is Relation:
            args = self._arguments(frame.table, step.args, frame.bindings)
            note_builtin(frame.table, frame.bindings, step.name, args, self._place)
            return self._match(frame, args, ((solution, TRUE) for solution in step.function(*args)))
        if type(step) is Negation:
            return self._negate(step, frame)
        if type(step) is Collect:
            return self._collect(step, frame)
        if type(step) is Possible:
            return self._possible(step, frame)
        assert type(step) is Apply
        goal = self.database.call(step, frame.bindings, frame.table.predicate.signature)
        call = self._table(goal.predicate, goal.args, frame.bindings, each_proof=frame.table.each_proof)
        return self._call(goal, frame, *call)

    def _conclude(self, table: Table, bindings: Bindings, proof: Proof) -> Answer | None:
        """Record a proof. Returns its answer if that is new."""
        refs = []
        while proof:
            ref, proof = proof
            refs.append(ref)
        ref = self.builder.conjunction(reversed(refs)) if len(refs) > 1 else refs[0] if refs else TRUE
        renaming = Canonical()
        values = resolve_all(table.variables, bindings, renaming)
        steps = 1 + len(refs) + (copying_steps(values) if renaming else 0)
        key = len(table.answers) if table.each_proof else values
        known = table.answers.get(key)
        self.spend(table.predicate, steps if known else steps + _ANSWER_STEPS)
        if ref == FALSE:
            return None
        if known:
            known.proofs.append(ref)
            return None
        answer = table.answers[key] = Answer(values, bool(renaming), [ref])
        return answer

    def _announce(self, table: Table, answer: Answer) -> Task:
        self.spend(table.predicate, NODE_STEPS)
        for frame, variables in tuple(table.consumers):
            if task := self._resume(frame, variables, answer, answer.provisional(self.builder)):
                yield task

    def _look_up(self, step: Call, bindings: Bindings) -> list[_Match]:
        """Plain facts cannot lead back to the caller, so they need no table."""
        args = resolve_all(step.args, bindings)
        facts = step.predicate.candidates(args)
        self.spend(step.predicate, 2 + len(facts))
        matches = []
        for head, body in facts:
            added: Bindings = {}
            if (equations := unify(args, head, added)) is not None:
                ref = TRUE
                if body and type(draw := body[0]) is Draw:
                    ref = self._draws.pick_of(draw.group, draw.atom)
                if equations:
                    ref = self.builder.conjunction([self.builder.comparisons(equations), ref])
                matches.append((added, ref))
        return matches

    def _apply(self, table: Table, step: Equation, bindings: Bindings) -> list[_Match]:
        args = resolve_all(step.args, bindings)
        self.spend(table.predicate, 3 + walking_steps(args))
        added: Bindings = {}
        equations = unify(args[:1], (step.function(args[1]),), added)
        if not equations:
            return [] if equations is None else [(added, TRUE)]
        self.spend(table.predicate, GROUP_STEPS)
        return [(added, self.builder.comparisons(equations))]

    def _call(
        self, step: Call, frame: Frame, table: Table, variables: tuple[Var, ...], search: Task | None
    ) -> Task:
        if search:
            yield search
        if table.early_uses:
            inherit_early_uses(frame, table, variables)
        if table.complete:
            for answer in table.answers.values():
                if task := self._resume(frame, variables, answer, answer.ref):
                    yield task
        elif table.each_proof:
            self._place = step.node or frame.table.node
            raise Unsupported(
                f"findall/3 lists every proof, and {table.predicate.signature} has a proof that needs itself",
                f"all_or_none/3 lists each answer once; {OTHER_ENGINE}",
            )
        else:
            table.consumers.append((frame, variables))
            for answer in tuple(table.answers.values()):
                if task := self._resume(frame, variables, answer, answer.provisional(self.builder)):
                    yield task

    def _possible(self, step: Possible, frame: Frame) -> Task:
        table, variables, search = self._table(step.predicate, step.args, frame.bindings, each_proof=False)
        if search:
            yield search
        if not table.complete:
            self._place = step.node or frame.table.node
            raise Unsupported("the answers listed here depend on the clause that lists them")
        inherit_early_uses(frame, table, variables)
        for answer in table.answers.values():
            if answer.ref != FALSE and (task := self._resume(frame, variables, answer, TRUE)):
                yield task

    def _negate(self, step: Negation, frame: Frame) -> Task:
        table, variables, search = self._table(step.predicate, step.args, frame.bindings, each_proof=False)
        if search:
            yield search
        note_closed_call(frame, table, variables, step.node or frame.table.node)
        if not table.provable and table.complete:
            table.provable = self.builder.disjunction([answer.ref for answer in table.answers.values()])
        elif not table.provable:
            # Whether this closes a cycle is seen once the calls are complete and the constants are folded.
            table.provable = self.builder.reserve()
            self.builder.early_negations[table.provable] = step.node or frame.table.node
        if task := self._go_on(frame, frame.bindings, -table.provable):
            yield task

    def _arguments(self, table: Table, args: Values, bindings: Bindings) -> Values:
        args = resolve_all(args, bindings)
        self.spend(table.predicate, 1 + walking_steps(args))
        return args

    def _test(self, table: Table, step: Test, bindings: Bindings) -> Ref:
        args = self._arguments(table, step.args, bindings)
        verdict = step.function(*args)
        if table.variables:
            note_builtin(table, bindings, step.name, args, self._place)
        if isinstance(verdict, bool):
            return TRUE if verdict else FALSE
        ref = self.builder.comparisons(verdict.comparisons)
        return ref if verdict.holds else -ref

    def _match(self, frame: Frame, args: Values, solutions: Iterable[tuple[Values, Ref]]) -> Task:
        """Go on with each solution that unifies. Those that bind nothing go on together."""
        alike: list[Ref] = []
        for solution, ref in solutions:
            self.spend(frame.table.predicate, 1)
            added: Bindings = {}
            equations = unify(args, solution, added)
            if equations is None:
                continue
            if equations:
                self.spend(frame.table.predicate, GROUP_STEPS)
                ref = self.builder.conjunction([ref, self.builder.comparisons(equations)])
            if not added and not frame.table.each_proof:
                alike.append(ref)
            elif task := self._go_on(frame, frame.bindings | added, ref):
                yield task
        if alike and (task := self._go_on(frame, frame.bindings, self.builder.disjunction(alike))):
            yield task

    def _collect(self, step: Collect, frame: Frame) -> Task:
        table, own, search = self._table(
            step.predicate, step.args, frame.bindings, each_proof=step.each_proof
        )
        if search:
            yield search
        note_closed_call(frame, table, own, step.node or frame.table.node)
        self._place = step.node or frame.table.node
        lists = possible_lists(solutions_of(table), self.builder, partial(self.spend, frame.table.predicate))
        results = (((items,), ref) for items, ref in lists if step.may_be_empty or type(items) is Compound)
        yield self._match(frame, (resolve(step.result, frame.bindings),), results)


def _only_answer(table: Table, variables: tuple[Var, ...]) -> list[_Match] | None:
    """A call's matches, if it is over and had at most one answer. Then the caller need not branch."""
    if not table.complete or table.early_uses or len(table.answers) > 1:
        return None
    return [(answer.bound(variables, {}), answer.ref) for answer in table.answers.values()]
