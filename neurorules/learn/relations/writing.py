"""From the chosen rules to a program, with each rule's fitted probability and its counts."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from neurorules.language.directives import declares_vocabulary
from neurorules.language.goals import CallGraph, calls
from neurorules.language.naming import predicate_names, variable_name
from neurorules.language.printer import comment
from neurorules.language.program import Program
from neurorules.language.syntax import (
    Clause,
    Directive,
    Head,
    ListTerm,
    Number,
    Signature,
    Statement,
    Struct,
    Variable,
    rule,
    variables,
)
from neurorules.learn.relations.recursion import Theory
from neurorules.learn.relations.space import Space
from neurorules.learn.rules.probabilities import fit_noisy_or
from neurorules.relational.clauses import to_clause
from neurorules.relational.facts import Examples
from neurorules.relational.joins import IS_NUMBER, ORDERINGS, Body, Literal, TooLarge, counting, covering
from neurorules.relational.relations import WORLDS

# Above one half, one binding of one rule decides.
_LOWEST = 0.501
_FITTING_WORLDS = 32
_FITTING_ROUNDS = 10


def write_program(
    theory: Theory, shares: np.ndarray, space: Space, examples: Examples, known: Program, fixed: np.ndarray
) -> Program:
    """`shares` and `fixed` say how far the theory and the known rules cover each example."""
    target = examples.target
    if theory.steps or (theory.bases and target in CallGraph(known.clauses).callers):
        learned = list(_recursive(theory, shares, space, examples, alone=target not in known.defined))
    elif theory.bases:
        learned = _weighted(theory.bases, space, examples, fixed)
    else:
        learned = [] if target in known.defined else [_default(examples)]
    statements = [
        each for each in known.statements if isinstance(each, Clause) or not declares_vocabulary(each)
    ]
    background = [each for each in _background(learned, examples) if each not in known.statements]
    body = [
        *_headed(statements, ""),
        *_headed(learned, "Learned" if statements else ""),
        *_headed(background, "From the background"),
    ]
    return Program((*_declarations(body, examples), *body), closing_comments=known.closing_comments)


def _declarations(body: Sequence[Statement], examples: Examples) -> Iterator[Directive]:
    """The target, and the columns of each table that the rules read."""
    target = examples.target
    yield Directive(Struct("target", (Struct("/", (Struct(target.name), Number(target.arity))),)))
    read = CallGraph(each for each in body if isinstance(each, Clause)).needed_by([target])
    for signature, header in examples.facts.headers.items():
        if signature in read and signature.arity > 1:
            yield Directive(
                Struct("relation", (Struct(signature.name), ListTerm(tuple(map(Struct, header)))))
            )


def _headed(statements: Sequence[Statement], title: str) -> list[Statement]:
    above = ("", comment(title)) if title else ("",)
    first = (replace(each, above=(*above, *filter(None, each.above))) for each in statements[:1])
    return [*first, *statements[1:]]


def _background(learned: list[Clause], examples: Examples) -> list[Statement]:
    """The certain rules that the learned ones call, so that the program runs on facts alone.

    A rule with a probability stays with the facts: loaded twice, it would count twice.
    """
    program = examples.facts.program
    needed = CallGraph(program.clauses).needed_by(goal.signature for each in learned for goal in calls(each))
    rules = [
        each
        for each in program.clauses
        if each.heads[0].atom.signature in needed
        and each.heads[0].probability is None
        and (each.body or variables(each))
    ]
    return [*program.directives, *(replace(each, above=()) for each in rules)] if rules else []


def _weighted(bodies: Sequence[Body], space: Space, examples: Examples, fixed: np.ndarray) -> list[Clause]:
    worlds = 1 if space.certain else _FITTING_WORLDS
    covers = [covering(body, examples.atoms, space.database) for body in bodies]
    counts = []
    for body, cover in zip(bodies, covers, strict=True):
        try:
            counts.append(counting(body, examples.atoms, space.database, worlds))
        except TooLarge:
            counts.append(cover[:, None] >> np.arange(worlds, dtype=np.uint64) & 1)
    chances = _fitted(np.stack(counts, axis=-1), examples.labels, fixed <= 0.5)
    shares = [np.bitwise_count(cover) / WORLDS for cover in covers]
    order = np.argsort([-share @ examples.labels for share in shares], kind="stable")
    return [_with(_clause(examples.target, bodies[i], space), chances[i], shares[i], examples) for i in order]


def _fitted(counts: np.ndarray, labels: np.ndarray, undecided: np.ndarray) -> np.ndarray:
    """`counts` has the bindings, by example, world and rule. A world weighs as it explains the label."""
    kept = undecided & counts.any(axis=(1, 2))
    counts, labels = counts[kept].astype(np.int64), labels[kept]
    _, worlds, rules = counts.shape
    weights, free, lowest = (
        np.full(counts.shape[:2], 1 / worlds),
        np.full(rules, np.nan),
        np.full(rules, _LOWEST),
    )
    for _ in range(1 if worlds == 1 else _FITTING_ROUNDS):
        chances = fit_noisy_or(
            counts.reshape(-1, rules), labels.repeat(worlds), weights.ravel(), free, lowest
        )
        failing = np.exp(counts @ np.log1p(-chances))
        weights = np.where(labels[:, None], 1 - failing, failing) + 0.01
        weights /= weights.sum(axis=1, keepdims=True)
    return chances


def _recursive(
    theory: Theory, shares: np.ndarray, space: Space, examples: Examples, *, alone: bool
) -> Iterator[Clause]:
    """The recursion itself is certain, since a probability on a step would shrink with every call.

    Where it covers negatives, it becomes a helper, and one rule on top of it carries the probability.
    """
    head = target = examples.target
    if alone and (shares[~examples.labels] > 0.5).any():
        taken = [each.name for each in examples.facts.predicates]
        head = Signature(predicate_names([f"{target.name}_chain"], taken)[0], target.arity)
        (chance,) = _fitted((shares > 0.5)[:, None, None], examples.labels, shares > 0.5)
        yield _with(
            _clause(target, (Literal(head, tuple(range(target.arity))),), space), chance, shares, examples
        )
    bodies = [*theory.bases, *((*step.body, Literal(target, step.call)) for step in theory.steps)]
    for body in bodies:
        note = f"{_support(shares, examples)} together" if head == target and body is bodies[-1] else ""
        yield replace(_clause(head, body, space), beside=note and comment(note))


def _default(examples: Examples) -> Clause:
    """With no rule, every atom is false, unless clearly most examples are positive."""
    head = Struct(examples.target.name, (Variable("_"),) * examples.target.arity)
    if examples.labels.sum() <= len(examples) / 2 + math.sqrt(len(examples)):
        return rule(head, [Struct("fail")])
    return _with(
        rule(head), (examples.labels.sum() + 1) / (len(examples) + 2), np.ones(len(examples)), examples
    )


def _clause(head: Signature, body: Body, space: Space) -> Clause:
    """`head` also takes the target's place in the body."""
    origins, guarded = space.origins(body), list[Literal]()
    for literal in space.in_calling_order(body) or body:
        for variable in literal.variables if literal.predicate in ORDERINGS else ():
            # ProbLog refuses to compare what is not a number, such as a missing cell.
            if np.isnan(space.database.constants.values[space.column(origins[variable])]).any():
                guarded.append(Literal(IS_NUMBER, (variable,)))
        guarded.append(literal._replace(predicate=head) if literal.predicate == space.target else literal)
    kinds = {variable: space.type_of(place).strip("_") for variable, place in origins.items()}
    names = {variable: kind and variable_name(kind) for variable, kind in kinds.items()}
    return to_clause(head, tuple(dict.fromkeys(guarded)), names, space.database.constants)


def _with(clause: Clause, chance: float, shares: np.ndarray, examples: Examples) -> Clause:
    head = Head(clause.heads[0].atom, Number(min(round(float(chance), 3), 0.999)))
    return replace(clause, heads=(head,), beside=comment(_support(shares, examples)))


def _support(shares: np.ndarray, examples: Examples) -> str:
    return f"{round(shares @ examples.labels)} of {round(shares.sum())}"
