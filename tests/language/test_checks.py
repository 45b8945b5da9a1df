import pytest

import neurorules as nr
from neurorules.language.checks import check
from neurorules.language.parser import parse_program

TABLE = """:- column(odor, [almond, foul]). :- column(age, numeric). :- column(smoker, boolean).
:- target(class, [edible, poisonous]).
"""


@pytest.mark.parametrize(
    ("text", "culprit", "message", "advice"),
    [
        ("0.5::rain. wet :- rian. query(wet).", "rian", "undefined predicate rian/0", "rain/0"),
        ("smokes(a). ill(X) :- smoke(X).", "smoke(", "undefined predicate smoke/1", "smokes/1"),
        ("edge(a, b). p :- edge(a). query(p).", "edge(a).", "undefined predicate edge/1", "edge/2"),
        ("0.5::rain. query(rainy).", "rainy", "undefined predicate", "rain/0"),
        ("a :- b, !. b.", "!", "undefined predicate", "no cut"),
        (TABLE + "class(edible) :- odour(foul).", "odour", "undefined predicate", "odor/1"),
        (TABLE + "class(edible) :- odor(fowl).", "fowl", "fowl is not a value of odor", "foul"),
        (TABLE + "class(edibel) :- smoker.", "edibel", "not a value of class", "edible"),
        (TABLE + "class(edible) :- smoker(yes).", "smoker(", "undefined predicate", "\\+ smoker"),
        (TABLE + "class(edible) :- age(old).", "old", "not a number", ""),
        (TABLE + "smoker :- age(1).", "smoker :-", "is a column", ""),
        (":- colum(a, boolean).", "colum", "unknown directive", "column"),
        ("length(a, 3).", "length", "built into ProbLog", ""),
        ("0.5::a. evidence(a, 1).", "1)", "true or false", ""),
        (TABLE + "class(edible) :- age(2.0).", "2.0", "matches no cell", "write 2"),
        ("a. 1.5::b.", "1.5", "out of range", "between 0 and 1"),
        ("a. 30::b.", "30", "out of range", "0.3"),
        ("a. -0.1::b.", "-0.1", "out of range", ""),
        ("a. t(2)::b.", "t(2)", "out of range", ""),
        ("a. 3/2::b.", "3/2", "out of range", ""),
        ("a. high::b.", "high", "not a number", ""),
        ("c. 0.6::a; 0.5::b.", "0.6", "add up to 1.1", ""),
        ("0.6::a; b.", "b.", "needs a probability", "0.5::b"),
        ("q(a). p(X) :- q(Y).", "X", "unsafe variable X", ""),
        ("q(a). p(X) :- \\+ q(X). query(p(Y)).", "X).", "unsafe variable X", "bind"),
        ("q(a). p :- \\+ q(X), q(X).", "X), q", "unsafe variable X", ""),
        ("q(a). p(X) :- (q(X) ; q(a)).", "X) :-", "unsafe variable X", ""),
        (TABLE + "class(edible) :- age(Age), Aeg > 3.", "Aeg", "unsafe variable Aeg", "Age"),
        ("p(Y) :- Y is Z + 1.", "Z", "unsafe variable Z", ""),
        ("a. P::b :- a.", "P", "unsafe variable P", ""),
    ],
)
def test_a_mistake_is_found_where_it_stands(text, culprit, message, advice):
    (found,) = check(parse_program(text))
    assert found.severity == "error"
    assert message in found.message
    assert advice in found.suggestion
    assert found.excerpt[found.column - 1 :].startswith(culprit)


@pytest.mark.parametrize(
    ("text", "culprit", "advice"),
    [
        ("colour(green). ok :- colour(gren).", "gren", "green"),
        ("q(a). p :- \\+ q(X).", "X", "write _"),
        ("y :- city(Paris).", "Paris", "did you mean 'Paris'?"),
        (TABLE + "class(edible) :- odor(Foul).", "Foul", "did you mean foul?"),
        (TABLE + "class(edible) :- \\+ odor(Foul).", "Foul", "did you mean foul?"),
        (TABLE + "class(edible) :- odor(O), member(O, [Almond]).", "Almond", "did you mean almond?"),
        (TABLE + "class(edible) :- odor(O), nice(O). nice(Almond).", "Almond", "did you mean almond?"),
        ("parent(ann, bob). parent(Tom, cy).", "Tom", "did you mean 'Tom'?"),
        ("0.5::a. evidence(a, True).", "True", "did you mean true?"),
        ("p(1). q(Person) :- p(Person), p(Persn).", "Persn", "did you mean Person?"),
        ("smoker :- fail. ill :- smoker. smoker(yes).", "smoker(yes)", "write `smoker.` where it is true"),
        ("e(a, b). e(c). p(X) :- e(X, _).", "e(c)", "did you mean e/2?"),
        ("friend(a, b). freind(b, c). p(X) :- friend(X, _).", "freind", "did you mean friend/2?"),
        ("0.5::a. evidense(a, true).", "evidense", "did you mean evidence/2?"),
        ("0.5::a. b. 0.5::a.", "0.5::a.", "remove one"),
        ("y :- Smoker.", "Smoker", "did you mean smoker?"),
        ("y :- age(A), A > '30'.", "A >", "a number has no quotes"),
        ("0.3:a.", "0.3", "write 0.3::a"),
        ("y :- age > 30.", "age", "write age(X), X > 30"),
        ("y :- odor \\= foul.", "odor", "write \\+ odor(foul)"),
        ("y :- age(A), A + 1 = 3.", "A + 1", "write `=:=`"),
        (TABLE + "class(edible) :- odor(foul), odor(almond).", "odor(almond)", "write `;`"),
        ("y :- age(A), A > 60, A < 18.", "A < 18", "write `;`"),
        ("y :- smoker, \\+ smoker.", "\\+", "write `;`"),
    ],
)
def test_a_likely_slip_that_still_runs_is_a_warning(text, culprit, advice):
    (found,) = check(parse_program(text))
    assert found.severity == "warning"
    assert advice in found.suggestion
    assert found.excerpt[found.column - 1 :].startswith(culprit)


@pytest.mark.parametrize(
    "line", ["p{0} :- colr({0}, a).", "{0}::p{0}.", "p{0} :- color(X, a), X > {0}, X < 0."]
)
def test_one_mistake_on_many_lines_is_told_once_with_a_count(line):
    text = "\n".join(["color(1, a).", *map(line.format, range(2, 202))])
    (found,) = check(parse_program(text))
    assert found.line == 2
    assert found.message.endswith("(200 times, on lines 2, 3, 4, 5, 6, ...)")


def test_a_slip_and_the_error_that_it_causes_are_one_finding():
    (found,) = nr.check(nr.parse(TABLE + "class(edible) :- age > 30."))
    assert (found.severity, found.message) == ("error", "age is not a number")
    assert found.suggestion == "for a column, write age(X), X > 30"


@pytest.mark.parametrize(
    "text",
    [
        TABLE + "class(edible) :- age(A), big(A), \\+ (age(B), B > 90), \\+ odor(_). big(X) :- X > 3.",
        "y :- x1, \\+ x2. x3 :- x4. safe :- \\+ unsafe.",
        "nn(n, [X], Y, [0, 1])::digit(X, Y). add(X, Y, Z) :- digit(X, A), digit(Y, B), Z is A + B.",
        ":- use_module(library(lists)). p(L) :- findall(X, member(X, [1]), L). query(p(L)).",
        "join([], L, L). join([H|T], L, [H|R]) :- join(T, L, R). query(join([a], [b], X)).",
        ":- unknown(fail). a :- b. query(a).",
        "nn(n, [X])::on(X). y(X, 0) :- \\+ on(X). y(X, 1) :- \\+ y(X, 0).",
        "0.3::stress(Person). y :- age(Age), A = Age, A >= 3, A =< 3, town(Town). x1(a). x2(a). z :- x1(_).",
        "0.1::a; 0.2::b; 0.7::c. P::coin(P). query(coin(0.5)).",
    ],
)
def test_a_sound_program_draws_nothing(text):
    assert check(parse_program(text)) == []


def test_no_program_that_problog_answers_has_an_error(problog_tests_folder):
    texts = {path.name: path.read_text() for path in problog_tests_folder.glob("*.pl")}
    answered = {name: text for name, text in texts.items() if "ERROR" not in text}
    assert answered
    found = [each for name, text in answered.items() for each in check(parse_program(text, name))]
    assert [str(each) for each in found if each.severity == "error"] == []
