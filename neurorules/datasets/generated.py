"""Tables labelled by a known program, classic or random, to see whether a learner finds it again."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from neurorules.datasets.dataset import Dataset, check_at_least, generator
from neurorules.errors import SettingError
from neurorules.formats.tables import as_table
from neurorules.language.vocabulary import Kind

_SQUARES = [f"{row}_{side}" for row in ("top", "middle", "bottom") for side in ("left", "middle", "right")]
_LINES = ((0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6))
# The known program doubles with each bit.
_MAX_BITS = 12
_CATEGORIES = np.array(["a", "b", "c", "d"])
# Numbers are whole, so that a threshold half-way between two can be found exactly.
_NUMBERS = 20
_MAX_DRAWS = 1000


def tic_tac_toe() -> Dataset:
    """All 958 boards on which a game can end. x starts, `b` is blank, and positive means that x has won."""
    boards = sorted(_final_boards())
    columns = {square: [board[index] for board in boards] for index, square in enumerate(_SQUARES)}
    columns["class"] = ["positive" if _has_won(board, "x") else "negative" for board in boards]
    rules = [
        f"class(positive) :- {', '.join(f'{_SQUARES[index]}(x)' for index in line)}.\n" for line in _LINES
    ]
    return Dataset(
        name="tic-tac-toe",
        table=as_table(columns, name="tic-tac-toe"),
        target="class",
        known="".join(rules) + "class(negative) :- \\+ class(positive).\n",
        credit="Generated. The same boards as Aha's Tic-Tac-Toe Endgame in the UCI repository.",
    )


def _final_boards() -> set[str]:
    playing, final = {"b" * 9}, set()
    for player in "xoxoxoxox":
        boards = {b[:i] + player + b[i + 1 :] for b in playing for i in range(9) if b[i] == "b"}
        final |= {board for board in boards if _has_won(board, player) or "b" not in board}
        playing = boards - final
    return final


def _has_won(board: str, player: str) -> bool:
    return any(board[a] == board[b] == board[c] == player for a, b, c in _LINES)


def xor(*, noise_columns: int = 18, rows: int = 2000, noise: float = 0.0, seed: int = 0) -> Dataset:
    """`y` is `x1` or `x2` but not both. `noise` is the chance that a label is flipped."""
    return replace(parity(bits=2, noise_columns=noise_columns, rows=rows, noise=noise, seed=seed), name="xor")


def parity(
    *, bits: int = 5, noise_columns: int = 25, rows: int = 5000, noise: float = 0.0, seed: int = 0
) -> Dataset:
    """`y` holds when an odd number of the first `bits` columns do."""
    _check_bits(bits, noise_columns)
    random = generator(seed, rows=rows)
    cells = random.integers(0, 2, (rows, bits + noise_columns))
    labels = cells[:, :bits].sum(axis=1) % 2
    bodies = [enumerate(pattern) for pattern in product((1, 0), repeat=bits) if sum(pattern) % 2]
    return _boolean_dataset("parity", cells, _with_noise(labels, 2, noise, random), bodies)


def multiplexer(
    *, address_bits: int = 4, noise_columns: int = 0, rows: int = 5000, noise: float = 0.0, seed: int = 0
) -> Dataset:
    """The first columns spell a binary number, which says which of the next columns `y` copies."""
    _check_bits(address_bits, noise_columns)
    random = generator(seed, rows=rows)
    cells = random.integers(0, 2, (rows, address_bits + 2**address_bits + noise_columns))
    addresses = cells[:, :address_bits] @ 2 ** np.arange(address_bits)[::-1]
    labels = cells[np.arange(rows), address_bits + addresses]
    bodies = [
        [*enumerate(pattern), (address_bits + address, 1)]
        for address, pattern in enumerate(product((0, 1), repeat=address_bits))
    ]
    return _boolean_dataset("multiplexer", cells, _with_noise(labels, 2, noise, random), bodies)


def _with_noise(labels: np.ndarray, classes: int, noise: float, random: np.random.Generator) -> np.ndarray:
    """Change each label, with the chance `noise`, to another class."""
    if not 0 <= noise <= 1:
        raise SettingError(f"noise must be between 0 and 1, not {noise}")
    wrong = random.random(len(labels)) < noise
    return (labels + wrong * random.integers(1, classes, len(labels))) % classes


def _check_bits(bits: int, noise_columns: int) -> None:
    check_at_least(0, noise_columns=noise_columns)
    if not 1 <= bits <= _MAX_BITS:
        raise SettingError(f"the number of bits must be between 1 and {_MAX_BITS}, not {bits}")


def _boolean_dataset(
    name: str, cells: np.ndarray, labels: np.ndarray, bodies: Sequence[Iterable[tuple[int, int]]]
) -> Dataset:
    """A body lists the positions of its columns, each with the value that it must have."""
    rules = [
        [_Literal(position, Kind.BOOLEAN, 1, bool(value)) for position, value in body] for body in bodies
    ]
    return _dataset(name, list(cells.T), labels, [rules])


def _dataset(
    name: str, columns: list[np.ndarray], labels: np.ndarray, by_class: list[list[_Body]]
) -> Dataset:
    cells = {f"x{position}": column for position, column in enumerate(columns, 1)} | {"y": labels}
    table = as_table(cells, name=name)
    return Dataset(name=name, table=table, target="y", known=_program(by_class), credit="Generated.")


@dataclass(frozen=True)
class _Literal:
    """Whether a column is true, is the category `value`, or is above `value`; or, if not `sign`, is not."""

    position: int
    kind: Kind
    value: int
    sign: bool

    def holds(self, cells: np.ndarray) -> np.ndarray:
        column = cells[:, self.position]
        return (column > self.value if self.kind is Kind.NUMERIC else column == self.value) == self.sign

    def __str__(self) -> str:
        name = f"x{self.position + 1}"
        if self.kind is Kind.NUMERIC:
            return f"{name}({name.upper()}), {name.upper()} {'>' if self.sign else '=<'} {self.value}"
        atom = name if self.kind is Kind.BOOLEAN else f"{name}({_CATEGORIES[self.value]})"
        return atom if self.sign else f"\\+ {atom}"


_Body = list[_Literal]


def planted(
    *,
    columns: int = 50,
    rules: int = 8,
    length: int | tuple[int, int] = 4,
    rows: int = 5000,
    noise: float = 0.05,
    balance: float | None = None,
    classes: int = 2,
    kinds: Sequence[str] = ("boolean",),
    seed: int = 0,
) -> Dataset:
    """Random rows, labelled by `rules` random rules of `length` literals, or of a length in that range.

    The columns take the `kinds` in turn: boolean (0 and 1), categorical (a to d) or numeric (0 to 19).
    Two classes give the target `y` the values 0 and 1. More give it `c0`, `c1` and so on: `c0` is the
    default, the others take the rules in turn, and the first whose rule holds wins. `balance` is the share
    of rows on which some rule holds, and `noise` the chance that a label is then changed.
    One seed gives the same program whatever `rows`, `noise` and `balance` are.
    """
    shortest, longest = (length, length) if isinstance(length, int) else length
    check_at_least(1, length=shortest)
    check_at_least(2, classes=classes)
    check_at_least(classes - 1, rules=rules)
    check_at_least(shortest, length=longest)
    check_at_least(longest, columns=columns)
    random, column_kinds = generator(seed, rows=rows), _column_kinds(kinds, columns)
    bodies = [
        _random_body(column_kinds, int(random.integers(shortest, longest + 1)), random) for _ in range(rules)
    ]
    by_class = [bodies[first :: classes - 1] for first in range(classes - 1)]
    cells = (
        _draw(column_kinds, rows, random)
        if balance is None
        else _draw_balanced(column_kinds, rows, by_class, balance, random)
    )
    labels = _with_noise(_labels(cells, by_class), classes, noise, random)
    typed = zip(column_kinds, cells.T, strict=True)
    table = [_CATEGORIES[column] if kind is Kind.CATEGORICAL else column for kind, column in typed]
    return _dataset(
        "planted", table, labels if classes == 2 else np.strings.add("c", labels.astype(str)), by_class
    )


def _column_kinds(kinds: Sequence[str], columns: int) -> list[Kind]:
    kinds = [kinds] if isinstance(kinds, str) else kinds
    if not kinds or not set(kinds) <= set(Kind):
        raise SettingError(f"kinds must list some of {', '.join(Kind)}, not {kinds!r}")
    return [Kind(kinds[position % len(kinds)]) for position in range(columns)]


def _random_body(kinds: list[Kind], length: int, random: np.random.Generator) -> _Body:
    body = []
    for position in sorted(random.choice(len(kinds), length, replace=False).tolist()):
        low, high = {
            Kind.BOOLEAN: (1, 2),
            Kind.CATEGORICAL: (0, len(_CATEGORIES)),
            Kind.NUMERIC: (_NUMBERS // 4, 3 * _NUMBERS // 4),
        }[kinds[position]]
        body.append(
            _Literal(position, kinds[position], int(random.integers(low, high)), random.random() < 0.5)
        )
    return body


def _draw(kinds: list[Kind], rows: int, random: np.random.Generator) -> np.ndarray:
    sizes = {Kind.BOOLEAN: 2, Kind.CATEGORICAL: len(_CATEGORIES), Kind.NUMERIC: _NUMBERS}
    return random.integers(0, [sizes[kind] for kind in kinds], (rows, len(kinds)), dtype=np.int8)


def _draw_balanced(
    kinds: list[Kind], rows: int, by_class: list[list[_Body]], balance: float, random: np.random.Generator
) -> np.ndarray:
    if not 0 < balance < 1:
        raise SettingError(f"balance must be between 0 and 1, not {balance}")
    covered = round(balance * rows)
    wanted, kept = [rows - covered, covered], []
    for _ in range(_MAX_DRAWS):
        cells = _draw(kinds, max(rows, 1000), random)
        holds = _labels(cells, by_class) > 0
        for side in (0, 1):
            kept.append(cells[holds == side][: wanted[side]].copy())
            wanted[side] -= len(kept[-1])
        if not any(wanted):
            return random.permutation(np.concatenate(kept))
    raise SettingError(
        f"these rules hold too {'often' if wanted[0] else 'rarely'} for a balance of {balance}"
    )


def _labels(cells: np.ndarray, by_class: list[list[_Body]]) -> np.ndarray:
    fired = [
        np.any([np.all([literal.holds(cells) for literal in body], axis=0) for body in bodies], axis=0)
        for bodies in by_class
    ]
    return np.select(fired, range(1, len(by_class) + 1), default=0)


def _program(by_class: list[list[_Body]]) -> str:
    if len(by_class) == 1:
        return "".join(f"y :- {', '.join(map(str, body))}.\n" for body in by_class[0])
    lines, earlier = [], list[str]()
    for number, bodies in enumerate(by_class, 1):
        lines += [f"y(c{number}) :- {', '.join([*map(str, body), *earlier])}.\n" for body in bodies]
        earlier.append(f"\\+ y(c{number})")
    return "".join(lines) + f"y(c0) :- {', '.join(earlier)}.\n"
