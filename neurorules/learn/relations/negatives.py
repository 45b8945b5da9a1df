"""Negative examples under a closed world: every atom that is not a positive, or a sample of them."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
from scipy import sparse

from neurorules.learn.relations.space import Space
from neurorules.relational.facts import Examples
from neurorules.relational.joins import EQUAL, TESTS, Body
from neurorules.relational.relations import Keys

MOST_NEGATIVES = 100_000
_LONGEST_WALK = 4


def with_negatives(examples: Examples, space: Space, rng: np.random.Generator) -> tuple[Examples, str]:
    """The examples and the negatives that a closed world adds, and a sentence that says so."""
    domains = [space.domains[name] for name in space.types[examples.target]]
    possible = math.prod(map(len, domains))
    if possible <= MOST_NEGATIVES:
        atoms = np.stack(np.meshgrid(*domains, indexing="ij"), axis=-1).reshape(-1, len(domains))
    else:
        random = np.column_stack([rng.choice(domain, MOST_NEGATIVES // 4) for domain in domains])
        starts = np.concatenate([rng.choice(examples.atoms, MOST_NEGATIVES // 2), random])
        atoms = np.unique(np.concatenate([random, _near_misses(starts, domains, space, rng)]), axis=0)
    positives = Keys(list(examples.atoms.T))
    atoms = atoms[positives.find(list(atoms.T)) == positives.count]
    note = f"With no negative examples, every other atom of {examples.target} is false (a closed world)."
    if possible > MOST_NEGATIVES:
        note += " The negatives are a sample of those, most of them near misses."
    labels = np.append(examples.labels, np.zeros(len(atoms), bool))
    return replace(examples, atoms=np.concatenate([examples.atoms, atoms]), labels=labels, closed=False), note


def anchored(body: Body, space: Space) -> Body:
    """The body, with what the closed world took for granted: that the head is about things of its types.

    So `\\+ order(Customer, _)` gains `customer(Customer)`, and the rule can list its conclusions.
    """
    binding = (each for each in body if not each.negated and each.predicate not in TESTS - {EQUAL})
    unbound = set(range(space.target.arity)).difference(*(each.variables for each in binding))
    return (*filter(None, map(space.anchor, sorted(unbound))), *body)


def _near_misses(
    atoms: np.ndarray, domains: list[np.ndarray], space: Space, rng: np.random.Generator
) -> np.ndarray:
    """The atoms with one argument swapped for a thing that a few facts lead to from another argument.

    Random atoms are about things that have nothing to do with each other, and would let any short rule pass.
    """
    tables = (space.database[signature].rows for signature in space.predicates)
    pairs = np.concatenate(
        [np.empty((0, 2), np.int64), *(rows[:, [0, p]] for rows in tables for p in range(1, rows.shape[1]))]
    )
    size = len(space.database.constants)
    # Each thing is its own neighbour too, so that no walk ends early.
    edges = np.concatenate([pairs, pairs[:, ::-1], np.repeat(np.arange(size), 2).reshape(-1, 2)])
    graph = sparse.csr_array((np.ones(len(edges), bool), tuple(edges.T)), (size, size))
    rows, arity = np.arange(len(atoms)), len(domains)
    swapped = rng.integers(arity, size=len(atoms))
    things = atoms[rows, (swapped + rng.integers(1, max(2, arity), len(atoms))) % arity]
    found = []
    for _ in range(_LONGEST_WALK):
        things = graph.indices[rng.integers(graph.indptr[things], graph.indptr[things + 1])]
        moved = atoms.copy()
        moved[rows, swapped] = things
        found.append(moved[np.all([np.isin(moved[:, p], domains[p]) for p in range(arity)], axis=0)])
    return rng.permutation(np.unique(np.concatenate(found), axis=0))[: MOST_NEGATIVES * 3 // 4]
