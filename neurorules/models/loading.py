"""From a text, a file or an object to its model: the one place that looks at the kind."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from neurorules.errors import DataError
from neurorules.files import ZIP_SIGNATURE, PathLike, read_text
from neurorules.language.parser import parse_program
from neurorules.language.program import Program
from neurorules.language.syntax import Struct
from neurorules.models.protocol import Model

if TYPE_CHECKING:
    import torch

    from neurorules.argumentation.graph import ArgumentGraph

ADAPTERS = {
    "rules": "neurorules.models.programs:ProgramAdapter",
    "graph": "neurorules.models.graphs:GraphAdapter",
    "symbols": "neurorules.models.symbols.adapter:SymbolAdapter",
    "concepts": "neurorules.models.concepts.adapter:ConceptAdapter",
}
"""Each kind's adapter, imported on first use. A public class names its kind in `_model_kind`."""


def as_model(thing: Any, *, encoding: str | None = None, semantics: str | None = None) -> Model:
    """The adapter for a model of any kind, or for the one in a file."""
    if semantics is not None:
        return as_model(thing, encoding=encoding).under(semantics)
    if isinstance(thing, Model):
        return thing
    if isinstance(thing, str | os.PathLike):
        return _restored(thing) if _is_model_file(thing) else as_model(load(thing, encoding=encoding))
    kind = "rules" if isinstance(thing, Program) else getattr(thing, "_model_kind", None)
    if kind is None:
        advice = "use neurorules.load(path), neurorules.parse(text), or a classifier's program_ or graph_"
        raise TypeError(f"expected a model, not {type(thing).__name__}: {advice}")
    return resolve_name(ADAPTERS[kind])(thing)


def parse(text: str, *, name: str = "<program>") -> Program | ArgumentGraph:
    """A `Program`, or an `ArgumentGraph` if the text declares arguments. `name` appears in messages.

    >>> print(parse("0.5::rain. wet:-rain."))
    0.5::rain.
    wet :- rain.
    <BLANKLINE>
    """
    program = parse_program(text, name)
    if _is_graph(program):
        from neurorules.argumentation.reading import read_graph

        return read_graph(program)
    _ = program.vocabulary  # a faulty directive is refused now, not on first use
    return program


def load(
    path: PathLike, *, encoding: str | None = None, semantics: str | None = None
) -> Program | ArgumentGraph:
    """Read a `.nr` or `.pl` program, a `.bag` graph, or the program inside a `.nrm` model.

    `semantics` takes the place of a graph's own. A `.bag` file names none, and otherwise has `mlp`.
    """
    if semantics is not None:
        return as_model(load(path, encoding=encoding), semantics=semantics).subject
    if _is_model_file(path):
        from neurorules.models.storage import read_model_program

        return read_model_program(path)
    text = read_text(path, encoding)
    if Path(path).suffix.lower() == ".bag":
        from neurorules.formats.bag import parse_bag

        return parse_bag(text, os.fspath(path))
    return parse(text, name=os.fspath(path))


def load_model(
    path: PathLike,
    *,
    encoder: torch.nn.Module | None = None,
    device: str | torch.device | None = None,
    encoding: str | None = None,
) -> Any:
    """Read a model of any kind, whole: a `Program`, an `ArgumentGraph`, or a model with its networks.

    For a model that was trained with your own `encoder`, pass a new one to take the weights.
    """
    if _is_model_file(path):
        return _restored(path, encoder=encoder, device=device).subject
    return load(path, encoding=encoding)


def save(model: Any, path: PathLike) -> None:
    """Write a model, whole or not at all: its text, or a `.nrm` file if it has networks."""
    as_model(model).save(path)


def _is_graph(program: Program) -> bool:
    """True with a `semantics` directive, or with `argument/2` in a program that is not plain ProbLog."""
    if any(isinstance(each.goal, Struct) and each.goal.name == "semantics" for each in program.directives):
        return True
    if ("argument", 2) not in program.defined or ("query", 1) in program.defined:
        return False
    return all(head.probability is None for clause in program.clauses for head in clause.heads)


def _restored(path: PathLike, **options: Any) -> Model:
    from neurorules.models.storage import read_model_file

    stored = read_model_file(path)
    if stored.kind not in ADAPTERS:
        raise DataError(f"{path}: this release has no model of the kind {stored.kind!r}. Upgrade neurorules.")
    return resolve_name(ADAPTERS[stored.kind]).restore(stored, **options)


def _is_model_file(path: PathLike) -> bool:
    """Whether a file is a `.nrm` model, by its name or because it is a ZIP archive."""
    if Path(path).suffix.lower() == ".nrm":
        return True
    # A pipe cannot be read twice, so only a plain file is looked into.
    if os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as file:
            return file.read(len(ZIP_SIGNATURE)) == ZIP_SIGNATURE
    return False
