from neurorules.formats.problog.checking import ExportCheck, compare_answers, compare_queries, row_facts  # noqa: F401
