from neurorules.logic.weights import outcome_count, remainder  # noqa: F401
