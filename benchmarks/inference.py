"""How `query` scales beside ProbLog and pgmpy, how good its estimates are, and how soon it refuses a runaway.

python benchmarks/inference.py [sweep] [small] [pgmpy] [estimates] [refusals] [compare]

Times are the CPU seconds of whole commands. Every answer is checked.
"""

import argparse
import json
import math
import statistics
from dataclasses import asdict, replace
from pathlib import Path

import inference_programs as programs
from inference_programs import Case
from inference_timing import QUICK, Run, print_header, print_row, run

import neurorules as nr

HERE = Path(__file__).parent
EXAMPLES = HERE.parent / "examples" / "inference"
PROBLOG_LIMIT = 10
SMALL_PAIRS = 9
OWN_MEGABYTES = 70  # a child's peak of memory starts at that of this process
BACK_ENDS = {"sdd": "ProbLog, SDD", "ddnnf": "ProbLog, d-DNNF"}
OURS = "neurorules"
FAMILIES = {
    "smokers, people": (programs.smokers, (5, 8, 12, 15, 40)),
    "smokers, all friends": (programs.smokers_all_friends, (4, 5, 6, 7)),
    "one-way grid, side": (programs.grid, (4, 6, 7, 8, 14)),
    "two-way grid, side": (programs.two_way_grid, (3, 4, 5, 6, 8)),
    "random graph, nodes": (programs.random_graph, (8, 18, 30, 40, 46, 49)),
    "triangle, nodes": (programs.triangle, (6, 7, 8, 9)),
    "Bayesian network, nodes": (programs.network, (10, 20, 30, 60, 500, 1000)),
    "hidden Markov model, steps": (programs.hidden_markov, (5, 10, 20, 200, 1000)),
    "facts": (programs.facts, (100, 3000, 10_000, 100_000)),
    "chain of rules": (programs.chain, (100, 1000, 10_000)),
}


class Peers:
    """Runs of other tools. The long ones are kept in a file, if one is named."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._runs = json.loads(path.read_text()) if path and path.exists() else {}

    def run(self, key: str, arguments: str, files: dict[str, str], limit: int) -> Run:
        if key not in self._runs or self._runs[key]["seconds"] < 2 * QUICK:
            self._runs[key] = asdict(run(arguments, files, limit))
            if self._path:
                self._path.write_text(json.dumps(self._runs))
        found = Run(**self._runs[key])
        return replace(
            found, has_failed=found.has_failed or "error" in found.output.lower()
        )  # ProbLog still exits 0


def query(case: Case, flags: str = "") -> tuple[Run, dict]:
    result = run(f"-m neurorules query model.pl --json {flags}", {"model.pl": case.text})
    assert not result.has_failed, result.errors
    return result, json.loads(result.output)


def check(answers: dict[str, float], expected: dict[str, float], tolerance: float) -> None:
    for atom, probability in expected.items():
        assert abs(answers[atom] - probability) < tolerance, (atom, answers[atom], probability)


def beside_problog(name: str, case: Case, peers: Peers, stopped: dict[str, Run]) -> dict[str, Run]:
    """`stopped` has the back ends that gave no answer at a smaller size. They are not run again."""
    ours, found = query(case)
    check(found["probabilities"], case.reference(), case.tolerance)
    runs = {OURS: ours}
    for back_end, title in BACK_ENDS.items():
        arguments = f"-m problog model.pl -k {back_end}"
        runs[title] = theirs = stopped.get(title) or peers.run(
            f"{name}: {back_end}", arguments, {"model.pl": case.text}, PROBLOG_LIMIT
        )
        if theirs.has_failed:
            stopped[title] = theirs
        else:
            pairs = (line.strip().rpartition(":") for line in theirs.output.splitlines())
            check(found["probabilities"], {atom: float(value) for atom, _, value in pairs}, 1e-7)
    print_row(name, *runs.values(), f"{ours.megabytes:.0f}" if ours.megabytes > OWN_MEGABYTES else "")
    return runs


def sweep(options: argparse.Namespace, peers: Peers) -> None:
    print_header("program", OURS, *BACK_ENDS.values(), f"our MB, if over {OWN_MEGABYTES}")
    results = {}
    for family, (make, sizes) in FAMILIES.items():
        stopped: dict[str, Run] = {}
        results[family] = {}
        for size in sizes:
            if make is programs.random_graph:  # a larger one can be easier
                stopped.clear()
            results[family][size] = beside_problog(f"{family}: {size:,}", make(size), peers, stopped)
    finished, unfinished = [], 0
    for ours, *theirs in (runs.values() for sizes in results.values() for runs in sizes.values()):
        best = min((each.seconds for each in theirs if not each.has_failed), default=None)
        unfinished += best is None
        if best is not None and best > 1:
            finished.append(best / ours.seconds)
    print(
        f"\nProbLog's faster back end takes over 1 s on {len(finished)} programs. There we are at least "
        f"{min(finished):.1f} times as fast, and {statistics.geometric_mean(finished):.1f} times in the "
        f"geometric mean. On {unfinished} more it gives no answer."
    )
    if options.picture:
        draw(results, options.picture)


def draw(results: dict[str, dict[int, dict[str, Run]]], path: Path) -> None:
    import matplotlib

    matplotlib.use("agg")
    from matplotlib import pyplot, ticker

    figure, axes = pyplot.subplots(2, 5, figsize=(15, 6), layout="constrained", sharey=True)
    for axis, (family, sizes) in zip(axes.flat, results.items(), strict=True):
        for tool, colour, marker in zip(
            (OURS, *BACK_ENDS.values()), ("black", "C0", "C1"), "osD", strict=True
        ):
            points = {
                size: PROBLOG_LIMIT if runs[tool].is_over else runs[tool].seconds
                for size, runs in sizes.items()
                if runs[tool].is_over or not runs[tool].has_failed
            }
            axis.plot(list(points), list(points.values()), color=colour, marker=marker, ms=4, label=tool)
        axis.axhline(PROBLOG_LIMIT, color="grey", linestyle=":")
        axis.set(title=family, xscale="log" if max(sizes) > 10 * min(sizes) else "linear", yscale="log")
        axis.set_xticks(list(sizes), [f"{size:,}" for size in sizes], fontsize=8)
        axis.xaxis.set_minor_locator(ticker.NullLocator())
        axis.yaxis.set_major_formatter(ticker.FormatStrFormatter("%g"))
    figure.supylabel(f"CPU seconds (stopped at {PROBLOG_LIMIT})")
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False)
    figure.savefig(path, dpi=90)


def small(*_: object) -> None:
    """The difference is less than the noise of one run, so the two commands take turns."""
    print_header("small program", OURS, "ProbLog", "median ratio")
    for name in ("alarm.pl", "roads.pl"):
        files = {name: (EXAMPLES / name).read_text()}
        commands = f"-m neurorules query {name}", f"-m problog {name}"
        pairs = [[run(command, files).seconds for command in commands] for _ in range(SMALL_PAIRS)]
        medians = (f"{statistics.median(own):.3f}" for own in zip(*pairs, strict=True))
        print_row(f"`{name}`", *medians, f"{statistics.median(ours / theirs for ours, theirs in pairs):.2f}")


def pgmpy(_: argparse.Namespace, peers: Peers) -> None:
    print_header("nodes", OURS, "pgmpy", "pgmpy without its imports")
    files = {name: (HERE / name).read_text() for name in ("inference_pgmpy.py", "inference_programs.py")}
    for nodes in (60, 500):
        ours, found = query(programs.network(nodes))
        theirs = peers.run(f"pgmpy: {nodes}", f"inference_pgmpy.py {nodes}", files, 120)
        expected = json.loads(theirs.output)
        check(found["probabilities"], expected["probabilities"], 1e-9)
        print_row(nodes, ours, theirs, f"{expected['seconds']:.2f}")


def estimates(*_: object) -> None:
    print_header("program", "probability of the evidence", "intervals that hold the answer")
    cases = {
        "`alarm.pl`": Case((EXAMPLES / "alarm.pl").read_text()),
        "smokers, 12 people": programs.smokers(12),
        "two-way grid, 5 × 5": programs.two_way_grid(5),
        "Bayesian network, 20 nodes": programs.network(20),
        "hidden Markov model, 20 steps": programs.hidden_markov(20),
    }
    for name, case in cases.items():
        exact = nr.query(program := nr.parse(case.text))
        runs = [nr.query(program, approximate=True, samples=1000, seed=seed) for seed in range(100)]
        held = [low <= exact[atom] <= high for each in runs for atom, (low, high) in each.intervals.items()]
        print_row(
            name, f"{math.exp(exact.log_evidence):.2g}", f"{sum(held) / len(held):.1%} of {len(held):,}"
        )
    print()
    print_header("two-way grid", "time", "samples", "half the interval")
    for side in (12, 30):
        result, found = query(case := programs.two_way_grid(side), "--approximate")
        check(found["probabilities"], case.reference(), case.tolerance)
        ((low, high),) = found["intervals"].values()
        print_row(f"{side} × {side}", result, f"{found['samples']:,}", f"{(high - low) / 2:.4f}")


def refusals(*_: object) -> None:
    print_header("program", "time to refuse", "MB")
    cases = {
        "a recursion with no end": "p(X) :- Y is X + 1, p(Y). query(p(0)).",
        "endlessly many answers": "n(0). n(s(X)) :- n(X). query(n(_)).",
        "`findall` over 40 coins": "0.5::c(X) :- between(1, 40, X). query(findall(X, c(X), _)).",
        "a two-way grid of 12 × 12": programs.two_way_grid(12).text,
    }
    for name, text in cases.items():
        result = run("-m neurorules query model.pl", {"model.pl": text})
        assert "aise the budget" in result.errors, result.errors
        print_row(name, f"{result.seconds:.1f}", f"{result.megabytes:.0f}")


def compare(*_: object) -> None:
    print_header("comparison", "time")
    for symbols in (10, 50):
        network = f"nn(net, [X], Y, {list(range(symbols))})::digit(X, Y).\n"
        pairs = [(a, b) for a in range(symbols) for b in range(symbols)]
        rules = "".join(f"addition(X, Y, {a + b}) :- digit(X, {a}), digit(Y, {b}).\n" for a, b in pairs)
        known = "addition(X, Y, Z) :- digit(X, A), digit(Y, B), Z is A + B."
        result = run("-m neurorules compare a.pl b.pl --json", {"a.pl": network + rules, "b.pl": known})
        assert json.loads(result.output)["equivalent"], result.output
        print_row(f"`Z is A + B` against its {len(pairs):,} ground rules", result)


def main() -> None:
    parts = {part.__name__: part for part in (sweep, small, pgmpy, estimates, refusals, compare)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; all by default")
    parser.add_argument("--peers", type=Path, help="a file that keeps the other tools' runs, to resume from")
    parser.add_argument("--picture", type=Path, help="where to draw time against size")
    options = parser.parse_args()
    peers = Peers(options.peers)
    for name in options.parts or parts:
        parts[name](options, peers)
        print()


if __name__ == "__main__":
    main()
