"""Opening a file or standard input, unpacking it within limits, and telling its format."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import os
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import Any, BinaryIO, Literal

from neurorules.errors import DataError, LimitError, NeurorulesError
from neurorules.files import ZIP_SIGNATURE, refusal

_UNPACKERS: dict[bytes, Any] = {rb"\x1f\x8b": gzip.open, rb"BZh\d1AY": bz2.open, rb"\xfd7zXZ\0": lzma.open}
_WORKBOOK_PARTS = {"xl/workbook.xml", "content.xml"}
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, gzip.BadGzipFile)
_HEAD_BYTES = 1 << 16
# Past this size, an archive may expand this many times. Tables expand 5 to 50 times.
_FREE_BYTES = 1 << 24
_MAX_EXPANSION = 500
# A workbook's cell takes this many times the memory of a table's, empty or not.
_WORKBOOK_COST = 10
_BLOCK = 1 << 20


@dataclass(frozen=True)
class Source:
    """The unpacked contents of a file. `share_read` says how much of it has been read, or 1 if unknown."""

    format: Literal["text", "workbook", "parquet"]
    stream: BinaryIO
    share_read: Callable[[], float] = lambda: 1.0


@contextmanager
def open_source(path: str, name: str, max_cells: int) -> Iterator[Source]:
    """A fault of the disk or the archive, even later, becomes our error."""
    try:
        with ExitStack() as stack:
            file = sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb"))
            yield _unpacked(file, name, 0 if path == "-" else os.fstat(file.fileno()).st_size, max_cells)
    except NeurorulesError:
        raise
    except _DAMAGE as error:
        raise DataError(f"{name}: the archive is cut short or damaged ({error})") from None
    except OSError as error:
        raise refusal("read", name, error) from None


class _Counted(io.RawIOBase):
    """Fills each read, so that a peek at a pipe sees enough, and refuses to expand `packed` beyond reason."""

    def __init__(self, stream: Any, name: str, packed: _Counted | None = None) -> None:
        self.stream, self.label, self.packed, self.count = stream, name, packed, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self.stream.read(len(buffer))
        buffer[: len(data)] = data
        self.count += len(data)
        if self.packed is not None:
            _check_expansion(self.count, self.packed.count, self.label)
        return len(data)

    def share_of(self, size: int) -> Callable[[], float]:
        return lambda: min(1.0, self.count / size) if size else 1.0


def _unpacked(file: Any, name: str, size: int, max_cells: int) -> Source:
    packed = _Counted(file, name)
    stream = io.BufferedReader(packed, _HEAD_BYTES)
    head = stream.peek(_HEAD_BYTES)
    if head.startswith(b"\xd0\xcf\x11\xe0"):
        return Source("workbook", _rewound(file, stream))
    if head.startswith(b"PAR1\x15"):
        return Source("parquet", _rewound(file, stream))
    if head.startswith(ZIP_SIGNATURE):
        return _from_zip(_rewound(file, stream), name, max_cells)
    for magic, unpack in _UNPACKERS.items():
        if re.match(magic, head):
            # Unpacking the start without parsing it finds a bomb a hundred times faster.
            with suppress(EOFError), _Counted(unpack(io.BytesIO(head)), name, packed) as probe:
                while probe.read(_BLOCK):
                    pass
            stream = io.BufferedReader(_Counted(unpack(stream), name, packed), _HEAD_BYTES)
    return Source("text", stream, packed.share_of(size))


def _rewound(file: Any, stream: BinaryIO) -> Any:
    """These formats keep their index at the end, so a pipe has to be read whole."""
    if not file.seekable():
        return io.BytesIO(stream.read())
    file.seek(0)
    return file


def _from_zip(file: Any, name: str, max_cells: int) -> Source:
    try:
        archive = zipfile.ZipFile(file)
        members = [
            info for info in archive.infolist() if not info.is_dir() and "__MACOSX" not in info.filename
        ]
        packed = sum(info.compress_size for info in members)
        _check_expansion(sum(info.file_size for info in members), packed, name)
        if _WORKBOOK_PARTS & set(archive.namelist()):
            _check_sheets(archive, max_cells, name)
            file.seek(0)
            return Source("workbook", file)
        if len(members) != 1:
            raise DataError(f"{name}: this archive holds {len(members)} files, not one table")
        member = _Counted(archive.open(members[0]), name)
    except (RuntimeError, UnicodeError):
        raise DataError(
            f"{name}: this archive is damaged, or has a password or an unknown compression"
        ) from None
    return Source("text", io.BufferedReader(member, _HEAD_BYTES), member.share_of(members[0].file_size))


def _check_expansion(unpacked: int, packed: int, name: str) -> None:
    if unpacked > max(_FREE_BYTES, _MAX_EXPANSION * packed):
        raise LimitError(
            f"{name}: the archive expands to more than {_MAX_EXPANSION} times its size. "
            "If you trust it, unpack it or save it as CSV, and read that."
        )


def _check_sheets(archive: zipfile.ZipFile, limit: int, name: str) -> None:
    """A sheet is read as a full rectangle, so one stray cell far from the table can make it huge."""
    for part in archive.namelist():
        if part.startswith("xl/worksheets/") and part.endswith(".xml"):
            column, row = _far_corner(archive, part)
            columns = sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(column)))
            if columns * row * _WORKBOOK_COST > limit:
                raise LimitError(
                    f"{name}: a sheet reaches to {column}{row}, which makes more than "
                    f"{limit // _WORKBOOK_COST:,} cells. Delete any stray cells, save it as CSV, "
                    "or raise the limit (--max-cells)."
                )


def _far_corner(archive: zipfile.ZipFile, part: str) -> tuple[str, int]:
    letters, row, tail = {b"A"}, 1, b""
    with archive.open(part) as sheet:
        while block := sheet.read(_BLOCK):
            # A cell that closes itself has a style and no value.
            places = re.findall(
                rb""" r=["']([A-Z]{1,7})(\d{1,12})["'][^<>]*(?<!/)><(?:\w+:)?[vif]""", tail + block
            )
            letters.update(column for column, _ in places)
            row = max([row, *(int(number) for _, number in places)])
            tail = block[-200:]
    return max(letters, key=lambda column: (len(column), column)).decode(), row
