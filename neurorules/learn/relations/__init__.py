"""Learn rules with variables from facts: infer types, search for candidates, select, add recursion, write."""
