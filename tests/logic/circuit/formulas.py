"""Formulas written by hand or drawn at random, and their meaning by brute force."""

import itertools
import math
import random

from hypothesis import strategies as st

from neurorules.language.syntax import Number, Struct
from neurorules.logic.formula import And, Choice, Fixed, Formula, Group, Or


class Sketch:
    """A formula under construction. `reserve` and `define` make cycles."""

    def __init__(self):
        self.nodes, self.groups = [And(()), And(())], []

    def add(self, node):
        self.nodes.append(node)
        return len(self.nodes) - 1

    def disjunction(self, *probabilities):
        group = len(self.groups)
        atoms = tuple(Struct("pick", (Number(group), Number(index))) for index in range(len(probabilities)))
        self.groups.append(Group(atoms, Fixed(probabilities), group))
        return [self.add(Choice(group, index)) for index in range(len(probabilities))]

    def fact(self, probability):
        return self.disjunction(probability)[0]

    def all(self, *children):
        return self.add(And(children))

    def any(self, *children):
        return self.add(Or(children))

    def reserve(self):
        return self.any()

    def define(self, node, *children):
        self.nodes[node] = Or(children)

    @property
    def formula(self):
        return Formula(tuple(self.nodes), tuple(self.groups))


def worlds(formula):
    """Every combination of picks, with its probability."""
    options = []
    for group in formula.groups:
        own = group.weights.probabilities
        options.append([*enumerate(own), (len(own), max(0, 1 - sum(own)))])
    for combination in itertools.product(*options):
        yield [pick for pick, _ in combination], math.prod(weight for _, weight in combination)


def truth(formula, picks):
    """A test for references in one world, by the alternating fixed point."""

    def least_model(assumed):
        true = set()
        while True:
            known = len(true)
            for index, node in enumerate(formula.nodes[1:], 1):
                if isinstance(node, Choice):
                    holds = picks[node.group] == node.index
                else:
                    values = (ref in true if ref > 0 else -ref not in assumed for ref in node.children)
                    holds = all(values) if isinstance(node, And) else any(values)
                if holds:
                    true.add(index)
            if len(true) == known:
                return true

    model = set()
    while (following := least_model(least_model(model))) != model:
        model = following
    return lambda ref: (abs(ref) in model) == (ref > 0)


def formulas():
    return st.integers(0, 2**32).map(random_formula)


def random_formula(seed):
    """A formula of up to three strata, each free to have cycles, with its roots and evidence."""
    rng, sketch, lower = random.Random(seed), Sketch(), [1]
    weights = [(0.25,), (0.875,), (0.0,), (1.0,), (0.5, 0.5), (0.125, 0.25), (0.25, 0.0, 0.75), (0.125,) * 3]
    for own in rng.choices(weights, k=rng.randint(2, 4)):
        lower += sketch.disjunction(*own)
    for _ in range(rng.randint(1, 3)):
        stratum = [sketch.reserve() for _ in range(rng.randint(1, 4))]
        literals = [*lower, *stratum, *stratum, *(-ref for ref in lower)]
        for atom in stratum:
            bodies = [rng.choices(literals, k=rng.randint(1, 3)) for _ in range(rng.randint(1, 3))]
            sketch.define(atom, *(sketch.all(*body) for body in bodies))
        lower += stratum
    root, *evidence = rng.choices([*lower, *(-ref for ref in lower)], k=rng.randint(1, 3))
    return sketch.formula, [*stratum, root], evidence
