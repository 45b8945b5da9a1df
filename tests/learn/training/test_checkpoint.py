import math

import numpy as np
import pytest
import torch

import neurorules as nr
from neurorules.errors import DataError
from neurorules.learn.training.checkpoint import Checkpoint

TASK = nr.datasets.concept_xor(100)


def test_a_state_comes_back_as_it_was_saved(tmp_path):
    weights = torch.arange(6).view(2, 3)
    Checkpoint(tmp_path / "run", weights, 1).save(
        "stage", {0: (math.inf, None, ["tensor"]), "tensor": weights.T}
    )
    state = Checkpoint(tmp_path / "run", weights, 1).load("stage")
    assert state[0] == (math.inf, None, ["tensor"])
    assert torch.equal(state["tensor"], weights.T)


@pytest.mark.parametrize(
    ("recipe", "epochs_done", "channels_last"),
    [("joint", 2, False), ("joint", 5, False), ("paper", 2, False), ("paper", 6, False), ("joint", 2, True)],
)
@pytest.mark.slow
def test_an_interrupted_run_resumes_to_the_same_model(
    tmp_path, monkeypatch, recipe, epochs_done, channels_last
):
    inputs = np.resize(TASK.inputs, (100, 3, 4, 4)) if channels_last else TASK.inputs

    def learn(**settings):
        if channels_last:
            torch.manual_seed(0)
            settings["encoder"] = torch.nn.Conv2d(3, 4, 3).to(memory_format=torch.channels_last)
        return nr.learn_concepts(
            inputs,
            TASK.concepts,
            TASK.labels,
            recipe=recipe,
            embedding_size=4,
            epochs=4,
            patience=3,
            **settings,
        )

    save, saves, epochs = Checkpoint.save, [], []

    def interrupting(*arguments):
        saves.append(save(*arguments))
        if len(saves) == epochs_done:
            raise KeyboardInterrupt

    monkeypatch.setattr(Checkpoint, "save", lambda *_: epochs.append(None))
    unbroken = learn()
    monkeypatch.setattr(Checkpoint, "save", interrupting)
    with pytest.raises(KeyboardInterrupt):
        learn(checkpoint=tmp_path / "run")
    resumed = learn(checkpoint=tmp_path / "run")
    assert len(saves) == len(epochs) > epochs_done
    assert resumed.history == unbroken.history
    assert resumed.program == unbroken.program
    assert np.array_equal(resumed.degrees(inputs), unbroken.degrees(inputs))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda content: content, "other data or settings"),
        (lambda content: content[:-1], "damaged"),
        (lambda content: b"my notes", "not a checkpoint"),
        (lambda content: content.replace(b'version\\": 2', b'version\\": 3'), "another release"),
    ],
)
def test_a_file_that_does_not_fit_is_refused_and_kept(tmp_path, spoil, message):
    path = tmp_path / "run"
    Checkpoint(path, torch.zeros(2)).save("stage", torch.ones(3))
    path.write_bytes(content := spoil(path.read_bytes()))
    with pytest.raises(DataError, match=message):
        Checkpoint(path, torch.ones(2))
    assert path.read_bytes() == content
