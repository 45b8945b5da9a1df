:- column(age, numeric, [name('Age'), optional]).
:- column(job, [chef, clerk, 'no job']).
:- column(owner, boolean, [labels(no, yes)]).
:- column(debt, numeric).
:- target(loan, [grant, refuse, review]).

:- semantics(mlp).

argument(age_large, rising(age, 18, 79)).
argument(age_large_2, rising(age, 22, 79)).
argument(age_30_to_32, 1) :- age(Age), Age > 30, Age =< 32.
argument(job_clerk, 1) :- job(clerk).
argument(owner, 1) :- owner.
argument(debt_355_to_605, 1) :- debt(Debt), Debt > 355, Debt =< 605.
argument(debt_385_to_605, 1) :- debt(Debt), Debt > 385, Debt =< 605.
argument(loan(grant), 0.0215).
argument(loan(refuse), 0.9603).
argument(loan(review), 0.653).

supports(age_large_2, loan(grant), 17.4).
attacks(debt_355_to_605, loan(grant), 3.66).
supports([job_clerk, owner], loan(grant), 3.45).
supports(debt_385_to_605, loan(refuse), 4.64).
attacks([job_clerk, owner], loan(refuse), 3.7).
attacks(age_30_to_32, loan(refuse), 1.29).
supports(age_large, loan(review), 9.73).
