import numpy as np
import pytest
from PIL import Image

from neurorules.errors import DataError, NeurorulesWarning
from neurorules.formats.images import read_examples

PIXELS = np.random.default_rng(0).integers(256, size=(3, 2, 6, 5), dtype=np.uint8)
LABELS = [3, 0, 12]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "img").mkdir()
    for example, slot in np.ndindex(3, 2):
        Image.fromarray(PIXELS[example, slot]).save(tmp_path / "img" / f"{example}{slot}.png")
    return tmp_path


def table(folder, header="left,right,sum", row="img/{0}0.png,img/{0}1.png,{1}", encoding="utf-8"):
    lines = [header, *(row.format(example, label) for example, label in enumerate(LABELS))]
    (folder / "pairs.csv").write_text("\n".join(lines), encoding)
    return folder / "pairs.csv"


def archive(folder, **arrays):
    np.savez_compressed(folder / "pairs.npz", **arrays)
    return folder / "pairs.npz"


@pytest.mark.parametrize(
    ("inputs", "labels"),
    [
        (PIXELS, LABELS),
        (PIXELS[:, :, None].astype(">f8"), np.array(LABELS, np.float32)),
        (PIXELS[..., None].astype(np.int64), np.array(LABELS)[:, None]),
        (np.asfortranarray(PIXELS), np.array(LABELS).astype("S")),
    ],
)
def test_an_archive_gives_the_same_examples_however_it_was_saved(tmp_path, inputs, labels):
    examples = read_examples(archive(tmp_path, inputs=inputs, labels=labels), labelled=True)

    assert np.array_equal(examples.inputs, PIXELS[:, :, None])
    assert repr(examples.labels) == repr(LABELS)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"x": PIXELS, "y": LABELS}, "no array named 'inputs'. The archive holds 'x', 'y'"),
        ({"inputs": PIXELS}, "no array named 'labels'"),
        ({"inputs": PIXELS, "labels": np.array(LABELS, object)}, "labels holds Python objects"),
        ({"inputs": PIXELS, "labels": [1, np.nan, 2]}, "example 2 has the label nan"),
        ({"inputs": PIXELS, "labels": [1, 2]}, "one label for each of 3"),
        ({"inputs": PIXELS.astype(str), "labels": LABELS}, "must hold numbers"),
    ],
)
def test_a_faulty_archive_is_refused_with_the_cause(tmp_path, arrays, message):
    with pytest.raises(DataError, match=f"pairs.npz.*{message}"):
        read_examples(archive(tmp_path, **arrays), labelled=True)


@pytest.mark.slow
def test_damage_anywhere_in_an_archive_is_refused_or_harmless(tmp_path):
    path = archive(tmp_path, inputs=PIXELS, labels=LABELS)
    whole = path.read_bytes()
    for place in range(0, len(whole), 7):
        for content in (whole[:place], whole[:place] + bytes([whole[place] ^ 255]) + whole[place + 1 :]):
            path.write_bytes(content)
            try:
                examples = read_examples(path, labelled=True)
            except DataError:
                continue
            assert np.array_equal(examples.inputs[:, :, 0], PIXELS)


@pytest.mark.parametrize(
    "form",
    [
        {},
        {"header": "left,right,sum,", "row": "img/{0}0.png,img/{0}1.png,{1:E},"},
        {"header": "sum;left;right", "row": "{1};img\\{0}0.png; img\\{0}1.png", "encoding": "utf-16"},
        {"header": "left,right,sum", "row": '"./img/{0}0.png","img/{0}1.png",{1}.0', "encoding": "utf-8-sig"},
    ],
)
def test_a_table_of_files_gives_the_same_examples_as_an_archive(folder, form):
    examples = read_examples(table(folder, **form), labelled=True)

    assert np.array_equal(examples.inputs, PIXELS[:, :, None])
    assert (repr(examples.labels), examples.target, examples.columns) == (
        repr(LABELS),
        "sum",
        ("left", "right"),
    )


def test_slots_follow_the_column_names_that_a_model_remembers(folder):
    path = table(folder, "Right,Left", "img/{0}1.png,img/{0}0.png")

    assert np.array_equal(
        read_examples(path, labelled=False, columns=["left", "right"]).inputs[:, :, 0], PIXELS
    )


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "LA", "P", "I;16"])
def test_a_grey_picture_is_read_alike_in_any_mode(folder, mode):
    pixels = PIXELS[0, 0]
    picture = (
        Image.fromarray(pixels.astype(np.uint16) * 257)
        if mode == "I;16"
        else Image.fromarray(pixels).convert(mode)
    )
    picture.save(folder / "img" / "00.png")

    assert np.array_equal(read_examples(table(folder), labelled=True).inputs, PIXELS[:, :, None])


def test_a_picture_of_another_size_is_resized_with_a_warning(folder):
    Image.new("RGB", (20, 20), "red").save(folder / "img" / "00.png")

    with pytest.warns(NeurorulesWarning, match="1 of 6 images were resized to 5 × 6"):
        inputs = read_examples(table(folder), labelled=True).inputs

    assert inputs.shape == (3, 2, 3, 6, 5)
    assert inputs[0, 0, :, 0, 0].tolist() == [255, 0, 0]


@pytest.mark.parametrize(("content", "message"), [(None, "no such file"), (b"text", "is not an image")])
def test_a_bad_file_is_named_with_its_line_and_column(folder, content, message):
    path = folder / "img" / "11.png"
    path.unlink() if content is None else path.write_bytes(content)

    with pytest.raises(DataError, match=f"pairs.csv, line 3, column .right.*{message}"):
        read_examples(table(folder), labelled=True)


def test_the_label_column_is_asked_for_where_there_is_a_choice(folder):
    path = table(folder, "id,left,right,sum", "{0},img/{0}0.png,img/{0}1.png,{1}")

    assert read_examples(path, labelled=True, target="sum").labels == LABELS
    with pytest.raises(DataError, match=r"--target .* one of id, sum"):
        read_examples(path, labelled=True)


def test_a_row_with_no_label_is_skipped_and_one_class_is_enough_to_read(folder):
    path = table(folder, row="img/{0}0.png,img/{0}1.png,same")
    path.write_text(path.read_text().replace("same", "", 1))

    with pytest.warns(NeurorulesWarning):
        examples = read_examples(path, labelled=True)

    assert examples.labels == ["same", "same"]
    assert np.array_equal(examples.inputs[:, :, 0], PIXELS[1:])


def test_a_stray_word_among_numeric_labels_is_named(folder):
    path = table(folder)
    path.write_text(path.read_text() + "\nimg/00.png,img/01.png,3" * 20 + "\nimg/00.png,img/01.png,#DIV/0!")

    with pytest.raises(DataError, match=r"line 25, column .sum.*is not a number"):
        read_examples(path, labelled=True)


def test_a_table_with_no_images_is_refused(folder):
    with pytest.raises(DataError, match="no column names image files"):
        read_examples(table(folder, "a,b", "{0},{1}"), labelled=True)
