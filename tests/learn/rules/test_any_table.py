import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from neurorules.language.checks import check
from tests.learn.rules.learning import learn, predictions, printed

NAMES = ["count", "score", "earlier_than", "not_y", "Length", "it's", "n", "Größe"]


def column(kind, rows, random):
    cells = {
        "boolean": lambda: random.integers(2, size=rows),
        "words": lambda: random.choice(["a", "B c", "it's", "[]", "1x"], rows),
        "grades": lambda: random.integers(-2, 3, rows),
        "numbers": lambda: random.normal(size=rows) * 10.0 ** random.integers(-6, 12),
        "constant": lambda: np.full(rows, 2.5),
    }[kind]().astype(object)
    return np.where(random.random(rows) < random.choice([0, 0.2]), None, cells)


@pytest.mark.filterwarnings("ignore::neurorules.errors.NeurorulesWarning")
@settings(max_examples=30, phases=[Phase.generate])
@given(
    st.lists(st.sampled_from(["boolean", "words", "grades", "numbers", "constant"]), min_size=1, max_size=4),
    st.sampled_from([7, 20, 40]),
    st.integers(2, 6),
    st.sampled_from([None, 1, 5]),
    st.integers(0, 1000),
)
@pytest.mark.slow
def test_any_small_table_gives_a_sound_program_that_is_as_accurate_as_reported(
    kinds, rows, classes, limit, seed
):
    random = np.random.default_rng(seed)
    columns = {
        name: column(kind, rows, random) for name, kind in zip(random.permutation(NAMES), kinds, strict=False)
    }
    labels = random.permutation(rows) % classes
    columns["x"] = random.random(rows)
    learned = learn(columns | {"y": labels}, max_literals=limit, seed=seed)
    program = printed(learned)
    assert program == learned.model
    assert [found for found in check(program) if found.severity == "error"] == []
    assert learned.summary.literals <= (limit or np.inf)
    assert learned.summary.training_accuracy >= np.bincount(labels).max() / rows
    assert learned.summary.training_accuracy == np.mean(predictions(program, columns) == labels)
