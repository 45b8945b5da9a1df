"""Whether one program proves only atoms that another proves too, on every set of facts.

Without recursion a program is a first-order formula, so z3 gives a proof or a model. A recursive program is
unrolled where it must prove an atom. Where it must not, it is any relation that is closed under its rules.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count, product

import z3

from neurorules.language.goals import CallGraph, calls
from neurorules.language.syntax import Clause, Number, Signature, Struct, Term, Variable, variables
from neurorules.language.vocabulary import plain_number
from neurorules.relational.clauses import is_built_in

_DEEPEST = 5
_SOLVER_STEPS = 3_000_000
_MOST_ATOMS = 20_000
_ORDERINGS = {
    "<": operator.lt,
    "=<": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=:=": operator.eq,
    "=\\=": operator.ne,
}

_Scope = dict[str, z3.ExprRef]
_Call = Callable[[Signature, list[z3.ExprRef]], z3.BoolRef]


class Undecided(Exception):
    """With the reason."""


class Implication:
    """Looks for facts on which `proving` gives an atom of the target and `refuting` does not."""

    def __init__(self, proving: list[Clause], refuting: list[Clause], target: Signature) -> None:
        self._sides, self._target = (proving, refuting), target
        self._graphs = [CallGraph(side) for side in self._sides]
        self._recursive = [
            [p for p, called in graph.callees.items() if p in graph.needed_by(called)]
            for graph in self._graphs
        ]
        self._thing = z3.DeclareSort("Thing")
        self._value = z3.Function("value", self._thing, z3.RealSort())
        self._is_number = z3.Function("is number", self._thing, z3.BoolSort())
        self._constants: dict[Term, z3.ExprRef] = {}
        self._open: dict[Signature, z3.FuncDeclRef] = {}
        self._computes = False

    def witness(self) -> tuple[Struct, list[Struct]] | None:
        """None where there is none."""
        if self._recursive[0] and self._holds_by_induction():
            return None
        args = self._fresh(self._target)
        for depth in range(1, 1 + (_DEEPEST if self._recursive[0] else 1)):
            proved = self._unfolded(0, self._target, args, self._unrolled(depth))
            verdict, solver = self._solve(proved, z3.Not(self._refuted_by(self._target, args)))
            if verdict == z3.sat:
                return self._facts(self._plainest(solver), args)
            if verdict == z3.unknown:
                raise Undecided("the solver ran out of its budget")
        if self._recursive[0]:
            raise Undecided(
                f"they recurse in different ways; they agree on proofs up to {_DEEPEST} calls deep"
            )
        return None

    def _holds_by_induction(self) -> bool:
        """Whether a relation of the other side is closed under this side's rules, and the rest follows."""
        if len(self._recursive[0]) > 1:
            return False
        (own,), args = self._recursive[0], self._fresh(self._target)
        for other in (each for each in self._recursive[1] if each.arity == own.arity):
            assumed = partial(self._renamed, other)
            rest = (
                self._unfolded(0, self._target, args, assumed),
                z3.Not(self._refuted_by(self._target, args)),
            )
            if self._solve(*rest)[0] != z3.unsat:
                continue
            head = self._fresh(own)
            step = self._definition(0, own, head, assumed), z3.Not(self._closed(other, head))
            if self._solve(*step)[0] == z3.unsat or self._is_kept_by_steps(own, other):
                return True
        return False

    def _is_kept_by_steps(self, own: Signature, other: Signature) -> bool:
        """A second induction, over `other`: each of its atoms leads by one of our rules to more of its atoms.

        This is what makes a chain that grows at its start equal to one that grows at its end.
        """
        rules = (each for each in self._sides[0] if each.heads[0].atom.signature == own)
        in_recursion = self._graphs[0].depending_on([own])
        recursive_calls = ([goal for goal in calls(each) if goal.signature in in_recursion] for each in rules)
        if not own.arity or len(self._recursive[1]) > 1 or any(len(each) > 1 for each in recursive_calls):
            return False

        def leads_inside(_: Signature, start: list[z3.ExprRef]) -> z3.BoolRef:
            head = self._fresh(own)
            step = self._definition(0, own, head, lambda _, call: z3.And(list(map(operator.eq, call, start))))
            return z3.And(
                self._closed(other, start), z3.ForAll(head, z3.Implies(step, self._closed(other, head)))
            )

        atom, head = self._fresh(other), self._fresh(own)
        base = z3.And(self._definition(0, own, head, self._unrolled(0)), z3.Not(self._closed(other, head)))
        step = z3.And(self._definition(1, other, atom, leads_inside), z3.Not(leads_inside(other, atom)))
        return self._solve(z3.Or(base, step))[0] == z3.unsat

    def _fresh(self, predicate: Signature) -> list[z3.ExprRef]:
        return [z3.FreshConst(self._thing) for _ in range(predicate.arity)]

    def _renamed(self, predicate: Signature, _: Signature, args: list[z3.ExprRef]) -> z3.BoolRef:
        return self._closed(predicate, args)

    def _solve(self, *formulas: z3.BoolRef) -> tuple[z3.CheckSatResult, z3.Solver]:
        solver = z3.Solver()
        solver.set(rlimit=_SOLVER_STEPS, timeout=20_000, ctrl_c=False)
        solver.add(*formulas)
        for predicate in self._recursive[1]:
            args = self._fresh(predicate)
            closure = z3.Implies(
                self._definition(1, predicate, args, self._closed), self._closed(predicate, args)
            )
            solver.add(z3.ForAll(args, closure) if args else closure)
        solver.add([z3.Distinct(*self._constants.values())] if self._constants else [])
        for term, thing in self._constants.items() if self._computes else ():
            solver.add(
                z3.And(self._is_number(thing), self._value(thing) == term.value)
                if isinstance(term, Number)
                else z3.Not(self._is_number(thing))
            )
        if self._computes:
            one, other = z3.Consts("one other", self._thing)
            same = z3.And(
                self._is_number(one), self._is_number(other), self._value(one) == self._value(other)
            )
            solver.add(z3.ForAll([one, other], z3.Implies(same, one == other)))
        return solver.check(), solver

    def _plainest(self, solver: z3.Solver) -> z3.ModelRef:
        """A model in which no relation holds both ways, if there is one: nobody is their own parent."""
        found, (one, other) = solver.model(), z3.Consts("one other", self._thing)
        for holds in (each for each in self._open.values() if each.arity() == 2):
            solver.add(z3.ForAll([one, other], z3.Not(z3.And(holds(one, other), holds(other, one)))))
        return solver.model() if solver.check() == z3.sat else found

    def _closed(self, predicate: Signature, args: list[z3.ExprRef]) -> z3.BoolRef:
        return z3.Function(f"closed {predicate}", *[self._thing] * len(args), z3.BoolSort())(*args)

    def _refuted_by(self, predicate: Signature, args: list[z3.ExprRef]) -> z3.BoolRef:
        return self._unfolded(1, predicate, args, self._closed)

    def _unrolled(self, depth: int) -> _Call:
        if not depth:
            return lambda predicate, args: z3.BoolVal(False)
        return lambda predicate, args: self._definition(0, predicate, args, self._unrolled(depth - 1))

    def _unfolded(
        self, side: int, predicate: Signature, args: list[z3.ExprRef], recurse: _Call
    ) -> z3.BoolRef:
        if predicate in self._recursive[side]:
            return recurse(predicate, args)
        if predicate in self._graphs[side].callees:
            return self._definition(side, predicate, args, recurse)
        if is_built_in(predicate):
            raise Undecided(f"a rule uses {predicate}")
        sorts = [*[self._thing] * len(args), z3.BoolSort()]
        return self._open.setdefault(predicate, z3.Function(f"fact {predicate}", *sorts))(*args)

    def _definition(
        self, side: int, predicate: Signature, args: list[z3.ExprRef], recurse: _Call
    ) -> z3.BoolRef:
        ways = []
        for clause in self._sides[side]:
            if (head := clause.heads[0]).atom.signature == predicate and not _is_weak(clause):
                scope: _Scope = {}
                for term, arg in zip(head.atom.args, args, strict=True):
                    if isinstance(term, Variable) and term.name != "_":
                        scope.setdefault(term.name, arg)
                ways.append(
                    self._conjunction(
                        side, clause.body, scope, recurse, list(zip(head.atom.args, args, strict=True))
                    )
                )
        return z3.Or(ways)

    def _conjunction(
        self,
        side: int,
        goals: tuple[Term, ...],
        outer: _Scope,
        recurse: _Call,
        given: list[tuple[Term, z3.ExprRef]],
    ) -> z3.BoolRef:
        """As in Prolog, a variable that is first met under a negation belongs to the negation."""
        scope = dict(outer)
        parts = [self._term(term, scope) == arg for term, arg in given if term != Variable("_")]
        parts += [self._goal(side, goal, scope, recurse) for goal in goals]
        local = [thing for name, thing in scope.items() if name not in outer]
        return z3.Exists(local, z3.And(parts)) if local else z3.And(parts)

    def _goal(self, side: int, goal: Term, scope: _Scope, recurse: _Call) -> z3.BoolRef:
        match goal:
            case Struct("true" | "fail" | "false" as word, ()):
                return z3.BoolVal(word == "true")
            case Struct("," | ";" as connective, (_, _) as both):
                return (z3.And if connective == "," else z3.Or)(
                    [self._goal(side, each, scope, recurse) for each in both]
                )
            case Struct("\\+", (inner,)):
                return z3.Not(self._conjunction(side, (inner,), scope, _refuse_negated_recursion, []))
            case Struct(name, args) if name in (*_ORDERINGS, "\\=", "\\==", "==") and any(
                v.name not in scope for v in variables(goal)
            ):
                raise Undecided(f"a rule tests {goal} before its variables are bound")
            case Struct("=" | "==" | "\\=" | "\\==" as name, (left, right)):
                return (self._term(left, scope) == self._term(right, scope)) == (name[0] == "=")
            case Struct("number", (term,)):
                self._computes = True
                return self._is_number(self._term(term, scope))
            case Struct(name, (Variable() | Number(), Variable() | Number()) as args) if name in _ORDERINGS:
                self._computes = True
                values = [
                    z3.RealVal(t.value) if isinstance(t, Number) else self._value(self._term(t, scope))
                    for t in args
                ]
                numbers = [self._is_number(self._term(t, scope)) for t in args if isinstance(t, Variable)]
                return z3.And(*numbers, _ORDERINGS[name](*values))
            case Struct(_, args):
                return self._unfolded(side, goal.signature, [self._term(arg, scope) for arg in args], recurse)
        raise Undecided(f"a rule calls {goal}")

    def _term(self, term: Term, scope: _Scope) -> z3.ExprRef:
        if isinstance(term, Variable):
            return scope.setdefault(
                f"_ {len(scope)}" if term.name == "_" else term.name, z3.FreshConst(self._thing)
            )
        if variables(term):
            raise Undecided(f"a rule builds the term {term}")
        return self._constants.setdefault(term, z3.FreshConst(self._thing))

    def _facts(self, model: z3.ModelRef, args: list[z3.ExprRef]) -> tuple[Struct, list[Struct]]:
        def seen(expression: z3.ExprRef) -> z3.ExprRef:
            return model.eval(expression, model_completion=True)

        things = {str(each): each for each in (*map(seen, args), *(model.get_universe(self._thing) or ()))}
        terms = {str(seen(thing)): term for term, thing in self._constants.items()}
        unused = self._unused_names()
        for key, thing in things.items():
            if key not in terms and self._computes and z3.is_true(seen(self._is_number(thing))):
                terms[key] = Number(plain_number(float(seen(self._value(thing)).as_fraction())))
            elif key not in terms:
                terms[key] = next(unused)
        if sum(len(things) ** predicate.arity for predicate in self._open) > _MOST_ATOMS:
            raise Undecided("the solver's counterexample is too large to check")
        facts = [
            Struct(predicate.name, tuple(terms[key] for key in keys))
            for predicate, holds in self._open.items()
            for keys in product(things, repeat=predicate.arity)
            if z3.is_true(seen(holds(*(things[key] for key in keys))))
        ]
        return Struct(self._target.name, tuple(terms[str(seen(arg))] for arg in args)), facts

    def _unused_names(self) -> Iterator[Struct]:
        names = (Struct(letter + str(number or "")) for number in count() for letter in "abcdefgh")
        return (name for name in names if name not in self._constants)


def _is_weak(clause: Clause) -> bool:
    weight = clause.heads[0].probability
    return isinstance(weight, Number) and weight.value <= 0.5


def _refuse_negated_recursion(predicate: Signature, args: list[z3.ExprRef]) -> z3.BoolRef:
    raise Undecided(f"a rule negates the recursive predicate {predicate}")
