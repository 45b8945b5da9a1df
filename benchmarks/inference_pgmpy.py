"""All marginals of one of the benchmark's Bayesian networks in pgmpy, as JSON.

python benchmarks/inference_pgmpy.py NODES
"""

import json
import sys
import time

import numpy as np
from inference_programs import random_network
from pgmpy.factors.discrete import TabularCPD
from pgmpy.inference import VariableElimination
from pgmpy.models import DiscreteBayesianNetwork


def main(nodes: str) -> None:
    network, start = random_network(int(nodes)), time.process_time()
    model = DiscreteBayesianNetwork()
    for node, (parents, table) in enumerate(zip(network.parents, network.tables, strict=True)):
        name, causes = f"v{node}", [f"v{parent}" for parent in parents]
        model.add_node(name)
        model.add_edges_from((cause, name) for cause in causes)
        values = np.stack([1 - table.ravel(), table.ravel()])
        model.add_cpds(TabularCPD(name, 2, values, causes or None, [2] * len(causes) or None))
    engine = VariableElimination(model)
    evidence = {f"v{node}": value for node, value in network.evidence.items()}
    asked = [name for name in model if name not in evidence]
    found = {name: engine.query([name], evidence, show_progress=False) for name in asked}
    probabilities = {name: float(factor.values[1]) for name, factor in found.items()}
    print(json.dumps({"probabilities": probabilities, "seconds": time.process_time() - start}))


if __name__ == "__main__":
    main(*sys.argv[1:])
