from neurorules.cli.query import budget_options  # noqa: F401
