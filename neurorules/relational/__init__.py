"""Programs over relations: facts as integer tables, joins, answers, proofs and comparison."""
