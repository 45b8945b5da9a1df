"""Turns a clause into rules, and a goal into steps."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeAlias

from neurorules.language.goals import COLLECTORS
from neurorules.language.syntax import Clause, Head, Learnable, Neural, Node, Signature, Struct
from neurorules.logic.formula import Learned, Predicted
from neurorules.logic.grounding.builtins import RELATIONS, TESTS
from neurorules.logic.grounding.choices import Lottery
from neurorules.logic.grounding.conversion import from_syntax
from neurorules.logic.grounding.refusals import Refusal
from neurorules.logic.grounding.rules import (
    Apply,
    Call,
    Choose,
    Collect,
    Negation,
    Predicate,
    Relation,
    Rule,
    Step,
    Test,
)
from neurorules.logic.grounding.terms import (
    Compound,
    Value,
    Values,
    Var,
    name_and_args,
    resolve,
    variables_in,
)

# A goal, and its place in the program.
Goal: TypeAlias = tuple[Value, Node | None]

NEGATIONS = ("\\+", "not")


class Predicates(Protocol):
    """Where a goal finds its predicate."""

    is_library: bool

    def defines(self, signature: Signature) -> bool: ...
    def predicate(self, signature: Signature) -> Predicate: ...


def compile_clause(clause: Clause, number: int, database: Predicates) -> list[tuple[Head, Rule]]:
    """One rule for each head, or for each value of a network's output."""
    scope: dict[str, Var] = {}
    heads = [(head, from_syntax(head.atom, scope)) for head in clause.heads]
    goals = [(from_syntax(goal, scope), None if database.is_library else goal) for goal in clause.body]
    body = BodyCompiler(database, clause.heads[0].atom.signature).steps(goals) if goals else ()
    if len(heads) == 1 and clause.heads[0].probability is None:
        return [_compiled(*heads[0], body)]
    parameters, open_weights = _weights(clause.heads, scope)
    if isinstance(neural := clause.heads[0].probability, Neural) and neural.output is not None:
        heads = _outcomes(*heads[0], neural, scope)
    atoms = tuple(atom for _, atom in heads)
    variables = variables_in([*atoms, *parameters, *_outside_local_scopes([goal for goal, _ in goals])])
    lottery = Lottery(number, atoms, variables, parameters, open_weights)
    return [
        _compiled(head, atom, (*body, Choose(lottery, position, head if head.position else clause)))
        for position, (head, atom) in enumerate(heads)
    ]


def _compiled(head: Head, atom: Value, body: tuple[Step, ...]) -> tuple[Head, Rule]:
    return head, Rule(atom.args if isinstance(atom, Compound) else (), body)


def _weights(heads: Sequence[Head], scope: dict[str, Var]) -> tuple[Values, Learned | Predicted | None]:
    annotations = [head.probability for head in heads]
    if isinstance(neural := annotations[0], Neural):
        inputs = tuple(from_syntax(term, scope) for term in neural.inputs)
        return inputs, Predicted(neural.network, (), neural.output is not None)
    if learnable := [annotation for annotation in annotations if isinstance(annotation, Learnable)]:
        keys = dict.fromkeys(key for annotation in learnable for key in annotation.keys)
        return tuple(from_syntax(key, scope) for key in keys), Learned()
    probabilities = []
    for annotation in annotations:
        if annotation is None or isinstance(annotation, Learnable | Neural):
            raise Refusal("each head of an annotated disjunction needs a probability")
        probabilities.append(from_syntax(annotation, scope))
    return tuple(probabilities), None


def _outcomes(head: Head, atom: Value, neural: Neural, scope: dict[str, Var]) -> list[tuple[Head, Value]]:
    assert neural.output is not None
    output = from_syntax(neural.output, scope)
    if not isinstance(output, Var):
        raise Refusal(f"the output of the network {neural.network} has to be a variable")
    return [(head, resolve(atom, {output: from_syntax(value, scope)})) for value in neural.domain]


def _outside_local_scopes(goals: list[Value]) -> Iterator[Value]:
    """The parts of a body in which variables can get values."""
    pending = goals[::-1]
    while pending:
        goal = pending.pop()
        name, args = name_and_args(goal) or ("", ())
        if name in (",", ";") and len(args) == 2:
            pending.extend(reversed(args))
        elif name in COLLECTORS and len(args) == 3:
            yield args[2]
        elif not (name in NEGATIONS and len(args) == 1) and (name, len(args)) != ("forall", 2):
            yield goal


@dataclass(frozen=True)
class BodyCompiler:
    """Compiles goals that stand in a clause of the predicate `owner`."""

    database: Predicates
    owner: Signature

    def steps(self, goals: Sequence[Goal]) -> tuple[Step, ...]:
        return tuple(self.step(operand) for goal in goals for operand in _operands(",", goal))

    def step(self, goal: Goal) -> Step:
        term, node = goal
        parts = name_and_args(term)
        if parts is None:
            return Apply(term, (), node)
        name, args = parts
        signature = Signature(name, len(args))
        if self.database.defines(signature):
            return Call(self.database.predicate(signature), args, node)
        if signature in TESTS:
            return Test(TESTS[signature], args, node)
        if signature in RELATIONS:
            return Relation(RELATIONS[signature], args, node)
        return self._control(goal, signature, args) or Call(self.database.predicate(signature), args, node)

    def _control(self, goal: Goal, signature: Signature, args: Values) -> Step | None:
        node = goal[1]
        match signature:
            case ("," | ";", 2):
                return Call(*self.auxiliary(goal), node)
            case (name, 1) if name in NEGATIONS:
                return Negation(*self._callable(_argument(goal, 0)), node)
            case ("forall", 2):
                counterexample = Compound(",", (args[0], Compound("\\+", (args[1],))))
                return Negation(*self.auxiliary((counterexample, node)), node)
            case (name, 3) if name in COLLECTORS:
                predicate, head = self.auxiliary(_argument(goal, 1), args[0])
                return Collect(predicate, head, args[2], name == "findall", name != "all", node)
            case ("call", arity) if arity:
                return Apply(args[0], args[1:], node)
        return None

    def _callable(self, goal: Goal) -> tuple[Predicate, Values]:
        name, args = name_and_args(goal[0]) or ("", ())
        if self.database.defines(signature := Signature(name, len(args))):
            return self.database.predicate(signature), args
        return self.auxiliary(goal)

    def auxiliary(self, goal: Goal, *template: Value) -> tuple[Predicate, Values]:
        """A predicate with one rule for each alternative of the goal, and the arguments to call it with."""
        head = (*template, *variables_in([goal[0]]))

        def load() -> list[Rule]:
            return [Rule(head, self.steps([branch])) for branch in _operands(";", goal)]

        return Predicate(self.owner, load), head


def _argument(goal: Goal, position: int) -> Goal:
    """An argument of a goal, with its own place where the program spells it out."""
    term, node = goal
    assert isinstance(term, Compound)
    if isinstance(node, Struct) and node.signature == (term.name, len(term.args)):
        node = node.args[position]
    return term.args[position], node


def _operands(operator: str, goal: Goal) -> Iterator[Goal]:
    pending = [goal]
    while pending:
        term, _ = current = pending.pop()
        if isinstance(term, Compound) and term.name == operator and len(term.args) == 2:
            pending += [_argument(current, 1), _argument(current, 0)]
        else:
            yield current
