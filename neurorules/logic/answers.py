"""What `query` returns, and atoms as ProbLog prints them."""

from __future__ import annotations

import math
import re
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from neurorules.errors import LimitError, ProgramError
from neurorules.language.parser import parse_term
from neurorules.language.syntax import Struct, variables
from neurorules.words import counted

if TYPE_CHECKING:
    from neurorules.logic.most_probable import Explanation

_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"| (?:mod|rem|div|rdiv|xor|is|as) |\w+|\S""")
_DIGITS = 10


def spelt(atom: Struct) -> str:
    """An atom as ProbLog prints it in its results: `path(a,b)`, `f([1, 2])`, `g(X3,X4)`."""
    names = dict.fromkeys(variable.name for variable in variables(atom))
    renamed = {name: f"X{number}" for number, name in enumerate(names, len(names) + 1)}
    try:
        text = str(atom)
    except RecursionError:
        raise LimitError(f"an atom of {atom.signature} is nested too deeply to print") from None
    pieces: list[str] = []
    commas = [", "]
    for match in _TOKEN.finditer(text):
        token = match.group()
        if token in "([":
            follows_name = token == "(" and text[match.start() - 1 : match.start()] not in ("", *" ([|")
            commas.append("," if follows_name else ", ")
        elif token in ")]":
            commas.pop()
        pieces.append({",": commas[-1], ";": "; ", "|": " | "}.get(token) or renamed.get(token, token))
    return "".join(pieces)


def from_log(log_probability: float) -> float:
    """The last digit is the logarithm's noise: without it, 0.3 comes back as 0.3."""
    return float(f"{math.exp(log_probability):.15g}")


def decimal(log_probability: float) -> str:
    """A probability from its logarithm, even one too small for a float."""
    if log_probability == -math.inf or log_probability > math.log(sys.float_info.min):
        return f"{math.exp(log_probability):.{_DIGITS}g}"
    exponent, fraction = divmod(round(log_probability / math.log(10), _DIGITS - 1), 1)
    return f"{10**fraction:.{_DIGITS - 2}g}e{int(exponent)}"


@dataclass(frozen=True, eq=False, repr=False)
class Answers(Mapping[str, float]):
    """Each answer's probability given the evidence, under its atom as ProbLog prints it.

    Any spelling finds an atom: `answers["path(a, b)"]` is `answers["path(a,b)"]`. A probability below
    1e-308 is 0.0 as a float, and still exact in `log_probabilities`. `log_evidence` is the log probability
    of the evidence, where the engine tells it. An impossible answer has no explanation.

    Estimates come from a number of `samples`, and each has its 95% interval in `intervals`.
    """

    probabilities: dict[str, float]
    log_probabilities: dict[str, float]
    log_evidence: float | None = None
    explanations: dict[str, Explanation] = field(default_factory=dict)
    intervals: dict[str, tuple[float, float]] = field(default_factory=dict)
    samples: int | None = None

    def __getitem__(self, atom: str) -> float:
        return self.probabilities[atom if atom in self.probabilities else _respelt(atom)]

    def __iter__(self) -> Iterator[str]:
        return iter(self.probabilities)

    def __len__(self) -> int:
        return len(self.probabilities)

    def as_dict(self) -> dict[str, Any]:
        content: dict[str, Any] = {
            "probabilities": self.probabilities,
            "log_probabilities": self.log_probabilities,
            "log_evidence": self.log_evidence,
        }
        if self.explanations:
            content["explanations"] = {atom: found.as_dict() for atom, found in self.explanations.items()}
        if self.samples is not None:
            content["intervals"] = {atom: list(interval) for atom, interval in self.intervals.items()}
            content["samples"] = self.samples
        return content

    def __str__(self) -> str:
        width = min(max(map(len, self), default=0), 60) + 1
        lines = []
        for atom, log_probability in self.log_probabilities.items():
            value = decimal(log_probability) if self.samples is None else self._estimate(atom)
            lines.append(f"{atom + ':':<{width}} {value}")
            if atom in self.explanations:
                lines += [f"  {line}" for line in str(self.explanations[atom]).splitlines()]
        if self.samples is not None:
            lines.append(f"Estimated from {counted(self.samples, 'sample')}, with 95% intervals.")
        return "\n".join(lines)

    def _estimate(self, atom: str) -> str:
        """With the digits that the interval's width supports. Its ends are rounded outwards."""
        low, high = self.intervals[atom]
        if high - low in (0, 1):
            return f"{low:g}" if low == high else "unknown"
        digits = 1 - math.floor(math.log10(high - low))
        low, high = math.floor(low * 10**digits) / 10**digits, math.ceil(high * 10**digits) / 10**digits
        return f"{self.probabilities[atom]:.{digits}f}  ({low:.{digits}f} to {high:.{digits}f})"

    def __repr__(self) -> str:
        return f"Answers({self.probabilities})"

    def _repr_html_(self) -> str:
        import html

        return f"<pre>{html.escape(str(self))}</pre>"


def _respelt(text: str) -> str:
    try:
        term = parse_term(text) if isinstance(text, str) else text
    except ProgramError:
        return text
    return spelt(term) if isinstance(term, Struct) else text
