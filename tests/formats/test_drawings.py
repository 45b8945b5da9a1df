import shutil
import subprocess
from itertools import combinations
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings

from neurorules import parse
from neurorules.formats.drawing import to_dot, to_svg
from tests.argumentation.graphs import DIAMOND, FUZZY_LOAN, graphs

HOSTILE = parse(
    r"""argument('<script>&lt;"\\N', 0.5). argument(b, 0.5). attacks('<script>&lt;"\\N', b, 1)."""
)


def elements(svg, tag):
    return list(ElementTree.fromstring(svg).iter(f"{{http://www.w3.org/2000/svg}}{tag}"))


def test_in_dot_attacks_are_solid_and_supports_dashed():
    edges = {
        line.split(" [")[0].strip(): line for line in to_dot(parse(DIAMOND)).splitlines() if "->" in line
    }
    assert {edge: "dashed" in line for edge, line in edges.items()} == {
        "a0 -> a2": True,
        "a1 -> a2": False,
        "a2 -> a3": False,
        "a0 -> a3": True,
    }


@settings(max_examples=40)
@given(graphs(cyclic=True))
def test_in_svg_each_line_of_a_support_is_dashed_and_each_of_an_attack_solid(graph):
    lines = [path for path in elements(to_svg(graph), "path") if path.get("fill") == "none"]
    expected = [edge.weight > 0 for edge in graph.edges for _ in range(len(edge.sources) + 1)]
    assert ["stroke-dasharray" in line.attrib for line in lines] == expected


@settings(max_examples=40)
@given(graphs(cyclic=True))
def test_boxes_lie_on_the_page_and_never_overlap(graph):
    page, *boxes = (
        [float(r.get(k)) for k in ("x", "y", "width", "height")] for r in elements(to_svg(graph), "rect")
    )
    assert len(boxes) >= len(graph.arguments)
    for axis in (0, 1):
        assert all(
            page[axis] <= b[axis] and b[axis] + b[axis + 2] <= page[axis] + page[axis + 2] for b in boxes
        )
    for a, b in combinations(boxes, 2):
        assert any(a[i] + a[i + 2] <= b[i] or b[i] + b[i + 2] <= a[i] for i in (0, 1))


def test_the_picture_shows_what_inputs_read_and_signed_weights():
    texts = {text.text for text in elements(to_svg(parse(FUZZY_LOAN)), "text")}
    assert {"rising(age, 20, 40)", "job('no job')", "base score 0.3", "−3", "× +4"} <= texts


def test_names_stay_text_in_svg():
    assert str(HOSTILE.arguments[0].name) in {text.text for text in elements(to_svg(HOSTILE), "text")}


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")
@pytest.mark.parametrize("graph", [HOSTILE, parse(FUZZY_LOAN)])
def test_graphviz_draws_every_name_as_it_is_written(graph):
    drawn = subprocess.run(["dot", "-Tsvg"], input=to_dot(graph).encode(), capture_output=True, check=True)
    assert {str(name) for name in graph.index} <= {text.text for text in elements(drawn.stdout, "text")}
