"""Clauses in words, with the table's own names and spellings. Whatever goes in is escaped."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby

from markupsafe import Markup, escape

from neurorules.language.dates import cell_value
from neurorules.language.goals import goals, is_question, never_holds
from neurorules.language.printer import wrap
from neurorules.language.program import Program
from neurorules.language.syntax import (
    Clause,
    Head,
    Neural,
    Number,
    Struct,
    Term,
    Variable,
    chain,
    unchain,
    variables,
)
from neurorules.language.vocabulary import Column, Kind, Value, Vocabulary, term_value
from neurorules.models.findings import Definition, Sentence
from neurorules.tabular.rows import shown

_RELATIONS = {
    ">": "is above",
    ">=": "is at least",
    "<": "is below",
    "=<": "is at most",
    **dict.fromkeys(("=:=", "=", "==", "is"), "is"),
    **dict.fromkeys(("=\\=", "\\=", "\\=="), "is not"),
}
_DATE_RELATIONS = {">": "is after", ">=": "is no earlier than", "<": "is before", "=<": "is no later than"}
_ARITHMETIC_WORD = re.compile(r"'(?:[^'\\]|\\.)*'|\w+(?:\.\w+)?|\*\*?|.")


def in_words(clause: Clause, vocabulary: Vocabulary) -> Sentence:
    return ClauseWords(clause, vocabulary).sentence()


def definitions(
    program: Program, vocabulary: Vocabulary, rules: Collection[Clause] = ()
) -> tuple[Definition, ...]:
    """The clauses that define something, other than these rules and the networks."""
    listed = set(rules)
    return tuple(
        Definition(in_words(each, vocabulary), wrap(each), probability_of(each))
        for each in program.clauses
        if not (each in listed or is_question(each) or never_holds(each))
        and not isinstance(each.heads[0].probability, Neural)
    )


def probability_of(clause: Clause) -> float | None:
    weight = clause.heads[0].probability
    return weight.value if len(clause.heads) == 1 and isinstance(weight, Number) else None


class ClauseWords:
    """A variable that only carries a value is replaced by what it stands for, and its goal drops out."""

    def __init__(self, clause: Clause, vocabulary: Vocabulary) -> None:
        self.clause, self._target = clause, vocabulary.target
        self._columns = {column.signature: column for column in vocabulary.columns}
        self._uses = Counter(variable.name for variable in variables(clause))
        self._computed = {v.name for goal in goals(clause.body) if _relates(goal) for v in variables(goal)}
        # An atom that is shown as code keeps its variables, so they must keep their names everywhere.
        atoms = [*goals(clause.body), *(head.atom for head in clause.heads)]
        self._quoted = {v.name for atom in atoms if self.is_shown_as_code(atom) for v in variables(atom)}
        self.meanings: dict[str, Markup] = {}
        self._compound: set[str] = set()
        self._carried: dict[str, Column] = {}
        self._counted: dict[str, Markup] = {}

    def sentence(self) -> Sentence:
        conditions = tuple(self.conditions(self.clause.body))
        if len(self.clause.heads) == 1:
            return Sentence(conditions, self.conclusion(self.clause.heads[0]))
        options = (
            Markup("{} (probability {})").format(self.conclusion(head), str(head.probability))
            for head in self.clause.heads
        )
        return Sentence(conditions, joined(options, "or"))

    def conditions(self, body: Sequence[Term]) -> Iterator[Markup]:
        # Lazily, so that a goal sees only the meanings given before it.
        kept = (goal for goal in body if not self.absorbs(goal))
        for column, run in groupby(kept, self._excluded_column):
            if column is None:
                yield from map(self.condition, run)
            else:
                values = [self.value(goal.args[0].args[0]) for goal in run]  # type: ignore[union-attr]
                yield statement(column.name, "is not", joined(values, "or"))

    def is_shown_as_code(self, atom: Term) -> bool:
        return isinstance(atom, Struct) and len(atom.args) > 1 and not _relates(atom)

    def absorbs(self, goal: Term) -> bool:
        """Whether the goal only gives a variable its meaning, which is then noted."""
        match goal:
            case Struct("is", (Variable(name), expression)) if self._is_new(name):
                self.meanings[name] = self.value(expression)
                self._compound.update([name] if isinstance(expression, Struct) and expression.args else [])
            case Struct(";", (Struct(",", _) as yes, Struct(",", _) as no)) if name := _indicator(yes, no):
                self._counted[name] = joined(self.conditions(unchain(",", yes)[:-1]), "and")
                self.meanings[name] = Markup("(1 if {}, else 0)").format(self._counted[name])
            case Struct(predicate, (Variable(name),)) if name in self._computed and self._is_new(name):
                if column := self._columns.get(goal.signature):
                    self._carried[name] = column
                self.meanings[name] = named(column.name if column else predicate)
            case _:
                return goal == Struct("true")
        return True

    def condition(self, goal: Term) -> Markup:
        match goal:
            case Struct("\\+", (inner,)):
                return self._denial(inner)
            case Struct(",", (_, _)):
                parts = list(self._scoped(goal))
                return parts[0] if len(parts) == 1 else Markup("({})").format(joined(parts, "and"))
            case Struct(";", (_, _)):
                return self._alternatives(unchain(";", goal))
            case Struct(relation, (left, right)) if relation in _RELATIONS:
                return self._relation(left, relation, right)
            case Struct() if column := self._column(goal):
                return self._test(column, goal)
            case Struct(helper, (Number() as number,)):
                return statement(helper, "is", self.value(number))
        return Markup("{} holds").format(code(goal))

    def conclusion(self, head: Head) -> Markup:
        atom = head.atom
        if head.negated:
            return self._denial(atom)
        if len(atom.args) == 1 and isinstance(own := atom.args[0], Variable) and own.name in self.meanings:
            column = self._column(atom)
            return statement(column.name if column else atom.name, "is", self.value(own))
        return self.condition(atom)

    def value(self, term: Term, column: Column | None = None) -> Markup:
        if (constant := term_value(term)) is not None:
            return named(cell_text(column, constant), "value")
        counted = [self._counted.get(variable.name, "") for variable in variables(term)]
        if counted and all(counted) and re.fullmatch(r"[A-Z]\w*( \+ [A-Z]\w*)+", str(term)):
            return Markup("how many of these hold: {}").format(Markup("; ").join(counted))
        if isinstance(term, Variable):
            return self.meanings.get(term.name, escape(term.name))
        return Markup().join(map(self._arithmetic, _ARITHMETIC_WORD.findall(str(term))))

    def _arithmetic(self, word: str) -> str:
        meaning = self.meanings.get(word, "×" if word == "*" else word)
        return Markup("({})").format(meaning) if word in self._compound else meaning

    def _is_new(self, name: str) -> bool:
        return name != "_" and name not in self.meanings and self._uses[name] > 1 and name not in self._quoted

    def _is_idle(self, term: Term) -> bool:
        return isinstance(term, Variable) and (term.name == "_" or self._uses[term.name] == 1)

    def _scoped(self, goal: Term) -> list[Markup]:
        """Inside a negation or an alternative, a variable's meaning does not outlast the goal."""
        outer = dict(self.meanings)
        parts = list(self.conditions(unchain(",", goal))) or [Markup("{} holds").format(code(goal))]
        self.meanings = outer
        return parts

    def _column(self, atom: Struct) -> Column | None:
        is_class = self._target is not None and atom.signature == self._target.signature
        return self._target if is_class else self._columns.get(atom.signature)

    def _tested_column(self, goal: Term) -> Column | None:
        """The column, if the goal tests it for one value."""
        if isinstance(goal, Struct) and len(goal.args) == 1 and term_value(goal.args[0]) is not None:
            return self._column(goal)
        return None

    def _excluded_column(self, goal: Term) -> Column | None:
        is_negation = isinstance(goal, Struct) and goal.signature == ("\\+", 1)
        return self._tested_column(goal.args[0]) if is_negation else None  # type: ignore[union-attr]

    def _test(self, column: Column, atom: Struct) -> Markup:
        if column.kind is Kind.BOOLEAN:
            return statement(column.name, "is", named(column.values[1], "value"))
        (argument,) = atom.args
        if self._is_idle(argument):
            return statement(column.name, "is", Markup("not missing"))
        return statement(column.name, "is", self.value(argument, column))

    def _relation(self, left: Term, relation: str, right: Term) -> Markup:
        column = self._carried.get(left.name) if isinstance(left, Variable) else None
        words = _RELATIONS | _DATE_RELATIONS if column is not None and column.date else _RELATIONS
        return Markup("{} {} {}").format(self.value(left), words[relation], self.value(right, column))

    def _denial(self, goal: Term) -> Markup:
        match unchain(",", goal):
            case [Struct(_, ()) as atom] if (column := self._column(atom)) is not None:
                false = named(column.values[0], "value")
                return statement(column.name, "is", false + " or missing" if column.optional else false)
            case [Struct(_, (Variable() as argument,)) as atom] if column := self._column(atom):
                if self._is_idle(argument):
                    return statement(column.name, "is", Markup("missing"))
                return statement(column.name, "is not", self.value(argument, column))
            case [Struct(name, _) as atom] if name not in (*_RELATIONS, ";", "\\+") and not self._column(
                atom
            ):
                return Markup("{} does not hold").format(code(atom))
        return Markup("not ({})").format(joined(self._scoped(goal), "and"))

    def _alternatives(self, options: list[Term]) -> Markup:
        first, *others = map(self._tested_column, options)
        if first is not None and all(other == first for other in others):
            values = [self.value(option.args[0], first) for option in options if isinstance(option, Struct)]
            return statement(first.name, "is", joined(values, "or"))
        parts: Iterable[Markup] = (self.condition(option) for option in options)
        return Markup("({})").format(Markup(" or ").join(parts))


def _relates(goal: Term) -> bool:
    return isinstance(goal, Struct) and len(goal.args) == 2 and goal.name in _RELATIONS


def _indicator(yes: Term, no: Term) -> str:
    """The variable of `(test, N = 1 ; \\+ test, N = 0)`, and otherwise nothing."""
    *test, one = unchain(",", yes)
    *opposite, zero = unchain(",", no)
    match one, zero:
        case Struct("=", (Variable(name), Number(1))), Struct("=", (Variable(other), Number(0))) if (
            name == other
        ):
            denied = [Struct("\\+", (chain(",", side),)) for side in (test, opposite)]
            return name if opposite == denied[:1] or test == denied[1:] else ""
    return ""


def named(text: Value, role: str = "name") -> Markup:
    """A user's word. `bdi` keeps right-to-left text from reordering the sentence around it."""
    return Markup('<bdi class="{}">{}</bdi>').format(role, shown(text))


def code(node: object) -> Markup:
    return Markup("<code>{}</code>").format(str(node))


def statement(subject: Value, relation: str, rest: Markup) -> Markup:
    return Markup("{} {} {}").format(named(subject), relation, rest)


def joined(parts: Iterable[Markup], conjunction: str) -> Markup:
    """`a, b or c`."""
    *rest, last = [*parts] or [Markup()]
    return Markup("{} {} {}").format(Markup(", ").join(rest), conjunction, last) if rest else last


def cell_text(column: Column | None, value: Value | None) -> str:
    """A cell as people write it: a date is not shown as the number that rules compare."""
    return shown(value if column is None else cell_value(column, value))
