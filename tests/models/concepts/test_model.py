import json
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
import torch

import neurorules as nr
from neurorules.errors import DataError, NeurorulesWarning, ProgramError, SettingError
from tests.cli.running import run_json


def test_predictions_are_those_of_the_printed_program_on_its_networks(model, inputs):
    layer = nr.nn.ProgramLayer(nr.parse(str(model.program)), "action(x, Y)", networks=model.networks)
    expected = layer(x=torch.tensor(inputs)).exp().detach()
    np.testing.assert_allclose(model.predict_proba(inputs), expected, atol=1e-5)
    assert len(set(model.predict(inputs))) > 1


def test_a_corrected_concept_changes_the_answer_as_the_rules_say(model, inputs):
    for red, near, classes, sure in [
        (0, 1, {"go"}, True),
        (1, 1, {"stop"}, True),
        (1, 0, {"slow", "stop"}, False),
    ]:
        found = model.decide(inputs, interventions={"red": red, "near": near})
        assert set(found.predictions) <= classes
        assert set(found.sure) == {sure}


def test_nan_leaves_a_concept_as_the_network_reads_it(model, inputs):
    some = np.where(np.arange(24) < 12, 0, np.nan)
    corrected = model.predict_proba(inputs, interventions={"Red": some})
    assert corrected[:12].tolist() == [[1, 0, 0]] * 12
    np.testing.assert_array_equal(corrected[12:], model.predict_proba(inputs)[12:])


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["problog", "deepproblog"])
def test_the_real_engine_agrees_on_the_export(model, inputs, engine):
    pytest.importorskip(engine)
    check = nr.check_export(model, inputs, to=engine)
    assert (check.checked, check.max_difference < 1e-9) == (24, True)


@pytest.mark.slow
def test_a_saved_model_predicts_identically_in_a_new_process(model, inputs, tmp_path):
    model.save(tmp_path / "m.nrm")
    np.savez(tmp_path / "x.npz", inputs=inputs)
    command = [
        sys.executable,
        "-m",
        "neurorules",
        "predict",
        tmp_path / "m.nrm",
        tmp_path / "x.npz",
        "--json",
    ]
    found = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert found.items() >= model.decide(inputs).as_dict().items()


def test_your_own_encoder_is_passed_again_and_gets_its_weights(model, inputs, tmp_path):
    model.network.encoder = torch.nn.Linear(2, 128)
    model.save(path := tmp_path / "m.nrm")
    loaded = nr.load_model(path, encoder=torch.nn.Linear(2, 128))
    np.testing.assert_array_equal(loaded.predict_proba(inputs), model.predict_proba(inputs))
    assert nr.verify(path, never="action(X, go), red(X)").holds
    with pytest.raises(SettingError, match="encoder of your own"):
        nr.load_model(path)
    with pytest.raises(SettingError, match="not the one"):
        nr.load_model(path, encoder=torch.nn.Linear(3, 128))


@pytest.mark.parametrize(
    "change", [{"concepts": 3}, {"embedding_size": 10**9}, {"classes": ["go"]}, {"tnorm": 1}]
)
def test_a_damaged_manifest_is_refused(model, tmp_path, change):
    model.save(tmp_path / "m.nrm")
    with zipfile.ZipFile(tmp_path / "m.nrm") as old, zipfile.ZipFile(tmp_path / "bad.nrm", "w") as new:
        manifest = json.loads(old.read("manifest.json"))
        manifest["network"] |= change
        for name in old.namelist():
            new.writestr(name, json.dumps(manifest) if name == "manifest.json" else old.read(name))
    with pytest.raises(DataError, match="damaged"):
        nr.load_model(tmp_path / "bad.nrm")


def test_an_explanation_names_the_rule_and_a_correction_that_works(model, inputs):
    for row in range(1, 7):
        found, example = nr.explain(model, inputs, row=row), inputs[row - 1 : row]
        assert found.prediction == model.predict(example)[0] != found.change.prediction
        assert model.predict(example, interventions=found.change.cells)[0] == found.change.prediction
        assert found.sure == ("reasoned" not in " ".join(found.rules)) or len(found.rules) > 1
    assert nr.explain(model, inputs, row=1, fixed=["red", "NEAR", "wet"]).change is None


def test_a_model_is_compared_with_rules_for_every_answer_of_its_reasoner(model):
    plain = nr.parse(r"action(stop) :- red. action(go) :- \+ red.")
    (case,) = nr.compare(model, plain).counterexamples
    assert (case.first, case.second) == ("slow", "stop")
    model.program = nr.parse(
        r"action(X, stop) :- red(X). action(X, go) :- \+ action(X, stop). action(_, slow) :- fail."
    )
    assert nr.compare(model, plain).equivalent
    assert nr.compare(plain, model.program).equivalent


def test_a_table_of_numbers_is_read_by_name_with_its_labels(model, inputs, tmp_path):
    model.input_names = ["u", "v"]
    model._networks.form = model._networks.form_of(torch.tensor(inputs))
    model.save(tmp_path / "m.nrm")
    table = pd.DataFrame({"action": [None, *["go"] * 23], "v": inputs[:, 1], "u": inputs[:, 0]})
    table.to_csv(tmp_path / "t.csv", index=False)
    assert (
        run_json("predict", tmp_path / "m.nrm", tmp_path / "t.csv")["predictions"]
        == model.predict(inputs).tolist()
    )
    assert nr.make_report(model, tmp_path / "t.csv").as_dict()["accuracy"] == np.mean(
        model.predict(inputs[1:]) == "go"
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("action(X, fly) :- red(X).", "fly is not a class"),
        ("action(X, go) :- redd(X).", "did you mean red"),
        ("red(X) :- wet(X). action(X, go) :- red(X).", "only its network defines"),
        ("nn(other, [X], Y, [go, stop])::action(X, Y).", "no network other"),
        ("y(X, go) :- red(X).", "no rule concludes action/2"),
    ],
)
def test_an_edit_that_the_networks_cannot_run_is_refused_and_changes_nothing(model, text, message):
    before = model.program
    with pytest.raises(ProgramError, match=message):
        model.program = nr.parse(text)
    assert model.program == before


def test_an_edit_that_leaves_gaps_draws_a_warning_unless_one_class_can_take_them(model, inputs):
    with pytest.warns(NeurorulesWarning, match="give no class"):
        model.program = nr.parse("action(X, stop) :- red(X).")
    model.program = nr.parse(r"action(X, stop) :- red(X). action(X, slow) :- \+ red(X), wet(X).")
    assert set(model.predict(inputs, interventions={"red": 0, "wet": 0})) == {"go"}


def test_no_examples_give_no_predictions(model):
    assert model.predict_proba(np.empty((0, 2))).shape == (0, 3)
    assert nr.predict(model, np.empty((0, 2))).predictions == []
