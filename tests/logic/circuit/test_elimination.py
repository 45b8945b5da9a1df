import itertools
import math
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from neurorules.logic.circuit import compile_circuit, log_probabilities, log_weights
from neurorules.logic.circuit.arrays import flatten
from neurorules.logic.circuit.compiler import Eliminator
from neurorules.logic.circuit.elimination import Elimination
from neurorules.logic.diagram import OutOfStepsError
from neurorules.logic.formula import TRUE
from neurorules.logic.orders import OrderRace
from tests.logic.circuit.formulas import Sketch, formulas
from tests.logic.circuit.test_compiler import enumerated

BUDGET = 1_000_000


def eliminated(formula, roots, evidence=()):
    eliminator = Eliminator(OrderRace(formula, roots, evidence, BUDGET, {}))
    eliminator.plan(BUDGET)
    return eliminator.run()


def results(circuit, formula):
    joint, of_evidence = log_probabilities(circuit, log_weights(circuit, formula))
    return np.exp([*joint, of_evidence])


def probabilistic_rules(seed):
    """Like a ground program: most clauses have a choice of their own. Too many worlds to enumerate."""
    rng, sketch = random.Random(seed), Sketch()
    weights = [(0.25,), (0.875,), (0.5, 0.5), (0.125, 0.25), (0.25, 0.0, 0.75)]
    lower = [ref for own in rng.choices(weights, k=3) for ref in sketch.disjunction(*own)]
    for _ in range(rng.randint(1, 3)):
        proofs = {sketch.reserve(): [] for _ in range(rng.randint(1, 4))}
        atoms, literals = list(proofs), [*lower, *(-ref for ref in lower)]
        for _ in range(rng.randint(1, 2 * len(atoms))):
            body = rng.choices(literals, k=rng.randint(0, 2)) + rng.choices(atoms, k=rng.randint(0, 1))
            if rng.random() < 0.05:
                body += [sketch.fact(0.9) for _ in range(14)]
            for choice in sketch.disjunction(*rng.choice(weights)) if rng.random() < 0.7 else [TRUE]:
                proofs[rng.choice(atoms)].append(sketch.all(choice, *body))
        for atom, own in proofs.items():
            sketch.define(atom, *own)
        lower += atoms
    root, *evidence = rng.choices([*lower, *(-ref for ref in lower)], k=rng.randint(1, 3))
    return sketch.formula, [root, *atoms], evidence


def two_way_grid(side):
    sketch, cells = Sketch(), list(itertools.product(range(side), repeat=2))
    reaches = {cell: sketch.reserve() for cell in cells[:-1]} | {cells[-1]: TRUE}
    proofs = {cell: [] for cell in cells}
    for x, y in cells:
        for other in filter(reaches.__contains__, [(x + 1, y), (x, y + 1)]):
            edge = sketch.fact(0.9)
            proofs[x, y].append(sketch.all(edge, reaches[other]))
            proofs[other].append(sketch.all(edge, reaches[x, y]))
    for cell in cells[:-1]:
        sketch.define(reaches[cell], *proofs[cell])
    return sketch.formula, reaches[0, 0]


@given(formulas())
@pytest.mark.slow
def test_elimination_agrees_with_enumeration(case):
    assert results(eliminated(*case), case[0]) == pytest.approx(enumerated(*case), abs=1e-12)


@given(st.integers(0, 2**32).map(probabilistic_rules))
@pytest.mark.slow
def test_elimination_agrees_with_a_diagram_on_probabilistic_rules(case):
    builder = OrderRace(*case, BUDGET, {}).follow_leader(BUDGET)
    expected = results(flatten(builder.diagram, builder.order, builder.results), case[0])
    assert results(eliminated(*case), case[0]) == pytest.approx(expected, abs=1e-12)


@pytest.mark.slow
@given(st.randoms(use_true_random=False))
def test_elimination_agrees_with_a_diagram_on_directed_graphs(rng):
    sketch = Sketch()
    nodes = [sketch.reserve() for _ in range(rng.randint(3, 6))]
    for node in nodes:
        links = (sketch.all(other, sketch.fact(0.4)) for other in rng.sample(nodes, 3))
        sketch.define(node, *links, *[sketch.fact(0.3)] * (rng.random() < 0.5))
    roots, evidence = nodes[: rng.randint(1, 2)], rng.choice([(), (nodes[2],), (-nodes[2],)])
    builder = OrderRace(sketch.formula, roots, evidence, BUDGET, {}).follow_leader(BUDGET)
    expected = results(flatten(builder.diagram, builder.order, builder.results), sketch.formula)
    found = results(eliminated(sketch.formula, roots, evidence), sketch.formula)
    assert found == pytest.approx(expected, abs=1e-12)


def test_a_two_way_grid_agrees_with_a_search_in_every_world():
    formula, root = two_way_grid(2)
    assert results(eliminated(formula, [root]), formula)[0] == pytest.approx(1 - (1 - 0.9**2) ** 2)
    formula, root = two_way_grid(3)
    edges = [(n, n + 3) for n in range(6)] + [(n, n + 1) for n in range(9) if n % 3 < 2]
    expected = 0
    for present in itertools.product([False, True], repeat=len(edges)):
        reached, roads = {0}, list(itertools.compress(edges, present))
        while new := {end for road in roads if not reached.isdisjoint(road) for end in road} - reached:
            reached |= new
        expected += (8 in reached) * 0.9 ** len(roads) * 0.1 ** (len(edges) - len(roads))
    assert results(eliminated(formula, [root]), formula)[0] == pytest.approx(expected)


def test_a_two_way_grid_of_six_by_six_fits_in_a_tenth_of_the_budget():
    formula, root = two_way_grid(6)
    circuit = compile_circuit(formula, [root, -root], budget=400_000, reused=False)
    assert results(circuit, formula)[:2].sum() == pytest.approx(1)


def test_six_people_who_all_influence_each_other_fit_in_a_fortieth_of_the_budget():
    sketch, people, stress, influence = Sketch(), 6, 0.3, 0.2
    smokes = [sketch.reserve() for _ in range(people)]
    for atom in smokes:
        others = (sketch.all(other, sketch.fact(influence)) for other in smokes if other != atom)
        sketch.define(atom, sketch.fact(stress), *others)

    def exactly(smokers, among):
        spared = ((1 - stress) * (1 - influence) ** smokers) ** (among - smokers)
        return math.comb(among, smokers) * everybody(smokers) * spared

    def everybody(among):
        return 1 - sum(exactly(fewer, among) for fewer in range(among))

    expected = sum(count / people * exactly(count, people) for count in range(people + 1))
    circuit = compile_circuit(sketch.formula, smokes, budget=100_000, reused=False)
    assert results(circuit, sketch.formula)[:-1] == pytest.approx([expected] * people)


def test_all_marginals_of_a_long_chain_share_one_pass():
    sketch, steps = Sketch(), 300
    states = [sketch.fact(0.5)]
    for _ in range(steps):
        stays, starts = sketch.all(states[-1], sketch.fact(0.9)), sketch.all(-states[-1], sketch.fact(0.2))
        states.append(sketch.any(stays, starts))
    circuit = eliminated(sketch.formula, states, [states[-1]])
    moves = np.array([[0.9, 0.1], [0.2, 0.8]])
    powers = [np.linalg.matrix_power(moves, step) for step in range(steps + 1)]
    expected = [powers[step][:, 0].mean() * powers[steps - step][0, 0] for step in range(steps + 1)]
    assert results(circuit, sketch.formula)[:-1] == pytest.approx(expected)
    assert len(circuit.weights) < 40 * steps


def test_another_order_is_tried_where_the_estimate_was_too_low(monkeypatch):
    formula, root = two_way_grid(4)
    expected = results(eliminated(formula, [root]), formula)
    real_run, orders = Elimination.run, []

    def run(self):
        orders.append(self._order)
        if len(orders) == 1:
            raise OutOfStepsError
        return real_run(self)

    monkeypatch.setattr(Elimination, "run", run)
    circuit = compile_circuit(formula, [root], budget=20_000, reused=False)
    assert results(circuit, formula) == pytest.approx(expected)
    assert (circuit.is_diagram, len(orders)) == (False, 2)


def test_a_one_way_grid_is_swept_in_the_direction_that_leaves_no_atom_waiting():
    sketch, side = Sketch(), 10
    reaches = {(0, 0): TRUE}
    for x, y in list(itertools.product(range(side), repeat=2))[1:]:
        before = filter(reaches.__contains__, [(x - 1, y), (x, y - 1)])
        reaches[x, y] = sketch.any(*(sketch.all(reaches[cell], sketch.fact(0.5)) for cell in before))
    assert len(eliminated(sketch.formula, [reaches[side - 1, side - 1]]).weights) < 200_000
