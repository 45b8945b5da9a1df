"""An experiment of the DCR paper: train the model, read its rules, and set it beside the baselines."""

from __future__ import annotations

import textwrap
from dataclasses import asdict
from typing import Any

import numpy as np

from neurorules import datasets
from neurorules.experiments.dcr import PAPER, Experiment, Figures, GeneratedStudy
from neurorules.experiments.demos import Demo
from neurorules.experiments.molecules import MoleculeStudy, check_groups
from neurorules.files import replacing, write_text
from neurorules.formats.tables import write_csv
from neurorules.learn.concepts.summary import summary_on

_SHOWN_MISTAKES = 2


def concept_demo(demo: Demo, name: str) -> dict[str, Any]:
    say = demo.say
    study, experiment, found = _molecules(demo) if name == "mutagenicity" else _generated(demo, name)
    say(f"\nOn the test set: {experiment.summary}")
    _write(demo, experiment)
    comparison = demo.command("compare rules.nr known.nr") if experiment.known else {}
    figures = _show_figures(demo, name, experiment)
    model = _show_model(demo, study)
    say(f"\nThe files are in {demo.folder}. There, try:\n$ neurorules explain model.nrm test.npz --row 1")
    say("$ neurorules report model.nrm test.npz -o report.html")
    clauses = experiment.program.clauses
    return {
        **experiment.summary.as_dict(),
        **found,
        "rules": sum(bool(clause.body) and clause.heads[0].probability is not None for clause in clauses),
        "equivalent": comparison.get("equivalent"),
        "program": str(experiment.program),
        "model": model,
        "models": {model: own._asdict() for model, own in figures.items()},
    }


def _generated(demo: Demo, name: str) -> tuple[GeneratedStudy, Experiment, dict[str, Any]]:
    say = demo.say
    say(f"{name}: training concept embeddings and a Deep Concept Reasoner on 2,400 generated examples.")
    study = GeneratedStudy(name, demo.seed)
    experiment = study.experiment
    say("\nThe rules that the network writes for them:")
    say("\n".join(f"  {rule}" for rule in experiment.explain(experiment.train).global_rules()))
    _show_program(demo, experiment)
    explanations = experiment.explain(experiment.test)
    mistakes = explanations.mistakes()
    say(f"\nMistakes on the test set: {len(mistakes)}.")
    for mistake in mistakes[:_SHOWN_MISTAKES]:
        say(str(mistake))
    if counterfactual := explanations.counterfactual(0):
        say(f"\nA counterfactual:\n{counterfactual}")
    return study, experiment, {}


def _molecules(demo: Demo) -> tuple[MoleculeStudy, Experiment, dict[str, Any]]:
    say, study = demo.say, MoleculeStudy(datasets.mutagenicity(), demo.seed)
    say(f"mutagenicity: {len(study.molecules.graphs):,} molecules. {study.molecules.credit}")
    say("Training a graph network, clustering its atoms into concepts, and training a reasoner on those.")
    study.concepts.draw(demo.folder / "concepts.png")
    head = study.head_auc()
    say(f"The graph network's own head has an AUC of {head:.4f}. concepts.png shows each concept.")
    experiment = study.experiment()
    _show_program(demo, experiment)
    check = check_groups(study, experiment)
    say(f"\n{check}")
    groups = {name: group._asdict() for name, group in check.groups.items()}
    return study, experiment, {"head_auc": head, "marked_groups": asdict(check) | {"groups": groups}}


def _show_program(demo: Demo, experiment: Experiment) -> None:
    demo.say("\nPlain rules, with no reasoner, that the search makes of the network's:")
    demo.say("\n".join(f"  {clause}  {clause.beside}".rstrip() for clause in experiment.program.clauses))


def _show_model(demo: Demo, study: GeneratedStudy | MoleculeStudy) -> dict[str, Any]:
    model, arrays = study.model, study.test_arrays()
    model.save(demo.folder / "model.nrm")
    with replacing(demo.folder / "test.npz") as file:
        np.savez_compressed(file, allow_pickle=False, **arrays)
    summary = summary_on(model, arrays)
    demo.say("\nThe concept model is this program, with the networks trained through it:")
    demo.say(textwrap.indent(str(model.program), "  "))
    demo.say(f"On the test set: {summary}")
    return summary.as_dict() | {"program": str(model.program)}


def _show_figures(demo: Demo, name: str, experiment: Experiment) -> dict[str, Figures]:
    say, figures = demo.say, {"DCR": experiment.figures()}
    figures |= {f"{model} on truths": own for model, own in experiment.baselines("truths").items()}
    figures |= {f"{model} on embeddings": own for model, own in experiment.baselines("embeddings").items()}
    say(f"\n{'':34}     AUC  sensitivity  counterfactual  rule length")
    for model, own in {"DCR in the paper": (None, *PAPER[name]), **figures}.items():
        cells = (
            ("" if value is None else f"{value:.{digits}f}").rjust(width)
            for value, digits, width in zip(own, (4, 3, 3, 1), (8, 13, 16, 13), strict=True)
        )
        say(f"{model:34}{''.join(cells)}".rstrip())
    say("Only the AUC is better when it is higher.")
    return figures


def _write(demo: Demo, experiment: Experiment) -> None:
    """The programs, and the test examples' Boolean concepts as a table to run them on."""
    folder, explanations = demo.folder, experiment.explain(experiment.train)
    write_text(folder / "rules.nr", str(experiment.program))
    write_text(folder / "network-rules.nr", str(explanations.program(simplify=False)))
    if experiment.known:
        write_text(folder / "known.nr", experiment.known)
    target = explanations.vocabulary.target
    assert target is not None
    rows = zip((experiment.test.truths > 0.5).int().tolist(), experiment.test.labels, strict=True)
    records = ([*concepts, target.values[label]] for concepts, label in rows)
    write_csv(folder / "test.csv", [*experiment.concept_names, target.name], records)
