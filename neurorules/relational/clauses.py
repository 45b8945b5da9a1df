"""Between clauses and the bodies that joins run."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from itertools import count

from neurorules.language.builtins import LIBRARIES, RESERVED
from neurorules.language.syntax import (
    Clause,
    Number,
    Signature,
    Struct,
    Term,
    Variable,
    negation,
    rule,
    variables,
)
from neurorules.relational.facts import Constants
from neurorules.relational.joins import ANY, EQUAL, ORDERINGS, TESTS, Body, Literal, constant

_LETTERS = "XYZUVWABCDEFGH"


class NotAJoin(Exception):
    """A clause needs the engine: it computes, builds terms, or tests a variable before it is bound."""


def probability(clause: Clause) -> float:
    match clause.heads:
        case [head] if not head.negated and head.probability is None:
            return 1.0
        case [head] if not head.negated and isinstance(head.probability, Number):
            return head.probability.value
    raise NotAJoin


def to_body(clause: Clause, constants: Constants) -> Body:
    """The clause's literals in their order, for a ground head. A constant in the head becomes an equality."""
    head, body = clause.heads[0].atom, list[Literal]()
    uses = Counter(variable.name for variable in variables(clause))
    numbers: dict[str, int] = {}
    unused = count(len(head.args))

    def known(term: Term) -> int | None:
        if isinstance(term, Variable):
            return numbers.get(term.name)
        if variables(term):
            raise NotAJoin
        return constant(constants.of(term))

    for position, term in enumerate(head.args):
        if (arg := known(term)) is not None:
            body.append(Literal(EQUAL, (position, arg)))
        elif isinstance(term, Variable) and term.name != "_":
            numbers[term.name] = position
    for goal in clause.body:
        negated = isinstance(goal, Struct) and goal.signature == ("\\+", 1)
        atom = goal.args[0] if isinstance(goal, Struct) and negated else goal
        if not isinstance(atom, Struct):
            raise NotAJoin
        args = [known(term) for term in atom.args]
        new = [
            str(term) for term, arg in zip(atom.args, args, strict=True) if arg is None and str(term) != "_"
        ]
        if atom.signature in TESTS:
            computes = atom.signature in ORDERINGS and not all(
                isinstance(t, Variable | Number) for t in atom.args
            )
            if negated or computes or None in args:
                raise NotAJoin
        elif (
            is_built_in(atom.signature)
            or len(set(new)) < len(new)
            or (negated and any(uses[n] > 1 for n in new))
        ):
            raise NotAJoin
        numbers |= {name: next(unused) for name in new if not negated}
        filled = (numbers.get(str(t), ANY) if a is None else a for t, a in zip(atom.args, args, strict=True))
        body.append(Literal(atom.signature, tuple(filled), negated))
    return tuple(body)


def is_built_in(signature: Signature) -> bool:
    """Whether the engine may answer it with no clause."""
    in_library = any(signature in library for library in LIBRARIES.values())
    return in_library or signature in RESERVED or signature.name in (",", ";", "->", "!", "\\+")


def to_clause(head: Signature, body: Body, names: Mapping[int, str], constants: Constants) -> Clause:
    """`names` says what kind of thing each variable is, or "" if it is not known.

    A test comes after the literals that bind its variables, so the rule also answers an open query.
    """
    same: dict[int, int] = {}
    for literal in body:
        if literal.predicate == EQUAL:
            kept, gone = sorted(_resolved(arg, same) for arg in literal.args)
            same |= {gone: kept} if gone != kept else {}
    body = tuple(
        each._replace(args=tuple(_resolved(arg, same) for arg in each.args))
        for each in body
        if each.predicate != EQUAL
    )
    head_args = [_resolved(position, same) for position in range(head.arity)]
    ordered = _tests_last(body)
    uses = Counter(arg for arg in (*head_args, *(a for each in ordered for a in each.args)) if arg >= 0)
    spelt = _variable_names({variable: names[variable] for variable, times in uses.items() if times > 1})

    def term(arg: int) -> Term:
        return constants.term(constant(arg)) if arg < ANY else Variable(spelt.get(arg, "_"))

    atoms = [Struct(each.predicate.name, tuple(map(term, each.args))) for each in ordered]
    goals = (negation(atom) if each.negated else atom for atom, each in zip(atoms, ordered, strict=True))
    return rule(Struct(head.name, tuple(map(term, head_args))), goals)


def _resolved(arg: int, same: Mapping[int, int]) -> int:
    return _resolved(same[arg], same) if arg in same else arg


def _tests_last(body: Body) -> list[Literal]:
    waiting = [each for each in body if each.negated or each.predicate in TESTS]
    ordered, bound = list[Literal](), set[int]()
    for literal in (each for each in body if not each.negated and each.predicate not in TESTS):
        bound.update(literal.variables)
        ordered += [literal, *(test for test in waiting if bound.issuperset(test.variables))]
        waiting = [test for test in waiting if test not in ordered]
    return ordered + waiting


def _variable_names(kinds: Mapping[int, str]) -> dict[int, str]:
    """`Train`, `Car1` and `Car2`; or X, Y and Z."""
    sizes, seen, spelt = Counter(kinds.values()), Counter[str](), dict[int, str]()
    for variable, kind in kinds.items():
        seen[kind] += 1
        if not kind:
            name = _LETTERS[(seen[kind] - 1) % len(_LETTERS)]
        else:
            name = kind if sizes[kind] == 1 else f"{kind}{'_' * kind[-1].isdigit()}{seen[kind]}"
        while name in spelt.values():
            name += "_"
        spelt[variable] = name
    return spelt
