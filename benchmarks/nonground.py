"""Random programs with unbound variables in heads, queries and negations, against real ProbLog.

Each atom that we print is held to ProbLog's answer when it is asked for that atom alone. An answer that keeps
a variable is held to all its instances, and an instance that no answer covers has to have probability 0.

    python benchmarks/nonground.py --programs 2000
"""

from __future__ import annotations

import argparse
import itertools
import random
import re
import warnings
from collections import Counter
from collections.abc import Mapping

import neurorules as nr

# No program names `z`, so it stands for every other constant.
CONSTANTS = ("a", "b", "z")
# Predicates with their arities, by stratum. Those of the first have facts only.
STRATA = ({"f": 1, "g": 2, "h": 0}, {"p": 1, "q": 2}, {"s": 1, "t": 2, "u": 0})
ARITIES = {name: arity for stratum in STRATA for name, arity in stratum.items()}
WRONG = "another number"


def spell(name: str, arguments: list[str] | tuple[str, ...]) -> str:
    return f"{name}({','.join(arguments)})" if arguments else name


def random_atom(rng: random.Random, names: list[str], arguments: str) -> str:
    name = rng.choice(names)
    return spell(name, rng.choices(arguments, k=ARITIES[name]))


def random_goal(rng: random.Random, level: int) -> str:
    below = [name for stratum in STRATA[:level] for name in stratum]
    kind = rng.random()
    if kind < 0.25:
        return "\\+" + random_atom(rng, below, "XXY_ab")
    if kind < 0.35:
        return rng.choice("XY") + rng.choice([" = ", " \\= ", " \\== "]) + rng.choice("Yab")
    return random_atom(rng, below if kind < 0.85 else list(STRATA[level]), "XXYY_ab")


def random_program(rng: random.Random) -> tuple[str, str]:
    """Clauses in which nothing has to bind a variable, and a query."""
    facts = rng.sample(["f(a)", "f(b)", "g(a,a)", "g(a,b)", "g(b,a)", "g(b,b)"], 4)
    lines = [f"{rng.choice([0.2, 0.5, 0.7])}::{fact}." for fact in ("h", *facts)]
    lines += [random_atom(rng, ["f", "g", "q"], "XXab") + "."] * (rng.random() < 0.2)
    for level in (1, 1, 1, 1, 2, 2, 2, 2):
        head = random_atom(rng, list(STRATA[level]), "XXYYab_")
        body = ", ".join(random_goal(rng, level) for _ in range(rng.choice([1, 1, 2, 2, 3])))
        lines.append(f"{'0.6::' * (rng.random() < 0.05)}{head} :- {body}.")
    lines += [spell(name, "_" * arity) + " :- fail." for name, arity in ARITIES.items()]
    lines += [f"evidence({facts[0]}, {rng.choice(['true', 'false'])})."] * (rng.random() < 0.2)
    return "\n".join(lines), random_atom(rng, [*STRATA[1], *STRATA[2]], "XXYYYab")


def instances(atom: str) -> list[str]:
    names = sorted(set(re.findall(r"[A-Z]\w*", atom)))
    return [
        re.sub(r"[A-Z]\w*", lambda found, values=values: values[names.index(found[0])], atom)
        for values in itertools.product(CONSTANTS, repeat=len(names))
    ]


def problog_answers(clauses: str, query: str) -> dict[str, float] | None:
    from problog import get_evaluatable
    from problog.errors import ProbLogError
    from problog.program import PrologString

    try:
        formula = get_evaluatable("sdd").create_from(PrologString(f"{clauses}\nquery({query})."))
        return {str(atom): probability for atom, probability in formula.evaluate().items()}
    except (ProbLogError, AssertionError):
        return None


def claims_of(answers: Mapping[str, float], query: str) -> list[tuple[str, float]]:
    """What a list of answers says of each instance of the query."""
    claims = [(instance, answers[atom]) for atom in answers for instance in instances(atom)]
    return claims + [(instance, 0.0) for instance in set(instances(query)).difference(dict(claims))]


def outcome(seed: int) -> str:
    clauses, query = random_program(random.Random(seed))
    try:
        answers = nr.query(nr.parse(clauses), query)
    except nr.NeurorulesError:
        return "refused by both" if problog_answers(clauses, query) is None else "refused by us alone"
    claims = claims_of(answers, query)
    theirs = {instance: problog_answers(clauses, instance) for instance in dict(claims)}
    for instance, probability in claims:
        if (found := theirs[instance]) and abs(found[instance] - probability) > 1e-9:
            return WRONG
    if not all(theirs.values()):
        return "the same, for each atom that ProbLog answers"
    listed = problog_answers(clauses, query) or {}
    if any(abs(listed.get(atom, probability) - probability) > 1e-9 for atom, probability in answers.items()):
        return "the same for each atom alone; ProbLog's list of answers contradicts that"
    return "the same"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=int, default=2000)
    parser.add_argument("--first-seed", type=int, default=0)
    settings = parser.parse_args()
    warnings.simplefilter("ignore")
    counts: Counter[str] = Counter({WRONG: 0})
    for seed in range(settings.first_seed, settings.first_seed + settings.programs):
        counts[found := outcome(seed)] += 1
        if found == WRONG:
            print(f"seed {seed}: {found}", flush=True)
    for name, count in counts.most_common():
        print(f"{count:6,}  {name}")


if __name__ == "__main__":
    main()
