"""Random rules for `t/2` over a few predicates, and their meaning by brute force."""

from itertools import product

from hypothesis import strategies as st

THINGS = ("a", "b", "c")
ATOMS = [("p", x) for x in THINGS] + [(name, x, y) for name in "qr" for x in THINGS for y in THINGS]


@st.composite
def bodies(draw, recursive=False):
    """Literals as (negated, name, *arguments). A test or a negation has only bound variables."""
    bound, body = ["X", "Y"], []
    for _ in range(draw(st.integers(1, 3))):
        name = draw(st.sampled_from(["p", "q", "q", "r", "\\="]))
        negated = name != "\\=" and draw(st.integers(0, 3)) == 0
        others = [*bound, "a"] + ([] if name == "\\=" else ["_"] if negated else ["_", "Z", "Z", "W"])
        args = [draw(st.sampled_from(bound))] + [draw(st.sampled_from(others))] * (name != "p")
        body.append((negated, name, *draw(st.permutations(args))))
        bound += [arg for arg in args if arg in "ZW" and arg not in bound]
    if recursive:
        body.append((False, "t", draw(st.sampled_from(bound)), draw(st.sampled_from(bound))))
    return body


def rule_sets(recursive=False):
    steps = st.lists(bodies(recursive=True), min_size=1, max_size=2) if recursive else st.just([])
    return st.builds(list.__add__, st.lists(bodies(), min_size=1, max_size=2), steps)


fact_sets = st.sets(st.sampled_from(ATOMS), max_size=12)


def atom_text(atom):
    name, *args = atom
    return f"{args[0]} \\= {args[1]}" if name == "\\=" else f"{name}({', '.join(args)})"


def rules_text(rules, probability=""):
    goals = ([("\\+ " if negated else "") + atom_text(atom) for negated, *atom in body] for body in rules)
    return "".join(f"{probability}t(X, Y) :- {', '.join(body)}.\n" for body in goals)


def facts_text(facts):
    return "".join(f"{atom_text(atom)}.\n" for atom in sorted(facts))


def derived(rules, facts, things=THINGS):
    """The pairs of the least model."""
    facts = set(facts)

    def holds(literal, values):
        negated, name, *args = literal
        if name == "\\=":
            return values.get(args[0], args[0]) != values.get(args[1], args[1])
        choices = [things if arg == "_" else [values.get(arg, arg)] for arg in args]
        return negated != any((name, *picked) in facts for picked in product(*choices))

    while True:
        bindings = (dict(zip("XYZW", picked, strict=True)) for picked in product(things, repeat=4))
        found = {
            ("t", values["X"], values["Y"])
            for values in bindings
            if any(all(holds(literal, values) for literal in body) for body in rules)
        }
        if found <= facts:
            return {atom[1:] for atom in found}
        facts |= found
