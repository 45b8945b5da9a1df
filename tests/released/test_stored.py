"""Models that a release wrote still open, whole. They stand for users' files: never write them again."""

import numpy as np
import pandas as pd
import pytest

import neurorules as nr
from tests.released.observed import STORED


@pytest.mark.parametrize("name", ["rules", "graph"])
def test_a_stored_model_gives_the_probabilities_that_problog_gave(name):
    result = nr.predict(nr.load(STORED / f"{name}.nr"), STORED / f"{name}.csv")
    expected = pd.read_csv(STORED / f"{name}.csv")[[f"P({value})" for value in result.classes]].to_numpy()
    assert result.probabilities == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("name", ["rules.nr", "graph.nr", "learned.nr"])
def test_a_stored_model_is_saved_again_with_nothing_lost(name, tmp_path):
    model = nr.load(STORED / name)
    nr.save(model, tmp_path / name)
    assert nr.load(tmp_path / name) == model


def test_a_stored_symbol_model_keeps_its_network_and_both_programs():
    model, data = nr.SymbolModel.load(STORED / "symbols.nrm"), np.load(STORED / "symbols.npz")

    assert (model.symbols, model.classes, len(model.table.clauses)) == ((0, 1, 2), (0, 1, 2, 3, 4), 10)
    assert nr.load(STORED / "symbols.nrm") == model.program
    assert model.predict(data["inputs"]).tolist() == data["labels"].tolist()
