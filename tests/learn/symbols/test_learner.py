import numpy as np
import pytest
import torch
from torch import nn

import neurorules as nr
from neurorules.datasets.digits import ADDITION, bundled_digits
from neurorules.errors import DataError, NeurorulesWarning, SettingError
from neurorules.learn.symbols import discovery, training
from neurorules.learn.training.loop import Trainer
from neurorules.logic.align import align
from tests.learn.symbols.glyphs import glyph_examples


@pytest.mark.slow
def test_handwritten_digits_and_the_sum_modulo_ten_are_found_from_labels_alone():
    data = bundled_digits()
    (inputs, digits), (new_inputs, new_digits) = data.train.tuples(2, 2000), data.test.tuples(2, 500)
    known = nr.parse("m(X, Y, Z) :- digit(X, A), digit(Y, B), Z is (A + B) mod 10.")

    model = nr.learn_symbols(inputs, digits.sum(axis=1) % 10, symbols=10, epochs=4)

    assert model.summary.rules == 100
    assert model.summary.lift.law == "(A + B) mod 10"
    assert align(model.table, known).equivalent
    assert align(model.program, known).equivalent
    assert model.score(new_inputs, new_digits.sum(axis=1) % 10) > 0.93


@pytest.mark.slow
@pytest.mark.usefixtures("brief")
class TestOnGlyphs:
    def test_a_lifted_encoder_gives_the_numbers_that_the_law_needs(self):
        inputs, shown = glyph_examples(600, 4, 3, (3, 5, 9))

        model = nr.learn_symbols(torch.from_numpy(inputs), torch.from_numpy(shown.sum(axis=1)), symbols=4)

        assert model.summary.lift.law == "A + B + C"
        assert (model.predict_symbols(inputs).argmax(axis=-1) == shown).all()
        assert model.summary.accuracy == model.score(inputs, shown.sum(axis=1)) == 1

    def test_the_table_lists_its_symbols_in_the_order_of_the_lifted_encoder(self):
        inputs, shown = glyph_examples(300, 4)

        model = nr.learn_symbols(inputs, shown.sum(axis=1), symbols=4)

        declared = model.table.clauses[0].heads[0].probability.domain
        assert [model.summary.lift.renaming[symbol.name] for symbol in declared] == [0, 1, 2, 3]

    def test_text_labels_with_no_law_stay_a_table_and_come_back_as_spelt(self):
        words = np.array([["It's", "a b", "x"], ["x", "It's", "50%"], ["50%", "a b", "It's"]])
        inputs, shown = glyph_examples(300)
        labels = words[shown[:, 0], shown[:, 1]]

        model = nr.learn_symbols(inputs, labels, symbols=3, target="Who wins?", symbol_name="hand")

        assert model.program == model.table == nr.parse(str(model.program))
        assert model.program.defined == {("who_wins", 3), ("hand", 2)}
        assert model.predict(inputs).tolist() == labels.tolist()

    def test_a_rare_symbol_is_found(self):
        inputs, shown = glyph_examples(1000, 4, shares=[0.7, 0.2, 0.07, 0.03])

        model = nr.learn_symbols(inputs, shown.sum(axis=1), symbols=4)

        assert (model.predict_symbols(inputs).argmax(axis=-1) == shown).all()
        assert not model.summary.collapse

    def test_an_encoder_of_ones_own_reads_any_input_and_is_saved_without_its_code(self, tmp_path):
        inputs, shown = glyph_examples(300, shape=(20,))
        inputs = inputs / 255

        def encoder(width=16):
            return nn.Sequential(nn.Linear(20, width), nn.ReLU())

        given = encoder()
        before = given[0].weight.clone()
        model = nr.learn_symbols(inputs, shown.sum(axis=1), symbols=3, encoder=given)
        model.save(path := tmp_path / "own.nrm")

        assert align(model.program, nr.parse(ADDITION)).equivalent
        assert torch.equal(given[0].weight, before)
        loaded = nr.SymbolModel.load(path, encoder=encoder())
        assert np.array_equal(loaded.predict_proba(inputs), model.predict_proba(inputs))
        with pytest.raises(SettingError, match="encoder of your own"):
            nr.SymbolModel.load(path)
        with pytest.raises(SettingError, match="not the one"):
            nr.SymbolModel.load(path, encoder=encoder(8))

    def test_learning_leaves_the_global_generator_alone(self):
        inputs, shown = glyph_examples(100, 2)
        state = torch.get_rng_state()

        nr.learn_symbols(inputs, shown.sum(axis=1), symbols=2, seed=3)

        assert torch.equal(torch.get_rng_state(), state)

    @pytest.mark.parametrize("broken_at", [0, 13])
    def test_a_broken_run_resumes_to_the_same_model(self, tmp_path, monkeypatch, broken_at):
        inputs, shown = glyph_examples(100, 2)
        steps = Trainer.steps
        taken = []

        def learn(name, limit, **settings):
            def step_or_break(*arguments, **options):
                for number in steps(*arguments, **options):
                    if number == limit:
                        raise KeyboardInterrupt
                    taken.append(number)
                    yield number

            taken.clear()
            monkeypatch.setattr(Trainer, "steps", step_or_break)
            nr.learn_symbols(inputs, shown.sum(axis=1), symbols=2, device="cpu", **settings).save(
                tmp_path / name
            )

        monkeypatch.setattr(training, "_SAVE_EVERY", 5)
        learn("whole", None)
        with pytest.raises(KeyboardInterrupt):
            learn("broken", broken_at, checkpoint=tmp_path / "state")
        learn("resumed", None, checkpoint=tmp_path / "state")

        assert taken[0] == broken_at // 5 * 5
        assert (tmp_path / "resumed").read_bytes() == (tmp_path / "whole").read_bytes()
        with pytest.raises(DataError, match="other data or settings"):
            learn("other", None, checkpoint=tmp_path / "state", seed=1)

    def test_a_collapse_is_noticed_and_mended(self, monkeypatch):
        inputs, shown = glyph_examples(400, 4)
        merges = [lambda costs, count: np.arange(len(costs)) % 2, discovery.merge_symbols]
        monkeypatch.setattr(discovery, "merge_symbols", lambda *arguments: merges.pop(0)(*arguments))

        model = nr.learn_symbols(inputs, shown.sum(axis=1), symbols=4)

        assert (model.summary.attempts, model.summary.collapse, model.summary.accuracy) == (2, (), 1)
        assert "recovered" in str(model.summary)

    @pytest.mark.parametrize(("asked", "advice"), [(5, "fewer symbols"), (2, "more symbols")])
    def test_a_wrong_number_of_symbols_is_reported(self, asked, advice):
        inputs, shown = glyph_examples(400, 4)

        with pytest.warns(NeurorulesWarning, match=advice):
            model = nr.learn_symbols(inputs, shown.sum(axis=1), symbols=asked)

        assert advice in str(model.summary)

    @pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
    def test_a_model_trained_on_cuda_predicts_the_same_on_the_cpu(self, tmp_path):
        inputs, shown = glyph_examples(300)

        model = nr.learn_symbols(inputs, shown.sum(axis=1), symbols=3, device="cuda")
        model.save(tmp_path / "model.nrm")

        assert model.encoder.choice.weight.is_cuda
        assert (
            nr.SymbolModel.load(tmp_path / "model.nrm", device="cpu").predict(inputs) == shown.sum(axis=1)
        ).all()


INPUTS, SHOWN = glyph_examples(60)


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"inputs": INPUTS[:, 0]}, DataError, "add an axis"),
        ({"inputs": INPUTS[:0], "labels": []}, DataError, "empty"),
        ({"inputs": np.where(INPUTS.max() == INPUTS, np.nan, INPUTS)}, DataError, "NaN"),
        ({"inputs": 0 * INPUTS}, DataError, "nothing to read"),
        ({"labels": SHOWN}, DataError, "one label for each of 60"),
        ({"labels": [4] * 60}, DataError, "nothing to learn"),
        ({"labels": np.arange(60) / 7}, DataError, "labels that recur"),
        ({"labels": [1, 2, None] * 20}, DataError, "example 3"),
        ({"symbols": 1}, SettingError, "at least 2"),
        ({"symbols": 121}, SettingError, "120 inputs"),
        ({"epochs": 0}, SettingError, "epochs"),
        ({"device": "abacus"}, SettingError, "abacus"),
        ({"encoder": nn.Linear(5, 5)}, SettingError, "cannot read a batch"),
        ({"encoder": nn.Linear}, SettingError, "torch.nn.Module"),
    ],
)
def test_bad_input_is_refused_with_the_cause(change, error, message):
    with pytest.raises(error, match=message):
        nr.learn_symbols(**{"inputs": INPUTS, "labels": SHOWN.sum(axis=1), "symbols": 3, **change})
