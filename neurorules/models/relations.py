"""A rule program on facts: one answer for each example of its target predicate."""

from __future__ import annotations

import warnings
from collections import ChainMap
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from markupsafe import Markup

from neurorules.errors import DataError, InferenceError, NeurorulesWarning, SettingError
from neurorules.formats.problog.checking import ExportCheck
from neurorules.formats.relations import read_background, read_task
from neurorules.language.directives import read_headers
from neurorules.language.goals import CallGraph, is_question, never_holds
from neurorules.language.printer import wrap
from neurorules.language.program import Program
from neurorules.language.syntax import Clause, Signature, Struct, Variable, rule
from neurorules.language.vocabulary import Vocabulary
from neurorules.models.curve import (
    Curve,
    accuracy,
    coverage,
    measure,
    most_useful_first,
    sampled,
    silenced,
    spread,
)
from neurorules.models.data import DataFile
from neurorules.models.exports import Cases, check_cases, export_program
from neurorules.models.findings import Findings, Mistake, RuleLine, Sample, Sentence, Wording
from neurorules.models.protocol import Bound, Model, Predictions
from neurorules.models.sentences import definitions, probability_of
from neurorules.relational.answers import probabilities
from neurorules.relational.clauses import is_built_in
from neurorules.relational.facts import Examples, Facts, Headers
from neurorules.relational.listing import conclusions
from neurorules.relational.proofs import Proof, Prover
from neurorules.tabular.explain import SILENT
from neurorules.words import listed

_MOST_CHECKED = 500
_SAMPLES = 5
_CLOSED = (
    "The data lists no negative examples. The examples are the target's facts, and every other atom that the "
    "rules give, which counts as wrong."
)
_WORDING = Wording(
    support=Markup(
        "A rule has its <em>probability</em> once for each way in which its body holds. "
        "<em>Support</em> counts the examples on which it fires."
    ),
    changes="With each come the facts that prove it, or the point at which each rule stops.",
)


def examples_for(programs: Sequence[Program], data: DataFile, target: str | Signature | None) -> Examples:
    """Those of `exs.pl`. Without it, the target's own facts, and every other atom that a program gives."""
    rules = (each for each in programs[0].clauses if each.body and not is_question(each))
    tops = [each for each in CallGraph(rules).unused() if each.arity]
    target = target or (tops[0] if len(tops) == 1 else None)
    examples, _ = read_task(data.path, target, data.layout, declared=_headers(programs))
    rows = [examples.atoms]
    for program in programs:
        if examples.target not in program.defined:
            raise DataError(
                f"{program.source.name} has no rule for {examples.target}, the target of {data.path}"
            )
        facts = examples.facts.including(program.statements)
        called = CallGraph(facts.program.clauses).needed_by([examples.target])
        if absent := [each for each in called if each not in facts.predicates and not is_built_in(each)]:
            warnings.warn(
                f"{data.path} has no fact of {listed(absent)}, which the rules use", NeurorulesWarning, 2
            )
        if examples.closed:
            rows.append(_derived(facts, examples.target))
    if not examples.closed:
        return examples
    atoms = np.concatenate(rows)
    first = np.sort(np.unique(atoms, axis=0, return_index=True)[1])
    return replace(examples, atoms=atoms[first], labels=first < len(examples))


def with_background(program: Program, data: DataFile) -> Program:
    """The program and a declaration of each predicate that the data has facts of, for `check`."""
    facts = read_background(data.path, data.layout, _headers([program]))
    heads = (Struct(each.name, (Variable("_"),) * each.arity) for each in facts.predicates)
    declared = (rule(head, [Struct("fail")]) for head in heads if head.signature not in program.defined)
    return replace(program, statements=(*program.statements, *declared))


def _headers(programs: Sequence[Program]) -> Headers:
    return ChainMap(*(read_headers(program.directives, program.source) for program in programs))


def _derived(facts: Facts, target: Signature) -> np.ndarray:
    try:
        rows = [list(map(facts.constants.of, atom.args)) for atom in conclusions(facts, target)]
    except InferenceError as error:
        advice = "so only the atoms in the data are predicted. List others in exs.pl, beside bk.pl."
        warnings.warn(f"{facts.program.source.name}: {error}, {advice}", NeurorulesWarning, stacklevel=2)
        rows = []
    return np.array(rows, np.int64).reshape(-1, target.arity)


class RulesOnFacts(Bound):
    def __init__(self, model: Model, data: DataFile, target: str | None) -> None:
        self.model, self._program = model, model.program
        self.examples = examples_for([model.program], data, model.program.relation or target)
        self.name, self._facts = self.examples.name, self.examples.facts.including(self._program.statements)
        self.selection = _CLOSED if self.examples.closed and self.labels is not None else ""

    def predict(self) -> Predictions:
        chances, texts = probabilities(self._program.statements, self.examples), self._facts.constants.texts
        name = Struct(self.examples.target.name)
        atoms = [f"{name}({', '.join(texts[arg] for arg in row)})" for row in self.examples.atoms.tolist()]
        return Predictions(
            (False, True), np.column_stack([1 - chances, chances]), {"example": np.array(atoms, object)}
        )

    @property
    def labels(self) -> np.ndarray | None:
        return (
            None
            if self.examples.closed and not self.examples.labels.any()
            else self.examples.labels.astype(int)
        )

    def explain(self, row: int, *, fixed: Collection[str] = ()) -> Proof:
        if fixed:
            raise SettingError(
                "--fix is for the columns of a table; an answer from facts is explained by its proof"
            )
        chance = probabilities(self._program.statements, self.examples.take(np.array([row])))[0]
        return self._prover.explain(self.examples.atom(row), float(chance))

    def check_export(self, to: str) -> tuple[str, ExportCheck]:
        """On evenly spread examples of each prediction, if there are very many."""
        chances = self.predictions.probabilities[:, 1]
        groups = (np.flatnonzero(chances > 0), np.flatnonzero(chances == 0))
        rows = np.sort(np.concatenate([own[spread(len(own), _MOST_CHECKED)] for own in groups]))
        text, own = export_program(self._program, to), set(self._program.clauses)
        facts = Program(
            tuple(each for each in self._facts.clauses_for([self.examples.target]) if each not in own)
        )
        asked = [[f"example_to_check :- {self.examples.atom(row)}"] for row in rows]
        whole = f"{text}\n{facts}\nexample_to_check :- fail.\n"
        cases = Cases(whole, ["example_to_check"], asked, chances[rows, None])
        return text, check_cases(cases, to, f"the export of {self.model.name}", "examples")

    def findings(self, mistakes: Sequence[int]) -> Findings:
        target = self.examples.target
        rules = [
            each
            for each in self._program.clauses
            if each.heads[0].atom.signature == target and not never_holds(each)
        ]
        places = {wrap(each): place for place, each in enumerate(rules, 1)}
        said = np.array([self._said(each) for each in rules])
        return Findings(
            target=str(target),
            size={"rule": len(rules), "literal": sum(len(each.body) for each in rules)},
            rules=tuple(map(self._line, rules, said)),
            otherwise=Sentence((), Markup("<code>{}</code> is false").format(target.name), "Otherwise,"),
            definitions=definitions(self._program, Vocabulary(()), rules),
            texts={"The program, as ProbLog loads it": export_program(self._program, "problog")},
            curve=self._curve(rules, said),
            mistakes=tuple(_mistake(self.explain(row), places) for row in mistakes),
            wording=_WORDING,
        )

    def _line(self, clause: Clause, said: np.ndarray) -> RuleLine:
        rows = sampled(said, self.labels, _SAMPLES)
        return RuleLine(
            _sentence(clause),
            wrap(clause),
            (True,),
            probability_of(clause),
            coverage(said, self.labels),
            samples=tuple(Sample(str(self.examples.atom(row)), is_wrong) for row, is_wrong in rows.items()),
        )

    def _curve(self, rules: Sequence[Clause], said: np.ndarray) -> Curve | None:
        if (labels := self.labels) is None or len(rules) < 2:
            return None

        def accuracy_with(kept: Collection[int]) -> float:
            dropped = [each for place, each in enumerate(rules) if place not in kept]
            chances = probabilities(silenced(self._program, dropped).statements, self.examples)
            return accuracy(chances > 0.5, labels)

        return measure(most_useful_first(said, labels == 0, labels), accuracy_with)

    @cached_property
    def _prover(self) -> Prover:
        return Prover(self._facts, self.examples.target)

    def _said(self, clause: Clause) -> np.ndarray:
        fires = Signature("this rule fires", self.examples.target.arity)
        alone = rule(Struct(fires.name, clause.heads[0].atom.args), clause.body)
        chances = probabilities([*self._program.statements, alone], replace(self.examples, target=fires))
        return np.where(chances > 0.5, 1, SILENT)


def _sentence(clause: Clause) -> Sentence:
    """Atoms stay code, since only their variables say how they hang together."""
    code = Markup("<code>{}</code>")
    conditions = (
        Markup("not ") + code.format(goal.args[0])
        if isinstance(goal, Struct) and goal.signature == ("\\+", 1)
        else code.format(goal)
        for goal in clause.body
    )
    return Sentence(tuple(conditions), code.format(clause.heads[0].atom), "Always,")


def _mistake(proof: Proof, places: dict[str, int]) -> Mistake:
    reasons = [f"From {listed(proof.facts, 12)}"] if proof.facts else proof.failures[:_SAMPLES]
    return Mistake(
        tuple(places[each] for each in proof.rules if each in places),
        name=proof.example,
        reasons=tuple(f"{each}." for each in dict.fromkeys(reasons)),
    )
