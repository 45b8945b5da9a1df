"""A model in another tool's format, and that tool's verdict on it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from neurorules.errors import DataError, SettingError
from neurorules.models.loading import as_model
from neurorules.models.protocol import ENGINES

if TYPE_CHECKING:
    from neurorules.formats.problog.checking import ExportCheck
    from neurorules.formats.sql.query import SqlSettings

FORMATS = {
    "problog": (".pl", ".nr"),
    "deepproblog": (".pl", ".nr"),
    "sql": (".sql",),
    "bag": (".bag",),
    "dot": (".dot", ".gv"),
    "svg": (".svg",),
}
"""Each format, with the endings of its files."""


def to_problog(model: Any) -> str:
    """A ProbLog program that gives the model's answers. Append a row's facts and a query, and it runs."""
    return as_model(model).export("problog")


def to_deepproblog(program: Any) -> str:
    """A program that DeepProbLog runs to the same answers, with the same networks."""
    return as_model(program).export("deepproblog")


def to_sql(
    model: Any, table: str = "data", *, dialect: str = "sqlite", keep: str | Sequence[str] = ()
) -> str:
    """One `SELECT` over `table` that gives each row's `prediction`, and `P(class)` for each class.

    `dialect` is one of sqlglot's. `keep` names columns, such as a key, that the result repeats.
    """
    return exported(
        model, "sql", table=table, dialect=dialect, keep=(keep,) if isinstance(keep, str) else keep
    )


def to_bag(graph: Any) -> str:
    """An argument graph that reads no table, in the `.bag` format."""
    return as_model(graph).export("bag")


def to_dot(graph: Any) -> str:
    """An argument graph for Graphviz."""
    return as_model(graph).export("dot")


def to_svg(graph: Any) -> str:
    """A drawing of an argument graph."""
    return as_model(graph).export("svg")


def check_export(model: Any, data: Any = None, *, to: str = "problog") -> ExportCheck:
    """Run real ProbLog, DeepProbLog or SQLite on the export, and compare its probabilities with ours.

    It runs on each example of `data`, or with no data on the model's own queries.
    """
    return checked_export(model, data, to)[1]


def exported(model: Any, to: str, **sql: Any) -> str:
    """`sql` holds the settings of that format."""
    return as_model(model).to_sql(_sql_settings(sql)) if to == "sql" else as_model(model).export(to)


def checked_export(
    model: Any, data: Any, to: str, target: str | None = None, **sql: Any
) -> tuple[str, ExportCheck]:
    model = as_model(model)
    if to not in (*ENGINES, "sql"):
        raise SettingError(f"only an export to problog, deepproblog or sql can be checked, not one to {to}")
    if data is None and to == "sql":
        raise SettingError("a query is checked on rows: give a table, as in --check data.csv")
    if data is None:
        return model.export(to), model.check_export(to)
    if not len(bound := model.bind(data, target=target)):
        raise DataError(f"{bound.name}: there is no {bound.unit} to check the export on")
    return bound.check_sql(_sql_settings(sql)) if to == "sql" else bound.check_export(to)


def _sql_settings(given: dict[str, Any]) -> SqlSettings:
    from neurorules.formats.sql.query import SqlSettings  # sqlglot is slow to load

    return SqlSettings(**given)
