% The written policy: plain ProbLog over the columns of loans.csv.
solvent :- income(Income), Income > 50, \+ past_default.

decision(approve) :- solvent.
decision(approve) :- guarantor.
