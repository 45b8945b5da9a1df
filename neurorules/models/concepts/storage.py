"""A concept model's networks and names, to and from a model file."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import nn

from neurorules.errors import SettingError
from neurorules.language.program import Program
from neurorules.language.vocabulary import Value
from neurorules.models import encoders
from neurorules.models.concepts.arguments import checked_classes, checked_names
from neurorules.models.concepts.networks import Networks
from neurorules.models.storage import ModelFile, reading_settings
from neurorules.nn.devices import as_device
from neurorules.nn.embedding import ConceptEmbedding, ConceptNetwork, GivenConcepts
from neurorules.nn.gate import GateScores
from neurorules.nn.graph_encoder import ClusterEncoder
from neurorules.nn.reasoner import ConceptReasoner
from neurorules.nn.tnorms import Godel, Product

_TNORMS = {Godel: "godel", Product: "product"}


class Parts(NamedTuple):
    networks: Networks
    multilabel: bool
    concepts: Sequence[str]
    classes: Sequence[Value]
    targets: Sequence[str]
    input_names: Sequence[str] | None


def store(program: Program, parts: Parts) -> ModelFile:
    network, probe, form = parts.networks.network, parts.networks.gate.probe, parts.networks.form
    encoder, embedding, reasoner = network.encoder, network.embedding, network.reasoner
    for part in (embedding, reasoner, reasoner.tnorm):
        if type(part) not in (ConceptEmbedding, GivenConcepts, ConceptReasoner, *_TNORMS):
            raise SettingError(
                f"a model file holds no code, so it cannot hold your own {type(part).__name__}"
            )
    inner = encoder.encoder if isinstance(encoder, ClusterEncoder) else encoder
    settings = {
        "encoder": encoders.describe_encoder(inner),
        "clustered": inner is not encoder,
        "features": embedding.features,
        "embedding_size": embedding.embedding_size,
        "intervention_rate": float(embedding.intervention_rate),
        "outputs": reasoner.classes,
        "tnorm": _TNORMS[type(reasoner.tnorm)],
        "temperature": float(reasoner.temperature),
        "probed": probe.in_features if probe else 0,
        "inputs": form and encoders.describe_form(form),
        "multilabel": bool(parts.multilabel),
        "concepts": list(parts.concepts),
        "classes": list(parts.classes),
        "targets": list(parts.targets),
        "input_names": parts.input_names and list(parts.input_names),
    }
    return ModelFile("concepts", program, settings, encoders.weights_of(parts.networks))


def restore(stored: ModelFile, encoder: nn.Module | None, device: Any) -> Parts:
    """`encoder` is the user's own, for a model that was trained with one."""
    settings = stored.network
    with reading_settings(stored):
        multilabel, outputs = bool(settings["multilabel"]), int(settings["outputs"])
        concepts = checked_names("concepts", list(settings["concepts"]), len(settings["concepts"]), "")
        classes = checked_classes(list(settings["classes"]), 1 if multilabel else outputs)
        targets = checked_names("targets", list(settings["targets"]), outputs if multilabel else 1, "")
        form = settings["inputs"] and encoders.read_form(settings["inputs"])
        input_names = settings["input_names"] and list(map(str, settings["input_names"]))
        described = dict(settings["encoder"])

    def around(own: nn.Module) -> Networks:
        size, rate = settings["embedding_size"], settings["intervention_rate"]
        embedding: ConceptEmbedding | GivenConcepts
        if settings["clustered"]:
            own = ClusterEncoder(own, torch.zeros(len(concepts), size // 2))
            embedding = GivenConcepts(len(concepts), size)
        else:
            embedding = ConceptEmbedding(settings["features"], len(concepts), size, intervention_rate=rate)
        reasoner = ConceptReasoner(
            size, outputs, tnorm=settings["tnorm"], temperature=settings["temperature"]
        )
        gate = GateScores(outputs, multilabel=multilabel, probed=settings["probed"])
        return Networks(ConceptNetwork(own, embedding, reasoner), gate, form)

    networks = encoders.restore_weights(stored, described, encoder, around).to(as_device(device))
    return Parts(networks, multilabel, concepts, classes, targets, input_names)
