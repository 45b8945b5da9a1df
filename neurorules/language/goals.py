"""The goals that a clause calls, and the call graph that they make."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping

from neurorules.language.builtins import QUESTIONS
from neurorules.language.notation import AGGREGATE
from neurorules.language.syntax import Clause, ListTerm, Signature, Struct, Term

COLLECTORS = ("findall", "all", "all_or_none")
ARITHMETIC_TESTS = frozenset({"<", "=<", ">", ">=", "=:=", "=\\="})

# How many arguments a predicate adds to the goal that it is given, by how many follow that goal.
_ADDED_ARGUMENTS: dict[str, Callable[[int], int]] = {
    **dict.fromkeys(("try_call", "call_nc", "maplist", "convlist", "foldl", "scanl"), lambda rest: rest),
    **dict.fromkeys(("cut", "include", "exclude"), lambda rest: 1),
    "foldl_noinit": lambda rest: 3,
    "partition": lambda rest: rest - 2,
}


def goals(terms: Iterable[Term]) -> Iterator[Term]:
    """The plain goals under conjunction, disjunction, negation and the built-ins that take a goal."""
    for term in terms:
        if (inner := subgoals(term)) is None:
            yield term
        else:
            yield from goals(inner)


def subgoals(term: Term) -> tuple[Term, ...] | None:
    """The goals that a connective or a built-in runs, or None for a plain goal."""
    match term:
        case Struct("," | ";" | "forall", (_, _) as both):
            return both
        case Struct("\\+" | "once", (goal,)) | Struct("findall" | "all" | "all_or_none", (_, goal, _)):
            return (goal,)
        case Struct("call", (Struct(name, args) as goal, *extra)):
            return (Struct(name, (*args, *extra), position=goal.position),)
    return None


def indirect_calls(clause: Clause) -> Iterator[Signature]:
    """What a clause may run through `subquery`, `maplist`, `cut` and their kin, or through `sum<X>`.

    This is a guess, since a program may give such a name to a predicate of its own.
    """
    for atom in calls(clause):
        match atom:
            case Struct("subquery" | "possible" | "clause", (goal, *rest)):
                evidence = [item for each in rest if isinstance(each, ListTerm) for item in each.items]
                yield from _signatures([goal, *evidence])
            case Struct("aggregate", (function, _, _, goal, _)):
                yield from (*_signatures([goal]), *_signatures([function], 2))
            case Struct(name, (goal, *rest)) if name in _ADDED_ARGUMENTS:
                yield from _signatures([goal], _ADDED_ARGUMENTS[name](len(rest)))
    for argument in clause.heads[0].atom.args if clause.body else ():
        if isinstance(argument, Struct) and argument.name == AGGREGATE:
            yield from _signatures(argument.args[:1], 2)


def _signatures(terms: Iterable[Term], added: int = 0) -> Iterator[Signature]:
    return (Signature(goal.name, len(goal.args) + added) for goal in goals(terms) if isinstance(goal, Struct))


def is_question(clause: Clause) -> bool:
    return clause.heads[0].atom.signature in QUESTIONS


def calls(clause: Clause) -> list[Struct]:
    """What a clause's body calls, and what it asks if it is a query or evidence."""
    asked = clause.heads[0].atom.args[:1] if is_question(clause) else ()
    return [goal for goal in goals((*clause.body, *asked)) if isinstance(goal, Struct)]


def never_holds(clause: Clause) -> bool:
    """`p :- fail.` only declares `p`."""
    return clause.body in ((Struct("fail"),), (Struct("false"),))


class CallGraph:
    """Which predicates call which. All lists are in reading order.

    `callees` has an entry for each predicate with a clause, and `callers` for each that is called.
    """

    def __init__(self, clauses: Iterable[Clause]) -> None:
        callees: dict[Signature, dict[Signature, None]] = defaultdict(dict)
        callers: dict[Signature, dict[Signature, None]] = defaultdict(dict)
        clauses = list(clauses)
        defined = {head.atom.signature for clause in clauses for head in clause.heads}
        for clause in clauses:
            called = dict.fromkeys(goal.signature for goal in calls(clause))
            called |= dict.fromkeys(filter(defined.__contains__, indirect_calls(clause)))
            for head in clause.heads:
                callees[head.atom.signature] |= called
                for callee in called:
                    callers[callee][head.atom.signature] = None
        self.callees = {caller: list(found) for caller, found in callees.items()}
        self.callers = {callee: list(found) for callee, found in callers.items()}

    def needed_by(self, predicates: Iterable[Signature]) -> list[Signature]:
        """These predicates, then all that they call, directly or not."""
        return _closure(predicates, self.callees)

    def depending_on(self, predicates: Iterable[Signature]) -> list[Signature]:
        """These predicates, then all that call them, directly or not."""
        return _closure(predicates, self.callers)

    def unused(self) -> list[Signature]:
        """The defined predicates that no other predicate calls."""
        return [each for each in self.callees if self.callers.get(each, [each]) == [each]]


def _closure(starts: Iterable[Signature], edges: Mapping[Signature, list[Signature]]) -> list[Signature]:
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for signature in found:
        found += (new := [other for other in edges.get(signature, ()) if other not in seen])
        seen.update(new)
    return found
