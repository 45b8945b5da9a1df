:- column(age, numeric, [name('Age')]).
:- column(income, numeric, [name('Income')]).
:- column(housing, [family, own, rent], [name('Housing')]).
:- column(guarantor, boolean, [name('Guarantor'), labels(no, yes)]).
:- column(past_default, boolean, [name('Past default'), labels(no, yes)]).
:- target(decision, [approve, refuse], [name('Decision')]).

0.973::decision(approve) :- income(Income), Income > 50, \+ past_default.  % 202 of 206
0.972::decision(approve) :- housing(own), guarantor.  % 53 of 53
0.031::decision(approve).  % 10 of 360 other rows
decision(refuse) :- \+ decision(approve).
