"""Finding one rule: a beam search, then single changes until none helps."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from neurorules.learn.rules.bits import Body, ConceptBits
from neurorules.learn.rules.task import Task

_WIDTH = 8
_DEPTH = 9
_IDLE_LEVELS = 2
_MOST_CHANGES = 100
_TOLERANCE = 1e-6


class Terms(NamedTuple):
    """What a rule pays, in rows of its own class: for each nat of its literals, and for each wrong row."""

    price: float
    strictness: float = 1.0


class Found(NamedTuple):
    body: Body
    gain: float


def grow(
    task: Task, free: np.ndarray, terms: Terms, rng: np.random.Generator, stems: Sequence[Body] = ((),)
) -> Found:
    """The best rule for the `free` rows that a beam finds by extending the `stems`."""
    bits = task.bits
    positives, negatives = task.weigh(free)
    best = Found((), positives - terms.strictness * negatives - terms.price * bits.cost(()))
    if not positives or not len(bits.costs):
        return best
    base_rate = positives / (positives + negatives)
    # Each beam has its own taste for wide or precise rules and for literals, so that rounds differ.
    breadth = (0.25, 0.5, 0.75)[rng.integers(3)]
    taste = np.exp(rng.normal(0, (0.02, 0.15)[rng.integers(2)], len(bits.costs)))
    beam, idle, prices = list(stems), 0, terms.price * task.costs
    masks = np.array([bits.cover(body, free) for body in beam])
    for _ in range(_DEPTH):
        hits, misses = task.narrow(masks)
        ceiling = hits - prices
        ceiling -= np.array([[terms.price * bits.cost(body) if body else 0] for body in beam])
        gains = ceiling - terms.strictness * misses
        parent, literal = divmod(int(gains.argmax()), len(prices))
        idle += best.gain > 0
        if gains[parent, literal] > best.gain:
            best, idle = Found(with_literal(beam[parent], literal), gains[parent, literal]), 0
        hopeful = ceiling > max(best.gain, 0) + terms.price * bits.usual_cost / 2
        parents, literals = np.nonzero(hopeful & (misses < misses[:, :1] + misses[:, 1:2] - _TOLERANCE))
        if not len(parents) or idle >= _IDLE_LEVELS:
            break
        hits = hits[parents, literals]
        rows = hits + misses[parents, literals]
        promise = rows**breadth * ((hits + 2 * base_rate) / (rows + 2) - base_rate) * taste[literals]
        children = most_promising(bits, beam, parents, literals, promise, _WIDTH)
        beam = list(children)
        masks = np.array([masks[parent] & bits.literal(literal) for parent, literal in children.values()])
    return best


def most_promising(
    bits: ConceptBits,
    beam: list[Body],
    parents: np.ndarray,
    literals: np.ndarray,
    promise: np.ndarray,
    width: int,
) -> dict[Body, tuple[int, int]]:
    """The next beam, each body with its parent and new literal. Near variants take one place in it."""
    shortlist = np.argpartition(promise, max(0, len(promise) - 12 * width))[-12 * width :]
    shortlist = shortlist[np.lexsort((shortlist, -promise[shortlist]))]
    parents, literals = parents[shortlist], literals[shortlist]
    variants = (2 * bits.groups[literals >> 1] + (literals & 1)) * len(beam) + parents
    children: dict[Body, tuple[int, int]] = {}
    seen = set()
    for parent, literal, variant in zip(parents.tolist(), literals.tolist(), variants.tolist(), strict=True):
        if variant not in seen:
            seen.add(variant)
            children.setdefault(with_literal(beam[parent], literal), (parent, literal))
            if len(children) == width:
                break
    return children


def polish(task: Task, body: Body, free: np.ndarray, terms: Terms, room: float = np.inf) -> Found:
    """Add, drop or swap one literal at a time while the rule gains, and stays within `room` literals."""
    bits = task.bits
    for _ in range(_MOST_CHANGES):
        stems = [body, *(body[:i] + body[i + 1 :] for i in range(len(body)))]
        masks = stem_masks(task, body, free)
        costs = np.array([bits.cost(stem) for stem in stems])
        gains = task.weigh(masks) @ (1, -terms.strictness) - terms.price * costs
        found = Found(body, gains[0])
        best = Found(stems[gains.argmax()], gains.max())
        # A long starting rule is cut down first: counting for each of its stems would be slow.
        if len(bits.costs) and (len(body) <= _DEPTH or best.body == body):
            hits, misses = task.narrow(masks)
            paid = np.where([bool(stem) for stem in stems], costs, 0)
            gains = hits - terms.strictness * misses - terms.price * (paid[:, None] + task.costs)
            if room < np.inf:
                spare = room - np.array([bits.size(stem) for stem in stems])
                gains[bits.sizes.repeat(2) > spare[:, None]] = -np.inf
            stem, literal = divmod(int(gains.argmax()), gains.shape[1])
            if gains[stem, literal] > best.gain + _TOLERANCE:
                best = Found(with_literal(stems[stem], literal), gains[stem, literal])
        if best.body == body or best.gain <= found.gain + _TOLERANCE:
            break
        body = best.body
    return found


def stem_masks(task: Task, body: Body, free: np.ndarray) -> np.ndarray:
    """The `free` rows that the body covers, then those that it covers without each of its literals."""
    masks = free[None].repeat(len(body) + 1, axis=0)
    for place, literal in enumerate(body, start=1):
        truths = task.bits.literal(literal)
        masks[:place] &= truths
        masks[place + 1 :] &= truths
    return masks


def with_literal(body: Body, literal: int) -> Body:
    return tuple(sorted({*body, literal}))
