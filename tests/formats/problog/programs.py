"""Random programs that use what an export has to get right: built-ins, goals as terms, odd names."""

import os
import warnings
from random import Random

import neurorules as nr

SEEDS = range(int(os.environ.get("NEURORULES_SEEDS", "1")))
_TRIES = 50
# Its predicates have the names of DeepProbLog's operations on tensors.
SHARED = r"""
0.5::on. 0.3::item(b). 0.6::item(a). item(c). 0.4::size(10). 0.7::size(9).
add(A, B, C) :- C is A + B.
add(A, A).
max(A, B) :- B is max(A, 2).
0.8::mul(A, B, C) :- on, C is A * B.
thing(X) :- item(X), on. thing(z).
apply(F, A, B, C) :- call(F, A, B, C).
"""
_NUMBERS = ["0", "1", "2", "9", "10", "-3", "2.5", "2.0", "1.0e-20"]
_ATOMS = ["a", "b", "zz", "'A b'", "'it\\'s'", "'b'", "add", "'é'", "'1'", "+"]
_TESTS = ["atom", "atomic", "number", "integer", "float", "compound", "callable", "is_list", "ground"]
_RELATIONS = ["=", "\\=", "==", "\\==", "@<", "@>=", "@>", "@=<"]
_OPERATORS = ["+", "-", "*", "/", "//", "mod", "**"]
_FUNCTIONS = ["abs", "sign", "round", "truncate", "floor", "-", "float", "integer"]
_ON_LISTS = "reverse last sort list_to_set flatten length max_member min_member sum_list max_list permutation"
_HEADS = ["{q}", "0.4::{q}", "t(0.3)::{q}", "t(_)::{q}; t(_)::{r}", "0.2::{r}; (1 - 0.6)::{q}", "1 / 4::{q}"]


def clauses(random, name):
    """Rules for `name/1`, which use `SHARED`, and a query."""
    pick = random.choice

    def term(depth=1):
        if depth and random.random() < 0.3:
            return pick(["f({0})", "[{0}, {1}]", "[]", "add({0}, {1}, 1)", "({0} - {1})"]).format(
                term(0), term(0)
            )
        return pick([pick(_NUMBERS), pick(_ATOMS[:-1]), pick(_ATOMS[:3]), '"s"'][: pick([3, 4])])

    def items():
        source = pick([term, lambda: pick(_NUMBERS[:-1]), lambda: pick(_ATOMS[:3])])
        return f"[{', '.join(source() for _ in range(random.randint(0, 3)))}]"

    def number():
        return pick(_NUMBERS)

    binders = [
        lambda: f"{pick(['item', 'size', 'thing'])}(X)",
        lambda: f"member(X, {items()})",
        lambda: f"X is {number()} {pick(_OPERATORS)} {pick(_NUMBERS[1:-1])}",
        lambda: f"X is {pick(_FUNCTIONS)}({number()})",
        lambda: f"{pick(_ON_LISTS.split())}({items()}, X)",
        lambda: f"{pick(['append', 'subtract', 'union', 'intersection'])}({items()}, {items()}, X)",
        lambda: f"{pick(['nth0', 'nth1'])}({pick('012')}, {items()}, X)",
        lambda: f"{pick(['delete({0}, {1}, X)', 'select({1}, {0}, X)'])}".format(items(), term()),
        lambda: f"{pick(['findall', 'all_or_none'])}(Y, {pick(['item', 'size', 'thing'])}(Y), X)",
        lambda: f"findall(Y, thing(Y), L), {pick(['length', 'sort', 'last'])}(L, X)",
        lambda: pick(["f({0}) =.. X", "functor({0}, _, X)", "arg(1, f({0}), X)", "X = {0}"]).format(term()),
        lambda: pick(["between(1, 3, X)", "succ(X, 3)", "plus(1, X, 3)", "numlist(1, 3, X)", "max(1, X)"]),
        lambda: pick(
            [
                "{0}(1, 2, X)",
                "call({0}, 1, 2, X)",
                "call({0}(1), 2, X)",
                "call({0}(1, 2, X))",
                "F = {0}, call(F, 1, 2, X)",
                "apply({0}, 1, 2, X)",
                "G =.. [{0}, 1, 2, X], call(G)",
                "member(G, [{0}(1, 2, X)]), G",
            ]
        ).format(pick(["add", "mul"])),
        lambda: pick(
            [
                "maplist({0}(1), [1, 2], X)",
                "foldl({0}, [1, 2], 3, X)",
                "scanl({0}, [1, 2], 3, X)",
                "include(item, [a, b, zz], X)",
                "exclude(add(1), [1, 2], X)",
                "maplist(last, [[a], [b, c]], X)",
                "subquery({0}(1, 2, 2), X)",
                "subquery(thing(a), X, [on])",
                "once({0}(1, 2, X))",
                "once(member(X, [a, b]))",
                "once(item(X))",
                "select_uniform(1, [a, b], X, _)",
                "select_weighted(1, [1, 3], [a, b], X, _)",
                "compare(X, 1, 2.0)",
                "all(Y, item(Y), X)",
            ]
        ).format(pick(["add", "mul"])),
        lambda: pick(["F = add, call(F, 1, X)", "E = max(1, 5), X is E", "F = last, call(F, [a], X)"]),
    ]
    tests = [
        lambda: f"{pick(_TESTS)}({pick(['X', term()])})",
        lambda: f"{pick(['X', term()])} {pick(_RELATIONS)} {term()}",
        lambda: f"{number()} {pick(['<', '=<', '=:=', '>'])} {number()}",
        lambda: pick(["on", "item(a)", "(on ; item(b))", "(on, size(9))", "forall(item(Z), Z \\= b)"]),
    ]
    rules = []
    for _ in range(random.randint(1, 2)):
        body = [
            pick(binders)(),
            *(pick(["{}", "\\+ ({})"]).format(pick(tests)()) for _ in range(pick([0, 1, 1]))),
        ]
        head = pick(_HEADS).format(q=f"{name}(X)", r=f"not_{name}(X)")
        rules.append(f"{head} :- {', '.join(body)}.\n")
    return "".join(rules) + f"query({name}(_)).\n"


COLUMNS = """
:- column(x, numeric). :- column(z, numeric, [optional]). :- column(grade, [1, 2, 10]).
:- column(town, ['New York', 'York', hull, 'it\\'s']). :- column(day, numeric, [date, time]).
:- column(smoker, boolean).
"""
ROWS = {
    "x": [2, 0.1, -3, 2.5, 0, 10],
    "z": [2, 0.2, None, 0, 1.5, 4],
    "grade": [1, 2, 10, 2, 1, 10],
    "town": ["York", "hull", "New York", "it's", "YORK", "hull"],
    "day": [
        "2024-01-31",
        "2024-01-31 14:30",
        "2024-02-01",
        "1999-12-31 23:59:59",
        "2024-01-31",
        "2025-01-01",
    ],
    "smoker": [1, 0, 1, 1, 0, 0],
}


def condition(random):
    """A goal over `COLUMNS`."""
    pick = random.choice
    number = pick(["2", "2.0", "0", "0.3", "2.5", "1", "1.0", "4", "-3"])
    order = pick(["<", "=<", ">", ">=", "=:=", "=\\="])
    relation = pick([order, pick(_RELATIONS)])
    town = pick(["'York'", "hull", "'New York'", "'it\\'s'"])
    date = pick(["2024-01-31", "20240131", "'2024-01-31 14:30'", "'1999-12-31 23:59:59'"])
    value = pick([f"X {pick(_OPERATORS)} {pick(['Z', '2', '0.2'])}", f"{pick(_FUNCTIONS)}(X)", "max(X, Z)"])
    return pick(
        [
            f"{pick(['x', 'z', 'grade'])}(X), X {relation} {number}",
            f"x(X), {pick(['z', 'grade'])}(Z), X {relation} Z",
            f"x(X), z(Z), {value} {order} {number}",
            f"x(X), z(Z), V is {value}, V {relation} {number}",
            f"{pick(['x', 'grade', 'town'])}(X), member(X, [{number}, {town}])",
            f"{pick(['x', 'grade', 'town'])}(X), {pick(_TESTS)}(X)",
            f"town(T), T {pick(_RELATIONS)} {town}",
            f"day(D), D {pick([order, '='])} {date}",
            pick(["smoker", "\\+ smoker", "\\+ z(_)", "x(X), z(X)", "x(X), between(1, 3, X)"]),
        ]
    )


def silent_program(seed):
    """Many small programs side by side, so that one start of an engine checks them all."""
    random = Random(seed)
    drawn = (clauses(random, f"q{number}") for number in range(_TRIES))
    return SHARED + "".join(text for text in drawn if _is_silent(SHARED + text, nr.query))


def silent_rules(seed):
    """One class for each condition."""
    random, kept = Random(seed), []
    for goal in (condition(random) for _ in range(_TRIES)):
        if _is_silent(f"{COLUMNS} :- target(y, boolean). y :- {goal}.", lambda each: nr.predict(each, ROWS)):
            kept.append(goal)
    rules = "".join(f"y({number}) :- {goal}.\n" for number, goal in enumerate(kept))
    return f"{COLUMNS} :- target(y, {list(range(len(kept)))}).\n{rules}"


def _is_silent(text, run):
    """Whether `run` answers the program, and its export warns of no difference."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            nr.to_problog(program := nr.parse(text))
            run(program)
        except nr.NeurorulesError:
            return False
    return not any("ProbLog" in str(each.message) for each in caught)
