import gc
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# The tests run side by side, one to a core.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(variable, "1")

# Torch and its like bring a million objects, which the collector would walk again and again.
gc.set_threshold(50_000, 20, 20)

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_collection_finish():
    gc.freeze()


def outside_folder(variable, contents):
    """A folder that is not part of the project. Where it is required, its absence fails the test."""
    folder = os.environ.get(variable)
    if folder and Path(folder).is_dir():
        return Path(folder)
    reason = f"{variable} does not name a folder with {contents}"
    if os.environ.get("NEURORULES_REQUIRE_DATA"):
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def data_folder():
    return outside_folder("NEURORULES_DATA", "the public data sets")


@pytest.fixture(scope="session")
def problog_tests_folder():
    return outside_folder("NEURORULES_PROBLOG_TESTS", "ProbLog's test programs")
