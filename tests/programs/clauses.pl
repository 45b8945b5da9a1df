% ProbLog agrees.
% Expected outcome:
% body(open(door)) 1
% head(draught) 1
% chance(0.3) 1
% any(1) 1
% any(2) 1

0.3::open(door).
draught :- open(door).
floor(1). floor(2).

body(B) :- clause(draught, B).
head(H) :- clause(H, open(door)).
chance(P) :- clause(open(door), true, P).
any(X) :- once(floor(X)).

query(body(_)). query(head(_)). query(chance(_)). query(any(_)).
