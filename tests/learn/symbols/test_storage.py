"""`format_1.nrm` adds two of three glyphs. It stands for the models that users keep: never write it again."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

import neurorules as nr
from neurorules.errors import DataError, NeurorulesError, NeurorulesWarning
from tests.learn.symbols.glyphs import glyph_examples

pytestmark = pytest.mark.slow

STORED = Path(__file__).with_name("format_1.nrm")
INPUTS, SHOWN = glyph_examples(40, seed=5)


def altered(folder, change, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(STORED) as source:
        members = {name: source.read(name) for name in source.namelist()}
    manifest = json.loads(members.pop("manifest.json"))
    change(manifest, members)
    with zipfile.ZipFile(folder / "model.nrm", "w", compression) as archive:
        for name, content in ({"manifest.json": json.dumps(manifest)} | members).items():
            archive.writestr(name, content)
    return folder / "model.nrm"


def test_a_model_in_format_one_still_loads_and_predicts():
    model = nr.SymbolModel.load(STORED)

    assert (model.symbols, model.classes, len(model.table.clauses)) == ((0, 1, 2), (0, 1, 2, 3, 4), 10)
    assert model.predict(INPUTS).tolist() == SHOWN.sum(axis=1).tolist()
    assert model.predict_proba(INPUTS)[0].max() == pytest.approx(0.97644, abs=1e-4)


def test_probabilities_are_the_convolution_of_what_the_encoder_reads():
    model = nr.SymbolModel.load(STORED)

    left, right = (model.encoder(torch.from_numpy(INPUTS[:, slot])).detach().numpy() for slot in range(2))

    assert np.allclose(model.predict_proba(INPUTS), list(map(np.convolve, left, right)), atol=1e-6)


def test_saving_a_loaded_model_loses_nothing(tmp_path):
    model = nr.SymbolModel.load(STORED)
    model.save(tmp_path / "again.nrm")

    again = nr.SymbolModel.load(tmp_path / "again.nrm")

    assert (str(again.program), str(again.table)) == (str(model.program), str(model.table))
    assert np.array_equal(again.predict_proba(INPUTS), model.predict_proba(INPUTS))


def test_the_stored_program_is_the_model_so_editing_it_changes_the_predictions(tmp_path):
    def edit(manifest, members):
        members["program.nr"] = members["program.nr"].replace(b"A + B", b"A * B")
        members["notes.txt"] = manifest["added_later"] = "skipped"

    assert (
        nr.SymbolModel.load(altered(tmp_path, edit)).predict(INPUTS).tolist() == SHOWN.prod(axis=1).tolist()
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda manifest, _: manifest.update(version=2, written_by="9.1"), "Upgrade neurorules to 9.1"),
        (lambda manifest, _: manifest.update(format="other"), "not a neurorules model"),
        (lambda manifest, _: manifest["network"].update(kind="sound"), "no network of the kind 'sound'"),
        (lambda manifest, _: manifest["network"].update(width=10**6), "weights do not fit"),
        (lambda manifest, _: manifest["network"].update(input_shape="big"), "settings cannot be used"),
        (lambda manifest, _: manifest["network"].pop("symbols"), "settings cannot be used"),
        (lambda _, members: members.pop("program.nr"), "has no program.nr"),
        (lambda _, members: members.update({"manifest.json": b"{"}), "not JSON"),
        (lambda _, members: members.update({"weights.safetensors": b"\x80\x04K\x01."}), "cannot be read"),
        (lambda _, members: members.update({"program.nr": b" " * 10**7}), "claims to unpack"),
        (
            lambda _, members: members.update({"program.nr": members["program.nr"].replace(b", 2]", b"]")}),
            "2 symbols",
        ),
    ],
)
def test_a_damaged_or_newer_file_is_refused_with_the_cause(tmp_path, change, message):
    with pytest.raises(DataError, match=f"model.nrm: .*{message}"):
        nr.SymbolModel.load(altered(tmp_path, change))


def test_damage_anywhere_in_the_file_is_refused_or_harmless(tmp_path):
    whole, path, program = STORED.read_bytes(), tmp_path / "model.nrm", nr.load(STORED)
    for place in [*range(0, 700, 7), *range(len(whole) - 300, len(whole))]:
        for content in (whole[:place], whole[:place] + bytes([whole[place] ^ 255]) + whole[place + 1 :]):
            path.write_bytes(content)
            try:
                assert nr.load(path) == program
            except NeurorulesError:
                continue


def test_pixels_on_the_other_usual_scale_are_converted_with_a_warning():
    with pytest.warns(NeurorulesWarning, match="multiplied by 255"):
        assert nr.SymbolModel.load(STORED).score(INPUTS / 255, SHOWN.sum(axis=1)) == 1


@pytest.mark.parametrize(
    ("inputs", "message"), [(INPUTS[:, :1], "read 2 inputs"), (INPUTS[..., :5], "shape")]
)
def test_inputs_of_another_form_are_refused(inputs, message):
    with pytest.raises(DataError, match=message):
        nr.SymbolModel.load(STORED).predict(inputs)


def test_each_row_of_the_sample_sheet_shows_its_own_symbol(tmp_path):
    nr.SymbolModel.load(STORED).save_samples(tmp_path / "sheet.png", INPUTS)

    with Image.open(tmp_path / "sheet.png") as sheet:
        for symbol in range(3):
            tile = sheet.convert("L").crop(
                (sheet.width - 60, 4 + 60 * symbol, sheet.width - 4, 60 + 60 * symbol)
            )
            shown = np.asarray(tile.resize((6, 6), Image.Resampling.NEAREST)) > 127
            assert np.array_equal(shown, INPUTS[symbol == SHOWN][0] > 127)
