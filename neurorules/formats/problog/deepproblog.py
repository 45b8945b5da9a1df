"""Programs as DeepProbLog runs them. A clause that it would crash on or misread is written another way."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import count
from typing import TypeAlias, TypeVar, cast

from neurorules.errors import NeurorulesWarning, UnsupportedError
from neurorules.formats.problog.export import portable
from neurorules.language.checks import require_runnable
from neurorules.language.goals import ARITHMETIC_TESTS
from neurorules.language.printer import comment
from neurorules.language.program import Program, Source
from neurorules.language.syntax import (
    Clause,
    Head,
    Learnable,
    ListTerm,
    Neural,
    Node,
    Number,
    Signature,
    Statement,
    Struct,
    Term,
    Variable,
    variables,
    walk,
)
from neurorules.logic.weights import starting_probabilities

# DeepProbLog's operations on tensors, which silently replace a program's own predicates.
_TENSOR_PREDICATES = frozenset(
    Signature(name, arity)
    for arity, names in {
        2: "cat embed less_than list_to_tensor max mean sigmoid stack",
        3: "add dot mul one_hot rbf tensor_index",
    }.items()
    for name in names.split()
)

_Renaming: TypeAlias = dict[Signature, str]
_Term = TypeVar("_Term", bound=Term)


def to_deepproblog(program: Program) -> str:
    """A program that DeepProbLog runs to the same answers, with the same networks."""
    require_runnable(program)
    for clause in program.clauses:
        _check_clause(program, clause)
    renaming = own_names(program)
    notes = [f"DeepProbLog has its own {old}, so here it is called {new}." for old, new in renaming.items()]
    for note in notes:
        _warn(program, None, note)
    exported = portable(program)
    text = str(replace(exported, statements=tuple(_statements(exported, renaming))))
    return "".join(f"{comment(note)}\n" for note in notes) + text


def _check_clause(program: Program, clause: Clause) -> None:
    for head in clause.heads:
        if head.atom.signature in (("evidence", 1), ("evidence", 2)):
            message = "DeepProbLog ignores evidence, so it would give other answers"
            advice = "remove it, and divide the probability of `query, evidence` by that of the evidence"
            raise UnsupportedError(program.source.diagnostic(head, message, advice))
    if any(isinstance(head.probability, Learnable) and head.probability.keys for head in clause.heads):
        _warn(program, clause, "DeepProbLog ignores the keys of t(...): it will train one value for all")


def _warn(program: Program, node: Node | None, message: str) -> None:
    diagnostic = program.source.diagnostic(node, message, severity="warning")
    warnings.warn(str(diagnostic), NeurorulesWarning, stacklevel=3)


def _free_names(program: Program, stem: str) -> Iterator[str]:
    taken = {node.name for each in program.statements for node in walk(each) if isinstance(node, Struct)}
    return (name for number in count(1) if (name := f"{stem}_{number}") not in taken)


def own_names(program: Program) -> _Renaming:
    return {old: next(_free_names(program, old.name)) for old in sorted(program.defined & _TENSOR_PREDICATES)}


def renamed(term: Struct, renaming: _Renaming) -> Struct:
    """A goal may be passed as an argument, so those are renamed too; in arithmetic, max/2 is no goal."""
    if not renaming or term.name == "is" or term.name in ARITHMETIC_TESTS:
        return term
    args = tuple(renamed(arg, renaming) if isinstance(arg, Struct) else arg for arg in term.args)
    return replace(term, name=renaming.get(term.signature, term.name), args=args)


def _statements(program: Program, renaming: _Renaming) -> Iterator[Statement]:
    choice_names = _free_names(program, "choice")
    for statement in program.statements:
        if not isinstance(statement, Clause):
            yield statement
            continue
        clause = _with_plain_probabilities(statement, program.source)
        heads = tuple(replace(head, atom=renamed(head.atom, renaming)) for head in clause.heads)
        body = tuple(renamed(goal, renaming) if isinstance(goal, Struct) else goal for goal in clause.body)
        clause = replace(clause, heads=heads, body=body)
        yield from _with_own_choice(clause, next(choice_names)) if _needs_own_choice(clause) else [clause]


def _mapped(term: _Term, change: Callable[[Term], Term]) -> _Term:
    """The term with `change` applied to each of its parts, innermost first."""
    result: Term = term
    match result:
        case Struct(_, args):
            result = replace(result, args=tuple(_mapped(arg, change) for arg in args))
        case ListTerm(items, tail):
            result = ListTerm(tuple(_mapped(item, change) for item in items), tail and _mapped(tail, change))
    return cast(_Term, change(result))


def _with_plain_probabilities(clause: Clause, source: Source) -> Clause:
    """DeepProbLog draws `t(_)` at random, and its only arithmetic before `::` is a division."""
    heads, body = list(clause.heads), list(clause.body)
    if any(isinstance(head.probability, Learnable) for head in heads):
        for index, start in enumerate(starting_probabilities(clause, source)):
            if isinstance(heads[index].probability, Learnable):
                heads[index] = replace(heads[index], probability=Learnable(Number(start)))
    fresh = _fresh_variables(clause, "P")
    for index, head in enumerate(heads):
        if isinstance(head.probability, Struct) and head.probability.signature != ("/", 2):
            heads[index] = replace(head, probability=(variable := next(fresh)))
            body.append(Struct("is", (variable, head.probability)))
    return replace(clause, heads=tuple(heads), body=tuple(body))


def _needs_own_choice(clause: Clause) -> bool:
    """DeepProbLog crashes on a body under a learnable disjunction, or under a network's distribution."""
    annotations = [head.probability for head in clause.heads]
    learnable = len(annotations) > 1 and any(isinstance(each, Learnable) for each in annotations)
    neural = isinstance(annotations[0], Neural) and annotations[0].output is not None
    return bool(clause.body) and (learnable or neural)


def _with_own_choice(clause: Clause, name: str) -> list[Clause]:
    """A choice called `name` that has no body, and for each head a plain rule that asks it."""
    fresh = _fresh_variables(clause, "Any")
    instance: dict[Variable, None] = {}

    def named(term: Term) -> Term:
        if isinstance(term, Variable):
            term = next(fresh) if term.name == "_" else term
            instance[term] = None
        return term

    atoms = [_mapped(head.atom, named) for head in clause.heads]
    body = tuple(_outside_local_scopes(goal, named) for goal in clause.body)
    picks: list[Term] = [Number(index) for index, _ in enumerate(atoms, 1)]
    if isinstance(neural := clause.heads[0].probability, Neural) and isinstance(neural.output, Variable):
        instance.pop(neural.output, None)
        picks = [neural.output]
    choices = [Struct(name, (pick, *instance)) for pick in picks]
    options = zip(clause.heads, atoms, choices, strict=True)
    rules = [Clause((Head(atom, None, head.negated),), (*body, choice)) for head, atom, choice in options]
    heads = tuple(Head(choice, head.probability) for head, choice in zip(clause.heads, choices, strict=True))
    return [replace(clause, heads=heads, body=()), *rules]


def _outside_local_scopes(goal: Term, change: Callable[[Term], Term]) -> Term:
    """A clause draws once for each value of its variables, but those under a negation never get one."""
    match goal:
        case Struct("," | ";" as name, (_, _) as both):
            return Struct(name, tuple(_outside_local_scopes(each, change) for each in both))
        case Struct("\\+", (_,)) | Struct("forall", (_, _)):
            return goal
        case Struct("findall" | "all" | "all_or_none" as name, (template, inner, results)):
            return Struct(name, (template, inner, _mapped(results, change)))
    return _mapped(goal, change)


def _fresh_variables(clause: Clause, stem: str) -> Iterator[Variable]:
    taken = set(variables(clause))
    return (variable for number in count(1) if (variable := Variable(f"{stem}{number}")) not in taken)
