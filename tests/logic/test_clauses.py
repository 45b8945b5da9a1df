import itertools
import os
import signal
import threading

import pytest

from neurorules.errors import LimitError
from neurorules.logic import clauses
from neurorules.logic.clauses import Clauses


def pigeons(count):
    """One more pigeon than holes, which no solver refutes in time."""
    problem = Clauses()
    holes = zip(*(problem.one_of(count) for _ in range(count + 1)), strict=True)
    for hole in holes:
        problem.require_at_most(1, hole)
    return problem


@pytest.mark.parametrize(("count", "size"), [(0, 3), (1, 3), (1, 9), (2, 5), (3, 6)])
def test_at_most_allows_just_the_small_sets(count, size):
    problem = Clauses()
    when, *literals = (problem.variable() for _ in range(size + 1))
    problem.require_at_most(count, literals, when=when)
    for signs in itertools.product((1, -1), repeat=size):
        assumed = [sign * literal for sign, literal in zip(signs, literals, strict=True)]
        assert problem.solve([when, *assumed]) == (signs.count(1) <= count)
    assert problem.solve(literals)


def test_all_solves_share_one_budget(monkeypatch):
    monkeypatch.setattr(clauses, "_CONFLICT_BUDGET", 3000)
    with pytest.raises(LimitError, match="3,000 conflicts"):
        pigeons(14).solve()


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
def test_ctrl_c_ends_a_solve_and_works_again_afterwards():
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        for problem in (pigeons(14), pigeons(14)):
            threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
            with pytest.raises(KeyboardInterrupt):
                problem.solve()
    finally:
        signal.signal(signal.SIGINT, previous)
