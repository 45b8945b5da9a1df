"""What the rule learner's benchmarks share: tables, one run of the learner, and stored results."""

import json
import time
import warnings
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from neurorules import datasets
from neurorules.errors import NeurorulesWarning
from neurorules.formats.tables import as_table, encode, encode_labels, infer_vocabulary
from neurorules.language.parser import parse_program
from neurorules.language.program import Program
from neurorules.learn.rules.learn import learn as learn_rules
from neurorules.learn.rules.settings import RuleSettings
from neurorules.learn.rules.summary import RuleSummary
from neurorules.learn.run import Run
from neurorules.learn.tables import Examples
from neurorules.tabular.model import most_probable
from neurorules.tabular.rules import TableProgram

# The learner was tuned on the seeds 0 to 5.
SEEDS = range(100, 105)

warnings.simplefilter("ignore", NeurorulesWarning)


def bundled(name):
    """One of the tables that come with scikit-learn."""
    import sklearn.datasets

    frame = getattr(sklearn.datasets, f"load_{name}")(as_frame=True).frame
    return datasets.Dataset(name=name, table=as_table(frame), target="target")


def parts(dataset, seed):
    """The publisher's split, or else 70% and 30% at random."""
    return (dataset.table, dataset.test) if dataset.test is not None else dataset.split(0.7, seed)


def with_fresh_rows(generate, rows, **settings):
    """A generated table of `rows` training rows, with 5,000 more for testing."""
    whole = generate(rows=rows + 5000, **settings)
    places = np.arange(rows + 5000)
    return replace(whole, table=whole.table.take(places[:rows]), test=whole.table.take(places[rows:]))


@dataclass(frozen=True)
class Trial:
    program: Program
    summary: RuleSummary
    seconds: float
    probabilities: np.ndarray
    labels: np.ndarray

    @property
    def figures(self):
        accuracy = float(np.mean(most_probable(self.probabilities) == self.labels))
        size = {"rules": self.summary.rules, "literals": self.summary.literals}
        return {"accuracy": accuracy, **size, "seconds": self.seconds}


def as_examples(table, vocabulary):
    return Examples.unweighted(encode(table, vocabulary), encode_labels(table, vocabulary))


def learn(dataset, seed, **settings):
    """Learn from the training part alone, print the program, load the text and run it on the test part."""
    train, test = parts(dataset, seed)
    vocabulary = infer_vocabulary(train, dataset.target)
    start = time.process_time()
    learned = learn_rules(as_examples(train, vocabulary), RuleSettings(**settings), Run(seed=seed))
    seconds = time.process_time() - start
    program = parse_program(str(learned.model))
    model = TableProgram(program)
    probabilities = model.probabilities(encode(test, replace(model.vocabulary, columns=model.columns)))
    return Trial(program, learned.summary, seconds, probabilities, encode_labels(test, program.vocabulary))


class Results:
    """Figures by key. With a file, each is kept there as it comes, so that a long run can be resumed."""

    def __init__(self, path: Path | None):
        self.path = path
        lines = path.read_text().splitlines() if path and path.exists() else []
        self.figures = {tuple(entry["key"]): entry["figures"] for entry in map(json.loads, lines)}

    def get(self, key, measure):
        if key not in self.figures:
            self.figures[key] = measure()
            if self.path:
                with self.path.open("a") as file:
                    file.write(json.dumps({"key": key, "figures": self.figures[key]}) + "\n")
        return self.figures[key]


def span(values, pattern="{:g}"):
    low, high = pattern.format(min(values)), pattern.format(max(values))
    return low if low == high else f"{low}–{high}"


def table_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def table_head(*names):
    table_row(*names)
    print("|" + "---|" * len(names))
