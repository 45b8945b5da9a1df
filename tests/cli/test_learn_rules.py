import pytest

from neurorules import datasets, load, parse
from neurorules.formats.tables import write_table
from tests.cli.running import run, run_json

LEARN = ("learn", "train.csv", "--target", "y", "--method", "search")


@pytest.fixture(autouse=True)
def tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    train, test = datasets.xor(noise_columns=2, rows=300, noise=0.05).split()
    write_table("train.csv", train)
    write_table("test.csv", test)


def test_the_reported_accuracy_is_that_of_the_written_file(tmp_path):
    result = run_json(*LEARN, "--test", "test.csv", "-o", "rules.nr")
    labels = [line.rpartition(",")[2] for line in (tmp_path / "test.csv").read_text().splitlines()[1:]]
    predicted = [
        line.partition(",")[0] for line in run("predict", "rules.nr", "test.csv").stdout.splitlines()[1:]
    ]
    assert (result["rules"], result["literals"]) == (2, 4)
    assert result["accuracy"] == sum(a == b for a, b in zip(labels, predicted, strict=True)) / 90


def test_with_no_output_file_standard_output_holds_the_program_alone():
    result = run(*LEARN)
    run(*LEARN, "-o", "rules.nr")
    assert parse(result.stdout) == load("rules.nr") == parse(run_json(*LEARN)["program"])
    assert "held-out rows" in result.stderr


def test_contradicted_rows_are_numbered_as_in_the_file(tmp_path):
    (tmp_path / "train.csv").write_text("a,y\n1,\n1,1\n0,0\n1,0\n")
    (tmp_path / "known.nr").write_text("y :- a.")
    assert "wrong on 1 of 2 rows: 4" in run(*LEARN, "--known", "known.nr", "-o", "rules.nr").stdout


def test_a_column_of_weights_is_not_an_input(tmp_path):
    (tmp_path / "train.csv").write_text("a,n,y\n1,40,1\n1,5,0\n0,40,0\n0,5,1\n")
    program = run(*LEARN, "--weights", "n").stdout
    assert "y :- a.  % 40 of 45" in program
    assert "column(n" not in program


def test_a_refit_may_write_over_its_file_but_learning_may_not(tmp_path):
    (tmp_path / "known.nr").write_text("y :- x1, \\+ x2.")
    assert "also an input" in run(*LEARN, "--known", "known.nr", "-o", "known.nr", status=2).stderr
    run(*LEARN, "--known", "known.nr", "--refit", "-o", "known.nr")
    assert "::y :- x1, \\+ x2." in (tmp_path / "known.nr").read_text()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--refit"], "needs known rules (--known FILE)"),
        (["--known", "absent.nr"], "cannot read absent.nr"),
        (["--class-weight", "heavy"], "CLASS=WEIGHT"),
        (["--class-weight", "2=3"], "not a class of y"),
        (["--weights", "x11"], "Did you mean x1"),
        (["--max-rules", "0"], "--max-rules"),
        (["-o", "rules.nrm"], "goes in a .nr file"),
    ],
)
def test_a_bad_flag_is_named_and_nothing_is_written(tmp_path, flags, message):
    assert message in run(*LEARN, "-o", "rules.nr", *flags, status=2).stderr
    assert not list(tmp_path.glob("rules.*"))
