"""Learn to read digits from sums of which a fifth are random, and learn that share too."""

import random

import torch
from torch import nn

import neurorules as nr

program = nr.parse("""
nn(reader, [Image], Digit, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9])::digit(Image, Digit).
t(0.5)::careless.
1/19::guessed(Sum) :- between(0, 18, Sum).

sum(Left, Right, Sum) :- digit(Left, A), digit(Right, B), Sum is A + B.
labelled(Left, Right, Sum) :- \\+ careless, sum(Left, Right, Sum).
labelled(_, _, Sum) :- careless, guessed(Sum).
""")

random.seed(0)
torch.manual_seed(0)
data = nr.datasets.bundled_digits()
train, test = (torch.tensor(part.pixels) / 255 for part in (data.train, data.test))
queries = []
for _ in range(4000):
    left, right = random.sample(range(len(train)), 2)
    label = random.randint(0, 18) if random.random() < 0.2 else data.train.digits[[left, right]].sum()
    queries.append(f"labelled(x({left}), x({right}), {label})")

reader = nn.Sequential(nn.Flatten(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 10), nn.Softmax(-1))
layer = nr.nn.ProgramLayer(program, networks={"reader": reader})
optimiser = torch.optim.Adam(layer.parameters(), lr=0.02)
for _ in range(200):
    optimiser.zero_grad()
    (-layer.solve(random.sample(queries, 64), x=train).mean()).backward()
    optimiser.step()

print(layer.trained_program().clauses[1])
print(f"{(reader(test).argmax(1).numpy() == data.test.digits).mean():.0%} of new digits are read right")
