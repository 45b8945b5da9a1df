"""Seeded random models over one small table, and a grid of rows on which to try everything."""

import itertools
import operator

import numpy as np

import neurorules as nr
from neurorules.formats.tables import as_table

# Thresholds are 1 and 2, so these numbers stand for the whole line, unless a model is fuzzy or adds columns.
NUMBERS = [-3, 0.5, 1, 1.25, 1.75, 2, 2.5, 6]
CELLS = {
    "p": [0, 1],
    "q": [0, 1],
    "colour": ["red", "green", "blue", None],
    "grade": [1, 2, 3],
    "size": [*NUMBERS, None],
    "width": NUMBERS,
}
ROWS = [dict(zip(CELLS, cells, strict=True)) for cells in itertools.product(*CELLS.values())]
TABLE = as_table(ROWS)
DIRECTIVES = """:- column(p, boolean). :- column(q, boolean).
:- column(colour, [red, green, blue], [optional]).
:- column(grade, [1, 2, 3]). :- column(size, numeric, [optional]). :- column(width, numeric).
"""
OPERATORS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "=<": operator.le, "=:=": operator.eq}
SHAPES = ["rising({}, 0, 2)", "falling({}, 1, 3)", "triangle({}, 0, 1.5, 2)", "trapezoid({}, 0, 1, 2, 4)"]
KINDS = [
    "rules",
    "rules with arithmetic",
    "crisp graph",
    "fuzzy graph",
    "graph with arithmetic",
    "cyclic graph",
]
EXACT = {"rules", "crisp graph", "cyclic graph"}
"""The kinds for which the grid stands for every possible row."""


def condition(random, number, arithmetic=False):
    """A goal's text, and the same test in Python."""
    column, name = random.choice([*CELLS, "size", "width"]), random.choice(list(OPERATORS))
    x, limit = f"X{number}", random.choice([1, 2])
    if arithmetic and random.random() < 0.3:
        sign, join = random.choice([("+", operator.add), ("-", operator.sub), ("*", operator.mul)])
        text = f"(size({x}), width(W{number}), {x} {sign} W{number} {name} {limit})"

        def test(row):
            return row["size"] is not None and OPERATORS[name](join(row["size"], row["width"]), limit)
    elif column in ("p", "q", "colour"):
        value = random.choice(CELLS["colour"][:3]) if column == "colour" else 1
        text = f"colour({value})" if column == "colour" else column

        def test(row):
            return row[column] == value
    else:
        text = f"({column}({x}), {x} {name} {limit})"

        def test(row):
            return row[column] is not None and OPERATORS[name](row[column], limit)

    return (text, test) if random.random() < 0.7 else (f"\\+ {text}", lambda row: not test(row))


def model(random, kind):
    classes = list("abc")[: random.choice([2, 2, 3])]
    lines = rules(random, classes, "arithmetic" in kind) if "rules" in kind else graph(random, classes, kind)
    return nr.parse("\n".join([DIRECTIVES, f":- target(y, [{', '.join(classes)}]).", *lines]))


def rules(random, classes, arithmetic):
    heads = ["helper", *(f"y({name})" for name in classes)]
    for place, head in enumerate(heads):
        if place == len(classes) and random.random() < 0.6:
            yield f"{head} :- " + ", ".join(f"\\+ {other}" for other in heads[1:-1]) + "."
            continue
        for _ in range(random.randint(1, 3)):
            body = [condition(random, number, arithmetic)[0] for number in range(random.randint(1, 3))]
            if place and random.random() < 0.4:
                body.append(random.choice(["", "\\+ "]) + random.choice(heads[:place]))
            yield f"{random.choice(['', '0.9::', '0.6::', '0.3::', '0.2::'])}{head} :- {', '.join(body)}."


def graph(random, classes, kind):
    yield f":- semantics({random.choice(['mlp', 'mlp', 'mlp', 'dfquad', 'euler', 'quadratic_energy'])})."
    inputs, inner = [f"i{n}" for n in range(5)], ["h0", "h1", *(f"y({name})" for name in classes[1:])]
    for name in inputs:
        if random.random() < {"fuzzy graph": 0.6, "graph with arithmetic": 0.2}.get(kind, 0):
            shape = random.choice(SHAPES).format(random.choice(["size", "width", "grade"]))
            yield f"argument({name}, {shape}){' :- p' * (random.random() < 0.2)}."
        else:
            score, (body, _) = random.choice([1, 1, 0.7]), condition(random, 0, "arithmetic" in kind)
            yield f"argument({name}, {score}) :- {body}."
    yield from (f"argument({name}, {random.choice([0.2, 0.4, 0.7])})." for name in inner)
    edges = {}
    for place in [*range(len(inner)), *random.choices(range(len(inner)), k=6)]:
        pool = inputs + (inner if kind == "cyclic graph" else inner[:place])
        sources = sorted(random.sample(pool, random.choice([1, 1, 2])))
        is_light = kind == "cyclic graph" and not set(sources) <= set(inputs)
        edges[f"[{', '.join(sources)}], {inner[place]}"] = random.uniform(0.05, 0.3 if is_light else 3)
    yield from (f"{random.choice(['supports', 'attacks'])}({e}, {w:.2f})." for e, w in edges.items())


def verdicts(random, kind):
    """For two random properties of a random model: what `verify` says, and whether the grid agrees."""
    subject = model(random, kind)
    answers = nr.predict(subject, TABLE)
    for check in (check_never, check_monotone):
        result, breaking, is_real = check(random, subject, answers, "arithmetic" in kind)
        if result.holds is False:
            yield result, is_real and (breaking > 0 or kind not in EXACT)
        else:
            yield result, result.holds is None or breaking == 0


def check_never(random, subject, answers, arithmetic):
    label = random.choice(answers.classes)
    texts, tests = zip(*(condition(random, n, arithmetic) for n in range(random.randint(1, 3))), strict=True)

    def breaks(row, prediction):
        return prediction == label and all(test(row) for test in tests)

    result = nr.verify(subject, never=", ".join([f"y({label})", *texts]))
    row = result.counterexample
    is_real = bool(row) and breaks(row, nr.predict(subject, [row]).predictions[0])
    return result, sum(map(breaks, ROWS, answers.predictions)), is_real


def check_monotone(random, subject, answers, _arithmetic):
    column, label = random.choice(["p", "grade", "size", "width"]), random.randrange(len(answers.classes))
    direction, sign = random.choice([("increasing", 1), ("decreasing", -1)])
    grid = answers.probabilities[:, label].reshape([len(cells) for cells in CELLS.values()])
    along = np.moveaxis(grid, list(CELLS).index(column), 0)[: len(NUMBERS)]
    result = nr.verify(subject, **{direction: column}, class_=answers.classes[label])
    is_real = False
    if pair := result.counterexample:
        before, after = nr.predict(subject, pair).probabilities[:, label]
        differing = [name for name in CELLS if pair[0][name] != pair[1][name]]
        is_real = differing == [column] and pair[0][column] < pair[1][column] and sign * (after - before) < 0
    return result, int((sign * np.diff(along, axis=0) < -1e-9).sum()), is_real
