"""Rules for log loss. Weak rules count too, since a class's rules add up by noisy-or.

A class holds if one of its rules succeeds and no earlier class holds. So the likelihood splits into one
problem for each class: its own rows against those of the later classes.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from neurorules.learn.rules.bits import Body, unpack
from neurorules.learn.rules.classes import RuleSearch, Solution
from neurorules.learn.rules.grow import most_promising, with_literal
from neurorules.learn.rules.probabilities import fit_hazards, log_chance, unseen_errors
from neurorules.learn.rules.rebuild import SizeLimits
from neurorules.learn.rules.task import Task
from neurorules.learn.rules.thresholds import entropy

_WIDTH = 3
_DEPTH = 8
_STEMS = 12
_PASSES = 2
# The class's own rows are held as a matrix of at most this many cells, or else of a thousand rows.
_MOST_CELLS = 2**22
# A candidate is scored at each of these hazards, with the weak rules scaled down to make room for it.
_HAZARDS = np.array([0.015, 0.05, 0.12, 0.3, 0.7, 1.6, 4.0])
_SCALES = np.array([1.0, 0.75, 0.35])
_WEAK = 0.5
# Within a size limit the price of a literal falls by this factor, until the room is used up.
_CHEAPER = 0.6
_LOWEST_PRICE = 0.06
# Each literal of a rule after its first costs this times the root of the price, up to a bound.
_FURTHER, _HIGHEST_FURTHER = 1.3, 0.8
# Where this share of the log loss is left, the class most likely has many small causes, and the price falls.
_UNEXPLAINED, _NOISY_PRICE = 0.6, 0.4


class _Fit(NamedTuple):
    """Rules with their best hazards, -log(1 - p). The last hazard is the background's.

    `hits` is (own rows, rules + 1), and `misses` the weight of the other rows that each rule covers.
    """

    bodies: tuple[Body, ...]
    hazards: np.ndarray
    hits: np.ndarray
    misses: np.ndarray
    loss: float


class _NoisyOr:
    """The rules of one class."""

    def __init__(self, task: Task, start: Iterable[Body], rng: np.random.Generator) -> None:
        bits, self.task, self.rng = task.bits, task, rng
        own = np.flatnonzero(unpack(task.active & bits.layout.rows_of(task.label)))
        self.rows = np.sort(rng.permutation(own)[: max(1000, _MOST_CELLS // (len(bits.truths) + 1))])
        # A row of a sample stands for several, but is no more evidence than one.
        self.thinning = max(len(own), 1) / max(len(self.rows), 1)
        self.weights = bits.layout.weights[self.rows // 64] * self.thinning
        # The share of the class's rows that its strong rules will miss in new data.
        self.missed = 0.0
        self.table = bits.table(np.arange(len(bits.truths)), self.rows)
        allowed = (tuple(literal for literal in body if task.costs[literal] < np.inf) for body in start)
        bodies = tuple(dict.fromkeys(filter(None, allowed)))
        self.fit = self._fitted(bodies, np.full(len(bodies) + 1, 0.3))

    def cost(self, fit: _Fit, price: float) -> float:
        further = sum(len(body) - 1 for body in fit.bodies)
        nats = price * sum(map(self.task.bits.cost, fit.bodies)) + self.surcharge(price) * further
        return fit.loss + self.thinning * nats

    def surcharge(self, price: float) -> float:
        """For each literal of a rule after its first. Cheap long rules fit chance, and short ones less so."""
        further = price if price > 1 else min(_HIGHEST_FURTHER, _FURTHER * math.sqrt(price))
        return (further - price) * self.task.bits.usual_cost

    def improve(self, price: float, room: SizeLimits) -> None:
        """Revise each rule against the others and add new ones, for as long as that pays."""
        self._revise(price, room)
        for _ in range(_PASSES):
            before = self.fit
            while self._add(price, room):
                pass
            if self.fit is before:
                break
            self._revise(price, room)

    def hedge(self, price: float, room: SizeLimits) -> None:
        """Add wide, weak rules for the new rows that the strong ones will miss, so those do not rank last."""
        fit = self.fit
        sizes = np.array([*map(self.task.bits.size, fit.bodies), 0])
        missed = unseen_errors(sizes, fit.misses)[0] @ (self.weights @ fit.hits > fit.misses) / 2
        self.missed = missed / max(self.weights.sum(), 1)
        self.fit = self._fitted(fit.bodies, fit.hazards)
        while self.missed and self._add(price, room):
            pass

    def weak(self, hits: np.ndarray, misses: np.ndarray) -> np.ndarray:
        """The rules that are wrong on most of their rows, and the background."""
        return np.append((self.weights @ hits <= misses)[:-1], True)

    def _add(self, price: float, room: SizeLimits) -> bool:
        bodies, hazards, *_ = self.fit
        left = room.left_after(self.task.bits, bodies)
        for stems in self._starts(room) if left.rules >= 1 else ():
            if (found := self._grow(stems, price, left.literals)) is None or found[0] in bodies:
                continue
            fit = self._fitted((found[0], *bodies), np.append(found[1], hazards))
            # Without the full price for a first rule, pure noise would get some.
            if self._offer(fit, price if bodies else max(price, 1)):
                return True
        return False

    def _starts(self, room: SizeLimits) -> Iterator[list[Body]]:
        """Where no single literal gains, a beam has no lead. With room to fill, those in use give it one."""
        yield [()]
        used = sorted({literal for body in self.fit.bodies for literal in body})
        if used and room != SizeLimits():
            yield [(literal,) for literal in self.rng.permutation(used)[:_STEMS].tolist()]

    def _revise(self, price: float, room: SizeLimits) -> None:
        """Drop each rule, or add, drop or swap one of its literals at a time."""
        bits, waiting = self.task.bits, list(self.fit.bodies)
        while waiting:
            body = waiting.pop()
            place = self.fit.bodies.index(body)
            others, hazards = self.fit.bodies[:place] + self.fit.bodies[place + 1 :], self.fit.hazards
            stems = [body, *(body[:i] + body[i + 1 :] for i in range(len(body)))]
            spare = room.left_after(bits, others).literals
            nets, steps = self._scorer(without=place)(stems, price, spare)
            stem, literal = divmod(int(nets.argmax()), nets.shape[1])
            changed = stems[stem] if literal == len(bits.costs) else with_literal(stems[stem], literal)
            rest = np.delete(hazards, place)
            if nets[stem, literal] < price * bits.usual_cost and self._offer(
                self._fitted(others, rest), price
            ):
                continue
            if changed and changed not in self.fit.bodies and np.isfinite(nets[stem, literal]):
                fit = self._fitted((changed, *others), np.append(steps[stem, literal], rest))
                if self._offer(fit, price):
                    waiting.append(changed)

    def _offer(self, fit: _Fit, price: float) -> bool:
        if better := self.cost(fit, price) < self.cost(self.fit, price) - 0.05:
            self.fit = fit
        return better

    def _grow(self, beam: list[Body], price: float, spare: float) -> tuple[Body, float] | None:
        """The best new rule that a beam finds, and its hazard."""
        score, idle = self._scorer(), 0
        best, best_net = None, -np.inf
        for _ in range(_DEPTH):
            nets, steps = score(beam, price, spare)
            parents, literals = np.nonzero(nets[:, :-1] > -np.inf)
            if not len(parents):
                break
            children = most_promising(
                self.task.bits, beam, parents, literals, nets[parents, literals], _WIDTH
            )
            beam, top = list(children), next(iter(children.values()))
            if nets[top] > best_net:
                best, best_net, idle = (beam[0], float(steps[top])), nets[top], 0
            elif (idle := idle + 1) > (best_net < 0):
                break
        return best

    def _scorer(self, without: int | None = None) -> _Scorer:
        return _Scorer(self, self.fit.hazards * (np.arange(len(self.fit.hazards)) != without))

    def covers(self, bodies: Sequence[Body]) -> tuple[np.ndarray, np.ndarray]:
        """Each body's mask, and where it holds among the class's own rows."""
        masks = np.array([self.task.bits.cover(body, self.task.active) for body in bodies])
        return masks, unpack(masks)[:, self.rows]

    def _fitted(self, bodies: tuple[Body, ...], start: np.ndarray) -> _Fit:
        masks, inside = self.covers([*bodies, ()])
        hits, misses = inside.T.astype(float), self.task.weigh(masks)[:, 1]
        rows, weights = hits, self.weights
        if self.missed:
            rows, weights = (
                np.vstack([hits, hits * self.weak(hits, misses)]),
                np.append(weights, self.missed * weights),
            )
        hazards = fit_hazards(rows, weights, misses, start)
        return _Fit(bodies, hazards, hits, misses, misses @ hazards - weights @ log_chance(rows @ hazards))


class _Scorer:
    """The log likelihood that one more rule would gain, beside rules with these `hazards`.

    Another class's row loses just the new rule's hazard, so counting those is enough.
    """

    def __init__(self, model: _NoisyOr, hazards: np.ndarray) -> None:
        self.model, fit = model, model.fit
        is_weak = (hazards < _WEAK) | (np.arange(len(hazards)) == len(hazards) - 1)
        scaled = np.where(is_weak, _SCALES[:, None], 1) * hazards
        before, lifts = _lifts(scaled @ fit.hits.T, model.weights)
        if model.missed:
            unseen = _lifts(
                scaled * model.weak(fit.hits, fit.misses) @ fit.hits.T, model.missed * model.weights
            )
            before, lifts = before + unseen[0], lifts + unseen[1]
        self.lifts = lifts.reshape(len(_SCALES) * len(_HAZARDS), -1).astype(np.float32)
        likelihoods = before - scaled @ fit.misses
        self.offsets = (likelihoods - likelihoods[0]).repeat(len(_HAZARDS))[:, None].astype(np.float32)
        self.hazards = np.tile(_HAZARDS, len(_SCALES))[:, None].astype(np.float32)

    def __call__(self, stems: Sequence[Body], price: float, spare: float) -> tuple[np.ndarray, np.ndarray]:
        """For each stem with each literal, and last with none: the gain less the price, and the hazard."""
        model, task, bits = self.model, self.model.task, self.model.task.bits
        masks, inside = model.covers(stems)
        hits, misses = task.narrow(masks)
        whole = task.weigh(masks)
        misses = np.column_stack([misses, whole[:, 1]]).astype(np.float32)
        gains = np.empty((len(stems), len(self.lifts), misses.shape[1]), np.float32)
        for own, rows in zip(gains, inside, strict=True):
            lifts = self.lifts[:, rows]
            own[:, :-1:2] = lifts @ (model.table if rows.all() else model.table[rows])
            own[:, -1] = lifts.sum(axis=1)
            own[:, 1::2] = own[:, -1:] - own[:, :-1:2]
        gains += self.offsets - self.hazards * misses[:, None]
        paid = np.array([[bits.cost(stem) if stem else 0] for stem in stems]) + np.append(task.costs, 0)
        further = np.array([[len(stem) - 1] for stem in stems]) + np.append(np.ones(len(task.costs)), 0)
        nets = gains.max(axis=1) - model.thinning * (price * paid + model.surcharge(price) * further)
        sizes = np.array([[bits.size(stem)] for stem in stems]) + np.append(bits.sizes.repeat(2), 0)
        nets[sizes > spare] = -np.inf
        nets[:, :-1][(hits <= 0) | (misses[:, :-1] >= misses[:, -1:])] = -np.inf
        if model.missed:
            nets[:, :-1][hits > misses[:, :-1]] = -np.inf
        return nets, self.hazards[gains.argmax(axis=1), 0]


def _lifts(totals: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From hazards of shape (scales, rows): the log likelihood, and each row's gain from `_HAZARDS`."""
    totals = totals.astype(np.float32)[:, None]
    before = log_chance(totals)
    return before[:, 0] @ weights, (
        log_chance(totals + _HAZARDS[:, None].astype(np.float32)) - before
    ) * weights


def likely_rules(search: RuleSearch, start: Solution) -> Solution:
    """The rules with the least log loss and description. The classes keep their order.

    Within size limits, literals get cheaper until the room is used up or they reach the lowest price.
    """
    layout, bits = search.bits.layout, search.bits
    models, later = {}, layout.valid
    for label, bodies in start.stages.items():
        models[label] = _NoisyOr(search.task(label, later), bodies, search.rng)
        later = later & ~layout.rows_of(label)

    def stages() -> dict[int, list[Body]]:
        return {label: list(model.fit.bodies) for label, model in models.items()}

    discount, worth = search.pricing

    def prices() -> Iterator[float]:
        if search.limits == SizeLimits():
            yield discount
            guessing = entropy(np.array([layout.weigh(layout.rows_of(label)) for label in layout.classes]))
            if sum(each.fit.loss for each in models.values()) > _UNEXPLAINED * guessing:
                yield discount * _NOISY_PRICE
            return
        # At the first price, not even a perfect fit would pay for more literals than there is room for.
        room = max(1, min(search.limits.literals, 3 * search.limits.rules))
        price = max(discount, layout.total * math.log(len(layout.classes)) / (room * bits.usual_cost) / 2)
        while price >= _LOWEST_PRICE and search.left_after(stages()).literals >= 1:
            yield price
            price *= _CHEAPER

    for price in prices():
        for label, model in models.items():
            floor = worth * model.fit.loss / bits.usual_cost
            model.improve(max(price, floor), search.left_after({**stages(), label: []}))
    cost = sum(each.cost(each.fit, discount) for each in models.values())
    for label, model in models.items():
        model.hedge(discount, search.left_after({**stages(), label: []}))
    return Solution(stages(), start.default, cost)
