"""ProbLog's libraries, as programs. `member/2` and `select_weighted/5` are among the built-ins."""

from __future__ import annotations

from functools import cache

from neurorules.language.parser import parse_program
from neurorules.language.program import Program

# Predicates whose names start with `$` are private.
_LISTS = r"""
append([], Back, Back).
append([X|Front], Back, [X|Whole]) :- append(Front, Back, Whole).

append([], []).
append([List|Lists], Whole) :- var(Whole), append(Lists, Back), append(List, Back, Whole).
append([List|Lists], Whole) :- nonvar(Whole), append(List, Back, Whole), append(Lists, Back).

prefix(Front, Whole) :- append(Front, _, Whole).

memberchk(X, [X|_]).
memberchk(X, [Y|Rest]) :- X \= Y, memberchk(X, Rest).

select(X, [X|Rest], Rest).
select(X, [Y|Rest], [Y|Others]) :- select(X, Rest, Others).

selectchk(X, [X|Rest], Rest).
selectchk(X, [Y|Rest], [Y|Others]) :- X \= Y, selectchk(X, Rest, Others).

select(X, [X|Rest], Y, [Y|Rest]).
select(X, [Z|Rest], Y, [Z|Others]) :- select(X, Rest, Y, Others).

selectchk(X, [X|Rest], Y, [Y|Rest]).
selectchk(X, [Z|Rest], Y, [Z|Others]) :- X \= Z, selectchk(X, Rest, Y, Others).

select_uniform(Id, Values, Value, Rest) :-
    length(Values, Count), Count > 0, Weight is 1 / Count, findall(Weight, member(_, Values), Weights),
    select_weighted(Id, Weights, Values, Value, Rest).

select_weighted(Id, Pairs, Value, Rest) :-
    '$pairs'(Pairs, Weights, Values), select_weighted(Id, Weights, Values, Value, Rest).
'$pairs'([], [], []).
'$pairs'([(X, Y)|Pairs], [X|Xs], [Y|Ys]) :- '$pairs'(Pairs, Xs, Ys).

enum_groups(Pairs, Group, Members) :-
    '$pairs'(Pairs, Groups, Values), enum_groups(Groups, Values, Group, Members).
enum_groups(Groups, Values, Group, Members) :-
    '$pairs'(Pairs, Groups, Values), list_to_set(Groups, Set), member(Group, Set),
    findall(Value, member((Group, Value), Pairs), Members).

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

reverse(List, Reversed) :- '$as_long'(List, Reversed), '$reverse'(List, [], Reversed).
'$reverse'([], Done, Done).
'$reverse'([X|Rest], Done, Reversed) :- '$reverse'(Rest, [X|Done], Reversed).

permutation(List, Shuffled) :- '$as_long'(List, Shuffled), '$permutation'(List, Shuffled).
'$permutation'([], []).
'$permutation'(List, [X|Shuffled]) :- select(X, List, Others), '$permutation'(Others, Shuffled).

% Gives an unknown list the length of a known one, so that a search through it ends.
'$as_long'(List, Other) :- var(List), same_length(List, Other) ; nonvar(List).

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


_APPLY = r"""
include(_, [], []).
include(Test, [X|Xs], [X|Kept]) :- call(Test, X), include(Test, Xs, Kept).
include(Test, [X|Xs], Kept) :- \+ call(Test, X), include(Test, Xs, Kept).

exclude(_, [], []).
exclude(Test, [X|Xs], Kept) :- call(Test, X), exclude(Test, Xs, Kept).
exclude(Test, [X|Xs], [X|Kept]) :- \+ call(Test, X), exclude(Test, Xs, Kept).

partition(_, [], [], []).
partition(Test, [X|Xs], [X|In], Out) :- call(Test, X), partition(Test, Xs, In, Out).
partition(Test, [X|Xs], In, [X|Out]) :- \+ call(Test, X), partition(Test, Xs, In, Out).

partition(_, [], [], [], []).
partition(Order, [X|Xs], [X|Less], Same, More) :- call(Order, X, '<'), partition(Order, Xs, Less, Same, More).
partition(Order, [X|Xs], Less, [X|Same], More) :- call(Order, X, '='), partition(Order, Xs, Less, Same, More).
partition(Order, [X|Xs], Less, Same, [X|More]) :- call(Order, X, '>'), partition(Order, Xs, Less, Same, More).

maplist(_, []).
maplist(Goal, [A|As]) :- call(Goal, A), maplist(Goal, As).
maplist(_, [], []).
maplist(Goal, [A|As], [B|Bs]) :- call(Goal, A, B), maplist(Goal, As, Bs).
maplist(_, [], [], []).
maplist(Goal, [A|As], [B|Bs], [C|Cs]) :- call(Goal, A, B, C), maplist(Goal, As, Bs, Cs).
maplist(_, [], [], [], []).
maplist(Goal, [A|As], [B|Bs], [C|Cs], [D|Ds]) :- call(Goal, A, B, C, D), maplist(Goal, As, Bs, Cs, Ds).

convlist(_, [], []).
convlist(Goal, [X|Xs], [Y|Ys]) :- call(Goal, X, Y), convlist(Goal, Xs, Ys).
convlist(Goal, [X|Xs], Ys) :- \+ call(Goal, X, _), convlist(Goal, Xs, Ys).

foldl(_, [], V, V).
foldl(Goal, [A|As], V0, V) :- call(Goal, A, V0, V1), foldl(Goal, As, V1, V).
foldl(_, [], [], V, V).
foldl(Goal, [A|As], [B|Bs], V0, V) :- call(Goal, A, B, V0, V1), foldl(Goal, As, Bs, V1, V).
foldl(_, [], [], [], V, V).
foldl(Goal, [A|As], [B|Bs], [C|Cs], V0, V) :- call(Goal, A, B, C, V0, V1), foldl(Goal, As, Bs, Cs, V1, V).
foldl(_, [], [], [], [], V, V).
foldl(Goal, [A|As], [B|Bs], [C|Cs], [D|Ds], V0, V) :-
    call(Goal, A, B, C, D, V0, V1), foldl(Goal, As, Bs, Cs, Ds, V1, V).

foldl_noinit(_, [], []).
foldl_noinit(Goal, [V0|As], V) :- foldl(Goal, As, V0, V).

% As in ProbLog, and unlike in SWI-Prolog, the result leaves out the starting value.
scanl(_, [], _, []).
scanl(Goal, [A|As], V0, [V|Vs]) :- call(Goal, A, V0, V), scanl(Goal, As, V, Vs).
scanl(_, [], [], _, []).
scanl(Goal, [A|As], [B|Bs], V0, [V|Vs]) :- call(Goal, A, B, V0, V), scanl(Goal, As, Bs, V, Vs).
scanl(_, [], [], [], _, []).
scanl(Goal, [A|As], [B|Bs], [C|Cs], V0, [V|Vs]) :- call(Goal, A, B, C, V0, V), scanl(Goal, As, Bs, Cs, V, Vs).
scanl(_, [], [], [], [], _, []).
scanl(Goal, [A|As], [B|Bs], [C|Cs], [D|Ds], V0, [V|Vs]) :-
    call(Goal, A, B, C, D, V0, V), scanl(Goal, As, Bs, Cs, Ds, V, Vs).

% SWI-Prolog's `[X]>>Goal`, which programs for DeepProbLog's approximate engine use.
'>>'(Parameters, Body, A) :- '$copy'(Parameters-Body, [A]-Goal), call(Goal).
'>>'(Parameters, Body, A, B) :- '$copy'(Parameters-Body, [A, B]-Goal), call(Goal).
'>>'(Parameters, Body, A, B, C) :- '$copy'(Parameters-Body, [A, B, C]-Goal), call(Goal).
"""

_CUT = r"""
cut(Goal) :- cut(Goal, _).
cut(Goal, Index) :-
    Goal =.. [Name|Args], Any =.. [Name, I|Args], findall(I, clause(Any, _), Found), sort(Found, Indexes),
    '$first'(Indexes, Name, Args, Index).
'$first'([I|_], Name, Args, I) :- Rule =.. [Name, I|Args], call(Rule).
'$first'([I|Later], Name, Args, Index) :-
    Rule =.. [Name, I|Args], \+ call(Rule), '$first'(Later, Name, Args, Index).
"""

# Each group is collected on its own, so that the uncertain members of different groups do not multiply.
_AGGREGATE = r"""
aggregate(Function, Value, Group, Body, (Group, Result)) :-
    findall(Group, possible(Body), Found), sort(Found, Groups), member(Group, Groups),
    all(Value, Body, Values), call(Function, Values, Result).

sum(Values, Sum) :- sum_list(Values, Sum).
max(Values, Max) :- max_list(Values, Max).
min(Values, Min) :- min_list(Values, Min).
avg(Values, Mean) :- sum_list(Values, Sum), length(Values, Count), Mean is Sum / Count.
"""


@cache
def library_program(name: str) -> Program:
    text = {"lists": _LISTS, "apply": _APPLY, "cut": _CUT, "aggregate": _AGGREGATE}[name]
    return parse_program(text, f"library({name})")
