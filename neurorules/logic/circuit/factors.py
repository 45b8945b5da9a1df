"""A formula as a graphical model: few variables, and small factors that tie them together.

A gate that several others use is an atom, and its children are its rules. Atoms whose rules exclude each
other, as the rows of a Bayesian network's table do, become one variable with one `Conditional`. Any other
atom is a variable of its own, with one `Rule` for each way to derive it.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, product
from typing import NamedTuple, TypeAlias

from neurorules.logic.components import components
from neurorules.logic.formula import And, Choice, Or, Ref
from neurorules.logic.graph import Graph, Variable

# The values that each of some variables must have.
Condition: TypeAlias = dict[int, frozenset[int]]

ONE = 1  # the circuit's constant
HOLDS = 1  # the value of an atom that is true

_LONGEST_BODY = 12
_ROWS_PER_CLAUSE = 16
_SMALL_TABLE = 256


class Conditional(NamedTuple):
    """A table. Each row has a value for each variable, and then its weight."""

    scope: tuple[int, ...]
    rows: list[tuple[int, ...]]


class Rule(NamedTuple):
    """Where the body holds, `head` is derived with the weight `fires`, and not with those in `fails`.

    `head` is None if it is known to be false. `through` is the atom of the body that is in a cycle with it.
    """

    head: int | None
    body: Condition
    through: int | None
    fires: int
    fails: tuple[int, ...]

    @property
    def scope(self) -> tuple[int, ...]:
        return tuple(self.body) if self.head is None else (self.head, *self.body)


class _Clause(NamedTuple):
    """Where the body holds, one outcome happens: it has a weight, and derives an atom or nothing."""

    body: tuple[Ref, ...]
    outcomes: list[tuple[int, int | None]]


class NonlinearRecursionError(Exception):
    """A rule needs two atoms that are in a cycle with its head."""


class FactorGraph:
    """`domains` has the values of each variable that the evidence allows. A lone value needs no scope.

    `weights` has the circuit's values that weigh each random variable's outcomes.
    """

    def __init__(
        self, graph: Graph, roots: Sequence[Ref], evidence: Sequence[Ref], weights: Mapping[Variable, range]
    ) -> None:
        self.domains: list[frozenset[int]] = []
        self.factors: list[Conditional | Rule] = []
        self.rule_counts: Counter[int] = Counter()
        self.recursive: set[int] = set()
        self._graph, self._weights = graph, weights
        self._observed = dict.fromkeys(evidence)
        self._places: dict[int, tuple[int, int]] = {}  # node → its variable, and the value that makes it true
        self._leaves: dict[Variable, dict[int, int]] = defaultdict(dict)
        for node, variable in graph.variables.items():
            leaf = graph.formula.nodes[node]
            self._leaves[variable][node] = leaf.index if isinstance(leaf, Choice) else 0
        asked = [*roots, *self._observed]
        self._add_atoms(self._clauses(_bodies(graph, asked), asked))
        for ref in self._observed:
            self._literal(ref)
        self.roots = [self._literal(root) for root in roots]

    def _clauses(
        self, bodies: dict[int, list[tuple[Ref, ...]]], asked: Sequence[Ref]
    ) -> dict[int, list[_Clause]]:
        """Each atom's clauses. A choice that only one body makes is drawn by its clause, and no variable."""
        variables = self._graph.variables
        uses: dict[Variable, list[tuple[int, int, Ref]]] = defaultdict(list)
        for atom, own in bodies.items():
            for number, body in enumerate(own):
                for ref in body:
                    if abs(ref) in variables:
                        uses[variables[abs(ref)]].append((atom, number, ref))
        for ref in asked:
            uses.pop(variables.get(abs(ref), -1), None)
        drawn: dict[tuple[int, int], _Clause] = {}
        for variable, places in uses.items():
            heads = {self._leaves[variable].get(ref): atom for atom, _, ref in places}
            if None in heads or len(heads) < len(places) or any(place[:2] in drawn for place in places):
                continue
            rests = {tuple(r for r in bodies[atom][number] if r != ref) for atom, number, ref in places}
            if len(rests) == 1:
                outcomes = [
                    (weight, heads.get(index)) for index, weight in enumerate(self._weights[variable])
                ]
                drawn.update(dict.fromkeys((place[:2] for place in places), _Clause(rests.pop(), outcomes)))
        return {
            atom: [
                drawn.get((atom, number)) or _Clause(body, [(ONE, atom)]) for number, body in enumerate(own)
            ]
            for atom, own in bodies.items()
        }

    def _add_atoms(self, clauses: dict[int, list[_Clause]]) -> None:
        """Causes first, and the heads of an annotated disjunction together."""

        needed = {
            atom: [abs(ref) for clause in own for ref in clause.body if abs(ref) in clauses]
            for atom, own in clauses.items()
        }

        def tied(atom: int) -> list[int]:
            return [*needed[atom], *(head for each in clauses[atom] for _, head in each.outcomes if head)]

        for atoms in components(clauses, tied):
            own = list({id(clause): clause for atom in atoms for clause in clauses[atom]}.values())
            members = set(atoms)
            inner = {atom: [other for other in needed[atom] if other in members] for atom in atoms}
            if any(inner.values()) or not self._add_conditional(atoms, own):
                self._add_rules(components(atoms, inner.__getitem__), own)

    def _add_conditional(self, atoms: list[int], clauses: list[_Clause]) -> bool:
        """Make the atoms one variable, unless two clauses can apply at once or the table is too large."""
        cases = [(body, c.outcomes) for c in clauses if (body := self._condition(c.body)) is not None]
        parents = {variable: self.domains[variable] for body, _ in cases for variable in body}
        if math.prod(map(len, parents.values())) > max(_SMALL_TABLE, _ROWS_PER_CLAUSE * len(cases)):
            return False
        table: dict[tuple[int, ...], list[tuple[int, int | None]]] = {}
        for body, outcomes in cases:
            covered = dict.fromkeys(product(*(parents | body).values()), outcomes)
            if not table.keys().isdisjoint(covered):
                return False
            table.update(covered)
        values = {atom: value for value, atom in enumerate(atoms, HOLDS)}
        rows = [
            (*causes, values[head] if head else 0, weight)
            for causes in product(*parents.values())
            for weight, head in table.get(causes) or [(ONE, None)]
        ]
        self._add_table(tuple(parents), values, rows)
        return True

    def _add_table(
        self, parents: tuple[int, ...], values: dict[int, int], rows: list[tuple[int, ...]]
    ) -> None:
        variable = self._add_variable(values, {row[-2] for row in rows})
        domain = self.domains[variable]
        rows = [row for row in rows if row[-2] in domain]
        if len(domain) > 1:
            self.factors.append(Conditional((*parents, variable), rows))
        else:
            self.factors.append(Conditional(parents, [(*row[:-2], row[-1]) for row in rows]))

    def _add_rules(self, cycles: Iterable[list[int]], clauses: list[_Clause]) -> None:
        cycle_of = {atom: number for number, cycle in enumerate(cycles) for atom in cycle}
        variables = {atom: self._add_variable({atom: HOLDS}, {0, HOLDS}) for atom in cycle_of}
        for refs, outcomes in clauses:
            if (body := self._condition(refs)) is None:
                continue
            derived = [(index, weight, atom) for index, (weight, atom) in enumerate(outcomes) if atom]
            fails = tuple(weight for weight, atom in outcomes if not atom)
            if len(derived) > 1:  # the rules share the draw, so it is a variable after all
                self._add_table((), {}, [(index, weight) for index, (weight, _) in enumerate(outcomes)])
            for index, fires, atom in derived:
                inner = [variables[ref] for ref in refs if cycle_of.get(ref) == cycle_of[atom]]
                if len(derived) > 1:
                    picked = body | {len(self.domains) - 1: frozenset([index])}
                    self._add_rule(variables[atom], picked, inner, ONE, ())
                else:
                    self._add_rule(variables[atom], body, inner, fires, fails)
        for variable in variables.values():
            if not self.rule_counts[variable]:
                self.factors.append(Conditional((variable,), [(0, ONE)] * (0 in self.domains[variable])))

    def _add_rule(
        self, head: int, body: Condition, inner: list[int], fires: int, fails: tuple[int, ...]
    ) -> None:
        if head in inner:
            return
        if HOLDS not in self.domains[head]:
            self.factors.append(Rule(None, body, None, fires, fails))
            return
        if len(inner) > 1:
            raise NonlinearRecursionError
        through = inner[0] if inner else None
        if through is not None:
            self.recursive.update((head, through))
            body = body | {through: frozenset([HOLDS])}
        self.factors.append(Rule(head, body, through, fires, fails))
        self.rule_counts[head] += 1

    def _add_variable(self, values: Mapping[int, int], possible: Iterable[int]) -> int:
        domain = frozenset(possible)
        for node, value in values.items():
            self._places[node] = len(self.domains), value
            if node in self._observed:
                domain &= {value}
            if -node in self._observed:
                domain -= {value}
        self.domains.append(domain)
        return len(self.domains) - 1

    def _literal(self, ref: Ref) -> tuple[int, frozenset[int]]:
        if abs(ref) not in self._places:
            choice = self._graph.variables[abs(ref)]
            self._add_table((), self._leaves[choice], list(enumerate(self._weights[choice])))
        variable, value = self._places[abs(ref)]
        return variable, self.domains[variable] & {value} if ref > 0 else self.domains[variable] - {value}

    def _condition(self, body: Iterable[Ref]) -> Condition | None:
        """What the body asks beyond the evidence, or None if it cannot hold."""
        asked: Condition = {}
        for variable, values in map(self._literal, body):
            asked[variable] = asked.get(variable, values) & values
        if not all(asked.values()):
            return None
        return {variable: values for variable, values in asked.items() if values != self.domains[variable]}


def _bodies(graph: Graph, asked: Sequence[Ref]) -> dict[int, list[tuple[Ref, ...]]]:
    """The atoms that `asked` depends on, each with the bodies of its rules."""
    nodes = graph.formula.nodes
    uses = Counter(chain(map(abs, asked), *graph.children.values()))
    bodies: dict[int, list[tuple[Ref, ...]]] = {}
    pending = list(map(abs, asked))
    while pending:
        if (atom := pending.pop()) in bodies or not isinstance(gate := nodes[atom], And | Or):
            continue
        bodies[atom] = []
        proofs = list(gate.children) if isinstance(gate, Or) else [atom]
        while proofs:
            ref = proofs.pop()
            inner = nodes[ref] if ref > 0 and (uses[ref] == 1 or isinstance(nodes[atom], And)) else None
            if isinstance(inner, Or):
                proofs += inner.children
                continue
            body = tuple(dict.fromkeys(inner.children)) if isinstance(inner, And) else (ref,)
            pending += map(abs, body)
            if len(body) > _LONGEST_BODY:  # "none of them fails" takes them one at a time
                cycle, failure = graph.cycles.get(atom, 0), len(nodes) + len(bodies)
                bodies[failure] = [(-each,) for each in body if graph.cycles.get(each) != cycle]
                body = (-failure, *(each for each in body if graph.cycles.get(each) == cycle))
            bodies[atom].append(body)
    return bodies
