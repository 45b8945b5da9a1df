"""DeepLog's share of `program_layer.py`, which runs this file with the interpreter that has DeepLog.

DeepLog needs Python 3.12 and an older KLay, so this file imports nothing of ours.
"""

import json
import sys
import time

import torch


def milliseconds(step, seconds=0.5):
    """The processor time of the fastest call, which other work on the machine disturbed least."""
    times = []
    while sum(times) < seconds or len(times) < 2:
        start = time.process_time()
        step()
        times.append(time.process_time() - start)
    return 1000 * min(times)


def addition(digits):
    """A function from the digits' probabilities, highest first and a before b, to those of each sum."""
    from deeplog import Compiler, parse_symbol
    from deeplog.grounding.prolog import str_to_rules
    from deeplog.shape import get_all_symbols
    from deeplog.systems.deepproblog import SimpleGrounder, Solver, compile_to_module

    places = range(2 * digits)
    total = "0"
    for place in places:
        total = f"+({total},*({10 ** (digits - 1 - place % digits)},D{place}))"
    body = ", ".join(f"digit(i{place},D{place})" for place in places)
    text = f"nn(net,[X],Y,[0,1,2,3,4,5,6,7,8,9]) :: digit(X,Y).\ntotal(Z) :- {body}, is(Z,{total})."
    result = Solver(SimpleGrounder()).get_result(tuple(str_to_rules(text)), parse_symbol("total(Z)"))
    module = compile_to_module(result, Compiler())
    # A symbol is ("_", atom, algebra), and an atom is (name, argument, ...).
    inputs = [symbol[1] for symbol in get_all_symbols(module.get_input_shape())]
    wanted = [10 * int(image[0][1:]) + int(value[0]) for _, image, value in inputs]
    sums = torch.tensor([int(symbol[1][1][0]) for symbol in get_all_symbols(module.get_output_shape())])
    columns = sums.argsort()

    def log_probability(probabilities, labels):
        singles = torch.cat(probabilities, dim=1).split(1, dim=1)
        return module(*(singles[index] for index in wanted)).gather(1, columns[labels, None]).log()

    return log_probability


def main():
    torch.set_num_threads(1)
    sys.setrecursionlimit(100_000)
    request = json.load(sys.stdin)
    probabilities = [torch.tensor(rows, requires_grad=True) for rows in request["probabilities"]]
    labels = torch.tensor(request["labels"])
    function = addition(len(probabilities) // 2)
    taken = milliseconds(lambda: function(probabilities, labels).mean().backward())
    print(json.dumps({"milliseconds": taken, "value": function(probabilities, labels).mean().item()}))


if __name__ == "__main__":
    main()
