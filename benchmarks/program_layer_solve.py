"""A query for each example, and programs too large to compile: `ProgramLayer.solve` on DeepProbLog's tasks.

The programs of `addition`, `formulas` and `sorting` are the files that DeepProbLog installs, unchanged.
Times are processor time on one thread.
"""

import argparse
import random
import resource
import runpy
import time
import warnings
from collections import defaultdict
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import torch
from program_layer import lenet
from program_layer_devices import listed
from program_layer_shipped import SHIPPED
from torch import nn

import neurorules as nr

FORMULAS = runpy.run_path(Path(__file__).parents[1] / "examples" / "layer" / "formulas.py")
BATCH = 32
PATIENCE = 60
TOTAL = """
nn(mnist_net, [X], Y, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9])::digit(X, Y).
total([], 0).
total([X|Xs], Sum) :- digit(X, Digit), total(Xs, Rest), Sum is Digit + Rest.
"""


def images_of(part):
    return torch.tensor(part.pixels)[:, None] / 127.5 - 1


def batches(examples):
    return [examples[start : start + BATCH] for start in range(0, len(examples), BATCH)]


def one_pass(log_probabilities, optimiser, steps, schedule=None):
    for batch in steps:
        optimiser.zero_grad()
        (-log_probabilities(batch).mean()).backward()
        optimiser.step()
        if schedule:
            schedule.step()


def train(layer, queries, epochs, rate, **sources):
    """Adam, with a rate that rises and then falls."""
    optimiser = torch.optim.Adam(layer.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, rate, total_steps=epochs * len(batches(queries())), pct_start=0.15
    )
    start = time.process_time()
    for epoch in range(1, epochs + 1):
        one_pass(partial(layer.solve, **sources), optimiser, batches(queries()), schedule)
        print(f"  epoch {epoch}: {time.process_time() - start:.0f} s", flush=True)


def likeliest(layer, queries, **sources):
    start = time.process_time()
    with torch.no_grad():
        found = [answers.best for batch in batches(queries) for answers in layer.solve(batch, **sources)]
    print(f"  {len(queries):,} open queries: {time.process_time() - start:.0f} s")
    return [best and best["Answer"] for best in found]


def lists(epochs, count):
    """One pass over sums of 2 to 5 digits, compiling included."""
    data = nr.datasets.mnist().train
    images, examples, unused = images_of(data), [], random.sample(range(60_000), 60_000)
    while len(unused) >= 5 and len(examples) < (count or 60_000):
        chosen = [unused.pop() for _ in range(random.randint(2, 5))]
        examples.append((chosen, int(data.digits[chosen].sum())))

    def solving(network):
        layer = nr.nn.ProgramLayer(nr.parse(TOTAL), networks={"mnist_net": network})
        return lambda batch: layer.solve(
            [f"total({listed(each)}, {total})" for each, total in batch], x=images
        )

    def bucketed(network):
        make = partial(nr.nn.ProgramLayer, nr.parse(TOTAL), networks={"mnist_net": network})
        layers = {n: make(f"total({listed(range(n))}, Sum)") for n in range(2, 6)}

        def log_probabilities(batch):
            results = []
            for length, bucket in by_length(batch).items():
                indices, sums = (torch.tensor(each) for each in zip(*bucket, strict=True))
                results.append(layers[length](x=images[indices], Sum=sums))
            return torch.cat(results)

        return log_probabilities

    sorted_steps = [batch for bucket in by_length(examples).values() for batch in batches(bucket)]
    systems = {
        "solve": (solving, batches(examples)),
        "a layer for each length, mixed batches": (bucketed, batches(examples)),
        "a layer for each length, one length in a batch": (bucketed, sorted_steps),
    }
    print(f"{len(examples):,} sums of 2 to 5 digits, in batches of {BATCH}")
    one_pass(solving(warm := lenet()), torch.optim.Adam(warm.parameters()), batches(examples)[:2])
    for name, (build, steps) in systems.items():
        network, start = lenet(), time.process_time()
        one_pass(build(network), torch.optim.Adam(network.parameters()), steps)
        print(f"  {name:50}{time.process_time() - start:8.1f} s", flush=True)
    if not count:
        time_deepproblog(examples, images)


def by_length(examples):
    buckets = defaultdict(list)
    for example in examples:
        buckets[len(example[0])].append(example)
    return buckets


def time_deepproblog(examples, images):
    """A whole pass would take hours, so this scales the time of a few examples, and leaves compiling out."""
    each, whole = 0, 0
    for length, bucket in sorted(by_length(examples).items()):
        with ProcessPoolExecutor(1) as pool:
            try:
                few = [(images[indices], total) for indices, total in bucket[:2]]
                compiling, each = pool.submit(deepproblog_times, few).result()
                print(
                    f"  DeepProbLog, {length} digits: {compiling:.1f} s to compile, {each:.3f} s an example"
                )
            except BrokenExecutor:
                print(
                    f"  DeepProbLog, {length} digits: over {PATIENCE} s or out of memory; counted as before"
                )
        whole += each * len(bucket)
    print(f"  {'DeepProbLog, at least':50}{whole:8.1f} s")


def deepproblog_times(examples):
    resource.setrlimit(resource.RLIMIT_CPU, (PATIENCE, PATIENCE))
    warnings.filterwarnings("ignore", module="deepproblog")
    from deepproblog.engines import ExactEngine
    from deepproblog.model import Model
    from deepproblog.network import Network
    from deepproblog.query import Query
    from problog.logic import Constant, Term

    network, images = lenet(), torch.cat([pictures for pictures, _ in examples])
    model = Model(TOTAL, [Network(network, "mnist_net", batching=True)], load=False)
    model.set_engine(ExactEngine(model), cache=True)
    model.add_tensor_source("x", {(Constant(index),): image for index, image in enumerate(images)})
    queries, goals = [], []
    for indices, (_, total) in zip(
        np.arange(len(images)).reshape(len(examples), -1).tolist(), examples, strict=True
    ):
        names = {Term(f"p{n}"): Term("tensor", Term("x", Constant(index))) for n, index in enumerate(indices)}
        queries.append(Query(Term.from_string(f"total([{', '.join(map(str, names))}], {total})"), names))
        goals.append(f"total({listed(indices)}, {total})")

    def step():
        start = time.process_time()
        logs = (
            torch.stack([next(iter(each.result.values())) for each in model.solve(queries)]).log().flatten()
        )
        logs.mean().backward()
        return logs, (time.process_time() - start) / len(queries)

    (logs, first), (_, cached) = step(), step()
    layer = nr.nn.ProgramLayer(nr.parse(TOTAL), networks={"mnist_net": network})
    torch.testing.assert_close(logs, layer.solve(goals, x=images))
    return first - cached, cached


def addition(epochs, count):
    """Three-digit sums with no carry rules. The 60,000 training images make 10,000 sums."""
    data, program = nr.datasets.mnist(), nr.load(SHIPPED / "MNIST/models/addition.pl")
    layer = nr.nn.ProgramLayer(program, networks={"mnist_net": lenet(torch.initial_seed())}, approximate=True)

    def sums(part):
        rows = np.random.permutation(len(part.digits))[: len(part.digits) // 6 * 6].reshape(-1, 2, 3)[:count]
        totals = (part.digits[rows] * [100, 10, 1]).sum((1, 2))
        return [
            (f"multi_addition({listed(a)}, {listed(b)}", total)
            for (a, b), total in zip(rows, totals, strict=True)
        ]

    queries, tests = [f"{goal}, {total})" for goal, total in sums(data.train)], sums(data.test)
    shuffled = partial(random.sample, queries, len(queries))
    train(layer, shuffled, epochs or 8, 0.003, x=images_of(data.train))
    found = likeliest(layer, [f"{goal}, Answer)" for goal, _ in tests], x=images_of(data.test))
    right = [ours == total for ours, (_, total) in zip(found, tests, strict=True)]
    print(f"  {np.mean(right):.1%} of the test sums are right")


def formulas(epochs, count):
    """MNIST's digits and drawn signs, with the lengths in the shares of the handwritten formula data set."""
    data, signs = nr.datasets.mnist(), [0, 1, 2, 3] * 1000
    networks = {name: lenet(torch.initial_seed()) for name in ("net1", "net2")}
    networks["net2"][-2] = nn.Linear(84, 4)
    layer = nr.nn.ProgramLayer(nr.load(SHIPPED / "HWF/model.pl"), networks=networks, approximate=True)

    def examples(part, count):
        drawn = torch.stack([FORMULAS["draw_sign"](sign, 28) for sign in signs])[:, None] * 2 - 1
        lengths = [1, 3, 5, 5, 7, 7, 7, 7, 7, 7] * (count // 10)
        made = [FORMULAS["random_formula"](part.digits, signs, length) for length in lengths]
        return [(f"expression([{', '.join(images)}]", result) for images, result in made], {
            "x": images_of(part),
            "s": drawn,
        }

    (training, sources), (tests, test_sources) = (
        examples(data.train, count or 10_000),
        examples(data.test, count or 2000),
    )
    queries = [f"{goal}, {result})" for goal, result in training]
    train(layer, partial(random.sample, queries, len(queries)), epochs or 4, 0.003, **sources)
    found = likeliest(layer, [f"{goal}, Answer)" for goal, _ in tests], **test_sources)
    right = [
        ours is not None and abs(ours - result) < 1e-4 for ours, (_, result) in zip(found, tests, strict=True)
    ]
    print(f"  {np.mean(right):.1%} of the test formulas are right")


class Comparison(nn.Module):
    """DeepProbLog's network for sorting: two digits, one-hot, and 20 hidden units."""

    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(20, 20), nn.ReLU(), nn.Linear(20, 2), nn.Softmax(-1))

    def forward(self, first, second):
        return self.layers(nn.functional.one_hot(torch.stack([first, second], 1), 10).flatten(1).float())


def sorting(epochs, count):
    """Bubble sort with a learned comparison, from 256 lists of 4 digits."""
    program = nr.load(SHIPPED / "Forth/Sort/compare.pl")
    layer = nr.nn.ProgramLayer(program, networks={"swap_net": Comparison()}, approximate=True)
    queries = [
        f"forth_sort({each}, {sorted(each)})" for each in np.random.randint(10, size=(256, 4)).tolist()
    ]
    train(layer, partial(random.sample, queries, len(queries)), epochs or 10, 0.1)
    tests = np.random.randint(10, size=(count or 200, 32)).tolist()
    found = likeliest(layer, [f"forth_sort({each}, Answer)" for each in tests])
    right = [ours == sorted(each) for ours, each in zip(found, tests, strict=True)]
    print(f"  {np.mean(right):.1%} of the lists of 32 are sorted")


def memory(epochs, count):
    """Queries that each need a circuit of their own."""
    program = nr.parse(
        "nn(net, [X], Y, [0, 1, 2])::value(X, Y). shifted(X, By, Y) :- value(X, V), Y is V + By."
    )
    layer = nr.nn.ProgramLayer(program, networks={"net": nn.Softmax(-1)})
    images, count, start = torch.randn(100, 3), count or 100_000, time.process_time()
    for first in range(0, count, 1000):
        layer.solve([f"shifted(x({n % 100}), {n}, {n + 1})" for n in range(first, first + 1000)], x=images)
        if first == 0 or (first + 1000) % (count // 5) == 0:
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            print(
                f"  {first + 1000:7,} queries: {peak:.0f} MB at most, {time.process_time() - start:.0f} s",
                flush=True,
            )


def estimates(epochs, count):
    """The median error on three-digit sums, beside that of other methods with as many worlds."""
    program, count = nr.load(SHIPPED / "MNIST/models/addition.pl"), count or 200
    layer = nr.nn.ProgramLayer(program, networks={"mnist_net": nn.Identity()}, approximate=True)
    for name, lead in (("untrained", 0), ("unsure", 3), ("trained", 8)):
        digits, places = torch.randint(10, (count, 6)), torch.tensor([100, 10, 1] * 2)
        chances = (torch.randn(count, 6, 10) + lead * nn.functional.one_hot(digits, 10)).double().softmax(-1)
        totals, rows = (digits * places).sum(1), np.arange(6 * count).reshape(-1, 2, 3)
        numbers = torch.einsum("ni,nj,nk->nijk", *chances.view(-1, 3, 10).unbind(1)).reshape(count, 2, 1000)
        exact = np.array(
            [np.convolve(*pair)[total] for pair, total in zip(numbers.numpy(), totals, strict=True)]
        )
        queries = [
            f"multi_addition({listed(a)}, {listed(b)}, {total})"
            for (a, b), total in zip(rows, totals, strict=True)
        ]
        drawn = torch.multinomial(chances.view(-1, 10), 4096, replacement=True).view(count, 6, -1)
        results = {
            "the layer": layer.solve(queries, x=chances.view(-1, 10)).exp().numpy(),
            "plain sampling": ((drawn * places[:, None]).sum(1) == totals[:, None]).double().mean(1).numpy(),
            "the likeliest worlds": likeliest_worlds(numbers, totals),
        }
        for method, found in results.items():
            error, missed = np.median(abs(found / exact - 1)), np.mean(found < 1e-40)
            bias = np.mean(found / exact) - 1
            print(f"  {name:10}{method:22} error {error:9.4%}, no proof {missed:4.0%}, bias {bias:+.1%}")


def likeliest_worlds(numbers, totals):
    """The sum over those of the 4,096 likeliest worlds that prove the query."""
    found = []
    for (first, second), total in zip(numbers, totals, strict=True):
        chances, worlds = first.outer(second).flatten().topk(4096)
        found.append(chances[worlds // 1000 + worlds % 1000 == total].sum().item())
    return np.array(found)


def main():
    tasks = {task.__name__: task for task in (lists, addition, formulas, sorting, memory, estimates)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=tasks)
    parser.add_argument("--epochs", type=int)
    parser.add_argument("--count", type=int, help="fewer examples, for a quick run")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    for seed in (random.seed, np.random.seed, torch.manual_seed):
        seed(arguments.seed)
    print(tasks[arguments.task].__doc__)
    tasks[arguments.task](arguments.epochs, arguments.count)


if __name__ == "__main__":
    main()
