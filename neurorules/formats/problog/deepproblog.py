"""Programs as DeepProbLog runs them. A clause that it would crash on or misread is written another way."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator
from dataclasses import replace
from itertools import count
from typing import TypeAlias, TypeVar, cast

from neurorules.errors import UnsupportedError
from neurorules.formats.problog.differences import differences
from neurorules.formats.problog.export import portable, warn_of
from neurorules.language.checks import require_runnable
from neurorules.language.flow import Flow, rewritten
from neurorules.language.goals import ARITHMETIC_TESTS, indirect_calls, subgoals
from neurorules.language.printer import comment
from neurorules.language.program import Program, Source
from neurorules.language.syntax import (
    Clause,
    Head,
    Learnable,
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
    clashes = sorted(renaming.keys() & _TENSOR_PREDICATES)
    notes = [f"DeepProbLog has its own {old}, so here it is called {renaming[old]}." for old in clashes]
    warn_of(program.source.diagnostic(None, note, severity="warning") for note in notes)
    warn_of(differences(program))
    exported = portable(program)
    text = str(replace(exported, statements=tuple(_statements(exported, renaming))))
    return "".join(f"{comment(note)}\n" for note in notes) + text


def _check_clause(program: Program, clause: Clause) -> None:
    for head in clause.heads:
        if head.atom.signature in (("evidence", 1), ("evidence", 2)):
            message = "DeepProbLog ignores evidence, so it would give other answers"
            advice = "remove it, and divide the probability of `query, evidence` by that of the evidence"
            raise UnsupportedError(program.source.diagnostic(head, message, advice))
    if Signature("max", 2) in set(indirect_calls(clause)) - program.defined:
        message = "DeepProbLog has its own max/2, for tensors, so it cannot take the greatest answer"
        raise UnsupportedError(program.source.diagnostic(clause, message, "use findall/3 and max_list/2"))
    if any(isinstance(head.probability, Learnable) and head.probability.keys for head in clause.heads):
        message = "DeepProbLog ignores the keys of t(...): it will train one value for all"
        warn_of([program.source.diagnostic(clause, message, severity="warning")])


def _free_names(program: Program, stem: str) -> Iterator[str]:
    taken = {node.name for each in program.statements for node in walk(each) if isinstance(node, Struct)}
    return (name for number in count(1) if (name := f"{stem}_{number}") not in taken)


def own_names(program: Program) -> _Renaming:
    """A name that is passed to `call` could mean any of its predicates, so then they are all renamed."""
    clashes = program.defined & _TENSOR_PREDICATES
    names = {old.name: next(_free_names(program, old.name)) for old in clashes}
    passed = {goal.name for goal in Flow(program.clauses).passed_goals()} & names.keys() if names else set()
    return {old: names[old.name] for old in program.defined if old in clashes or old.name in passed}


def renamed(goal: _Term, renaming: _Renaming, passed: Container[int] = ()) -> _Term:
    """A goal with the new names, also in the terms whose ids are in `passed`. Any other term is data."""
    names = {old.name: new for old, new in renaming.items()}

    def data(term: Node) -> Term | None:
        if isinstance(term, Struct) and (term.name == "is" or term.name in ARITHMETIC_TESTS):
            return term  # here max/2 is a function
        if isinstance(term, Struct) and id(term) in passed and term.name in names:
            return Struct(names[term.name], tuple(rewritten(each, data) for each in term.args))
        return None

    match goal:
        case Struct("call", (Struct(name, args) as closure, *more)) if more:
            new = renaming.get(Signature(name, len(args) + len(more)), name)
            parts = (replace(rewritten(closure, data), name=new), *(rewritten(each, data) for each in more))
        case Struct(name, args) if inner := args[:1] if name in ("query", "call") else subgoals(goal):
            parts = tuple(
                renamed(each, renaming, passed)
                if any(each is one for one in inner)
                else rewritten(each, data)
                for each in args
            )
        case Struct(name, _) if goal.signature in renaming:
            return cast(_Term, replace(rewritten(goal, data), name=renaming[goal.signature]))
        case _:
            return rewritten(goal, data)
    return cast(_Term, replace(goal, args=parts))


def _statements(program: Program, renaming: _Renaming) -> Iterator[Statement]:
    choice_names = _free_names(program, "choice")
    passed = {id(goal) for goal in Flow(program.clauses).passed_goals()} if renaming else set()
    for statement in program.statements:
        if not isinstance(statement, Clause):
            yield statement
            continue
        heads = tuple(replace(head, atom=renamed(head.atom, renaming, passed)) for head in statement.heads)
        body = tuple(renamed(goal, renaming, passed) for goal in statement.body)
        clause = _with_plain_probabilities(replace(statement, heads=heads, body=body), program.source)
        yield from _with_own_choice(clause, next(choice_names)) if _needs_own_choice(clause) else [clause]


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

    def named(term: Node) -> Term | None:
        if not isinstance(term, Variable):
            return None
        instance[variable := next(fresh) if term.name == "_" else term] = None
        return variable

    atoms = [rewritten(head.atom, named) for head in clause.heads]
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


def _outside_local_scopes(goal: Term, change: Callable[[Node], Term | None]) -> Term:
    """A clause draws once for each value of its variables, but those under a negation never get one."""
    match goal:
        case Struct("," | ";" as name, (_, _) as both):
            return Struct(name, tuple(_outside_local_scopes(each, change) for each in both))
        case Struct("\\+", (_,)) | Struct("forall", (_, _)):
            return goal
        case Struct("findall" | "all" | "all_or_none" as name, (template, inner, results)):
            return Struct(name, (template, inner, rewritten(results, change)))
    return rewritten(goal, change)


def _fresh_variables(clause: Clause, stem: str) -> Iterator[Variable]:
    taken = set(variables(clause))
    return (variable for number in count(1) if (variable := Variable(f"{stem}{number}")) not in taken)
