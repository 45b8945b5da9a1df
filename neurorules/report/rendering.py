"""The templates, and the few filters that they use. Everything is escaped unless it is `Markup`."""

from __future__ import annotations

import re
from functools import cache
from importlib import resources
from typing import Any

import jinja2
from markupsafe import Markup

from neurorules.report.verdicts import verdict, verdict_word
from neurorules.tabular.wording import shown
from neurorules.words import counted, percent

# Quoted text comes first, so that the `%` in '5% off' starts no comment.
_TOKENS = re.compile(
    r"""(?P<quoted>'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")"""
    r"|(?P<comment>%.*|/\*[\s\S]*?\*/)|(?P<operator>:-|::|\\\+)"
)
_LONE_SURROGATES = re.compile("[\ud800-\udfff]")


def render(template: str, **values: Any) -> str:
    # A file name that is not UTF-8 arrives with surrogates, which cannot be written.
    return _LONE_SURROGATES.sub("\ufffd", _environment().get_template(template).render(values))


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
        counted=counted,
        highlighted=highlighted,
        number="{:,}".format,
        share=share,
        shown=shown,
        verdict=verdict,
        verdict_word=verdict_word,
    )
    return environment


def notebook_html(thing: Any) -> str:
    from neurorules.report import notebook

    if hasattr(thing, "counterexamples"):
        return notebook.comparison_html(thing)
    return (notebook.graph_html if hasattr(thing, "edges") else notebook.program_html)(thing)
