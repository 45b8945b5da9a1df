from neurorules.models.data import to_table, vocabulary_with  # noqa: F401
from neurorules.models.loading import as_model


def bind(model, vocabulary):
    return as_model(model).over(vocabulary)


def bind_to_table(model, table, target=None):
    return as_model(model).bind(table, target=target).guarded()
