"""Which goal of a program stands for which class of the target."""

from __future__ import annotations

from neurorules.errors import DataError, SettingError
from neurorules.language.goals import CallGraph, is_question, never_holds
from neurorules.language.matching import find_value, spelt_as
from neurorules.language.program import Program
from neurorules.language.spelling import nearest
from neurorules.language.syntax import Signature, Struct, Variable, chain, negation
from neurorules.language.vocabulary import Column, Kind, Value, term_value
from neurorules.tabular.rows import shown
from neurorules.words import listed

_TRUE_WORDS = frozenset({"1", "+1", "true", "t", "yes", "y", "positive"})
_FALSE_WORDS = frozenset({"0", "-1", "false", "f", "no", "n", "negative"})


def conclusions(program: Program) -> list[Signature]:
    """The predicates that the program defines and that none of its other predicates uses."""
    rules = [clause for clause in program.clauses if not is_question(clause)]
    # An export declares every column with `fail`, also those that no rule reads.
    return CallGraph([clause for clause in rules if not never_holds(clause)] or rules).unused()


def head_atoms(program: Program, signature: Signature) -> list[Struct]:
    return [
        head.atom for clause in program.clauses for head in clause.heads if head.atom.signature == signature
    ]


def class_atoms(program: Program, target: Column) -> list[Struct | None]:
    """For each class the atom that the program concludes, or None where it has no rule for that class."""
    if target.signature in program.defined:
        return _atoms_of(program, target.signature, target)
    # Rules written by hand often say `poisonous :- ...`, or `y(yes) :- ...` for a 0/1 column.
    named: list[Struct | None] = [None] * len(target.values)
    for word in sorted(each.name for each in program.defined if each.arity == 0):
        place = find_value(word, map(str, target.values))
        if place is not None and (named[place] is None or word == target.values[place]):
            named[place] = Struct(word)
    if any(named):
        return named
    tops = conclusions(program)
    candidates = [top for top in program.defined if top.name == target.predicate] or tops
    if (
        len(candidates) == 1
        and candidates[0].arity <= 1
        and any(atoms := _atoms_of(program, candidates[0], target))
    ):
        return atoms
    if not tops and program.vocabulary is not None:
        return [None] * len(target.values)
    meant = nearest(target.predicate, sorted(top.name for top in tops))
    example = target.atom(None if target.kind is Kind.BOOLEAN else target.values[-1])
    advice = (
        f"rename {meant} to {target.predicate}"
        if meant not in (None, target.predicate)
        else f"write rules such as {example} :- ..."
    )
    raise program.source.error(None, f"no rule concludes the target, {target.signature}", advice)


def _atoms_of(program: Program, signature: Signature, target: Column) -> list[Struct | None]:
    if signature.arity == 0:
        concluded = signature.name == target.predicate or not _is_denial(signature.name, target)
        return [Struct(signature.name) if truth is concluded else None for truth in _truths(target)]
    heads = head_atoms(program, signature)
    if target.kind is Kind.BOOLEAN:
        by_truth = {truth_of(term_value(head.args[0])): head for head in heads}
        return [by_truth.get(False), by_truth.get(True)]
    atoms = [Struct(signature.name, target.atom(value).args) for value in target.values]
    is_general, stated = any(isinstance(head.args[0], Variable) for head in heads), set(heads)
    return [atom if is_general or atom in stated else None for atom in atoms]


def _is_denial(name: str, target: Column) -> bool:
    return truth_of(name) is False or name in (f"not_{target.predicate}", f"no_{target.predicate}")


def _truths(target: Column) -> list[bool | None]:
    if target.kind is Kind.BOOLEAN:
        return [False, True]
    return [truth_of(value) if len(target.values) == 2 else None for value in target.values]


def truth_of(value: Value | None) -> bool | None:
    word = str(value).lower()
    return True if word in _TRUE_WORDS else False if word in _FALSE_WORDS else None


def class_goal(target: Column, label: int) -> Struct:
    """The goal that the target has this class, in the target's own words."""
    if target.kind is Kind.BOOLEAN:
        return target.atom() if label else negation(target.atom())
    return target.atom(target.values[label])


def class_text(target: Column, label: int) -> str:
    return f"{shown(target.name)} = {shown(target.values[label])}"


def class_goals(atoms: list[Struct | None]) -> list[Struct]:
    """The first class with no rule is the default: it holds where no other does."""
    goals = [Struct("fail") if atom is None else atom for atom in atoms]
    if None in atoms:
        default = chain(",", [negation(atom) for atom in atoms if atom is not None] or [Struct("true")])
        assert isinstance(default, Struct)
        goals[atoms.index(None)] = default
    return goals


def shared_classes(first: Column, second: Column) -> list[int]:
    """For each class of `second`, its place among the first's. Those that the first lacks come after."""
    keys: list[list[Value | None]] = [list(first.values), list(spelt_as(second.values, first.values))]
    if Kind.BOOLEAN in (first.kind, second.kind):
        keys = [list(_truths(first)), list(_truths(second))]
    if None in (*keys[0], *keys[1]) or set(keys[0]).isdisjoint(keys[1]):
        listed = (f"{target.name} ({', '.join(map(str, target.values))})" for target in (first, second))
        raise DataError(f"the two sides predict different things: {' and '.join(listed)}")
    return list(map(list(dict.fromkeys(keys[0] + keys[1])).index, keys[1]))


def find_class(name: Value | None, target: Column) -> int:
    """The place of a class that a user names. None stands for the true one, if the classes are yes and no."""
    truths, classes = _truths(target), listed(target.values, 12)
    if name is None:
        if True not in truths:
            raise SettingError(f"say which class's probability to follow (--class): {classes}")
        return truths.index(True)
    for candidates, wanted in ((target.values, name), (list(map(str, target.values)), str(name))):
        if (place := find_value(wanted, candidates)) is not None:
            return place
    if truth_of(name) is not None and truth_of(name) in truths:
        return truths.index(truth_of(name))
    raise SettingError(f"{name} is not a class of {target.name}. Its classes are {classes}.")
