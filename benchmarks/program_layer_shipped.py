"""DeepProbLog's example programs, unchanged, in its exact engine and in `ProgramLayer.solve`.

Both get the same queries and the same random networks, and start with nothing compiled.
"""

import importlib.util
import time
import warnings
import zlib
from pathlib import Path

import torch
from torch import nn

import neurorules as nr

SHIPPED = Path(importlib.util.find_spec("deepproblog").origin).parent / "examples"
IMAGES = torch.randn(8, 1, generator=torch.Generator().manual_seed(0))
A, B, C, D = (f"tensor(x({index}))" for index in range(4))

# For each program: the number of values of each network (0 where it passes a tensor on), and the queries.
PROGRAMS = {
    "minimal/addition.pl": ({"mnist_net": 10}, [f"addition({A}, {B}, 7)", f"addition({A}, {B}, S)"]),
    "MNIST/models/addition.pl": ({"mnist_net": 10}, [f"multi_addition([{A}, {B}], [{C}, {D}], 63)"]),
    "MNIST/models/all_digit_addition.pl": ({"mnist_net": 10}, [f"addition({A}, {B}, {C})"]),
    "MNIST/models/any_sum.pl": ({"mnist_net": 10}, [f"anysum([[{A}, {B}], [{C}, {D}]], 9)"]),
    "MNIST/models/noisy_addition.pl": ({"mnist_net": 10}, [f"addition_noisy({A}, {B}, S)"]),
    "Coins/model.pl": ({"net1": 2, "net2": 2}, [f"game({A}, win)", f"game({A}, loss)"]),
    "Poker/model.pl": (
        {"net1": 4},
        [f"game([{A}, {B}, {C}, {D}], Outcome)", f"game([{A}, {B}, {C}, {D}], card(ace), win)"],
    ),
    "HWF/model.pl": (
        {"net1": 10, "net2": 4},
        [f"expression([{A}], 3)", f"expression([{A}, {B}, {C}], 0.5)", f"expression([{A}, {B}, {C}], R)"],
    ),
    "Forth/Add/choose.pl": ({"neural1": 10, "neural2": 2}, ["add([3, 8], [4, 7], 0, [0, 8, 5])"]),
    "Forth/Sort/compare.pl": (
        {"swap_net": 2},
        ["forth_sort([3, 1, 3, 2], [1, 2, 3, 3])", "forth_sort([5, 9, 0], Sorted)"],
    ),
    "Forth/Sort/quicksort.pl": ({"swap_net": 2}, ["forth_sort([3, 1, 4, 2], Sorted)"]),
    "Forth/WAP/wap.pl": (
        {"rnn": 0, "nn_permute": 6, "nn_op1": 4, "nn_swap": 2, "nn_op2": 4},
        ['wap("Of 12 and 6 pears , 3 are left .", 12, 6, 3, 15)', 'wap("Share 8 , 2 and 4 .", 8, 2, 4, Out)'],
    ),
    "CLUTRR/model.pl": (
        {},
        ["clutrr_edges([1, 2, 3], [rel(1, child, 2), rel(2, child, 3)], 1, grandchild, 3)"],
    ),
    "CLUTRR/model_forward.pl": (
        {"rel_extract": 11, "encoder": 0, "gender_net": 2},
        [
            "clutrr_edges([1, 2], [child(1, 2)], 1, child, 2)",
            "clutrr_edges([1, 2, 3], [child(1, 2), child(2, 3)], 1, grandchild, 3)",
            'gender("1 met her son 2", 1, female)',
            'clutrr_text([1, 2], [s([1, 2], "1 met her son 2")], 1, son, 2)',
        ],
    ),
}


class RandomNetwork(nn.Module):
    """A function of any arguments. DeepProbLog passes numbers and text as terms, one example at a time."""

    def __init__(self, values):
        super().__init__()
        self.values, self.weights = values, torch.randn(3, values or 1, dtype=torch.float64)

    def forward(self, *columns):
        return torch.stack([self.one(*arguments) for arguments in zip(*columns, strict=True)])

    def one(self, *arguments):
        numbers = torch.tensor([as_number(argument) for argument in arguments], dtype=torch.float64)
        outputs = (numbers @ self.weights[: len(numbers)]).sin() * 2
        return outputs.softmax(0) if self.values else outputs


def as_number(argument):
    try:
        return float(argument)
    except Exception:  # ProbLog raises an error of its own for a term that is no number
        return zlib.crc32("".join(filter(str.isalnum, str(argument))).encode()) % 100


def ours(path, networks, query):
    layer = nr.nn.ProgramLayer(nr.load(path), networks=networks).double()
    (found,) = layer.solve([query], x=IMAGES)
    return (
        {query: found.exp().item()}
        if torch.is_tensor(found)
        else {a: p.exp().item() for a, p in found.items()}
    )


def theirs(path, networks, query):
    from deepproblog.engines import ExactEngine
    from deepproblog.model import Model
    from deepproblog.network import Network
    from deepproblog.query import Query
    from problog.logic import Constant, Term

    model = Model(str(path), [Network(network.one, name) for name, network in networks.items()])
    model.set_engine(ExactEngine(model), cache=True)
    model.add_tensor_source("x", {(Constant(index),): image for index, image in enumerate(IMAGES)})
    (found,) = model.solve([Query(Term.from_string(query))])
    return {str(answer): float(probability) for answer, probability in found.result.items()}


def timed(engine, *arguments):
    start = time.process_time()
    try:
        answers = {answer.replace(" ", ""): value for answer, value in engine(*arguments).items()}
    except Exception as error:
        return None, f"{type(error).__name__}: {str(error).splitlines()[0][:90]}"
    return answers, f"{time.process_time() - start:.2f} s"


def main():
    warnings.filterwarnings("ignore", module="deepproblog")
    torch.set_num_threads(1)
    torch.manual_seed(0)
    files = sorted(SHIPPED.rglob("*.pl"))
    print(f"{sum(len(nr.load(path).clauses) > 0 for path in files)} of {len(files)} files load")
    for name, (sizes, queries) in PROGRAMS.items():
        networks = {network: RandomNetwork(values) for network, values in sizes.items()}
        print(name)
        for query in queries:
            (found, our_time), (expected, their_time) = (
                timed(engine, SHIPPED / name, networks, query) for engine in (ours, theirs)
            )
            print(f"  {query}\n    neurorules {our_time}; DeepProbLog {their_time}")
            if found is not None and expected is not None:
                gap = max(
                    abs(found.get(answer, 0) - expected.get(answer, 0)) for answer in {*found, *expected}
                )
                print(f"    answers: {len(found)}; largest difference: {gap:.1e}", flush=True)


if __name__ == "__main__":
    main()
