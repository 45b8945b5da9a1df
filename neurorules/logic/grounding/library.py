"""The part of ProbLog's `library(lists)` that we provide. `member/2` is among the built-ins."""

from __future__ import annotations

from functools import cache

from neurorules.language.parser import parse_program
from neurorules.language.program import Program

# Predicates whose names start with `$` are private.
_LISTS = r"""
append([], Back, Back).
append([X|Front], Back, [X|Whole]) :- append(Front, Back, Whole).

append([], []).
append([List|Lists], Whole) :- append(Lists, Back), append(List, Back, Whole).

prefix(Front, Whole) :- append(Front, _, Whole).

memberchk(X, [X|_]).
memberchk(X, [Y|Rest]) :- X \= Y, memberchk(X, Rest).

select(X, [X|Rest], Rest).
select(X, [Y|Rest], [Y|Others]) :- select(X, Rest, Others).

selectchk(X, [X|Rest], Rest).
selectchk(X, [Y|Rest], [Y|Others]) :- X \= Y, selectchk(X, Rest, Others).

nextto(X, Y, [X, Y|_]).
nextto(X, Y, [_|Rest]) :- nextto(X, Y, Rest).

delete([], _, []).
delete([Y|Rest], X, Kept) :- \+ X \= Y, delete(Rest, X, Kept).
delete([Y|Rest], X, [Y|Kept]) :- X \= Y, delete(Rest, X, Kept).

nth0(Index, List, X) :- nth0(Index, List, X, _).
nth1(Index, List, X) :- nth1(Index, List, X, _).
nth0(Index, List, X, Others) :- '$nth'(List, 0, Index, X, Others).
nth1(Index, List, X, Others) :- '$nth'(List, 1, Index, X, Others).
'$nth'([X|Rest], Here, Here, X, Rest).
'$nth'([Y|Rest], Here, Index, X, [Y|Others]) :-
    (var(Index) ; nonvar(Index), Here < Index), Next is Here + 1, '$nth'(Rest, Next, Index, X, Others).

last([X], X).
last([_|Rest], X) :- last(Rest, X).

proper_length(List, Length) :- is_list(List), length(List, Length).

same_length([], []).
same_length([_|Left], [_|Right]) :- same_length(Left, Right).

reverse(List, Reversed) :- '$reverse'(List, [], Reversed).
'$reverse'([], Done, Done).
'$reverse'([X|Rest], Done, Reversed) :- '$reverse'(Rest, [X|Done], Reversed).

permutation([], []).
permutation(List, [X|Shuffled]) :- select(X, List, Others), permutation(Others, Shuffled).

flatten(Nested, Flat) :- '$flatten'(Nested, [], Flat).
'$flatten'(X, Back, [X|Back]) :- \+ is_list(X).
'$flatten'(X, Back, Back) :- X == [].
'$flatten'(X, Back, Flat) :-
    is_list(X), X = [First|Rest], '$flatten'(Rest, Back, Middle), '$flatten'(First, Middle, Flat).

sum_list(List, Sum) :- '$sum'(List, 0, Sum).
'$sum'([], Sum, Sum).
'$sum'([X|Rest], SoFar, Sum) :- Next is SoFar + X, '$sum'(Rest, Next, Sum).

max_list([X|Rest], Max) :- '$best'(Rest, '>', X, Max).
min_list([X|Rest], Min) :- '$best'(Rest, '<', X, Min).
max_member([X|Rest], Max) :- '$best'(Rest, '@>', X, Max).
min_member([X|Rest], Min) :- '$best'(Rest, '@<', X, Min).
'$best'([], _, Best, Best).
'$best'([X|Rest], Beats, SoFar, Best) :- call(Beats, SoFar, X), '$best'(Rest, Beats, SoFar, Best).
'$best'([X|Rest], Beats, SoFar, Best) :- \+ call(Beats, SoFar, X), '$best'(Rest, Beats, X, Best).

numlist(Low, High, List) :- Low =< High, findall(X, between(Low, High, X), List).

is_set(List) :- sort(List, Set), same_length(List, Set).

list_to_set([], []).
list_to_set([X|Rest], [X|Set]) :- delete(Rest, X, Others), list_to_set(Others, Set).

subset([], _).
subset([X|Rest], Set) :- memberchk(X, Set), subset(Rest, Set).

intersection([], _, []).
intersection([X|Rest], Set, [X|Both]) :- memberchk(X, Set), intersection(Rest, Set, Both).
intersection([X|Rest], Set, Both) :- \+ memberchk(X, Set), intersection(Rest, Set, Both).

subtract([], _, []).
subtract([X|Rest], Set, Kept) :- memberchk(X, Set), subtract(Rest, Set, Kept).
subtract([X|Rest], Set, [X|Kept]) :- \+ memberchk(X, Set), subtract(Rest, Set, Kept).

union(Left, Right, Union) :- subtract(Left, Right, Extra), append(Extra, Right, Union).
"""


@cache
def lists() -> Program:
    return parse_program(_LISTS, "library(lists)")
