% Expected outcome:
% around([],[y, x]) 1
% around([x, y],[]) 1
% joined([1, 2, 3]) 1

around(Front, Back) :- append([Front, [x], Back], [x, y, x]).
joined(Whole) :- append([[1], [], [2, 3]], Whole).

query(around(_, _)). query(joined(_)).
