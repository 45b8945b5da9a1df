"""An encoder's settings and weights, to and from a model file."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import torch
from torch import nn

from neurorules.errors import DataError, NeurorulesWarning, SettingError
from neurorules.models.storage import ModelFile, damaged, reading_settings
from neurorules.nn.backbone import ImageBackbone
from neurorules.nn.encoders import ImageEncoder, RowEncoder, SymbolEncoder
from neurorules.nn.graph_encoder import GraphEncoder

_CUSTOM = "custom"
_KINDS = ("image", "rows", "backbone", "graph", _CUSTOM)
_MOST_LAYERS = 100
_FAR = 4  # times the range of the training inputs

_Module = TypeVar("_Module", bound=nn.Module)


@dataclass(frozen=True)
class InputForm:
    """One input's shape, the least and greatest value seen in training, and a table's column names."""

    shape: tuple[int, ...]
    lowest: float
    highest: float
    columns: tuple[str, ...] = ()
    target: str | None = None


def describe_form(form: InputForm) -> dict[str, Any]:
    return {
        "input_shape": list(form.shape),
        "input_range": [form.lowest, form.highest],
        "input_columns": list(form.columns),
        "label_column": form.target,
    }


def read_form(settings: Mapping[str, Any]) -> InputForm:
    lowest, highest = _range(settings["input_range"])
    shape, columns = map(int, settings["input_shape"]), map(str, settings["input_columns"])
    target = settings["label_column"]
    return InputForm(tuple(shape), lowest, highest, tuple(columns), None if target is None else str(target))


def on_scale(inputs: np.ndarray, form: InputForm) -> np.ndarray:
    """Pixels come from 0 to 1 or from 0 to 255, and a network that meets the other kind reads nonsense."""
    lowest, highest = float(inputs.min()), float(inputs.max())
    span, known = highest - lowest, form.highest - form.lowest
    if not span or not known or 1 / _FAR < span / known < _FAR:
        return inputs
    message = (
        f"these inputs run from {lowest:g} to {highest:g}, "
        f"but the model was trained on {form.lowest:g} to {form.highest:g}"
    )
    for factor, verb in ((255, "multiplied"), (1 / 255, "divided")):
        if 1 / 2 < factor * span / known < 2:
            warnings.warn(f"{message}; they were {verb} by 255", NeurorulesWarning, stacklevel=4)
            return inputs * np.float32(factor)
    warnings.warn(message, NeurorulesWarning, stacklevel=4)
    return inputs


def describe_encoder(network: nn.Module) -> dict[str, Any]:
    """What `build_encoder` needs. An encoder that is not ours is `custom`, and the user passes it again."""
    if type(network) is ImageEncoder:
        return {
            "kind": "image",
            "input_shape": list(network.shape),
            "width": network.width,
            "features": network.features,
            "pixel_range": list(network.pixel_range),
        }
    if type(network) is RowEncoder:
        return {"kind": "rows", "width": len(network.centre)}
    if type(network) is ImageBackbone:
        return {"kind": "backbone", "name": network.name, "frozen": network.frozen, "size": network.size}
    if type(network) is GraphEncoder:
        return {
            "kind": "graph",
            "features": network.features,
            "width": network.width,
            "layers": len(network.layers),
        }
    return {"kind": _CUSTOM}


def build_encoder(settings: Mapping[str, Any]) -> nn.Module:
    match settings["kind"]:
        case "image":
            shape, pixel_range = tuple(settings["input_shape"]), _range(settings["pixel_range"])
            return ImageEncoder(
                shape, pixel_range=pixel_range, width=settings["width"], features=settings["features"]
            )
        case "rows":
            return RowEncoder(torch.zeros(settings["width"]), torch.ones(settings["width"]))
        case "backbone":
            return ImageBackbone(
                settings["name"], pretrained=False, frozen=settings["frozen"], size=settings["size"]
            )
    return GraphEncoder(
        settings["features"], width=settings["width"], layers=min(settings["layers"], _MOST_LAYERS)
    )


def weights_of(network: nn.Module) -> dict[str, np.ndarray]:
    return {name: tensor.detach().cpu().numpy() for name, tensor in network.state_dict().items()}


def restore_weights(
    stored: ModelFile,
    settings: Mapping[str, Any],
    encoder: nn.Module | None,
    around: Callable[[nn.Module], _Module],
) -> _Module:
    """The stored networks. `settings` describe their encoder, unless the user gives that `encoder`.

    `around` builds the rest of them around an encoder.
    """
    path, kind = stored.path, settings.get("kind")
    if kind not in _KINDS:
        raise DataError(f"{path}: this release has no network of the kind {kind!r}. Upgrade neurorules.")
    if kind == _CUSTOM and encoder is None:
        raise SettingError(
            f"{path} was trained with an encoder of your own, and holds its weights but not its code. "
            "Load it from Python: neurorules.load_model(path, encoder=YourEncoder())."
        )
    if not isinstance(encoder, nn.Module | None):
        raise SettingError(f"encoder must be a torch.nn.Module, not a {type(encoder).__name__}")
    with reading_settings(stored), torch.device("meta"):
        # Built without memory first, so that a manifest cannot ask for more than the weights take.
        blank = around(build_encoder(settings) if encoder is None else encoder)
    if misfit := _first_misfit(blank, stored.weights):
        if encoder is None:
            raise damaged(path, f"the weights do not fit the network, at {misfit}")
        raise SettingError(
            f"this encoder is not the one that {path} was trained with: they differ at {misfit}"
        )
    if not all(np.isfinite(array).all() for array in stored.weights.values()):
        raise damaged(path, "the weights hold NaN or an infinity")
    with torch.random.fork_rng(devices=[]):
        network = around(build_encoder(settings) if encoder is None else encoder)
    network.load_state_dict({name: torch.tensor(array) for name, array in stored.weights.items()})
    return network.eval()


def describe_network(encoder: SymbolEncoder, form: InputForm) -> dict[str, Any]:
    sizes = {"features": encoder.choice.in_features, "symbols": encoder.choice.out_features}
    return describe_encoder(encoder.network) | describe_form(form) | sizes


def restore_network(stored: ModelFile, network: nn.Module | None) -> tuple[SymbolEncoder, InputForm]:
    """`network` is the user's own, for a model that was trained with one."""
    settings = stored.network

    def around(encoder: nn.Module) -> SymbolEncoder:
        return SymbolEncoder(encoder, features=settings["features"], symbols=settings["symbols"])

    restored = restore_weights(stored, settings, network, around)
    with reading_settings(stored):
        return restored, read_form(settings)


def _range(bounds: Any) -> tuple[float, float]:
    lowest, highest = map(float, bounds)
    if not math.isfinite(highest - lowest):
        raise ValueError(f"{bounds} is no range")
    return lowest, highest


def _first_misfit(network: nn.Module, weights: Mapping[str, np.ndarray]) -> str | None:
    own = network.state_dict()
    for name in dict.fromkeys([*own, *weights]):
        if name not in weights and name.endswith("_extra_state"):
            continue  # the settings hold an image encoder's pixel range too
        if name not in own or name not in weights:
            return name
        if not nn.parameter.is_lazy(own[name]) and own[name].shape != weights[name].shape:
            return name
    return None
