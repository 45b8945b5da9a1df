"""Compile a ground formula to a circuit of plain arrays, and evaluate it exactly."""

from neurorules.logic.circuit.arrays import Circuit
from neurorules.logic.circuit.compiler import compile_circuit
from neurorules.logic.circuit.inference import log_probabilities, log_weights
from neurorules.logic.circuit.shrinking import shrink

__all__ = ["Circuit", "compile_circuit", "log_probabilities", "log_weights", "shrink"]
