"""Learn digits and one-digit addition from sums, then add long numbers with no more training.

python multi_digit.py              learns from scikit-learn's 8 × 8 digits, in a few seconds
python multi_digit.py model.nrm    uses the model that `neurorules demo mnist-addition -o .` wrote
"""

import sys
from pathlib import Path

import numpy as np
import torch

import neurorules as nr

CARRY = Path(__file__).with_name("carry.nr").read_text()


def add(model, left, right):
    """The digits of each sum, units first. `left` and `right` are (sums, places, height, width)."""
    count, places = left.shape[:2]
    program = nr.parse(f"{model.program}\n{CARRY}\nplaces({places}).")
    layer = nr.nn.ProgramLayer(program, "sum_digit(Place, Digit)", networks={"digit_net": model.encoder})
    with torch.no_grad():
        answers = layer(a=torch.from_numpy(left).float(), b=torch.from_numpy(right).float()).exp().numpy()
    chances = np.zeros((count, places + 1, 10))
    for column, answer in enumerate(layer.answers):
        place, digit = (argument.value for argument in answer.args)
        chances[:, place, digit] = answers[:, column]
    return chances.argmax(axis=2)


def number(digits):
    return digits @ 10 ** np.arange(digits.shape[1])


def accuracy(model, images, places, count):
    """The share of sums that are right in every digit."""
    pixels, digits = images.tuples(2 * places, count)
    sums = add(model, pixels[:, :places], pixels[:, places:])
    return np.mean(number(sums) == number(digits[:, :places]) + number(digits[:, places:]))


def main():
    if len(sys.argv) > 1:
        data, model = nr.datasets.mnist(), nr.SymbolModel.load(sys.argv[1])
    else:
        data = nr.datasets.bundled_digits()
        pairs, digits = data.train.tuples(2, 2000)
        model = nr.learn_symbols(
            pairs, digits.sum(axis=1), symbols=10, epochs=4, target="addition", symbol_name="digit"
        )
    print(model.program)
    for places in (1, 2, 4, 15):
        print(f"{places:2}-digit numbers: {accuracy(model, data.test, places, 100):.1%} of sums right")


if __name__ == "__main__":
    main()
