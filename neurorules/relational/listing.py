"""The atoms that background rules give, listed by the engine."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from neurorules.errors import InferenceError
from neurorules.language.builtins import RESERVED
from neurorules.language.syntax import Clause, Signature, Struct, Term, Variable, variables
from neurorules.logic.formula import FALSE, TRUE
from neurorules.logic.grounding import DEFAULT_BUDGET, ground
from neurorules.logic.query import query
from neurorules.relational.facts import Facts

_STEPS_PER_FACT = 20
# The other built-ins answer for an unbound variable as for none of its values.
_BINDERS = ("=", "is", "between", "succ", "plus", "length")


def conclusions(facts: Facts, signature: Signature) -> dict[Struct, float]:
    """Every atom of a predicate that may hold, with its probability."""
    if _tests_unbound(facts.program.clauses, signature, range(signature.arity), set()):
        raise InferenceError(f"the rules of {signature} test an argument that no fact gives a value")
    goal = Struct(signature.name, tuple(Variable(f"X{n}") for n in range(signature.arity)))
    return answers_to(facts, [goal])


def answers_to(facts: Facts, goals: Sequence[Struct]) -> dict[Struct, float]:
    """The instances of goals of one predicate that may hold, with their probabilities."""
    signature = goals[0].signature
    program = facts.program_for([signature])
    steps = DEFAULT_BUDGET + _STEPS_PER_FACT * len(facts)
    found = ground(program, goals, budget=steps).answers
    possible = {atom: ref for answers in found for atom, ref in answers.items() if ref != FALSE}
    if any(variables(atom) for atom in possible):
        raise InferenceError(f"{signature} holds for values that no fact names")
    chances = dict.fromkeys(possible, 1.0)
    if uncertain := [atom for atom, ref in possible.items() if ref != TRUE]:
        chances.update(zip(uncertain, query(program, uncertain, max_steps=steps).values(), strict=True))
    return chances


def _tests_unbound(
    clauses: Sequence[Clause],
    predicate: Signature,
    unbound: Collection[int],
    seen: set[tuple[Signature, tuple[int, ...]]],
) -> bool:
    """Whether a call that leaves these arguments unbound gets one of them to a test or a negation."""
    if not unbound or (predicate, tuple(unbound)) in seen:
        return False
    seen.add((predicate, tuple(unbound)))
    for clause in (each for each in clauses if each.body):
        for head in (each.atom for each in clause.heads if each.atom.signature == predicate):
            given = [arg for position, arg in enumerate(head.args) if position not in unbound]
            free = _names(head.args) - _names(given)
            for goal in _in_order(clause.body):
                reached = [position for position, arg in enumerate(goal.args) if free & _names([arg])]
                is_test = goal.name == "\\+" or (goal.signature in RESERVED and goal.name not in _BINDERS)
                if (reached and is_test) or _tests_unbound(clauses, goal.signature, reached, seen):
                    return True
                free -= _names(goal.args)
    return False


def _in_order(goals: Sequence[Term]) -> Iterator[Struct]:
    for goal in goals:
        if isinstance(goal, Struct):
            yield from _in_order(goal.args) if goal.name in (",", ";") else [goal]


def _names(terms: Sequence[Term]) -> set[str]:
    return {variable.name for term in terms for variable in variables(term)} - {"_"}
