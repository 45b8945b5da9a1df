"""Learn to read digits from the sums of lists. Each list has its own length, and so its own query."""

import random

import torch
from torch import nn

import neurorules as nr

program = nr.parse("""
nn(reader, [Image], Digit, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9])::digit(Image, Digit).

total([], 0).
total([Image|Images], Sum) :- digit(Image, Digit), total(Images, Rest), Sum is Digit + Rest.
""")


def lists(digits, count, longest):
    """Lists such as "[x(17), x(4)]", with their sums."""
    for _ in range(count):
        chosen = random.sample(range(len(digits)), random.randint(1, longest))
        yield f"[{', '.join(f'x({index})' for index in chosen)}]", int(digits[chosen].sum())


random.seed(0)
torch.manual_seed(0)
data = nr.datasets.bundled_digits()
train, test = (torch.tensor(part.pixels) / 255 for part in (data.train, data.test))

reader = nn.Sequential(nn.Flatten(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 10), nn.Softmax(-1))
layer = nr.nn.ProgramLayer(program, networks={"reader": reader})
optimiser = torch.optim.Adam(layer.parameters(), lr=0.02)
for _ in range(120):
    queries = [f"total({images}, {total})" for images, total in lists(data.train.digits, 32, longest=4)]
    optimiser.zero_grad()
    (-layer.solve(queries, x=train).mean()).backward()
    optimiser.step()

examples = list(lists(data.test.digits, 200, longest=6))
found = layer.solve([f"total({images}, Sum)" for images, _ in examples], x=test)
right = sum(answers.best["Sum"] == total for answers, (_, total) in zip(found, examples, strict=True))
print(f"{right} of {len(examples)} sums of up to 6 new digits are right")
