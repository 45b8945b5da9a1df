"""A program's predicates, each turned into rules when it is first called."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

from neurorules.language.builtins import LEFT_OUT, RESERVED, unsupported_annotation
from neurorules.language.directives import (
    declares_vocabulary,
    import_advice,
    imported_library,
    library_predicates,
    provided,
)
from neurorules.language.goals import subgoals
from neurorules.language.program import Program
from neurorules.language.spelling import nearest
from neurorules.language.syntax import Clause, Head, Signature, String, Struct
from neurorules.logic.grounding.compiling import BodyCompiler, compile_clause, compile_fact
from neurorules.logic.grounding.computed import Listings, Selections
from neurorules.logic.grounding.conversion import from_syntax, shown, to_syntax
from neurorules.logic.grounding.library import library_program
from neurorules.logic.grounding.refusals import Refusal, Unsupported
from neurorules.logic.grounding.rules import Apply, Call, Computed, Negation, Observe, Predicate, Rule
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


class Database:
    """The program's own predicates come first, then the inputs, then the built-ins and the libraries.

    It holds nothing of any one formula, so several groundings can share it.
    """

    def __init__(
        self,
        program: Program,
        inputs: Mapping[Signature, Iterable[Struct]],
        parent: Database | None = None,
        library: str = "",
    ) -> None:
        self.library = library
        self._program = program
        self._inputs = inputs
        self._predicates: dict[Signature, Predicate] = {}
        self._goals: dict[Value, Predicate] = {}
        self._compiled: dict[int, list[tuple[Head, Rule]]] = {}
        self._clauses = _clause_numbers(program)
        self._unknown_fails = unknown_fails(program)
        self._imported = library_predicates(program.directives)
        self._libraries: dict[str, Database] = {}
        self._listings: Listings = parent._listings if parent else Listings(program, self.clauses_of)
        self.add_builtin(Signature("clause", 2), self._listings)
        self.add_builtin(Signature("clause", 3), self._listings)
        self._selections: Selections = parent._selections if parent else Selections()
        self.add_builtin(Signature("select_weighted", 5), self._selections)

    def add_builtin(self, signature: Signature, rules_for: Callable[..., Sequence[Rule]]) -> None:
        if not self.defines(signature):
            self._predicates[signature] = Computed(signature, rules_for)

    def clauses_of(self, signature: Signature) -> list[Clause]:
        return [self._program.clauses[number] for number in self._clauses.get(signature, ())]

    def defines(self, signature: Signature) -> bool:
        return signature in self._clauses or signature in self._inputs

    def predicate(self, signature: Signature) -> Predicate:
        if signature not in self._predicates:
            origin = self.library if self.defines(signature) else self._imported.get(signature, "")
            self._predicates[signature] = Predicate(signature, partial(self._load, signature), origin)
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
        signature = Signature(parts[0], len(parts[1]) + len(extra))
        if step.lenient and not (
            self.defines(signature)
            or subgoals(to_syntax(goal))
            or signature in provided(self._program.directives)
        ):
            goal, renaming = "fail", Canonical()
        if goal not in self._goals:
            (apart,) = renamed_apart((goal,))
            self._goals[goal], _ = BodyCompiler(self, owner).auxiliary((apart, None))
        return Call(self._goals[goal], tuple(renaming), step.node)

    def _load(self, signature: Signature) -> Sequence[Rule]:
        if signature in self._clauses:
            return self._own_rules(signature)
        if signature in self._inputs:
            return [_input_rule(atom) for atom in self._inputs[signature]]
        if name := self._imported.get(signature):
            if name not in self._libraries:
                self._libraries[name] = Database(library_program(name), {}, self, name)
            return self._libraries[name]._own_rules(signature)
        if signature in LEFT_OUT:
            raise Unsupported(f"{signature} is not part of the language", LEFT_OUT[signature])
        if signature in RESERVED:
            raise Unsupported(f"{signature} is not among the built-ins of this engine")
        if self._unknown_fails:
            return []
        raise Refusal(f"{signature} has no clause", import_advice(signature) or self._hint(signature))

    def _own_rules(self, signature: Signature) -> list[Rule]:
        causes: list[Rule] = []
        inhibitors: list[Rule] = []
        for number in self._clauses[signature]:
            if fact := compile_fact(self._program.clauses[number], number):
                causes.append(fact)
                continue
            for head, rule in self._heads(number):
                if head.atom.signature == signature:
                    (inhibitors if head.negated else causes).append(rule)
        if not inhibitors:
            return _without_transitivity(self.predicate(signature), causes)
        args = tuple(Var() for _ in range(signature.arity))
        place = None if self.library else self._program.clauses[self._clauses[signature][0]]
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


def _clause_numbers(program: Program) -> dict[Signature, list[int]]:
    numbers: dict[tuple[str, int], list[int]] = defaultdict(list)
    for number, clause in enumerate(program.clauses):
        for head in clause.heads:
            own = numbers[head.atom.name, len(head.atom.args)]
            if not own or own[-1] != number:
                own.append(number)
            if type(head.probability) is Struct and (reason := unsupported_annotation(head.probability)):
                raise Unsupported(*reason).at(program.source, head)
    return {Signature(*key): own for key, own in numbers.items()}


def _without_transitivity(predicate: Predicate, rules: list[Rule]) -> list[Rule]:
    """`p(X, Z) :- p(X, Y), p(Y, Z).` means the same if its second call uses only the other rules.

    The formula is then far smaller, and its recursion is linear, which elimination needs.
    """
    rule = next((each for each in rules if len(each.body) == 2 and _is_transitive(predicate, each)), None)
    if rule is None:
        return rules
    first, second = rule.body
    assert isinstance(second, Call)
    others = [each for each in rules if each is not rule]
    step = second._replace(predicate=Predicate(predicate.signature, lambda: others))
    return [Rule(rule.head, (step._replace(args=rule.head),)), Rule(rule.head, (first, step))]


def _is_transitive(predicate: Predicate, rule: Rule) -> bool:
    calls = [step.args for step in rule.body if type(step) is Call and step.predicate is predicate]
    terms = {term for args in calls for term in args}
    if len(rule.head) != 2 or len(calls) != 2 or len(terms) != 3 or any(type(t) is not Var for t in terms):
        return False
    return any(
        left[1] is right[0] and rule.head == (left[0], right[1]) for left, right in (calls, calls[::-1])
    )


def _input_rule(atom: Struct) -> Rule:
    return Rule(tuple(from_syntax(arg, {}, cells=True) for arg in atom.args), (Observe(atom),))


def unknown_fails(program: Program) -> bool:
    """Whether the directives make undefined predicates false. Those that we cannot obey are refused."""
    fails = False
    for directive in program.directives:
        match directive.goal:
            case Struct("unknown", (Struct("fail" | "error" as mode, ()),)):
                fails = mode == "fail"
            case Struct("consult" | "use_module", (Struct(file, ()) | String(file),)) if file[-3:] != ".py":
                advice = "remove this line, and give that file too: `neurorules query FILE OTHER_FILE`"
                refusal = Unsupported(f"a program reads no file, so it cannot run `{directive}`", advice)
                raise refusal.at(program.source, directive)
            case goal if not (declares_vocabulary(directive) or imported_library(directive)):
                refusal = Unsupported(f"this engine does not run the directive `:- {goal}.`")
                raise refusal.at(program.source, directive)
    return fails
