from neurorules.models.loading import as_model
from neurorules.operations.export import checked_export


def export_model(model, to):
    return as_model(model).export(to)


def check_export(model, data, to):
    return checked_export(model, data, to)[1]
