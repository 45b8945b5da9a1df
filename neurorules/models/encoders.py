"""An encoder's settings and weights, to and from a model file."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import nn

from neurorules.errors import DataError, SettingError
from neurorules.models.storage import ModelFile, damaged
from neurorules.nn.encoders import ImageEncoder, SymbolEncoder

_IMAGE, _CUSTOM = "image", "custom"


@dataclass(frozen=True)
class InputForm:
    """One input's shape, the least and greatest value seen in training, and a table's column names."""

    shape: tuple[int, ...]
    lowest: float
    highest: float
    columns: tuple[str, ...] = ()
    target: str | None = None


def describe_network(encoder: SymbolEncoder, form: InputForm) -> dict[str, Any]:
    settings = {
        "kind": _CUSTOM,
        "input_shape": list(form.shape),
        "input_range": [form.lowest, form.highest],
        "input_columns": list(form.columns),
        "label_column": form.target,
        "features": encoder.choice.in_features,
        "symbols": encoder.choice.out_features,
    }
    network = encoder.network
    if type(network) is ImageEncoder:
        settings |= {"kind": _IMAGE, "width": network.width, "pixel_range": list(network.pixel_range)}
    return settings


def weights_of(encoder: SymbolEncoder) -> dict[str, np.ndarray]:
    return {name: tensor.detach().cpu().numpy() for name, tensor in encoder.state_dict().items()}


def restore_network(stored: ModelFile, network: nn.Module | None) -> tuple[SymbolEncoder, InputForm]:
    """`network` is the user's own, for a model that was trained with one."""
    settings, path = stored.network, stored.path
    kind = settings.get("kind")
    if kind not in (_IMAGE, _CUSTOM):
        raise DataError(f"{path}: this release has no network of the kind {kind!r}. Upgrade neurorules.")
    if kind == _CUSTOM and network is None:
        raise SettingError(
            f"{path} was trained with an encoder of your own, and holds its weights but not its code. "
            "Load it from Python: SymbolModel.load(path, encoder=YourEncoder())."
        )
    try:
        form = _form(settings)
        # Built without memory first, so that a manifest cannot ask for more than the weights take.
        with torch.device("meta"):
            blank = _build(settings, form, network)
    except (KeyError, TypeError, ValueError, RuntimeError, OverflowError) as error:
        raise damaged(path, f"the network's settings cannot be used ({error})") from None
    if misfit := _first_misfit(blank, stored.weights):
        if network is None:
            raise damaged(path, f"the weights do not fit the network, at {misfit}")
        raise SettingError(
            f"this encoder is not the one that {path} was trained with: they differ at {misfit}"
        )
    if not all(np.isfinite(array).all() for array in stored.weights.values()):
        raise damaged(path, "the weights hold NaN or an infinity")
    with torch.random.fork_rng(devices=[]):
        encoder = _build(settings, form, network)
    encoder.load_state_dict({name: torch.tensor(array) for name, array in stored.weights.items()})
    return encoder.eval(), form


def _form(settings: Mapping[str, Any]) -> InputForm:
    lowest, highest = _range(settings["input_range"])
    shape, columns = map(int, settings["input_shape"]), map(str, settings["input_columns"])
    target = settings["label_column"]
    return InputForm(tuple(shape), lowest, highest, tuple(columns), None if target is None else str(target))


def _range(bounds: Any) -> tuple[float, float]:
    lowest, highest = map(float, bounds)
    if not math.isfinite(highest - lowest):
        raise ValueError(f"{bounds} is no range")
    return lowest, highest


def _build(settings: Mapping[str, Any], form: InputForm, network: nn.Module | None) -> SymbolEncoder:
    features = settings["features"]
    if network is None:
        pixel_range = _range(settings["pixel_range"])
        network = ImageEncoder(
            form.shape, pixel_range=pixel_range, width=settings["width"], features=features
        )
    return SymbolEncoder(network, features=features, symbols=settings["symbols"])


def _first_misfit(encoder: SymbolEncoder, weights: Mapping[str, np.ndarray]) -> str | None:
    own = encoder.state_dict()
    for name in dict.fromkeys([*own, *weights]):
        if name not in own or name not in weights:
            return name
        if not nn.parameter.is_lazy(own[name]) and own[name].shape != weights[name].shape:
            return name
    return None
