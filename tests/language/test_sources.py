import random
import re
from pathlib import Path

import pytest
from lark import Lark

from neurorules.errors import ProgramError
from neurorules.language import parser, terms
from neurorules.language.parser import join_programs, parse_program
from neurorules.language.syntax import walk
from neurorules.logic.query import query

GRAMMAR = Path(__file__).parents[2] / "grammar" / "neurorules.lark"
WEIGHTS = ["", "", "0.5::", "1e-3 :: ", "1::", ".5::", "P::"]
NAMES = ["e", "e", "not", "is", "café", "query"]
ARGUMENTS = [
    "a",
    "e1",
    "not",
    "-1",
    "007",
    "2.50",
    "1e3",
    "'A, (b): %'",
    "''",
    "'it''s'",
    "'a\\n'",
    "X",
    "_",
    "Été",
    "1e-3",
    '"s, \'"',
    "f(a, X)",
    "9" * 30,
]
GAPS = ["\n", "\n", "\n", " ", "\n\n", "\n  ", "% beside\n", " /* beside */\n% above\n", "\nq :-\n"]


def random_facts(rng):
    def fact():
        arguments = rng.choice([",", ", ", " , "]).join(rng.choices(ARGUMENTS, k=rng.randint(1, 2)))
        atom = rng.choice(NAMES) + f"({arguments})" * (rng.random() < 0.8)
        return f"{rng.choice(WEIGHTS)}{atom}.{rng.choice(GAPS)}"

    return "".join(fact() for _ in range(5))


def reading(text):
    try:
        program = parse_program(text)
    except ProgramError as error:
        return str(error)
    return program, str(program), [node.position for each in program.statements for node in walk(each)]


@pytest.mark.slow
def test_the_shortcut_tokens_change_no_tree_comment_place_or_message(monkeypatch):
    texts = [random_facts(random.Random(seed)) for seed in range(300)]
    found = list(map(reading, texts))
    without = re.sub(r".*-> (plain_facts|flat_term)\n", "", GRAMMAR.read_text("utf-8"))
    plain = Lark(without, start="program", parser="lalr", transformer=terms._TermBuilder())
    monkeypatch.setattr(parser, "term_parser", lambda: plain)
    assert found == list(map(reading, texts))
    assert sum(not isinstance(each, str) for each in found) > 100


def test_flat_terms_and_runs_of_facts_are_one_token_each():
    text = "0.5::e(a, -1.5).\nf('A b',\"c\").\n1e-3::g.\nh(X) :- e(X, _)."
    tokens = terms.term_parser().parse_interactive(text).exhaust_lexer()
    assert [token.type for token in tokens] == ["PLAIN_FACTS", "FLAT_TERM", "NECK", "FLAT_TERM", "END"]


def test_joined_programs_answer_together_and_keep_their_files_in_messages():
    texts = {"facts.pl": "0.5::a.\n0.5::b. % no line end", "rules.pl": "c :- a, b.\n\nd :- typo.\n"}
    programs = [parse_program(text, name) for name, text in texts.items()]
    assert dict(query(join_programs([*programs, parse_program("query(c).")]))) == {"c": pytest.approx(0.25)}
    with pytest.raises(ProgramError, match=r"rules\.pl:3:6: error: typo/0 has no clause\n    d :- typo\."):
        query(join_programs([parse_program("query(d).", "ask.pl"), join_programs(programs)]))
