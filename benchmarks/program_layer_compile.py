"""Compile times: beside ProbLog, as programs grow, and our compiler beside PySDD on the same formulas.

Times are processor time. Each measurement has a process of its own, which is ended after `--timeout`.
"""

import argparse
import itertools
import multiprocessing
import random
import resource
import signal
import time
from functools import reduce
from pathlib import Path

from neurorules.errors import LimitError
from neurorules.language.parser import parse_program
from neurorules.logic.circuit import compile_circuit, log_probabilities, log_weights
from neurorules.logic.formula import And, Or
from neurorules.logic.graph import Graph, without_cycles
from neurorules.logic.grounding import ground_questions
from neurorules.logic.orders import candidate_orders

CARRY = (Path(__file__).parents[1] / "examples" / "addition" / "carry.nr").read_text()


def uniform(predicate):
    return "; ".join(f"0.1::{predicate}(X, {digit})" for digit in range(10)) + ".\n"


def carry(digits, total=None):
    """The carry rules with plain probabilities in place of the networks: for every sum, or for one."""
    rules = "".join(line for line in CARRY.splitlines(keepends=True) if not line.startswith("nn("))
    places = range(digits + 1)
    written = (
        "".join(f"written(sum({i}), {total // 10**i % 10}).\n" for i in places)
        if total
        else uniform("written")
    )
    return f"{uniform('digit')}{written}{rules}query(adds_up({digits}))."


def listed_sums(digits):
    """Carry rules that give every sum as an answer of its own."""
    return f"""{uniform("digit")}
    add(-1, 0, []).
    add(I, Out, [D|Ds]) :- I >= 0, J is I - 1, add(J, In, Ds), digit(a(I), X), digit(b(I), Y),
        D is (X + Y + In) mod 10, Out is (X + Y + In) // 10.
    query(add({digits - 1}, _, _))."""


def plain_addition():
    body = "digit(a, A), digit(b, B), digit(c, C), digit(d, D), S is 10 * (A + C) + B + D"
    return f"{uniform('digit')}total(S) :- {body}.\nquery(total(_))."


def grid(side):
    cells = list(itertools.product(range(side), repeat=2))
    edges = [(a, b) for a, b in itertools.combinations(cells, 2) if abs(a[0] - b[0]) + abs(a[1] - b[1]) == 1]
    facts = "".join(f"0.6::edge(n{a}, n{b}).\n" for a, b in edges)
    rules = "link(X, Y) :- edge(X, Y) ; edge(Y, X).\nreach(n(0, 0)).\nreach(Y) :- reach(X), link(X, Y).\n"
    return f"{facts}{rules}query(reach(n{cells[-1]}))."


def bayesian_network(nodes):
    """Each node has three values, and two parents among the four nodes before it."""
    generator, lines = random.Random(0), []
    for node in range(nodes):
        parents = generator.sample(range(max(node - 4, 0), node), min(node, 2))
        for values in itertools.product(range(3), repeat=len(parents)):
            body = ", ".join(f"x({parent}, {value})" for parent, value in zip(parents, values, strict=True))
            lines.append(f"0.2::x({node}, 0); 0.3::x({node}, 1); 0.5::x({node}, 2) :- {body or 'true'}.")
    return "\n".join([*lines, f"query(x({nodes - 1}, _))."])


def random_rules(rules, facts):
    generator = random.Random(0)
    bodies = (
        ", ".join(generator.choice(["", "\\+ "]) + f"f({fact})" for fact in generator.sample(range(facts), 5))
        for _ in range(rules)
    )
    return "0.5::f(_).\n" + "".join(f"q :- {body}.\n" for body in bodies) + "query(q)."


def chain(length):
    return "p0.\n" + "".join(f"0.9999::p{i + 1} :- p{i}.\n" for i in range(length)) + f"query(p{length})."


def disjunction(count):
    return "".join(f"0.00001::f({i}).\n" for i in range(count)) + "q :- f(_).\nquery(q)."


def grounded(text):
    questions = ground_questions(parse_program(text))
    return questions.formula, [ref for answers in questions.answers for ref in answers.values()]


def layer(digits):
    """From the text to a ProgramLayer for every sum."""
    import torch

    from neurorules.nn.program_layer import ProgramLayer

    parse_program("")  # builds the parser, as importing ProbLog does
    start, networks = time.process_time(), {"mnist_net": torch.nn.Identity()}
    built = ProgramLayer(parse_program(CARRY), f"adds_up({digits})", networks=networks, labels=["label"])
    return f"{time.process_time() - start:.2f} s, {built.extra_repr().rpartition('=')[2]} products"


def ours(text):
    """From the text to a circuit."""
    parse_program("")
    start = time.process_time()
    compile_circuit(*grounded(text))
    return f"{time.process_time() - start:.2f} s"


def problog(text):
    """From the text to an SDD."""
    from problog.program import PrologString
    from problog.sdd_formula import SDD

    start = time.process_time()
    SDD.create_from(PrologString(text))
    return f"{time.process_time() - start:.2f} s"


def compiler(text):
    """From the ground formula to its probabilities. The memory is the peak of the whole process."""
    formula, roots = grounded(text)
    start = time.process_time()
    try:
        circuit = compile_circuit(formula, roots)
    except LimitError:
        return f"refused after {time.process_time() - start:.2f} s"
    log_probabilities(circuit, log_weights(circuit, formula))
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return f"{time.process_time() - start:.2f} s, {len(circuit.weights):,} products, {megabytes:.0f} MB"


def pysdd(text, minimise):
    """The same formula. An atom holds if its own variable is the first true one of its disjunction."""
    from pysdd.sdd import SddManager, Vtree

    original, roots = grounded(text)
    start = time.process_time()
    order = next(candidate_orders(Graph(original, roots)))
    formula, roots = without_cycles(original, roots)
    sizes = [len(formula.groups[group].atoms) for group in order]
    first = dict(zip(order, itertools.accumulate(sizes, initial=1), strict=False))
    manager = SddManager.from_vtree(Vtree(sum(sizes), vtree_type="balanced" if minimise else "right"))
    if minimise:
        manager.auto_gc_and_minimize_on()
    built = [None]

    def value(ref):
        return built[ref] if ref > 0 else ~built[-ref]

    for node in formula.nodes[1:]:
        if isinstance(node, And | Or):
            join, unit = (
                (manager.conjoin, manager.true())
                if isinstance(node, And)
                else (manager.disjoin, manager.false())
            )
            built.append(reduce(join, map(value, node.children), unit))
        else:
            own = first[node.group] + node.index
            earlier = (manager.literal(-each) for each in reversed(range(first[node.group], own)))
            built.append(reduce(manager.conjoin, earlier, manager.literal(own)))
    seconds, elements, pending = time.process_time() - start, {}, list(map(value, roots))
    while pending:
        if (node := pending.pop()).is_decision() and node.id not in elements:
            elements[node.id] = node.elements()
            pending += itertools.chain(*elements[node.id])
    return f"{seconds:.2f} s, {sum(map(len, elements.values())):,} products"


def apart(timeout, function, *arguments):
    def measure():
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_CPU, (timeout, timeout + 1))
        results.put(function(*arguments))

    context = multiprocessing.get_context("fork")
    results, child = context.SimpleQueue(), context.Process(target=measure)
    child.start()
    child.join()
    if child.exitcode == 0:
        return results.get()
    return f"over {timeout} s" if child.exitcode == -signal.SIGXCPU else f"crashed ({child.exitcode})"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=["addition", "growth", "pysdd"], help="default: all")
    parser.add_argument("--timeout", type=int, default=10, help="seconds for each measurement")
    arguments = parser.parse_args()
    timeout = arguments.timeout
    if arguments.part in (None, "addition"):
        print("Three-digit addition with carry, from the text: ours | ProbLog")
        programs = {
            "1,999 answers": listed_sums(3),
            "the sum as a label": carry(3),
            "one sum": carry(3, 1000),
        }
        for name, text in programs.items():
            print(f"  {name}: {apart(timeout, ours, text)} | {apart(3 * timeout, problog, text)}", flush=True)
        for digits in (3, 15, 100):
            print(f"  ProgramLayer, {digits} digits, every sum:", apart(4 * timeout, layer, digits))
    if arguments.part in (None, "growth"):
        print("Compiling and evaluating a ground formula")
        for family, size in [(chain, 1000), (chain, 10_000), (disjunction, 10_000), (disjunction, 100_000)]:
            print(f"  {family.__name__} of {size:,}:", apart(6 * timeout, compiler, family(size)))
    if arguments.part in (None, "pysdd"):
        print("Our compiler | PySDD in the same order | PySDD, minimising a balanced vtree")
        for name, text in {
            "2 digits, every sum, no carry rules": plain_addition(),
            "15 digits with carry": carry(15),
            "chain of 10,000 rules": chain(10_000),
            "Bayesian network, 30 nodes": bayesian_network(30),
            "reachability, 4 x 4 grid": grid(4),
            "reachability, 5 x 5 grid": grid(5),
            "200 random rules over 30 facts": random_rules(200, 30),
        }.items():
            theirs = (apart(timeout, pysdd, text, minimise) for minimise in (False, True))
            print(f"  {name}: {apart(timeout, compiler, text)}", *theirs, sep=" | ", flush=True)


if __name__ == "__main__":
    main()
