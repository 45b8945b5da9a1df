import itertools

import numpy as np
import pytest
import torch

from neurorules.language.parser import parse_program
from neurorules.learn.rules.search import Literal, Rule
from neurorules.learn.symbols.cells import count_cells, find_collapse
from neurorules.learn.symbols.induction import Wording, induce
from neurorules.learn.symbols.rules import reason, supported
from neurorules.learn.symbols.training import TaskHead, task_loss
from neurorules.logic.align import align


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def draws(count, symbols, slots=2):
    return np.random.default_rng(0).integers(symbols, size=(count, slots))


def misread(shown, share, symbols):
    random = np.random.default_rng(1)
    return np.where(random.random(shown.shape) < share, random.integers(symbols, size=shown.shape), shown)


def test_dcr_learns_one_right_rule_for_each_cell_of_a_random_table():
    table = np.random.default_rng(2).integers(7, size=(6, 6))
    shown = draws(2000, 6)

    rules = reason(count_cells(misread(shown, 0.05, 6), table[shown[:, 0], shown[:, 1]], 7), 6)

    found = {(*(each.concept % 6 for each in rule.literals if each.positive), rule.label) for rule in rules}
    assert found == {(a, b, table[a, b]) for a, b in itertools.product(range(6), repeat=2)}


def test_the_papers_spurious_rule_is_removed_by_its_support():
    shown = np.array([[3, 6]] * 100)
    cells = count_cells(shown, np.array([9] * 99 + [8]), 10)
    body = (Literal(3), Literal(16))

    assert supported([Rule(8, body), Rule(9, body)], cells, 10) == supported([Rule(9, body)], cells, 10) != []
    assert supported([Rule(8, body)], cells, 10) == []


def test_a_cell_that_holds_only_misreadings_gets_no_rule():
    shown = np.sort(draws(6000, 4), axis=1)
    cells = count_cells(misread(shown, 0.004, 4), shown.sum(axis=1), 7)

    found = induce(cells, Wording("label", "symbol", range(7), 4), lift=False)

    assert len(cells.symbols) > 10
    assert len(found.table.clauses) - 1 == 10
    assert found.spurious == len(cells.symbols) - 10


@pytest.mark.slow
def test_a_law_overrules_a_rule_that_rests_on_one_example():
    shown = np.array([cell for cell in draws(2000, 6).tolist() if cell != [1, 2]] + [[1, 2]])
    labels = np.append(shown[:-1].sum(axis=1), 9)
    cells = count_cells(shown[-400:], labels[-400:], 11)

    found = induce(cells, Wording("label", "symbol", range(11), 6), lift=True)

    assert found.lift.contradicted == (((1, 2), 3, 9),)
    assert found.spurious == 1
    assert found.program == found.lift.program


@pytest.mark.slow
def test_a_law_does_not_overrule_cells_that_are_split_between_merged_symbols():
    shown = draws(4000, 6)
    cells = count_cells(np.where(shown == 5, 2, shown), shown.sum(axis=1) % 6, 6)

    found = induce(cells, Wording("label", "symbol", range(6), 5), lift=True)

    assert found.lift.program is None
    assert found.program == found.table
    assert f"The law contradicts {len(found.lift.contradicted)} cells: " in str(found.lift)
    assert "proved" not in str(found.lift)


@pytest.mark.slow
def test_many_slots_give_short_rules_that_cover_cells_never_seen():
    shown = draws(400, 3, slots=7)
    labels = ((shown[:, 0] == 1) & (shown[:, 3] == 2) | (shown[:, 5] == 0)).astype(int)
    known = """nn(n, [X], S, [0, 1, 2])::d(X, S).
        known(A, _, _, D, _, F, _) :- d(A, 1), d(D, 2) ; d(F, 0).
        answer(A, B, C, D, E, F, G, 1) :- known(A, B, C, D, E, F, G).
        answer(A, B, C, D, E, F, G, 0) :- \\+ known(A, B, C, D, E, F, G)."""

    found = induce(count_cells(shown, labels, 2), Wording("label", "symbol", [0, 1], 3), lift=False)

    assert len(found.program.clauses) - 1 == 3
    assert align(found.program, parse_program(known)).equivalent


def test_healthy_symbols_are_no_collapse_even_where_few_rules_tell_two_apart():
    shown = draws(5000, 10)

    assert not find_collapse(count_cells(misread(shown, 0.02, 10), shown.max(axis=1), 10), 10)


def test_merged_and_unused_symbols_are_named():
    shown = draws(5000, 10)

    collapse = find_collapse(count_cells(np.where(shown == 9, 4, shown), shown.sum(axis=1), 19), 10)

    assert (collapse.merged, collapse.unused, collapse.twins) == ((4,), (9,), ())


def test_one_symbol_under_two_names_is_named():
    shown = draws(5000, 5)
    read = np.where((shown == 2) & (np.arange(5000)[:, None] % 2 == 0), 5, shown)

    assert find_collapse(count_cells(read, shown.sum(axis=1), 9), 6).twins == ((2, 5),)


def test_the_heads_alternatives_are_what_it_says_with_one_slot_changed():
    head = TaskHead(slots=3, symbols=4, classes=5)
    cell, label = torch.tensor([1, 3, 0]), torch.tensor([2])

    alternatives = head.alternatives(torch.eye(4)[cell][None], label)[0]

    for slot, symbol in itertools.product(range(3), range(4)):
        changed = cell.index_fill(0, torch.tensor(slot), symbol)
        expected = head(torch.eye(4)[changed][None]).log_softmax(dim=-1)[0, 2]
        assert torch.isclose(alternatives[slot, symbol], expected, atol=1e-5)


def test_the_loss_sharpens_a_doubtful_encoder_even_where_any_symbol_can_be_made_up_for():
    class Modulo:
        def alternatives(self, choices, labels):
            others = choices.argmax(dim=-1).flip(1)
            fits = (others[..., None] + torch.arange(10)) % 10 == labels[:, None, None]
            return torch.where(fits, 0.0, -20.0)

    shown = torch.from_numpy(draws(4000, 10))
    sureness = torch.tensor(4.0, requires_grad=True)

    task_loss(Modulo(), sureness * torch.eye(10)[shown], shown.sum(dim=1) % 10).backward()

    assert sureness.grad < -0.08
