"""Learning a concept model's program, from Python and from the command line."""

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image

import neurorules as nr
from neurorules.errors import NeurorulesWarning
from neurorules.nn.graph_encoder import split_graphs
from tests.cli.running import run, run_json

pytestmark = pytest.mark.slow

BITS = np.random.default_rng(0).random((400, 3)) < 0.5
INPUTS = (BITS + np.random.default_rng(1).normal(0, 0.1, BITS.shape)).astype(np.float32)
# The third bit is no concept.
CONCEPTS, LABELS = BITS[:, :2], BITS[:, 0] & (BITS[:, 1] | BITS[:, 2])


def sure_classes(model):
    corrections = {"c0": [0, 0, 1, 1], "c1": [0, 1, 0, 1]}
    found = model.decide(INPUTS[:4], interventions=corrections)
    return [label if sure else None for label, sure in zip(found.predictions, found.sure, strict=True)]


@pytest.mark.parametrize("labelled", [400, 40])
def test_sure_rules_decide_where_the_concepts_do_and_the_reasoner_elsewhere(labelled):
    concepts = np.where(np.arange(400)[:, None] < labelled, CONCEPTS, np.nan)
    model = nr.learn_concepts(INPUTS, concepts, LABELS, epochs=8)
    found = model.decide(INPUTS)
    assert sure_classes(model) == [0, 0, None, 1]
    assert np.mean(found.predictions == LABELS) > 0.98
    assert np.mean(found.sure == ~(BITS[:, 0] & ~BITS[:, 1])) > 0.98
    assert model.explain(INPUTS, LABELS).summary().sure_share == found.sure.mean()


def test_concepts_with_no_labels_train_through_known_rules():
    known = nr.parse("y(both) :- c0, c1. y(first) :- c0, \\+ c1. y(second) :- \\+ c0, c1.")
    labels = np.array(["none", "first", "second", "both"])[CONCEPTS @ (1, 2)]
    model = nr.learn_concepts(INPUTS, None, labels, concept_names=["c0", "c1"], known=known, epochs=6)
    assert np.mean((model.encode(INPUTS)[1].numpy() > 0.5) == CONCEPTS) > 0.98
    assert "reasoned" not in str(model.program)


def test_a_multi_label_export_is_checked_whole_even_where_deepproblog_takes_a_name():
    pytest.importorskip("deepproblog")
    labels = pd.DataFrame({"cat": LABELS, "Big dog": BITS[:, 1]})
    model = nr.learn_concepts(INPUTS, CONCEPTS, labels, epochs=2)
    assert nr.check_export(model, INPUTS[:5], to="deepproblog").max_difference < 1e-9


def test_an_archive_is_learned_edited_and_refitted(tmp_path):
    data, first, second, text = (tmp_path / name for name in ("d.npz", "a.nrm", "b.nrm", "a.pl"))
    np.savez(data, inputs=INPUTS, concepts=CONCEPTS, labels=LABELS, concept_names=["c0", "c1"])
    (tmp_path / "k.nr").write_text("y :- c0, c1.")
    learned = run_json(
        "learn", data, "-o", first, "--epochs", 6, "--known", tmp_path / "k.nr", "--test", data
    )
    assert "y(X, 1) :- c0(X), c1(X).  % known" in learned["program"]
    assert (learned["gated_rules"], learned["accuracy"] > 0.98) == (1, True)
    assert learned["sure_share"] == np.mean(run_json("predict", first, data)["sure"])
    run("verify", first, "--never", "y, \\+ c0")
    text.write_text("y(X, 1) :- c0(X).\ny(X, 0) :- \\+ y(X, 1).\n")
    refitted = run_json("learn", data, "-o", second, "--epochs", 1, "--start", first, "--known", text)
    assert (refitted["rules"], refitted["sure_share"]) == (2, 1)
    assert sure_classes(nr.load_model(second)) == [0, 0, 1, 1]
    run("compare", second, text)


def test_image_files_are_learned_and_the_scale_of_their_pixels_is_part_of_the_model(tmp_path):
    images = np.repeat(np.repeat(255 * BITS[:80, None].astype(np.uint8), 9, axis=1), 3, axis=2)
    for index, pixels in enumerate(images):
        Image.fromarray(pixels).save(tmp_path / f"{index}.png")
    table = pd.DataFrame(
        {"file": [f"{index}.png" for index in range(80)], "Left": BITS[:80, 0], "mid": BITS[:80, 1]}
    )
    labels = np.where(BITS[:80, 0] & BITS[:80, 1], "both", "other")
    table.assign(mid=table["mid"].where(table.index > 3), kind=labels).to_csv(
        data := tmp_path / "t.csv", index=False
    )
    run(
        "learn", data, "--target", "kind", "--images", "file", "--epochs", 6, "-o", path := tmp_path / "m.nrm"
    )
    assert run_json("predict", path, data)["predictions"] == labels.tolist()
    model, pixels = nr.load_model(path), np.repeat(images[:, None], 3, axis=1)
    with pytest.warns(NeurorulesWarning, match="multiplied by 255"):
        assert model.predict(pixels / 255).tolist() == labels.tolist()
    fresh = nr.nn.ImageEncoder((3, 9, 9)).eval()
    fresh.load_state_dict(model.network.encoder.state_dict())
    assert torch.equal(fresh(torch.tensor(pixels)), model.network.encoder(torch.tensor(pixels)))


def test_graphs_in_an_archive_are_learned_and_predicted(tmp_path):
    pytest.importorskip("torch_geometric")
    kinds = np.arange(40) % 2
    nodes = np.eye(3)[np.column_stack([np.zeros(40, int), 1 + kinds]).ravel()]
    edges = np.array([np.arange(80), np.arange(80) ^ 1])
    np.savez(
        data := tmp_path / "g.npz", inputs=nodes, edge_index=edges, batch=np.arange(80) // 2, labels=kinds
    )
    graphs = split_graphs(nodes, edges, np.arange(80) // 2)
    concepts = nr.learn_graph_concepts(graphs, kinds, concepts=4, epochs=1)
    nr.learn_concepts(graphs, concepts, kinds, epochs=1).save(tmp_path / "g.nrm")
    found = run_json("predict", tmp_path / "g.nrm", data)
    assert (found["predictions"], all(found["sure"])) == (kinds.tolist(), True)
