"""Pictures of argument graphs."""

from neurorules.formats.drawing.graphs import to_dot, to_svg

__all__ = ["to_dot", "to_svg"]
