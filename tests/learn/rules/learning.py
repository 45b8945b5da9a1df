"""Learning from a dict of columns or a data set, and judging the printed text."""

from dataclasses import replace

import numpy as np

from neurorules.formats.tables import as_table, encode, encode_labels, infer_vocabulary
from neurorules.language.parser import parse_program
from neurorules.learn.rules.learn import learn as learn_rules
from neurorules.learn.rules.settings import RuleSettings
from neurorules.learn.run import Run
from neurorules.learn.tables import Examples
from neurorules.operations.export import checked_export
from neurorules.tabular.compare import compare_programs
from neurorules.tabular.model import most_probable
from neurorules.tabular.rules import TableProgram


def labelled(columns, target="y"):
    table = as_table(columns)
    return encoded(table, infer_vocabulary(table, target))


def encoded(columns, vocabulary):
    table = as_table(columns)
    return Examples.unweighted(encode(table, vocabulary), encode_labels(table, vocabulary))


def learn(
    columns, target="y", *, weights=None, known=None, test=None, seed=0, n_jobs=None, device=None, **given
):
    settings = RuleSettings(**{"method": "search", **given}, known=known and parse_program(known))
    examples = labelled(columns, target)
    if test is not None:
        examples = replace(examples, test=encoded(test, examples.rows.vocabulary))
    if weights is not None:
        examples = replace(examples, weights=weights)
    return learn_rules(examples, settings, Run(seed=seed, jobs=n_jobs, device=device))


def printed(learned):
    return parse_program(str(learned.model))


def equivalent(learned, known):
    return compare_programs(printed(learned), parse_program(known)).equivalent


def probabilities(program, columns):
    return TableProgram(program).probabilities(encode(as_table(columns), program.vocabulary))


def predictions(program, columns):
    return np.array(program.vocabulary.target.values)[most_probable(probabilities(program, columns))]


def problog_agrees(learned, columns, rows=12):
    _, check = checked_export(printed(learned), as_table(columns).take(np.arange(rows)), "problog")
    return check.passed and check.checked == rows


def coins(rows, names, seed=0):
    random = np.random.default_rng(seed)
    return {name: random.random(rows) < 0.5 for name in names}


def flipped(truths, share, seed=1):
    return truths ^ (np.random.default_rng(seed).random(len(truths)) < share)
