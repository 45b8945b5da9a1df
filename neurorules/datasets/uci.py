"""Tables from the UCI Machine Learning Repository."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations

from neurorules.datasets.dataset import Dataset, fetch
from neurorules.errors import SettingError
from neurorules.files import read_text
from neurorules.formats.tables import Table, as_table

_PUBLISHER = "https://archive.ics.uci.edu/ml/machine-learning-databases"
_CHECKSUMS = {
    "adult.data": "5b00264637dbfec36bdeaab5676b0b309ff9eb788d63554ca0a249491c86603d",
    "adult.test": "a2a9044bc167a35b2361efbabec64e89d69ce82d9790d2980119aac5fd7e9c05",
    "agaricus-lepiota.data": "e65d082030501a3ebcbcd7c9f7c71aa9d28fdfff463bf4cf4716a3fe13ac360e",
    "iris.data": "6f608b71a7317216319b4d27b4d9bc84e6abd734eda7872b71a458569e2656c0",
    "monks-1.test": "e501ada3b21d876ab86f3e1614747bd2edc443a685f229a25e480aa1dea629f6",
    "monks-1.train": "d9c328b6f0e095ab10f7bc8468f1d2141f3d08be73e665c3bf0a62994c922606",
    "monks-2.test": "945650affde377c27f6218c8b17893e339ea831f4bee9f9d7123020699cfbf40",
    "monks-2.train": "7ebcc278005737caad0cd52e6aa31256a2c3174da8047faf4ac3a9d35edbdaa8",
    "monks-3.test": "1d816ae7347afaf895050667adc3f382904c6ed2332d0a2d09353f5e6cb54612",
    "monks-3.train": "726f258f80be06af4bb2d8831789514a663f5813e47429211fe19dcd367966f8",
}
_Rows = Sequence[list[str]]

_COLORS = """b:buff c:cinnamon e:red g:gray h:chocolate k:black n:brown o:orange p:pink r:green u:purple
    w:white y:yellow"""
_SURFACES = "f:fibrous g:grooves k:silky s:smooth y:scaly"
_MUSHROOM_LETTERS = {
    "class": "e:edible p:poisonous",
    "cap_shape": "b:bell c:conical f:flat k:knobbed s:sunken x:convex",
    "cap_surface": _SURFACES,
    "cap_color": _COLORS,
    "bruises": "f:no t:yes",
    "odor": "a:almond c:creosote f:foul l:anise m:musty n:none p:pungent s:spicy y:fishy",
    "gill_attachment": "a:attached d:descending f:free n:notched",
    "gill_spacing": "c:close d:distant w:crowded",
    "gill_size": "b:broad n:narrow",
    "gill_color": _COLORS,
    "stalk_shape": "e:enlarging t:tapering",
    "stalk_root": "b:bulbous c:club e:equal r:rooted u:cup z:rhizomorphs ?:",
    "stalk_surface_above_ring": _SURFACES,
    "stalk_surface_below_ring": _SURFACES,
    "stalk_color_above_ring": _COLORS,
    "stalk_color_below_ring": _COLORS,
    "veil_type": "p:partial u:universal",
    "veil_color": _COLORS,
    "ring_number": "n:none o:one t:two",
    "ring_type": "c:cobwebby e:evanescent f:flaring l:large n:none p:pendant s:sheathing z:zone",
    "spore_print_color": _COLORS,
    "population": "a:abundant c:clustered n:numerous s:scattered v:several y:solitary",
    "habitat": "d:woods g:grasses l:leaves m:meadows p:paths u:urban w:waste",
}
_MUSHROOM_RULES = r"""% The rules that Duch, Adamczak and Grabczewski found for this table.
class(poisonous) :- \+ odor(almond), \+ odor(anise), \+ odor(none).
class(poisonous) :- spore_print_color(green).
class(poisonous) :- odor(none), stalk_surface_below_ring(scaly), \+ stalk_color_above_ring(brown).
class(poisonous) :- habitat(leaves), cap_color(white).
class(edible) :- \+ class(poisonous).
"""

_ADULT_COLUMNS = """age workclass fnlwgt education education_num marital_status occupation relationship race
    sex capital_gain capital_loss hours_per_week native_country income"""
_MONKS_ATTRIBUTES = ("a1", "a2", "a3", "a4", "a5", "a6")


def mushroom() -> Dataset:
    """8,124 mushrooms, edible or poisonous, with the publisher's letters written out as words."""
    codes = [dict(pair.split(":") for pair in letters.split()) for letters in _MUSHROOM_LETTERS.values()]
    rows = [
        [code[letter] for code, letter in zip(codes, row, strict=True)]
        for row in _rows("mushroom", "agaricus-lepiota.data")
    ]
    return _dataset("mushroom", "Mushroom, by Schlimmer", [*_MUSHROOM_LETTERS], rows, known=_MUSHROOM_RULES)


def adult() -> Dataset:
    """Whether a person in the 1994 US census earns over $50,000: 32,561 rows, and 16,281 for testing."""
    header = _ADULT_COLUMNS.split()
    # The test file starts with a remark, and ends each label with a full stop.
    test = [[*row[:-1], row[-1].rstrip(".")] for row in _rows("adult", "adult.test")[1:]]
    return _dataset("adult", "Adult, by Becker and Kohavi", header, _rows("adult", "adult.data"), test)


def iris() -> Dataset:
    """150 irises of three species, measured in centimetres."""
    header = ["sepal_length", "sepal_width", "petal_length", "petal_width", "species"]
    rows = [[*row[:-1], row[-1].removeprefix("Iris-")] for row in _rows("iris", "iris.data")]
    return _dataset("iris", "Iris, by Fisher", header, rows)


def monks(problem: int) -> Dataset:
    """MONK's problem 1, 2 or 3. The test split is all 432 inputs. Problem 3 trains on 5% wrong labels."""
    if problem not in (1, 2, 3):
        raise SettingError(f"MONK's problems are 1, 2 and 3, not {problem!r}")
    name, header = f"monks-{problem}", [*_MONKS_ATTRIBUTES, "class"]
    train, test = (
        [[*row[1:7], row[0]] for row in _rows("monks-problems", f"{name}.{part}", None)]
        for part in ("train", "test")
    )
    known = "".join(f"class :- {body}.\n" for body in _monks_bodies(problem))
    return _dataset(name, "MONK's Problems, by Wnek", header, train, test, known)


def _monks_bodies(problem: int) -> list[str]:
    if problem == 1:
        return [*(f"a1({value}), a2({value})" for value in (1, 2, 3)), "a5(1)"]
    if problem == 2:
        return [
            ", ".join(f"{name}(1)" if name in pair else rf"\+ {name}(1)" for name in _MONKS_ATTRIBUTES)
            for pair in combinations(_MONKS_ATTRIBUTES, 2)
        ]
    return ["a5(3), a4(1)", r"\+ a5(4), \+ a2(3)"]


def _rows(folder: str, file: str, delimiter: str | None = ",") -> list[list[str]]:
    path = fetch(f"uci/{file}", f"{_PUBLISHER}/{folder}/{file}", _CHECKSUMS[file])
    return [line.split(delimiter) for line in read_text(path).splitlines() if line]


def _dataset(
    name: str, credit: str, header: list[str], rows: _Rows, test: _Rows = (), known: str | None = None
) -> Dataset:
    def table(name: str, rows: _Rows) -> Table:
        return as_table(dict(zip(header, zip(*rows, strict=True), strict=True)), name=name)

    return Dataset(
        name=name,
        table=table(name, rows),
        target="class" if "class" in header else header[-1],
        test=table(f"{name} (test)", test) if test else None,
        known=known,
        credit=f"{credit}. UCI Machine Learning Repository, CC BY 4.0.",
    )
