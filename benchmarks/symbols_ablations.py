"""MNIST-Addition without parts of our recipe. Accuracy is still that of the encoder and the printed rules.

    python benchmarks/symbols_ablations.py paper headless --seeds 2

`paper` is Appendix H of Barbiero et al. as written: the image classifier of Manhaeve et al., a hard
Gumbel-softmax at temperature 1.25, a task head with 30 hidden units, and DCR at τ = 100. The paper gives no
optimiser for it, so it gets Adam at 1e-3. `headless` has our encoder, start, distortions and push to use
each symbol, but DCR's loss is all that trains it. It has no spare symbols: the head merges those.
"""

from __future__ import annotations

import argparse

import torch
from symbols import examples, known_table, report
from torch import Tensor, nn
from torch.nn import functional

import neurorules as nr
from neurorules.learn.symbols.cells import count_cells
from neurorules.learn.symbols.discovery import imitate_clusters
from neurorules.learn.symbols.induction import Wording, induce
from neurorules.learn.symbols.training import BATCH, Examples, distort
from neurorules.learn.training.loop import Trainer
from neurorules.models.encoders import InputForm
from neurorules.nn.encoders import read_symbols

SYMBOLS, CONCEPTS, SUMS, EMBEDDING = 10, 20, 19, 30


def lenet() -> nn.Module:
    return nn.Sequential(
        *(nn.Conv2d(1, 6, 5), nn.MaxPool2d(2), nn.ReLU(), nn.Conv2d(6, 16, 5), nn.MaxPool2d(2), nn.ReLU()),
        *(nn.Flatten(), nn.Linear(256, 120), nn.ReLU(), nn.Linear(120, 84), nn.ReLU()),
    )


class Network(nn.Module):
    """The encoder, DCR on embeddings of both images' features, and in the paper's recipe the task head."""

    def __init__(self, *, paper: bool) -> None:
        super().__init__()
        network, features = (lenet(), 84) if paper else (nr.nn.ImageEncoder((1, 28, 28)), 128)
        self.encoder = nr.nn.SymbolEncoder(network, features=features, symbols=SYMBOLS)
        self.embeddings = nn.Sequential(nn.Linear(2 * features, CONCEPTS * EMBEDDING), nn.LeakyReLU())
        self.reasoner = nr.nn.ConceptReasoner(EMBEDDING, SUMS, temperature=100)
        self.head = nn.Sequential(nn.Linear(CONCEPTS, 30), nn.ReLU(), nn.Linear(30, SUMS)) if paper else None

    def loss(self, images: Tensor, sums: Tensor) -> Tensor:
        features = self.encoder.features(images)
        logits = self.encoder.choice(features)
        truths = functional.gumbel_softmax(logits, tau=1.25, hard=True).view(-1, CONCEPTS)
        embeddings = self.embeddings(features.view(len(sums), -1)).view(-1, CONCEPTS, EMBEDDING)
        # The straight-through sum can pass 1 by a rounding error.
        degrees = self.reasoner(embeddings, truths + (truths.clamp(0, 1) - truths).detach())
        loss = functional.binary_cross_entropy(degrees, functional.one_hot(sums, SUMS).float())
        if self.head is not None:
            return loss + functional.cross_entropy(self.head(truths), sums)
        use = logits.softmax(dim=-1).mean(dim=0)
        return SUMS * loss + 0.1 * (use * (use + 1e-9).log()).sum()


def measure(recipe: str, seed: int, epochs: int) -> float:
    torch.manual_seed(seed)
    paper = recipe == "paper"
    (inputs, sums), (test_inputs, test_sums) = examples("addition", seed)
    train = Examples(torch.from_numpy(inputs[:, :, None]) / 255, torch.from_numpy(sums), SUMS)
    network = Network(paper=paper).to(memory_format=torch.channels_last)
    if not paper:
        imitate_clusters(network.encoder, train.sample(2000), SYMBOLS)
    trainer = Trainer(network, torch.optim.Adam(network.parameters(), lr=1e-3 if paper else 3e-3, fused=True))
    for chosen in trainer.batches(len(train), BATCH, epochs * len(train) // BATCH):
        images = train.inputs[chosen].flatten(0, 1)
        trainer.update(network.loss(images if paper else distort(images), train.labels[chosen]))
    read = read_symbols(network.encoder, train.inputs).argmax(dim=-1).numpy()
    rules = induce(
        count_cells(read, sums, SUMS), Wording("addition", "digit", range(SUMS), SYMBOLS), lift=False
    )
    model = nr.SymbolModel(network.encoder, rules.program, rules.table, InputForm((1, 28, 28), 0, 1))
    accuracy = model.score(test_inputs[:, :, None] / 255, test_sums)
    used = (torch.bincount(torch.from_numpy(read).flatten()) > read.size / 1000).sum()
    equivalent = nr.compare(rules.table, known_table("addition"), align=True).equivalent
    print(
        f"{recipe}, seed {seed}: {accuracy:.2%} right; {used} symbols in use; "
        f"{len(rules.table.clauses) - 1} rules; equivalent: {equivalent}",
        flush=True,
    )
    return accuracy


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("recipes", nargs="+", choices=["paper", "headless"])
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--epochs", type=int, default=4)
    options = parser.parse_args()
    for recipe in options.recipes:
        report(recipe, [measure(recipe, seed, options.epochs) for seed in range(options.seeds)])


if __name__ == "__main__":
    main()
