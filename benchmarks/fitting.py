"""`fit` beside `problog lfi`: the time of each command, and the likelihood of the program that it writes.

python benchmarks/fitting.py [--peers FILE]

The examples are drawn from a known program. Each likelihood is worked out afresh with `query`.
"""

import argparse
import json
import random
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from inference import BACK_ENDS, Peers
from inference_programs import lines, random_network
from inference_timing import print_header, print_row, run

import neurorules as nr

EXAMPLES = 1000
PROBLOG_LIMIT = 20

World = dict[str, bool]
Task = tuple[str, Callable[[random.Random], World]]


def some(world: World, share: float, rng: random.Random) -> World:
    return {atom: truth for atom, truth in world.items() if rng.random() < share}


def network(nodes: int, observed: float) -> Task:
    model = random_network(nodes, treewidth=4)
    return model.rules(lambda _: "t(_)"), lambda rng: some(model.sample(rng), observed, rng)


def noisy_or() -> Task:
    """Two observed causes, whose effect is seen only through two calls."""
    text = """t(_)::burglary. t(_)::earthquake.
        t(_)::alarm :- burglary. t(_)::alarm :- earthquake.
        person(john). person(mary). t(0.7, P)::calls(P) :- person(P), alarm.\n"""

    def draw(rng: random.Random) -> World:
        burglary, earthquake = rng.random() < 0.3, rng.random() < 0.2
        alarm = (burglary and rng.random() < 0.9) or (earthquake and rng.random() < 0.4)
        calls = {f"calls({who})": alarm and rng.random() < p for who, p in (("john", 0.9), ("mary", 0.6))}
        return some({"burglary": burglary, "earthquake": earthquake, **calls}, 0.8, rng)

    return text, draw


def mixture() -> Task:
    """A hidden class, an annotated disjunction, and four signs of it."""
    chances = {"a": (0.9, 0.8, 0.2, 0.6), "b": (0.2, 0.1, 0.7, 0.3)}
    signs = (f"t(_)::sign{n} :- class({name})." for name in chances for n in range(4))

    def draw(rng: random.Random) -> World:
        own = chances["a" if rng.random() < 0.4 else "b"]
        return {f"sign{n}": rng.random() < chance for n, chance in enumerate(own)}

    return lines("t(_)::class(a); t(_)::class(b).", signs), draw


def smokers() -> Task:
    """Recursion through a cycle: four friends in a ring."""
    pairs = [(n, (n + step) % 4) for n in range(4) for step in (1, 3)]
    text = lines(
        (f"person({n})." for n in range(4)),
        (f"friend({a}, {b})." for a, b in pairs),
        "t(_)::stress(X) :- person(X). t(_)::influences(X, Y) :- friend(X, Y).",
        "smokes(X) :- stress(X). smokes(X) :- influences(Y, X), smokes(Y).",
        "t(_)::asthma(X) :- smokes(X).",
    )

    def draw(rng: random.Random) -> World:
        smoking = {n for n in range(4) if rng.random() < 0.3}
        influences = [pair for pair in pairs if rng.random() < 0.2]
        while new := {b for a, b in influences if a in smoking} - smoking:
            smoking |= new
        asthma = {f"asthma({n})": n in smoking and rng.random() < 0.4 for n in range(4)}
        return {f"smokes({n})": n in smoking for n in range(4)} | asthma

    return text, draw


TASKS = {
    "noisy-or with `t(_, X)`, 80% observed": noisy_or(),
    "mixture with a hidden class": mixture(),
    "four smokers in a ring": smokers(),
    "network of 8 nodes, all observed": network(8, 1),
    "network of 6 nodes, 70% observed": network(6, 0.7),
    "network of 30 nodes, 70% observed": network(30, 0.7),
}


def log_likelihood(program: str, blocks: list[str]) -> float:
    counts = Counter(blocks).items()
    return sum(count * nr.query(nr.parse(program + block), "true").log_evidence for block, count in counts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", type=Path, help="a file that keeps ProbLog's runs, to resume from")
    peers = Peers(parser.parse_args().peers)
    print_header("program", "`fit`", *BACK_ENDS.values(), "our log-likelihood", "ProbLog's")
    for name, (text, draw) in TASKS.items():
        rng = random.Random(0)
        worlds = (draw(rng) for _ in range(EXAMPLES))
        blocks = [lines(f"evidence({a}, {str(t).lower()})." for a, t in each.items()) for each in worlds]
        files = {"model.pl": text, "seen.ev": "---\n".join(blocks)}
        ours = run("-m neurorules fit model.pl seen.ev --json", files)
        found = json.loads(ours.output)
        lfi = "-m problog lfi model.pl seen.ev -s 0 -o /dev/null -O /dev/stdout"
        runs = [peers.run(f"lfi: {name}: {k}", f"{lfi} -k {k}", files, PROBLOG_LIMIT) for k in BACK_ENDS]
        theirs = min(runs, key=lambda each: (each.has_failed, each.seconds))
        score = ""
        if not theirs.has_failed:
            assert abs(log_likelihood(found["program"], blocks) - found["log_likelihood"]) < 1e-6
            score = f"{log_likelihood(theirs.output, blocks):.5f}"
        print_row(name, ours, *runs, f"{found['log_likelihood']:.5f}", score)


if __name__ == "__main__":
    main()
