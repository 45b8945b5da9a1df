"""From counts of labels to the program: DCR's rules, less the spurious ones, lifted if they have a law."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from neurorules.errors import DataError
from neurorules.language.printer import comment
from neurorules.language.program import Program
from neurorules.language.syntax import Clause, Struct, Term, Variable, negation, rule
from neurorules.language.vocabulary import Value, value_term
from neurorules.learn.symbols.cells import Cells, find_collapse
from neurorules.learn.symbols.rules import SymbolRule, generalised, reason, supported, unseen_share
from neurorules.logic.align.table import MAX_CELLS
from neurorules.logic.lift import Lift
from neurorules.logic.lift import lift as lift_table
from neurorules.logic.lift.law import NEAR, input_variables, network_clause


@dataclass(frozen=True)
class Wording:
    """What a program calls its head, its symbol predicate and its classes."""

    target: str
    reader: str
    classes: Sequence[Value]
    symbols: int

    @property
    def names(self) -> list[str]:
        """Atoms, so that nobody takes a symbol's arbitrary index for the number that it shows."""
        return [f"s{symbol}" for symbol in range(self.symbols)]


def table_program(
    rules: Sequence[SymbolRule], wording: Wording, outputs: Sequence[int], default: int | None = None
) -> Program:
    """`outputs` lists the symbols in the order in which the encoder gives them.

    With a `default`, rules may overlap: a class then yields to those that come before it.
    """
    inputs, _ = input_variables(len(rules[0].symbols))
    order = list(dict.fromkeys(each.label for each in rules))

    def head(label: int, arguments: Sequence[Term] = inputs) -> Struct:
        return Struct(wording.target, (*arguments, value_term(wording.classes[label])))

    clauses: list[Clause] = []
    for each in rules:
        earlier = [] if default is None else order[: order.index(each.label)]
        slots = list(zip(inputs, each.symbols, strict=True))
        body = [Struct(wording.reader, (x, Struct(wording.names[s]))) for x, s in slots if s is not None]
        arguments = [Variable("_") if s is None and not earlier else x for x, s in slots]
        clause = rule(head(each.label, arguments), [*body, *(negation(head(label)) for label in earlier)])
        clauses.append(replace(clause, beside=comment(f"{each.right} of {each.fired}")))
    if default is not None:
        clauses.append(rule(head(default), [negation(head(label)) for label in order]))
    domain = [Struct(wording.names[symbol]) for symbol in outputs]
    network = network_clause(f"{wording.reader}_net", wording.reader, domain)
    return Program((network, replace(clauses[0], above=("",)), *clauses[1:]))


@dataclass(frozen=True)
class Induction:
    """`order` lists the encoder's outputs as `program` needs them: by their numbers, under a law."""

    table: Program
    program: Program
    order: list[int]
    lift: Lift | None
    spurious: int
    unseen: float


def induce(cells: Cells, wording: Wording, *, lift: bool) -> Induction:
    proposals = reason(cells, wording.symbols)
    rules = supported(proposals, cells, wording.symbols)
    if not rules:
        raise DataError("no rule has any support in these examples; try more examples or fewer symbols")
    names, order = wording.names, list(range(wording.symbols))
    table = table_program(rules, wording, order)
    law = None
    if lift and wording.symbols ** cells.symbols.shape[1] <= MAX_CELLS:
        doubtful = [tuple(names[symbol] for symbol in cell) for cell in cells.symbols[~cells.firm].tolist()]
        law = lift_table(table, doubtful=doubtful)
    if law is not None and law.contradicted and not _may_overrule(law, cells, wording.symbols):
        law = replace(law, program=None)
    if law is not None and law.program is not None:
        numbers = [law.renaming[name] for name in names]
        overruled = {tuple(map(numbers.index, cell.values)) for cell in law.contradicted}
        rules = [rule for rule in rules if rule.symbols not in overruled]
        order.sort(key=numbers.__getitem__)
        return Induction(
            table_program(rules, wording, order), law.program, order, law, len(proposals) - len(rules), 0.0
        )
    unseen = unseen_share(cells)
    if shorter := generalised(cells, wording.symbols, proposals):
        table = table_program(shorter[0], wording, order, default=shorter[1])
        return Induction(table, table, order, None, 0, 0.0)
    return Induction(table, table, order, law, len(proposals) - len(rules), unseen)


def _may_overrule(law: Lift, cells: Cells, symbols: int) -> bool:
    """A few stray examples may give way to a law. Cells that are split because symbols are merged may not."""
    collapse = find_collapse(cells, symbols)
    return len(law.contradicted) <= NEAR * len(cells.symbols) and not (
        collapse.merged or collapse.fits_poorly
    )
