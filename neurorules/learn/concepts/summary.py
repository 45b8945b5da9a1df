"""How well a concept model predicts, beside how well its rules do alone."""

from __future__ import annotations

import textwrap
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from neurorules.errors import DataError
from neurorules.learn.concepts.programs import distinct_rows
from neurorules.models.concepts.adapter import ConceptAdapter
from neurorules.models.concepts.inference import Decisions
from neurorules.models.concepts.model import ConceptModel
from neurorules.models.concepts.networks import Perception
from neurorules.words import counted

# Below this, the gap to a perfect score is more than a few wrong labels would explain.
_DETERMINED = 0.99


@dataclass(frozen=True, kw_only=True)
class ConceptSummary:
    """A figure is None where it needs labels or true concepts that were not given.

    `accuracy` is the program's, and `agreement` how often it predicts like the reasoner's own network.
    Sure rules decide the share `sure_share`, with `sure_accuracy`. Elsewhere the rules leave `open_classes`
    to the reasoner, on average, and `probed` says that a linear model helps it.
    `ceiling` is the most that any function of the Boolean concepts gets right
    on these examples, and `true_ceiling` the same for the true concepts.
    `rule_error` is the share of examples whose local rule, made Boolean, does not give their prediction.
    """

    examples: int
    network_accuracy: float | None = None
    auc: float | None = None
    concept_accuracy: float | None = None
    accuracy: float | None = None
    agreement: float | None = None
    ceiling: float | None = None
    true_ceiling: float | None = None
    local_rules: int = 0
    rule_length: float | None = None
    rule_error: float | None = None
    fitted_here: bool = False
    sure_share: float | None = None
    sure_accuracy: float | None = None
    open_classes: float | None = None
    probed: bool = False

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        lines = [counted(self.examples, "example")]
        if self.network_accuracy is not None:
            area = "" if self.auc is None else f", AUC {self.auc:.4f}"
            lines.append(f"network      {self.network_accuracy:.1%} right{area}")
        if self.agreement is not None:
            right = "" if self.accuracy is None else f"{self.accuracy:.1%} right, "
            fitted = " (fitted on these examples)" * self.fitted_here
            lines.append(f"program      {right}agrees with the network on {self.agreement:.1%}{fitted}")
        if self.sure_share is not None:
            right = "" if self.sure_accuracy is None else f", and are {self.sure_accuracy:.1%} right there"
            lines.append(f"sure rules   decide {self.sure_share:.1%}{right}")
        if self.open_classes is not None:
            lines.append(f"gated rules  leave the reasoner {self.open_classes:.3g} classes on average")
        if self.concept_accuracy is not None:
            lines.append(f"concepts     {self.concept_accuracy:.1%} right")
        if self.rule_length is not None:
            lines.append(
                f"local rules  {self.local_rules:,} distinct, {self.rule_length:.1f} literals on average; "
                f"{self.rule_error:.1%} do not give their example's prediction once Boolean"
            )
        return "\n".join([*lines, *(textwrap.fill(caveat, 100) for caveat in self._caveats())])

    def _caveats(self) -> list[str]:
        caveats = []
        if self.true_ceiling is not None and self.true_ceiling < _DETERMINED:
            caveats.append(
                "The Boolean concepts do not determine the label: on these examples no sure rules can pass "
                f"{self.true_ceiling:.1%} from the true ones, "
                f"or {self.ceiling:.1%} from those that the network reads."
            )
        elif self.ceiling is not None and self.ceiling < _DETERMINED:
            caveats.append(
                "The Boolean concepts that the network reads do not determine the label: "
                f"on these examples no sure rules over them can pass {self.ceiling:.1%}."
            )
        if self.probed and self.open_classes is not None:
            caveats.append(
                "The reasoner did badly among these classes, so a linear model helps it to choose."
            )
        if self.sure_share == 0:
            caveats.append(
                "No sure rule decides any of these, so each answer rests on the reasoner. More concepts may "
                "help, and a higher tolerance trades accuracy for rules."
            )
        if (self.network_accuracy or 0) > (1 if self.accuracy is None else self.accuracy) + 0.02:
            caveats.append(
                "The network does better than the program because it chooses each rule after seeing "
                "the embeddings. A local rule need not hold for other examples."
            )
        return caveats


def share_equal(ours: np.ndarray, theirs: np.ndarray | None) -> float | None:
    return None if theirs is None or not ours.size else float(np.mean(ours == theirs))


def program_figures(decisions: Decisions, labels: np.ndarray | None) -> dict[str, Any]:
    """The fields of a summary that a model's own program fills."""
    places, sure = decisions.places, decisions.sure
    gated = decisions.open_classes[decisions.open_classes > 1]
    return {
        "accuracy": share_equal(places, labels),
        "sure_share": float(sure.mean()),
        "sure_accuracy": None if labels is None else share_equal(places[sure], labels[sure]),
        "open_classes": float(gated.mean()) if gated.size else None,
    }


def model_summary(
    model: ConceptModel, read: Perception, labels: np.ndarray, concepts: np.ndarray | None
) -> ConceptSummary:
    """`labels` is (examples, targets). It indexes the classes, and is negative where there is none."""
    degrees, kept = read.degrees.numpy(), labels >= 0
    reasoned = (degrees > 0.5 if model._networks.gate.yes_or_no else degrees.argmax(axis=1, keepdims=True))[
        kept
    ]
    decisions = Decisions(*(part[kept] for part in model._decisions(read)))
    return ConceptSummary(
        examples=int(kept.any(axis=1).sum()),
        network_accuracy=share_equal(reasoned, labels[kept]),
        concept_accuracy=concept_accuracy(read.truths.numpy(), concepts),
        agreement=share_equal(decisions.places, reasoned),
        probed=model._networks.gate.probe is not None,
        **program_figures(decisions, labels[kept]),
    )


def summary_on(model: ConceptModel, data: Any) -> ConceptSummary:
    """`data` is whatever `predict` takes, with labels."""
    parts = [ConceptAdapter(model).bind(data, target=name) for name in model.targets]
    labels = [part.labels for part in parts if part.labels is not None]
    if len(labels) < len(parts):
        raise DataError(f"{parts[0].name} has no labels to test on")
    return model_summary(model, parts[0].read, np.column_stack(labels), parts[0].concepts)


def concept_accuracy(truths: np.ndarray, concepts: np.ndarray | None) -> float | None:
    if concepts is None:
        return None
    labelled = ~np.isnan(concepts)
    return share_equal(truths[labelled] > 0.5, concepts[labelled] > 0.5)


def ceiling(concepts: np.ndarray, labels: np.ndarray) -> float:
    """The accuracy of giving each combination of concepts its commonest label."""
    _, pattern, _ = distinct_rows(concepts)
    classes = int(labels.max()) + 1
    cells, counts = np.unique(pattern * classes + labels, return_counts=True)
    best = np.zeros(pattern.max() + 1, int)
    np.maximum.at(best, cells // classes, counts)
    return float(best.sum() / len(labels))


def roc_auc(degrees: np.ndarray, labels: np.ndarray) -> float | None:
    """The mean, over the classes that occur, of each one's area against the rest."""
    from sklearn.metrics import roc_auc_score

    if len(classes := np.unique(labels)) < 2:
        return None
    shares = degrees.astype(float) + 1e-12
    shares /= shares.sum(axis=1, keepdims=True)
    return float(roc_auc_score(labels[:, None] == classes, shares[:, classes]))
