"""The predicates that ProbLog defines itself."""

from __future__ import annotations

from neurorules.language.syntax import Signature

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
_LISTS = """append/2 append/3 delete/3 enum_groups/3 enum_groups/4 flatten/2 intersection/3 is_set/1 last/2
    list_to_set/2 max_list/2 max_member/2 member/2 memberchk/2 min_list/2 min_member/2 nextto/3
    nth0/3 nth0/4 nth1/3 nth1/4 numlist/3 permutation/2 prefix/2 proper_length/2 reverse/2
    same_length/2 select/3 select/4 select_uniform/4 select_weighted/4 select_weighted/5
    selectchk/3 selectchk/4 subset/2 subtract/3 sum_list/2 union/3"""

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

LIST_LIBRARY = frozenset(
    Signature(name, int(arity)) for name, arity in (entry.split("/") for entry in _LISTS.split())
)
"""What `library(lists)` adds. A program may define these itself."""

LEFT_OUT = {
    Signature("!", 0): "ProbLog has no cut: make the rules exclude each other with `\\+`",
    Signature("->", 2): "ProbLog has no if-then-else: write `(If, Then ; \\+ If, Else)`",
}
"""Prolog's control that the language lacks, each with what to write instead."""

PROVIDED = RESERVED.union(LIST_LIBRARY, LEFT_OUT)
"""What the engine knows without a clause, if only to refuse it."""
