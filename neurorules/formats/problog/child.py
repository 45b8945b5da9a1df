"""The process in which ProbLog or DeepProbLog runs. `engines` starts this script, and nothing imports it.

It reads a request from the JSON file named on its command line, and prints one JSON object a line: that it
is ready, then the answers for each case, or an error.
"""

from __future__ import annotations

import importlib
import json
import math
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, NoReturn, TypeAlias

import problog
from problog.clausedb import ClauseDB
from problog.engine import DefaultEngine
from problog.errors import GroundingError, ProbLogError
from problog.evaluator import SemiringLogProbability
from problog.formula import LogicFormula
from problog.logic import Term
from problog.program import ExtendedPrologFactory, PrologString

# A list of what is allowed, so that a built-in added to a later ProbLog is refused until we have read it.
# Those that load code go through `_resolve_library`. What a program prints is dropped.
_BUILTINS = r"""true fail false = \= == \== is > < =< >= =\= =:= @> @< @>= @=< =.. . compare
    findall all all_or_none once call call_nc try_call subquery possible clause sample_uniform1 unknown
    var nonvar atom atomic compound float rational integer number simple callable dbreference primitive ground
    is_list arg functor length sort between succ plus atom_number numbervars varnumbers subsumes_term
    subsumes_chk seq create_scope find_scope call_in_scope subquery_in_scope set_state reset_state check_state
    condition probabilityX write writeln writenl nl debugprint print_state error cmd_args
    nocache module use_module _use_module consult _consult"""
_ALLOWED = frozenset(_BUILTINS.split())
_LIBRARIES = "aggregate apply assert builtin collect control cut lists record scope string"
_STATEFUL_LIBRARIES = {"assert", "record"}
# 1 minus the rounded sum of a disjunction that should add up to 1.
_ROUNDING = 1e-14

# From a case's facts to each query's answers.
_Solver: TypeAlias = Callable[[list[str]], list[dict[str, float]]]

_loaded: set[str] = set()
_resolve_filename = ClauseDB.resolve_filename


class _GuardedEngine(DefaultEngine):
    """ProbLog's engine with only the allowed built-ins. It needs `_resolve_library` in place too."""

    def add_builtin(self, predicate: str, arity: int, function: Any) -> None:
        def refuse(*_: Any, **context: Any) -> NoReturn:
            location = context["database"].lineno(context.get("location"))
            raise GroundingError(f"the built-in {predicate}/{arity} is not allowed here", location)

        # ProbLog refers to built-ins by their position, so a refused one keeps its place.
        super().add_builtin(predicate, arity, function if predicate in _ALLOWED else refuse)


def _resolve_library(database: ClauseDB, filename: Any) -> str:
    """Takes the place of `ClauseDB.resolve_filename`, through which ProbLog loads every file."""
    path = Path(str(_resolve_filename(database, filename))).resolve()
    is_own = path.parent == Path(problog.library_paths[0]).resolve() and path.suffix in (".pl", ".py")
    if not (is_own and path.stem in _LIBRARIES.split()):
        allowed = _LIBRARIES.replace(" ", ", ")
        raise GroundingError(
            f"cannot load {filename}: a program may not read files or run Python. "
            f"It may use these of ProbLog's libraries: {allowed}",
            database.lineno(getattr(filename, "location", None)),
        )
    _loaded.add(path.stem)
    return str(path)


class _Factory(ExtendedPrologFactory):
    """ProbLog rounds every number to 15 decimal places. Spare the probabilities, and only those."""

    def build_constant(self, value: Any, location: Any = None) -> Any:
        constant = super().build_constant(value, location)
        constant.written = value
        return constant

    def build_probabilistic(self, operand1: Any, operand2: Any, *args: Any, **kwargs: Any) -> Any:
        if isinstance(getattr(operand1, "written", None), float):
            operand1.functor = operand1.written
        return super().build_probabilistic(operand1, operand2, *args, **kwargs)


class _Semiring(SemiringLogProbability):
    """ProbLog's default, which would take anything within 1e-9 of 0 or 1 for 0 or 1."""

    def value(self, a: Any) -> float:
        checked = super().value(a)
        return math.log(float(a)) if float(a) > 0 else checked

    def negate(self, a: float) -> float:
        checked = super().negate(a)
        return math.log(-math.expm1(a)) if a < -_ROUNDING else checked


def _parse(text: str) -> PrologString:
    return PrologString(text, factory=_Factory())


def _evaluate(formula: LogicFormula) -> dict[Term, float]:
    return problog.get_evaluatable().create_from(formula).evaluate(semiring=_Semiring())


def _problog(text: str, queries: list[str] | None, **_: Any) -> _Solver:
    """With no `queries`, it answers the program's own."""
    engine = _GuardedEngine()
    base = engine.prepare(_parse(text))
    atoms = None if queries is None else [_statement(query) for query in queries]
    for atom in atoms or ():
        if not atom.is_ground():
            raise GroundingError(f"the query {atom} has a variable")
    # Many rows fire the same rules, and so ground to the same formula, which is compiled once.
    known: dict[str, list[dict[str, float]]] = {}

    def solve(facts: list[str]) -> list[dict[str, float]]:
        if atoms is None:
            return [{str(atom): value for atom, value in _evaluate(engine.ground_all(base)).items()}]
        fresh = engine.prepare(_parse(text)) if _loaded & _STATEFUL_LIBRARIES else base.extend()
        formula = engine.ground_all(_with_facts(fresh, facts), queries=atoms)
        if (key := str(formula)) not in known:
            answers = _evaluate(formula)
            known[key] = [{query: answers[atom]} for query, atom in zip(queries or (), atoms, strict=True)]
        return known[key]

    return solve


def _deepproblog(
    text: str, queries: list[str], networks: list[str], outputs: dict[str, list[float]]
) -> _Solver:
    """Its networks look their answers up: the real ones have already run, in the parent."""
    from deepproblog.engines import ExactEngine
    from deepproblog.model import Model
    from deepproblog.network import Network
    from deepproblog.query import Query

    known = {tuple(map(str, _statement(call).args)): values for call, values in outputs.items()}

    def look_up(name: str, *arguments: Term) -> list[float] | None:
        # Such a network passes a tensor on, which DeepProbLog names `tensor(nn(name, [...]))`.
        if model.networks[name].det:
            return None
        if (key := (name, *(str(_as_calls(each)) for each in arguments))) not in known:
            raise LookupError(f"no output was given for the network {name} on {', '.join(key[1:])}")
        return known[key]

    modules = [Network(partial(look_up, name), name) for name in networks]
    for module in modules:
        module.function = lambda *arguments: arguments
    model = Model(text, modules, load=False)
    engine = ExactEngine(model)
    engine.engine = _GuardedEngine()
    model.set_engine(engine)
    base, goals = model.solver.program, [Query(_statement(query)) for query in queries]

    def answers(goal: Query) -> dict[str, float]:
        """One query at a time: each takes over 100 MB until its result is dropped."""
        (solved,) = model.solve([goal])
        return {str(atom): float(value) for atom, value in solved.result.items() if atom.is_ground()}

    def solve(facts: list[str]) -> list[dict[str, float]]:
        model.solver.program = _with_facts(base.extend(), facts) if facts else base
        return list(map(answers, goals))

    return solve


def _as_calls(term: Term) -> Term:
    """With `nn(...)` for each `tensor(nn(...))`, as our grounder names what a network passes on."""
    if term.signature == "tensor/1" and term.args[0].signature == "nn/2":
        return _as_calls(term.args[0])
    return term.with_args(*map(_as_calls, term.args)) if term.args else term


def _with_facts(database: ClauseDB, facts: list[str]) -> ClauseDB:
    for fact in facts:
        database.add_statement(_statement(fact))
    return database


@cache
def _statement(text: str) -> Any:
    try:
        (statement,) = _parse(text + " .")
    except (ProbLogError, ValueError) as error:
        raise GroundingError(
            f"cannot read {text}: {getattr(error, 'base_message', 'not one fact')}"
        ) from None
    return statement


def _report(error: BaseException) -> dict[str, Any]:
    if isinstance(error, MemoryError):
        return {"memory": True}
    if not isinstance(error, ProbLogError):
        return {"error": str(error), "kind": type(error).__name__}
    location = error.location if isinstance(error.location, tuple) else ()
    # A place in one of ProbLog's libraries would only mislead.
    place = location[1:] if len(location) == 3 and location[0] is None else None
    return {"error": error.base_message, "kind": type(error).__name__, "place": place}


def _limit(seconds: float) -> None:
    """The parent stops us in time. This is for when the parent has been killed."""
    if hasattr(signal, "alarm"):
        signal.alarm(math.ceil(min(seconds, 1e9)) + 10)


def _cap_memory(allowed: int) -> None:
    """The cap comes on top of what the imports have mapped, which for torch is gigabytes. Linux only."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (mapped + allowed, mapped + allowed))


def main() -> None:
    request = json.loads(Path(sys.argv[1]).read_bytes())
    replies = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    ClauseDB.resolve_filename = _resolve_library
    try:
        if is_deep := request["engine"] == "DeepProbLog":
            importlib.import_module("deepproblog.model")
        _cap_memory(request["memory"])
        print(json.dumps({"ready": True}), file=replies)
        _limit(request["timeout"])
        solve = (_deepproblog if is_deep else _problog)(**request["problem"])
        for facts in request["cases"]:
            print(json.dumps({"answers": solve(facts)}), file=replies)
            _limit(request["timeout"])
    except Exception as error:
        report = _report(error)
    else:
        return
    # Outside the handler, so that the memory which the traceback held is free again.
    print(json.dumps(report), file=replies)


if __name__ == "__main__":
    main()
