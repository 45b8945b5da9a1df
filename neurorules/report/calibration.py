"""How well the probabilities rank and calibrate, beside a same-size tree and logistic regression."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any

from neurorules.learn.tables import Examples
from neurorules.learn.yardsticks import Yardsticks, cross_validated_yardsticks, yardsticks
from neurorules.models.protocol import Bound
from neurorules.tabular.scores import Scores, calibration_curve, scores

# On fewer labelled rows, cross-validation says more about the folds than about the models.
LEAST_ROWS = 50


@dataclass(frozen=True)
class Calibration:
    """`bins` hold the mean probability, the share that was right and the count of examples.

    The yardsticks learn from so many `columns`.
    """

    own: Scores
    bins: list[tuple[float, float, int]]
    yardsticks: Yardsticks | None = None
    columns: int = 0

    def as_dict(self) -> dict[str, Any]:
        return {
            "auc": self.own.auc,
            "log_loss": self.own.log_loss,
            "calibration_error": self.own.calibration_error,
            "yardsticks": self.yardsticks and asdict(self.yardsticks),
        }


def calibration(bound: Bound, splits: int | None, train: Any) -> Calibration:
    """The tree may make so many `splits`. With no `train` table, the yardsticks are cross-validated."""
    probabilities, labels = bound.labelled()
    own = scores(probabilities, labels)
    bins = list(zip(*(each.tolist() for each in calibration_curve(probabilities, labels)), strict=True))
    if train is None and (splits is None or len(labels) < LEAST_ROWS):
        return Calibration(own, bins)
    test = Examples.unweighted(*bound.labelled_rows())
    if train is None:
        found = cross_validated_yardsticks(test, splits or 0)
    else:
        found = yardsticks(Examples.unweighted(*bound.labelled_rows(train)), test, splits or 0)
    return Calibration(own, bins, found, len(test.rows.vocabulary.columns))
