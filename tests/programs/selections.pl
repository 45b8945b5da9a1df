% ProbLog agrees.
% Expected outcome:
% one(a) 0.25
% one(b) 0.75
% pair(a,b) 0.5
% pair(b,a) 0.5
% twice(b) 0.6666666667
% same_draw 1
% other_draw 0.5
% none 0

:- use_module(library(lists)).

one(X) :- select_weighted(first, [(1, a), (3, b)], X, _).
pair(X, Y) :- select_uniform(1, [a, b], X, Rest), select_uniform(2, Rest, Y, _).
twice(X) :- select_uniform(bag, [a, b, b], X, _).
same_draw :- select_uniform(1, [a, b], X, _), select_uniform(1, [a, b], X, _).
other_draw :- select_uniform(1, [a, b], X, _), select_uniform(2, [a, b], X, _).
none :- select_uniform(1, [], _, _).

query(one(_)). query(pair(_, _)). query(twice(b)). query(same_draw). query(other_draw). query(none).
