import os
import shutil

import numpy as np
import pytest

import neurorules as nr

NETWORK = "nn(net, [X], S, [0, 1, 2])::symbol(X, S).\n"
LAW = NETWORK + "total(X, Y, Z) :- symbol(X, A), symbol(Y, B), Z is A + B."


@pytest.fixture(scope="session")
def reader():
    """Makes a symbol model whose encoder reads an image's mean brightness, 0 to 2, as the nearest symbol."""
    import torch

    from neurorules.models.encoders import InputForm
    from neurorules.nn.encoders import SymbolEncoder

    encoder = SymbolEncoder(torch.nn.AdaptiveAvgPool2d(1), features=1, symbols=3).eval()
    with torch.no_grad():
        encoder.choice.weight[:, 0] = torch.tensor([0.0, 20, 40])
        encoder.choice.bias[:] = torch.tensor([0.0, -10, -40])

    def model(program=LAW, table=None):
        return nr.SymbolModel(
            encoder, nr.parse(program), nr.parse(table or program), InputForm((1, 4, 4), 0, 2)
        )

    return model


@pytest.fixture(scope="session")
def examples():
    """Every pair of symbols with its sum, and last a faint 1 that is read as 0."""
    brightness = np.array([*np.ndindex(3, 3), (2, 0.45)], np.float32)
    inputs = brightness[:, :, None, None, None] * np.ones((1, 4, 4), np.float32)
    return {"inputs": inputs, "labels": [*map(sum, np.ndindex(3, 3)), 3]}


@pytest.fixture(scope="module")
def browser():
    if (executable := shutil.which("chromium") or shutil.which("chromium-browser")) is None:
        (pytest.fail if os.environ.get("NEURORULES_REQUIRE_DATA") else pytest.skip)("chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield (chromium := playwright.chromium.launch(executable_path=executable, args=["--disable-gpu"]))
        chromium.close()
