"""`verify` against brute force on small random models, and its time on models of 100 literals or 30 edges.

python -m benchmarks.verify [--models 100] [--learned FOLDER]
"""

import argparse
import random
import statistics
import time
import warnings
from collections import Counter
from pathlib import Path

import neurorules as nr
from neurorules.language.vocabulary import Kind
from neurorules.models.loading import as_model
from neurorules.tabular.classes import class_goal
from tests.tabular import random_models

COLUMNS, SEEDS, FOLLOWED = 24, 3, 4
SHAPES = ["rising({}, {}, {})", "falling({}, {}, {})"]


def literal(generator, column):
    if column % 3 == 0:
        return f"{generator.choice(['', '', 'not '])}x{column}({generator.choice('abcd')})"
    # A third of the columns are tested in one direction only, so that some properties hold.
    operator = ">" if column % 3 == 1 else generator.choice([">", "=<"])
    return f"x{column}(V{column}), V{column} {operator} {generator.randrange(100)}"


def declared(classes):
    lines = [f":- column(x{n}, {'numeric' if n % 3 else '[a, b, c, d]'})." for n in range(COLUMNS)]
    return [*lines, f":- target(y, [{', '.join(f'k{n}' for n in range(classes))}])."]


def rules(generator, classes, length, weights):
    """Each class yields to those before it, as in a learned program."""
    lines = declared(classes)
    for number in range(100 // length):
        body = [literal(generator, column) for column in generator.sample(range(COLUMNS), length)]
        body += [f"\\+ y(k{earlier})" for earlier in range(number % (classes - 1))]
        lines.append(f"{generator.uniform(*weights):.3f}::y(k{number % (classes - 1)}) :- {', '.join(body)}.")
    others = ", ".join(f"\\+ y(k{n})" for n in range(classes - 1))
    return nr.parse("\n".join([*lines, f"y(k{classes - 1}) :- {others}."]))


def graph(generator, classes, hidden, fuzzy):
    lines, outputs = declared(classes), [f"y(k{n})" for n in range(1, classes)]
    inner = [f"h{n}" for n in range(hidden)]
    edges = [(name, generator.choice(outputs)) for name in inner]
    for number in range(30 - hidden):
        column, low = generator.randrange(COLUMNS // 2), generator.randrange(70)
        if fuzzy and column % 3:
            shape = generator.choice(SHAPES).format(f"x{column}", low, low + generator.randint(5, 30))
            lines.append(f"argument(i{number}, {shape}).")
        else:
            lines.append(f"argument(i{number}, 1) :- {literal(generator, column)}.")
        edges.append((f"i{number}", generator.choice(inner + outputs)))
    lines += [f"argument({name}, {generator.uniform(0.2, 0.8):.2f})." for name in inner + outputs]
    for source, target in edges:
        verb = generator.choice(["supports", "attacks"])
        lines.append(f"{verb}({source}, {target}, {generator.uniform(0.3, 3):.2f}).")
    return nr.parse("\n".join(lines))


FAMILIES = {
    "25 strong rules of 4 literals": lambda generator: rules(generator, 2, 4, (0.6, 0.99)),
    "50 weak rules of 2 literals": lambda generator: rules(generator, 2, 2, (0.01, 0.15)),
    "33 rules for 6 classes": lambda generator: rules(generator, 6, 3, (0.1, 0.95)),
    "crisp graph, no hidden argument": lambda generator: graph(generator, 2, 0, False),
    "crisp graph, 4 hidden, 3 classes": lambda generator: graph(generator, 3, 4, False),
    "fuzzy graph, no hidden argument": lambda generator: graph(generator, 2, 0, True),
    "fuzzy graph, 4 hidden, 3 classes": lambda generator: graph(generator, 3, 4, True),
}


def timed(model, **claim):
    start = time.process_time()
    return nr.verify(model, **claim), time.process_time() - start


def trials(model, generator):
    """A goal pins ever more cells to those of a row of another class, so it ends with a narrow proof."""
    guarded = as_model(model).guarded()
    target, columns = guarded.target, list(guarded.columns)
    ordered = [column for column in columns if column.kind is not Kind.CATEGORICAL]
    for column in generator.sample(ordered, min(FOLLOWED, len(ordered))):
        for direction in ("increasing", "decreasing"):
            yield timed(model, **{direction: column.predicate}, class_=generator.choice(target.values))
    goal = [str(class_goal(target, generator.randrange(len(target.values))))]
    other = nr.verify(model, never=f"\\+ ({goal[0]})").counterexample or {}
    for column in generator.sample(columns, len(columns)):
        yield (trial := timed(model, never=", ".join(goal)))
        if trial[0].holds:
            break
        if (cell := other.get(column.name)) is None:
            goal.append(f"\\+ {column.predicate}" + "(_)" * (column.kind is not Kind.BOOLEAN))
        elif column.kind is Kind.BOOLEAN:
            goal.append("\\+ " * (cell == column.values[0]) + column.predicate)
        else:
            goal.append(str(column.atom(cell)))


def report(name, found):
    verdicts, seconds = Counter(result.holds for result, _ in found), [each for _, each in found]
    counts = " | ".join(str(verdicts[holds]) for holds in (True, False, None))
    print(f"| {name} | {counts} | {statistics.median(seconds):.2f} | {max(seconds):.2f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=100, help="small random models of each kind")
    parser.add_argument("--learned", type=Path, help="also time the models that benchmarks/sql.py left here")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    print("| models | proved | broken | undecided | against brute force |\n|---|---|---|---|---|")
    for kind in random_models.KINDS:
        seeds = range(options.models)
        found = [each for seed in seeds for each in random_models.verdicts(random.Random(seed), kind)]
        counts = " | ".join(str(sum(r.holds is holds for r, _ in found)) for holds in (True, False, None))
        print(f"| {kind} | {counts} | {sum(not agrees for _, agrees in found)} differ |", flush=True)
    print("\n| models | proved | broken | undecided | median, s | slowest, s |\n|---|---|---|---|---|---|")
    for name, build in FAMILIES.items():
        generators = map(random.Random, range(SEEDS))
        report(name, [trial for each in generators for trial in trials(build(each), each)])
    for way in ("accuracy", "likelihood", "graph") if options.learned else ():
        models = map(nr.load, sorted(options.learned.glob(f"*.{way}.nr")))
        report(f"learned, {way}", [trial for model in models for trial in trials(model, random.Random(0))])


if __name__ == "__main__":
    main()
