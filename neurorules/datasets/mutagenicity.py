import sys

from neurorules.datasets import concepts
from neurorules.datasets.concepts import Molecules, mutagenicity  # noqa: F401

sys.modules[__name__] = concepts
