"""The predicates that ProbLog defines itself."""

from __future__ import annotations

import re

from neurorules.language.syntax import Signature, Struct

_BY_ARITY = {
    range(0, 1): "dbg_printdb fail false nl notrace print_state reset_state trace true",
    range(1, 2): """atom atomic callable check_state cmd_args compound condition consult dbreference
        float ground integer is_list nonvar number once possible primitive probabilityX rational seq set_state
        simple unknown use_module var""",
    range(2, 3): r""". < =.. = =:= =< == =\= > >= @< @=< @> @>= \= \== _consult _use_module atom_number clause
        create_scope find_scope forall is length module nocache numbervars sort subquery subsumes_chk
        subsumes_term succ use_module varnumbers""",
    range(3, 4): """_use_module all all_or_none arg between clause compare findall functor numbervars plus
        sample_uniform1 subquery subquery_in_scope""",
    range(4, 5): "subquery_in_scope",
    range(5, 6): "subquery",
    range(6, 7): "subquery_in_scope",
    range(1, 10): "call call_nc debugprint error try_call write writeln writenl",
    range(2, 11): "call_in_scope",
}
_LIBRARIES = {
    "lists": """append/2 append/3 delete/3 enum_groups/3 enum_groups/4 flatten/2 intersection/3 is_set/1
        last/2 list_to_set/2 max_list/2 max_member/2 member/2 memberchk/2 min_list/2 min_member/2 nextto/3
        nth0/3 nth0/4 nth1/3 nth1/4 numlist/3 permutation/2 prefix/2 proper_length/2 reverse/2
        same_length/2 select/3 select/4 select_uniform/4 select_weighted/4 select_weighted/5
        selectchk/3 selectchk/4 subset/2 subtract/3 sum_list/2 union/3""",
    "apply": """convlist/3 exclude/3 foldl/4 foldl/5 foldl/6 foldl/7 foldl_noinit/3 include/3
        maplist/2 maplist/3 maplist/4 maplist/5 partition/4 partition/5
        scanl/4 scanl/5 scanl/6 scanl/7 >>/3 >>/4 >>/5""",
    "cut": "cut/1 cut/2",
    "aggregate": "aggregate/5 avg/2 max/2 min/2 sum/2",
}

BUILTINS = frozenset(
    Signature(name, arity)
    for arities, names in _BY_ARITY.items()
    for name in names.split()
    for arity in arities
)
"""A program cannot define these."""

QUESTIONS = frozenset({Signature("query", 1), Signature("evidence", 1), Signature("evidence", 2)})

RESERVED = BUILTINS | QUESTIONS
"""No column or helper may take these."""

LIBRARIES = {
    library: frozenset(Signature(name, int(arity)) for name, arity in re.findall(r"(\S+)/(\d)", entries))
    for library, entries in _LIBRARIES.items()
}
"""What each `library(...)` adds. A program may define these itself."""

LIST_LIBRARY = LIBRARIES["lists"]

ALWAYS_IMPORTED = ("lists", "apply")
"""The other libraries need their directive, as names such as `cut` and `sum` are common in programs."""

LEFT_OUT = {
    Signature("!", 0): "ProbLog has no cut: make the rules exclude each other with `\\+`",
    Signature("->", 2): "ProbLog has no if-then-else: write `(If, Then ; \\+ If, Else)`",
}
"""Prolog's control that the language lacks, each with what to write instead."""

NO_DISTRIBUTIONS = "continuous distributions (distributional clauses) are not supported"
INSTEAD_OF_DISTRIBUTIONS = (
    "cut the range into intervals, and give each a probability in an annotated disjunction"
)

_DISTRIBUTIONS = frozenset(
    {"beta", "exponential", "gamma", "gaussian", "laplace", "normal", "poisson", "triangular", "uniform"}
)


def unsupported_annotation(annotation: Struct) -> tuple[str, str] | None:
    """A message and a suggestion, if what stands before `::` belongs to an extension of ProbLog."""
    if annotation.signature == ("?", 0):
        return "decision theory (`?::` and utility/2) is not supported", "`problog dt` solves such programs"
    if annotation.name in _DISTRIBUTIONS and annotation.args and annotation.signature != ("gamma", 1):
        return NO_DISTRIBUTIONS, INSTEAD_OF_DISTRIBUTIONS
    return None
