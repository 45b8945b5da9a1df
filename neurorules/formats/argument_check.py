from neurorules.formats.problog.checking import check_graph, query_with_problog  # noqa: F401
