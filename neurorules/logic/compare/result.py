"""The outcome of comparing two programs."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from neurorules.logic.verdict import Comparison, Counterexample
from neurorules.words import listed

Kind: TypeAlias = Literal["logic", "probability"]

_ATOMS_SHOWN = 4


@dataclass(frozen=True)
class Difference(Counterexample):
    """`first` and `second` give the probability of each atom that differs, given the input.

    The input is empty where the programs differ in the probability of an input itself.
    """

    kind: Kind

    def as_dict(self) -> dict[str, Any]:
        return {**super().as_dict(), "kind": self.kind}

    def lines(self) -> Iterator[str]:
        true = [atom for atom, value in self.input.items() if value]
        if self.input:
            rest = " and no other input" if len(true) < len(self.input) else ""
            yield f"with {', '.join(true)}{rest}:" if true else "with every input false:"
        indent = "  " if self.input else ""
        atoms = list(self.first)
        for atom in atoms[:_ATOMS_SHOWN]:
            first, second = self._value(self.first[atom]), self._value(self.second[atom])
            yield f"{indent}{atom} is {first} in the first, {second} in the second"
        if atoms[_ATOMS_SHOWN:]:
            yield f"{indent}also different: {listed(atoms[_ATOMS_SHOWN:])}"

    def _value(self, probability: float) -> str:
        if self.kind == "logic" and probability in (0, 1):
            return "true" if probability else "false"
        return f"{probability:.10g}"


@dataclass(frozen=True, kw_only=True)
class ProgramComparison(Comparison):
    """`same_logic`: with every probabilistic rule firing, the programs conclude the same from each input.

    `same_probabilities`: the inputs have the same probabilities, and so have the conclusions wherever the
    logic agrees. Each is None if it could not be decided. `agreement` is about the logic, with all inputs
    counted alike. `scope` says what was compared.
    """

    counterexamples: tuple[Difference, ...] = ()
    same_logic: bool | None
    same_probabilities: bool | None
    scope: tuple[str, ...]

    def as_dict(self) -> dict[str, Any]:
        return {
            **super().as_dict(),
            "same_logic": self.same_logic,
            "same_probabilities": self.same_probabilities,
            "scope": list(self.scope),
        }

    def __str__(self) -> str:
        lines = [self.headline]
        for kind, title in (
            ("logic", "Differences in logic"),
            ("probability", "Differences in probabilities"),
        ):
            if found := [line for each in self.counterexamples if each.kind == kind for line in each.lines()]:
                lines += ["", f"{title}:", *(f"  {line}" for line in found)]
        return "\n".join([*lines, "", *self.scope])

    @property
    def details(self) -> tuple[str, ...]:
        return self.scope

    @property
    def headline(self) -> str:
        if self.equivalent:
            return "Equivalent: proved for every input within this scope."
        if self.equivalent is None:
            return "Undecided: no difference was found, and no proof that there is none."
        if self.same_logic is not False:
            return (
                f"Not equivalent: {'the same logic, but ' if self.same_logic else ''}different probabilities."
            )
        if self.agreement is None:
            return "Not equivalent: the logic differs."
        share = f"{100 * self.agreement:.6g}%"
        return (
            f"Not equivalent: the logic agrees on {'almost all' if share == '100%' else share} of the inputs."
        )
