"""Public data sets and generated problems, each with its known program where one exists."""

from neurorules.datasets.concepts import ConceptTask, Molecules, concept_xor, dot, mutagenicity, trigonometry
from neurorules.datasets.dataset import Dataset
from neurorules.datasets.digits import Digits, bundled_digits, mnist
from neurorules.datasets.generated import multiplexer, parity, planted, tic_tac_toe, xor
from neurorules.datasets.uci import adult, iris, monks, mushroom

__all__ = [
    "ConceptTask",
    "Dataset",
    "Digits",
    "Molecules",
    "adult",
    "bundled_digits",
    "concept_xor",
    "dot",
    "iris",
    "mnist",
    "monks",
    "multiplexer",
    "mushroom",
    "mutagenicity",
    "parity",
    "planted",
    "tic_tac_toe",
    "trigonometry",
    "xor",
]
