"""A model in another tool's format, and that tool's verdict on it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from neurorules.errors import DataError, SettingError
from neurorules.models.loading import as_model
from neurorules.models.protocol import ENGINES

if TYPE_CHECKING:
    from neurorules.formats.problog.checking import ExportCheck

FORMATS = {
    "problog": (".pl", ".nr"),
    "deepproblog": (".pl", ".nr"),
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
    """Run real ProbLog or DeepProbLog on the export, and compare its probabilities with ours.

    It runs on each example of `data`, or with no data on the model's own queries.
    """
    return checked_export(model, data, to)[1]


def checked_export(model: Any, data: Any, to: str, target: str | None = None) -> tuple[str, ExportCheck]:
    model = as_model(model)
    if to not in ENGINES:
        raise SettingError(f"only an export to problog or deepproblog can be checked, not one to {to}")
    if data is None:
        return model.export(to), model.check_export(to)
    if not len(bound := model.bind(data, target=target)):
        raise DataError(f"{bound.name}: there is no {bound.unit} to check the export on")
    return bound.check_export(to)
