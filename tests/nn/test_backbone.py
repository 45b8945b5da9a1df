import numpy as np
import pytest
import safetensors.torch
import torch
from sklearn.datasets import load_sample_image

from neurorules.errors import DataError
from neurorules.nn import ImageBackbone

pytestmark = pytest.mark.slow


@pytest.fixture
def stand_in(monkeypatch):
    """In place of a large network, one that keeps the images that it is given."""
    seen, network = (
        [],
        torch.nn.Sequential(torch.nn.AdaptiveAvgPool2d(1), torch.nn.Flatten(), torch.nn.Linear(3, 2)),
    )
    network.register_forward_pre_hook(lambda _, images: seen.extend(images))
    monkeypatch.setattr("torchvision.models.get_model", lambda *_, **__: network)
    return seen


@pytest.mark.parametrize(("name", "side", "white"), [("efficientnet_v2_l", 40, 1), ("vit_b_32", 224, 2.2489)])
def test_each_network_gets_its_own_preprocessing(stand_in, name, side, white):
    ImageBackbone(name, pretrained=False)(torch.full((1, 3, 40, 40), 255, dtype=torch.uint8))
    assert stand_in[0].shape == (1, 3, side, side)
    assert stand_in[0][0, 0, 0, 0].item() == pytest.approx(white, abs=1e-3)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\x80\x04pickled", "not a safetensors file"),
        (safetensors.torch.save({"a": torch.ones(1)}), "larger"),
    ],
    ids=["pickle", "another network"],
)
def test_weights_that_do_not_fit_are_refused(stand_in, tmp_path, content, message):
    (tmp_path / "w").write_bytes(content)
    with pytest.raises(DataError, match=message):
        ImageBackbone("resnet18", weights=tmp_path / "w")


def test_timms_weights_give_the_features_that_torchvision_gives_with_them():
    import torchvision

    hub = pytest.importorskip("huggingface_hub")
    try:
        path = hub.hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")
    except OSError as error:
        pytest.skip(f"the weights cannot be downloaded: {error}")
    photo = torch.tensor(np.moveaxis(load_sample_image("flower.jpg")[:, 106:533], 2, 0))
    features = ImageBackbone("resnet18", weights=path, frozen=True, size=224)(photo[None])
    reference = torchvision.models.resnet18().eval()
    reference.load_state_dict(safetensors.torch.load_file(path))
    prepared = torchvision.models.ResNet18_Weights.DEFAULT.transforms(resize_size=224)(photo[None] / 255)
    torch.testing.assert_close(reference.fc(features), reference(prepared), atol=1e-3, rtol=0)
