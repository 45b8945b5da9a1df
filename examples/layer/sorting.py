"""Learn to compare from sorted lists of 4, then sort lists of 32.

One network turns an item into a score, and passes it on to the one that compares. Training is exact. A list
of 32 has too many orders for a circuit, so there the layer runs the program in its likeliest worlds.
"""

import random

import torch
from torch import nn

import neurorules as nr

program = nr.parse("""
nn(scorer, [Item], Score)::score(Item, Score).
nn(comparer, [First, Second])::lower(First, Second).

before(A, B) :- score(A, First), score(B, Second), lower(First, Second).

sorted([], []).
sorted([Item|Items], Sorted) :- sorted(Items, Rest), placed(Item, Rest, Sorted).

placed(Item, [], [Item]).
placed(Item, [Next|Rest], [Item, Next|Rest]) :- before(Item, Next).
placed(Item, [Next|Rest], [Next|Sorted]) :- \\+ before(Item, Next), placed(Item, Rest, Sorted).
""")

random.seed(0)
torch.manual_seed(0)
networks = {"scorer": nn.Embedding(10, 1), "comparer": lambda first, second: (5 * (second - first)).sigmoid()}
nn.init.zeros_(networks["scorer"].weight)
# With a low budget, the layer soon gives up looking for a circuit.
layer = nr.nn.ProgramLayer(program, networks=networks, approximate=True, max_steps=200_000)

lists = [random.choices(range(10), k=4) for _ in range(64)]
optimiser = torch.optim.Adam(layer.parameters(), lr=0.5)
for _ in range(40):
    optimiser.zero_grad()
    (-layer.solve([f"sorted({each}, {sorted(each)})" for each in random.sample(lists, 16)]).mean()).backward()
    optimiser.step()

lists = [random.choices(range(10), k=32) for _ in range(5)]
found = layer.solve([f"sorted({each}, Sorted)" for each in lists])
right = sum(answers.best["Sorted"] == sorted(each) for answers, each in zip(found, lists, strict=True))
print(f"{right} of {len(lists)} lists of 32 are sorted")
