"""The model protocol, an adapter for each kind of model, and the `.nrm` file. `as_model` picks one."""
