"""Graphs for the tests, and the semantics written out plainly as a reference."""

import math
from itertools import product

from hypothesis import strategies as st

from neurorules import parse
from neurorules.argumentation.graph import ArgumentGraph
from neurorules.argumentation.model import GraphModel
from neurorules.argumentation.parts import Argument, Edge, Semantics
from neurorules.formats.tables import as_table, encode
from neurorules.language.syntax import Struct

DIAMOND = """
argument(a, 0.8). argument(b, 0.3). argument(h, 0.4). argument(y, 0.6).
supports(a, h, 2). attacks(b, h, 1.5). attacks(h, y, 3). supports(a, y, 0.5).
"""

LOAN_COLUMNS = """
:- column(age, numeric, [optional]).
:- column(job, [clerk, chef, 'no job']).
:- column(owner, boolean).
:- target(loan, [refuse, grant]).
"""

LOAN = f"""{LOAN_COLUMNS}
argument(older, 1) :- age(Age), Age > 30.
argument(idle, 1) :- job('no job').
argument(owner, 1) :- owner.
argument(settled, 0.2).
argument(loan(grant), 0.3).
supports([older, owner], settled, 4.0).
supports(settled, loan(grant), 2.0).
supports(older, loan(grant), 1.0).
attacks(idle, loan(grant), 3.0).
"""

FUZZY_LOAN = LOAN.replace(
    "argument(older, 1) :- age(Age), Age > 30.", "argument(older, rising(age, 20, 40))."
)

APPLICANTS = [
    {"age": age, "job": job, "owner": owner}
    for age, job, owner in product([None, 18, 25, 30, 31, 38.5, 70], ["clerk", "chef", "no job"], [0, 1])
]


def rows_of(graph, records):
    return encode(as_table(records), graph.vocabulary)


def bound(text, records=APPLICANTS):
    graph = parse(text)
    return GraphModel(graph), rows_of(graph, records)


def sigmoid(x):
    return 1 / (1 + math.exp(-x))


def reference_strength(semantics, base, supports, attacks):
    """`supports` and `attacks` hold each edge's weight times its sources' strength."""
    energy = sum(supports) - sum(attacks)
    if semantics == "mlp":
        return base if base in (0, 1) else sigmoid(math.log(base / (1 - base)) + energy)
    if semantics == "euler":
        return 1 - (1 - base**2) / (1 + base * math.exp(energy))
    if semantics == "dfquad":
        lead = math.prod(1 - min(s, 1) for s in attacks) - math.prod(1 - min(s, 1) for s in supports)
        return base + (1 - base) * lead if lead > 0 else base + base * lead
    share = energy**2 / (1 + energy**2)
    return base + (1 - base) * share if energy > 0 else base - base * share


def reference_round(graph, strengths):
    updated = {}
    for argument in graph.arguments:
        forces = [
            (edge.weight, math.prod(strengths[str(name)] for name in edge.sources))
            for edge in graph.edges
            if edge.target == argument.name
        ]
        supports, attacks = [w * s for w, s in forces if w > 0], [-w * s for w, s in forces if w < 0]
        updated[str(argument.name)] = reference_strength(graph.semantics, argument.base, supports, attacks)
    return updated


def reference_strengths(graph, rounds=200):
    strengths = {str(argument.name): argument.base for argument in graph.arguments}
    for _ in range(rounds):
        strengths = reference_round(graph, strengths)
    return strengths


@st.composite
def graphs(draw, cyclic=False, semantics=tuple(Semantics)):
    """A cyclic graph's weights are small enough that it converges."""
    names = [Struct(f"a{number}") for number in range(draw(st.integers(2, 6)))]
    bases = st.sampled_from([0.0, 1.0, 1e-20]) | st.floats(0.01, 0.99)
    arguments = [Argument(name, draw(bases)) for name in names]
    edges = {}
    for _ in range(draw(st.integers(0, 8))):
        target = draw(st.integers(1, len(names) - 1))
        pool = st.sampled_from(names if cyclic else names[:target])
        sources = tuple(draw(st.lists(pool, min_size=1, max_size=3, unique=True)))
        weight = draw(st.floats(0.01, 0.1 if cyclic else 6)) * draw(st.sampled_from([-1, 1]))
        edges[frozenset(sources), target, weight > 0] = Edge(sources, names[target], weight)
    shuffled = tuple(draw(st.permutations(arguments)))
    return ArgumentGraph(shuffled, tuple(edges.values()), draw(st.sampled_from(semantics)))
