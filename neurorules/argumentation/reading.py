"""From the statements of an argumentation program to its graph."""

from __future__ import annotations

from neurorules.argumentation.graph import ArgumentGraph, refuse
from neurorules.argumentation.parts import Argument, Edge, Semantics
from neurorules.errors import Diagnostic, ProgramError
from neurorules.language.program import Program, Source
from neurorules.language.spelling import nearest
from neurorules.language.syntax import Clause, Directive, Head, ListTerm, Number, Struct, Term
from neurorules.tabular.column_tests import HEIGHTS, Membership

_FORMS = {
    "argument": "argument(Name, BaseScore).",
    "supports": "supports(From, To, Weight).",
    "attacks": "attacks(From, To, Weight).",
}


def read_graph(program: Program) -> ArgumentGraph:
    """Check an argumentation program and give its graph."""
    semantics = _read_semantics(program)
    parts: list[Argument | Edge] = []
    faults: list[Diagnostic] = []
    for clause in program.clauses:
        try:
            parts.append(_read_clause(clause, program.source))
        except ProgramError as error:
            faults += error.diagnostics
    refuse(faults)
    arguments = tuple(part for part in parts if isinstance(part, Argument))
    edges = tuple(part for part in parts if isinstance(part, Edge))
    return ArgumentGraph(arguments, edges, semantics, program.vocabulary, source=program.source)


def _name(directive: Directive) -> str:
    return directive.goal.name if isinstance(directive.goal, Struct) else ""


def _read_semantics(program: Program) -> Semantics:
    names = [semantics.value for semantics in Semantics]
    chosen = None
    for directive in program.directives:
        match directive.goal:
            case Struct("column" | "target", _):
                pass
            case Struct("semantics", _) if chosen is not None:
                raise program.source.error(directive, "the semantics is given twice")
            case Struct("semantics", (Struct(name, ()),)) if name in names:
                chosen = Semantics(name)
            case Struct("semantics", args):
                message = f"unknown semantics {', '.join(map(str, args))}".strip()
                place = args[0] if args else directive
                raise program.source.error(place, message, f"choose one of {', '.join(names)}")
            case goal:
                message = f"an argumentation program has no directive {goal}"
                raise program.source.error(directive, message, "it may have semantics, column and target")
    return chosen or Semantics.MLP


def _read_clause(clause: Clause, source: Source) -> Argument | Edge:
    match clause:
        case Clause((Head(Struct("argument", (name, base)), None, False),), body):
            return Argument(name, _read_base(name, base, source), body, origin=clause)
        case Clause((Head(Struct("supports" | "attacks" as verb, (start, end, weight)), None, False),), ()):
            if not isinstance(weight, Number) or not 0 < weight.value < 1e300:
                message = f"the weight of the edge from {start} to {end} is {weight}, not a number above 0"
                raise source.error(weight, message, "for the opposite effect, swap supports and attacks")
            sources = start.items if isinstance(start, ListTerm) and start.tail is None else (start,)
            return Edge(
                sources, end, float(weight.value if verb == "supports" else -weight.value), origin=clause
            )
    raise _stray(clause, source)


def _read_base(name: Term, base: Term, source: Source) -> float | Membership:
    match base:
        case Number(value) if 0 <= value <= 1:
            return float(value)
        case Number():
            raise source.error(base, f"the base score of {name} is {base}, outside [0, 1]")
        case Struct(shape, (Struct(column, ()), *corners)) if shape in HEIGHTS:
            numbers = tuple(corner.value for corner in corners if isinstance(corner, Number))
            if len(numbers) == len(corners):
                return Membership(shape, column, numbers)
    hint = f"write a number in [0, 1], or a shape ({', '.join(HEIGHTS)}) such as rising(age, 20, 45)"
    raise source.error(base, f"{base} cannot be the base score of {name}", hint)


def _stray(clause: Clause, source: Source) -> ProgramError:
    atom = clause.heads[0].atom
    if atom.name in _FORMS:
        return source.error(clause, f"this {atom.name} statement is malformed", f"write {_FORMS[atom.name]}")
    guess = nearest(atom.name, list(_FORMS))
    hint = f"did you mean {guess}?" if guess else "it holds argument/2, supports/3 and attacks/3 only"
    return source.error(clause, f"{atom.signature} has no meaning in an argumentation program", hint)
