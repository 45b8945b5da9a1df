"""Reading files as people save them, and writing them whole or not at all."""

from __future__ import annotations

import codecs
import io
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import BinaryIO, TypeAlias

from neurorules.errors import FileError, LimitError, SettingError

PathLike: TypeAlias = str | os.PathLike[str]

MAX_PROGRAM_BYTES = 32 << 20
MAX_CELLS = 500_000_000
ZIP_SIGNATURE = b"PK\x03\x04"

# Endings that promise a format. Any other ending, such as .txt, may hold anything.
_FORMAT_ENDINGS = """.nr .pl .nrm .bag .dot .gv .svg .png .jpg .pdf .html .htm .sql .json .jsonl .csv .tsv
    .arff .xlsx .xls .ods .parquet .npz .npy .pt .pth .pkl .joblib .onnx .py .docx .gz .bz2 .xz .zip"""
_BLOCK_BYTES = 1 << 16
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_UNMARKED = ["utf_16_le", "utf_16_be"]


def read_bytes(path: PathLike) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise refusal("read", path, error) from None


def read_text(path: PathLike, encoding: str | None = None) -> str:
    """The text of a program. The path `-` is standard input."""
    return decode(read_program_bytes(path), os.fspath(path), encoding)


def read_program_bytes(path: PathLike) -> bytes:
    try:
        with nullcontext(sys.stdin.buffer) if os.fspath(path) == "-" else open(path, "rb") as file:
            data = file.read(MAX_PROGRAM_BYTES + 1)
    except OSError as error:
        raise refusal("read", path, error) from None
    if len(data) > MAX_PROGRAM_BYTES:
        raise LimitError(f"{path} is larger than {MAX_PROGRAM_BYTES >> 20} MB, the limit for a program")
    return data


def decode(data: bytes, name: str, encoding: str | None = None) -> str:
    """The text of a whole file, with every line end as `\\n`."""
    with suppress(UnicodeError):
        if "\0" not in (text := "".join(text_blocks(io.BytesIO(data), encoding))):
            return text
    raise FileError(f"{name}: this is not a text file in {expected_encodings(encoding)}")


def expected_encodings(encoding: str | None) -> str:
    """The end of a message about bytes that are no text."""
    tried = encoding or "UTF-8, UTF-16 or Windows-1252"
    return f"{tried}, or it is cut short or damaged. If it has another encoding, name that (--encoding)."


def text_blocks(stream: BinaryIO, encoding: str | None = None) -> Iterator[str]:
    """A file's text, piece by piece, with every line end as `\\n`. Raises `UnicodeError` if it is no text."""
    decoder, newlines = encoding and _decoder(encoding), io.IncrementalNewlineDecoder(None, translate=True)
    while block := bytearray(stream.read(_BLOCK_BYTES)):
        # No character may be cut in two.
        while not block[-2:].isascii() and len(block) < 16 * _BLOCK_BYTES and (more := stream.read(4)):
            block += more
        if not encoding:
            # A file's first accent may come late, so each block has its say, unless the text is wide.
            decoder = _decoder(found := _encoding_of(bytes(block)))
            encoding = found if found.startswith(("utf_16", "utf_32")) else None
        assert decoder
        yield newlines.decode(decoder.decode(block).lstrip("\ufeff"))
    yield newlines.decode(decoder.decode(b"", final=True) if decoder else "", final=True)


def _encoding_of(data: bytes) -> str:
    if data.isascii() and 0 not in data:  # this spares most commands the import
        return "utf_8"
    from charset_normalizer import from_bytes

    # Given a sample to rank by, the library takes valid UTF-8 that is rich in symbols for Windows-1252 or
    # for UTF-16. So it gets one only where zero bytes make UTF-16 with no byte-order mark possible.
    candidates, sample = (_ENCODINGS + _UNMARKED, 512) if 0 in data else (_ENCODINGS, 1)
    matches = from_bytes(data, 1, sample, threshold=3.0, cp_isolation=candidates, preemptive_behaviour=False)
    if (best := matches.best()) is None:
        raise UnicodeError
    return best.encoding


def _decoder(encoding: str) -> codecs.IncrementalDecoder:
    try:
        "a".encode(encoding)  # this also refuses codecs that are not for text, such as zip
    except (LookupError, ValueError):
        raise SettingError(f"there is no encoding {encoding!r}. Give a name such as cp1250.") from None
    return codecs.getincrementaldecoder(encoding)()


def write_text(path: PathLike, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode())


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` only if the block ends well."""
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            # A pipe or a device such as /dev/stdout must not be renamed over.
            with open(path, "wb") as stream:
                yield stream
            return
        destination = Path(path).resolve()
        temporary = destination.with_name(f".neurorules-{os.urandom(6).hex()}.tmp")
        try:
            with open(temporary, "xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if destination.exists():
                temporary.chmod(stat.S_IMODE(destination.stat().st_mode))
            temporary.replace(destination)
        finally:
            temporary.unlink(missing_ok=True)
    except FileError:
        raise
    except OSError as error:
        raise refusal("write", path, error) from None


def check_destination(path: PathLike, *inputs: PathLike | None) -> None:
    """Refuse, before long work starts, an output that cannot be written or that would replace an input."""
    destination = Path(path)
    if destination.is_dir():
        raise FileError(f"cannot write {path}: it is a folder")
    if not destination.parent.is_dir():
        raise FileError(f"cannot write {path}: the folder {destination.parent} does not exist")
    if destination.is_file():
        for source in inputs:
            if source is not None and os.path.exists(source) and destination.samefile(source):
                raise FileError(f"cannot write {path}: it is also an input, and would be lost")
    elif not destination.exists() and not os.access(destination.parent, os.W_OK):
        raise FileError(f"cannot write {path}: permission denied")


def refusal(action: str, path: PathLike, error: OSError) -> FileError:
    cause = "it is a folder" if isinstance(error, IsADirectoryError) else error.strerror or str(error)
    return FileError(f"cannot {action} {path}: {cause[0].lower()}{cause[1:]}")


def check_ending(path: PathLike, what: str, *endings: str) -> None:
    """Refuse a name that promises another format than `what`, which goes in a file with one of `endings`."""
    if (ending := Path(path).suffix.lower()) in set(_FORMAT_ENDINGS.split()) - set(endings):
        raise SettingError(f"cannot write {path}: {what} goes in a {endings[0]} file, not in a {ending} file")
