"""The grammar as a Lark parser. Its tables would add half to the time of a small query, so they are kept.

Lark's own cache is a pickle, and loading a pickle can run code. This one is JSON.
"""

from __future__ import annotations

import json
from contextlib import suppress
from importlib.util import cache_from_source
from pathlib import Path
from typing import Any

import lark
from lark.grammar import Rule
from lark.lexer import TerminalDef

from neurorules.errors import FileError
from neurorules.files import write_text

TABLES = Path(cache_from_source(__file__)).with_suffix(".json")


def load_parser(transformer: lark.Transformer[Any, Any], path: Path = TABLES) -> lark.Lark:
    """`path` keeps the tables, with the grammar and the version of Lark that they came from."""
    grammar = _grammar()
    origin = [lark.__version__, grammar]
    tables = _stored(path)
    if tables.get("origin") != origin:
        built = lark.Lark(grammar, start="program", parser="lalr")
        data, memo = built.memo_serialize([TerminalDef, Rule])
        tables = {"origin": origin, "data": data, "memo": memo}
        with suppress(FileError):  # a read-only installation builds them at each start
            write_text(path, json.dumps(tables))
    tables["data"]["options"]["transformer"] = transformer
    return lark.Lark.load(tables)


def _grammar() -> str:
    here = Path(__file__).parent
    path = here / "neurorules.lark"
    if not path.exists():  # a checkout, not a wheel
        path = here.parents[1] / "grammar" / path.name
    return path.read_text("utf-8")


def _stored(path: Path) -> dict[str, Any]:
    try:
        return json.loads(path.read_bytes(), object_hook=_with_number_keys)
    except (OSError, ValueError):
        return {}


def _with_number_keys(entries: dict[str, Any]) -> dict[Any, Any]:
    """JSON writes a number as text where it is a key. Lark's keys are all numbers or all names."""
    if next(iter(entries), "").isdigit():
        return {int(key): value for key, value in entries.items()}
    return entries
