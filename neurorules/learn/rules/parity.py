"""Finding a parity. No part of one says anything about the class, so a beam has nothing to follow."""

from __future__ import annotations

import itertools
import math

import numpy as np

from neurorules.learn.rules.binarise import ConceptSpace
from neurorules.learn.rules.bits import Body
from neurorules.learn.rules.counts import telling_concepts
from neurorules.learn.rules.task import Task

_ROWS = 384
_CONCEPTS = 2000
_HIGHEST_DEGREE = 6
_MOST_PRODUCTS = 3e7
_BLOCK = 1024


def parity_rules(space: ConceptSpace, task: Task, rng: np.random.Generator) -> list[Body]:
    """The rules that spell out the parity of a few concepts, if one goes with the class beyond chance.

    All sets of a size are tried at once: the products of their two halves meet in a matrix product.
    """
    concepts = telling_concepts(space, task, _CONCEPTS, rarest=0.25)
    rows = task.sample(_ROWS, rng)
    signs = 1 - 2 * space.bits.table(concepts, rows).T
    own = space.examples.labels[rows] == task.label
    if own.all() or not own.any():
        return []
    target = ((own - own.mean()) / own.std() / math.sqrt(len(rows))).astype(np.float32)
    for degree in range(2, min(_HIGHEST_DEGREE, len(concepts)) + 1):
        if (
            math.comb(len(concepts), degree // 2) * math.comb(len(concepts), degree - degree // 2)
            > _MOST_PRODUCTS
        ):
            break
        score, members = _strongest(signs, target, degree)
        if abs(score) > math.sqrt(2 * math.log(math.comb(len(concepts), degree))) + 2:
            literals = 2 * np.sort(concepts[members])
            # The product of the signs is positive where an even number of the concepts hold.
            return [
                tuple((literals + negated).tolist())
                for negated in itertools.product((0, 1), repeat=len(members))
                if (negated.count(0) % 2 == 0) == (score > 0)
            ]
    return []


def _strongest(signs: np.ndarray, target: np.ndarray, degree: int) -> tuple[float, list[int]]:
    """The set of `degree` concepts whose product of signs has the largest z-score with the target."""
    heads, tails = (
        np.array(list(itertools.combinations(range(len(signs)), size)))
        for size in (degree - degree // 2, degree // 2)
    )
    # Each set is met once: with its head wholly before its tail.
    heads = heads[np.argsort(heads[:, -1], kind="stable")]
    tail_signs = signs[tails].prod(axis=1) * target
    best, members = 0.0, []
    for start in range(0, len(heads), _BLOCK):
        block = heads[start : start + _BLOCK]
        first = int(np.searchsorted(tails[:, 0], block[0, -1], side="right"))
        scores = signs[block].prod(axis=1) @ tail_signs[first:].T
        scores[block[:, -1:] >= tails[first:, 0]] = 0
        if scores.size and np.abs(scores).max() > abs(best):
            head, tail = divmod(int(np.abs(scores).argmax()), scores.shape[1])
            best, members = float(scores[head, tail]), [*block[head], *tails[first + tail]]
    return best, members
