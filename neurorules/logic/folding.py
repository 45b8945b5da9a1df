from neurorules.logic.formula import fold, reachable  # noqa: F401
