from neurorules.logic.graph import Graph, Variable  # noqa: F401
