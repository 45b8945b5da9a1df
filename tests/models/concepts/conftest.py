import numpy as np
import pytest
import torch

import neurorules as nr
from neurorules.nn.encoders import RowEncoder

PROGRAM = r"""
nn(reasoner, [X], Y, [slow, stop])::reasoned(X, Y).
action(X, stop) :- red(X), near(X).
action(X, Y) :- red(X), \+ near(X), reasoned(X, Y).
action(X, go) :- \+ red(X).
"""


@pytest.fixture
def model():
    """Random networks under a written program."""
    torch.manual_seed(0)
    embedding = nr.nn.ConceptEmbedding(128, 3, 4)
    embedding.scorer.weight.data *= 300
    network = nr.nn.ConceptNetwork(
        RowEncoder(torch.zeros(2), torch.ones(2)), embedding, nr.nn.ConceptReasoner(4, 3)
    )
    model = nr.ConceptModel(
        network.eval(),
        concept_names=["Red", "near", "wet"],
        class_names=["go", "slow", "stop"],
        target="action",
    )
    model.program = nr.parse(PROGRAM)
    return model


@pytest.fixture
def inputs():
    return np.random.default_rng(0).normal(0, 3, (24, 2)).astype(np.float32)
