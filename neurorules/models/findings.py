"""What an adapter says about its model in a report. It is plain data: `report` only lays it out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from markupsafe import Markup

from neurorules.language.vocabulary import Value
from neurorules.models.curve import Coverage, Curve


@dataclass(frozen=True)
class Sentence:
    """With no conditions, the conclusion stands alone, after `lead`."""

    conditions: tuple[Markup, ...]
    conclusion: Markup
    lead: str = ""


@dataclass(frozen=True)
class Sample:
    """An example on which a rule fires. `picture` is a `data:` address."""

    name: str
    is_wrong: bool
    picture: str | None = None


@dataclass(frozen=True)
class RuleLine:
    """A rule or an edge. `weight` is a rule's probability or an edge's signed weight.

    A fallback, which is a default or a background probability, is listed but not counted as a rule.
    `note` names any other kind of rule.
    """

    sentence: Sentence
    text: str
    concludes: tuple[Value, ...]
    weight: float | None
    coverage: Coverage
    is_fallback: bool = False
    note: str = ""
    samples: tuple[Sample, ...] = ()


@dataclass(frozen=True)
class Definition:
    """A clause that the rules build on, or an argument."""

    sentence: Sentence
    text: str
    probability: float | None = None


@dataclass(frozen=True)
class Reading:
    """One input as a `data:` address, if it is an image, and what a network reads in it."""

    picture: str | None
    value: Value
    probability: float


@dataclass(frozen=True)
class Gallery:
    name: Value
    note: str
    samples: tuple[Reading, ...]


@dataclass(frozen=True)
class Section:
    """A part of the page that only one kind of model has. The first line of `table` is its header.

    `curve` is the accuracy against the number of what `axis` names. A section that `leads` stands before
    the rules, and any other before the mistakes.
    """

    heading: str
    about: str
    drawing: Markup | None = None
    galleries: tuple[Gallery, ...] = ()
    table: Sequence[Sequence[object]] = ()
    curve: Curve | None = None
    axis: str = ""
    leads: bool = True


@dataclass(frozen=True)
class Headline:
    """A share that stands beside the accuracy."""

    title: str
    share: float
    note: str


@dataclass(frozen=True)
class Mistake:
    """`rules` are the places of those that acted, from 1.

    With the `changes`, each (what, from, to), the answer would be `outcome`. `remark` qualifies them, or
    says why there are none. `name` is the example's own, and `reasons` explain its answer.
    """

    rules: tuple[int, ...] = ()
    changes: tuple[tuple[str, str, str], ...] = ()
    outcome: Value | None = None
    remark: str = ""
    cells: tuple[tuple[str, str], ...] = ()
    readings: tuple[Reading, ...] = ()
    picture: str | None = None
    name: str = ""
    reasons: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Wording:
    """The words of the shared sections. `part` is what the model is made of. Plain text is escaped."""

    title: str = "Rules"
    part: str = "rule"
    weight: str = "Probability"
    weight_format: str = "%.4g"
    outcome: str = "Class"
    definitions: str = "What the rules build on"
    support: str = Markup("<em>Support</em> counts the rows on which a rule fires.")
    precision: str = Markup("<em>Precision</em> is the share of them whose label is what the rule concludes.")
    curve: str = "This program, cut down to its most useful rules."
    acting: str = "Rules that fire"
    none_acting: str = "No rule fires."
    cells: str = "The cells that the model reads"
    changes: str = (
        "With each comes a change that alters the answer, in the fewest cells unless noted. "
        "That describes the model, and not a cause in the world."
    )


@dataclass(frozen=True, kw_only=True)
class Findings:
    """`size` counts the model's parts, by singular noun. `texts` are whole programs, by title.

    `otherwise` states a default that the program leaves implicit. `mistakes` has one entry for each example
    that was asked about, or none. `splits` is the size of the decision tree that the model is held
    against, if its `Bound` has `labelled_rows`. `figures` are further keys of the report's JSON.
    """

    size: dict[str, int]
    texts: dict[str, str]
    target: str = ""
    rules: tuple[RuleLine, ...] | None = None
    otherwise: Sentence | None = None
    definitions: tuple[Definition, ...] = ()
    curve: Curve | None = None
    mistakes: tuple[Mistake, ...] = ()
    sections: tuple[Section, ...] = ()
    splits: int | None = None
    headlines: tuple[Headline, ...] = ()
    figures: dict[str, Any] = field(default_factory=dict)
    wording: Wording = field(default_factory=Wording)
