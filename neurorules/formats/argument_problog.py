from neurorules.formats.problog.arguments import graph_to_problog  # noqa: F401
