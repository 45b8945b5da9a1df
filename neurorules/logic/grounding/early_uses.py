"""Finds the goals that need a variable of their call before it has a value.

Resolution goes on regardless, as Prolog's does. It matters once such a variable is one that was asked about.
"""

from __future__ import annotations

from neurorules.language.syntax import Node
from neurorules.logic.formula import FALSE
from neurorules.logic.grounding.builtins import undecided
from neurorules.logic.grounding.tables import EarlyUse, Frame, Harm, Table
from neurorules.logic.grounding.terms import Bindings, Values, Var, is_open, variables_in

_MATCHING = {"==": Harm.INTENDED, "\\==": Harm.LETS_THROUGH, "\\=": Harm.LOSES_ANSWERS}
_ORDERING = frozenset({"@<", "@=<", "@>", "@>=", "compare"})
_TYPING = frozenset({"atom", "atomic", "callable", "compound", "float", "integer", "is_list", "number"})
# These are meant for open calls: `cut` takes the first rule that fits, and `aggregate` lists the groups.
_EXEMPT_LIBRARIES = ("cut", "aggregate")


def note_builtin(table: Table, bindings: Bindings, name: str, args: Values, place: Node | None) -> None:
    """Note a built-in whose verdict could change once its variables have values."""
    if name in _MATCHING and undecided(*args):
        _note(table, bindings, args, place, _MATCHING[name])
    elif name in _ORDERING and any(map(is_open, args[-2:])) and args[-2] != args[-1]:
        _note(table, bindings, args[-2:], place, Harm.LOSES_ANSWERS)
    elif name == "sort" and is_open(args[0]):
        _note(table, bindings, args[:1], place, Harm.LOSES_ANSWERS)
    elif name in _TYPING and type(args[0]) is Var:
        _note(table, bindings, args, place, Harm.INTENDED)


def note_closed_call(frame: Frame, called: Table, variables: tuple[Var, ...], place: Node | None) -> None:
    """A negation or a `findall` binds none of its variables, and so may speak of other instances."""
    if variables and frame.table.variables:
        _note(frame.table, frame.bindings, _constrained(called, variables), place, Harm.LOSES_ANSWERS)


def inherit_early_uses(frame: Frame, called: Table, variables: tuple[Var, ...]) -> None:
    for variable, use in list((called.early_uses or {}).items()):
        _spread(frame.table, frame.bindings, (variables[called.variables.index(variable)],), use)


def _note(table: Table, bindings: Bindings, terms: Values, place: Node | None, harm: Harm) -> None:
    if (library := table.predicate.library) not in _EXEMPT_LIBRARIES:
        _spread(table, bindings, terms, EarlyUse(place, Harm.PICKS if library else harm))


def _spread(table: Table, bindings: Bindings, terms: Values, use: EarlyUse) -> None:
    """Mark the call's variables that share one with `terms`, and likewise in the calls that wait for it."""
    pending = [(table, bindings, terms)]
    while pending:
        table, bindings, terms = pending.pop()
        unbound = set(variables_in(terms, bindings))
        for place, variable in enumerate(table.variables):
            known = table.early_uses and table.early_uses.get(variable)
            if known and known.harm >= use.harm:
                continue
            if not unbound.isdisjoint(variables_in([variable], bindings)):
                table.early_uses = {**(table.early_uses or {}), variable: use}
                pending += [(frame.table, frame.bindings, (own[place],)) for frame, own in table.consumers]


def _constrained(table: Table, variables: tuple[Var, ...]) -> Values:
    """Those of the caller's variables on whose values it depends whether the call has an answer."""
    early = table.early_uses or {}
    return tuple(
        variable
        for place, variable in enumerate(variables)
        if not table.complete
        or table.variables[place] in early
        or any(_binds(answer.values, place) for answer in table.answers.values() if answer.ref != FALSE)
    )


def _binds(values: Values, place: int) -> bool:
    others = values[:place] + values[place + 1 :]
    return type(values[place]) is not Var or values[place] in variables_in(others)
