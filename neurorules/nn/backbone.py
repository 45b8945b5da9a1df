"""A torchvision classification network as an encoder."""

from __future__ import annotations

from numbers import Integral
from typing import Any, Self

import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import Tensor, nn

from neurorules.errors import DataError, FileError, SettingError
from neurorules.files import PathLike, read_bytes
from neurorules.language.spelling import nearest

_OF_ONE_SIZE = ("vit_", "maxvit_", "inception_")


class ImageBackbone(nn.Module):
    """A torchvision network without its last layer. The DCR paper uses a pretrained `resnet34` on CelebA.

    `pretrained` has torchvision download its ImageNet weights. `weights` takes them from a safetensors file
    instead, with torchvision's names, as timm's ResNets have. A `frozen` backbone is not trained.
    Images get the network's own normalisation, and are scaled to `size` pixels a side if that is given
    or the network needs it.

    The input is (batch, 3, height, width) or, in grey, (batch, 1, height, width): bytes, or floating-point
    numbers within [0, 1]. The output is (batch, features).

        >>> backbone = ImageBackbone("resnet18", pretrained=False)
        >>> backbone(torch.rand(4, 3, 32, 32)).shape, backbone.features
        (torch.Size([4, 512]), 512)
    """

    def __init__(
        self,
        name: str = "resnet34",
        *,
        pretrained: bool = True,
        frozen: bool = False,
        weights: PathLike | None = None,
        size: int | None = None,
    ) -> None:
        super().__init__()
        if size is not None and not (isinstance(size, Integral) and size > 0):
            raise SettingError(f"size must be a whole number of at least 1, not {size!r}")
        self.network, preprocessing = _torchvision_network(name, pretrained and weights is None)
        self.network.requires_grad_(not frozen)
        self.name, self.frozen = name, frozen
        self.size = preprocessing.crop_size[0] if name.startswith(_OF_ONE_SIZE) else size
        linear = [(path, part) for path, part in self.network.named_modules() if isinstance(part, nn.Linear)]
        if not linear:
            raise SettingError(f"{name} does not end in a linear layer, so it cannot serve as a backbone")
        path, last = linear[-1]
        owner, _, child = path.rpartition(".")
        setattr(self.network.get_submodule(owner), child, nn.Identity())
        self.features = last.in_features
        if weights is not None:
            _load_weights(self.network, name, weights, last=path)
        self.mean: Tensor
        self.spread: Tensor
        self.register_buffer("mean", torch.tensor(preprocessing.mean).view(3, 1, 1), persistent=False)
        self.register_buffer("spread", torch.tensor(preprocessing.std).view(3, 1, 1), persistent=False)
        self.train()

    def forward(self, images: Tensor) -> Tensor:
        if images.dim() != 4 or images.shape[1] not in (1, 3):
            raise DataError(
                f"images must have shape (batch, 3 or 1, height, width), not {tuple(images.shape)}"
            )
        scaled = images if images.is_floating_point() else images / 255
        if self.size is not None and scaled.shape[2:] != (self.size, self.size):
            scaled = nn.functional.interpolate(scaled, self.size, mode="bilinear", antialias=True)
        features = self.network((scaled - self.mean) / self.spread)
        # In training, Inception and GoogLeNet also give the outputs of their side heads.
        return features[0] if isinstance(features, tuple) else features

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.network.train(mode and not self.frozen)
        return self


def _torchvision_network(name: str, pretrained: bool) -> tuple[nn.Module, Any]:
    """The network, and torchvision's description of its preprocessing."""
    from torchvision import models  # it takes seconds to load

    known = models.list_models(module=models)
    if name not in known:
        advice = f" Did you mean {meant!r}?" if (meant := nearest(str(name), known)) else ""
        raise SettingError(f"torchvision has no classification network {name!r}.{advice}")
    try:
        network = models.get_model(name, weights="DEFAULT" if pretrained else None)
    except OSError as error:
        raise FileError(
            f"cannot get the weights of {name}: {getattr(error, 'reason', error)}. "
            f"Put torchvision's file into {torch.hub.get_dir()}/checkpoints, pass a safetensors file as "
            "weights=, or pass pretrained=False."
        ) from None
    return network, models.get_model_weights(name)["DEFAULT"].transforms()


def _load_weights(network: nn.Module, name: str, path: PathLike, last: str) -> None:
    """The file's `last` layer is not needed, so it may be for any classes."""
    try:
        stored = safetensors.torch.load(read_bytes(path))
    except SafetensorError as error:
        raise DataError(
            f"{path} is not a safetensors file ({error}). Pickled weights are never read."
        ) from None
    own = {key: value for key, value in network.state_dict().items() if "num_batches_tracked" not in key}
    if misfits := [
        key for key, value in own.items() if key not in stored or stored[key].shape != value.shape
    ]:
        raise DataError(
            f"{path} does not hold the weights of torchvision's {name}: "
            f"{len(misfits)} of {len(own)} are missing or have another shape, such as {misfits[0]}"
        )
    if extra := sorted(
        key for key in stored.keys() - network.state_dict().keys() if not key.startswith(last)
    ):
        raise DataError(f"{path} holds a larger network than {name}, which has no {extra[0]}")
    network.load_state_dict(stored, strict=False)
