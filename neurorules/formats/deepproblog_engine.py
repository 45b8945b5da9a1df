from neurorules.formats.problog.engines import deepproblog_probabilities, run_deepproblog_cases  # noqa: F401
