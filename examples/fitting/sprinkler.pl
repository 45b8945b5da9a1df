% How often it rains, when the sprinkler runs, and how surely each wets the grass.
t(_)::sky(clear); t(_)::sky(cloudy).
t(_, Sky)::rain :- sky(Sky).
t(0.5)::sprinkler :- sky(clear).
t(0.8)::wet :- rain.
0.9::wet :- sprinkler.
