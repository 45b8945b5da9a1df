"""The goals that a clause calls, and the call graph that they make."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from neurorules.language.builtins import QUESTIONS
from neurorules.language.syntax import Clause, Signature, Struct, Term

COLLECTORS = ("findall", "all", "all_or_none")
ARITHMETIC_TESTS = frozenset({"<", "=<", ">", ">=", "=:=", "=\\="})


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
        for clause in clauses:
            called = dict.fromkeys(goal.signature for goal in calls(clause))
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
