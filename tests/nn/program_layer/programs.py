"""Programs and helpers that the layer's tests share."""

from pathlib import Path

import pytest
import torch

from neurorules.language.parser import parse_program
from neurorules.nn.program_layer import ProgramLayer

EXAMPLES = Path(__file__).parents[3] / "examples" / "addition"
ADDITION = (EXAMPLES / "addition.nr").read_text()
CARRY = (EXAMPLES / "carry.nr").read_text()
TOTAL = """
nn(net, [X], Y, [0, 1, 2, 3])::digit(X, Y).
total([], 0).
total([X|Xs], Sum) :- digit(X, Digit), total(Xs, Rest), Sum is Digit + Rest.
"""
DEVICES = [
    "cpu",
    pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")),
]


class Counting(torch.nn.Module):
    """Returns its input, and notes the size of each batch."""

    def __init__(self):
        super().__init__()
        self.sizes = []

    def forward(self, inputs):
        self.sizes.append(len(inputs))
        return inputs


def listed(indices):
    return f"[{', '.join(f'x({index})' for index in indices)}]"


def layer_of(text, query=None, **settings):
    return ProgramLayer(parse_program(text), query, **settings)


def addition(network=None):
    """With no network, the inputs are the digits' probabilities."""
    return layer_of(ADDITION, "addition(a, b, Sum)", networks={"mnist_net": network or torch.nn.Identity()})


def carry(digits):
    return layer_of(
        CARRY, f"adds_up({digits})", networks={"mnist_net": torch.nn.Identity()}, labels=["label"]
    )


def distributions(*shape, seed=0, dtype=torch.float64):
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed), dtype=dtype).softmax(-1)


def convolved(left, right):
    """The distribution of a sum."""
    total = left.new_zeros(len(left), left.shape[1] + right.shape[1] - 1)
    for value in range(left.shape[1]):
        total[:, value : value + right.shape[1]] += left[:, value, None] * right
    return total
