"""A program's predicates, each turned into rules when it is first called."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, partial

from neurorules.language.builtins import LEFT_OUT, PROVIDED
from neurorules.language.directives import declares_vocabulary
from neurorules.language.program import Program
from neurorules.language.spelling import nearest
from neurorules.language.syntax import Head, ListTerm, Signature, Struct, Term
from neurorules.logic.grounding import library
from neurorules.logic.grounding.compiling import BodyCompiler, compile_clause
from neurorules.logic.grounding.conversion import from_syntax, shown
from neurorules.logic.grounding.refusals import Refusal, Unsupported
from neurorules.logic.grounding.rules import Apply, Call, Negation, Observe, Predicate, Rule
from neurorules.logic.grounding.terms import (
    Bindings,
    Canonical,
    Value,
    Var,
    applied,
    name_and_args,
    renamed_apart,
    resolve,
)

_LISTS = Struct("library", (Struct("lists"),))


class Database:
    """The program's own predicates come first, then the inputs, then the list library."""

    def __init__(
        self, program: Program, inputs: Mapping[Signature, Iterable[Struct]], *, is_library: bool = False
    ) -> None:
        self.is_library = is_library
        self._program = program
        self._inputs = inputs
        self._predicates: dict[Signature, Predicate] = {}
        self._goals: dict[Value, Predicate] = {}
        self._compiled: dict[int, list[tuple[Head, Rule]]] = {}
        self._clauses: dict[Signature, list[int]] = defaultdict(list)
        for number, clause in enumerate(program.clauses):
            for signature in {head.atom.signature for head in clause.heads}:
                self._clauses[signature].append(number)
        self._unknown_fails = unknown_fails(program)

    def defines(self, signature: Signature) -> bool:
        return signature in self._clauses or signature in self._inputs

    def predicate(self, signature: Signature) -> Predicate:
        if signature not in self._predicates:
            self._predicates[signature] = Predicate(signature, partial(self._load, signature))
        return self._predicates[signature]

    def call(self, step: Apply, bindings: Bindings, owner: Signature) -> Call:
        """The goal of `call`, compiled once up to the names of its variables."""
        renaming = Canonical()
        goal, *extra = (resolve(term, bindings, renaming) for term in (step.goal, *step.extra))
        if isinstance(goal, Var):
            raise Refusal("the goal to call is a variable that has no value yet")
        if (parts := name_and_args(goal)) is None:
            raise Refusal(f"{shown(goal)} is not a goal that can be called")
        goal = applied(parts[0], (*parts[1], *extra))
        if goal not in self._goals:
            (apart,) = renamed_apart((goal,))
            self._goals[goal], _ = BodyCompiler(self, owner).auxiliary((apart, None))
        return Call(self._goals[goal], tuple(renaming), step.node)

    @cached_property
    def _library(self) -> Database:
        return Database(library.lists(), {}, is_library=True)

    def _load(self, signature: Signature) -> Sequence[Rule]:
        if signature in self._clauses:
            return self._own_rules(signature)
        if signature in self._inputs:
            return [_input_rule(atom) for atom in self._inputs[signature]]
        if not signature.name.startswith("$") and self._library.defines(signature):
            return self._library._own_rules(signature)
        if signature in LEFT_OUT:
            raise Unsupported(f"{signature} is not part of the language", LEFT_OUT[signature])
        if signature in PROVIDED:
            raise Unsupported(f"{signature} is not among the built-ins of this engine")
        if self._unknown_fails:
            return []
        raise Refusal(f"{signature} has no clause", self._hint(signature))

    def _own_rules(self, signature: Signature) -> list[Rule]:
        causes: list[Rule] = []
        inhibitors: list[Rule] = []
        for number in self._clauses[signature]:
            for head, rule in self._heads(number):
                if head.atom.signature == signature:
                    (inhibitors if head.negated else causes).append(rule)
        if not inhibitors:
            return causes
        args = tuple(Var() for _ in range(signature.arity))
        place = None if self.is_library else self._program.clauses[self._clauses[signature][0]]
        caused = Call(Predicate(signature, lambda: causes), args, place)
        return [Rule(args, (caused, Negation(Predicate(signature, lambda: inhibitors), args, place)))]

    def _heads(self, number: int) -> list[tuple[Head, Rule]]:
        # The heads of one clause may belong to several predicates, and have to share its lottery.
        if number not in self._compiled:
            clause = self._program.clauses[number]
            try:
                self._compiled[number] = compile_clause(clause, number, self)
            except Refusal as refusal:
                raise refusal.at(self._program.source, clause) from None
        return self._compiled[number]

    def _hint(self, signature: Signature) -> str:
        known = [*self._clauses, *self._inputs]
        name = nearest(signature.name, sorted({other.name for other in known}))
        similar = [other for other in known if other.name == signature.name]
        similar = similar or [other for other in known if other.name == name]
        if similar:
            return f"did you mean {similar[0]}?"
        return "define it, or write `:- unknown(fail).` to make every undefined predicate false"


def _input_rule(atom: Struct) -> Rule:
    return Rule(tuple(from_syntax(arg, {}, cells=True) for arg in atom.args), (Observe(atom),))


def _are_plain(imports: Sequence[Term]) -> bool:
    """No list of imports, or one such as `[member/2]` that renames nothing."""
    match imports:
        case [ListTerm(items, None)]:
            return all(isinstance(item, Struct) and item.signature == ("/", 2) for item in items)
    return not imports


def unknown_fails(program: Program) -> bool:
    """Whether the directives make undefined predicates false. Those that we cannot obey are refused."""
    fails = False
    for directive in program.directives:
        match directive.goal:
            case Struct("unknown", (Struct("fail" | "error" as mode, ()),)):
                fails = mode == "fail"
            case Struct("use_module", (library_name, *imports)) if library_name == _LISTS and _are_plain(
                imports
            ):
                pass
            case goal if not declares_vocabulary(directive):
                refusal = Unsupported(f"this engine does not run the directive `:- {goal}.`")
                raise refusal.at(program.source, directive)
    return fails
