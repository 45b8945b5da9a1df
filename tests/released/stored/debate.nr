% Should the town close its high street to cars? Try: neurorules query debate.nr
:- semantics(quadratic_energy).

argument(close_the_street, 0.5).
argument(cleaner_air, 0.8).
argument(shops_lose_trade, 0.6).
argument(walkers_spend_more, 0.7).
argument(traffic_moves_elsewhere, 0.5).
argument(new_bus_line, 0.9).
argument(cheap_fares, 0.4).

supports(cleaner_air, close_the_street, 1.0).
attacks(shops_lose_trade, close_the_street, 1.5).
attacks(traffic_moves_elsewhere, cleaner_air, 0.8).
attacks([new_bus_line, cheap_fares], traffic_moves_elsewhere, 2.0).  % only the two together empty the roads

% These two contradict each other, so the graph has a cycle.
attacks(walkers_spend_more, shops_lose_trade, 1.0).
attacks(shops_lose_trade, walkers_spend_more, 0.5).
