import subprocess
import sys

import pandas as pd
import pytest

import neurorules as nr
from tests.cli.running import run, run_json
from tests.report.pages import GRAPH, HOSTILE, RULES, TABLE, Page, hostile_models


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rules.nr").write_text(RULES)
    (tmp_path / "graph.nr").write_text(GRAPH)
    pd.DataFrame(TABLE).to_csv("data.csv", index=False)
    return tmp_path


def test_the_command_writes_the_page_and_prints_its_figures(files):
    assert (
        run_json("report", "rules.nr", "data.csv", "-o", "out.html", "--known", "rules.nr").items()
        >= {
            "kind": "rules",
            "rows": 10,
            "rules": 2,
            "literals": 2,
            "accuracy": 0.8,
            "mistakes": 2,
            "equivalent": True,
            "output": "out.html",
        }.items()
    )
    same = nr.make_report(files / "rules.nr", files / "data.csv", known=files / "rules.nr")
    assert (files / "out.html").read_text("utf-8") == same.html
    assert str(files) not in same.html


def test_a_difference_from_the_known_program_is_no_failure(files):
    printed = run("report", "graph.nr", "data.csv", "-o", "out.html", "--known", "rules.nr").stdout
    assert printed.splitlines() == [
        "2 edges, 4 arguments; 10 rows; accuracy 80%, AUC 0.875; against rules.nr: not equivalent",
        "Wrote out.html.",
    ]


def test_the_flags_for_tables_apply(files):
    text = (files / "data.csv").read_text().replace(",", "|").replace("class", "verdict")
    flags = ("--delimiter", "|", "--target", "verdict", "--json")
    assert '"accuracy": 0.8' in run("report", "rules.nr", "-", "-o", "out.html", *flags, stdin=text).stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("rules.nr data.csv -o data.csv", "also an input"),
        ("rules.nr data.csv -o absent/out.html", "does not exist"),
        ("rules.nr data.csv -o out.html --known absent.nr", "absent.nr"),
        ("rules.nr data.csv -o out.pdf", "goes in a .html file"),
        ("rules.nr data.csv -o out.html --train absent.csv", "absent.csv"),
        ("rules.nr empty.csv -o out.html", "empty.csv"),
        ("rules.nr other.csv -o out.html", "size"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(files, arguments, cause):
    (files / "empty.csv").write_text("odor,size,class\n")
    (files / "other.csv").write_text("odor,class\nfoul,edible\n")
    before = {path: path.read_bytes() for path in files.iterdir()}
    assert cause in run("report", *arguments.split(), status=2).stderr
    assert {path: path.read_bytes() for path in files.iterdir()} == before


def test_something_that_is_no_model_is_refused():
    with pytest.raises(TypeError, match="program_ or graph_"):
        nr.make_report(object(), TABLE)


@pytest.mark.slow
def test_a_report_on_a_text_model_imports_no_torch(files):
    script = """
import sys, neurorules as nr
for model in ("rules.nr", "graph.nr"):
    nr.make_report(model, "data.csv", known="rules.nr").save("out.html")
print(sorted({"torch", "sklearn"} & set(sys.modules)))"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"


def test_names_that_are_markup_stay_text_everywhere():
    program, graph, table = hostile_models()
    pages = [nr.make_report(a, table, known=b).html for a, b in ((program, graph), (graph, program))]
    for html in (*pages, program._repr_html_(), graph._repr_html_()):
        root = Page(html).root
        assert all(each in "".join(root.itertext()) for each in HOSTILE)
        assert [script for script in root.iter("script") if "window.hit" in script.text] == []
        assert (len(list(root.iter("style"))), root.find(".//img")) == (1, None)
