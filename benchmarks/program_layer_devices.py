"""The layer on a GPU and on one thread of the same machine's processor: forward and backward, in wall time.

The inputs are random, so it needs no data.
"""

import random
import time
from functools import partial
from pathlib import Path

import torch
from program_layer import lenet
from torch import nn

import neurorules as nr

CARRY = nr.load(Path(__file__).parents[1] / "examples" / "addition" / "carry.nr")
NUMBERS = nr.parse("""
nn(mnist_net, [X], Y, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9])::digit(X, Y).
total([], 0).
total([X|Xs], Sum) :- digit(X, Digit), total(Xs, Rest), Sum is Digit + Rest.
value([], Value, Value).
value([X|Xs], Before, Value) :- digit(X, Digit), Next is 10 * Before + Digit, value(Xs, Next, Value).
add(Xs, Ys, Sum) :- value(Xs, 0, X), value(Ys, 0, Y), Sum is X + Y.
""")


def listed(indices):
    return f"[{', '.join(f'x({index})' for index in indices)}]"


def chances(*shape, device):
    return torch.randn(*shape, 10, device=device).softmax(-1).requires_grad_()


def two_digits(batch, device):
    query = f"add({listed([0, 1])}, {listed([2, 3])}, Sum)"
    layer = nr.nn.ProgramLayer(NUMBERS, query, networks={"mnist_net": nn.Identity()}).to(device)
    return partial(layer, x=chances(batch, 4, device=device), Sum=torch.randint(199, (batch,), device=device))


def fifteen_digits(batch, device):
    layer = nr.nn.ProgramLayer(CARRY, "adds_up(15)", networks={"mnist_net": nn.Identity()}, labels=["label"])
    sums = torch.randint(1, 9, (batch, 16), device=device)
    sums[:, 15] = 1
    a, b = (chances(batch, 15, device=device) for _ in range(2))
    return partial(layer.to(device), a=a, b=b, sum=sums)


def solving(query, batch, device, **settings):
    layer = nr.nn.ProgramLayer(NUMBERS, networks={"mnist_net": lenet()}, **settings).to(device)
    queries = [query(range(6 * row, 6 * row + 6)) for row in range(batch)]
    return partial(layer.solve, queries, x=torch.randn(6 * batch, 1, 28, 28, device=device))


def list_sum(indices):
    return f"total({listed(indices[: random.randint(2, 5)])}, {random.randrange(19)})"


def long_sum(indices):
    return f"add({listed(indices[:3])}, {listed(indices[3:])}, {random.randrange(500, 1500)})"


TASKS = {
    "two digits, logic alone": (two_digits, (256, 4096, 65_536)),
    "15 digits with carry, logic alone": (fifteen_digits, (256, 4096, 65_536)),
    "solve, sums of 2 to 5 digits, with LeNet": (partial(solving, list_sum), (32, 1024)),
    "solve, three digits, approximate, with LeNet": (partial(solving, long_sum, approximate=True), (32, 256)),
}


def milliseconds(step):
    """The fastest of the calls in a second, or of three."""
    times = []
    while len(times) < 3 or sum(times[1:]) < 1:
        start = time.perf_counter()
        step().mean().backward()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return 1000 * min(times)


def main():
    torch.set_num_threads(1)
    random.seed(0)
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    for name, (build, batches) in TASKS.items():
        for batch in batches:
            cpu, cuda = (milliseconds(build(batch, device)) for device in ("cpu", "cuda"))
            print(f"{name:46} batch {batch:6,}: {cpu:9.2f} ms on the CPU, {cuda:7.2f} on the GPU", flush=True)


if __name__ == "__main__":
    main()
