"""A reasoner's rules as programs over Boolean concept columns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from neurorules.errors import DataError
from neurorules.language.directives import vocabulary_directives
from neurorules.language.printer import comment
from neurorules.language.program import Program
from neurorules.language.syntax import Clause, negation, rule
from neurorules.language.vocabulary import Kind, Value, Vocabulary
from neurorules.learn.rules.pipeline import search_program
from neurorules.learn.rules.probabilities import fit_probabilities
from neurorules.learn.rules.search import Literal, Rule
from neurorules.learn.tables import Examples
from neurorules.tabular.class_rules import ClassRules, class_heads
from neurorules.tabular.model import most_probable, target_of
from neurorules.tabular.rows import Rows
from neurorules.tabular.rules import TableProgram
from neurorules.words import counted, listed

_MOST_PROPOSALS = 40


def signs_of(roles: np.ndarray, relevances: np.ndarray) -> np.ndarray:
    return np.where(roles > 0.5, np.int8(1), np.int8(-1)) * (relevances > 0.5)


def as_rule(label: int, signs: np.ndarray) -> Rule:
    """`signs` holds 1 for each concept that must be true, -1 for false, and 0 for the others."""
    return Rule(int(label), tuple(Literal(int(k), bool(signs[k] > 0)) for k in np.flatnonzero(signs)))


def count_rules(labels: np.ndarray, signs: np.ndarray, most: int | None = None) -> list[tuple[Rule, int]]:
    """The distinct rules among one for each example, with their counts, commonest first."""
    first, _, counts = distinct_rows(np.hstack([labels.astype(">i4")[:, None].view(np.int8), signs]))
    order = np.argsort(-counts, kind="stable")[:most]
    return [(as_rule(labels[first[i]], signs[first[i]]), int(counts[i])) for i in order]


def distinct_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For rows of single bytes: where each distinct one first stands, which each row is, and their counts."""
    keys = np.ascontiguousarray(rows).view(f"V{rows.shape[1]}").ravel()
    return np.unique(keys, return_index=True, return_inverse=True, return_counts=True)[1:]


def as_clause(written: Rule, vocabulary: Vocabulary) -> Clause:
    assert vocabulary.target is not None
    atoms = ((vocabulary.columns[concept].atom(), positive) for concept, positive in written.literals)
    body = [atom if positive else negation(atom) for atom, positive in atoms]
    return rule(class_heads(vocabulary.target, vocabulary)[written.label], body)


def as_rows(concepts: np.ndarray, vocabulary: Vocabulary) -> Rows:
    cells = {column.predicate: concepts[:, k].astype(np.int32) for k, column in enumerate(vocabulary.columns)}
    return Rows(vocabulary, cells, len(concepts))


def verbatim_program(
    rules: Sequence[tuple[Rule, int]], concepts: np.ndarray, labels: np.ndarray, vocabulary: Vocabulary
) -> Program:
    """The paper's equation 7: the disjunction of the local rules. Their probabilities fit `labels`."""
    assert vocabulary.target is not None
    directives, clauses = vocabulary_directives(vocabulary), []
    for label in sorted({written.label for written, _ in rules}):
        for place, (written, count) in enumerate(each for each in rules if each[0].label == label):
            note = comment(f"written for {counted(count, 'example')}")
            clauses.append(replace(as_clause(written, vocabulary), beside=note, above=() if place else ("",)))
    if vocabulary.target.kind is Kind.BOOLEAN and {written.label for written, _ in rules} == {0}:
        opposite, head = class_heads(vocabulary.target, vocabulary)
        clauses.append(rule(head, [negation(opposite)]))
    stated = ClassRules(Program((*directives, *clauses)), vocabulary)
    examples = Examples.unweighted(as_rows(concepts, vocabulary), labels)
    return fit_probabilities(stated, examples, range(len(stated.program.statements)), learned=False)


def searched_program(
    rules: Sequence[Rule], concepts: np.ndarray, labels: np.ndarray, vocabulary: Vocabulary, seed: int
) -> Program:
    """The rules that the search finds from the reasoner's commonest. They stand alone."""
    return search_program(
        Examples.unweighted(as_rows(concepts, vocabulary), labels), rules[:_MOST_PROPOSALS], seed
    )


def run_program(program: Program, concepts: np.ndarray, vocabulary: Vocabulary) -> np.ndarray:
    """Each example's class, as a place among the vocabulary's, or -1 for one that it lacks."""
    assert vocabulary.target is not None
    declared = program.vocabulary.columns if program.vocabulary else ()
    if absent := [column.name for column in declared if column.predicate not in vocabulary.by_predicate]:
        raise DataError(f"the program is over other concepts: these examples have no {listed(absent)}")
    target = program.vocabulary.target if program.vocabulary else None
    model = TableProgram(program, replace(vocabulary, target=target or vocabulary.target))
    places: dict[Value, int] = {value: place for place, value in enumerate(vocabulary.target.values)}
    own = np.array([places.get(value, -1) for value in target_of(model).values])
    return own[most_probable(model.probabilities(as_rows(concepts, vocabulary)))]
