"""Text that says itself what its columns are: ARFF and JSON."""

from __future__ import annotations

import json
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice, repeat
from typing import Any

from neurorules.errors import DataError, LimitError
from neurorules.formats.tables.delimited import Record
from neurorules.formats.tables.table import Habits
from neurorules.formats.tables.text import as_text

ARFF_START = re.compile(r"(?:\s|%.*)*+@relation\b", re.IGNORECASE)
# What stands around values in a file that was pasted together: commas, remarks and Markdown's fence.
_GAP = re.compile(r"(?:[\s,]|(?://|#|```).*)*+")
JSON_START = re.compile(_GAP.pattern + r"""(?:(?:\[\s*)?\{\s*(["'])[^\n]*?\1\s*:|\[\s*\[[^\n\]]*[,\n])""")

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"\s*@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*?)\s*", re.IGNORECASE)
_ARFF_RELATION = re.compile(r"^\s*@relation\b.*", re.IGNORECASE)


@dataclass(frozen=True)
class Records:
    """A file's column names and rows. `nominal` has the positions of the columns that it declares so."""

    names: list[str]
    rows: Iterator[Record]
    unit: str = "line"
    habits: Habits = field(default_factory=Habits)
    nominal: frozenset[int] = frozenset()


def arff_records(lines: Iterable[str], name: str) -> Records:
    import arff

    number, kinds = 0, list[str]()

    def plain_lines() -> Iterator[str]:
        """liac-arff has no dates, cuts 1.5 to an integer, and is stricter than Weka on spaces and remarks."""
        nonlocal number
        for number, line in enumerate(lines, 1):  # noqa: B007
            if found := _ATTRIBUTE.fullmatch(line):
                kinds.append(kind := re.sub(r"\s*%[^}]*$", "", found[2]))
                kind = re.sub(r"(?i)^(integer|real|numeric).*", "numeric", kind)
                yield f"@attribute {found[1]} {re.sub('(?i)^date.*', 'string', kind)}"
            else:
                yield (
                    _with_commas(line.strip())
                    if kinds
                    else _ARFF_RELATION.sub("@relation table", line.strip())
                )

    def rows() -> Iterator[Any]:
        try:
            table = arff.load(plain_lines(), return_type=arff.DENSE_GEN)
            yield table["attributes"]
            dates = {position: form for position, kind in enumerate(kinds) if (form := _date_form(kind))}
            for cells in table["data"]:
                texts = [as_text(cell) for cell in cells]
                for position, form in dates.items():
                    texts[position] = form.sub(_day_first, texts[position])
                yield number, texts
        except (arff.ArffException, ValueError, IndexError) as error:
            causes = {
                arff.BadDataFormat: "this row does not have one cell for each attribute",
                arff.BadNominalValue: "a cell is not among the values that its attribute declares",
                arff.BadNumericalValue: "a cell of a numeric attribute is not a number",
                arff.BadAttributeType: "an attribute must be numeric, nominal, a string or a date",
                arff.BadAttributeName: "an earlier attribute has this name",
            }
            cause = causes.get(type(error), "this is not valid ARFF, or the file ends before @data")
            raise DataError(f"{name}, line {number}: {cause}") from None

    attributes = next(records := rows())
    names = [re.sub(r"\\(.)", r"\1", label) for label, _ in attributes]
    nominal = frozenset(position for position, (_, kind) in enumerate(attributes) if isinstance(kind, list))
    return Records(names, records, "line", Habits(decimal="."), nominal)


def _with_commas(line: str) -> str:
    """A row with no remark after it, and with commas if it had only spaces."""
    if line.startswith(("%", "@", "{")) or ("," in line and " %" not in line):
        return line
    tokens = re.findall(rf"{_QUOTED}|\s%.*|,|[^\s,]+", line)
    return ("" if "," in tokens else ",").join(token for token in tokens if not token[0].isspace())


def _date_form(kind: str) -> re.Pattern[str] | None:
    """What finds the day, month and year at the start of a cell, for a type such as `date MM/dd/yy`."""
    found = re.match(r"""(?i:date)\s+['"]?(y+|MM?|d+)\W?(y+|MM?|d+)\W?(y+|MM?|d+)\b""", kind)
    if not found or {run[0] for run in found.groups()} != set("yMd"):
        return None
    fields = (rf"(?P<{run[0]}>\d{{{4 if len(run) > 2 else '1,2'}}})" for run in found.groups())
    return re.compile("^" + r"\W?".join(fields) + r"(?!\d)")


def _day_first(found: re.Match[str]) -> str:
    """With points, a date can be read in one way only."""
    return "{d:0>2}.{M:0>2}.{y}".format(**found.groupdict())


def json_records(blocks: Iterable[str], name: str, max_characters: int) -> Records:
    """One object a line, a list of objects, or an object of columns. Any row may add a column."""
    parts, size = [], 0
    for block in blocks:
        parts.append(block)
        if (size := size + len(block)) > max_characters:
            raise LimitError(
                f"{name}: JSON is read whole, up to {max_characters:,} characters. "
                "Save it as CSV, or raise the limit (--max-cells)."
            )
    try:
        values, unit = _json_values("".join(parts)), "line"
        values = chain(opening := list(islice(values, 2)), values)
        if len(opening) == 1 and (listed := _rows_inside(opening[0][1])) is not None:
            values, unit = enumerate(listed, 1), "row"
        columns, numbers = _json_columns(values, f"{name}, {unit}")
    except json.JSONDecodeError as error:
        is_stray = error.doc[error.pos : error.pos + 1] in "]}" and error.doc[: error.pos].rstrip()[-1] == ","
        cause = "nothing follows the last comma" if is_stray else error.msg
        place = f"{name}, line {error.lineno}, column {error.colno}"
        raise DataError(f"{place}: this is not JSON: {cause}") from None
    except RecursionError:
        raise DataError(f"{name}: the JSON nests too deeply to be a table") from None
    # `"address": null` is a row with none of `address.town` and its like.
    parents = {label.rpartition(".")[0] for label in columns}
    names = [label for label in columns if label not in parents or any(columns[label])]
    rows = zip(*(chain(columns[label], repeat("")) for label in names), strict=False)
    return Records(names, zip(numbers, map(list, rows), strict=False), unit, Habits(decimal="."))


def _json_columns(rows: Iterable[tuple[int, Any]], where: str) -> tuple[dict[str, list[str]], list[int]]:
    """The cells of each key, up to the last row that has it, and each row's number."""
    columns, numbers = defaultdict[str, list[str]](list), list[int]()
    for number, row in rows:
        if not isinstance(row, dict):
            raise DataError(f'{where} {number}: a row must be an object, such as {{"age": 41}}')
        for label, text in dict(_flattened(row)).items():
            cells = columns[label]
            cells += [""] * (len(numbers) - len(cells))
            cells.append(sys.intern(text))
        numbers.append(number)
    return columns, numbers


def _json_values(text: str) -> Iterator[tuple[int, Any]]:
    """Each value, with its line. A number stays as it is written."""
    decoder = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, strict=False)
    line, counted, end = 1, 0, 0
    while (start := _GAP.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        line, counted = line + text.count("\n", counted, start), start
        value, end = decoder.raw_decode(text, start)
        yield line, value


def _rows_inside(value: Any) -> list[Any] | None:
    """The rows in a file's only value, as pandas or a web service writes them. None if it is one row."""
    if isinstance(value, list):
        return value
    if isinstance(value.get("columns"), list) and isinstance(data := value.get("data"), list):
        return [
            dict(zip(value["columns"], row, strict=False)) if isinstance(row, list) else row for row in data
        ]
    if tables := [
        part for part in value.values() if isinstance(part, list) and part and isinstance(part[0], dict)
    ]:
        return tables[0] if len(tables) == 1 else None
    if not all(isinstance(part, list | dict) for part in value.values()):
        return None
    columns = {key: dict(enumerate(part)) if isinstance(part, list) else part for key, part in value.items()}
    if all(key.isdecimal() for key in columns):
        return list(columns.values())
    index = dict.fromkeys(row for column in columns.values() for row in column)
    return [{key: column.get(row) for key, column in columns.items()} for row in index]


def _flattened(row: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in row.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", json.dumps(value) if isinstance(value, bool | list) else as_text(value)
