from urllib.error import URLError

import numpy as np
import pytest
import torch
from PIL import Image

import neurorules as nr
from neurorules.errors import DataError, FileError, SettingError
from neurorules.formats.tables import write_csv

CLEAN = "image_id,Bald,Young,Smiling\na.png,1,-1,1\nb.jpg,-1,-1,-1\n"


@pytest.fixture
def read(tmp_path):
    Image.new("RGB", (30, 20), "red").save(tmp_path / "a.png")
    Image.new("L", (8, 8), "white").save(tmp_path / "b.jpg")

    def read(text, name="attributes.csv", **settings):
        (tmp_path / name).write_text(text)
        return nr.read_image_folder(tmp_path, tmp_path / name, **{"target": "smiling", "size": 4} | settings)

    return read


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (CLEAN, "attributes.csv"),
        ("Bald;Young;file;Smiling\r\nYes;no;a.png;1\r\nno;No;b.jpg;0\r\n", "attributes.csv"),
        ("file,Bald,Young,Smiling\na.png,TRUE,0.0,1.0\nb.jpg,false,0.0,0.0\n", "attributes.csv"),
        ("2\nBald Young Smiling \na.png  1 -1  1\nb.jpg -1 -1 -1\n", "list_attr_celeba.txt"),
    ],
)
def test_every_spelling_gives_the_same_examples(read, text, name):
    found = read(text, name)
    assert found.concepts.to_dict("list") == {"Bald": [True, False], "Young": [False, False]}
    assert (found.labels.name, found.labels.to_dict()) == ("Smiling", {"a.png": 1, "b.jpg": 0})
    assert found.images.shape == (2, 3, 4, 4)
    assert found.images[:, :, 0, 0].tolist() == [[255, 0, 0], [255, 255, 255]]


def test_a_column_of_remarks_or_of_nothing_is_no_concept(read):
    with pytest.warns(nr.NeurorulesWarning, match="left out Remarks, where"):
        found = read("file,Bald,Remarks,Smiling,\na.png,1,checked,1,\nb.jpg,0,,0,\n")
    assert list(found.concepts) == ["Bald"]


def test_several_targets_make_a_multi_label_task(read):
    found = read(CLEAN, target=["Smiling", "Young"])
    assert (list(found.concepts), found.labels.to_numpy().tolist()) == (["Bald"], [[1, 0], [0, 0]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("b.jpg", "c.jpg"), "line 3, column 'image_id': 'c.jpg': cannot read"),
        (CLEAN.replace("a.png,1", "a.png,maybe"), "line 2, column 'Bald': 'maybe' is neither"),
        (CLEAN.replace("a.png,1", "a.png,2"), "line 2, column 'Bald'"),
        (CLEAN + "a.png,0,1,1\n", "also has 0 and 1"),
        (CLEAN.replace("Smiling", "Smilling"), "Did you mean 'Smilling'"),
        ("Bald,Smiling\n1,0\n0,1\n", "no column names image files"),
    ],
)
def test_a_bad_table_is_refused_with_the_place(read, text, message):
    with pytest.raises(DataError, match=message):
        read(text)


@pytest.mark.slow
def test_the_celeba_route_learns_from_mnist_files(data_folder, tmp_path):
    digits = nr.datasets.mnist().train
    chosen = np.flatnonzero(np.isin(digits.digits, (0, 1)))[:128]
    for index in chosen:
        Image.fromarray(digits.pixels[index]).save(tmp_path / f"{index}.png")
    records = ([f"{i}.png", 1 - 2 * digits.digits[i], -1, ("zero", "one")[digits.digits[i]]] for i in chosen)
    write_csv(tmp_path / "attributes.csv", ["image_id", "loop", "bar", "digit"], records)
    data = nr.read_image_folder(tmp_path, tmp_path / "attributes.csv", target="digit", size=32)
    torch.manual_seed(0)
    encoder = nr.nn.ImageBackbone("resnet18", pretrained=False)
    model = nr.learn_concepts(
        data.images, data.concepts, data.labels, encoder=encoder, epochs=3, validation=0
    )
    found = model.explain(data.images, data.labels)
    assert len(found.mistakes()) < 13
    assert nr.compare(found.program(), nr.parse("digit(zero) :- loop.")).equivalent


def test_a_frozen_backbone_keeps_its_statistics_and_reads_bytes_as_shares():
    backbone = nr.nn.ImageBackbone("mobilenet_v3_small", pretrained=False, frozen=True).train()
    images = torch.randint(256, (2, 1, 32, 32), dtype=torch.uint8)
    assert torch.equal(backbone(images), backbone(images.expand(-1, 3, -1, -1) / 255))
    assert backbone(images).shape == (2, backbone.features)
    assert not backbone.network.training
    assert not any(parameter.requires_grad for parameter in backbone.parameters())


def test_a_backbone_that_cannot_be_had_is_explained(monkeypatch):
    def offline(*_, **__):
        raise URLError("no route")

    monkeypatch.setattr("torchvision.models.get_model", offline)
    with pytest.raises(FileError, match=r"weights of resnet34: no route.*pretrained=False"):
        nr.nn.ImageBackbone()
    with pytest.raises(SettingError, match="Did you mean 'resnet34'"):
        nr.nn.ImageBackbone("resnet_34")
