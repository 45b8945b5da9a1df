from neurorules.argumentation.graph import ArgumentGraph
from neurorules.language.program import Program
from neurorules.models.loading import as_model, load, parse, save  # noqa: F401

Model = Program | ArgumentGraph


def require_model(model: object) -> Model:
    return as_model(model).subject
