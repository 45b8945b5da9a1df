"""How an object shows in a notebook, without importing the code that draws it."""

from __future__ import annotations

from pkgutil import resolve_name
from typing import ClassVar


class Displayed:
    """`renderer` names the function that gives an object's HTML. The package's root sets it."""

    renderer: ClassVar[str]

    def _repr_html_(self) -> str:
        return resolve_name(Displayed.renderer)(self)
