from neurorules.logic.orders import candidate_orders  # noqa: F401
