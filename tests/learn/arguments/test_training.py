import numpy as np
import pytest
import torch

from neurorules.argumentation.model import GraphModel
from neurorules.formats.tables import as_table, encode, encode_labels, infer_vocabulary
from neurorules.learn.arguments.edge_scores import Catalogue, EdgeScorer
from neurorules.learn.arguments.genome import Gene, inputs_of
from neurorules.learn.arguments.inputs import Input
from neurorules.learn.arguments.settings import NUMERIC_FORMS
from neurorules.learn.arguments.training import Batch, TrainingRows, train
from neurorules.learn.arguments.writing import write_graph
from neurorules.learn.tables import Examples

HIGH, RAMP, RED = Input(0, "above", (0.5,)), Input(1, "rising", (0.0, 1.0)), Input(2, "is", (1.0,))


def table_of(classes):
    random = np.random.default_rng(0)
    a, b, colour = (
        random.random(400).round(2),
        random.random(400).round(2),
        random.choice(["blue", "red"], 400),
    )
    signal = 2 * (a > 0.5) + 2 * b * (colour == "red") + random.normal(size=400)
    labels = np.digitize(signal, [1, 2][: classes - 1])
    table = as_table({"a": a, "b": b, "colour": colour, "y": np.array(["p", "q", "r"])[labels]})
    vocabulary = infer_vocabulary(table, "y")
    rows = encode(table, vocabulary)
    return rows, TrainingRows(Examples.unweighted(rows, encode_labels(table, vocabulary)))


def genomes_for(outputs):
    """Of several sizes and depths, so that a batch of them needs padding."""
    biases, last = {Gene((output,)): 0.1 for output in range(outputs)}, (outputs - 1,)
    hidden = {Gene(last, via=7): 1.5, Gene((*last, 7)): -0.5, Gene((*last, 7), (RAMP,)): 2.0}
    deep = {Gene((*last, 7), via=3): -1.0, Gene((*last, 7, 3)): 0.2, Gene((*last, 7, 3), (RED,)): 1.0}
    flat = biases | {Gene((0,), (HIGH,)): 0.3, Gene(last, (RAMP, RED)): -0.4}
    return [biases, flat, flat | hidden, flat | hidden | deep]


def torch_loss(genome, weights, examples):
    """The cross-entropy over every row, with no patterns and no padding."""

    def net(path):
        total = torch.zeros(len(examples), dtype=torch.float64)
        for gene, weight in zip(genome, weights, strict=True):
            if gene.target == path:
                inputs = torch.tensor(examples.degrees(gene.inputs)) if gene.inputs else 1
                total = total + weight * (net(gene.hidden).sigmoid() if gene.via else inputs)
        return total

    logits = [net((output,)) for output in range(examples.outputs)]
    logits = torch.stack([torch.zeros_like(logits[0])] * (examples.outputs == 1) + logits, dim=1)
    return torch.nn.functional.cross_entropy(logits, torch.tensor(examples.labels).long(), reduction="sum")


@pytest.mark.parametrize("classes", [2, 3])
def test_the_batch_has_the_loss_and_the_gradient_that_autograd_gives(classes):
    _, examples = table_of(classes)
    genomes = genomes_for(examples.outputs)
    batch = Batch(examples, genomes, [examples.patterns(inputs_of(genome)) for genome in genomes])
    last = batch.forward(batch.start)
    gradients, _ = batch.derivatives(last, batch.backward(last)[1])
    for place, genome in enumerate(genomes):
        slots = [batch.slots[place][gene] for gene in genome]
        weights = torch.tensor(list(genome.values()), dtype=torch.float64, requires_grad=True)
        loss = (
            torch_loss(genome, weights, examples)
            + (torch.tensor(batch.decay[place, slots]) * weights**2).sum() / 2
        )
        loss.backward()
        assert last.losses[place] == pytest.approx(loss.item(), rel=1e-5)
        assert gradients[place, slots] == pytest.approx(weights.grad.numpy(), abs=1e-3)


@pytest.mark.parametrize("classes", [2, 3])
def test_training_reaches_the_loss_that_lbfgs_reaches(classes):
    _, examples = table_of(classes)
    genome = genomes_for(examples.outputs)[1]
    weights = torch.zeros(len(genome), dtype=torch.float64, requires_grad=True)
    optimiser = torch.optim.LBFGS([weights], max_iter=60, line_search_fn="strong_wolfe")

    def closure():
        optimiser.zero_grad()
        (loss := torch_loss(genome, weights, examples)).backward()
        return loss

    optimiser.step(closure)
    trained = train(examples, genomes_for(examples.outputs))[1]
    assert torch_loss(genome, trained.genome.values(), examples).item() == pytest.approx(
        closure().item(), abs=0.05
    )


@pytest.mark.parametrize("classes", [2, 3])
def test_the_written_graph_is_the_trained_genome(classes):
    rows, examples = table_of(classes)
    for each in train(examples, genomes_for(examples.outputs)):
        graph = write_graph(each.genome, rows.vocabulary)
        chances = GraphModel(graph).probabilities(rows)[np.arange(len(rows)), examples.labels]
        assert graph.edge_count == each.edges
        assert -np.log(chances).sum() == pytest.approx(
            torch_loss(each.genome, each.genome.values(), examples).item(), abs=0.1
        )


@pytest.mark.parametrize("classes", [2, 3])
def test_advice_foresees_the_loss_that_an_edge_saves(classes):
    _, examples = table_of(classes)
    biases, target = genomes_for(examples.outputs)[0], (examples.outputs - 1,)
    (parent,) = train(examples, [biases | {Gene(target, (HIGH,)): 0.0}])
    (advice,) = EdgeScorer(Catalogue(examples, NUMERIC_FORMS), parent.genome).best(target, (RED,), [1])
    (child,) = train(examples, [parent.genome | {Gene(target, (advice.input, RED)): 0.0}])
    assert advice.supports
    assert advice.gain == pytest.approx(parent.loss - child.loss, rel=0.3)
