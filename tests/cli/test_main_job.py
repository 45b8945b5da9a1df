"""Learn, predict, export and compare, as a newcomer would."""

import csv
import itertools

import pytest

from tests.cli.running import run, run_json


@pytest.mark.slow
def test_the_demo_recovers_tic_tac_toe_and_problog_agrees(tmp_path):
    result = run_json("demo", "-o", tmp_path)
    assert (result["rules"], result["accuracy"], result["equivalent"]) == (8, 1, True)
    assert (result["checked"], result["passed"]) == (958, True)


@pytest.mark.slow
def test_awkward_names_and_values_survive_the_whole_trip(folder):
    header = ["length", "true", "query", "Capital Gain", "capital-gain", "it's", "Größe", "is"]
    cells = [["it's", "a\\"], ["not", "50%"], ["café", "Café au lait"], [0, 1], ["x.", "[]"], [0, 1], [0, 1]]
    rows = [
        [*row, ">50K" if sum(map(list.index, cells, row)) == 7 else "<=50K"]
        for row in itertools.product(*cells)
    ]
    with open("odd.csv", "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows * 8, *rows[-1:] * 100])
    assert (
        run_json("learn", "odd.csv", "--target", "is", "--method", "search", "-o", "odd.nr")["literals"] == 7
    )
    assert run_json("predict", "odd.nr", "odd.csv")["predictions"][:128] == [row[-1] for row in rows]
    assert run_json("export", "odd.nr", "--check", "odd.csv")["max_difference"] < 1e-9
    run("check", "odd.nr")
    run("fmt", "--check", "odd.nr")
