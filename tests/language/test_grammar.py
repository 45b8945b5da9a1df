import json
import pickle

import lark
import pytest

from neurorules.language.grammar import load_parser
from neurorules.language.terms import _TermBuilder

TEXT = "0.5::a; t(_)::b(X) :- \\+ c([1, 2|X]), Y is -2 ** 3, 'd e'(\"f\", []). :- target(a/0)."


def parsed(path):
    return load_parser(_TermBuilder(), path).parse(TEXT)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "tables.json"
    return parsed(path), path.read_text()


def test_stored_tables_parse_alike_with_no_pickle_and_no_building(built, tmp_path, monkeypatch):
    (path := tmp_path / "tables.json").write_text(built[1])
    monkeypatch.delattr(pickle, "load")
    monkeypatch.delattr(lark.Lark, "__init__")
    assert parsed(path) == built[0]


@pytest.mark.parametrize("change", [lambda text: text[:1000], lambda text: text.replace("NECK", "NICK")])
def test_tables_that_are_cut_short_or_of_another_grammar_are_built_again(built, tmp_path, change):
    (path := tmp_path / "tables.json").write_text(change(built[1]))
    assert parsed(path) == built[0]
    assert json.loads(path.read_text())["origin"] == json.loads(built[1])["origin"]


def test_a_folder_that_cannot_be_written_is_no_error(built, tmp_path):
    assert parsed(tmp_path / "missing" / "tables.json") == built[0]
