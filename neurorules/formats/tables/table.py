"""A table as it was read: named columns of cells that have no kind yet."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count
from numbers import Real
from typing import Literal

import numpy as np

from neurorules.errors import DataError, SettingError
from neurorules.files import MAX_CELLS
from neurorules.formats.tables.text import as_text, shown, tidy
from neurorules.language.matching import Names
from neurorules.language.naming import predicate_names
from neurorules.language.spelling import nearest
from neurorules.words import listed

TEXT = np.dtypes.StringDType()


@dataclass(frozen=True, kw_only=True)
class Layout:
    """How to read a file. Whatever is None is worked out from the contents.

    `header=False` names the columns `column1`, `column2` and so on. `decimal` is the decimal mark, and
    `dates` gives the order of day, month and year in 01/02/24. Two-digit years fall in the hundred
    years that start with `years_from`. `units` gives the factor of each unit, as in `{"g": 0.001, "kg": 1}`.
    `missing` lists more words for a missing cell. `sheet` names a sheet of a workbook, and `encoding` a
    text file's, such as "cp1250". `max_cells` limits a table that is read whole.
    """

    header: bool = True
    delimiter: str | None = None
    decimal: Literal[".", ","] | None = None
    dates: Literal["dmy", "mdy", "ymd"] | None = None
    years_from: int | None = None
    units: Mapping[str, float] = field(default_factory=dict, hash=False)
    missing: tuple[str, ...] = ()
    sheet: str | None = None
    encoding: str | None = None
    max_cells: int = MAX_CELLS

    def __post_init__(self) -> None:
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise SettingError(f"the delimiter must be one character, such as ';', not {self.delimiter!r}")
        if self.decimal not in (None, ".", ","):
            raise SettingError(f"the decimal mark must be '.' or ',', not {self.decimal!r}")
        if self.dates not in (None, "dmy", "mdy", "ymd"):
            raise SettingError(f"the order of dates must be 'dmy', 'mdy' or 'ymd', not {self.dates!r}")
        if self.years_from is not None and not 1000 <= self.years_from <= 9900:
            raise SettingError(f"two-digit years start from a year such as 1930, not {self.years_from}")
        for unit, factor in self.units.items():
            if not (isinstance(factor, Real) and 0 < float(factor) < np.inf):
                raise SettingError(
                    f"the factor of the unit {unit!r} must be a number above 0, not {factor!r}"
                )
        if isinstance(self.missing, str):
            object.__setattr__(self, "missing", (self.missing,))


@dataclass(frozen=True, eq=False)
class Cells:
    """One column. Row `i` holds `entries[codes[i]]`, so each spelling is interpreted once, not once a row.

    `entries` is text, or float64 where the source had typed numbers. Every entry is used; some may repeat.
    `categorical` says that the source declared the column so.
    """

    entries: np.ndarray
    codes: np.ndarray
    categorical: bool = False

    @classmethod
    def of_texts(cls, texts: Sequence[str]) -> Cells:
        # Looking for repeats costs more than it saves where nearly every cell differs.
        if len(set(texts[:1000])) > 950:
            codes = np.arange(len(texts), dtype=np.int32)
        else:
            index: defaultdict[str, int] = defaultdict(count().__next__)
            codes = np.fromiter(map(index.__getitem__, texts), np.int32, len(texts))
            texts = list(index)
        whole = "".join(texts)
        plain = whole.isascii() and "'" not in whole and "\0" not in whole
        return cls(np.array(list(map(str.strip if plain else tidy, texts)), dtype=TEXT), codes)

    @classmethod
    def joined(cls, parts: Sequence[Cells]) -> Cells:
        if len(parts) == 1:
            return parts[0]
        if any(part.is_text for part in parts) and not all(part.is_text for part in parts):
            parts = [replace(part, entries=np.array(part.texts(), dtype=TEXT)) for part in parts]
        offsets = np.cumsum([0, *(len(part.entries) for part in parts)], dtype=np.int32)
        codes = [part.codes + offset for part, offset in zip(parts, offsets, strict=False)]
        return cls(
            np.concatenate([part.entries for part in parts]), np.concatenate(codes), parts[0].categorical
        )

    @property
    def is_text(self) -> bool:
        return self.entries.dtype != np.float64

    def texts(self, limit: int | None = None) -> list[str]:
        entries = self.entries[:limit].tolist()
        return entries if self.is_text else [as_text(entry) for entry in entries]

    def counts(self) -> np.ndarray:
        """How many rows hold each entry."""
        return np.bincount(self.codes, minlength=len(self.entries))

    def take(self, indices: np.ndarray) -> Cells:
        used, codes = np.unique(self.codes[indices], return_inverse=True)
        return Cells(self.entries[used], codes.astype(np.int32), self.categorical)


@dataclass(frozen=True)
class Habits:
    """How a file writes numbers and dates where it is plain, to settle the cells that are not."""

    delimiter: str = ","
    decimal: str | None = None
    dates: str | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """The cells of a file or a DataFrame. Get one from `read_table` or `as_table`.

    `lines` gives each row's place in its source, counted in `unit`s, for messages.
    """

    name: str
    header: tuple[str, ...]
    columns: tuple[Cells, ...]
    lines: np.ndarray
    unit: str = "row"
    layout: Layout = field(default_factory=Layout)
    habits: Habits = field(default_factory=Habits)

    def __len__(self) -> int:
        return len(self.lines)

    def __repr__(self) -> str:
        return f"<Table {self.name}: {len(self):,} rows of {listed(list(self.header))}>"

    def take(self, indices: np.ndarray) -> Table:
        """The rows at these integer positions."""
        columns = tuple(cells.take(indices) for cells in self.columns)
        return replace(self, columns=columns, lines=self.lines[indices])

    def has(self, name: str) -> bool:
        return self.find(name) is not None

    def find(self, name: str, taken: Container[int] = ()) -> int | None:
        """The position of a column, by its header or its name in rules, as `matching` finds names."""
        position = self._names.find(name, taken)
        if position is None and name in self.predicates:
            position = self.predicates.index(name)
            return None if position in taken else position
        return position

    def position(self, name: str, purpose: str = "") -> int:
        """The position of a column that the user named, or numbered from 1."""
        found = self.find(name)
        if found is not None:
            return found
        if name.isdecimal() and 1 <= int(name) <= len(self.header):
            return int(name) - 1
        raise self.absent([name], purpose)

    def absent(self, names: Sequence[str], purpose: str = "", taken: Container[int] = ()) -> DataError:
        """The error for columns that are not here."""
        nor = f", nor {listed([shown(name) for name in names[1:]])}" if names[1:] else ""
        message = f"{self.name}: there is no column {shown(names[0])}{nor}{purpose}."
        if advice := self.encoding_advice(self.header, names):
            return DataError(f"{message} The columns are {listed([*map(shown, self.header)], 12)}{advice}")
        if close := nearest(names[0], [own for i, own in enumerate(self.header) if i not in taken]):
            return DataError(f"{message} Did you mean {shown(close)}?")
        message += f" The columns are {listed([shown(name) for name in self.header], 12)}."
        named = zip(self.header, self.columns, strict=True)
        is_data = (re.fullmatch(r"-?[\d.]+", name) or name in cells.texts(1000) for name, cells in named)
        if self.layout.header and any(is_data):
            message += " If the file has no header, say so (--no-header)."
        return DataError(message)

    def encoding_advice(self, found: Iterable[object], wanted: Iterable[object]) -> str:
        """A sentence to add where the table's words differ from the wanted ones only beyond ASCII."""
        ours, theirs = (
            {re.sub(r"[^\0-\x7f]", "?", str(word).lower()) for word in words if not str(word).isascii()}
            for words in (found, wanted)
        )
        if self.unit != "line" or self.layout.encoding or ours.isdisjoint(theirs):
            return ""
        return ". If the file's letters are garbled, name its encoding, as in --encoding cp1250."

    def place(self, position: int, entries: np.ndarray) -> str:
        """The file, line, column and text of the first cell whose entry is marked in `entries`."""
        cells = self.columns[position]
        row = int(np.argmax(entries[cells.codes]))
        where = f"{self.name}, {self.unit} {self.lines[row]}, column {shown(self.header[position])}"
        return f"{where}: {shown(cells.entries[cells.codes[row]])}"

    @cached_property
    def predicates(self) -> list[str]:
        """Each column's name in rules."""
        return predicate_names(self.header)

    @cached_property
    def _names(self) -> Names:
        return Names(self.header)


def distinct_names(names: Iterable[str]) -> tuple[str, ...]:
    """Give a nameless column the name `column3`, and a repeated one `age.1`, as pandas would."""
    tidied = [tidy(name) or f"column{position}" for position, name in enumerate(names, 1)]
    given, header = set(tidied), dict[str, None]()
    for name in tidied:
        if name in header:
            name = next(new for n in count(1) if (new := f"{name}.{n}") not in given and new not in header)
        header[name] = None
    return tuple(header)
