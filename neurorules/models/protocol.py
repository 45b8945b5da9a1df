"""What every kind of model offers. An adapter overrides what its kind can do; the rest refuses in a sentence.

The defaults import what they need when they run, so that a command loads only what it uses.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

from neurorules.errors import DataError, SettingError
from neurorules.files import PathLike
from neurorules.language.program import Program
from neurorules.language.syntax import Neural

if TYPE_CHECKING:
    import numpy as np
    from markupsafe import Markup

    from neurorules.argumentation.model import GraphModel
    from neurorules.errors import Diagnostic
    from neurorules.formats.problog.checking import ExportCheck
    from neurorules.formats.sql.query import SqlSettings
    from neurorules.formats.tables import Table
    from neurorules.language.syntax import Clause
    from neurorules.language.vocabulary import Value
    from neurorules.models.exports import Cases
    from neurorules.models.findings import Findings
    from neurorules.models.queries import Question
    from neurorules.models.storage import ModelFile
    from neurorules.tabular.rows import Rows
    from neurorules.tabular.rules import TableProgram

ENGINES = ("problog", "deepproblog")


@dataclass(frozen=True, eq=False)
class Predictions:
    """`probabilities` has shape (rows, classes). `str` gives CSV.

    `extras` holds further arrays with one entry for each row. Each is also an attribute and a CSV column.
    """

    classes: Sequence[Value]
    probabilities: np.ndarray
    extras: Mapping[str, np.ndarray] = field(default_factory=dict)

    @cached_property
    def places(self) -> np.ndarray:
        """Each row's most probable class, as an index into `classes`."""
        from neurorules.tabular.model import most_probable

        return most_probable(self.probabilities)

    @cached_property
    def predictions(self) -> list[Value]:
        """Each row's most probable class, as the training table spelt it."""
        return [self.classes[place] for place in self.places.tolist()]

    def __getattr__(self, name: str) -> np.ndarray:
        if name in vars(self).get("extras", ()):
            return self.extras[name]
        raise AttributeError(f"these predictions have no {name!r}")

    def as_dict(self) -> dict[str, Any]:
        return {
            "predictions": self.predictions,
            "classes": list(self.classes),
            "probabilities": self.probabilities.tolist(),
            **{name: values.tolist() for name, values in self.extras.items()},
        }

    def csv(self, *, header: bool = True) -> str:
        from neurorules.formats.tables import csv_text

        def cell(value: Value) -> str:
            return str(value).lower() if isinstance(value, bool) else csv_text([[value]]).rstrip("\n")

        def column(values: list[Value]) -> Iterator[str]:
            return map({value: cell(value) for value in set(values)}.__getitem__, values)

        titles = (cell(value) if isinstance(value, bool) else value for value in self.classes)
        first = csv_text([["prediction", *(f"P({title})" for title in titles), *self.extras]])
        line = "%s" + ",%.12g" * len(self.classes) + ",%s" * len(self.extras) + "\n"
        extras = (column(values.tolist()) for values in self.extras.values())
        rows = zip(column(self.predictions), *self.probabilities.T.tolist(), *extras, strict=True)
        return first * header + "".join(line % row for row in rows)

    def __str__(self) -> str:
        return self.csv()


class Model:
    """A program, together with whatever else it takes to predict.

    `kind` is its name in a manifest and in a report's JSON, and `noun` its name in a message.
    """

    kind: ClassVar[str]
    noun: ClassVar[str] = "a model"
    has_own_symbols: ClassVar[bool] = False
    """Whether it made up its symbols' names, so that a known program is compared up to a renaming."""
    proof_scope: ClassVar[str] = ""
    """A sentence on what a proof about `guarded` covers, if that is not the rows of a table."""

    program: Program

    @property
    def name(self) -> str:
        return self.program.source.name

    @property
    def subject(self) -> Any:
        """The object that users hold, and that `load_model` returns."""
        return self

    @property
    def reads_networks(self) -> bool:
        return any(isinstance(clause.heads[0].probability, Neural) for clause in self.program.clauses)

    @classmethod
    def restore(cls, stored: ModelFile, *, encoder: Any = None, device: Any = None) -> Model:
        """The model that `save` wrote."""
        raise DataError(f"{stored.path}: {cls.noun} is stored as text, and not in a .nrm file")

    def save(self, path: PathLike) -> None:
        raise self.cannot("be saved")

    def bind(self, data: Any, *, target: str | None = None) -> Bound:
        """The model on some examples. The command line passes a `DataFile`."""
        raise self.cannot("predict")

    def bind_in_parts(self, data: Any, *, target: str | None = None) -> Iterator[Bound]:
        """For data that may not fit in memory."""
        yield self.bind(data, target=target)

    def guarded(self, data: Any = None, *, target: str | None = None) -> TableProgram | GraphModel:
        """The model as a function of a row's cells, for proofs. `data` supplies undeclared columns."""
        raise self.cannot("be read as rules over the columns of a table")

    def over_cells(self, clause: Clause) -> Clause:
        """A rule that is written like the model's own, as one over the columns of `guarded`."""
        return clause

    def free_columns(self) -> tuple[str, ...]:
        """The columns of `guarded` that are a network's answers, and so may change whenever another does."""
        return ()

    def rules(self, purpose: str) -> Program:
        """The program, for work that only rules allow. `purpose` completes "only rules can be"."""
        raise SettingError(f"{self.name} is {self.noun}, and only rules with no network can be {purpose}")

    def under(self, semantics: str) -> Model:
        raise SettingError(
            f"{self.name} is {self.noun}, and only an argument graph has a choice of semantics"
        )

    def query(self, question: Question) -> Any:
        from neurorules.models.queries import answer

        return answer(self.program, question)

    def check(self, data: Any = None) -> list[Diagnostic]:
        from neurorules.models.checks import check_program

        if data is not None and self.reads_networks:
            raise SettingError(f"{self.name} reads networks, and not a table: check it without data")
        return check_program(self.program, data)

    def undeclared_columns(self) -> list[str]:
        from neurorules.models.checks import undeclared_columns

        return undeclared_columns(self.program)

    def export(self, to: str) -> str:
        from neurorules.models.exports import export_program

        if to not in ENGINES:
            raise SettingError(f"{self.name} is {self.noun}, and only an argument graph exports to {to}")
        return export_program(self.program, to)

    def check_export(self, to: str) -> ExportCheck:
        """The real engine's verdict on the export, with no data."""
        from neurorules.models.exports import check_queries

        return check_queries(self.program, self.export(to), to)

    def to_sql(self, settings: SqlSettings) -> str:
        raise self.cannot("be exported to SQL")

    def drawing(self) -> Markup | None:
        """A picture that a notebook shows in place of the clauses."""
        return None

    def cannot(self, action: str) -> SettingError:
        return SettingError(f"{self.name} is {self.noun}, which cannot {action}")


class Bound:
    """A model and its examples, which may be rows, images, atoms or anything else. They count from 0.

    `name` is what messages call the data, and `unit` what they call one example.
    """

    unit: ClassVar[str] = "example"

    model: Model
    name: str = "the data"
    table: Table | None = None
    """The examples as a table, if they are one. A comparison with a known program also runs on it."""
    selection: str = ""
    """How the model's own answers chose the examples, if they did. AUC and calibration then mean nothing."""

    def __len__(self) -> int:
        return len(self.predictions.probabilities)

    def predict(self) -> Predictions:
        raise NotImplementedError

    @cached_property
    def predictions(self) -> Predictions:
        return self.predict()

    @property
    def classes(self) -> Sequence[Value]:
        """The predictions' classes, then any labels that the model can never give and that count as wrong."""
        return self.predictions.classes

    @property
    def labels(self) -> np.ndarray | None:
        """An index into `classes` for each example, negative where it has no label. None if none has."""
        return None

    def labelled(self) -> tuple[np.ndarray, np.ndarray]:
        """The probabilities and labels of the examples that have one. A class that the model lacks is -1."""
        assert self.labels is not None
        kept = self.labels >= 0
        labels = self.labels[kept]
        labels[labels >= len(self.predictions.classes)] = -1
        return self.predictions.probabilities[kept], labels

    def labelled_rows(self, data: Any = None) -> tuple[Rows, np.ndarray]:
        """The labelled examples, or those of other `data`, as rows for a standard model to learn from."""
        raise self.model.cannot("be held against a tree that learns from a table")

    def explain(self, row: int, *, fixed: Collection[str] = ()) -> Any:
        """A result with `as_dict` and `__str__`, such as a `RowExplanation`."""
        raise self.model.cannot(f"explain one {self.unit}")

    def guarded(self) -> tuple[TableProgram | GraphModel, Rows]:
        """`Model.guarded`, and the examples as its rows."""
        raise self.model.cannot("be read as rules over the columns of a table")

    def engine_cases(self, to: str) -> Cases:
        raise self.model.cannot("have its export checked on data")

    def check_export(self, to: str) -> tuple[str, ExportCheck]:
        """The export, and the real engine's verdict on it for each example."""
        from neurorules.models.exports import check_cases

        cases = self.engine_cases(to)
        return cases.text, check_cases(cases, to, f"the export of {self.model.name}", f"{self.unit}s")

    def check_sql(self, settings: SqlSettings) -> tuple[str, ExportCheck]:
        """The query, and SQLite's verdict on its own dialect's for each example."""
        raise self.model.cannot("be exported to SQL")

    def findings(self, mistakes: Sequence[int]) -> Findings:
        """What only this kind can say in a report. `mistakes` are the examples to go into."""
        from neurorules.models.findings import Findings

        program = self.model.program
        return Findings(size={"clause": len(program.clauses)}, texts={"The program": str(program)})
