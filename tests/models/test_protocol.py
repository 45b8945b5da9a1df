"""A new kind of model is one adapter, and a model that cannot do something says so."""

import numpy as np
import pytest

import neurorules as nr
from neurorules.errors import DataError, SettingError
from neurorules.models import loading
from neurorules.models.data import as_file
from neurorules.models.findings import Findings, Section
from neurorules.models.protocol import Bound, Model, Predictions
from neurorules.models.storage import ModelFile, write_model_file
from neurorules.tabular.explain import RowExplanation
from tests.cli.running import run, run_json
from tests.report.pages import Page

WORDS = "cat short\nhorse long\nox short\nmouse short\n"


class WordLength(Model):
    """Calls a word long if it has more letters than `limit`."""

    kind, noun = "toy", "a toy"
    program = nr.parse("long :- letters(N), limit(L), N > L.", name="toy")

    def __init__(self, limit):
        self.limit = limit

    @classmethod
    def restore(cls, stored, **_):
        return cls(int(stored.weights["limit"][0]))

    def save(self, path):
        write_model_file(path, ModelFile(self.kind, self.program, weights={"limit": np.array([self.limit])}))

    def bind(self, data, *, target=None):
        return Words(self, as_file(data).path.read_text() if as_file(data) else "\n".join(data))


class Words(Bound):
    unit = "word"

    def __init__(self, model, text):
        self.model, self.lines = model, [line.split() for line in text.splitlines()]
        self.excess = np.array([len(word) - model.limit for word, _ in self.lines])

    @property
    def labels(self):
        return np.array([self.classes.index(label) for _, label in self.lines])

    def predict(self):
        chances = np.eye(2)[(self.excess > 0).astype(int)]
        return Predictions(("short", "long"), chances, {"sure": abs(self.excess) > 1})

    def explain(self, row, *, fixed=()):
        rules = (str(self.model.program).strip(),) * int(self.excess[row] > 0)
        return RowExplanation(self.predictions.predictions[row], 1.0, rules, {}, None)

    def findings(self, mistakes):
        wrong = [("Word", "Excess"), *((self.lines[row][0], self.excess[row]) for row in mistakes)]
        return Findings(
            size={"limit": 1}, texts={}, sections=(Section("Too <long>", "Misses.", table=wrong),)
        )


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.setitem(loading.ADAPTERS, "toy", f"{__name__}:WordLength")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "words.txt").write_text(WORDS)
    nr.save(WordLength(3), "toy.nrm")
    return tmp_path


def test_a_toy_kind_is_saved_and_loaded_whole(saved):
    assert nr.load_model("toy.nrm").limit == 3
    assert nr.load("toy.nrm") == WordLength.program


def test_a_toy_kind_predicts_with_keys_of_its_own(saved):
    assert nr.predict(WordLength(2), ["cat short"]).predictions == ["long"]
    assert nr.predict("toy.nrm", "words.txt").sure.tolist() == [False, True, False, True]
    assert run_json("predict", "toy.nrm", "words.txt")["sure"] == [False, True, False, True]
    printed = run("predict", "toy.nrm", "words.txt")
    assert printed.stdout.splitlines()[:2] == ["prediction,P(short),P(long),sure", "short,1,0,false"]
    assert "Accuracy: 75% (3 of 4 labelled words)" in printed.stderr


def test_a_toy_kind_explains(saved):
    assert run_json("explain", "toy.nrm", "words.txt", "--row", 2)["rules"][0].startswith("long :- ")
    assert "no word 5" in run("explain", "toy.nrm", "words.txt", "--row", 5, status=2).stderr


def test_a_toy_kind_reports_with_a_section_of_its_own(saved):
    figures = run_json("report", "toy.nrm", "words.txt", "-o", "toy.html")
    assert (figures["kind"], figures["accuracy"], figures["mistakes"]) == ("toy", 0.75, 1)
    page = Page((saved / "toy.html").read_text("utf-8"))
    assert page.texts(".//h2")[:2] == ["Too <long>", "Confusion matrix"]
    assert page.lines(".//section[1]/div/table") == [["mouse", "2"]]
    assert "Word 4" in page.texts(".//h3")


def test_what_a_kind_leaves_out_is_refused_in_a_sentence(saved):
    with pytest.raises(SettingError, match="toy is a toy, which cannot have its export checked on data"):
        nr.check_export(WordLength(3), ["cat short"])


@pytest.mark.parametrize("export", [nr.to_bag, nr.to_dot, nr.to_svg])
def test_rules_are_not_drawn(export):
    with pytest.raises(SettingError, match="is a rule program, and only an argument graph exports"):
        export(nr.parse("a."))


def test_a_kind_from_a_later_release_is_named(saved, monkeypatch):
    monkeypatch.delitem(loading.ADAPTERS, "toy")
    with pytest.raises(DataError, match=r"no model of the kind 'toy'\. Upgrade"):
        nr.load_model("toy.nrm")


@pytest.mark.parametrize("text", ["0.5::a.", "argument(a, 0.5)."])
def test_a_model_that_is_only_text_loads_as_itself(tmp_path, text):
    nr.save(nr.parse(text), tmp_path / "model.nr")
    assert nr.load_model(tmp_path / "model.nr") == nr.parse(text)
