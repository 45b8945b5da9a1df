"""A task whose concepts leave the label open: the tolerance trades accuracy for rules that decide."""

import numpy as np

import neurorules as nr

train, test = nr.datasets.dot(1500).split()
names = ["a_points_up", "b_points_down"]
examples = train.inputs, train.concepts, train.labels
gated = nr.learn_concepts(*examples, concept_names=names, target="aligned", epochs=20)
sure = nr.learn_concepts(*examples, start=gated, tolerance=0.3, epochs=2)

for model in (gated, sure):
    found = model.decide(test.inputs)
    print(model.program)
    print(
        f"{np.mean(found.predictions == test.labels):.1%} right; sure rules decide {found.sure.mean():.0%}\n"
    )

local = gated.explain(test.inputs, test.labels, concepts=test.concepts)
print(*local.global_rules(), sep="\n", end="\n\n")
print(local.counterfactual(0))
