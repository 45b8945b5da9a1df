"""What all learners share. Each is a function `learn(examples, settings, run) -> Learned`.

`settings` is the learner's own frozen dataclass, the only home of its defaults and checks.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from numbers import Integral
from typing import TYPE_CHECKING, Generic, TypeVar

from neurorules.errors import SettingError
from neurorules.files import PathLike
from neurorules.progress import progress_bar

if TYPE_CHECKING:
    import torch

_Model = TypeVar("_Model", covariant=True)
_Summary = TypeVar("_Summary", covariant=True)


@dataclass(frozen=True, kw_only=True)
class Run:
    """How a learner runs, as opposed to what it learns. A learner ignores what it has no use for.

    `jobs` counts processes as joblib does. A run that is given the `checkpoint` of a broken one resumes it.
    """

    seed: int = 0
    device: str | torch.device | None = None
    jobs: int | None = None
    progress: bool = False
    checkpoint: PathLike | None = None

    def __post_init__(self) -> None:
        require_count("seed", self.seed, 0)
        if self.seed >= 2**63:
            raise SettingError(f"seed must be less than 2**63, not {self.seed!r}")
        if self.jobs is not None and not (isinstance(self.jobs, Integral) and self.jobs != 0):
            raise SettingError(f"n_jobs (--jobs) must be 1 or more, or -1 for all cores, not {self.jobs!r}")

    def bar(self, title: str, steps: int) -> AbstractContextManager[Callable[[], None]]:
        """A progress bar, if this run shows them. It yields a function to call after each step."""
        return progress_bar(title, steps, enabled=self.progress)


@dataclass(frozen=True)
class Learned(Generic[_Model, _Summary]):
    """A model, and what was measured while learning it. A summary has `as_dict` and prints as text."""

    model: _Model
    summary: _Summary


def require_count(name: str, value: object, least: int, *, optional: bool = False) -> None:
    """Refuse a setting that is not a whole number of at least `least`. An `optional` one may be None."""
    if not ((optional and value is None) or (isinstance(value, Integral) and int(value) >= least)):
        raise SettingError(f"{name} must be a whole number of at least {least}, not {value!r}")
