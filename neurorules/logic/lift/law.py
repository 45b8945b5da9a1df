"""A table's law as a program, proved against the table."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from neurorules.errors import SettingError
from neurorules.language.program import Program
from neurorules.language.syntax import (
    Clause,
    Head,
    Neural,
    Number,
    Struct,
    Term,
    Variable,
    rule,
    variables,
)
from neurorules.language.vocabulary import Value
from neurorules.logic.align.interface import Interface, find_interface
from neurorules.logic.align.renaming import ANY
from neurorules.logic.align.table import Outcome, SymbolTable, conclusion, plain, tabulate
from neurorules.logic.lift.expressions import slot_variables
from neurorules.logic.lift.search import Law, Match, find_law

NEAR = 0.1  # the share of cells that a law may contradict and still be worth a mention
_LISTED = 12


class Cell(NamedTuple):
    """One combination of symbols, by their numbers, with the law's label and the table's."""

    values: tuple[int, ...]
    law: Value
    table: Value | None


@dataclass(frozen=True)
class Lift:
    """A law, and the numbers that the symbols must stand for (`renaming`) for it to hold.

    `filled` lists the cells where the table has no rule, and `contradicted` those where it has another.
    `program` is the law in place of the table. It is None where the law contradicts a rule that must stand.
    `mirrored` is a law that fits as well with the numbers in reverse order, if there is one.
    """

    law: str
    program: Program | None
    renaming: Mapping[Value, int]
    unique: bool
    filled: tuple[Cell, ...]
    contradicted: tuple[Cell, ...]
    mirrored: str | None = None

    def as_dict(self) -> dict[str, Any]:
        return {
            "law": self.law,
            "lifted": self.program is not None,
            "renaming": dict(self.renaming),
            "unique": self.unique,
            "mirrored": self.mirrored,
            "filled": [cell._asdict() for cell in self.filled],
            "contradicted": [cell._asdict() for cell in self.contradicted],
        }

    def __str__(self) -> str:
        if self.program is None:
            lines = [f"The table stays a table. It comes near the law {self.law}, but is not equal to it."]
        else:
            kept = "every rule that was kept" if self.contradicted else "every rule of the table"
            lines = [f"Lifted to the law {self.law}, proved equal to {kept}."]
        lines.append(
            "Symbols: " + ", ".join(f"{symbol} → {value}" for symbol, value in self.renaming.items())
        )
        if self.mirrored:
            low, high = min(self.renaming.values()), max(self.renaming.values())
            lines.append(
                f"The mirrored numbering, with {high} for {low} and {low} for {high}, fits as well, "
                f"under the law {self.mirrored}. The examples cannot tell which is meant."
            )
        elif not self.unique:
            lines.append("Other numbers for the symbols fit the law just as well.")
        if self.filled:
            lines.append(f"The law fills in {_listed(self.filled)}")
        if self.contradicted:
            weak = "" if self.program is None else ", whose rules had too little support to stand"
            lines.append(f"The law contradicts {_listed(self.contradicted, weak)}")
        return "\n".join(lines)


def lift(program: Program, *, doubtful: Collection[tuple[Value, ...]] = ()) -> Lift | None:
    """Find a small arithmetic law, and numbers for the symbols, that reproduce a table of rules.

    The law may overrule the `doubtful` cells, each given by its symbols, and no others.
    Returns None where the table has no law, not even nearly.
    """
    interface = find_interface(program)
    if not (symbols := interface.declared or interface.mentioned):
        raise program.source.error(None, "this program names no symbols, so it has no table to lift")
    table = tabulate(interface, symbols)
    if interface.is_test or not all(_is_certain(outcome) for outcome in table.outcomes if outcome):
        return None
    labels = [label for outcome in table.outcomes for label, _ in outcome]
    codes = np.array([labels.index(next(iter(o))[0]) if o else ANY for o in table.outcomes])[table.cells]
    weak = np.zeros(codes.shape, dtype=bool)
    places = {plain(symbol): place for place, symbol in enumerate(symbols)}
    for cell in doubtful:
        if len(cell) != weak.ndim or not set(cell) <= set(places):
            raise SettingError(
                f"a doubtful cell must name {weak.ndim} of the program's symbols, not {cell!r}"
            )
        weak[tuple(places[symbol] for symbol in cell)] = True
    match = _best_match(codes, weak, labels) if len(labels) > 1 else None
    return None if match is None else _proved(interface, table, weak, match)


def _is_certain(outcome: Outcome) -> bool:
    return [probability for _, probability in outcome] == [1]


def _best_match(codes: np.ndarray, weak: np.ndarray, labels: list[Term]) -> Match | None:
    """A law that fits every cell; else one that fits the firm ones; else one that fits nearly all."""
    cells = int((codes != ANY).sum())
    attempts = [(codes, 0)]
    if weak.any() and (codes[~weak] != ANY).any():
        attempts.append((np.where(weak, ANY, codes), 0))
    if near := int(NEAR * cells):
        attempts.append((codes, near))
    for table, allowed in attempts:
        if match := find_law(table, labels, allowed=allowed):
            return match
    return None


def _proved(interface: Interface, table: SymbolTable, weak: np.ndarray, match: Match) -> Lift:
    """Run the law's own program on every cell: the search's arithmetic is not taken on trust."""
    numbers = match.renamings.best[0]
    program = _law_program(interface, match.law, sorted(numbers))
    lawful = tabulate(find_interface(program, slots=table.cells.ndim), [Number(n) for n in numbers])
    filled: list[Cell] = []
    contradicted: list[Cell] = []
    stands = False
    for cell in np.ndindex(table.cells.shape):
        old, new = table.outcomes[table.cells[cell]], lawful.outcomes[lawful.cells[cell]]
        if old != new:
            changed = Cell(tuple(numbers[symbol] for symbol in cell), conclusion(new), conclusion(old))
            (contradicted if old else filled).append(changed)
            stands |= bool(old) and not weak[cell]
    return Lift(
        law=str(match.law),
        program=None if stands else program,
        renaming=dict(zip(map(plain, table.symbols), numbers, strict=True)),
        unique=len(match.renamings.best) == 1 and match.renamings.complete and not match.mirrored,
        filled=tuple(sorted(filled)),
        contradicted=tuple(sorted(contradicted)),
        mirrored=str(match.mirrored) if match.mirrored else None,
    )


def _law_program(interface: Interface, law: Law, numbers: Sequence[int]) -> Program:
    """The law, under the table's own names for its predicates and its network."""
    source = interface.slots[0]
    reader = source.name if len(source.args) == 2 and source.name != "$slot" else "symbol"
    inputs, label = input_variables(len(interface.slots))
    values = slot_variables(len(inputs))
    cases = [(label, Struct("is", (label, law.expression)))] if law.expression else law.tests
    clauses = []
    for result, goal in cases:
        used = variables(goal)
        body = [
            Struct(reader, (x, v if v in used else Variable("_")))
            for x, v in zip(inputs, values, strict=True)
        ]
        clauses.append(rule(Struct(interface.goal.name, (*inputs, result)), [*body, goal]))
    heads = (head for clause in interface.program.clauses for head in clause.heads)
    networks = (head.probability.network for head in heads if isinstance(head.probability, Neural))
    network = network_clause(next(networks, f"{reader}_net"), reader, [Number(n) for n in numbers])
    return Program((network, replace(clauses[0], above=("",)), *clauses[1:]))


def input_variables(slots: int) -> tuple[list[Variable], Variable]:
    """The variables of a head: one for each input, and one for the label."""
    names = ["X", "Y"][:slots] if slots <= 2 else [f"X{slot}" for slot in range(1, slots + 1)]
    return [Variable(name) for name in names], Variable("Z")


def network_clause(network: str, predicate: str, symbols: Sequence[Term]) -> Clause:
    """`nn(network, [X], S, symbols) :: predicate(X, S).`"""
    subject, symbol = Variable("X"), Variable("S")
    return Clause(
        (Head(Struct(predicate, (subject, symbol)), Neural(network, (subject,), symbol, tuple(symbols))),)
    )


def _listed(cells: Sequence[Cell], remark: str = "") -> str:
    shown = [
        f"{cell.values} → {cell.law}" + ("" if cell.table is None else f" (the table has {cell.table})")
        for cell in cells[:_LISTED]
    ]
    more = f", and {len(cells) - _LISTED:,} more" if len(cells) > _LISTED else ""
    return f"{len(cells):,} {'cell' if len(cells) == 1 else 'cells'}{remark}: {', '.join(shown)}{more}"
