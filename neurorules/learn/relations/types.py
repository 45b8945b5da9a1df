"""The type of each argument, from the bias or from the values that arguments share."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from neurorules.language.syntax import Signature
from neurorules.relational.facts import Facts

_SHARED_NAMES = 0.1
_SHARED_NUMBERS = 0.5


@dataclass(eq=False)
class _Type:
    values: np.ndarray
    places: list[tuple[Signature, int]]
    name: str = ""


def infer_types(
    tables: Mapping[Signature, np.ndarray],
    target: Signature,
    stated: Mapping[Signature, tuple[str, ...]],
    facts: Facts,
) -> dict[Signature, tuple[str, ...]]:
    """A type name for each argument of each table. An argument with no `stated` type takes after others."""
    columns = {
        (signature, p): np.unique(rows[:, p])
        for signature, rows in tables.items()
        for p in range(signature.arity)
    }
    named: dict[str, _Type] = {}
    for (signature, position), values in columns.items():
        if signature in stated:
            name = stated[signature][position]
            own = named.setdefault(name, _Type(values, [], name))
            own.values = np.union1d(own.values, values)
            own.places.append((signature, position))
    types = list(named.values())
    # Properties and the target hold only a part of a type's values, so they come last and pick a type.
    free = sorted(
        (p for p in columns if p[0] not in stated),
        key=lambda p: (p[0] == target, p[0].arity == 1, -len(columns[p])),
    )
    for place in free:
        values = columns[place]
        alike = [each for each in types if _alike(values, each.values, facts.constants.values)]
        if (place[0].arity == 1 or place[0] == target) and not alike:
            holding = (each for each in types if np.isin(values, each.values).mean() > _SHARED_NUMBERS)
            alike = sorted(holding, key=lambda each: len(each.values))[:1] if len(values) else []
        alike = [each for each in alike if each.name][:1] or alike or [_Type(values, [])]
        types = [each for each in types if each not in alike]
        merged = np.unique(np.concatenate([values, *(each.values for each in alike)]))
        types.append(_Type(merged, [*(p for each in alike for p in each.places), place], alike[0].name))
    taken = set(named)
    for each in sorted(types, key=lambda each: -len(each.values)):
        if not each.name:
            each.name = _name(each, target, tables, facts)
            while each.name in taken:
                each.name += "_"
            taken.add(each.name)
    of_place = {place: each.name for each in types for place in each.places}
    return {signature: tuple(of_place[signature, p] for p in range(signature.arity)) for signature in tables}


def _alike(values: np.ndarray, others: np.ndarray, numbers: np.ndarray) -> bool:
    """Shared names show one type. Small numbers recur by chance, so they must also spread over one range."""
    small, large = sorted((values, others), key=len)
    shared = small[np.isin(small, large)]
    if np.isnan(numbers[shared]).sum() > _SHARED_NAMES * len(small):
        return True
    shared, whole = (own[~np.isnan(own)] for own in (numbers[shared], numbers[large]))
    if len(shared) <= _SHARED_NUMBERS * len(small):
        return False
    return np.mean((shared.min() <= whole) & (whole <= shared.max())) > 0.4


def _name(kind: _Type, target: Signature, tables: Mapping[Signature, np.ndarray], facts: Facts) -> str:
    """After its CSV column, a property of all its values, the relation that gives them, or their stem."""
    places = [place for place in kind.places if place[0] != target]
    sizes = {(each, p): len(np.unique(tables[each][:, p])) for each, p in places}
    whole = [place for place in places if sizes[place] >= 0.9 * len(kind.values)]
    headers = Counter(
        facts.headers[each][position].removesuffix("_id")
        for each, position in kind.places
        if each in facts.headers
    )
    # `piece(State, Piece)` and `colour(Piece, Colour)` name what they give; `movie(Movie, Person)` does not.
    is_value = all(p > 0 for _, p in places)
    giving = [
        each.name
        for each, p in whole
        if 0 < p == each.arity - 1
        and (each, 0) not in places
        and (is_value or sizes[each, p] == len(tables[each]))
    ]
    stems = {facts.constants.texts[value].rstrip("0123456789_") for value in kind.values[:200].tolist()}
    names = [
        *(name for name, _ in headers.most_common()),
        *sorted((each.name for each, _ in whole if each.arity == 1), key=len),
        *(name.strip("_0123456789").split("_")[-1] for name in sorted(giving, key=len)),
        *(stems if len(stems) == 1 else ()),
    ]
    return next((name for name in names if name.isidentifier() and len(name) > 1), "_")
