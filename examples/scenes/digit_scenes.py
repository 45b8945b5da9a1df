"""Learn a rule with variables over scenes of digits, from what a network reads in each.

A scene is a row of four handwritten digits, and it `stutters` if two neighbours are the same. The learner
sees only that label, and the network's probabilities as uncertain facts. It uses scikit-learn's small digits,
or MNIST with `--mnist`.
"""

import math
import sys
from itertools import pairwise
from pathlib import Path

import torch
from torch import nn

import neurorules as nr
from neurorules.datasets import bundled_digits, mnist

ON_MNIST = "--mnist" in sys.argv
WIDTH, SCENES, LABELLED = 4, 600 if ON_MNIST else 200, 5000 if ON_MNIST else 600
OUTPUT = Path("build/scenes")
# In place of the facts: a scene is a list of images, and the network reads them.
PERCEPTION = """
nn(reader, [Image], Digit, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9])::digit(Image, Digit).
beside([Left, Right | _], Left, Right).
beside([_ | Rest], Left, Right) :- beside(Rest, Left, Right).
"""
QUERY = "stutters([x(0), x(1), x(2), x(3)])"


def tensors(images, width, count):
    pixels, digits = map(torch.from_numpy, images.tuples(width, count))
    return pixels / 255, digits


def trained_reader(images):
    torch.manual_seed(0)
    pixels, digits = tensors(images, 1, LABELLED)
    scores = nn.Sequential(
        nn.Flatten(), nn.Linear(math.prod(pixels.shape[1:]), 128), nn.ReLU(), nn.Linear(128, 10)
    )
    optimiser = torch.optim.Adam(scores.parameters(), lr=0.01)
    for batch in torch.randint(LABELLED, (300, 128)):
        optimiser.zero_grad()
        nn.functional.cross_entropy(scores(pixels[batch]), digits[batch, 0]).backward()
        optimiser.step()
    return nn.Sequential(scores, nn.Softmax(-1))


def stutters(digits):
    return (digits[:, 1:] == digits[:, :-1]).any(1)


def write_task(folder, reader, pixels, digits):
    """The scenes as facts. What the network reads in one image is one annotated disjunction."""
    facts, examples = [], []
    for scene, (images, label) in enumerate(zip(pixels, stutters(digits), strict=True)):
        names = [f"image{scene * WIDTH + place}" for place in range(WIDTH)]
        facts += [f"beside(scene{scene}, {left}, {right})." for left, right in pairwise(names)]
        for name, chances in zip(names, reader(images).tolist(), strict=True):
            rounded_down = (math.floor(chance * 1000) / 1000 for chance in chances)
            facts.append("; ".join(f"{p}::digit({name}, {d})" for d, p in enumerate(rounded_down) if p) + ".")
        examples.append(f"{'pos' if label else 'neg'}(stutters(scene{scene})).")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "bk.pl").write_text("\n".join(facts))
    (folder / "exs.pl").write_text("\n".join(examples))


data = mnist() if ON_MNIST else bundled_digits()
print(f"Data: {data.name} ({data.credit})")
reader = trained_reader(data.train)
write_task(OUTPUT / "train", reader, *tensors(data.train, WIDTH, SCENES))
learned = nr.learn_relations(OUTPUT / "train", max_body=4, recursion=False)
print(learned.summary, learned.model, sep="\n\n")

program = nr.parse(f"{learned.model}{PERCEPTION}query({QUERY}).")
pixels, digits = tensors(data.test, WIDTH, None)
layer = nr.nn.ProgramLayer(program, QUERY, networks={"reader": reader})
right = (layer(x=pixels).exp().flatten() > 0.5) == stutters(digits)
print(f"From images: {right.double().mean():.1%} of {len(right):,} test scenes right")

(OUTPUT / "stutters.pl").write_text(nr.to_deepproblog(program))
print(f"Wrote {OUTPUT / 'stutters.pl'}. {nr.check_export(program, to='deepproblog')}")
