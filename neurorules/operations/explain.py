from neurorules.operations.predict import explain  # noqa: F401
