"""From a trained genome to a graph that people can read: named inputs and short numbers."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence

import numpy as np

from neurorules.argumentation.graph import ArgumentGraph
from neurorules.argumentation.parts import Argument, Edge, class_atoms
from neurorules.argumentation.solver import LARGEST_EXPONENT, logit, sigmoid
from neurorules.language.dates import cell_value
from neurorules.language.naming import predicate_names
from neurorules.language.syntax import Struct, Term, chain, unchain
from neurorules.language.vocabulary import Column, Kind, Value, Vocabulary, plain_number
from neurorules.learn.arguments.genome import Gene, Genome, Path, edge_genes
from neurorules.learn.arguments.inputs import Input, is_numbered
from neurorules.tabular.column_tests import Condition, Membership, OneOf, Present, Threshold, goals

_WORDS = {"rising": "large", "falling": "small", "triangle": "average", "missing": "missing"}
_LONGEST_LABEL = 30
# The sigmoid of more than this is 1 in floating point.
_LARGEST_BIAS = 30.0
# And the sigmoid of more than this is a long row of nines.
_READABLE_BIAS = 10.0


def ruling_out(graph: ArgumentGraph, ruled_out: Mapping[int, Sequence[tuple[Term, ...]]]) -> ArgumentGraph:
    """With an input for each class that is ruled out somewhere, whose edge outweighs all the others."""
    assert graph.vocabulary is not None
    target = graph.vocabulary.target
    assert target is not None
    atoms, arguments, edges = class_atoms(target), list(graph.arguments), list(graph.edges)
    biases = [float(logit(np.array(each.base))) for each in arguments if each.name in atoms]
    weight = math.ceil(1 + sum(map(abs, [*biases, *(each.weight for each in edges if each.target in atoms)])))
    labels = [f"{_words(target.values[label])} ruled out" for label in ruled_out]
    names = predicate_names(labels, taken=[target.predicate, *(str(each.name) for each in arguments)])
    for (label, bodies), name in zip(ruled_out.items(), map(Struct, names), strict=True):
        condition = chain(";", [chain(",", body) for body in bodies])
        arguments.insert(len(graph.inputs), Argument(name, 1.0, tuple(unchain(",", condition))))
        edges.append(Edge((name,), atoms[label] or target.atom(), -weight if atoms[label] else weight))
    return ArgumentGraph(tuple(arguments), tuple(edges), vocabulary=graph.vocabulary)


def write_graph(genome: Genome, vocabulary: Vocabulary) -> ArgumentGraph:
    assert vocabulary.target is not None
    atoms = class_atoms(vocabulary.target)
    genome = _tempered(genome, outputs=not all(atoms))
    genes = sorted(edge_genes(genome), key=lambda gene: (-len(gene.target), gene.target, -abs(genome[gene])))
    inputs = sorted(
        {each for gene in genes for each in gene.inputs}, key=lambda each: (each.column, each.corners, each)
    )
    hidden = sorted((gene.hidden for gene in genes if gene.via), key=lambda path: (-len(path), path))
    labels = [_label(each, vocabulary.columns[each.column]) for each in inputs]
    labels += [f"hidden_{number}" for number in range(1, len(hidden) + 1)]
    plain = map(Struct, predicate_names(labels, taken=[vocabulary.target.predicate]))
    names: dict[Input | Path, Term] = dict(zip([*inputs, *hidden], plain, strict=True))
    names |= {(output,): atom for output, atom in enumerate(atoms[len(atoms) == 2 :]) if atom}

    arguments = [_input(names[each], each, vocabulary.columns[each.column]) for each in inputs]
    arguments += [Argument(names[path], _base_score(genome[Gene(path)])) for path in hidden]
    arguments += _outputs(genome, atoms)
    edges = [
        Edge(
            (names[gene.hidden],) if gene.via else tuple(names[each] for each in gene.inputs),
            names[gene.target],
            float(f"{genome[gene]:.3g}") or 1e-3,
        )
        for gene in genes
    ]
    return ArgumentGraph(tuple(arguments), tuple(edges), vocabulary=vocabulary)


def _tempered(genome: Genome, *, outputs: bool) -> Genome:
    """Scale down all that enters an argument whose bias no base score can hold. Its turning point stays."""

    def scale(path: Path) -> float:
        return _LARGEST_BIAS / max(genome[Gene(path)], _LARGEST_BIAS) if outputs or len(path) > 1 else 1

    return {gene: weight * scale(gene.target) for gene, weight in genome.items()}


def _outputs(genome: Genome, atoms: tuple[Struct | None, ...]) -> list[Argument]:
    biases = [0.0, genome[Gene((0,))]] if len(atoms) == 2 else [genome[Gene((c,))] for c in range(len(atoms))]
    # Only the differences between the classes matter.
    excess = max(biases) if all(atoms) and max(biases) > _READABLE_BIAS else 0
    return [
        Argument(atom, _base_score(bias - excess)) for atom, bias in zip(atoms, biases, strict=True) if atom
    ]


def _base_score(bias: float) -> float:
    """The sigmoid, with three digits of its distance from 0 or 1."""
    bias = max(bias, -LARGEST_EXPONENT)
    distance = float(sigmoid(np.array(-abs(bias))))
    return round(1 - distance if bias > 0 else distance, 2 - math.floor(math.log10(distance)))


def _input(name: Term, each: Input, column: Column) -> Argument:
    if each.fuzzy:
        return Argument(
            name, Membership(each.shape, column.predicate, tuple(map(plain_number, each.corners)))
        )
    return Argument(name, 1.0, tuple(goals(_conditions(each, column), {})))


def _conditions(each: Input, column: Column) -> list[Condition]:
    match each.shape:
        case "is" | "is_not":
            return [(OneOf(column, (_category(each, column),)), each.shape == "is")]
        case "missing":
            return [(Present(column), False)]
    sides = {"above": [True], "at_most": [False], "between": [True, False]}[each.shape]
    return [(Threshold(column, cut, above), True) for above, cut in zip(sides, each.corners, strict=True)]


def _category(each: Input, column: Column) -> int:
    return column.values.index(each.corners[0]) if is_numbered(column) else int(each.corners[0])


def _label(each: Input, column: Column) -> str:
    if each.shape in _WORDS:
        return f"{column.predicate} {_WORDS[each.shape]}"
    if column.kind is Kind.BOOLEAN:
        return column.predicate if each.shape == "is" else f"not {column.predicate}"
    if each.shape in ("is", "is_not"):
        value = column.values[_category(each, column)]
        return f"{column.predicate}{' not' * (each.shape == 'is_not')} {_words(value)}"
    numbers = " to ".join(_words(cell_value(column, plain_number(corner))) for corner in each.corners)
    word = {"above": "over", "at_most": "up to", "between": ""}[each.shape]
    return f"{column.predicate} {word} {numbers}"


def _words(value: Value) -> str:
    """A name keeps no signs, so those that tell values apart are spelt out."""
    text = re.sub(r"^-(?=[\d.])", "minus ", str(value)[:_LONGEST_LABEL])
    for sign, word in (("<=", "up to"), (">=", "from"), ("<", "under"), (">", "over"), ("+", "plus")):
        text = text.replace(sign, f" {word} ")
    return text.lower()
