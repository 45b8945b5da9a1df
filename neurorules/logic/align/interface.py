"""Where a program takes one symbol for each slot, and where it gives the label.

People write one law in several ways, and each is read as a function from symbols to a label:

    addition(X, Y, Z) :- digit(X, A), digit(Y, B), Z is A + B.      % inputs as arguments, or as one list
    addition(Z) :- digit(a, A), digit(b, B), Z is A + B.            % fixed inputs, or left(A), right(B)
    addition(A, B, Z) :- Z is A + B.                                % the symbols themselves

A head with no argument for the label is a test, and its label is true or false.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TypeAlias

from neurorules.language.builtins import LIST_LIBRARY, RESERVED
from neurorules.language.goals import CallGraph, calls, is_question, never_holds
from neurorules.language.program import Program
from neurorules.language.syntax import (
    Clause,
    ListTerm,
    Neural,
    Number,
    Signature,
    Struct,
    Term,
    Variable,
    variables,
)

SYMBOL = Variable("Symbol")
LABEL = Variable("Label")

# For each predicate, the arguments that carry inputs: None for one input, or the length of a list of them.
_Inputs: TypeAlias = dict[Signature, dict[int, int | None]]


@dataclass(frozen=True)
class Interface:
    """`goal` holds `LABEL` unless it is a test. Each of `slots` is the atom that gives a slot's `SYMBOL`.

    The last of `body` is the goal. `declared` symbols come from a network or a random choice; `mentioned`
    ones are the constants that rules use in a symbol's place, and `is_table` says that they use no others.
    """

    program: Program
    body: tuple[Struct, ...]
    slots: tuple[Struct, ...]
    declared: tuple[Term, ...]
    mentioned: tuple[Term, ...]
    is_table: bool

    @property
    def goal(self) -> Struct:
        return self.body[-1]

    @property
    def is_test(self) -> bool:
        return LABEL not in self.goal.args


def find_interface(program: Program, *, slots: int | None = None, name: str | None = None) -> Interface:
    """The program's main predicate. Where several fit, `slots` and then `name` say which is meant."""
    candidates = interfaces(program)
    if not candidates:
        raise program.source.error(
            None,
            "found no predicate that maps one symbol for each input to a label",
            "Write one such as: addition(X, Y, Z) :- digit(X, A), digit(Y, B), Z is A + B.",
        )
    fitting = [found for found in candidates if len(found.slots) == slots] or candidates
    asked = {goal.signature for goal in _queries(program)}
    callees = CallGraph(rules(program)).callees
    own = [found.goal.signature for found in fitting]
    helpers = {callee for caller in own for callee in callees[caller] if callee != caller}

    def rank(found: Interface) -> tuple[bool, ...]:
        signature = found.goal.signature
        return signature in asked, signature not in helpers, signature.name == name, not found.is_test

    best = [found for found in fitting if rank(found) == max(map(rank, fitting))]
    if len(best) > 1:
        listed = " or ".join(str(found.goal.signature) for found in best)
        raise program.source.error(
            None, f"the label could come from {listed}", "Add a query for one of them."
        )
    return best[0]


def interfaces(program: Program) -> list[Interface]:
    sources = _find_sources(program)
    clauses = [clause for clause in rules(program) if clause.heads[0].atom.signature not in sources]
    predicates = dict.fromkeys(head.atom.signature for clause in clauses for head in clause.heads)
    if not sources:
        return [_over_symbols(program, signature) for signature in predicates if signature.arity > 1]
    inputs = _input_arguments(clauses, sources)
    declared = tuple(dict.fromkeys(symbol for source in sources.values() for symbol in source.symbols))
    mentioned = _mentioned([use for clause in clauses for use in _symbol_uses(clause, clauses, sources)])
    graph, found = CallGraph(clauses), []
    for signature in predicates:
        needed = [c for each in graph.needed_by([signature]) for c in clauses if defines(c, each)]
        reached = [goal for clause in needed for goal in calls(clause) if goal.signature in sources]
        if inputs.get(signature):
            shape = _over_inputs(signature, inputs[signature], reached, sources)
        else:
            shape = _over_fixed_inputs(signature, reached, sources)
        if shape is not None:
            found.append(Interface(program, (shape[0],), shape[1], declared, *mentioned))
    return found


def _over_symbols(program: Program, signature: Signature) -> Interface:
    heads = [head.atom for clause in program.clauses for head in clause.heads]
    slots = [Struct("$slot", (Number(slot), SYMBOL)) for slot in range(signature.arity - 1)]
    held = [Variable(f"Symbol{slot}") for slot in range(len(slots))]
    body = [Struct("$slot", (Number(slot), symbol)) for slot, symbol in enumerate(held)]
    mentioned = _mentioned([arg for head in heads if head.signature == signature for arg in head.args[:-1]])
    return Interface(program, (*body, Struct(signature.name, (*held, LABEL))), tuple(slots), (), *mentioned)


def _over_inputs(
    signature: Signature,
    inputs: Mapping[int, int | None],
    readings: list[Struct],
    sources: Mapping[Signature, SymbolSource],
) -> tuple[Struct, tuple[Struct, ...]] | None:
    others = [place for place in range(signature.arity) if place not in inputs]
    names: list[Term] = []

    def fresh() -> Term:
        names.append(Struct("$input", (Number(len(names)),)))
        return names[-1]

    def argument(place: int) -> Term:
        # Any other argument that is never read is an input that the rules ignore.
        if others and place == others[-1]:
            return LABEL
        length = inputs.get(place)
        return fresh() if length is None else ListTerm(tuple(fresh() for _ in range(length)))

    goal = Struct(signature.name, tuple(map(argument, range(signature.arity))))
    used = list(dict.fromkeys(reading.signature for reading in readings))
    if len(used) not in (1, len(names)):
        return None
    readers = used * len(names) if len(used) == 1 else used
    return goal, tuple(_slot(reader, sources[reader], n) for reader, n in zip(readers, names, strict=True))


def _over_fixed_inputs(
    signature: Signature, readings: list[Struct], sources: Mapping[Signature, SymbolSource]
) -> tuple[Struct, tuple[Struct, ...]] | None:
    slots = dict.fromkeys(
        _slot(goal.signature, sources[goal.signature], sources[goal.signature].subject(goal))
        for goal in readings
    )
    if not slots or signature.arity > 1 or any(variables(slot) != [SYMBOL] for slot in slots):
        return None
    return Struct(signature.name, (LABEL,) * signature.arity), tuple(slots)


def _slot(signature: Signature, source: SymbolSource, subject: Term | None) -> Struct:
    arguments = [] if subject is None else [subject]
    arguments.insert(source.place, SYMBOL)
    return Struct(signature.name, tuple(arguments))


def _input_arguments(clauses: list[Clause], sources: Mapping[Signature, SymbolSource]) -> _Inputs:
    """Follow inputs up from the sources, through helper predicates, until nothing new is found."""
    inputs: _Inputs = {sign: {1 - source.place: None} for sign, source in sources.items() if sign.arity == 2}
    known = -1
    while known < (known := sum(map(len, inputs.values()))):
        for clause in clauses:
            read: dict[Term, int | None] = {}
            for goal in calls(clause):
                for place, length in inputs.get(goal.signature, {}).items():
                    passed = goal.args[place]
                    read |= dict.fromkeys(passed.items) if isinstance(passed, ListTerm) else {passed: length}
            for atom in (head.atom for head in clause.heads):
                for place, argument in enumerate(atom.args):
                    if isinstance(argument, Variable) and argument in read:
                        inputs.setdefault(atom.signature, {})[place] = read[argument]
                    elif _is_list_of(argument, read):
                        inputs.setdefault(atom.signature, {})[place] = len(variables(argument))
    return inputs


def _is_list_of(term: Term, read: Mapping[Term, object]) -> bool:
    return isinstance(term, ListTerm) and term.tail is None and any(item in read for item in term.items)


def _queries(program: Program) -> list[Struct]:
    heads = (clause.heads[0].atom for clause in program.clauses)
    asked = (head.args[0] for head in heads if head.signature == ("query", 1))
    return [goal for goal in asked if isinstance(goal, Struct)]


def _mentioned(uses: list[Term]) -> tuple[tuple[Term, ...], bool]:
    constants = [use for use in uses if not variables(use)]
    return tuple(dict.fromkeys(constants)), len(constants) == len(uses)


@dataclass(frozen=True)
class SymbolSource:
    """A predicate such as `digit(Image, Digit)` or `left(Digit)`.

    `place` is the argument that holds the symbol. `symbols` is empty where the program declares none.
    """

    place: int
    symbols: tuple[Term, ...] = ()

    def subject(self, atom: Struct) -> Term | None:
        """The argument that names the input, if the predicate has one."""
        return atom.args[1 - self.place] if len(atom.args) == 2 else None


def _find_sources(program: Program) -> dict[Signature, SymbolSource]:
    """Networks if there are any; else random choices; else what is left undefined; else sample facts."""
    definitions = {
        signature: [clause for clause in program.clauses if defines(clause, signature)]
        for signature in CallGraph(rules(program)).callers
        if signature.arity in (1, 2) and signature not in RESERVED | LIST_LIBRARY
    }
    for recognise in (_network, _random_choice, _left_open, _sample_facts):
        found = {signature: recognise(signature, clauses) for signature, clauses in definitions.items()}
        if sources := {signature: source for signature, source in found.items() if source}:
            return sources
    return {}


def _network(signature: Signature, clauses: list[Clause]) -> SymbolSource | None:
    for head in (head for clause in clauses for head in clause.heads):
        if isinstance(head.probability, Neural) and head.probability.output in head.atom.args:
            return SymbolSource(head.atom.args.index(head.probability.output), head.probability.domain)
    return None


def _random_choice(signature: Signature, clauses: list[Clause]) -> SymbolSource | None:
    choices = [clause for clause in clauses if len(clause.heads) > 1]
    if not choices or any(head.atom.signature != signature for head in choices[0].heads):
        return None
    first, second = (head.atom.args for head in choices[0].heads[:2])
    place = signature.arity - 1 if first[-1] != second[-1] else 0
    atoms = [head.atom for clause in choices for head in clause.heads if head.atom.signature == signature]
    symbols = tuple(dict.fromkeys(atom.args[place] for atom in atoms))
    return None if any(map(variables, symbols)) else SymbolSource(place, symbols)


def _left_open(signature: Signature, clauses: list[Clause]) -> SymbolSource | None:
    undefined = all(map(never_holds, clauses))
    return SymbolSource(signature.arity - 1) if undefined else None


def _sample_facts(signature: Signature, clauses: list[Clause]) -> SymbolSource | None:
    """Facts such as `digit(first_image, 3).`, which a user adds so that the program runs."""
    named = all(not clause.body and isinstance(clause.heads[0].atom.args[0], Struct) for clause in clauses)
    return SymbolSource(1) if signature.arity == 2 and named else None


def _symbol_uses(
    clause: Clause, clauses: list[Clause], sources: Mapping[Signature, SymbolSource]
) -> Iterator[Term]:
    """What stands for a symbol in a clause. A variable that is looked up in facts gives their constants."""
    goals = calls(clause)
    for symbol in (goal.args[sources[goal.signature].place] for goal in goals if goal.signature in sources):
        looked_up = [
            head.atom.args[goal.args.index(symbol)]
            for goal in goals
            if isinstance(symbol, Variable) and symbol in goal.args
            for other in clauses
            for head in other.heads
            if head.atom.signature == goal.signature
        ]
        yield from looked_up or [symbol]


def rules(program: Program) -> list[Clause]:
    """The clauses other than queries and evidence."""
    return [clause for clause in program.clauses if not is_question(clause)]


def defines(clause: Clause, signature: Signature) -> bool:
    return any(head.atom.signature == signature for head in clause.heads)
