% ProbLog agrees.
% Expected outcome:
% prior(0.5) 1
% posterior(0.625) 1
% likely(2) 1
% copied 0.8

0.5::rain. 0.6::sprinkler. 0.2::lit(1). 0.9::lit(2).
wet :- rain.
wet :- sprinkler.
rounded(P, Q) :- Q is round(P * 1000) / 1000.

prior(Q) :- subquery(rain, P), rounded(P, Q).
posterior(Q) :- subquery(rain, P, [wet]), rounded(P, Q).
likely(X) :- subquery(lit(X), P), P > 0.5.
P::copied :- subquery(wet, P).

evidence(rain).
query(prior(_)). query(posterior(_)). query(likely(_)). query(copied).
