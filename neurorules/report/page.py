"""From a model and its data to one HTML page."""

from __future__ import annotations

import base64
import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from importlib import metadata
from itertools import zip_longest
from pathlib import Path
from typing import Any

from markupsafe import Markup

from neurorules.errors import DataError
from neurorules.files import PathLike, check_ending, write_text
from neurorules.logic.verdict import Comparison
from neurorules.models.findings import Mistake, Section
from neurorules.models.loading import as_model
from neurorules.models.protocol import Bound, Model
from neurorules.operations.compare import compare
from neurorules.report.calibration import calibration
from neurorules.report.rendering import asset, render, share, verdict_word
from neurorules.report.scores import class_counts, confusion, telling_mistakes
from neurorules.words import counted


def make_report(
    model: Any, data: Any, *, known: Any = None, target: str | None = None, train: Any = None
) -> Report:
    """One self-contained HTML page about a model on `data`. It shows in a notebook, and `save` writes it.

    For a program or a graph, `data` is a path, a DataFrame or an array. Its target column, if it has one,
    gives the labels; `target` names it where the model does not. For a model with networks, `data` is a path,
    the inputs, or a mapping with `inputs` and `labels`. `known` is a program or a graph to compare with.

    `train` is the table that the model was learned from. The tree and the logistic regression that stand
    beside the model learn from it; without it they are cross-validated on `data`.
    """
    model, known = as_model(model), None if known is None else as_model(known)
    if not len(bound := model.bind(data, target=target)):
        raise DataError(f"{bound.name}: there is no {bound.unit} to report on")
    comparison = known and compare(model, known, bound.table, target=target, align=model.has_own_symbols)
    if train is not None and bound.labels is None:
        raise DataError(
            f"{bound.name} has no labels, so there is nothing to measure a training table against"
        )
    names = _name(model, "the model"), _name(data, "the data"), _name(known, "the known program")
    return Report(bound, comparison, Sources(*names, _name(train, "the training table")), train)


@dataclass(frozen=True)
class Sources:
    """What the page calls its inputs."""

    model: str
    data: str
    known: str
    train: str


class Report:
    """What `make_report` returns. `html` is the page, and `str` gives its headline figures."""

    def __init__(self, bound: Bound, comparison: Comparison | None, sources: Sources, train: Any) -> None:
        self._bound, self._comparison, self._sources = bound, comparison, sources
        places, labels = bound.predictions.places, bound.labels
        self._confidence = bound.predictions.probabilities.max(axis=1)
        self._scores = None if labels is None else confusion(bound.classes, places, labels)
        self._mistakes = [] if labels is None else telling_mistakes(places, self._confidence, labels)
        self._found = bound.findings(self._mistakes)
        is_scored = labels is not None and not bound.selection
        self._calibration = calibration(bound, self._found.splits, train) if is_scored else None
        self._has_train = train is not None

    @cached_property
    def html(self) -> str:
        bound, found, scores = self._bound, self._found, self._scores
        style, script = asset("models.css") + asset("page.css"), asset("page.js")
        return render(
            "page.html",
            bound=bound,
            found=found,
            scores=scores,
            calibration=self._calibration,
            has_train=self._has_train,
            predicted=class_counts(bound.classes, bound.predictions.places),
            confidence=self._confidence,
            mistakes=list(zip_longest(self._mistakes, found.mistakes, fillvalue=Mistake())),
            comparison=self._comparison,
            sources=self._sources,
            own_sections=self._own_sections,
            style=style,
            script=script,
            policy=_policy(style, script),
            version=metadata.version("neurorules"),
        )

    def _own_sections(self, macro: Callable[[Section], str], *, leading: bool) -> list[tuple[object, ...]]:
        """The adapter's sections, in the form in which the page lists its shared ones."""
        return [
            (each.heading.lower().replace(" ", "-"), each.heading, True, partial(macro, each))
            for each in self._found.sections
            if each.leads == leading
        ]

    def save(self, path: PathLike) -> None:
        """Write the page, whole or not at all."""
        check_ending(path, "the page", ".html", ".htm")
        write_text(path, self.html)

    def as_dict(self) -> dict[str, Any]:
        scores = self._scores
        unmeasured = dict.fromkeys(("auc", "log_loss", "calibration_error", "yardsticks"))
        return {
            "kind": self._bound.model.kind,
            "rows": len(self._bound),
            **{f"{noun}s": count for noun, count in self._found.size.items()},
            "accuracy": scores and scores.accuracy,
            **(self._calibration.as_dict() if self._calibration else unmeasured),
            **self._found.figures,
            "mistakes": scores and scores.labelled - scores.right,
            "equivalent": None if self._comparison is None else self._comparison.equivalent,
        }

    def __str__(self) -> str:
        size = ", ".join(counted(count, noun) for noun, count in self._found.size.items())
        score = f"accuracy {share(self._scores.accuracy)}" if self._scores else "no labels"
        line = f"{size}; {counted(len(self._bound), self._bound.unit)}; {score}"
        if self._calibration and self._calibration.own.auc is not None:
            line += f", AUC {self._calibration.own.auc:.3f}"
        line += "".join(f"; {each.title.lower()} {share(each.share)}" for each in self._found.headlines)
        if self._comparison is not None:
            line += f"; against {self._sources.known}: {verdict_word(self._comparison).lower()}"
        return line

    def __repr__(self) -> str:
        return f"<Report: {self}>"

    def _repr_html_(self) -> str:
        # A frame keeps the page's style, script and policy apart from the notebook's.
        return Markup(
            '<iframe title="neurorules report" sandbox="allow-scripts" srcdoc="{}" '
            'style="width: 100%; height: 720px; border: 1px solid #ccc; resize: vertical"></iframe>'
        ).format(self.html)


def _name(thing: Any, otherwise: str) -> str:
    """A file's name without its folder: the page gets passed on, and a path may say too much."""
    if isinstance(thing, Model):
        thing = None if thing.name.startswith("<") else thing.name
    is_path = isinstance(thing, str | os.PathLike) and os.fspath(thing) != "-"
    return Path(thing).name if is_path else otherwise


def _policy(style: str, script: str) -> str:
    """Nothing loads and nothing runs but our own style and script, even if some text escaped its quoting."""
    own_style, own_script = (
        f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
        for text in (style, script)
    )
    return (
        f"default-src 'none'; img-src data:; style-src {own_style}; script-src {own_script}; "
        "base-uri 'none'; form-action 'none'"
    )
