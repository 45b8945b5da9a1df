% ProbLog agrees.
% Expected outcome:
% bill(red,10) 0.5
% bill(red,20) 0.5
% bill(blue,40) 0.2
% mean(10.0) 0.8
% mean(20.0) 0.1
% mean(25.0) 0.1
% top(10) 0.8
% top(40) 0.2

:- use_module(library(aggregate)).

pay(ann, red, 10). 0.5::pay(bob, red, 10). 0.2::pay(cy, blue, 40).

bill(Team, sum<Pay>) :- pay(Person, Team, Pay).
mean(avg<Pay>) :- pay(Person, Team, Pay).
top(max<Pay>) :- pay(Person, Team, Pay).

query(bill(_, _)). query(mean(_)). query(top(_)).
