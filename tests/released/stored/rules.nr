:- column(a, boolean).
:- column(b, boolean).
:- column(c, boolean).
:- column(d, boolean).
:- column(e, boolean).
:- column(job_title, [clerk, cook, 'it\'s', judge, 'Nurse', pilot, vet], [name('Job title')]).
:- column(u, numeric).
:- column(v, numeric).
:- column(age, numeric, [name('Age'), optional]).
:- target(y, ['>50K', clerical, far, old, other]).

% How many of these 5 conditions hold.
count(Count) :-
    (a, N_1 = 1 ; \+ a, N_1 = 0),
    (b, N_2 = 1 ; \+ b, N_2 = 0),
    (c, N_3 = 1 ; \+ c, N_3 = 0),
    (d, N_4 = 1 ; \+ d, N_4 = 0),
    (e, N_5 = 1 ; \+ e, N_5 = 0), Count is N_1 + N_2 + N_3 + N_4 + N_5.

% A weighted sum of 2 columns.
score(Score) :- u(U), v(V), Score is U - 2 * V.

0.972::y(old) :- age(Age), Age > 70.  % 314 of 322
0.983::y('>50K') :- count(Count), Count > 3, \+ earlier_than('>50K').  % 402 of 407
0.975::y(far) :- score(Score), Score > 1.5, \+ earlier_than(far).  % 424 of 431
0.984::y(clerical) :-
    \+ a,
    (job_title(clerk) ; job_title('it\'s') ; job_title('Nurse')),
    u(U), U =< 0,
    \+ earlier_than(clerical).  % 180 of 183
0.002::y(old).  % 4 of 2178 other rows
0.004::y('>50K').  % 9 of 2093 other rows
0.002::y(far).  % 3 of 2069 other rows
0.002::y(clerical).  % 4 of 2317 other rows
y(other) :- \+ earlier_than(other).

% Where rules for several classes hold, the earlier class wins.
earlier_than('>50K') :- y(old).
earlier_than(far) :- (earlier_than('>50K') ; y('>50K')).
earlier_than(clerical) :- (earlier_than(far) ; y(far)).
earlier_than(other) :- (earlier_than(clerical) ; y(clerical)).
