"""The answers of a goal that is asked from outside, each with the condition under which that atom holds.

Resolution alone can attach another condition to an answer: where a more general answer also covers it, and
where a goal such as a negation met one of the asked variables before it had a value.
"""

from __future__ import annotations

import warnings
from typing import TypeAlias

from neurorules.errors import NeurorulesWarning
from neurorules.language.syntax import Node, Signature
from neurorules.logic.formula import FALSE, TRUE, Ref
from neurorules.logic.grounding.builtins import subsumes, unifiable
from neurorules.logic.grounding.compiling import BodyCompiler
from neurorules.logic.grounding.conversion import shown
from neurorules.logic.grounding.refusals import no_answer
from neurorules.logic.grounding.rules import Predicate, Rule
from neurorules.logic.grounding.solver import Solver
from neurorules.logic.grounding.tables import Harm, Table
from neurorules.logic.grounding.terms import (
    Compound,
    Value,
    is_open,
    name_and_args,
    renamed_apart,
    resolve,
    variables_in,
)

Instances: TypeAlias = dict[Value, Ref]

_ASK_GROUND = "or ask about atoms with no variables"


def instances(solver: Solver, goal: Value, place: Node | None) -> Instances:
    """An answer that keeps a variable is given only if its condition is that of each of its instances."""
    answers, table = resolved(solver, goal, place)
    has_general = any(map(is_open, answers))
    if table.early_uses:
        early, harm = max(table.early_uses.values(), key=lambda use: use.harm)
        problem = f"a variable of {shown(goal)} has no value yet here"
        advice = f"bind it earlier in the body, {_ASK_GROUND}"
        if harm is not Harm.INTENDED:
            if has_general or (alone := _proved_alone(solver, answers, harm, place)) is None:
                raise no_answer(solver.source, early, f"{problem}, so its answers cannot be listed", advice)
            return alone
        problem += ", so an answer may get another probability if it is asked by itself"
        warning = solver.source.diagnostic(early, problem, advice, "warning")
        warnings.warn(str(warning), NeurorulesWarning, stacklevel=2)
    return _with_general_answers(solver, answers, table) if has_general else answers


def _proved_alone(solver: Solver, answers: Instances, harm: Harm, place: Node | None) -> Instances | None:
    """Each answer with the condition that it has by itself. None if the list has the wrong atoms."""
    if harm is Harm.LOSES_ANSWERS or (harm is Harm.PICKS and not answers):
        return None
    alone = {atom: resolved(solver, atom, place)[0][atom] for atom in answers}
    return None if FALSE in alone.values() else alone


def resolved(solver: Solver, goal: Value, place: Node | None) -> tuple[Instances, Table]:
    """The answers as resolution finds them. A ground goal always has its entry."""
    name, args = name_and_args(goal) or ("", ())
    variables = variables_in([goal])
    predicate, _ = BodyCompiler(solver.database, Signature(name, len(args))).auxiliary((goal, None))
    table = solver.solve(predicate, variables, place)
    answers = table.answers.values()
    if not variables:
        return {goal: next((answer.ref for answer in answers), FALSE)}, table
    return {
        resolve(goal, dict(zip(variables, each.values, strict=True))): each.ref for each in answers
    }, table


def _with_general_answers(solver: Solver, answers: Instances, table: Table) -> Instances:
    """Each answer also holds wherever one that covers it does."""
    atoms = [atom for atom in answers if type(atom) is Compound]
    general = {renamed_apart(atom.args): atom for atom in atoms if atom.open}
    index = Predicate(table.predicate.signature, lambda: [Rule(args, ()) for args in general])
    covering: dict[Value, list[Ref]] = {atom: [ref] for atom, ref in answers.items()}
    overlaps = []
    for atom in atoms:
        for args, _ in index.candidates(atom.args):
            solver.spend(table.predicate, 4 + atom.size // 4)
            apart, other = Compound(atom.name, args), general[args]
            if other is not atom and unifiable(apart, atom):
                if subsumes(apart, atom):
                    covering[atom].append(answers[other])
                if not subsumes(atom, apart):
                    overlaps.append((other, atom))
    for other, atom in overlaps:
        if answers[atom] not in (FALSE, *covering[other]) and TRUE not in covering[other]:
            raise no_answer(
                solver.source,
                table.node,
                f"the answer {shown(other)} still has a variable, and its instances differ in probability: "
                f"see {shown(atom)}",
                f"bind each variable of a rule's head in its body, {_ASK_GROUND}",
            )
    return {atom: solver.builder.disjunction(refs) for atom, refs in covering.items()}
