% ProbLog agrees.
% Expected outcome:
% plan(walk,1) 0.3
% plan(cycle,2) 0.35
% plan(drive,3) 0.35
% reaches(a,c) 1

:- use_module(library(cut)).

0.3::option(1, walk).
option(3, drive).
0.5::option(2, cycle).
plan(Way, Index) :- cut(option(Way), Index).

edge(a, b). edge(b, c). edge(c, a).
step(1, X, X).
step(2, X, Z) :- edge(X, Y), reaches(Y, Z).
reaches(X, Y) :- cut(step(X, Y)).

query(plan(_, _)). query(reaches(a, c)).
