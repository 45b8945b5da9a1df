"""Invented worlds with a known program, written as folders of facts and examples."""

import random
from collections import defaultdict
from pathlib import Path

KNOWN = {
    "grandparent": "grandparent(X, Z) :- parent(X, Y), parent(Y, Z).",
    "uncle": "uncle(X, Y) :- male(X), parent(P, X), parent(P, Z), X \\= Z, parent(Z, Y).",
    "ancestor": "ancestor(X, Y) :- parent(X, Y).\nancestor(X, Y) :- parent(X, Z), ancestor(Z, Y).",
    "reach": "reach(X, Y) :- edge(X, Y).\nreach(X, Y) :- edge(X, Z), reach(Z, Y).",
    "even": "even(X) :- zero(X).\neven(X) :- succ_of(Y, X), succ_of(Z, Y), even(Z).",
}


def family(size, rng, generations=6):
    """Each person's children, and the men. Some people marry in, and some have children with two partners."""
    children, men, level = defaultdict(set), set(), []
    for number in range(size):
        if rng.random() < 0.5:
            men.add(f"p{number}")
    for generation in range(generations):
        born = [
            f"p{n}" for n in range(generation * size // generations, (generation + 1) * size // generations)
        ]
        fathers, mothers = [p for p in level if p in men], [p for p in level if p not in men]
        couples = [(father, rng.choice(mothers)) for father in fathers] if mothers else []
        for child in born if couples else ():
            for parent in rng.choice(couples) if rng.random() < 0.8 else ():
                children[parent].add(child)
        level = born
    return children, men


def closure(edges, start):
    found, pending = set(), [start]
    while pending:
        new = edges.get(pending.pop(), set()) - found
        found |= new
        pending += new
    return found


def world(task, size, rng):
    """The facts, the true atoms' arguments, and false ones: near misses and random ones, half and half."""
    if task == "even":
        facts = ["zero(0)", *(f"succ_of({n}, {n + 1})" for n in range(size))]
        return facts, [(n,) for n in range(0, size + 1, 2)], [(n,) for n in range(1, size + 1, 2)]
    things = [f"p{n}" for n in range(size)]
    if task == "reach":
        edges = defaultdict(set)
        for _ in range(int(1.2 * size)):
            start = rng.randrange(size)
            edges[things[start]].add(things[(start + rng.choice([-2, -1, 1, 2, 3, 4, 5])) % size])
        facts = [f"edge({a}, {b})" for a in list(edges) for b in sorted(edges[a])]
        true = {(a, b) for a in things for b in closure(edges, a)}
        near = {(b, a) for a, b in true} | {(things[n], things[n - 3]) for n in range(size)}
    else:
        children, men = family(size, rng)
        facts = [f"parent({a}, {b})" for a in list(children) for b in sorted(children[a])]
        facts += [f"{'male' if person in men else 'female'}({person})" for person in things]
        parents = {(a, b) for a in list(children) for b in children[a]}
        grand = {(a, c) for a, b in parents for c in children.get(b, ())}
        siblings = {(a, b) for own in list(children.values()) for a in own for b in own if a != b}
        nephews = {(a, c) for a, b in siblings for c in children.get(b, ())}
        if task == "ancestor":
            true = {(a, b) for a in things for b in closure(children, a)}
        else:
            true = grand if task == "grandparent" else {pair for pair in nephews if pair[0] in men}
        near = parents | grand | nephews | siblings
    near = sorted(near - true)
    random_pairs = {(rng.choice(things), rng.choice(things)) for _ in near} - true
    return facts, sorted(true), [*near, *sorted(random_pairs)]


def write(folder: Path, task, size, examples, noise, seed):
    """At most so many `examples`, half of them true, with a share `noise` of the labels flipped."""
    rng = random.Random(seed)
    facts, true, false = world(task, size, rng)
    picked = [
        (args, own is true) for own in (true, false) for args in rng.sample(own, min(len(own), examples // 2))
    ]
    rng.shuffle(picked)
    signs = ["pos" if label != (rng.random() < noise) else "neg" for _, label in picked]
    atoms = [f"{task}({', '.join(map(str, args))})" for args, _ in picked]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "bk.pl").write_text("".join(f"{fact}.\n" for fact in facts))
    (folder / "exs.pl").write_text(
        "".join(f"{sign}({atom}).\n" for sign, atom in zip(signs, atoms, strict=True))
    )
    return len(facts)
