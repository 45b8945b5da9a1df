"""The learners of tables as scikit-learn estimators."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from neurorules.argumentation.model import GraphModel
from neurorules.language.program import Program
from neurorules.language.vocabulary import Value
from neurorules.learn.arguments.learn import learn as learn_graph
from neurorules.learn.arguments.settings import ArgumentSettings
from neurorules.learn.estimator import TableClassifier
from neurorules.learn.rules.learn import learn as learn_rules
from neurorules.learn.rules.settings import RuleSettings
from neurorules.learn.run import Run
from neurorules.learn.tables import ClassWeight, Examples, Objective, Texts
from neurorules.tabular.rules import TableProgram


@dataclass(eq=False, repr=False, kw_only=True)
class RuleClassifier(TableClassifier):
    """Learns a small logic program from a table. The program alone makes every prediction.

    Parameters
    ----------
    method : "dcr" trains a Deep Concept Reasoner, whose rules the search starts from. "search" runs the
        search alone, and does not load torch.
    objective : "accuracy" learns a few rules that are each right on most of their rows. "likelihood" learns
        rules for log loss, weak ones too, whose probabilities rank the rows.
    max_rules, max_literals : the most that may be learned, beyond any known rules.
    class_weight : "balanced", or a weight for some classes; the others have weight 1.
    helpers : whether to invent helper predicates: counts of conditions and weighted sums.
    known : a program whose rules are held fixed, and whose helper predicates new rules may use.
    refit : learn no rules, and only fit new probabilities to those of `known`.
    stability : the number of resamples on which to count how often each rule comes back.
    never : a goal, or a list of them, that no row may satisfy, as in `verify`. The program is proved to
        keep these and the next two.
    increasing, decreasing : columns whose rise must never lower, or never raise, a class's probability.
    monotone_class : that class. None is the true one, if the classes are yes and no.
    n_jobs : how many resamples to run at once, through joblib. The result is the same for any number.
    device : where the network trains, such as "cuda". The search always runs on the CPU.
    kinds : for columns by name, "boolean", "categorical", "numeric" or "text", in place of what is inferred.
    progress : whether to show progress bars, on a terminal.
    random_state : the seed. One seed gives one result.

    Attributes
    ----------
    program_ : the learned `Program`; `str` gives its text.
    summary_ : a `RuleSummary`, with scores on held-out rows and each rule's support and precision.
    """

    method: Literal["dcr", "search"] = RuleSettings.method
    objective: Objective = RuleSettings.objective
    max_rules: int | None = RuleSettings.max_rules
    max_literals: int | None = RuleSettings.max_literals
    class_weight: ClassWeight = None
    helpers: bool = RuleSettings.helpers
    known: Program | None = RuleSettings.known
    refit: bool = RuleSettings.refit
    stability: int = RuleSettings.stability
    never: Texts = None
    increasing: Texts = None
    decreasing: Texts = None
    monotone_class: Value | None = None
    n_jobs: int | None = None
    device: str | None = None
    kinds: Mapping[str, str] | None = None
    progress: bool = True
    random_state: int | np.random.RandomState | None = 0

    def _fit(self, examples: Examples, run: Run) -> TableProgram:
        run = replace(run, device=self.device, progress=self.progress)
        learned = learn_rules(examples, self._settings(RuleSettings), run)
        self.program_, self.summary_ = learned.model, learned.summary
        # A column that no rule reads must not be able to stop a prediction.
        model = TableProgram(self.program_)
        return TableProgram(self.program_, replace(model.vocabulary, columns=model.columns))


@dataclass(eq=False, repr=False, kw_only=True)
class ArgumentClassifier(TableClassifier):
    """Learns a sparse argument graph under the `mlp` semantics, and predicts with that graph as printed.

    The method is that of Spieler, Potyka and Staab, *Interpretable Machine Learning with Gradual
    Argumentation Frameworks*, with fuzzy arguments and joint edges added.

        model = ArgumentClassifier(max_edges=14, random_state=0).fit(X, y)
        print(model.graph_)

    Parameters
    ----------
    max_edges : A joint edge counts once for each source. None means 20, or two a class if that is more.
    max_depth : Edges on the longest path. 1 allows no hidden argument.
    max_width : Hidden arguments in a layer.
    max_out_degree : Edges that leave one argument. None means no limit.
    max_joint : Sources of one edge. 1 allows no joint edge.
    numeric : What a numeric column may become: one or more of "thresholds", "bins" and "fuzzy".
    sparsity : The paper's λ, from 0 (accuracy alone) to 1 (size alone). None derives it from the table.
    population_size, generations : The effort of the genetic algorithm. 0 generations leaves greedy selection.
    objective : "accuracy" is the paper's score. "likelihood" chooses edges for log loss, and ranks better.
    class_weight, never, increasing, decreasing, monotone_class : As for `RuleClassifier`.
    n_jobs : Islands of 12 to breed at once, through joblib. The graph is the same for any number.
    kinds : Column name to "boolean", "categorical", "numeric" or "text", where inference would be wrong.
    random_state : One seed gives one graph.

    Attributes
    ----------
    graph_ : The `ArgumentGraph` with the best score.
    front_ : The best graph of each size, smallest first: `graph`, `edges`, `accuracy` and `score`.
    sparsity_ : The λ that was used.
    summary_ : Its `scores` are those on held-out rows, and its `yardsticks` those of two standard models.
    """

    max_edges: int | None = ArgumentSettings.max_edges
    max_depth: int = ArgumentSettings.max_depth
    max_width: int = ArgumentSettings.max_width
    max_out_degree: int | None = ArgumentSettings.max_out_degree
    max_joint: int = ArgumentSettings.max_joint
    numeric: str | Collection[str] = ArgumentSettings.numeric
    sparsity: float | None = ArgumentSettings.sparsity
    population_size: int = ArgumentSettings.population_size
    generations: int = ArgumentSettings.generations
    objective: Objective = ArgumentSettings.objective
    class_weight: ClassWeight = None
    never: Texts = None
    increasing: Texts = None
    decreasing: Texts = None
    monotone_class: Value | None = None
    n_jobs: int | None = None
    kinds: Mapping[str, str] | None = None
    random_state: int | np.random.RandomState | None = None

    def _fit(self, examples: Examples, run: Run) -> GraphModel:
        learned = learn_graph(examples, self._settings(ArgumentSettings), run)
        self.graph_, self.summary_ = learned.model, learned.summary
        self.front_, self.sparsity_ = self.summary_.front, self.summary_.sparsity
        return GraphModel(self.graph_)
