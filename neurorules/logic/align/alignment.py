"""Comparing two programs under the best renaming of their symbols."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from neurorules.errors import LimitError, ProgramError
from neurorules.language.program import Program
from neurorules.language.syntax import Number, Struct, Term
from neurorules.language.vocabulary import Value
from neurorules.logic.align.interface import Interface, find_interface, interfaces
from neurorules.logic.align.renaming import MAX_TIES, best_renamings
from neurorules.logic.align.table import TRUE_LABEL, Outcome, SymbolTable, conclusion, plain, tabulate
from neurorules.logic.verdict import Comparison, Counterexample

_SHOWN = 5
_DIGITS = 10
_YES = (Number(1), TRUE_LABEL, Struct("yes"))


@dataclass(frozen=True, kw_only=True)
class Alignment(Comparison):
    """`renaming` takes the first program's symbols to the second's. `alternatives` agree just as well.

    `exhaustive` is false where the search gave up before it had ruled out every other renaming.
    `unmatched` lists the symbols that only one program has.
    """

    renaming: Mapping[Value, Value]
    alternatives: tuple[Mapping[Value, Value], ...]
    unmatched: tuple[Value, ...]
    cells: int
    differing: int
    exhaustive: bool

    @property
    def unique(self) -> bool | None:
        """Whether no other renaming agrees as well; None if that is not known."""
        return False if self.alternatives else self.exhaustive or None

    def as_dict(self) -> dict[str, Any]:
        return super().as_dict() | {
            "renaming": dict(self.renaming),
            "unique": self.unique,
            "alternatives": [dict(renaming) for renaming in self.alternatives],
            "unmatched": list(self.unmatched),
            "exhaustive": self.exhaustive,
        }

    @property
    def headline(self) -> str:
        if self.equivalent:
            return f"Equivalent up to renaming: proved on all {self.cells:,} combinations of symbols."
        return (
            f"Different under every renaming{' tried' if self.equivalent is None else ''}. The best one "
            f"agrees on {self.cells - self.differing:,} of {self.cells:,} combinations of symbols."
        )

    @property
    def details(self) -> tuple[str, ...]:
        lines = [f"Renaming: {_arrows(self.renaming)}"]
        if self.alternatives:
            count = len(self.alternatives) + 1
            many = f"{count} or more" if count == MAX_TIES else count
            lines.append(f"It is not unique: {many} agree as well, such as {_arrows(self.alternatives[0])}")
        elif self.exhaustive:
            lines.append("It is unique: every other renaming agrees less.")
        if not self.exhaustive:
            lines.append("The search stopped at its limit, so not every renaming was ruled out.")
        if self.unmatched:
            lines.append(f"Only one program has the symbols {', '.join(map(str, self.unmatched))}.")
        return tuple(lines)

    def __str__(self) -> str:
        lines = [self.headline, *self.details]
        for case in self.counterexamples:
            cell = ", ".join(f"{slot} = {symbol}" for slot, symbol in case.input.items())
            lines.append(f"  {cell}: the first gives {_said(case.first)}, the second {_said(case.second)}")
        return "\n".join(lines)


def align(first: Program, second: Program) -> Alignment:
    """Compare two programs that map one symbol for each input to a label, whatever they call the symbols.

    Predicate names play no part. Labels and the order of the slots do. A program that declares no
    symbols is given those it mentions, or else the numbers from 0. Counterexamples use the second's names.
    """
    ours, theirs = _interfaces(first, second)
    count = _symbol_count(ours, theirs)
    tables = [list(_likely_tables(ours, count, theirs)), list(_likely_tables(theirs, count, ours))]
    if ours.is_test != theirs.is_test:
        name = (ours if ours.is_test else theirs).goal.name
        tables = [[_as_test(table, name) for table in side] for side in tables]
    pairs = list(product(*tables))
    table, other = next((pair for pair in pairs if len(pairs) > 1 and _can_match(*pair)), pairs[0])
    # Spare numbers that we offered ourselves are not symbols that a program lacks.
    larger = ours if len(table.symbols) > len(other.symbols) else theirs
    return _align_tables(table, other, spares=not larger.declared and not larger.is_table)


def _interfaces(first: Program, second: Program) -> tuple[Interface, Interface]:
    simpler, richer = sorted((first, second), key=lambda program: len(interfaces(program)))
    known = find_interface(simpler)
    matched = find_interface(richer, slots=len(known.slots), name=known.goal.name)
    if len(matched.slots) != len(known.slots):
        raise richer.source.error(
            None,
            f"{matched.goal.signature} reads {len(matched.slots)} symbols, but {known.goal.signature} "
            f"in {simpler.source.name} reads {len(known.slots)}: no renaming can make them agree",
        )
    return (known, matched) if simpler is first else (matched, known)


def _as_test(table: SymbolTable, name: str) -> SymbolTable:
    """Keep only the label that says yes, to compare with a predicate that holds or does not."""
    yes = (*_YES, Struct(name))
    outcomes = [frozenset((TRUE_LABEL, p) for label, p in old if label in yes) for old in table.outcomes]
    return replace(table, outcomes=tuple(outcomes))


def _coded(*tables: SymbolTable) -> tuple[list[Outcome], list[np.ndarray]]:
    """The tables' cells as indices into one list of outcomes, which starts with no label."""
    outcomes = list(dict.fromkeys([frozenset(), *(each for table in tables for each in table.outcomes)]))
    codes = {outcome: code for code, outcome in enumerate(outcomes)}
    return outcomes, [np.array([codes[each] for each in table.outcomes])[table.cells] for table in tables]


def _can_match(first: SymbolTable, second: SymbolTable) -> bool:
    return bool(best_renamings(*sorted(_coded(first, second)[1], key=len), allowed=0).best)


def _align_tables(first: SymbolTable, second: SymbolTable, *, spares: bool) -> Alignment:
    swapped = len(first.symbols) > len(second.symbols)
    small, large = (second, first) if swapped else (first, second)
    outcomes, (ours, theirs) = _coded(small, large)
    found = best_renamings(ours, theirs)
    renaming = list(found.best[0])
    left_over = [] if spares else [value for value in range(len(theirs)) if value not in renaming]
    order = renaming + left_over
    ours = np.pad(ours, (0, len(left_over)))
    theirs = theirs[np.ix_(*[order] * theirs.ndim)]
    names = [large.symbols[value] for value in order]
    if swapped:
        ours, theirs, names[: len(renaming)] = theirs, ours, small.symbols
    differing = np.argwhere(ours != theirs)
    counterexamples = [
        Counterexample(
            {f"slot {slot}": plain(names[symbol]) for slot, symbol in enumerate(cell, 1)},
            *(conclusion(outcomes[side[tuple(cell)]]) for side in (ours, theirs)),
        )
        for cell in differing[:_SHOWN]
    ]
    renamings = [_named(small.symbols, [large.symbols[v] for v in best], swapped) for best in found.best]
    return Alignment(
        equivalent=not len(differing) if found.equality_decided else None,
        agreement=1 - len(differing) / ours.size,
        counterexamples=tuple(counterexamples),
        renaming=renamings[0],
        alternatives=tuple(renamings[1:]),
        unmatched=tuple(plain(large.symbols[value]) for value in left_over),
        cells=ours.size,
        differing=len(differing),
        exhaustive=found.complete,
    )


def _named(symbols: Sequence[Term], partners: Sequence[Term], swapped: bool) -> dict[Value, Value]:
    pairs = zip(partners, symbols, strict=True) if swapped else zip(symbols, partners, strict=True)
    return {plain(symbol): plain(partner) for symbol, partner in pairs}


def _said(conclusion: object) -> str:
    if isinstance(conclusion, dict):
        return " and ".join(f"{p:g}::{label}" for label, p in conclusion.items())
    return "no label" if conclusion is None else str(conclusion)


def _arrows(renaming: Mapping[Value, Value]) -> str:
    return ", ".join(f"{symbol} → {partner}" for symbol, partner in renaming.items())


def _symbol_count(*both: Interface) -> int:
    if stated := [len(each.declared) for each in both if each.declared]:
        return stated[0]
    named = max(len(each.mentioned) for each in both)
    is_closed = any(each.is_table or not _are_numbers(each.mentioned) for each in both)
    return named if is_closed else max(named, _DIGITS)


def _are_numbers(symbols: Sequence[Term]) -> bool:
    return all(isinstance(symbol, Number) for symbol in symbols)


def _likely_tables(interface: Interface, count: int, partner: Interface) -> Iterator[SymbolTable]:
    """The program's table over each likely set of symbols, the likeliest first."""
    mentioned = interface.mentioned
    choices: list[Sequence[Term]] = [interface.declared or mentioned]
    if (
        not interface.declared
        and _are_numbers(mentioned)
        and (len(mentioned) < count or not interface.is_table)
    ):
        theirs = [s for s in partner.declared or partner.mentioned if isinstance(s, Number)]
        ranges = [range(count), range(1, count + 1), range(max(count + 1, _DIGITS))]
        choices = [list(dict.fromkeys([*map(Number, numbers), *mentioned])) for numbers in ranges]
        choices += [theirs] if len(theirs) == count and set(mentioned) <= set(theirs) else []
    failures: list[Exception] = []
    for symbols in choices:
        try:
            table = tabulate(interface, symbols)
        except (ProgramError, LimitError) as error:  # such as a division by the symbol 0
            failures.append(error)
            continue
        if not any(table.outcomes):
            message = f"{interface.goal.signature} gives no label for any symbols"
            raise interface.program.source.error(None, message)
        yield table
    if len(failures) == len(choices):
        raise failures[0]
