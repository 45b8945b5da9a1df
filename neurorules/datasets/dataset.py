"""What the data sets share: a table with what is known about it, and finding a public file."""

from __future__ import annotations

import gzip
import hashlib
import os
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from neurorules.errors import DataError, FileError, SettingError
from neurorules.files import read_bytes
from neurorules.formats.tables import Table
from neurorules.formats.tables.quantities import missing_entries, read_numbers

if TYPE_CHECKING:
    import pandas as pd

_TIMEOUT_SECONDS = 30


@dataclass(frozen=True, eq=False, kw_only=True)
class Dataset:
    """`table` holds the column `target` among the others; `write_table` saves it as CSV.

    `test` is the publisher's test split, `known` the program behind the labels as plain ProbLog,
    and `credit` says whose data it is.
    """

    name: str
    table: Table
    target: str
    test: Table | None = None
    known: str | None = field(default=None, repr=False)
    credit: str = ""

    def split(self, train: float = 0.7, seed: int = 0) -> tuple[Table, Table]:
        """Shuffle the rows of `table`, and give the share `train` of them and the rest."""
        cut = round(train * len(self.table))
        if not 0 < cut < len(self.table):
            raise SettingError(f"a share of {train} leaves one part of {len(self.table):,} rows empty")
        order = np.random.default_rng(seed).permutation(len(self.table))
        return self.table.take(order[:cut]), self.table.take(order[cut:])

    def frame(self, part: Table | None = None) -> tuple[pd.DataFrame, pd.Series]:
        """`X` and `y` for scikit-learn, from `table` or from a `part` such as `test`."""
        import pandas as pd

        table = self.table if part is None else part
        frame = pd.DataFrame({name: _cells(table, position) for position, name in enumerate(table.header)})
        return frame.drop(columns=self.target), frame[self.target]


def _cells(table: Table, position: int) -> np.ndarray:
    cells, numbers = table.columns[position], read_numbers(table, position)
    if numbers.other.any() or not numbers.found.any():
        entries = np.where(missing_entries(table, position), None, np.array(cells.texts(), dtype=object))  # type: ignore[call-overload]
        return entries[cells.codes]
    whole = (numbers.values == np.round(numbers.values)).all()
    return (numbers.values.astype(np.int64) if whole else numbers.values)[cells.codes]


def check_at_least(minimum: int, **settings: int) -> None:
    for name, value in settings.items():
        if value < minimum:
            raise SettingError(f"{name} must be at least {minimum}, not {value}")


def generator(seed: int, **sizes: int) -> np.random.Generator:
    check_at_least(1, **sizes)
    check_at_least(0, seed=seed)
    return np.random.default_rng(seed)


def fetch(relative_path: str, url: str, checksum: str) -> Path:
    """A file from `NEURORULES_DATA`, else from the cache, else from its publisher.

    `checksum` is its SHA-256 or MD5, once unpacked. A damaged copy in the cache is downloaded again.
    """
    algorithm, title = ("md5", "MD5") if len(checksum) == 32 else ("sha256", "SHA-256")
    if (folder := os.environ.get("NEURORULES_DATA")) and (own := Path(folder, relative_path)).exists():
        if hashlib.new(algorithm, read_bytes(own), usedforsecurity=False).hexdigest() != checksum:
            raise DataError(f"{own}: this is not the published file (its {title} differs). Get it from {url}")
        return own
    import pooch  # slow to import

    cached = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "neurorules", relative_path)
    try:
        pooch.retrieve(url, f"{algorithm}:{checksum}", cached.name, cached.parent, downloader=_download)
    except (ValueError, EOFError, zlib.error):
        raise DataError(
            f"{url} sent a file with another {title} than the published one. It was not kept."
        ) from None
    except OSError as error:
        raise FileError(
            f"cannot download {url}: {error}. Get the file another way, save it unpacked as "
            f"{relative_path} in a folder, and set NEURORULES_DATA to that folder."
        ) from None
    return cached


def _download(url: str, path: str, _: object) -> None:
    import pooch

    pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)(url, path, None)
    if url.endswith(".gz"):
        Path(path).write_bytes(gzip.decompress(read_bytes(path)))
