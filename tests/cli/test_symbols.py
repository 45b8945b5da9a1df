import csv
import importlib.util
import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import neurorules as nr
from neurorules.datasets.digits import ADDITION
from neurorules.experiments import demos
from neurorules.formats.problog.engines import run_problog
from tests.cli.running import run, run_json
from tests.learn.symbols.conftest import brief  # noqa: F401
from tests.learn.symbols.glyphs import glyph_examples
from tests.learn.symbols.test_storage import INPUTS, SHOWN, STORED


@pytest.fixture(autouse=True)
def pairs(folder):
    np.savez("pairs.npz", inputs=INPUTS, labels=SHOWN.sum(axis=1))
    inputs, shown = glyph_examples(200)
    np.savez("train.npz", inputs=inputs, labels=shown.sum(axis=1))
    (folder / "addition.pl").write_text(ADDITION)


@pytest.mark.slow
def test_the_demo_learns_addition_from_handwritten_digits(monkeypatch):
    monkeypatch.setattr(demos, "_LEAST_PAIRS", {"train": 2500, "test": 300})
    monkeypatch.setattr(demos, "_CHECKED", 5)
    result = run_json("demo", "mnist-addition", "--digits", "--epochs", "4", "-o", "out")

    assert (result["rules"], result["law"], result["equivalent"], result["passed"]) == (
        100,
        "A + B",
        True,
        True,
    )
    assert result["accuracy"] > 0.93
    assert nr.compare(nr.SymbolModel.load("out/model.nrm").table, nr.load("addition.pl"), align=True)


def test_with_no_mnist_the_demo_offers_the_bundled_digits(monkeypatch, tmp_path):
    def refuse(*_, **__):
        raise OSError("no route")

    monkeypatch.setenv("NEURORULES_DATA", "")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr("pooch.retrieve", refuse)

    message = run("demo", "mnist-addition", "-o", "out", status=2).stderr

    assert "cannot download" in message
    assert "no route" in message
    assert "--digits" in message


@pytest.mark.usefixtures("brief")
@pytest.mark.slow
def test_a_table_of_image_files_is_learned_checked_and_predicted(folder):
    inputs, shown = glyph_examples(150)
    winners = np.array(["draw", "Left", "=right"])[(shown[:, 0] - shown[:, 1]) % 3]
    for example, slot in np.ndindex(shown.shape):
        Image.fromarray(inputs[example, slot]).save(f"{example}-{slot}.png")
    rows = [f"{n}-0.png,{n}-1.png,{winner}" for n, winner in enumerate(winners)]
    (folder / "games.csv").write_text("\n".join(["one,two,Winner", *rows]))
    (folder / "new.csv").write_text("\n".join(["two;one", *(f"{n}-1.png;{n}-0.png" for n in range(9))]))

    learned = run_json("learn", "games.csv", "--symbols", "3", "--test", "games.csv", "-o", "games.nrm")

    assert (learned["rules"], learned["accuracy"], learned["samples"]) == (9, 1, "games.symbols.png")
    assert ("winner", 3) in nr.load("games.nrm").defined
    assert run_json("predict", "games.nrm", "new.csv")["predictions"] == winners[:9].tolist()
    assert run_json("export", "games.nrm", "--check", "new.csv")["checked"] == 9


@pytest.mark.usefixtures("brief")
@pytest.mark.slow
def test_with_no_output_all_that_is_printed_is_a_program():
    result = run("learn", "train.npz", "--symbols", "3", "--no-lift")

    assert len(nr.parse(result.stdout).clauses) == 10
    assert "only the program will be kept" in result.stderr


@pytest.mark.slow
def test_two_processes_under_torchrun_learn_one_model_and_report_once(folder):
    (folder / "brief.py").write_text("""if True:
        from neurorules.cli.main import main
        from neurorules.learn.symbols import discovery
        discovery._EXPLORING_STEPS, discovery._FITTING_STEPS, discovery._IMITATION_STEPS = 20, 60, 10
        main()""")
    launch = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    learn = ["learn", "train.npz", "--symbols=3", "--epochs=6", "--device=cpu", "-o", "model.nrm", "--json"]

    done = subprocess.run([*launch, "--nproc-per-node=2", "brief.py", *learn], capture_output=True, text=True)

    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["law"] == "A + B"
    assert nr.SymbolModel.load("model.nrm").score(INPUTS, SHOWN.sum(axis=1)) == 1


def test_predict_prints_one_line_for_each_example():
    rows = list(csv.DictReader(run("predict", STORED, "pairs.npz").stdout.splitlines()))

    assert [int(row["prediction"]) for row in rows] == SHOWN.sum(axis=1).tolist()
    assert sum(float(rows[0][f"P({total})"]) for total in range(5)) == pytest.approx(1)


@pytest.mark.parametrize("engine", ["problog", "deepproblog"])
@pytest.mark.slow
def test_the_real_engine_gives_the_models_probabilities(engine):
    if importlib.util.find_spec(engine) is None:
        pytest.skip(f"{engine} is not installed")

    result = run_json("export", STORED, "--to", engine, "--check", "pairs.npz")

    assert result["checked"] == 40
    assert result["max_difference"] < 1e-6


def test_the_problog_export_answers_once_readings_are_appended():
    text = run("export", STORED, "--to", "problog").stdout

    answers = run_problog(
        f"{text}symbol(a, 2). 0.25::symbol(b, 0); 0.75::symbol(b, 1). query(label(a, b, _))."
    )

    assert answers == pytest.approx({"label(a,b,2)": 0.25, "label(a,b,3)": 0.75})


@pytest.mark.slow
def test_a_model_is_compared_and_exported_without_torch():
    script = f"""if True:
        import sys
        from neurorules.cli.main import main
        main(["compare", {str(STORED)!r}, "addition.pl", "--align"], standalone_mode=False)
        main(["export", {str(STORED)!r}], standalone_mode=False)
        print("torch" in sys.modules)"""

    printed = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout

    assert printed.startswith("Equivalent up to renaming")
    assert printed.endswith("False\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["learn", "pairs.npz"], "--symbols 10"),
        (["learn", "rows.csv", "--symbols", "3"], "no column names image files"),
        (
            ["learn", "pairs.npz", "--symbols", "3", "--test", "single.npz"],
            "single.npz: an example has the shape",
        ),
        (["learn", "pairs.npz", "--symbols", "3", "--samples", "pairs.npz"], "also an input"),
        (["predict", STORED, "single.npz"], "single.npz: the rules read 2 inputs"),
    ],
)
def test_bad_input_is_refused_with_the_cause(arguments, message):
    np.savez("single.npz", inputs=INPUTS[:, :1], labels=SHOWN[:, 0])

    assert message in run(*arguments, status=2).stderr
