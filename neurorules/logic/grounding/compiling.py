"""Turns a clause into rules, and a goal into steps."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache, reduce
from typing import NamedTuple, Protocol, TypeAlias

from neurorules.language.goals import COLLECTORS
from neurorules.language.notation import AGGREGATE
from neurorules.language.syntax import Clause, Head, Learnable, Neural, Node, Number, Signature, Struct
from neurorules.logic.formula import Fixed, Group, Learned, Predicted
from neurorules.logic.grounding.builtins import EQUATIONS, RELATIONS, TESTS
from neurorules.logic.grounding.choices import Lottery
from neurorules.logic.grounding.conversion import constants, from_syntax
from neurorules.logic.grounding.refusals import Refusal
from neurorules.logic.grounding.rules import (
    Apply,
    Call,
    Choose,
    Collect,
    Draw,
    Equation,
    Negation,
    Possible,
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
    make_list,
    name_and_args,
    resolve,
    variables_in,
)

# A goal, and its place in the program.
Goal: TypeAlias = tuple[Value, Node | None]

NEGATIONS = ("\\+", "not")


class Predicates(Protocol):
    """Where a goal finds its predicate."""

    library: str

    def defines(self, signature: Signature) -> bool: ...
    def predicate(self, signature: Signature) -> Predicate: ...


def compile_fact(clause: Clause, number: int) -> Rule | None:
    """A shortcut for facts over constants, which may be very many. None for any other clause."""
    head = clause.heads[0]
    if clause.body or len(clause.heads) > 1 or head.negated or (args := constants(head.atom.args)) is None:
        return None
    if head.probability is None:
        return Rule(args, ())
    if type(head.probability) is not Number or not 0 <= head.probability.value <= 1:
        return None
    return Rule(args, (Draw(Group((head.atom,), _chance(head.probability.value), number), 0),))


@lru_cache(maxsize=1024)
def _chance(probability: float) -> Fixed:
    return Fixed((float(probability),))


def compile_clause(clause: Clause, number: int, database: Predicates) -> list[tuple[Head, Rule]]:
    """One rule for each head, or for each value of a network's output."""
    scope: dict[str, Var] = {}
    heads = [(head, from_syntax(head.atom, scope)) for head in clause.heads]
    goals: list[Goal] = [
        (from_syntax(goal, scope), None if database.library else goal) for goal in clause.body
    ]
    first = clause.heads[0]
    if any(isinstance(arg, Struct) and arg.name == AGGREGATE for arg in first.atom.args):
        heads[0], goals = _aggregation(clause, heads[0][1], goals)
    body = BodyCompiler(database, first.atom.signature).steps(goals) if goals else ()
    if len(heads) == 1 and first.probability is None:
        return [_compiled(*heads[0], body)]
    if isinstance(neural := first.probability, Neural) and neural.output is not None and not neural.domain:
        inputs = make_list([from_syntax(term, scope) for term in neural.inputs])
        tensor = (from_syntax(neural.output, scope), Compound("nn", (neural.network, inputs)))
        return [_compiled(*heads[0], (*body, Equation(EQUATIONS[Signature("=", 2)], tensor, first)))]
    parameters, open_weights = _weights(clause.heads, scope)
    if isinstance(neural, Neural) and neural.domain:
        heads = _outcomes(*heads[0], neural, scope)
    atoms = tuple(atom for _, atom in heads)
    variables = variables_in([*atoms, *parameters, *_outside_local_scopes([goal for goal, _ in goals])])
    lottery = Lottery(number, atoms, variables, parameters, open_weights)
    return [
        _compiled(head, atom, (*body, Choose(lottery, position, head if head.position else clause)))
        for position, (head, atom) in enumerate(heads)
    ]


def _aggregation(clause: Clause, atom: Value, goals: list[Goal]) -> tuple[tuple[Head, Value], list[Goal]]:
    """`p(G, f<X>) :- Body` is `p(G, R) :- aggregate(f, X, [G], Body, (_, R))`."""
    assert isinstance(atom, Compound)
    found = [arg for arg in atom.args if type(arg) is Compound and arg.name == AGGREGATE]
    if len(found) > 1 or len(clause.heads) > 1 or not goals:
        raise Refusal("an aggregate such as sum<X> needs a rule with one head, and no other aggregate")
    result = Var()
    group = make_list([arg for arg in atom.args if arg is not found[0]])
    body = reduce(lambda rest, goal: Compound(",", (goal, rest)), [goal for goal, _ in reversed(goals)])
    goal = Compound("aggregate", (*found[0].args, group, body, Compound(",", (Var(), result))))
    head = Compound(atom.name, tuple(result if arg is found[0] else arg for arg in atom.args))
    return (clause.heads[0], head), [(goal, clause)]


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
        elif name == "aggregate" and len(args) == 5:
            yield args[4]
        elif not (name in NEGATIONS and len(args) == 1) and (name, len(args)) != ("forall", 2):
            yield goal


class BodyCompiler(NamedTuple):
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
            return Test(name, TESTS[signature], args, node)
        if signature in EQUATIONS:
            return Equation(EQUATIONS[signature], args, node)
        if signature in RELATIONS:
            return Relation(name, RELATIONS[signature], args, node)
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
            case ("once", 1):  # as in ProbLog, which has no cut to make it more than `call`
                return Call(*self._callable(_argument(goal, 0)), node)
            case ("possible", 1):
                return Possible(*self._callable(_argument(goal, 0)), node)
            case ("call" | "call_nc" | "try_call" as name, arity) if arity:
                return Apply(args[0], args[1:], node, lenient=name == "try_call")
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

        return Predicate(self.owner, load, self.database.library), head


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
