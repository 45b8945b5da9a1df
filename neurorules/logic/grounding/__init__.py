"""From a first-order program to a ground formula."""

from neurorules.logic.grounding.budget import DEFAULT_BUDGET
from neurorules.logic.grounding.grounder import (
    Grounder,
    Grounding,
    Questions,
    ground,
    ground_questions,
    questions_of,
)

__all__ = [
    "DEFAULT_BUDGET",
    "Grounder",
    "Grounding",
    "Questions",
    "ground",
    "ground_questions",
    "questions_of",
]
