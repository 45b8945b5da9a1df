"""Unsafe variables: those that have no value at a point that needs one.

A head variable may get its value from the caller, as X does in `big(X) :- X > 3.` It is unsafe only
where nothing calls the predicate, or where a caller leaves that argument open.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from neurorules.errors import Diagnostic, Severity
from neurorules.language.goals import ARITHMETIC_TESTS, calls, goals, indirect_calls, is_question, subgoals
from neurorules.language.program import Program
from neurorules.language.source import Source
from neurorules.language.spelling import nearest
from neurorules.language.syntax import (
    Clause,
    Head,
    Neural,
    Node,
    Signature,
    Struct,
    Term,
    Variable,
    variables,
)


def check_variables(program: Program) -> Iterator[Diagnostic]:
    given = _arguments_always_given(program)
    helpers = {
        call.signature for clause in program.clauses if not is_question(clause) for call in calls(clause)
    }
    for clause in program.clauses:
        if not is_question(clause) and variables(clause):
            yield from _ClauseCheck(clause, given, helpers, program.source).findings.values()


def _names(nodes: Iterable[Node]) -> set[str]:
    return {variable.name for node in nodes for variable in variables(node)} - {"_"}


def _arguments_always_given(program: Program) -> dict[Signature, set[int]]:
    """For each predicate that is called, the places where no call has a fresh variable."""
    given: dict[Signature, set[int]] = {}
    for clause in program.clauses:
        seen = set() if is_question(clause) else _names(clause.heads)
        for call in calls(clause):
            places = {
                place
                for place, argument in enumerate(call.args)
                if not isinstance(argument, Variable) or argument.name in seen
            }
            given[call.signature] = given.get(call.signature, places) & places
            seen |= _names([call])
    # Nothing can be told of the arguments of a goal that is put together at run time.
    unseen = {signature for clause in program.clauses for signature in indirect_calls(clause)}
    if any(_is_built_at_run_time(goal) for clause in program.clauses for goal in goals(clause.body)):
        unseen |= program.defined
    for signature, places in _network_inputs(program).items():
        given[signature] = given.get(signature, set()) | places
    return {signature: set(range(signature.arity)) for signature in unseen} | given


def _network_inputs(program: Program) -> dict[Signature, set[int]]:
    """The places whose values go to a network. Only a caller can give those."""
    inputs: dict[Signature, set[int]] = {}
    users: dict[Signature, list[Clause]] = defaultdict(list)
    for clause in program.clauses:
        for call in calls(clause):
            users[call.signature].append(clause)
    pending = [clause for clause in program.clauses if isinstance(clause.heads[0].probability, Neural)]
    while pending:
        head = (clause := pending.pop()).heads[0]
        passed = [call.args[place] for call in calls(clause) for place in inputs.get(call.signature, ())]
        names = _names([*passed, *(head.probability.inputs if isinstance(head.probability, Neural) else ())])
        for atom in (head.atom for head in clause.heads):
            places = {place for place, argument in enumerate(atom.args) if _names([argument]) & names}
            if not places <= (known := inputs.get(atom.signature, set())):
                inputs[atom.signature] = known | places
                pending += users[atom.signature]
    return inputs


def _is_built_at_run_time(goal: Term) -> bool:
    return isinstance(goal, Variable) or (isinstance(goal, Struct) and goal.name == "call")


class _ClauseCheck:
    """Follows a clause from left to right, keeping the names that have a value."""

    def __init__(
        self, clause: Clause, given: dict[Signature, set[int]], helpers: set[Signature], source: Source
    ) -> None:
        self.findings: dict[str, Diagnostic] = {}
        self._source = source
        self._uses = Counter(variable.name for variable in variables(clause))
        if any(isinstance(head.probability, Neural) for head in clause.heads):
            return
        atoms = [head.atom for head in clause.heads]
        if not clause.body and not any(atom.signature in given for atom in atoms):
            bound = _names(atoms)  # a fact may be general, as `equal(X, X).` is
        else:
            bound = _names(atom.args[place] for atom in atoms for place in given.get(atom.signature, ()))
        for goal in clause.body:
            bound = self._after(goal, bound)
        for head in clause.heads:
            if clause.body or head.probability is not None:
                self._check_head(head, bound, is_helper=head.atom.signature in helpers)
            if isinstance(head.probability, Variable | Struct):
                self._need(head.probability, bound, "the probability needs its value")

    def _check_head(self, head: Head, bound: set[str], is_helper: bool) -> None:
        counts = Counter(variable.name for variable in variables(head.atom))
        passed_on = {name for name, count in counts.items() if count > 1 and head.probability is None}
        # A rule that calls a helper may give the variable its value afterwards.
        severity: Severity = "warning" if is_helper and head.probability is None else "error"
        self._need(
            head.atom, bound | passed_on | {"_"}, "no positive goal of the body gives it a value", severity
        )

    def _after(self, goal: Term, bound: set[str]) -> set[str]:
        match goal:
            case Struct(",", (first, second)):
                return self._after(second, self._after(first, bound))
            case Struct(";", (first, second)):
                return self._after(first, bound) & self._after(second, bound)
            case Struct("\\+", (negated,)):
                self._check_negation(negated, bound)
                return bound
            case Struct("findall" | "all" | "all_or_none", (_, inner, result)):
                self._after(inner, bound)
                return bound | _names([result])
            case Struct("is", (result, expression)):
                self._need(expression, bound, "arithmetic needs its value, and no earlier goal gives it one")
                return bound | _names([result])
            case Struct(name, (_, _)) if name in ARITHMETIC_TESTS:
                self._need(goal, bound, "a comparison needs its value, and no earlier goal gives it one")
                return bound
        return bound | _names([goal])

    def _check_negation(self, negated: Term, bound: set[str]) -> None:
        self._after(negated, bound)
        inside = Counter(variable.name for variable in variables(negated))
        local = {name for name, count in inside.items() if count == self._uses[name] or name.startswith("_")}
        if subgoals(negated) is None:
            self._need(negated, bound | local, "a negation gives it no value, and no earlier goal does")
            for variable in variables(negated):
                if self._uses[variable.name] == 1 and not variable.name.startswith("_"):
                    message = f"unsafe variable {variable}: it occurs only in this negation"
                    advice = self._meant(variable, bound) or "write _ if you mean 'there is no such value'"
                    self.findings.setdefault(
                        variable.name, self._source.diagnostic(variable, message, advice, "warning")
                    )

    def _need(self, term: Term, bound: set[str], reason: str, severity: Severity = "error") -> None:
        for variable in variables(term):
            if variable.name not in bound and variable.name not in self.findings:
                advice = self._meant(variable, bound) or f"first bind {variable} with a positive goal"
                message = f"unsafe variable {variable}: {reason}"
                self.findings[variable.name] = self._source.diagnostic(variable, message, advice, severity)

    def _meant(self, variable: Variable, bound: set[str]) -> str:
        meant = nearest(variable.name, sorted(bound - {"_"}))
        return f"did you mean {meant}?" if meant else ""
