from neurorules.formats.drawing import to_dot  # noqa: F401
