"""Runs the programs that state their own answers: ours in tests/programs, and ProbLog's test suite.

An answer is a line `% atom probability` under `% Expected outcome:`, or `% outcome: probability` beside a
query. `% ERROR Kind` expects a refusal; in our own files the rest of that line is part of the message.
"""

import re
from pathlib import Path

import pytest

from neurorules import errors
from neurorules.formats.problog.engines import run_problog
from neurorules.language.parser import parse_program
from neurorules.logic.query import query

PROGRAMS = sorted((Path(__file__).parents[1] / "programs").glob("*.pl"))
PROBLOG_REFUSALS = {
    "UnknownClause": "ProgramError has no clause",
    "NegativeCycle": "InferenceError negative cycle",
}


def expected_outcome(text):
    """A dictionary of answers, or the text after ERROR."""
    answers = dict(re.findall(r"^query\((.*)\)\.\s*% outcome: (\S+)", text, re.MULTILINE))
    for block in re.findall(r"^% ?Expected outcome:.*\n((?:%.*\n)+)", text, re.MULTILINE):
        if refusal := re.match(r"% ERROR (.*\S)", block):
            return PROBLOG_REFUSALS.get(refusal[1], refusal[1])
        answers.update(re.findall(r"^%\s*(\S.*?)\s+([\d.]+(?:e-\d+)?)\s*$", block, re.MULTILINE))
    return {atom: float(probability) for atom, probability in answers.items()}


def check(path, tolerance):
    text = path.read_text(encoding="utf-8")
    program, expected = parse_program(text, path.name), expected_outcome(text)
    assert expected, path.name
    if isinstance(expected, str):
        kind, message = expected.split(" ", 1)
        with pytest.raises(getattr(errors, kind), match=re.escape(message)):
            query(program)
    else:
        assert dict(query(program)) == pytest.approx(expected, abs=tolerance), path.name


@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.stem)
def test_a_program_gives_the_answers_it_states(path):
    check(path, 1e-9)


@pytest.mark.parametrize(
    "path", [path for path in PROGRAMS if "% ProbLog agrees." in path.read_text()], ids=lambda path: path.stem
)
def test_real_problog_gives_the_stated_answers_too(path):
    text = path.read_text(encoding="utf-8")
    assert run_problog(text) == pytest.approx(expected_outcome(text), abs=1e-9)


def test_every_answer_and_refusal_of_problogs_own_suite(problog_tests_folder):
    paths = sorted(problog_tests_folder.glob("*.pl"))
    assert paths
    for path in paths:
        check(path, 1e-8)  # some of its answers are given to 8 decimals
