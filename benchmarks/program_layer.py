"""ProgramLayer beside DeepProbLog, KLay, DeepLog and tensors written by hand, on MNIST addition.

Everything runs on one thread. Every system's result is checked against the others'.
"""

import argparse
import json
import math
import subprocess
import time
from functools import partial
from pathlib import Path

import program_layer_peers as peers
import torch
from program_layer_deeplog import milliseconds
from torch import nn

from neurorules.datasets.digits import mnist

BATCH = 256
TRAINING_BATCH = 32

SYSTEMS = {
    "neurorules, every sum": peers.ours,
    "neurorules, every sum, as a table": partial(peers.ours, table=True),
    "by hand, every sum": peers.by_hand,
    "neurorules, carry rules and a label": peers.ours_with_carry,
    "by hand, carry and a label": peers.by_hand_with_carry,
    "KLay, real semiring": partial(peers.klay, semiring="real"),
    "KLay, log semiring": partial(peers.klay, semiring="log"),
}


def logic_step(digits, deeplog_python):
    """Forward and backward through the logic alone."""
    torch.manual_seed(0)
    inputs = [torch.randn(BATCH, 10).softmax(1).requires_grad_() for _ in range(2 * digits)]
    sums = torch.randint(10**digits, (2, BATCH)).sum(0)
    expected = peers.by_hand(digits)(inputs, sums)
    functions = {name: build(digits) for name, build in SYSTEMS.items()}
    times = dict.fromkeys(functions, math.inf)
    for _ in range(5):  # in turns, so that a busy moment does not fall on one system
        for name, function in functions.items():
            torch.testing.assert_close(function(inputs, sums), expected)
            taken = milliseconds(lambda function=function: function(inputs, sums).mean().backward(), 0.15)
            times[name] = min(times[name], taken)
    if deeplog_python:
        reply = deeplog(deeplog_python, inputs, sums)
        assert math.isclose(reply["value"], expected.mean().item(), rel_tol=1e-5)
        times["DeepLog"] = reply["milliseconds"]
    # DeepProbLog takes one example at a time, so a part of the batch tells its time for the whole.
    part, function = 32 if digits == 1 else 8, peers.deepproblog(digits)
    few = ([tensor[:part] for tensor in inputs], sums[:part])
    torch.testing.assert_close(function(*few), expected[:part, 0])
    taken = milliseconds(lambda: function(*few).mean().backward(retain_graph=True))
    times["DeepProbLog, circuits cached"] = taken * BATCH / part

    print(f"\n{digits}-digit addition, forward and backward, batch {BATCH}")
    for name, taken in times.items():
        print(f"  {name:38}{taken:10.2f} ms{taken / times['neurorules, every sum']:10.2f} x")


def deeplog(python, inputs, sums):
    request = json.dumps({"probabilities": [tensor.tolist() for tensor in inputs], "labels": sums.tolist()})
    command = [python, Path(__file__).with_name("program_layer_deeplog.py")]
    return json.loads(
        subprocess.run(command, input=request, stdout=subprocess.PIPE, text=True, check=True).stdout
    )


def lenet(seed=0):
    """The architecture of DeepProbLog's MNIST experiment."""
    torch.manual_seed(seed)
    return nn.Sequential(
        *(nn.Conv2d(1, 6, 5), nn.MaxPool2d(2), nn.ReLU(), nn.Conv2d(6, 16, 5), nn.MaxPool2d(2), nn.ReLU()),
        *(nn.Flatten(), nn.Linear(256, 120), nn.ReLU(), nn.Linear(120, 84), nn.ReLU(), nn.Linear(84, 10)),
        nn.Softmax(-1),
    )


def pairs_of(images, count):
    pixels, digits = images.tuples(2, count)
    return torch.from_numpy(pixels)[:, :, None] / 127.5 - 1, torch.from_numpy(digits).sum(1)


def epoch(pairs):
    """The same network, data, order, loss and optimiser in both systems."""
    data = mnist()
    (images, sums), (test_images, test_sums) = pairs_of(data.train, pairs), pairs_of(data.test, None)
    print(f"\nOne epoch of one-digit addition: {len(sums):,} pairs in batches of {TRAINING_BATCH}")
    times = []
    for name, build in (("neurorules", peers.ours), ("DeepProbLog", peers.deepproblog)):
        network = lenet()
        function, optimiser = build(1, network), torch.optim.Adam(network.parameters())
        function(images[:19].unbind(1), torch.arange(19))  # DeepProbLog compiles each sum when it meets it
        start = time.process_time()
        for batch, labels in zip(images.split(TRAINING_BATCH), sums.split(TRAINING_BATCH), strict=True):
            optimiser.zero_grad()
            (-function(batch.unbind(1), labels).mean()).backward()
            optimiser.step()
        times.append(time.process_time() - start)
        with torch.no_grad():
            read = network(test_images.flatten(0, 1)).argmax(1).view(-1, 2)
        accuracy = (read.sum(1) == test_sums).double().mean()
        print(f"  {name:38}{times[-1]:10.2f} s {times[-1] / times[0]:10.2f} x   {accuracy:.2%} of test sums")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--deeplog-python", help="an interpreter with pydeeplog[mvsdd]; else it is left out")
    parser.add_argument("--pairs", type=int, default=3200, help="of the epoch: 30000 is all, 0 skips it")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    for digits in (1, 2):
        logic_step(digits, arguments.deeplog_python)
    if arguments.pairs:
        epoch(arguments.pairs)


if __name__ == "__main__":
    main()
