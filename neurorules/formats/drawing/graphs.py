"""An argument graph as DOT or as SVG, with solid attacks and dashed supports."""

from __future__ import annotations

import unicodedata
from html import escape
from itertools import pairwise

from neurorules.argumentation.graph import ArgumentGraph
from neurorules.argumentation.parts import Argument, Edge, class_atoms
from neurorules.formats.drawing.layout import Box, GraphLayout, Line
from neurorules.language.syntax import Term

_MARGIN = 16
_LEGEND_HEIGHT = 30
_ARROW = 9
_NAME_SIZE, _DETAIL_SIZE = 13, 11
# Colour only repeats what the line and the label's sign say. Colour-blind readers can tell these two apart.
_ATTACK_COLOUR = "#b34700"
_SUPPORT_COLOUR = "#0060a0"
_INK = "#222222"
_LEGEND = "solid, \N{MINUS SIGN}: attack     dashed, +: support     \N{MULTIPLICATION SIGN}: joint edge"


def to_dot(graph: ArgumentGraph) -> str:
    outputs = _output_names(graph)
    lines = [
        f'graph [rankdir=LR, fontname="Helvetica", fontsize=11, label={_quoted(_LEGEND)}];',
        'node [shape=box, fontname="Helvetica", fontsize=12];',
        'edge [fontname="Helvetica", fontsize=11];',
    ]
    for place, argument in enumerate(graph.arguments):
        corners = "" if argument.is_input else ", style=rounded"
        border = ", penwidth=2.5" if argument.name in outputs else ""
        lines.append(f"a{place} [label={_quoted(*_caption(argument))}{corners}{border}];")
    for place, (edge, width) in enumerate(zip(graph.edges, _line_widths(graph), strict=True)):
        line = "dashed" if edge.weight > 0 else "solid"
        style = f'style={line}, color="{_edge_colour(edge)}", penwidth={width}'
        label, target = f"label={_quoted(_edge_label(edge))}", f"a{graph.index[edge.target]}"
        if len(edge.sources) == 1:
            lines.append(f"a{graph.index[edge.sources[0]]} -> {target} [{style}, {label}];")
            continue
        lines.append(f"j{place} [shape=point, width=0.1];")
        lines += [f"a{graph.index[name]} -> j{place} [{style}, arrowhead=none];" for name in edge.sources]
        lines.append(f"j{place} -> {target} [{style}, {label}];")
    if outputs:
        places = sorted(graph.index[name] for name in outputs)
        lines.append(f"{{ rank=same; {' '.join(f'a{place};' for place in places)} }}")
    return "digraph arguments {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def _quoted(*lines: str) -> str:
    """Graphviz expands backslashes and HTML entities in a label."""
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return '"' + "\\n".join(line.translate(escapes) for line in lines) + '"'


def to_svg(graph: ArgumentGraph) -> str:
    argument_sizes = [
        (max(_text_width(name, _NAME_SIZE), _text_width(detail, _DETAIL_SIZE)) + 20, 40.0)
        for name, detail in map(_caption, graph.arguments)
    ]
    label_sizes = [(_text_width(_edge_label(edge), _DETAIL_SIZE) + 12, 20.0) for edge in graph.edges]
    widths, outputs = _line_widths(graph), _output_names(graph)
    layout = GraphLayout(graph, outputs, argument_sizes, label_sizes)
    parts = [_line(line, graph.edges[line.edge], widths[line.edge]) for line in layout.lines]
    parts += [_label(box, edge) for box, edge in zip(layout.labels, graph.edges, strict=True)]
    parts += [
        _argument(box, argument, output=argument.name in outputs)
        for box, argument in zip(layout.arguments, graph.arguments, strict=True)
    ]
    width = round(max(layout.width, _text_width(_LEGEND, _DETAIL_SIZE)) + 2 * _MARGIN)
    height = round(layout.height + _LEGEND_HEIGHT + 2 * _MARGIN)
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="{-_MARGIN} {-_MARGIN} {width} {height}" role="img" '
            f'font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" text-anchor="middle" fill="{_INK}">',
            f"<title>Argument graph: {len(graph.arguments)} arguments, {graph.edge_count} edges</title>",
            f'<rect x="{-_MARGIN}" y="{-_MARGIN}" width="{width}" height="{height}" fill="white"/>',
            *parts,
            f'<text y="{layout.height + _LEGEND_HEIGHT:.1f}" font-size="{_DETAIL_SIZE}" text-anchor="start" '
            f'xml:space="preserve">{_LEGEND}</text>',
            "</svg>\n",
        ]
    )


def _text_width(text: str, size: int) -> float:
    """The font is monospaced, so the width is known without measuring."""
    return 0.61 * size * sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)


def _text(x: float, y: float, size: int, text: str, attributes: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" font-size="{size}"{attributes}>{escape(text, quote=False)}</text>'


def _frame(box: Box, radius: int, attributes: str) -> str:
    return (
        f'<rect x="{box.x - box.width / 2:.1f}" y="{box.y - box.height / 2:.1f}" width="{box.width:.1f}" '
        f'height="{box.height:.1f}" rx="{radius}" {attributes}/>'
    )


def _argument(box: Box, argument: Argument, *, output: bool) -> str:
    name, detail = _caption(argument)
    fill = "#f3f3f3" if argument.is_input else "white"
    paint = f'fill="{fill}" stroke="{_INK}" stroke-width="{2.5 if output else 1}"'
    return (
        _frame(box, 0 if argument.is_input else 12, paint)
        + _text(box.x, box.y - 3, _NAME_SIZE, name, ' font-weight="bold"')
        + _text(box.x, box.y + 12, _DETAIL_SIZE, detail, ' fill="#505050"')
    )


def _label(box: Box, edge: Edge) -> str:
    frame = _frame(box, 10, f'fill="white" stroke="{_edge_colour(edge)}"') if len(edge.sources) > 1 else ""
    return frame + _text(box.x, box.y + 4, _DETAIL_SIZE, _edge_label(edge))


def _line(line: Line, edge: Edge, width: float) -> str:
    rightwards = line.boxes[-1].column > line.boxes[0].column
    back = -_ARROW if rightwards else _ARROW
    steps = []
    for start, end in pairwise(line.boxes):
        (x0, y0), (x1, y1) = start.port(line, right=rightwards), end.port(line, right=not rightwards)
        stop = x1 + back if line.arrow and end is line.boxes[-1] else x1
        middle = (x0 + stop) / 2
        steps.append(f"{x0:.1f},{y0:.1f} C{middle:.1f},{y0:.1f} {middle:.1f},{y1:.1f} {stop:.1f},{y1:.1f}")
    dashes = ' stroke-dasharray="7 4"' if edge.weight > 0 else ""
    colour = _edge_colour(edge)
    path = f'<path d="M{" L".join(steps)}" fill="none" stroke="{colour}" stroke-width="{width}"{dashes}/>'
    arrow = f'<path d="M{x1:.1f},{y1:.1f} l{back},-4.5 v9 z" fill="{colour}"/>'
    return path + arrow if line.arrow else path


def _caption(argument: Argument) -> tuple[str, str]:
    """An argument's name, and under it what it reads or its base score."""
    base = "" if not isinstance(argument.base, float | int) else f"base score {argument.base:.12g}"
    if not argument.is_input:
        return str(argument.name), base
    return str(argument.name), argument.definition + (f"; {base}" if base and argument.base != 1 else "")


def _edge_label(edge: Edge) -> str:
    joint = "\N{MULTIPLICATION SIGN} " if len(edge.sources) > 1 else ""
    sign = "+" if edge.weight > 0 else "\N{MINUS SIGN}"
    return f"{joint}{sign}{abs(edge.weight):.4g}"


def _edge_colour(edge: Edge) -> str:
    return _SUPPORT_COLOUR if edge.weight > 0 else _ATTACK_COLOUR


def _line_widths(graph: ArgumentGraph) -> list[float]:
    """From 1 to 3, by weight."""
    heaviest = max((abs(edge.weight) for edge in graph.edges), default=1)
    return [round(1 + 2 * abs(edge.weight) / heaviest, 2) for edge in graph.edges]


def _output_names(graph: ArgumentGraph) -> set[Term]:
    target = graph.vocabulary.target if graph.vocabulary else None
    return {atom for atom in class_atoms(target) if atom in graph.index and atom} if target else set()
