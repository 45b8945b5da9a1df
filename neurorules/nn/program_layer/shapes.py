"""The shape of an example: its text with the tensors numbered afresh, and perhaps its answer left open."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias, cast

from neurorules.errors import SettingError
from neurorules.language.parser import parse_program, parse_term
from neurorules.language.program import Program
from neurorules.language.syntax import (
    Learnable,
    Number,
    Signature,
    String,
    Struct,
    Term,
    Variable,
    unchain,
    variables,
    walk,
)
from neurorules.logic.patterns import standard_order
from neurorules.nn.program_layer.arguments import Item

Evidence: TypeAlias = str | Mapping[str, bool] | None

LABEL = Variable("_Label")
FLOAT_LABEL = Variable("_Float")

_STRING = r'"(?:[^"\\]|\\.)*"'
_TEXT = rf"'(?:[^'\\]|\\.)*'|{_STRING}|%[^\n]*|/\*[\s\S]*?\*/"
_CONSTANT = re.compile(rf"{_STRING}|-?\b\d[\d.]*(?:e[-+]?\d+)?")
_INDEX = re.compile(rf"\d+|{_STRING}")
_INDICES = rf"\s*((?:{_INDEX.pattern})(?:\s*,\s*(?:{_INDEX.pattern}))*)\s*"
_PRINTED_TENSOR = re.compile(rf"{_TEXT}|\b(tensor\([-\d\[][^)]*\))")
_ORDERING = {"@<", "@=<", "@>", "@>=", "compare", "sort", "msort", "max_member", "min_member", "setof"}
_INSPECTING = {"=..", "arg"}
# An unbound variable is an error in these, or gets its value there.
_ARITHMETIC = {"is", "<", "=<", ">", ">=", "=:=", "=\\=", "between", "succ", "plus"}


class Shape(NamedTuple):
    goal: str
    facts: str = ""

    def family(self) -> Shape:
        """What is left without the numbers and strings. Its members take about the same work."""
        return Shape(*(_CONSTANT.sub("#", text) for text in self))


class Renaming(dict[Item, Item]):
    """From the tensors of a shape to those of an example. With a `row`, `a(2)` becomes `a(row, 2)`."""

    row: tuple[int, ...] = ()

    def __missing__(self, item: Item) -> Item:
        return Item(item.name, self.row + item.indices)


class Example(NamedTuple):
    """`written` is the text as the caller gave it."""

    shape: Shape
    items: Renaming
    written: Shape


class Shaper:
    """Numbers the tensors of an example from 0, unless the program could tell the difference."""

    def __init__(self, program: Program) -> None:
        nodes = [node for clause in program.clauses for node in walk(clause)]
        self._mentioned = {node.name for node in nodes if isinstance(node, Struct) and node.args}

    def examples(self, texts: Iterable[Shape], names: Collection[str]) -> list[Example]:
        free = () if self._mentioned & _INSPECTING else sorted(set(names) - self._mentioned)
        tensor = rf"\b({'|'.join(map(re.escape, free)) or '(?!)'})\((?:{_INDICES}\))?"
        pattern, ordered = re.compile(f"{_TEXT}|{tensor}"), bool(self._mentioned & _ORDERING)
        examples = [_example(text, pattern, ordered) for text in texts]
        if "tensor" not in names and "tensor" not in self._mentioned:
            for shape in dict.fromkeys(example.shape for example in examples):
                _refuse_printed_tensors(shape)
        return examples


def _refuse_printed_tensors(shape: Shape) -> None:
    """An f-string writes a tensor of labels as `tensor([3, 4])`, which would quietly match nothing."""
    for printed in filter(None, _PRINTED_TENSOR.findall("\n".join(shape))):
        raise SettingError(f"an example has {printed} in its text: write a tensor's values with .tolist()")


def _example(text: Shape, pattern: re.Pattern[str], ordered: bool) -> Example:
    numbers: dict[Item, int] = {}

    def number(match: re.Match[str]) -> str:
        name, indices = match.groups()
        if name is None:
            return match[0]
        if indices is None:
            raise _Inspected
        item = Item(
            name, (int(indices),) if indices.isdigit() else tuple(map(_index, _INDEX.findall(indices)))
        )
        return f"{name}({numbers.setdefault(item, len(numbers))})"

    try:
        shape = Shape(pattern.sub(number, text.goal), text.facts and pattern.sub(number, text.facts))
    except _Inspected:
        return Example(text, Renaming(), text)
    if text.facts and any(name in text.facts for name in ("=..", "arg(")):
        return Example(text, Renaming(), text)
    if ordered or "@" in text.facts:
        in_order = sorted(numbers, key=lambda item: standard_order(item.term()))
        numbers = {item: rank for rank, item in enumerate(in_order)}
        shape = Shape(*(pattern.sub(number, part) for part in text))
    return Example(shape, Renaming({Item(item.name, (n,)): item for item, n in numbers.items()}), text)


def _index(text: str) -> int | str:
    if text.isdigit():
        return int(text)
    return cast(String, parse_term(text, "<query>")).text if "\\" in text else text[1:-1]


class _Inspected(Exception):
    """The text has a term such as `x(I)`, so the indices matter."""


def example_text(query: str | Struct, facts: str | None, evidence: Evidence) -> Shape:
    if not isinstance(query, str | Struct):
        raise SettingError(f'a query is text such as "addition(x(0), x(1), 7)", not a {type(query).__name__}')
    if not isinstance(facts, str | None) or not isinstance(evidence, str | Mapping | None):
        raise SettingError(
            'an example\'s facts are text such as "edge(a, b).", and its evidence such as "wet"'
        )
    if not evidence:
        return Shape(str(query), facts or "")
    seen = {evidence: True} if isinstance(evidence, str) else evidence
    lines = [
        _evidence_clause(str(goal), bool(truth)) for goal, truth in seen.items() if _is_seen(goal, truth)
    ]
    return Shape(str(query), "\n".join([facts or "", *lines]))


def _is_seen(goal: str, truth: Any) -> bool:
    """A table's row has None or NaN for what was not seen."""
    if truth is None or (isinstance(truth, float) and math.isnan(truth)):
        return False
    if truth not in (0, 1):
        raise SettingError(f"the evidence for {goal} must be True, False or None, not {truth!r}")
    return True


@lru_cache(maxsize=1024)
def _evidence_clause(goal: str, truth: bool) -> str:
    return f"evidence(({parse_goal(goal, '<evidence>')}), {'true' if truth else 'false'})."


def parse_goal(query: str | Struct, name: str = "<query>") -> Struct:
    goal = parse_term(query, name) if isinstance(query, str) else query
    if not isinstance(goal, Struct):
        raise SettingError(f"a query is a goal such as addition(a, b, Sum), not {goal}")
    return goal


def with_facts(program: Program, facts: str) -> Program:
    """The facts go on the lines after the program's own, so that a message can quote either."""
    if not facts:
        return program
    text = program.source.text
    added = parse_program("\n" * (text.count("\n") + 1) + facts, program.source.name)
    if any(isinstance(head.probability, Learnable) for clause in added.clauses for head in clause.heads):
        raise SettingError("an example's facts cannot have t(...): put what is learned in the program")
    source = replace(program.source, text=f"{text}\n{facts}")
    return Program((*program.statements, *added.statements), source)


def label_of(goal: Struct) -> Term | None:
    """The last argument of a ground goal, if that is a number or an atom."""
    last = goal.args[-1] if goal.args else None
    simple = isinstance(last, Number) or (isinstance(last, Struct) and not last.args)
    return last if simple and goal.name not in (",", ";", "\\+") and not variables(goal) else None


def left_open(goal: Struct) -> Struct:
    """The goal with a variable for its label."""
    *others, label = goal.args
    is_float = isinstance(label, Number) and isinstance(label.value, float)
    return Struct(goal.name, (*others, FLOAT_LABEL if is_float else LABEL))


def can_leave_open(program: Program, signature: Signature) -> bool:
    """Whether asking with the last argument unbound gives the same answers as asking for each value.

    It does unless the argument can reach a negation, or a test such as `var/1` or `\\=`.
    """
    pending, seen = [(signature, signature.arity - 1)], set()
    while pending:
        if (asked := pending.pop()) in seen:
            continue
        seen.add(asked)
        heads = [(h, c) for c in program.clauses for h in c.heads if h.atom.signature == asked[0]]
        if not heads or any(head.negated for head, _ in heads):
            return False
        for head, clause in heads:
            unbound = set(variables(head.atom.args[asked[1]]))
            for goal in (part for each in clause.body for part in unchain(",", each)):
                if unbound.isdisjoint(variables(goal)):
                    continue
                if not isinstance(goal, Struct):
                    return False
                if goal.signature in program.defined:
                    pending += [
                        (goal.signature, i) for i, arg in enumerate(goal.args) if unbound & {*variables(arg)}
                    ]
                elif goal.name in _ARITHMETIC:
                    unbound -= {*variables(goal)}
                    continue
                elif goal.signature not in (("=", 2), ("member", 2)):
                    return False
                unbound |= {*variables(goal)}
    return True
