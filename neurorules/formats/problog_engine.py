from neurorules.formats.problog.engines import run_problog, run_problog_cases  # noqa: F401
