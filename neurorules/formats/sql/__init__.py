"""Rules and acyclic graphs as one SQL query that predicts the rows of a table."""
