import itertools
import math

import pytest
import torch

from neurorules.errors import DataError, SettingError
from neurorules.nn.reasoner import ConceptReasoner, run_rules

TNORMS = ["godel", "product"]


def one_rule(values):
    return torch.tensor(values, dtype=torch.float32).reshape(1, -1, 1)


@pytest.mark.parametrize("tnorm", TNORMS)
def test_the_papers_banana_is_a_banana(tnorm):
    layer = ConceptReasoner(4, 1, tnorm=tnorm)
    assert layer.execute(torch.tensor([[1.0, 0, 1]]), one_rule([0, 0, 1]), one_rule([0, 1, 1])).item() == 1


@pytest.mark.parametrize("tnorm", TNORMS)
def test_crisp_degrees_give_boolean_logic(tnorm):
    layer = ConceptReasoner(4, 1, tnorm=tnorm)
    for truths, roles, relevances in itertools.product(itertools.product([0, 1], repeat=2), repeat=3):
        expected = all(c == role for c, role, used in zip(truths, roles, relevances, strict=True) if used)
        assert layer.execute(torch.tensor([truths]), one_rule(roles), one_rule(relevances)).item() == expected


@pytest.mark.parametrize(
    ("tnorm", "both", "either"),
    [("godel", min, max), ("product", lambda a, b: a * b, lambda a, b: a + b - a * b)],
)
def test_the_output_follows_the_equations_one_number_at_a_time(tnorm, both, either):
    torch.manual_seed(0)
    layer = ConceptReasoner(3, 2, tnorm=tnorm, temperature=0.7).double()
    embeddings, truths = torch.randn(1, 4, 3).double(), torch.rand(1, 4).double()
    for label in range(2):
        scores = layer.relevance_network(embeddings)[0, :, label].tolist()
        roles = layer.role_network(embeddings)[0, :, label].sigmoid().tolist()
        gammas = [math.log(math.exp(score) / sum(map(math.exp, scores))) for score in scores]
        expected = 1.0
        for c, role, gamma in zip(truths[0].tolist(), roles, gammas, strict=True):
            relevance = 1 / (1 + math.exp(-(gamma - 0.7 / 4 * sum(gammas))))
            literal = both(either(1 - role, c), either(1 - c, role))
            expected = both(expected, either(1 - relevance, literal))
        assert layer(embeddings, truths)[0, label].item() == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("tnorm", TNORMS)
def test_gradients_match_finite_differences(tnorm):
    torch.manual_seed(1)
    layer = ConceptReasoner(3, 2, tnorm=tnorm).double()
    embeddings = torch.randn(2, 3, 3).double().requires_grad_()
    truths = (0.1 + 0.8 * torch.rand(2, 3)).double().requires_grad_()
    assert torch.autograd.gradcheck(layer, (embeddings, truths))


@pytest.mark.parametrize("tnorm", TNORMS)
def test_an_empty_batch_and_any_number_of_concepts_work(tnorm):
    layer = ConceptReasoner(4, 3, tnorm=tnorm)
    assert layer(torch.zeros(0, 5, 4), torch.zeros(0, 5)).shape == (0, 3)
    assert layer(torch.zeros(2, 9, 4), torch.ones(2, 9, dtype=torch.bool)).shape == (2, 3)


@pytest.mark.parametrize(
    ("embeddings", "truths", "message"),
    [
        (torch.zeros(1, 2, 4), torch.tensor([[0.5, 3.0]]), r"truths must lie in \[0, 1\].*sigmoid"),
        (torch.zeros(1, 2, 4), torch.tensor([[0.5, math.nan]]), "truths holds NaN"),
        (torch.zeros(1, 2, 4), torch.zeros(1, 3), r"truths must be a tensor of shape \(1, 2\)"),
        (torch.zeros(1, 2, 4), [[0.0, 1.0]], "truths must be a tensor.*not a list"),
        (torch.zeros(1, 2, 5), torch.zeros(1, 2), r"embeddings must .* \(batch, concepts, 4\)"),
        (torch.zeros(1, 0, 4), torch.zeros(1, 0), "at least one concept"),
        (torch.full((1, 2, 4), math.inf), torch.zeros(1, 2), "embeddings holds NaN or an infinity"),
    ],
)
def test_bad_input_names_the_argument(embeddings, truths, message):
    with pytest.raises(DataError, match=message):
        ConceptReasoner(4, 2)(embeddings, truths)


@pytest.mark.parametrize("setting", [{"tnorm": "lukasiewicz"}, {"temperature": math.nan}, {"classes": 0}])
def test_a_bad_setting_is_named(setting):
    with pytest.raises(SettingError, match=next(iter(setting))):
        ConceptReasoner(**{"embedding_size": 4, "classes": 2, **setting})


@pytest.mark.parametrize(("temperature", "scale"), [(100, 1), (100, 1000), (30, 5), (1, 1), (-3, 1)])
def test_rules_among_many_classes_give_the_layers_degrees_and_gradients(temperature, scale):
    torch.manual_seed(2)
    layer = ConceptReasoner(3, 70, temperature=temperature).double()
    embeddings = (scale * torch.randn(40, 60, 3)).double().requires_grad_()
    truths = [torch.rand(40, 60).double().requires_grad_() for _ in range(2)]
    weights = torch.randn(2, 40, 70).double()

    def with_gradients(degrees):
        total = (weights * torch.stack(degrees)).sum()
        wanted = [embeddings, *truths, *layer.parameters()]
        return [*degrees, *torch.autograd.grad(total, wanted, materialize_grads=True)]

    expected = with_gradients([layer(embeddings, own) for own in truths])
    torch.testing.assert_close(with_gradients(run_rules(layer, embeddings, *truths)), expected)
