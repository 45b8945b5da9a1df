"""The templates, their filters, and what a notebook shows. Everything is escaped unless it is `Markup`."""

from __future__ import annotations

import re
from contextlib import suppress
from functools import cache
from importlib import resources
from typing import Any

import jinja2
from markupsafe import Markup

from neurorules.errors import ProgramError
from neurorules.logic.compare.result import Difference
from neurorules.logic.verdict import Comparison, Counterexample
from neurorules.models.loading import as_model
from neurorules.models.sentences import definitions
from neurorules.report.chart import chart
from neurorules.tabular.difference import DifferingRow
from neurorules.tabular.rows import shown
from neurorules.words import counted, percent

# Quoted text comes first, so that the `%` in '5% off' starts no comment.
_TOKENS = re.compile(
    r"""(?P<quoted>'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")"""
    r"|(?P<comment>%.*|/\*[\s\S]*?\*/)|(?P<operator>:-|::|\\\+)"
)
_MOST_IN_WORDS = 200
_LONE_SURROGATES = re.compile("[\ud800-\udfff]")


def render(template: str, **values: Any) -> str:
    # A file name that is not UTF-8 arrives with surrogates, which cannot be written.
    return _LONE_SURROGATES.sub("\ufffd", _environment().get_template(template).render(values))


def notebook_html(thing: Any) -> str:
    """A comparison, a drawing, rules over a table in words, or else the text. It runs no script."""
    values: dict[str, Any] = {"comparison": thing}
    if not isinstance(thing, Comparison):
        model = as_model(thing)
        values = {"comparison": None, "drawing": model.drawing(), "lines": (), "text": str(model.program)}
        with suppress(ProgramError):
            vocabulary = model.program.vocabulary
            if vocabulary and not values["drawing"] and len(model.program.clauses) <= _MOST_IN_WORDS:
                values["lines"] = definitions(model.program, vocabulary)
    return render("notebook.html", style=asset("models.css"), **values)


def verdict_word(comparison: Comparison) -> str:
    return {True: "Equivalent", False: "Not equivalent", None: "Undecided"}[comparison.equivalent]


def asset(name: str) -> Markup:
    return Markup((resources.files("neurorules.report") / "templates" / name).read_text("utf-8"))


def share(part: float | None) -> str:
    return "\N{EN DASH}" if part is None else percent(part)


def highlighted(text: str) -> Markup:
    parts, end = [], 0
    for token in _TOKENS.finditer(text):
        marked = Markup('<span class="{}">{}</span>').format(token.lastgroup, token.group())
        parts += [text[end : token.start()], marked]
        end = token.end()
    return Markup().join([*parts, text[end:]])


def _decisive(example: Counterexample) -> list[tuple[str, str]]:
    """The part of a counterexample's input that matters."""
    cells = dict(example.input)
    if isinstance(example, DifferingRow):
        cells = {name: cells[name] for name in example.decisive}
    elif isinstance(example, Difference):
        cells = {atom: str(value).lower() for atom, value in sorted(cells.items(), key=lambda c: not c[1])}
    return [(shown(name), shown(value)) for name, value in cells.items()]


def _answer(answer: object) -> str:
    if isinstance(answer, dict):
        return ", ".join(f"P({atom}) = {chance:.10g}" for atom, chance in answer.items())
    return (
        "nothing" if answer is None else f"{answer:.12g}" if isinstance(answer, float) else shown(str(answer))
    )


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("neurorules.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        answer=_answer,
        chart=chart,
        counted=counted,
        decisive=_decisive,
        highlighted=highlighted,
        number="{:,}".format,
        share=share,
        shown=shown,
        verdict_word=verdict_word,
    )
    return environment
