import math
import random

import numpy as np
import pytest
from hypothesis import given, settings
from scipy.stats import binom, binomtest

import neurorules as nr
from neurorules.errors import InferenceError, LimitError, NeurorulesWarning, SettingError
from neurorules.logic.circuit import compile_circuit, log_weights
from neurorules.logic.circuit.inference import Posterior
from neurorules.logic.graph import Graph
from neurorules.logic.worlds import holds, pack
from tests.logic.circuit.formulas import formulas, truth, worlds
from tests.logic.circuit.test_elimination import eliminated, probabilistic_rules

RARE = """0.5::ill. 0.02::sign(N) :- ill, between(1, 8, N). 0.018::sign(N) :- \\+ ill, between(1, 8, N).
    evidence(sign(N)) :- between(1, 8, N). query(ill)."""


def estimate(text, **options):
    return nr.query(nr.parse(text), approximate=True, **options)


def tangle():
    """A formula that no compiler can do."""
    rng = random.Random(0)
    bodies = (", ".join(f"x({n})" for n in rng.sample(range(100), 3)) for _ in range(400))
    return "0.5::x(N) :- between(0, 99, N).\n" + "".join(f"y :- {body}.\n" for body in bodies)


@settings(max_examples=15)
@given(formulas())
def test_many_worlds_at_once_equal_each_alone(case):
    formula, roots, _ = case
    picks = np.array([each for each, _ in worlds(formula)][:10])
    found = holds(Graph(formula, roots), roots, lambda leaf: pack(picks[:, leaf.group] == leaf.index))
    for place, world in enumerate(picks):
        assert [bool(each >> place & 1) for each in found] == list(map(truth(formula, world), roots))


@pytest.mark.parametrize("seed", range(12))
def test_draws_from_either_kind_of_circuit_follow_the_posterior(seed):
    formula, _, evidence = probabilistic_rules(seed)
    diagram = compile_circuit(formula, (), evidence=evidence)
    if (posterior := Posterior(diagram, log_weights(diagram, formula))).log_evidence == -math.inf:
        return
    circuit, generator, size = eliminated(formula, (), evidence), np.random.default_rng(0), 4000
    for source in (posterior, Posterior(circuit, log_weights(circuit, formula))):
        for group, picks in list(source.draw(size, generator).items())[:6]:
            own = formula.groups[group].weights.probabilities
            forced = log_weights(diagram, formula, {group: np.eye(len(own))[0]})
            expected = own[0] * math.exp(Posterior(diagram, forced).log_evidence - posterior.log_evidence)
            assert np.mean((picks == 0) + own[0] * (picks < 0)) == pytest.approx(expected, abs=0.035)


def test_the_interval_is_clopper_and_pearsons():
    answers = estimate("0.3::a. query(a).", samples=1000)
    expected = binomtest(round(answers["a"] * answers.samples), answers.samples).proportion_ci()
    assert answers.intervals["a"] == pytest.approx(tuple(expected))


@pytest.mark.slow
@pytest.mark.parametrize("text", ["0.3::a. 0.6::b. c :- a. c :- b. evidence(c). query(a).", RARE])
def test_the_interval_holds_the_exact_answer_as_often_as_it_claims(text):
    ((atom, exact),) = nr.query(program := nr.parse(text)).items()
    runs = [nr.query(program, approximate=True, samples=500, seed=seed) for seed in range(100)]
    assert sum(low <= exact <= high for low, high in (run.intervals[atom] for run in runs)) >= binom.ppf(
        0.001, 100, 0.95
    )
    assert np.mean([run[atom] for run in runs]) == pytest.approx(exact, abs=0.008)


def test_one_seed_gives_one_result():
    first, again, other = (estimate(RARE, samples=2000, seed=seed).as_dict() for seed in (1, 1, 2))
    assert first == again != other


def test_an_answer_that_no_sample_shows_is_not_called_impossible():
    answers = estimate("0.000000001::a. b. c :- fail. query(a). query(b). query(c).", samples=1000)
    assert answers.intervals == {"a": (0, pytest.approx(0.00368, abs=1e-5)), "b": (1, 1), "c": (0, 0)}


def test_rare_evidence_that_cannot_be_compiled_gives_a_wide_interval():
    with pytest.warns(NeurorulesWarning, match="only 0 samples in which the evidence holds"):
        answers = estimate(f"{tangle()} evidence(y, false). query(x(0)).", time_limit=0.1)
    assert answers.intervals["x(0)"] == (0, 1)
    assert str(answers).startswith("x(0): unknown")


@pytest.mark.slow
def test_the_simple_part_of_the_evidence_is_compiled_when_the_whole_cannot_be():
    answers = estimate(
        f"{tangle()} z :- y, ill. z :- y, \\+ ill. evidence(z). {RARE}", samples=500, compile_budget=5000
    )
    low, high = answers.intervals["ill"]
    assert low < 1 / (1 + 0.9**8) < high < low + 0.1


def test_contradictory_evidence_is_named():
    with pytest.raises(InferenceError, match=r"contradictory evidence: .*b has probability 0 given a"):
        estimate("0.5::a. b :- a. evidence(a). evidence(b, false). query(a).")


def test_a_program_too_large_to_ground_is_run_one_world_at_a_time():
    text = "0.5::c(X) :- between(1, 20, X). many :- findall(X, c(X), L), length(L, N), N > 11. query(many)."
    with pytest.raises(LimitError, match=r"--max-steps.*--approximate"):
        nr.query(nr.parse(text), max_steps=3000)
    low, high = estimate(f"{text} evidence(c(1)).", max_steps=3000, samples=150).intervals["many"]
    assert low < binom.sf(10, 19, 0.5) < high < low + 0.2


def test_the_refusal_at_the_budget_points_to_estimates():
    with pytest.raises(LimitError, match=r"--compile-budget.*--approximate"):
        nr.query(nr.parse(f"{tangle()} query(y)."), compile_budget=1000)


@pytest.mark.parametrize(
    "options",
    [{"samples": 0}, {"time_limit": math.nan}, {"seed": -1}, {"explain": True}, {"engine": "problog"}],
)
def test_settings_that_cannot_work_are_refused(options):
    with pytest.raises(SettingError):
        estimate("0.5::a. query(a).", **options)
