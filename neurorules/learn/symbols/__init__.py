"""Learning symbols from raw inputs, and rules over those symbols, from labels of whole examples."""
