"""Starting DeepProbLog takes seconds, so each run here checks many things."""

import importlib.util
from pathlib import Path
from unittest.mock import patch

import pytest
import torch

from neurorules.errors import EngineError, NeurorulesWarning, SettingError, UnsupportedError
from neurorules.formats.problog import checking
from neurorules.formats.problog.checking import check_deepproblog
from neurorules.formats.problog.deepproblog import to_deepproblog
from neurorules.formats.problog.engines import deepproblog_probabilities, run_problog_cases
from neurorules.language.parser import parse_program
from neurorules.language.syntax import Struct
from neurorules.nn.program_layer import ProgramLayer
from tests.formats.problog import programs

AWKWARD = r"""
0.5::coin(a). 0.4::coin(b). size(a, 1). size(a, 2). size(b, 1).
t(_)::die(1); t(_)::die(2); 0.5::die(3) :- coin(C), size(C, _), \+ size(C, 3).
t(0.3, C)::lucky(C) :- coin(C).
nn(pick, [X], Y, [low, 'Very high'])::level(X, Y) :- coin(X).
nn('on or off', [X, 2])::on(X).
0.5 * 0.2::rare. (1 - 0.7)::left; 1 / 4::right.
add(X, Y, Z) :- die(X), die(Y), Z is max(X, Y).
max(X, X) :- die(X), X > max(0, 1).
linked(a, b) :- on(a). linked(b, a) :- rare. linked(X, Z) :- linked(X, Y), linked(Y, Z).
wet :- left. wet :- right. 0.5::\+ wet :- rare.
nn(embed, [X], Code)::code(X, Code).
coded :- code(a, Code), on(Code), code(Code, Again), on(Again).
query(coded).
some :- member(X, [a, b]), lucky(X).
query(die(_)). query(level(a, _)). query(add(1, _, _)). query(max(_, _)).
query(linked(a, a)). query(wet). query(\+ wet). query(some). query(size(c, _)).
"""
SUMS = ["addition(a, b, S)", "multi_addition([a, b], [c], 63)"]
DIGITS = dict(zip("abc", torch.arange(30.0).double().sin().reshape(3, 1, 10).softmax(-1), strict=True))


def shipped(name):
    """One of the programs that come with DeepProbLog, as it stands."""
    (folder,) = importlib.util.find_spec("deepproblog").submodule_search_locations
    return Path(folder, "examples", name).read_text()


@pytest.fixture(scope="module")
def one_run():
    """The check of all the programs side by side, its warnings, and DeepProbLog's own answers."""
    text = AWKWARD + shipped("MNIST/models/addition.pl") + "".join(f" query({sum})." for sum in SUMS)
    outputs = {("mnist_net", (Struct(name),)): tensor[0].tolist() for name, tensor in DIGITS.items()}
    theirs = {}

    def recorded(*args, **settings):
        theirs.update(deepproblog_probabilities(*args, **settings))
        return theirs

    with (
        patch.object(checking, "deepproblog_probabilities", recorded),
        pytest.warns(NeurorulesWarning) as caught,
    ):
        return check_deepproblog(parse_program(text), outputs=outputs), caught, theirs


@pytest.mark.slow
def test_deepproblog_runs_the_export_of_awkward_clauses_to_our_answers(one_run):
    check, caught, _ = one_run
    assert check.passed, str(check)
    assert check.checked == 15 + 19 + 1
    assert "ignores the keys" in str(caught[0].message)
    assert "add/3, so here it is called add_1" in str(caught[1].message)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", programs.SEEDS)
def test_random_programs_that_draw_no_warning_get_our_answers(seed):
    passed_on = "total(T) :- on, call(add, 1, 2, T). query(total(_))."
    check = check_deepproblog(parse_program(programs.silent_program(seed) + passed_on))
    assert check.passed, str(check)
    assert check.checked > 20


def test_a_name_is_renamed_where_it_is_called_and_not_where_it_is_data():
    text = "add(1, 2, 3). word(add). a(X) :- call(add, 1, 2, X). b(L) :- F = add(1), maplist(F, [2], L)."
    with pytest.warns(NeurorulesWarning, match="here it is called add_1"):
        exported = to_deepproblog(parse_program(text))
    assert (exported.count("add_1"), "word(add)" in exported) == (4, True)


def test_problogs_differences_are_deepproblogs_too_and_its_max_is_not_the_librarys():
    with pytest.warns(NeurorulesWarning, match="10 comes before 9"):
        to_deepproblog(parse_program("q :- 10 @< 9."))
    with pytest.raises(UnsupportedError, match="its own max/2"):
        to_deepproblog(parse_program(":- use_module(library(aggregate)). v(1). m(max<X>) :- v(X)."))


@pytest.mark.slow
def test_its_own_addition_program_gives_the_same_answers_in_the_layer(one_run):
    program = parse_program(shipped("MNIST/models/addition.pl"))
    layer = ProgramLayer(program, SUMS, networks={"mnist_net": torch.nn.Identity()})
    theirs = {atom: value for atom, value in one_run[2].items() if atom.name.endswith("addition")}
    assert dict(zip(layer.answers, layer(**DIGITS)[0].exp().tolist(), strict=True)) == pytest.approx(theirs)


@pytest.mark.slow
def test_rules_over_a_table_run_on_each_rows_facts():
    text = to_deepproblog(
        parse_program(
            ":- column(age, numeric). :- column(smoker, boolean). :- target(ill, boolean).\n"
            "0.8::ill :- age(A), A > 60. 0.5::ill :- smoker."
        )
    )
    rows = [["age(70)", "smoker"], ["age(20)"], ["smoker"], ["age(20)"]]
    assert run_problog_cases(text, ["ill"], rows, engine="DeepProbLog")[:, 0] == pytest.approx(
        [0.9, 0, 0.5, 0]
    )


@pytest.mark.slow
def test_a_program_cannot_make_deepproblog_run_python(tmp_path):
    module, trace = tmp_path / "module.py", tmp_path / "trace"
    module.write_text(f"open({str(trace)!r}, 'w')")
    with pytest.raises(EngineError, match="may not read files or run Python"):
        deepproblog_probabilities(f":- use_module('{module}'). a.", [Struct("a")])
    assert not trace.exists()


def test_a_plain_program_is_exported_as_it_stands():
    text = (
        "% Digits.\nnn(net, [X], Y, [0, 1])::bit(X, Y).\nt(0.25)::noisy.\nodd(X) :- bit(X, 1), \\+ noisy.\n"
    )
    assert to_deepproblog(parse_program(text)) == text


def test_a_learnable_disjunction_with_a_body_gets_a_choice_of_its_own():
    assert to_deepproblog(parse_program("choice_1(a).\nt(_)::p(X); t(_)::q :- choice_1(X).")) == (
        "choice_1(a).\n"
        "t(0.5)::choice_2(1, X); t(0.5)::choice_2(2, X).\n"
        "p(X) :- choice_1(X), choice_2(1, X).\n"
        "q :- choice_1(X), choice_2(2, X).\n"
    )


def test_evidence_is_refused_because_deepproblog_would_ignore_it():
    with pytest.raises(UnsupportedError, match=r":2:1: error: DeepProbLog ignores evidence"):
        to_deepproblog(parse_program("0.5::a.\nevidence(a)."))


def test_a_check_needs_a_query():
    with pytest.raises(SettingError, match="no query to check"):
        check_deepproblog(parse_program("0.5::a."))


def test_a_missing_deepproblog_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(EngineError, match=r"pip install .+\[deepproblog\]"):
        deepproblog_probabilities("a.", [Struct("a")])
