import random
from pathlib import Path

import pytest

import neurorules as nr
from neurorules.errors import DataError, NeurorulesWarning
from neurorules.learn.relations import negatives

pytestmark = pytest.mark.slow

FAMILY = Path(__file__).parents[3] / "examples/family/family.pl"
BOXES = [f"b{n}" for n in range(120)]


def task(folder, facts, examples, bias=None):
    (folder / "bk.pl").write_text("\n".join(facts))
    (folder / "exs.pl").write_text(
        "".join(f"{'pos' if truth else 'neg'}({atom}).\n" for atom, truth in examples)
    )
    if bias:
        (folder / "bias.pl").write_text(bias)
    return folder


def boxes(rng):
    """Each box holds two things, with a colour and a weight."""
    things = {
        box: [(f"{box}_{n}", rng.choice(["red", "green", "blue"]), rng.randrange(20)) for n in range(2)]
        for box in BOXES
    }
    facts = [
        f"holds({box}, {thing}). colour({thing}, {colour}). weight({thing}, {weight})."
        for box, own in things.items()
        for thing, colour, weight in own
    ]
    return things, facts


def is_proved(learned, text):
    return nr.compare(learned.model, nr.parse(text)).equivalent is True


def test_a_rule_with_a_constant_and_a_threshold_is_found_through_noise(tmp_path):
    rng = random.Random(0)
    things, facts = boxes(rng)
    truths = {box: any(c == "red" and w > 6 for _, c, w in own) for box, own in things.items()}
    examples = [(f"ok({box})", truth != (n % 20 == 0)) for n, (box, truth) in enumerate(truths.items())]
    learned = nr.learn_relations(task(tmp_path, facts, examples), max_body=4, recursion=False)
    assert is_proved(learned, "ok(B) :- holds(B, T), colour(T, red), weight(T, W), W > 6.")
    assert learned.summary.accuracy == pytest.approx(0.95)
    assert nr.check_export(learned.model, tmp_path).max_difference < 1e-9


def test_pure_noise_gives_no_rule(tmp_path):
    rng = random.Random(1)
    folder = task(tmp_path, boxes(rng)[1], [(f"ok({box})", rng.random() < 0.5) for box in BOXES])
    learned = nr.learn_relations(folder, max_body=3, recursion=False)
    assert learned.summary.rules == 0
    assert not any(nr.predict(learned.model, folder).predictions)


def test_known_rules_stay_and_the_rest_is_learned(tmp_path):
    facts = [f"{name}({box})." for step, name in ((2, "p"), (3, "q"), (5, "r")) for box in BOXES[::step]]
    examples = [(f"ok({box})", n % 5 == 0 or (n % 2 == 0 and n % 3 > 0)) for n, box in enumerate(BOXES)]
    learned = nr.learn_relations(task(tmp_path, facts, examples), known=nr.parse("0.8::ok(X) :- r(X)."))
    assert "0.8::ok(X) :- r(X)." in str(learned.model)
    assert (learned.summary.rules, learned.summary.literals) == (1, 2)
    assert is_proved(learned, "ok(X) :- r(X).\nok(X) :- p(X), \\+ q(X).")


def test_a_bias_limits_the_predicates_and_names_the_variables(tmp_path):
    facts = [f"{name}({box})." for name in ("a", "b") for box in BOXES[::2]]
    examples = [(f"ok({box})", n % 2 == 0) for n, box in enumerate(BOXES)]
    folder = task(tmp_path, facts, examples, "body_pred(b, 1). type(b, (crate,)). type(ok, (crate,)).")
    assert "0.984::ok(Crate) :- b(Crate).  % 60 of 60" in str(nr.learn_relations(folder).model)


def test_recursion_is_learned_under_a_closed_world():
    learned = nr.learn_relations(FAMILY, target="ancestor/2", max_body=2)
    assert is_proved(
        learned, "ancestor(X, Y) :- parent(X, Y).\nancestor(X, Y) :- ancestor(X, Z), parent(Z, Y)."
    )
    assert "closed world" in str(learned.summary)
    assert (learned.summary.positives, learned.summary.negatives) == (90, 810)


def test_a_large_closed_world_is_sampled_with_near_misses(monkeypatch):
    monkeypatch.setattr(negatives, "MOST_NEGATIVES", 400)
    learned = nr.learn_relations(FAMILY, target="grandparent", max_body=3, recursion=False)
    assert learned.summary.negatives < 400
    assert is_proved(learned, "grandparent(X, Z) :- parent(X, Y), parent(Y, Z).")


def test_a_closed_world_rule_says_what_it_is_about(tmp_path):
    (tmp_path / "customer.csv").write_text("customer_id\n" + "\n".join(BOXES))
    (tmp_path / "order.csv").write_text(
        "customer_id,item\n" + "\n".join(f"{box},i{box}" for box in BOXES[:80])
    )
    (tmp_path / "idle.csv").write_text("customer_id\n" + "\n".join(BOXES[80:]))
    model = nr.learn_relations(tmp_path, target="idle", recursion=False).model
    assert "idle(Customer) :- customer(Customer), \\+ order(Customer, _)." in str(model)
    assert ":- relation(order, [customer_id, item])." in str(model)
    (tmp_path / "idle.csv").unlink()
    assert list(nr.predict(model, tmp_path).example) == [f"idle({box})" for box in BOXES[80:]]


def test_background_rules_with_no_end_of_atoms_are_called_on_the_data(tmp_path):
    rng = random.Random(0)
    lists = [rng.sample(range(50), rng.randint(2, 7)) for _ in range(15)]
    examples = [
        (f"final({own}, {own[at]})", at == -1) for own in lists for at in (-1, rng.randrange(len(own) - 1))
    ]
    learned = nr.learn_relations(task(tmp_path, ["head([H|_], H).", "tail([_|T], T)."], examples), max_body=3)
    answers = nr.query(nr.parse(f"{learned.model}\nquery(final([70, 80, 70, 60, 90], X))."))
    assert dict(answers) == {"final([70, 80, 70, 60, 90],90)": 1.0}


def test_uncertain_facts_are_weighed_and_not_rounded(tmp_path):
    """Every `faint` fact is below one half, so rounding would lose them all."""
    facts = [f"0.4::faint({box}, {n})." for box in BOXES[::2] for n in range(6)]
    facts += [f"0.01::faint({box}, 0)." for box in BOXES[1::2]]
    examples = [(f"ok({box})", n % 2 == 0) for n, box in enumerate(BOXES)]
    learned = nr.learn_relations(task(tmp_path, facts, examples), max_body=2, recursion=False)
    assert is_proved(learned, "ok(X) :- faint(X, _).")
    assert learned.summary.accuracy == 1
    assert nr.check_export(learned.model, tmp_path).max_difference < 1e-9


def test_the_time_limit_gives_the_best_so_far():
    summary = nr.learn_relations(FAMILY, target="uncle", time_limit=0.01).summary
    assert summary.timed_out
    assert "time limit of 0.01 s" in str(summary)


def test_what_cannot_be_learned_from_is_said(tmp_path):
    with pytest.raises(DataError, match="no positive example of ok/1"):
        nr.learn_relations(task(tmp_path, ["p(a)."], [("ok(a)", False)]))
    folder = task(
        tmp_path, ["p(a)."], [("ok(a)", True), ("ok(b)", False)], "body_pred(p, 1). body_pred(gone, 2)."
    )
    with pytest.warns(NeurorulesWarning, match="will not use gone/2, of which no fact holds"):
        nr.learn_relations(folder)


def test_poppers_trains_are_learned_exactly(data_folder):
    learned = nr.learn_relations(data_folder / "relations/trains1")
    assert (learned.summary.accuracy, learned.summary.rules) == (1, 1)


def test_small_exact_rules_are_found_among_numbers_that_fit_by_chance(data_folder, tmp_path):
    source = data_folder / "relations/zendo2"
    known = nr.parse("""
        zendo(A) :- piece(A, B), blue(B), contact(B, C), red(C).
        zendo(A) :- piece(A, B), green(B), size(B, C), large(C), upright(B).
        zendo(A) :- piece(A, B), coord1(B, C), piece(A, D), coord1(D, C), lhs(B), strange(D).
    """)
    atoms = [line[4:-2] for line in (source / "exs.pl").read_text().split()]
    examples = list(zip(atoms, nr.predict(known, source).predictions, strict=True))
    facts, bias = ((source / name).read_text() for name in ("bk.pl", "bias.pl"))
    folder = task(tmp_path, [facts], [each for n, each in enumerate(examples) if n % 4 < 3], bias)
    learned = nr.learn_relations(folder, time_limit=600)
    assert (learned.summary.rules, learned.summary.accuracy) == (3, 1)


def test_one_example_is_enough_to_keep_two_variables_apart(tmp_path):
    facts = [f"parent(p{n // 2}, c{n})." for n in range(120)]
    pairs = [(n, n ^ 1) for n in range(120)] + [(n, (n + 7) % 120) for n in range(120)]
    examples = [(f"sibling(c{a}, c{b})", (a == b ^ 1) != (a % 20 == 3)) for a, b in pairs]
    folder = task(tmp_path, facts, [*examples, ("sibling(c0, c0)", False)])
    learned = nr.learn_relations(folder, max_body=3, recursion=False)
    assert is_proved(learned, "sibling(X, Y) :- parent(P, X), parent(P, Y), X \\= Y.")


def test_a_rule_that_is_cut_short_is_pointed_out(tmp_path):
    things, facts = boxes(random.Random(0))
    truths = {box: any(c == "red" and w > 3 for _, c, w in own) for box, own in things.items()}
    folder = task(tmp_path, facts, [(f"ok({box})", truth) for box, truth in truths.items()])
    assert "A higher --max-body" in str(nr.learn_relations(folder, max_body=2, recursion=False).summary)
