"""Teach a network to read digits from sums alone, then add numbers of up to 15 digits with it.

It trains one network on one-digit sums (addition.nr) and another on two-digit sums (carry.nr). It uses
scikit-learn's small digits, or MNIST with `--mnist`.
"""

import math
import sys
from pathlib import Path

import torch
from torch import nn

import neurorules as nr
from neurorules.datasets import bundled_digits, mnist

HERE = Path(__file__).parent
ON_MNIST = "--mnist" in sys.argv
EXAMPLES, BATCH = 30_000 if ON_MNIST else 10_000, 64


def numbers(images, length, count=None):
    """Pairs of numbers as images (count, length, height, width), units first, and their sums."""
    pixels, digits = map(torch.from_numpy, images.tuples(2 * length, count))
    a, b = (pixels / 255).split(length, dim=1)
    return a, b, (digits * (10 ** torch.arange(length)).repeat(2)).sum(1)


def digits_of(sums, length):
    return sums[:, None] // 10 ** torch.arange(length + 1) % 10


def new_network(images):
    torch.manual_seed(0)
    pixels = math.prod(images.pixels.shape[1:])
    return nn.Sequential(nn.Flatten(), nn.Linear(pixels, 128), nn.ReLU(), nn.Linear(128, 10), nn.Softmax(-1))


def train(layer, **tensors):
    """One pass, maximising the probability of the query."""
    optimiser = torch.optim.Adam(layer.parameters(), lr=0.005)
    for start in range(0, EXAMPLES, BATCH):
        optimiser.zero_grad()
        (-layer(**{name: each[start : start + BATCH] for name, each in tensors.items()}).mean()).backward()
        optimiser.step()


def carry_layer(network, length):
    program = nr.load(HERE / "carry.nr")
    return nr.nn.ProgramLayer(
        program, f"adds_up({length})", networks={"mnist_net": network}, labels=["label"]
    )


data = mnist() if ON_MNIST else bundled_digits()
print(f"Data: {data.name} ({data.credit})")

network = new_network(data.train)
layer = nr.nn.ProgramLayer(
    nr.load(HERE / "addition.nr"), "addition(a, b, Sum)", networks={"mnist_net": network}
)
a, b, sums = numbers(data.train, 1, EXAMPLES)
train(layer, a=a, b=b, Sum=sums)
a, b, sums = numbers(data.test, 1)
print(
    f"Trained on one-digit sums: {(layer(a=a, b=b).argmax(1) == sums).double().mean():.1%} of test sums right"
)

network = new_network(data.train)
a, b, sums = numbers(data.train, 2, EXAMPLES)
train(carry_layer(network, 2), a=a, b=b, sum=digits_of(sums, 2))
print("Trained on two-digit sums: the true sum gets more than half of the probability for")
for length in (2, 4, 15):
    a, b, sums = numbers(data.test, length)
    chances = carry_layer(network, length)(a=a, b=b, sum=digits_of(sums, length)).exp()
    print(f"  {(chances > 0.5).double().mean():.1%} of the test pairs with {length} digits")
