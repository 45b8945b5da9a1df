"""A concept model on a task whose concepts do not determine the label: the network passes any rules."""

import neurorules as nr

train, test = nr.datasets.dot(1500).split()
names = ["a_points_up", "b_points_down"]
model = nr.learn_concepts(
    train.inputs, train.concepts, train.labels, concept_names=names, target="aligned", epochs=20
)

program = model.explain(train.inputs, train.labels).program()
found = model.explain(test.inputs, test.labels, concepts=test.concepts)
print(program)
print(found.summary(program), end="\n\n")
print(*found.global_rules(), sep="\n", end="\n\n")
print(*found.mistakes()[:3], sep="\n", end="\n\n")
print(found.counterfactual(0))
