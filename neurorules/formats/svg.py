from neurorules.formats.drawing import to_svg  # noqa: F401
