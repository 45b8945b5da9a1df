"""The vocabulary that programs with no directives imply by how they use their columns."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from neurorules.errors import DataError
from neurorules.language.builtins import RESERVED
from neurorules.language.checks import undefined_calls
from neurorules.language.flow import Flow, Group
from neurorules.language.goals import ARITHMETIC_TESTS, calls, goals, is_question, never_holds
from neurorules.language.program import Program
from neurorules.language.syntax import Clause, Number, Signature, Struct, Term, Variable, variables, walk
from neurorules.language.vocabulary import Column, Kind, Value, Vocabulary, term_value
from neurorules.tabular.classes import conclusions, head_atoms

_Place: TypeAlias = tuple[Signature, int] | tuple[Clause, str]
_ARITHMETIC = ARITHMETIC_TESTS | {"is", "between", "succ", "plus"}


def implied_vocabulary(programs: Sequence[Program], target: str | None = None) -> Vocabulary | None:
    """None unless the programs read as rules over a table, with one conclusion in common."""
    conclusion = implied_conclusion(programs, target)
    columns = implied_columns(programs, conclusion)
    if (
        conclusion is None
        or not columns
        or any(len(call.args) > 1 for p in programs for call in undefined_calls(p))
    ):
        return None
    head = implied_target(programs, conclusion)
    return None if head is None else Vocabulary(columns, head)


def implied_conclusion(programs: Sequence[Program], name: str | None = None) -> Signature | None:
    """What the programs query, or else the one conclusion that both have and that neither uses further."""
    if name is not None:
        found = {signature for program in programs for signature in program.defined if signature.name == name}
    elif asked := {call.signature for program in programs for call in _queried(program)}:
        found = asked
    else:
        shared = frozenset.intersection(*(program.defined for program in programs))
        found = {signature for program in programs for signature in conclusions(program)} & shared
    return next(iter(found)) if len(found) == 1 and all(each.arity <= 1 for each in found) else None


def stated_heads(program: Program) -> list[Struct]:
    rules = [clause for clause in program.clauses if not (is_question(clause) or never_holds(clause))]
    return [head.atom for clause in rules for head in clause.heads]


def column_uses(programs: Sequence[Program]) -> dict[str, list[Struct]]:
    """The calls that only a row can answer, by the column's predicate."""
    uses: dict[str, list[Struct]] = {}
    for call in (call for program in programs for call in undefined_calls(program)):
        if len(call.args) <= 1:
            uses.setdefault(call.name, []).append(call)
    return uses


def named_values(atoms: Sequence[Struct]) -> list[Value]:
    """The constants in these atoms' arguments, at any depth."""
    terms = (node for atom in atoms for arg in atom.args for node in walk(arg) if isinstance(node, Term))
    return list(dict.fromkeys(value for term in terms if (value := term_value(term)) is not None))


def compared_columns(programs: Sequence[Program]) -> set[str]:
    """The columns whose cells reach arithmetic, and so may be any number."""
    numeric = _numeric_places([clause for program in programs for clause in program.clauses])
    return {
        name
        for name, uses in column_uses(programs).items()
        if (Signature(name, 1), 0) in numeric and not any(isinstance(v, str) for v in named_values(uses))
    }


def _queried(program: Program) -> list[Struct]:
    queries = (clause for clause in program.clauses if clause.heads[0].atom.signature == ("query", 1))
    return [
        goal for clause in queries for goal in goals(clause.heads[0].atom.args) if isinstance(goal, Struct)
    ]


def implied_target(programs: Sequence[Program], conclusion: Signature) -> Column | None:
    """The classes are those that the heads name, and `other` if every program has rules for them all."""
    name = conclusion.name
    if conclusion.arity == 0:
        return Column(name, name, Kind.BOOLEAN)
    stated = [{term_value(atom.args[0]) for atom in head_atoms(program, conclusion)} for program in programs]
    classes = sorted((value for value in set.union(*stated) if value is not None), key=str)
    if any(None in own for own in stated):
        return None
    spare = _spare(classes, 1) if all(len(own) == len(classes) for own in stated) else []
    return Column(name, name, Kind.CATEGORICAL, (*classes, *spare))


def implied_columns(programs: Sequence[Program], conclusion: Signature | None) -> tuple[Column, ...]:
    """A categorical column has the values that the rules name, and `other` for all the rest."""
    uses = column_uses(programs)
    if conclusion is not None:
        uses.pop(conclusion.name, None)
    clauses = [clause for program in programs for clause in program.clauses]
    numeric = compared_columns(programs)
    # A variable can carry any constant to a column. Columns that share one need spare values to differ in.
    general = {name for name, found in uses.items() if any(variables(call) for call in found)}
    unbound = {*(uses.keys() - general), conclusion and conclusion.name, "query", *_ARITHMETIC}
    reachable = named_values([a for clause in clauses for a in _atoms(clause) if a.name not in unbound])
    columns, flow = [], Flow(clauses)
    for name, found in uses.items():
        if len({call.signature for call in found}) > 1:
            raise DataError(f"the column {name} is used both as {name} and as {name}(Value)")
        if not found[0].args:
            columns.append(Column(name, name, Kind.BOOLEAN))
        elif name in numeric:
            columns.append(
                Column(name, name, Kind.NUMERIC, date=_meets_a_date(flow.argument(found[0].signature)))
            )
        else:
            values = reachable if name in general else named_values(found)
            spare = _spare(values, max(2, len(general)) if name in general else 1)
            columns.append(Column(name, name, Kind.CATEGORICAL, (*values, *spare)))
    return tuple(columns)


def _meets_a_date(group: Group) -> bool:
    terms = [*group.terms, *(side for goal in group.uses for side in goal.args)]
    return any(isinstance(term, Number) and term.date for term in terms)


def _atoms(clause: Clause) -> list[Struct]:
    return [*(head.atom for head in clause.heads), *calls(clause)]


def _spare(taken: Sequence[Value], count: int) -> list[str]:
    names = ("other" if number == 1 else f"other_{number}" for number in range(1, len(taken) + count + 1))
    return [name for name in names if name not in taken][:count]


def _numeric_places(clauses: Sequence[Clause]) -> set[_Place]:
    """The arguments from which a variable reaches arithmetic, through any number of helpers."""
    numeric: set[_Place] = set()
    links: list[set[_Place]] = []
    for clause in clauses:
        places: defaultdict[str, set[_Place]] = defaultdict(set)
        for name, place in _variable_places(clause):
            places[name].add(place)
        for goal in calls(clause):
            touched = [places[variable.name] for variable in variables(goal)]
            if goal.name in _ARITHMETIC and goal.signature in RESERVED:
                numeric.update(*touched)
            elif goal.signature == ("=", 2):
                links.append(set().union(*touched))
        links += places.values()
    while spread := [link for link in links if link & numeric and link - numeric]:
        numeric.update(*spread)
    return numeric


def _variable_places(clause: Clause) -> Iterator[tuple[str, _Place]]:
    for atom in _atoms(clause):
        for index, argument in enumerate(atom.args):
            if isinstance(argument, Variable) and argument.name != "_":
                if atom.signature in RESERVED:
                    yield argument.name, (clause, argument.name)  # a place that only this clause knows
                else:
                    yield argument.name, (atom.signature, index)
