"""A rule program's plan, step by step, as SQL."""

from __future__ import annotations

from collections import Counter

from sqlglot import exp

from neurorules.formats.sql.conditions import Conditions, for_any_cell
from neurorules.formats.sql.query import Query, Sql, SqlSettings, fill, literal
from neurorules.tabular.probability import Constant, Guard, Mixture, Operand, Product, Step
from neurorules.tabular.rules import TableProgram


def rules_to_sql(model: TableProgram, settings: SqlSettings) -> str:
    model, query = for_any_cell(model, model.program), Query(settings)
    conditions, plan = Conditions(query, model), model.plan
    uses = Counter(map(abs, [*plan.outputs, *(each for step in plan.steps for each in _operands(step))]))
    values: list[Sql] = []

    def value(operand: Operand) -> Sql:
        return values[operand - 1] if operand > 0 else fill("1 - :p", p=values[-operand - 1])

    for number, step in enumerate(plan.steps, 1):
        match step:
            case Guard(index):
                values.append(conditions.flag(plan.guards[index], "holds"))
                continue
            case Constant(probability):
                values.append(literal(float(probability)))
                continue
            case Product(factors):
                result = query.joined(exp.Mul, list(map(value, factors)), "chance")
            case Mixture(weight, then, otherwise):
                template = ":weight * :yes + (1 - :weight) * :no"
                result = fill(template, weight=value(weight), yes=value(then), no=value(otherwise))
        values.append(query.named(result, "chance") if uses[number] > 1 else query.shallow(result, "chance"))
    outputs = zip(model.target.values, map(value, plan.outputs), strict=True)
    return conditions.select([query.named(fill("CAST(:p AS DOUBLE)", p=p), f"p {c}") for c, p in outputs])


def _operands(step: Step) -> tuple[Operand, ...]:
    match step:
        case Product(factors):
            return factors
        case Mixture(weight, then, otherwise):
            return weight, weight, then, otherwise
    return ()
