"""From a first-order program to a ground formula."""

from neurorules.logic.grounding.grounder import DEFAULT_BUDGET, Grounding, Questions, ground, ground_questions

__all__ = ["DEFAULT_BUDGET", "Grounding", "Questions", "ground", "ground_questions"]
