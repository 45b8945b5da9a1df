"""The figures on a concept model's page, against the model's own public methods and counts by hand."""

import numpy as np
import pytest
import torch

import neurorules as nr
from neurorules.words import percent
from tests.report.pages import Page

NAMES = ["Is <red>", "round"]
PROGRAM = """
nn(reasoner, [X], Y, [left, right])::reasoned(X, Y).
stop(X) :- is_red(X), round(X).
act(X, halt) :- stop(X).
act(X, Y) :- \\+ stop(X), reasoned(X, Y).
"""


@pytest.fixture(scope="module")
def model():
    """Untrained networks do: the page must describe any model."""
    with torch.random.fork_rng():
        torch.manual_seed(0)
        embedding = nr.nn.ConceptEmbedding(16, 2)
        reasoner = nr.nn.ConceptReasoner(embedding.embedding_size, 3)
        network = nr.nn.ConceptNetwork(torch.nn.Flatten(), embedding, reasoner)
    # With weights that add up to nothing, each concept is true of about half of the examples.
    embedding.scorer.weight.data[0] = torch.linspace(-1, 1, embedding.scorer.in_features)
    model = nr.ConceptModel(network, concept_names=NAMES, class_names=["halt", "left", "right"], target="act")
    model.program = nr.parse(PROGRAM)
    return model


@pytest.fixture(scope="module")
def data():
    random = np.random.default_rng(0)
    concepts = random.integers(2, size=(60, 2)).astype(float)
    labels = np.where(concepts.all(axis=1), "halt", random.choice(["left", "right"], 60))
    concepts[:20, 1] = np.nan
    return {
        "inputs": 9 * random.normal(size=(60, 1, 4, 4)).astype("f"),
        "labels": labels,
        "concepts": concepts,
    }


@pytest.fixture(scope="module")
def report(model, data):
    return nr.make_report(model, data)


def test_the_headline_gives_what_sure_rules_decide(model, data, report):
    decided = model.decide(data["inputs"])
    right = np.array(decided.predictions) == data["labels"]
    assert 0 < decided.sure.mean() < 1
    assert report.as_dict()["sure_share"] == decided.sure.mean()
    assert report.as_dict()["sure_accuracy"] == right[decided.sure].mean()


def test_each_rule_has_its_kind_its_support_and_pictures_of_its_examples(model, data, report):
    page, stops = Page(report.html), (model.encode(data["inputs"])[1] > 0.5).all(dim=1).numpy()
    assert page.texts(".//td[@class='words']/span") == ["Sure", "Gated"]
    assert page.texts(".//td[@class='support']") == [str(stops.sum()), str(60 - stops.sum())]
    assert "act is left or right, as the reasoner chooses" in page.texts(".//tr[@id='rule-2']//p")[0]
    assert page.texts(".//details[@class='definitions']//p") == [
        "If Is <red> is true and round is true, then stop holds."
    ]
    captions = page.texts(".//tr[@id='rule-1']//figure[img]")
    assert len(captions) == min(8, stops.sum()) > 0
    for caption in captions:
        row = int(caption.strip("# ✗")) - 1
        assert (stops[row], "✗" in caption) == (True, data["labels"][row] != "halt")


def test_a_concepts_accuracy_counts_only_its_labels(model, data, report):
    right = (model.encode(data["inputs"])[1].numpy() > 0.5) == data["concepts"]
    lines = Page(report.html).lines(".//section[@id='concepts']//table")
    assert [[line[0], *line[3:]] for line in lines] == [
        ["Is <red>", "60", percent(right[:, 0].mean())],
        ["round", "40", percent(right[20:, 1].mean())],
    ]


def test_the_curve_is_the_accuracy_under_real_interventions(model, data, report):
    lines, corrected = Page(report.html).lines(".//section[@id='correcting-concepts']//table"), {}
    assert len(lines) == 3
    for name, _, shown in lines:
        corrected |= {name: data["concepts"][:, NAMES.index(name)]} if name in NAMES else {}
        predictions = model.predict(data["inputs"], interventions=corrected)
        assert shown == percent(np.mean(predictions == data["labels"]))


def test_each_mistakes_change_gives_the_answer_that_it_states(model, data, report):
    articles = [each for each in Page(report.html).root.iter("article") if each.find("div/ul") is not None]
    assert articles
    for article in articles:
        row = int(article.findtext("h3").split()[1]) - 1
        changes = {each[0].text: each[2].text == "true" for each in article.iterfind("div/ul/li")}
        (answer,) = model.predict(data["inputs"][row : row + 1], interventions=changes)
        assert answer == article.findtext("div/p/bdi")


def test_inputs_alone_give_a_page_with_no_scores(model, data):
    report = nr.make_report(model, data["inputs"])
    assert Page(report.html).texts(".//h2") == ["Concepts", "Rules", "Predictions", "Program"]
    assert report.as_dict()["concept_accuracy"] is None
