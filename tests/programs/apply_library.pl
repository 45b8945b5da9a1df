% ProbLog agrees.
% Expected outcome:
% all_lit 0.1
% kept([1, 2]) 0.1
% kept([1]) 0.4
% kept([2]) 0.1
% kept([]) 0.4
% split([2],[1]) 0.1
% doubled([2, 4]) 1
% total(6) 1
% running([1, 3, 6]) 1

:- use_module(library(apply)).

0.5::lit(1). 0.2::lit(2).
double(X, Y) :- Y is 2 * X.

all_lit :- maplist(lit, [1, 2]).
kept(Kept) :- include(lit, [1, 2], Kept).
split(In, Out) :- partition(lit, [1, 2], In, Out).
doubled(List) :- maplist(double, [1, 2], List).
total(Sum) :- foldl(plus, [1, 2, 3], 0, Sum).
running(Sums) :- scanl(plus, [1, 2, 3], 0, Sums).

query(all_lit). query(kept(_)). query(split([2], [1])). query(doubled(_)). query(total(_)). query(running(_)).
