import base64
import io

import numpy as np
import pytest
from PIL import Image

import neurorules as nr
from neurorules.errors import DataError, SettingError
from tests.cli.running import run, run_json
from tests.report.conftest import LAW, NETWORK
from tests.report.pages import Page

pytestmark = pytest.mark.slow

CELLS = NETWORK + "\n".join(
    f"total(X, Y, {a + b}) :- symbol(X, {a}), symbol(Y, {b})." for a, b in np.ndindex(3, 3)
)


def page_of(model, data, **settings):
    return Page(nr.make_report(model, data, **settings).html)


def test_each_symbol_shows_images_that_are_read_as_it(reader, examples):
    for symbol, line in enumerate(page_of(reader(), examples).root.iterfind(".//ul[@class='symbols']/li")):
        files = [base64.b64decode(image.get("src").partition(",")[2]) for image in line.iter("img")]
        assert {round(np.mean(Image.open(io.BytesIO(file))) / 127.5) for file in files} == {symbol}


def test_a_law_is_one_rule_and_the_curve_is_that_of_its_table(reader, examples):
    page = page_of(reader(LAW, CELLS), examples)
    assert page.sentences == ["total is the symbol in image 1 + the symbol in image 2."]
    assert page.rules == [(10, "9 of 10")]
    assert (page.curve[0], page.curve[-1]) == (("0", "0%"), ("9", "90%"))


def test_a_table_has_support_and_precision_for_each_cell(reader, examples):
    page = page_of(reader(CELLS), examples)
    assert page.sentences[6] == "If image 1 shows 2 and image 2 shows 0, then total is 2."
    assert page.rules == [*[(1, "1 of 1")] * 6, (2, "1 of 2"), *[(1, "1 of 1")] * 2]


def test_a_default_stays_while_rules_are_taken_away(reader, examples):
    rules = "total(X, Y, 0) :- symbol(X, 0), symbol(Y, 0).  total(X, Y, 2) :- \\+ total(X, Y, 0)."
    assert page_of(reader(NETWORK + rules), examples).curve == [("0", "30%", ""), ("1", "40%", "1")]


def test_a_mistake_names_the_likeliest_reading_that_mends_it(reader, examples):
    assert page_of(reader(), examples).changes == {
        "Example 10": "It would be 3 with image 2: 0 → 1 The encoder gives that symbol a probability of 0.27."
    }


def test_a_label_that_the_program_cannot_give_is_a_mistake(reader, examples):
    page = page_of(reader(), examples | {"labels": [*examples["labels"][:-1], 7]})
    assert page.matrix[-1] == ["7", "0", "0", "1", "0", "0", "0", "0%", "–"]
    assert page.changes == {"Example 10": "No other symbol for one image makes the label likely."}


def test_a_known_program_is_compared_up_to_renaming(reader, examples):
    known = nr.parse("sum(X, Y, Z) :- digit(X, A), digit(Y, B), Z is A + B.")
    verdict = page_of(reader(), examples, known=known).texts(".//section[@id='comparison']/div//p")
    assert verdict[0].startswith("Equivalent up to renaming")


def test_inputs_alone_give_a_page_without_scores(reader, examples):
    assert page_of(reader(), examples["inputs"]).sections == ["symbols", "rules", "predictions", "program"]


def test_what_cannot_be_reported_on_is_named(reader, examples):
    with pytest.raises(DataError, match="'inputs'"):
        nr.make_report(reader(), {"images": examples["inputs"]})
    with pytest.raises(SettingError, match=r"\.nrm file or the model that holds"):
        nr.make_report(reader().program, examples)


def test_the_command_reads_a_stored_model_and_an_archive(tmp_path, examples):
    from neurorules.models.encoders import InputForm
    from neurorules.nn.encoders import ImageEncoder, SymbolEncoder

    encoder = SymbolEncoder(ImageEncoder((1, 4, 4)), features=128, symbols=3).eval()
    model = nr.SymbolModel(encoder, nr.parse(LAW), nr.parse(LAW), InputForm((1, 4, 4), 0, 2))
    model.save(tmp_path / "m.nrm")
    np.savez(tmp_path / "d.npz", **examples)
    np.savez(tmp_path / "large.npz", inputs=np.ones((2, 3, 4, 4)))
    result = run_json("report", tmp_path / "m.nrm", tmp_path / "d.npz", "-o", tmp_path / "r.html")
    assert (result["symbols"], result["accuracy"]) == (3, model.score(**examples))
    refusal = run("report", tmp_path / "m.nrm", tmp_path / "large.npz", "-o", tmp_path / "r.html", status=2)
    assert "large.npz: the rules read 2 inputs" in refusal.stderr


def test_an_example_is_explained_by_its_symbols_and_the_likeliest_other_reading(reader, examples):
    result = nr.explain(reader(), examples, row=10)
    assert (result.prediction, result.cells) == (2, {"image 1": 2, "image 2": 0})
    assert (result.rules, result.change.cells) == ((LAW.split("\n")[1],), {"image 2": 1})
    assert nr.explain(reader(), examples, row=10, fixed="Image 2").change.cells == {"image 1": 1}
