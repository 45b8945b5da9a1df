import pytest
import torch

from neurorules.language.parser import parse_program
from neurorules.logic.query import query
from tests.nn.program_layer.programs import layer_of


def fit(layer, frequencies):
    """Maximum likelihood, for answers that exclude each other and were seen this often."""
    optimiser = torch.optim.LBFGS(layer.double().parameters(), max_iter=60, line_search_fn="strong_wolfe")

    def loss():
        optimiser.zero_grad()
        value = -(layer()[0] * torch.tensor(frequencies, dtype=torch.float64)).sum()
        value.backward()
        return value

    optimiser.step(loss)
    return [
        round(head.probability.value, 3)
        for clause in layer.trained_program().clauses
        for head in clause.heads
        if head.probability
    ]


@pytest.mark.parametrize("start", ["_", "0.1", "0", "1"])
def test_a_coin_learns_its_bias_from_any_start(start):
    assert fit(layer_of(f"t({start})::heads.", ["heads", "\\+ heads"]), [0.7, 0.3]) == [0.7]


def test_a_disjunction_with_a_body_learns_and_stays_complete():
    layer = layer_of("0.5::rolled. t(_)::die(1); t(_)::die(2); t(_)::die(3) :- rolled.", "die(N)")
    assert fit(layer, [0.2, 0.3, 0.5]) == [0.5, 0.2, 0.3, 0.5]
    assert layer().exp().sum().item() == pytest.approx(0.5, abs=1e-12)


def test_a_disjunction_that_starts_incomplete_learns_how_often_it_picks_nothing():
    layer = layer_of("t(0.2)::a; t(0.2)::b. none :- \\+ a, \\+ b.", ["a", "b", "none"])
    assert fit(layer, [0.1, 0.6, 0.3]) == [0.1, 0.6]


def test_a_fixed_head_keeps_its_probability():
    assert fit(layer_of("t(_)::a; 0.4::b; t(_)::c.", ["a", "c"]), [0.75, 0.25]) == [0.45, 0.4, 0.15]


def test_instances_share_a_parameter_unless_it_has_keys():
    queries = ["up(a)", "\\+ up(a)", "up(b)", "\\+ up(b)"]
    assert fit(layer_of("t(_)::up(X).", queries), [0.9, 0.1, 0.3, 0.7]) == [0.6]
    keyed = layer_of("t(_, X)::up(X) :- coin(X). coin(a). coin(b).", queries)
    assert fit(keyed, [0.9, 0.1, 0.3, 0.7]) == [0.9, 0.3]
    assert str(keyed.trained_program().clauses[1]).endswith("::up(b) :- coin(b).")


def test_the_trained_program_keeps_comments_and_what_was_not_trained():
    text = "% A coin.\nt(0.25)::heads.  % bent\nt(_)::unused.\n"
    assert str(layer_of(text, "heads").trained_program()) == text.replace("t(0.25)", "0.25")


def test_a_state_with_only_the_parameters_that_the_query_reaches_loads():
    layer = layer_of("t(0.1)::unused. t(0.5)::heads.", "heads")
    layer.load_state_dict({"learned.logits": torch.tensor([0.8, 0.2]).log()})
    assert layer.solve(["heads", "unused"]).exp().tolist() == pytest.approx([0.8, 0.1])


@pytest.mark.parametrize("scale", [1, 30, 1000])
def test_the_printed_program_gives_the_answers_of_the_layer(scale):
    text = "t(_)::a; t(_)::b; t(_)::c; 1/7::d. t(_)::e. t(0.1)::f; t(0.2)::g. q :- a, \\+ e. q :- g. "
    layer = layer_of(text + "query(q). query(b). query(d).")
    with torch.no_grad():
        layer.learned.logits.normal_(std=scale, generator=torch.Generator().manual_seed(1))
    answers = query(parse_program(str(layer.trained_program())))
    assert list(answers.values()) == pytest.approx(layer().exp()[0].tolist(), abs=2e-6)
