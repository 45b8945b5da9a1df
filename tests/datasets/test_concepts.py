import numpy as np
import pytest

import neurorules as nr
from neurorules.learn.concepts.summary import ceiling


@pytest.mark.parametrize(("name", "best"), [("concept_xor", 1), ("trigonometry", 0.75), ("dot", 0.75)])
def test_each_task_has_the_ceiling_that_its_geometry_gives(name, best):
    task = getattr(nr.datasets, name)(20_000)
    assert ceiling(task.concepts, task.labels) == pytest.approx(best, abs=0.015)
    assert task.concepts.mean(axis=0) == pytest.approx(0.5, abs=0.015)


def test_dots_label_and_concepts_follow_from_its_inputs():
    task = nr.datasets.dot(500)
    total, difference = np.hsplit(task.inputs, 2)
    assert (task.labels == ((total**2).sum(axis=1) > (difference**2).sum(axis=1))).all()
    assert (task.concepts[:, 1] == ((difference - total).sum(axis=1) > 0)).all()


@pytest.mark.slow
def test_mutagenicity_has_its_published_size_and_marks_only_nitro_and_amino_groups(data_folder):
    data = nr.datasets.mutagenicity()
    assert (len(data.graphs), (data.labels == "mutagen").sum()) == (4337, 2401)
    assert sum(graph.num_edges for graph in data.graphs) == 266_894
    assert all(graph.edge_index.min() >= 0 and graph.edge_index.max() < len(graph.x) for graph in data.graphs)
    marked = np.concatenate([graph.x[graph.marked] for graph in data.graphs]).sum(axis=0)
    assert {atom for atom, count in zip(data.atoms, marked, strict=True) if count} == {"N", "O", "H"}
