"""Learn to read formulas such as 3 + 4 * 2 - 7 from their results alone.

Seven symbols can be read in 640,000 ways, which is too many for a circuit, so the layer is approximate.
"""

import random

import numpy as np
import torch
from PIL import Image, ImageDraw
from torch import nn

import neurorules as nr

PROGRAM = """
nn(digit_reader, [Image], Digit, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9])::digit(Image, Digit).
nn(sign_reader, [Image], Sign, [plus, minus, times, over])::sign(Image, Sign).

formula([First|Rest], Result) :- value(First, Rest, Value), abs(Value - Result) < 0.0001.
value(First, Rest, Value) :- digit(First, Digit), read_on(Rest, 0, Digit, Value).

% The second argument adds up the finished terms, and the third is the term being read.
read_on([], Sum, Term, Value) :- Value is Sum + Term.
read_on([S, D|Rest], Sum, Term, Value) :-
    sign(S, Sign), digit(D, Digit), step(Sign, Digit, Sum, Term, Sum1, Term1),
    read_on(Rest, Sum1, Term1, Value).

step(plus, Digit, Sum, Term, Sum1, Digit) :- Sum1 is Sum + Term.
step(minus, Digit, Sum, Term, Sum1, Term1) :- Sum1 is Sum + Term, Term1 is -Digit.
step(times, Digit, Sum, Term, Sum, Term1) :- Term1 is Term * Digit.
step(over, Digit, Sum, Term, Sum, Term1) :- Digit > 0, Term1 is Term / Digit.
"""
# The strokes of +, -, * and /, each from one point to another.
STROKES = [
    [(-1, 0, 1, 0), (0, -1, 0, 1)],
    [(-1, 0, 1, 0)],
    [(-1, -1, 1, 1), (-1, 1, 1, -1)],
    [(-0.6, 1, 0.6, -1)],
]


def draw_sign(sign, size):
    """An image from 0 to 1, drawn with an unsteady hand."""
    picture = Image.new("L", (56, 56))
    scale, centre = random.uniform(12, 20), np.array([random.gauss(28, 2), random.gauss(28, 2)] * 2)
    for stroke in STROKES[sign]:
        ends = [random.gauss(end, 2) for end in centre + scale * np.array(stroke)]
        ImageDraw.Draw(picture).line(ends, fill=255, width=random.randint(3, 7))
    return torch.tensor(np.array(picture.resize((size, size)))) / 255


def random_formula(digits, signs, length):
    """The images of a formula, as "x(3), s(8), x(5)", and its result."""
    first = random.randrange(len(digits))
    images, terms = [f"x({first})"], [int(digits[first])]
    while len(images) < length:
        s, d = random.randrange(len(signs)), random.randrange(len(digits))
        sign, digit = signs[s], int(digits[d])
        if sign < 2:
            terms.append(-digit if sign else digit)
        elif sign == 2 or digit:
            terms[-1] *= digit if sign == 2 else 1 / digit
        else:
            continue
        images += [f"s({s})", f"x({d})"]
    return images, round(float(sum(terms)), 6)


def new_reader(classes):
    return nn.Sequential(nn.Flatten(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, classes), nn.Softmax(-1))


def main():
    random.seed(0)
    torch.manual_seed(0)
    data, signs = nr.datasets.bundled_digits(), [0, 1, 2, 3] * 100
    train, test = (
        {"x": torch.tensor(part.pixels) / 255, "s": torch.stack([draw_sign(sign, 8) for sign in signs])}
        for part in (data.train, data.test)
    )
    networks = {"digit_reader": new_reader(10), "sign_reader": new_reader(4)}
    program = nr.parse(PROGRAM)
    layer = nr.nn.ProgramLayer(program, networks=networks, approximate=True, samples=512, max_steps=200_000)
    optimiser = torch.optim.Adam(layer.parameters(), lr=0.02)
    for _ in range(80):
        batch = [random_formula(data.train.digits, signs, length) for length in [1, 3, 5, 7] * 8]
        queries = [f"formula([{', '.join(images)}], {result})" for images, result in batch]
        optimiser.zero_grad()
        (-layer.solve(queries, **train).mean()).backward()
        optimiser.step()

    batch = [random_formula(data.test.digits, signs, 7) for _ in range(30)]
    found = layer.solve(
        [f"value({first}, [{', '.join(rest)}], Value)" for (first, *rest), _ in batch], **test
    )
    values = [answers.best["Value"] if answers else np.nan for answers in found]
    right = np.isclose(values, [result for _, result in batch], atol=1e-4).sum()
    print(f"{right} of {len(batch)} new formulas of 7 symbols are right")


if __name__ == "__main__":
    main()
