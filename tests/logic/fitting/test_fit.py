import itertools
import math
import random
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import neurorules as nr
from neurorules.errors import DataError, LimitError, NeurorulesWarning, ProgramError, SettingError
from neurorules.logic.fitting import likelihood
from tests.logic.random_programs import (
    ARITIES,
    ground_atoms,
    random_facts,
    random_rules,
    spell,
    text_of,
    worlds,
)


@pytest.fixture
def fit(tmp_path):
    """Each example is a dictionary from an atom to its truth."""

    def fit(text, examples, **settings):
        blocks = (
            "".join(f"evidence({a}, {str(t).lower()}).\n" for a, t in each.items()) for each in examples
        )
        (path := tmp_path / "examples.ev").write_text("---\n".join(blocks))
        return nr.fit(nr.parse(text), path, **settings)

    return fit


def probabilities(result):
    return [head.probability.value for c in result.program.clauses for head in c.heads if head.probability]


def brute_force(clauses, examples):
    possible = [(weight, set(map(spell, true))) for weight, true in worlds(clauses)]
    return sum(
        math.log(sum(w for w, true in possible if all((a in true) == t for a, t in each.items())))
        for each in examples
    )


def with_numbers(clauses, numbers):
    numbers = iter(numbers)
    return [
        replace(c, probabilities=tuple(itertools.islice(numbers, len(c.heads)))) if c.probabilities else c
        for c in clauses
    ]


def refuse(*_):
    raise LimitError("too large")


@pytest.mark.slow
@pytest.mark.parametrize("is_shared", [True, False])
def test_random_programs_have_the_likelihood_of_brute_force_and_beat_the_truth(fit, monkeypatch, is_shared):
    if not is_shared:
        monkeypatch.setattr(likelihood, "_compile_for_any_row", refuse)
    for seed in range(12):
        rng = random.Random(seed + 100 * is_shared)
        clauses = random_facts(rng) + random_rules(rng)
        weights, models = zip(*worlds(clauses), strict=True)
        shares = {atom: rng.choice([1, 1, 0.6, 0]) for atom in ground_atoms(ARITIES)}
        examples = [
            {spell(atom): atom in true for atom, share in shares.items() if rng.random() < share}
            for true in rng.choices(models, weights, k=12)
        ]
        text = re.sub(r"0\.\d+::", "t(_)::", text_of(clauses))
        result = fit(text, examples, restarts=2)
        fitted = with_numbers(clauses, probabilities(result))
        assert result.log_likelihood == pytest.approx(brute_force(fitted, examples), abs=1e-8), text
        assert result.log_likelihood >= brute_force(clauses, examples), text


def test_an_observed_network_gets_its_frequencies_whatever_its_treewidth(fit):
    rng, nodes = random.Random(0), 60
    parents = [rng.sample(range(node), min(node, 2)) for node in range(nodes)]
    rules = [(node, own, row) for node, own in enumerate(parents) for row in np.ndindex((2,) * len(own))]
    data = np.random.default_rng(0).random((80, nodes)) < 0.5

    def body(own, row):
        return ", ".join(("" if value else "\\+ ") + f"v{each}" for each, value in zip(own, row, strict=True))

    text = "".join(f"t(_)::v{node} :- {body(own, row) or 'true'}.\n" for node, own, row in rules)
    result = fit(text, [{f"v{node}": value for node, value in enumerate(row)} for row in data])
    expected = [data[(data[:, own] == row).all(axis=1), node].mean() for node, own, row in rules]
    assert probabilities(result) == pytest.approx(expected, abs=1e-6)


def test_a_cycle_does_not_explain_itself(fit):
    text = "t(_)::a. t(_)::b. a :- b. b :- a."
    result = fit(text, [{"a": truth, "b": truth} for truth in (True, False, False, False)])
    first, second = probabilities(result)
    assert (1 - first) * (1 - second) == pytest.approx(0.75, abs=1e-5)


def test_a_restart_breaks_the_symmetry_of_a_mixture(fit):
    text = "t(_)::z. t(_)::a :- z. t(_)::a :- \\+ z. t(_)::b :- z. t(_)::b :- \\+ z."
    examples = [{"a": truth, "b": truth} for truth in (True, False)]
    assert fit(text, examples, restarts=0).log_likelihood == pytest.approx(2 * math.log(0.25))
    assert fit(text, examples).log_likelihood == pytest.approx(2 * math.log(0.5))


def test_stated_starts_choose_between_equal_maxima(fit):
    text = "t(0.5)::z. t({0})::a :- z. t({1})::a :- \\+ z. t({0})::b :- z. t({1})::b :- \\+ z."
    examples = [{"a": truth, "b": truth} for truth in (True, False)]
    assert probabilities(fit(text.format(0.6, 0.4), examples)) == [0.5, 1, 0, 1, 0]
    assert probabilities(fit(text.format(0.4, 0.6), examples)) == [0.5, 0, 1, 0, 1]


@pytest.mark.parametrize("start", ["0", "1", "_"])
def test_any_start_can_move(fit, start):
    assert probabilities(fit(f"t({start})::a.", [{"a": True}, {"a": False}] * 2 + [{"a": True}])) == [0.6]


def test_a_disjunction_keeps_its_fixed_heads_and_its_total(fit):
    examples = [{"a": True}, {"b": True}, {"b": True}, {"b": True}, {"c": True}]
    assert probabilities(fit("t(_)::a; t(_)::b; 0.2::c.", examples)) == [0.2, 0.6, 0.2]
    assert sum(probabilities(fit("t(_)::a; t(_)::b.", [{"a": False}, {"a": True}]))) == 1


def test_a_disjunction_may_pick_none_if_an_example_needs_that(fit):
    examples = [{"a": True}, {"b": True}, {"b": True}, {"a": False, "b": False}]
    assert probabilities(fit("t(_)::a; t(_)::b.", examples)) == [0.25, 0.5]


def test_keys_give_a_clause_for_each_value(fit):
    text = "coin(c1). coin(c2). t(_, C)::heads(C, N) :- coin(C), between(1, 4, N)."
    example = {
        f"heads({coin}, {n})": n <= heads for coin, heads in [("c2", 3), ("c1", 1)] for n in range(1, 5)
    }
    assert str(fit(text, [example]).program).splitlines()[2:] == [
        "0.25::heads(c1, N) :- coin(c1), between(1, 4, N).",
        "0.75::heads(c2, N) :- coin(c2), between(1, 4, N).",
    ]


def test_an_impossible_example_is_named_and_left_out(fit):
    examples = [{"a": True}, {"a": False, "b": True}, {"a": False}]
    with pytest.warns(NeurorulesWarning, match=r"examples.ev:3: this example cannot happen.*1 of 3 examples"):
        result = fit("t(_)::a. b :- a.", examples)
    assert (probabilities(result), result.examples, result.left_out) == ([0.5], 2, (1,))
    with pytest.raises(DataError, match="No example can"):
        fit("t(_)::a. b :- a.", examples[1:2])


def test_a_clause_that_no_example_reaches_keeps_its_start(fit):
    with pytest.warns(NeurorulesWarning, match=r":2:1: warning: no example depends on this clause"):
        result = fit("t(_)::a.\nt(0.3)::b :- a.\nt(0.9)::c.", [{"a": False, "b": False}, {"a": True}])
    assert probabilities(result) == [0.5, 0.3, 0.9]


def test_what_cannot_be_fitted_is_refused(fit):
    with pytest.raises(ProgramError, match="nothing to fit"):
        fit("0.5::a.", [{"a": True}])
    with pytest.raises(ProgramError, match="ProgramLayer"):
        fit("t(_)::a :- on(x). nn(net, [X])::on(X).", [{"a": True}])
    with pytest.raises(SettingError, match="restarts"):
        fit("t(_)::a.", [{"a": True}], restarts=-1)
    with pytest.raises(LimitError, match="--compile-budget"):
        fit("t(_)::a(X) :- between(1, 9, X). b :- a(_).", [{"b": True}], compile_budget=2)


@pytest.mark.slow
def test_the_maximum_is_that_of_problog_lfi(fit, tmp_path):
    text = """t(0.4)::cloudy. t(0.6)::rain :- cloudy. t(0.3)::rain :- \\+cloudy.
        0.3::hose. wet :- rain. wet :- hose."""
    rng, examples = random.Random(0), []
    for _ in range(20):
        rain = rng.random() < (0.8 if (cloudy := rng.random() < 0.5) else 0.3)
        world = {"cloudy": cloudy, "rain": rain, "wet": rain or rng.random() < 0.3}
        examples.append(dict(rng.sample(sorted(world.items()), 2)))
    ours = probabilities(fit(text, examples))
    (tmp_path / "model.pl").write_text(text)
    command = [sys.executable, "-m", "problog", "lfi", "model.pl", "examples.ev", "-O", "out.pl"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    theirs = [float(number) for number in re.findall(r"([\d.]+)::", (tmp_path / "out.pl").read_text())]
    assert ours == pytest.approx(theirs, abs=1e-4)
