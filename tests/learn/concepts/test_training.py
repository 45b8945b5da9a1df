import numpy as np
import pandas as pd
import pytest
import torch
from torch import nn
from torch.utils.data import StackDataset

import neurorules as nr
from neurorules.errors import DataError, SettingError

TASK = nr.datasets.concept_xor(300)
DATA = {"inputs": TASK.inputs, "concepts": TASK.concepts, "labels": TASK.labels}


@pytest.mark.slow
def test_the_network_passes_the_ceiling_of_its_concepts(dot):
    model, _, test = dot
    assert np.mean(model.predict(test.inputs) == test.labels) > 0.95


@pytest.mark.slow
def test_the_papers_recipe_learns_xor_in_two_stages():
    model = nr.learn_concepts(**DATA, recipe="paper", epochs=15, patience=4)
    assert model.network.reasoner.embedding_size == 128
    assert np.mean(model.predict(TASK.inputs) == TASK.labels) > 0.9


@pytest.mark.slow
def test_names_come_from_data_frames_and_columns_are_matched_by_name():
    inputs = pd.DataFrame(1000 * TASK.inputs, columns=["east", "north"])
    concepts = pd.DataFrame(TASK.concepts, columns=["Far East", "Far North"])
    labels = pd.Series(np.array(["home", "one", "both"])[TASK.concepts.sum(axis=1)], name="Trip")
    model = nr.learn_concepts(inputs, concepts, labels, epochs=25)
    assert np.mean(model.predict(inputs[["north", "east"]]) == labels) > 0.95
    found = model.explain(inputs, labels, concepts=concepts.iloc[:, ::-1])
    assert found.summary().concept_accuracy > 0.95
    assert "trip(both) :- far_east, far_north." in [str(rule.clause) for rule in found.global_rules()]
    with pytest.raises(DataError, match="inputs has no column north"):
        model.predict(inputs[["east"]])


@pytest.mark.slow
def test_a_multi_label_task_has_one_program_for_each_label():
    labels = pd.DataFrame({"both": TASK.concepts.all(axis=1), "either": TASK.concepts.any(axis=1)})
    model = nr.learn_concepts(TASK.inputs, TASK.concepts, labels, epochs=25)
    assert np.mean(model.predict(TASK.inputs) == labels.to_numpy()) > 0.95
    for target, known in (("both", "both :- c0, c1."), ("either", "either :- c0. either :- c1.")):
        assert nr.compare(
            model.explain(TASK.inputs, labels, target=target).program(), nr.parse(known)
        ).equivalent
    with pytest.raises(SettingError, match="which label"):
        model.explain(TASK.inputs)


@pytest.mark.slow
def test_correcting_concepts_corrects_predictions():
    task = nr.datasets.concept_xor(800)
    blurred = task.inputs + np.random.default_rng(0).normal(0, 0.3, task.inputs.shape)
    model = nr.learn_concepts(blurred, task.concepts, task.labels, epochs=25)
    corrections = dict(zip(task.concept_names, task.concepts.T, strict=True))
    assert np.mean(model.predict(blurred) == task.labels) < 0.75
    assert np.mean(model.predict(blurred, interventions=corrections) == task.labels) > 0.9
    assert model.encode(blurred[:3], interventions={"c1": True})[1][:, 1].tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    ("interventions", "message"),
    [
        ({"c2": 1}, "no concept 'c2'"),
        ({"c0": 2}, r"in \[0, 1\]"),
        ({"c0": [1, 0]}, r"shape \(5,\)"),
        ([1], "map"),
    ],
)
@pytest.mark.slow
def test_a_bad_intervention_is_named(xor, interventions, message):
    with pytest.raises((DataError, SettingError), match=message):
        xor[0].predict(TASK.inputs[:5], interventions=interventions)


@pytest.mark.slow
def test_an_empty_batch_is_predicted_and_the_networks_mode_is_kept(xor):
    model = xor[0]
    model.network.train()
    assert model.predict(TASK.inputs[:0]).shape == (0,)
    assert len(model.explain(TASK.inputs[:0])) == 0
    assert model.network.embedding.training
    model.network.eval()


@pytest.mark.slow
def test_any_encoder_reads_any_data_set():
    class Named(nn.Sequential):
        def forward(self, batch):
            return super().forward(torch.stack([batch["a"], batch["b"]], dim=1))

    inputs = StackDataset(a=TASK.inputs[:, 0].astype(float), b=TASK.inputs[:, 1])
    torch.manual_seed(0)
    encoder = Named(nn.BatchNorm1d(2), nn.Linear(2, 32), nn.ReLU())
    model = nr.learn_concepts(
        inputs, TASK.concepts, TASK.labels, encoder=encoder, epochs=20, learning_rate=0.01
    )
    assert np.mean(model.predict(inputs) == TASK.labels) > 0.9


def test_training_stops_early_and_keeps_its_best_epoch():
    noise = np.random.default_rng(0).normal(size=(300, 30))
    arguments = noise, TASK.concepts, TASK.labels
    model = nr.learn_concepts(*arguments, patience=2)
    best = int(np.argmin([epoch.validation for epoch in model.history])) + 1
    assert len(model.history) == best + 2
    assert np.array_equal(
        nr.learn_concepts(*arguments, patience=2, epochs=best).degrees(noise), model.degrees(noise)
    )


def test_one_seed_gives_one_model_and_leaves_the_callers_random_state():
    state = torch.get_rng_state()
    first, again, other = (nr.learn_concepts(**DATA, epochs=1, seed=seed).history for seed in (1, 1, 2))
    assert first == again != other
    assert torch.equal(torch.get_rng_state(), state)


def test_balancing_lifts_a_rare_concept():
    rare = np.random.default_rng(1).uniform(size=(300, 2)) < 0.05
    plain, balanced = (
        nr.learn_concepts(TASK.inputs, rare, TASK.labels, balance_concepts=balance, validation=0, epochs=4)
        for balance in (False, True)
    )
    assert plain.encode(TASK.inputs)[1].mean() < 0.2 < balanced.encode(TASK.inputs)[1].mean()


@pytest.mark.slow
def test_a_reasoner_runs_on_concepts_that_it_never_saw():
    """Every concept's embedding carries the label, as correlated attributes of one image would."""
    torch.manual_seed(0)
    labels, truths = torch.arange(400) % 2, torch.rand(400, 7).round()
    embeddings = torch.stack([labels[:, None].expand(-1, 7), truths], dim=-1).repeat(1, 1, 4) * 2 - 1
    embeddings += 0.1 * torch.randn(400, 7, 8)
    reasoner = nr.learn_reasoner(embeddings[:, :3], truths[:, :3], labels, epochs=30, learning_rate=0.03)
    assert nr.explain_reasoner(reasoner, embeddings[:, 3:], truths[:, 3:], labels).mistakes() == []


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"concepts": TASK.concepts[:-1]}, r"concepts must have shape \(300, columns\), not \(299, 2\)"),
        ({"concepts": 2 * TASK.concepts - 1}, "is -1; write 0 for false"),
        ({"concepts": np.where(TASK.concepts, np.inf, 0)}, r"concepts\[0, 0\] is inf"),
        ({"concepts": [["yes", "no"]] * 300}, "concepts must be one array of numbers"),
        ({"concepts": TASK.concepts[:, :1]}, "at least two concepts"),
        ({"inputs": np.full((300, 2), np.nan)}, r"inputs\[0\] holds NaN"),
        ({"inputs": np.zeros(300)}, r"without an encoder.*shape \(300,\)"),
        ({"inputs": np.zeros((300, 8, 8, 3))}, "channels before"),
        ({"labels": [1] * 300}, "at least two classes"),
        ({"labels": TASK.inputs[:, 0]}, "measurements"),
        ({"labels": [None] * 300}, "neither a number nor text"),
        ({"encoder": nn.Linear(3, 4)}, "the encoder cannot read"),
        ({"encoder": nn.Flatten(0)}, r"shape \(2, features\)"),
        ({"recipe": "best"}, "'joint' or 'paper'"),
        ({"validation": 1}, "validation"),
        ({"epochs": 0}, "epochs"),
        ({"learning_rate": -1}, "learning_rate"),
        ({"device": "abacus"}, "device 'abacus'"),
        ({"seed": -1}, "seed"),
    ],
)
def test_a_bad_argument_is_named(change, message):
    with pytest.raises((DataError, SettingError), match=message):
        nr.learn_concepts(**DATA | change)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
@pytest.mark.parametrize("recipe", ["joint", "paper"])
def test_training_runs_on_a_gpu(recipe):
    model = nr.learn_concepts(**DATA, recipe=recipe, epochs=15, device="cuda")
    assert model.explain(TASK.inputs, TASK.labels).summary().network_accuracy > 0.9
