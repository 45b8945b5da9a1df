"""A program: immutable statements, and the text they came from."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

from neurorules.display import Displayed
from neurorules.language.directives import read_relation, read_vocabulary
from neurorules.language.printer import lay_out, wrap
from neurorules.language.source import Source
from neurorules.language.syntax import Clause, Directive, Signature, Statement
from neurorules.language.vocabulary import Vocabulary


@dataclass(frozen=True)
class Program(Displayed):
    """A logic program. `str` gives its text, which parses back to an equal program."""

    statements: tuple[Statement, ...]
    source: Source = field(default=Source(), compare=False, repr=False)
    closing_comments: tuple[str, ...] = field(default=(), compare=False, repr=False)

    @cached_property
    def clauses(self) -> tuple[Clause, ...]:
        """Facts and rules, `query` and `evidence` among them."""
        return tuple(statement for statement in self.statements if isinstance(statement, Clause))

    @cached_property
    def directives(self) -> tuple[Directive, ...]:
        return tuple(statement for statement in self.statements if isinstance(statement, Directive))

    @cached_property
    def defined(self) -> frozenset[Signature]:
        """The predicates that have a clause."""
        return frozenset(head.atom.signature for clause in self.clauses for head in clause.heads)

    @cached_property
    def vocabulary(self) -> Vocabulary | None:
        """The columns and the target that the directives declare, if any."""
        return read_vocabulary(self.directives, self.source)

    @cached_property
    def relation(self) -> Signature | None:
        """The predicate that relational rules predict, if `:- target(name/arity).` declares one."""
        return read_relation(self.directives, self.source)

    def __str__(self) -> str:
        return lay_out(((statement, wrap(statement)) for statement in self.statements), self.closing_comments)
