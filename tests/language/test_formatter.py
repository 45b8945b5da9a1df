import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from neurorules.cli.fmt import format_text
from neurorules.language.parser import parse_program


def test_layout_is_normalised_and_comments_keep_their_place():
    kept = "/* block\n   comment */\nc:-\n  a, % inside\n  b.\n% end"
    text = "\n% title\n\n\n\n0.5::a. b:-a,not c.   % why\n" + kept
    assert format_text(text) == f"% title\n\n0.5::a.\nb :- a, \\+ c.  % why\n{kept}\n"


def test_a_long_rule_takes_a_line_for_each_goal_and_its_test():
    goals = [f"a_rather_long_column_{n}(X{n}), X{n} > {n}" for n in range(4)]
    assert format_text(f"y :- {','.join(goals)}.") == "y :-\n    " + ",\n    ".join(goals) + ".\n"


def test_a_percent_sign_in_quotes_is_no_comment():
    assert format_text("a('50%',\"/*\").") == "a('50%', \"/*\").\n"


gaps = st.lists(
    st.sampled_from([" ", "\n", "\n\n", "% #\n", "/* # */", "/* #\n\n*/", " % it's #\n"]), max_size=3
)


@pytest.mark.slow
@given(st.lists(gaps, min_size=9, max_size=9))
def test_formatting_keeps_every_comment_and_the_meaning_and_is_idempotent(between):
    tokens = ["0.5::a.", "b", ":-", "a", ",", "c('%').", ":- d.", "e."]
    text = "".join(f"{''.join(gap)} {token} " for gap, token in zip(between, [*tokens, ""], strict=True))
    numbers = iter(range(100))
    text = re.sub("#", lambda _: f"#{next(numbers)}", text)
    formatted = format_text(text)
    assert re.findall(r"#\d+", formatted) == re.findall(r"#\d+", text)
    assert sorted(re.findall(r"#\d+", str(parse_program(text)))) == sorted(re.findall(r"#\d+", text))
    assert parse_program(formatted) == parse_program(text)
    assert format_text(formatted) == formatted


def test_quotes_that_matter_to_problog_stay():
    assert format_text("p('a').\nq:-p(a,'it''s').") == "p('a').\nq :- p(a, 'it\\'s').\n"
