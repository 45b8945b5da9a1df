"""Compile a ground formula to a circuit of plain arrays, and evaluate it exactly."""

from neurorules.logic.circuit.arrays import Circuit
from neurorules.logic.circuit.compiler import compile_circuit
from neurorules.logic.circuit.inference import log_probabilities, log_weights
from neurorules.logic.circuit.shrinking import shrink
from neurorules.logic.graph import COMPILE_BUDGET as COMPILE_BUDGET
from neurorules.logic.graph import without_cycles as without_cycles
from neurorules.logic.weights import starting_probabilities as starting_probabilities

__all__ = ["Circuit", "compile_circuit", "log_probabilities", "log_weights", "shrink"]
