"""Networks that read one raw input, and give its features or the symbol that it shows."""

from __future__ import annotations

import math
from collections.abc import Sequence
from numbers import Integral
from typing import Any

import torch
from torch import Tensor, nn

from neurorules.errors import DataError, SettingError
from neurorules.nn.devices import device_of
from neurorules.nn.reasoner import shape_of

# Strided layers shrink an image to at most this side before the costly layers see it.
_WORKING_SIDE = 19
_ROW_WIDTH = 128
_READING_BATCH = 500


class ImageEncoder(nn.Module):
    """A small convolutional network for images of one size, whatever that size is.

    `shape` is (channels, height, width), and `pixel_range` the darkest and the brightest value.
    The input is (batch, channels, height, width), or (batch, height, width) with one channel,
    in any number type. The output is (batch, features).

        >>> ImageEncoder((1, 28, 28))(torch.rand(32, 28, 28)).shape
        torch.Size([32, 128])
    """

    # Stored models hold this network's weights by name: a change of layers needs a new kind of encoder.
    def __init__(
        self,
        shape: Sequence[int],
        *,
        pixel_range: tuple[float, float] = (0.0, 1.0),
        width: int = 16,
        features: int = 128,
    ) -> None:
        super().__init__()
        if len(shape) != 3 or not all(isinstance(size, Integral) and size > 0 for size in shape):
            raise SettingError(f"shape must be (channels, height, width), not {shape!r}")
        self.shape = tuple(map(int, shape))
        self.pixel_range = pixel_range
        self.width = width
        self.features = features
        stem, rows, columns = _stem(self.shape, width)
        self.layers = nn.Sequential(
            *stem,
            *_pooled(width, 2 * width, rows, columns),
            *_pooled(2 * width, 4 * width, _half(rows), _half(columns)),
            nn.Flatten(),
            nn.Linear(4 * width * _half(_half(rows)) * _half(_half(columns)), features, bias=False),
            nn.BatchNorm1d(features),
            nn.ReLU(),
        )

    def forward(self, images: Tensor) -> Tensor:
        if images.dim() == 3:
            images = images.unsqueeze(1)
        if images.shape[1:] != self.shape:
            raise DataError(f"this encoder reads images of shape {self.shape}, not {tuple(images.shape[1:])}")
        darkest, brightest = self.pixel_range
        scaled = (images.float() - darkest) / (brightest - darkest or 1.0)
        return self.layers(scaled.contiguous(memory_format=torch.channels_last))

    def get_extra_state(self) -> Tensor:
        """The weights suit only the pixel range that they were trained on, so it is saved with them."""
        return torch.tensor(self.pixel_range, dtype=torch.float64, device="cpu")

    def set_extra_state(self, state: Tensor) -> None:
        darkest, brightest = state.tolist()
        self.pixel_range = darkest, brightest

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *rest: Any) -> None:
        state_dict.setdefault(f"{prefix}_extra_state", self.get_extra_state())  # stored weights may lack it
        super()._load_from_state_dict(state_dict, prefix, *rest)


class RowEncoder(nn.Module):
    """The paper's two layers for rows of numbers, after a fixed shift and scale of each column."""

    def __init__(self, centre: Tensor, spread: Tensor) -> None:
        super().__init__()
        self.centre: Tensor
        self.spread: Tensor
        self.register_buffer("centre", centre)
        self.register_buffer("spread", spread)
        self.layers = nn.Sequential(
            nn.Linear(len(centre), _ROW_WIDTH),
            nn.LeakyReLU(),
            nn.Linear(_ROW_WIDTH, _ROW_WIDTH),
            nn.LeakyReLU(),
        )

    def forward(self, rows: Tensor) -> Tensor:
        return self.layers(self.standardised(rows))

    def standardised(self, rows: Tensor) -> Tensor:
        if rows.shape[1:] != self.centre.shape:
            raise DataError(f"inputs must have shape (examples, {len(self.centre)}), not {tuple(rows.shape)}")
        return (rows.float() - self.centre) / self.spread


class SymbolEncoder(nn.Module):
    """A network's features, followed by a choice among symbols.

    `network` maps a batch of inputs to (batch, features). The output is (batch, symbols): one distribution
    for each input, as `ProgramLayer` and DeepProbLog expect of the network behind an `nn(...)::` clause.

        >>> SymbolEncoder(ImageEncoder((1, 8, 8)), features=128, symbols=10)(torch.rand(32, 8, 8)).shape
        torch.Size([32, 10])
    """

    def __init__(self, network: nn.Module, *, features: int, symbols: int) -> None:
        super().__init__()
        self.network = network
        self.choice = nn.Linear(features, symbols)

    def forward(self, inputs: Tensor) -> Tensor:
        return self.logits(inputs).softmax(dim=-1)

    def logits(self, inputs: Tensor) -> Tensor:
        return self.choice(self.features(inputs))

    def features(self, inputs: Tensor) -> Tensor:
        return self.network(inputs.float()).flatten(1)


@torch.no_grad()
def count_features(encoder: nn.Module, pair: Any, fault: type[Exception]) -> int:
    """Try an encoder on a batch of two inputs. `fault` is what to raise if that fails."""
    try:
        features = encoder.eval()(pair)
    except (RuntimeError, TypeError) as error:
        raise fault(f"the encoder cannot read a batch of inputs: {error}") from error
    if not isinstance(features, Tensor) or features.dim() < 2 or len(features) != 2:
        raise fault(
            f"for 2 inputs the encoder must give a tensor of shape (2, features), not {shape_of(features)}"
        )
    return features[0].numel()


@torch.no_grad()
def read_features(encoder: SymbolEncoder, inputs: Tensor) -> Tensor:
    """The features of (count, ...) inputs, with the encoder in evaluation mode."""
    encoder.eval()
    device = device_of(encoder)
    return torch.cat([encoder.features(part.to(device)) for part in inputs.split(_READING_BATCH)])


@torch.no_grad()
def read_symbols(encoder: SymbolEncoder, inputs: Tensor) -> Tensor:
    """Each symbol's probability in (examples, slots, ...) inputs: (examples, slots, symbols), on the CPU."""
    parts = inputs.flatten(0, 1).split(_READING_BATCH)
    logits = torch.cat([encoder.choice(read_features(encoder, part)).cpu() for part in parts])
    # ProbLog refuses a distribution that passes 1 by more than 1e-12, which single precision does.
    return logits.double().softmax(dim=-1).unflatten(0, inputs.shape[:2])


def _stem(shape: tuple[int, ...], width: int) -> tuple[list[nn.Module], int, int]:
    """The first layers, and the height and width that they leave."""
    channels, rows, columns = shape
    layers: list[nn.Module] = []
    while not layers or max(rows, columns) > _WORKING_SIDE:
        down, across = (2 if side > _WORKING_SIDE else 1 for side in (rows, columns))
        kernel = 5 if max(down, across) > 1 else 3
        convolution = nn.Conv2d(channels, width, kernel, (down, across), kernel // 2, bias=False)
        layers += [convolution, nn.BatchNorm2d(width), nn.ReLU(inplace=True)]
        channels, rows, columns = width, math.ceil(rows / down), math.ceil(columns / across)
    return layers, rows, columns


def _pooled(channels: int, width: int, rows: int, columns: int) -> list[nn.Module]:
    # Pooling first leaves a quarter of the work for the normalisation and the ReLU.
    return [
        nn.Conv2d(channels, width, 3, padding=1, bias=False),
        nn.MaxPool2d((min(2, rows), min(2, columns))),
        nn.BatchNorm2d(width),
        nn.ReLU(inplace=True),
    ]


def _half(side: int) -> int:
    return max(1, side // 2)
