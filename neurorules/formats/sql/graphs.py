"""An acyclic argument graph as SQL, with a column for each strength."""

from __future__ import annotations

import numpy as np
from sqlglot import exp

from neurorules.argumentation.model import GraphModel, stand_in
from neurorules.argumentation.parts import Edge, Semantics
from neurorules.argumentation.solver import LARGEST_EXPONENT, logit
from neurorules.errors import SettingError
from neurorules.formats.sql.conditions import Conditions, for_any_cell
from neurorules.formats.sql.query import Query, Sql, SqlSettings, cases, fill, literal
from neurorules.language.syntax import Term
from neurorules.tabular.column_tests import HEIGHTS, Membership

_CERTAIN = 1e300
_LOGIT = f"CASE WHEN :s <= 0 THEN -{_CERTAIN} WHEN :s >= 1 THEN {_CERTAIN} ELSE LN(:s) - LN(1 - :s) END"
_CLIPPED = "CASE WHEN :x < -:most THEN -:most WHEN :x > :most THEN :most ELSE :x END"
_MOVED = ":b + CASE WHEN :e > 0 THEN 1 - :b ELSE :b END * :e"


def graph_to_sql(model: GraphModel, settings: SqlSettings) -> str:
    if model.graph.layers is None:
        name = model.graph.source.name
        raise SettingError(
            f"{name} has a cycle, and a query cannot iterate: only an acyclic graph exports to SQL"
        )
    model, query = for_any_cell(model, stand_in(model.graph)), Query(settings)
    conditions = Conditions(query, model)
    strengths = _Strengths(model, conditions)
    log_odds = [literal(0.0) if place is None else strengths.log_odds(place) for place in model.outputs]
    top = query.named(query.greatest(log_odds, "top"), "top")
    odds = [query.named(_exp(fill(":own - :top", own=own, top=top)), "odds") for own in log_odds]
    total = query.named(query.joined(exp.Add, odds, "total"), "total")
    shares = (fill(":own / :total", own=own, total=total) for own in odds)
    return conditions.select(
        [query.named(p, f"p {c}") for c, p in zip(model.target.values, shares, strict=True)]
    )


class _Strengths:
    def __init__(self, model: GraphModel, conditions: Conditions) -> None:
        self._graph, self._conditions, self._query = model.graph, conditions, conditions.query
        self._guards = dict(zip(model.guarded, model.guards, strict=True))
        self._strengths: dict[Term, Sql] = {}
        heard = {name for edge in model.graph.edges for name in edge.sources}
        for name in (name for layer in model.graph.layers or () for name in layer if name in heard):
            self._strengths[name] = self._query.named(self._strength(model.graph.index[name]), str(name))

    def log_odds(self, place: int) -> Sql:
        """Under `mlp` they are summed, and not taken from a strength, which has lost digits near 1."""
        argument = self._graph.arguments[place]
        name, edges = argument.name, self._graph.incoming[argument.name]
        if self._graph.semantics is not Semantics.MLP:
            terms = [fill(_LOGIT, s=self._query.named(self._strength(place), str(name)))]
        elif argument.is_input:
            terms = [fill(_LOGIT, s=self._base(place)), *map(self._force, edges)]
        else:
            bias = float(logit(np.array(argument.base, float)).clip(-_CERTAIN, _CERTAIN))
            terms = [literal(bias), *map(self._force, edges)]
        return self._query.named(self._query.joined(exp.Add, terms, "force"), f"{name} log odds")

    def _strength(self, place: int) -> Sql:
        name, query = self._graph.arguments[place].name, self._query
        if not (edges := self._graph.incoming[name]):
            return self._base(place)
        if self._graph.semantics is Semantics.MLP:
            return fill("1 / (1 + :odds)", odds=_exp(fill("-:z", z=self.log_odds(place))))
        if self._graph.semantics is Semantics.DFQUAD:
            attacks, supports = (self._spared(edges, verb) for verb in ("attacks", "supports"))
            return fill(
                _MOVED, b=self._base(place), e=query.named(fill(":a - :s", a=attacks, s=supports), "force")
            )
        net = query.named(query.joined(exp.Add, list(map(self._force, edges)), "force"), "force")
        if self._graph.semantics is Semantics.EULER:
            return fill("1 - (1 - :b * :b) / (1 + :b * :e)", b=self._base(place), e=_exp(net))
        net = query.named(fill(_CLIPPED, x=net, most=1e100), "force")
        return fill(
            _MOVED, b=self._base(place), e=query.named(fill(":e * ABS(:e) / (1 + :e * :e)", e=net), "move")
        )

    def _force(self, edge: Edge, sign: int = 1) -> Sql:
        factors = [literal(float(sign * edge.weight)), *(self._strengths[name] for name in edge.sources)]
        return self._query.joined(exp.Mul, factors, "force")

    def _spared(self, edges: list[Edge], verb: str) -> Sql:
        forces = (self._force(edge, 1 if verb == "supports" else -1) for edge in edges if edge.verb == verb)
        factors = [fill("CASE WHEN :force < 1 THEN 1 - :force ELSE 0 END", force=force) for force in forces]
        return self._query.joined(exp.Mul, factors or [literal(1.0)], "spared")

    def _base(self, place: int) -> Sql:
        argument = self._graph.arguments[place]
        base, name = argument.base, str(argument.name)
        factors = [self._conditions.flag(self._guards[place], name)] if place in self._guards else []
        if isinstance(base, Membership):
            factors.append(self._degree(base))
        elif base != 1 or not factors:
            factors.append(literal(float(base)))
        score = self._query.joined(exp.Mul, factors, name)
        return self._query.named(score, name) if argument.is_input else score

    def _degree(self, fuzzy: Membership) -> Sql:
        """A missing cell meets no branch, and has degree 0."""
        x, heights = self._conditions.cells[fuzzy.column].number, HEIGHTS[fuzzy.shape]
        branches: list[tuple[Sql, Sql | int]] = [(fill(":x <= :a", x=x, a=fuzzy.corners[0]), heights[0])]
        for (left, start), (right, end) in fuzzy.segments:
            slope = "1" if start == end else "(:x - :a) / :width" if end else "(:b - :x) / :width"
            branches.append(
                (fill(":x <= :b", x=x, b=right), fill(slope, x=x, a=left, b=right, width=right - left))
            )
        return cases([*branches, (fill(":x > :b", x=x, b=fuzzy.corners[-1]), heights[-1])], 0)


def _exp(exponent: Sql) -> Sql:
    return fill("EXP(:x)", x=fill(_CLIPPED, x=exponent, most=LARGEST_EXPONENT))
