"""How long an argument graph takes to learn on Adult, and what training a generation together saves.

python benchmarks/arguments_timing.py [--only commands generation]
"""

import argparse
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
from rules_common import as_examples

from neurorules import datasets
from neurorules.formats.tables import infer_vocabulary, write_table
from neurorules.learn.arguments import search as search_module
from neurorules.learn.arguments.search import ISLAND_SIZE, GraphSearch, evolve, generation
from neurorules.learn.arguments.settings import ArgumentSettings
from neurorules.learn.arguments.training import train

NEURORULES = [sys.executable, "-c", "from neurorules.cli.main import main; main()"]
MOST_EPOCHS = 2000


def timed(function, runs=1):
    return min(timeit.repeat(function, timer=time.process_time, number=1, repeat=runs))


def commands():
    with tempfile.TemporaryDirectory() as folder:
        write_table(Path(folder, "adult.csv"), (adult := datasets.adult()).table)
        for flags in ("--max-edges 14", "--max-edges 30", "--max-edges 30 --jobs 2"):
            line = f"learn adult.csv --target {adult.target} --method arguments {flags} -o graph.nr"
            start = time.perf_counter()
            subprocess.run([*NEURORULES, *line.split()], cwd=folder, check=True, capture_output=True)
            print(f"{line}: {time.perf_counter() - start:.1f} s", flush=True)


def train_alone(examples, individual):
    """The usual way: a fresh torch network, and Adam on every row until it is within 0.1% of our loss."""
    nodes = []
    for path in sorted({gene.target for gene in individual.genome}, key=len, reverse=True):
        genes = [gene for gene in individual.genome if gene.target == path and gene.size]
        inputs = [examples.degrees(gene.inputs) for gene in genes if gene.inputs]
        matrix = torch.tensor(np.array(inputs, np.float32).reshape(len(inputs), len(examples)).T.copy())
        nodes.append(
            (path, matrix, [gene.hidden for gene in genes if gene.via], torch.nn.Linear(len(genes), 1))
        )
    labels = torch.tensor(examples.labels, dtype=torch.float32)[:, None]
    optimiser = torch.optim.Adam([weight for *_, layer in nodes for weight in layer.parameters()], lr=0.3)
    for _ in range(MOST_EPOCHS):
        nets = {}
        for path, matrix, hidden, layer in nodes:
            nets[path] = layer(
                torch.cat([matrix, *(nets[each].sigmoid() for each in hidden)], 1) if hidden else matrix
            )
        loss = torch.nn.functional.binary_cross_entropy_with_logits(nets[(0,)], labels, reduction="sum")
        if loss.item() <= 1.001 * individual.loss:
            return
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()


def one_generation(data, edges):
    vocabulary, settings = infer_vocabulary(data.table, data.target), ArgumentSettings(max_edges=edges)
    search = GraphSearch.on(as_examples(data.table, vocabulary), settings.limits(2), np.random.default_rng(0))
    examples = search.breeder.catalogue.examples
    evolve(search, search.greedy(), search.default_score(), ArgumentSettings(generations=3))
    with patch.object(search_module, "train", wraps=train) as spy:
        islands = range(settings.population_size // ISLAND_SIZE)
        whole = timed(lambda: [generation(search, search.front()[::-1], ISLAND_SIZE) for _ in islands])
    batches = [call.args[1] for call in spy.call_args_list]
    genomes = [genome for batch in batches for genome in batch]
    individuals = train(examples, genomes)
    train_alone(examples, individuals[0])  # torch loads much of itself on the first step
    seconds = {
        "together": timed(lambda: [train(examples, batch) for batch in batches], runs=5),
        "the whole generation, with breeding": whole,
        "one by one, our trainer": timed(lambda: [train(examples, [genome]) for genome in genomes], runs=5),
        "one by one, torch and Adam": timed(lambda: [train_alone(examples, each) for each in individuals]),
    }
    print(f"{data.name}, at most {edges} edges: a generation trains {len(genomes)} graphs")
    for name, value in seconds.items():
        print(
            f"  {name:36} {value:7.3f} CPU-s  {value / seconds['together']:6.1f} times together", flush=True
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "--only", nargs="+", choices=["commands", "generation"], default=["commands", "generation"]
    )
    parts = parser.parse_args().only
    torch.set_num_threads(1)
    if "commands" in parts:
        commands()
    if "generation" in parts:
        one_generation(datasets.adult(), 14)
        one_generation(datasets.mushroom(), 10)
