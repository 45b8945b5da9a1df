"""What a user can observe of the package: signatures, members, flags, JSON keys and seeded results.

`python -m tests.released.observed` writes them to `recorded/`. Run it on a release only.
`seeded_in_older_torch.json` has the release's results under torch 2.4, where they differ.
"""

import contextlib
import dataclasses
import enum
import inspect
import json
import shlex
import shutil
import tempfile
from functools import cache
from pathlib import Path

import click
import numpy as np
import pandas as pd
from click.testing import CliRunner

import neurorules as nr
from neurorules.cli.main import main

STORED = Path(__file__).with_name("stored")
RECORDED = Path(__file__).with_name("recorded")
PROTOCOLS = ("__bool__", "__call__", "__getitem__", "__iter__", "__len__", "_repr_html_")


def public_names():
    errors = [
        name
        for name, value in vars(nr.errors).items()
        if getattr(value, "__module__", "") == "neurorules.errors"
    ]
    packages = {"": nr.__all__, "nn.": nr.nn.__all__, "datasets.": nr.datasets.__all__, "errors.": errors}
    return [prefix + name for prefix, names in packages.items() for name in names]


def parameters(function):
    """Each parameter as `name`, `name=default` or `*name`, with a lone `*` before those given by keyword."""
    found = []
    for parameter in inspect.signature(function).parameters.values():
        default, text = (
            parameter.default,
            str(parameter.replace(annotation=parameter.empty, default=parameter.empty)),
        )
        if parameter.kind is parameter.KEYWORD_ONLY and "*" not in found:
            found.append("*")
        if default is not parameter.empty:
            plain = isinstance(default, bool | int | float | str | tuple | None) and not isinstance(
                default, enum.Enum
            )
            text += f"={default!r}" if plain else "=..."
        found.append(text)
    return found


def members(value):
    """The public members that we define, not torch or scikit-learn. A method has its parameters."""
    kind = value if isinstance(value, type) else type(value)
    ours = [base for base in kind.__mro__ if base.__module__.startswith("neurorules")]
    names = {name for base in ours for name in vars(base)}
    if dataclasses.is_dataclass(kind):
        names |= {field.name for field in dataclasses.fields(kind)}
    if value is not kind:
        names |= {*getattr(value, "__dict__", ()), *getattr(value, "_modules", ())} - {"training"}
    found = {}
    for name in sorted(names):
        if name in PROTOCOLS or not (name.startswith("_") or name.endswith("_request")):
            member = getattr(kind, name, None)
            found[name] = (
                parameters(member) if inspect.isfunction(member) or inspect.ismethod(member) else None
            )
    return found


def signature(name):
    value = nr
    for part in name.split("."):
        value = getattr(value, part)
    if isinstance(value, type) and issubclass(value, Exception):
        return {"bases": {base.__name__: None for base in value.__mro__[1:]}}
    if isinstance(value, type):
        built_by_users = not any(parameter.startswith("_") for parameter in parameters(value))
        return ({"()": parameters(value)} if built_by_users else {}) | members(value)
    return {"()": parameters(value)} if callable(value) else {}


def flags():
    """For each command, its arguments, and its flags with the choices that they take."""
    found = {}
    for name in main.list_commands(click.Context(main)):
        found[name] = {}
        for option in main.get_command(click.Context(main), name).params:
            choices = dict.fromkeys(getattr(option.type, "choices", ()))
            if isinstance(option, click.Argument):
                found[name].setdefault("arguments", {}).update(choices)
            else:
                takes = {"switch" if option.is_flag else "value": None, **choices}
                found[name].update(dict.fromkeys(option.opts + option.secondary_opts, takes))
    return found


SMALL_SEARCH = "--method arguments --population-size 4 --generations 1 --jobs 1"
QUICK_COMMANDS = [
    "check policy.nr --data loans.csv",
    "check mistaken.nr",
    "compare learned.nr policy.nr --data loans.csv",
    "compare alarm.pl alarm.pl",
    "compare debate.nr debate.nr",
    "explain learned.nr loans.csv --row 3",
    "explain graph.nr graph.csv --row 1",
    "export learned.nr",
    "export debate.nr --to bag",
    "fmt policy.nr --check",
    "minimise learned.nr",
    "predict learned.nr loans.csv",
    "predict graph.nr graph.csv",
    "query alarm.pl --explain",
    "query debate.nr",
    "report learned.nr loans.csv --known policy.nr -o report.html",
]
SLOW_COMMANDS = [
    "learn loans.csv --target Decision --test loans.csv -o out.nr",
    "learn loans.csv --target Decision --method search --known policy.nr -o out.nr",
    f"learn loans.csv --target Decision {SMALL_SEARCH} --test loans.csv -o out.nr",
    "learn glyphs.npz --symbols 3 --epochs 1 --no-augment -o out.nrm",
    "predict symbols.nrm symbols.npz",
    "compare symbols.nrm symbols.nrm --align",
    "export alarm.pl --check -o out.pl",
    "report symbols.nrm symbols.npz -o report.html",
    "report graph.nr graph.csv -o report.html",
    "demo -o demo",
]
# Their keys are the user's atoms, columns and classes.
KEYED_BY_DATA = {"probabilities", "log_probabilities", "strengths", "input", "renaming", "recall"}


def keys(value):
    """The nested keys of a JSON value. Those of a list's items are merged."""
    if isinstance(value, list):
        return {key: inner for item in value for key, inner in (keys(item) or {}).items()} or None
    if isinstance(value, dict):
        return {key: None if key in KEYED_BY_DATA else keys(inner) for key, inner in value.items()}
    return None


def run(command):
    """The exit status, and the keys of what `--json` prints."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        shutil.copytree(STORED, folder, dirs_exist_ok=True)
        result = CliRunner().invoke(main, [*shlex.split(command), "--json"], catch_exceptions=False)
    assert result.stdout, result.output
    return {"status": result.exit_code, "keys": keys(json.loads(result.stdout))}


def loans():
    table = pd.read_csv(STORED / "loans.csv")
    return table.drop(columns="Decision"), table["Decision"]


@cache
def rule_classifier(method):
    return nr.RuleClassifier(method=method, random_state=1, progress=False).fit(*loans())


@cache
def argument_classifier():
    return nr.ArgumentClassifier(population_size=6, generations=2, random_state=1).fit(*loans())


@cache
def symbol_model():
    import torch

    torch.manual_seed(0)
    encoder = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(36, 16))
    with np.load(STORED / "glyphs.npz") as data:
        return nr.learn_symbols(
            data["inputs"] / 255, data["labels"], symbols=3, encoder=encoder, epochs=2, seed=1
        )


@cache
def concept_task():
    return nr.datasets.concept_xor(300, seed=1)


@cache
def concept_model(recipe="joint", epochs=4):
    task = concept_task()
    return nr.learn_concepts(
        task.inputs, task.concepts, task.labels, recipe=recipe, epochs=epochs, seed=1, progress=False
    )


def explanations():
    task = concept_task()
    return concept_model().explain(task.inputs, task.labels, concepts=task.concepts)


def reasoner_degrees():
    import torch

    generator = torch.Generator().manual_seed(0)
    embeddings, truths = torch.randn(200, 2, 4, generator=generator), torch.rand(200, 2, generator=generator)
    reasoner = nr.learn_reasoner(embeddings, truths, truths[:, 0] > 0.5, epochs=4, seed=1, progress=False)
    return reasoner(embeddings[:8], truths[:8]).tolist()


@cache
def graph_concepts():
    import torch
    from torch_geometric.data import Data

    graphs = []
    for size in range(4, 28):
        nodes = torch.arange(1, size)
        edges = torch.stack([nodes, nodes - 1 if size % 2 else 0 * nodes])  # a path or a star
        graphs.append(Data(x=torch.ones(size, 1), edge_index=torch.cat([edges, edges.flip(0)], 1)))
    return nr.learn_graph_concepts(
        graphs, np.arange(24) % 2, concepts=3, epochs=2, seed=1, progress=False
    ), graphs


def rule_results(method):
    model = rule_classifier(method)
    return {
        "rules": [str(record.rule) for record in model.summary_.records],
        "numbers": model.predict_proba(loans()[0][:8]).tolist(),
    }


def symbol_results():
    with np.load(STORED / "symbols.npz") as data:
        predictions = symbol_model().predict(data["inputs"] / 255).tolist()
    return {"law": symbol_model().summary.lift.law, "numbers": predictions}


SEEDED = {
    "rules by search": lambda: rule_results("search"),
    "rules by dcr": lambda: rule_results("dcr"),
    "arguments": lambda: {
        "edges": len(argument_classifier().graph_.edges),
        "numbers": argument_classifier().predict_proba(loans()[0][:8]).tolist(),
    },
    "symbols": symbol_results,
    "concepts": lambda: {"numbers": [list(epoch) for epoch in concept_model().history]},
    "concepts as in the paper": lambda: {
        "numbers": concept_model("paper", epochs=1).degrees(concept_task().inputs[:8]).tolist()
    },
    "reasoner": lambda: {"numbers": reasoner_degrees()},
    "graph concepts": lambda: {"numbers": graph_concepts()[0].encode(graph_concepts()[1])[1].sum(1).tolist()},
    "planted data": lambda: {
        "known": nr.datasets.planted(columns=8, rules=2, length=2, rows=50, seed=1).known
    },
}


def stored(name):
    return nr.load(STORED / name)


def table_comparison():
    return nr.compare(stored("learned.nr"), stored("policy.nr"), STORED / "loans.csv")


QUICK_RESULTS = {
    "load: a program": lambda: stored("learned.nr"),
    "load: a program's vocabulary": lambda: stored("learned.nr").vocabulary,
    "load: a graph": lambda: stored("graph.nr"),
    "check": lambda: nr.check(stored("mistaken.nr"))[0],
    "predict": lambda: nr.predict(stored("learned.nr"), STORED / "loans.csv"),
    "explain: rules": lambda: nr.explain(stored("learned.nr"), STORED / "loans.csv", row=3),
    "explain: a graph": lambda: nr.explain(stored("graph.nr"), STORED / "graph.csv", row=1),
    "query: a program": lambda: nr.query(stored("alarm.pl")),
    "query: a graph": lambda: nr.query(stored("debate.nr")),
    "compare: rules": table_comparison,
    "compare: a counterexample": lambda: table_comparison().counterexamples[0],
    "compare: programs": lambda: nr.compare(stored("alarm.pl"), stored("alarm.pl")),
    "compare: graphs": lambda: nr.compare(stored("debate.nr"), stored("debate.nr")),
    "compare: aligned": lambda: nr.compare(stored("symbols.nrm"), stored("symbols.nrm"), align=True),
    "minimise": lambda: nr.minimise(stored("learned.nr")),
    "read_table": lambda: nr.read_table(STORED / "loans.csv"),
    "make_report": lambda: nr.make_report(stored("learned.nr"), STORED / "loans.csv"),
}
SLOW_RESULTS = {
    "check_export": lambda: nr.check_export(stored("alarm.pl")),
    "bundled_digits().train": lambda: nr.datasets.bundled_digits().train,
    "RuleClassifier": lambda: rule_classifier("dcr"),
    "RuleClassifier.summary_": lambda: rule_classifier("dcr").summary_,
    "RuleClassifier.summary_.records": lambda: rule_classifier("dcr").summary_.records[0],
    "ArgumentClassifier": argument_classifier,
    "ArgumentClassifier.front_": lambda: argument_classifier().front_[0],
    "learn_symbols": symbol_model,
    "learn_symbols: summary": lambda: symbol_model().summary,
    "lift": lambda: nr.lift(symbol_model().table),
    "learn_concepts": concept_model,
    "learn_concepts: network": lambda: concept_model().network,
    "Explanations": explanations,
    "Explanations: a local rule": lambda: explanations()[0],
    "Explanations.global_rules": lambda: explanations().global_rules()[0],
    "Explanations.mistakes": lambda: explanations().mistakes()[0],
    "Explanations.summary": lambda: explanations().summary(),
    "learn_graph_concepts": lambda: graph_concepts()[0],
    "learn_graph_concepts: motifs": lambda: graph_concepts()[0].motifs[0],
    "ProgramLayer": lambda: nr.nn.ProgramLayer(stored("alarm.pl")),
}
RESULTS = QUICK_RESULTS | SLOW_RESULTS


def record(name, observations):
    lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in observations.items()]
    (RECORDED / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    record("signatures", {name: signature(name) for name in public_names()})
    record("flags", flags())
    record("results", {name: members(make()) for name, make in RESULTS.items()})
    record("seeded", {name: learn() for name, learn in SEEDED.items()})
    record("commands", {command: run(command) for command in QUICK_COMMANDS + SLOW_COMMANDS})
