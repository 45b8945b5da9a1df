import csv
import io
import signal
import subprocess
import sys
from unittest.mock import patch

import numpy as np
import pytest

from tests.cli.running import run, run_json

pytestmark = pytest.mark.usefixtures("folder")


@pytest.mark.parametrize("model", ["rules.nr", "known.nr"])
def test_predict_gives_the_labels_as_the_user_spelt_them(model):
    assert run_json("predict", model, "rows.csv")["predictions"] == [">50K", "edible", "edible", ">50K"]


def test_predict_prints_csv_and_reports_accuracy_aside():
    result = run("predict", "rules.nr", "rows.csv")
    first, *_ = rows = list(csv.DictReader(io.StringIO(result.stdout)))
    assert (len(rows), first) == (4, {"prediction": ">50K", "P(edible)": "0.02", "P(>50K)": "0.98"})
    assert "Accuracy: 75%" in result.stderr


def test_predict_needs_only_the_columns_that_the_rules_read(folder):
    (folder / "new.csv").write_text("extra,age in years,odor\n1,20,foul\n")
    run("predict", "rules.nr", "new.csv", "-o", "out.csv")
    assert (folder / "out.csv").read_text().splitlines()[1] == ">50K,0.1,0.9"


def test_a_label_that_a_spreadsheet_would_run_stays_text(folder):
    (folder / "f.nr").write_text(":- column(smoker, boolean). :- target(k, ['=1+A1', b]). k(b) :- smoker.")
    assert run("predict", "f.nr", "rows.csv").stdout.splitlines()[1].startswith("'=1+A1,")


def test_a_fault_late_in_a_long_table_leaves_no_half_result(folder):
    (folder / "long.csv").write_text("odor,Age in years\n" + "foul,1\n" * 60_000 + "foul,1,1\n")
    (folder / "out.csv").write_text("earlier")
    assert run("predict", "rules.nr", "long.csv", status=2).stdout == ""
    assert "60002" in run("predict", "rules.nr", "long.csv", "-o", "out.csv", status=2).stderr.replace(
        ",", ""
    )
    assert (folder / "out.csv").read_text() == "earlier"


@pytest.mark.parametrize("model", ["rules.nr", "known.nr"])
def test_an_export_passes_problogs_check_and_compares_equal_to_its_source(model):
    result = run_json("export", model, "--to", "problog", "-o", "out.pl", "--check", "rows.csv")
    assert result["checked"] == 4
    assert result["max_difference"] < 1e-9
    assert run_json("compare", model, "out.pl")["equivalent"] is True


@pytest.mark.slow
def test_an_export_loads_in_the_problog_command_with_a_row_appended(folder):
    text = run("export", "rules.nr", "--to", "problog").stdout
    (folder / "row.pl").write_text(text + "odor(foul). age_in_years(41).\nquery(class(X)).\n")
    output = subprocess.run(
        [sys.executable, "-m", "problog", "row.pl"], capture_output=True, text=True, check=True
    )
    assert dict(line.split() for line in output.stdout.splitlines()) == {
        "class('>50K'):": "0.98",
        "class(edible):": "0.02",
    }


def test_a_failed_check_writes_nothing(folder):
    with patch("neurorules.models.exports.run_problog_cases", return_value=np.zeros((4, 2))):
        result = run("export", "rules.nr", "-o", "out.pl", "--check", "rows.csv", status=1)
    assert "does not agree" in result.stdout
    assert not (folder / "out.pl").exists()


def test_a_bare_check_runs_the_programs_own_queries(folder):
    (folder / "q.nr").write_text("t(0.3)::a(1). b(X) :- member(X, [1, 2]), \\+ a(X). query(b(X)).")
    assert run_json("export", "q.nr", "--check")["checked"] == 2


def test_compare_gives_its_verdict_as_the_exit_status(folder):
    assert run_json("compare", "rules.nr", "known.nr", "--data", "rows.csv")["accuracy"] == [0.75, 0.75]
    (folder / "known.nr").write_text("class('>50K') :- odor(foul).")
    (example, *_) = run_json("compare", "rules.nr", "known.nr", status=1)["counterexamples"]
    assert example["input"]["Age in years"] > 37
    assert example["input"]["odor"] != "foul"


def test_check_tells_a_mistake_from_a_file_it_cannot_parse(folder):
    assert "no mistakes" in run("check", "rules.nr", "known.nr").stdout
    (folder / "slip.nr").write_text("class(edible) :- odor(fowl).\n")
    (folder / "broken.nr").write_text("a :- b\n")
    (found,) = run_json("check", "slip.nr", "--data", "rows.csv", status=1)["diagnostics"]
    assert (found["line"], found["column"], found["suggestion"]) == (1, 23, "did you mean foul?")
    assert "broken.nr:1:7: error" in run("check", "rules.nr", "broken.nr", status=2).stdout


def test_fmt_rewrites_in_place_or_not_at_all(folder):
    (folder / "a.nr").write_text("a:-b.  % note")
    (folder / "broken.nr").write_text("a :-")
    run("fmt", "a.nr", "broken.nr", status=2)
    run("fmt", "--check", "a.nr", status=1)
    assert (folder / "a.nr").read_text() == "a:-b.  % note"
    run("fmt", "a.nr")
    assert (folder / "a.nr").read_text() == "a :- b.  % note\n"
    run("fmt", "--check", "a.nr", "rules.nr")
    assert run("fmt", "-", stdin="c:-d.").stdout == "c :- d.\n"


def test_minimise_writes_a_program_that_compare_proves_equal(folder):
    (folder / "long.nr").write_text("y :- a, b. y :- a, \\+ b.")
    assert run_json("minimise", "long.nr", "-o", "short.nr")["literals"] == 1
    run("compare", "long.nr", "short.nr")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("learn rows.csv --target klass -o out.nr", "Did you mean 'class'"),
        ("learn one.csv --target y -o out.nr", "only one class"),
        ("learn empty.csv --target y -o out.nr", "empty"),
        ("learn ragged.csv --target y -o out.nr", "line 3"),
        ("learn rows.csv --target class -o rows.csv", "also an input"),
        ("learn rows.csv --target class -o nowhere/out.nr", "does not exist"),
        ("learn rows.csv --target class --max-edges 3 -o out.nr", "only with --method arguments"),
        ("learn rows.csv --target class --method arguments -o g.bag", "goes in a .nr file, not in a .bag"),
        ("learn rows.csv --target class -o out.nrm", "goes in a .nr file"),
        ("learn digits.npz --symbols 3 -o out.png", "goes in a .nrm file"),
        ("predict rules.nr one.csv -o out.nr", "no column 'odor'"),
        ("predict absent.nr rows.csv", "cannot read absent.nr"),
        ("predict rows.csv rules.nr", "rows.csv:1:"),
        ("predict . rows.csv", "it is a folder"),
        ("export broken.nr -o out.nr", "broken.nr:1:7"),
        ("export rules.nr --to dot -o out.nr", "only an argument graph"),
        ("export rules.nr -o out.nr --check", "no query to check"),
        ("export rules.nr -o out.svg", "only an argument graph exports to svg"),
        ("export rules.nr --to problog -o out.bag", "goes in a .pl file, not in a .bag"),
        ("export rules.nr -o out.nrm --check rows.csv", "goes in a .pl file"),
        ("predict rules.nr rows.csv -o out.XLSX", "goes in a .csv file"),
        ("explain rules.nr rows.csv --row 1 --fix odour", "Did you mean odor"),
        ("explain images.nrm rows.csv --row 1", "cannot read images.nrm"),
        ("check neural.nr --data rows.csv", "reads networks, and not a table"),
        ("compare rules.nr broken.nr", "broken.nr:1:7"),
        ("compare rules.nr typo.nr", "did you mean odor/1"),
    ],
)
def test_bad_input_names_its_cause_and_writes_nothing(folder, command, cause):
    files = {
        "one.csv": "a,y\n1,k\n0,k\n",
        "empty.csv": "",
        "ragged.csv": "a,y\n1,k\n0,j,3\n1,k\n0,j\n",
        "broken.nr": "a :- b\n",
        "neural.nr": "nn(net, [X])::red(X). class(X, edible) :- red(X).",
        "typo.nr": "class(edible) :- odour(foul).",
    }
    for name, text in files.items():
        (folder / name).write_text(text)
    before = {path.name: path.read_bytes() for path in folder.iterdir()}
    result = run(*command.split(), status=2)
    assert cause in result.stderr
    assert result.stdout == ""
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.slow
def test_a_command_on_text_loads_no_heavy_library():
    commands = [
        "--help",
        "check rules.nr",
        "compare rules.nr known.nr --data rows.csv",
        "predict rules.nr rows.csv",
        "export rules.nr",
        "query rules.nr -q class(X)",
        "learn rows.csv --target class --method search",
        "demo --help",
    ]
    script = f"""
import sys
from neurorules.cli.main import main
for command in {commands}:
    assert not main(command.split(), standalone_mode=False), command
    assert sys.modules.keys().isdisjoint(["torch", "sklearn", "problog"]), command"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_an_export_has_no_mistakes_against_its_table():
    run("export", "rules.nr", "-o", "out.pl")
    assert "no mistakes" in run("check", "out.pl", "--data", "rows.csv").stdout


def test_target_picks_among_conclusions_even_for_rows_with_no_labels(folder):
    (folder / "two.nr").write_text("ill :- smoker. old :- age_in_years(A), A > 40.")
    assert run_json("predict", "two.nr", "rows.csv", "--target", "old")["predictions"] == [1, 0, 0, 0]


def test_versions_that_are_equal_as_numbers_stay_apart(folder):
    (folder / "v.csv").write_text("version,y\n" + "1.1,0\n1.10,1\nbeta,0\n" * 20)
    run("learn", "v.csv", "--target", "y", "--method", "search", "-o", "v.nr")
    assert run_json("predict", "v.nr", "v.csv")["predictions"][:3] == [0, 1, 0]


def test_target_says_where_the_labels_are_under_another_header(folder):
    (folder / "renamed.csv").write_text((folder / "rows.csv").read_text().replace("class", "truth"))
    assert "Accuracy: 75%" in run("predict", "rules.nr", "renamed.csv", "--target", "truth").stderr


def test_a_third_value_in_a_boolean_column_of_the_test_table_is_only_unseen(folder):
    (folder / "train.csv").write_text("a,b,y\n" + "1,0,1\n0,1,0\n0,0,0\n" * 20)
    (folder / "test.csv").write_text("a,b,y\n1,2,1\n0,0,0\n")
    result = run("learn", "train.csv", "--target", "y", "--method", "search", "--test", "test.csv", "--json")
    assert '"accuracy": 1.0' in result.stdout
    assert "line 2, column 'b': '2' is neither" in result.stderr


@pytest.mark.parametrize(("name", "start"), [("g.svg", "<svg"), ("g.GV", "digraph"), ("g.bag", "arg(")])
def test_the_outputs_ending_picks_the_format(folder, name, start):
    (folder / "g.nr").write_text("argument(a, 0.5). argument(b, 0.5). attacks(a, b, 1).")
    run("export", "g.nr", "-o", name)
    assert start in (folder / name).read_text()


@pytest.mark.parametrize("name", ["Age in years", "AGE IN YEARS", "age_in_years", "Age.in.Years"])
def test_a_fixed_column_is_found_however_it_is_spelt(folder, name):
    (folder / "upper.csv").write_text("ODOR,AGE IN YEARS,other\nnone,20,1\n")
    fixed = ("--fix", name, "--fix", "OTHER")
    assert run_json("explain", "rules.nr", "upper.csv", "--row", 1, *fixed)["counterfactual"] == {
        "odor": "foul"
    }
    only_age = run_json("explain", "rules.nr", "upper.csv", "--row", 1, "--fix", "Odor")["counterfactual"]
    assert list(only_age) == ["Age in years"]


@pytest.mark.parametrize("disguise", [KeyboardInterrupt, ImportError, OSError])
def test_ctrl_c_ends_a_command_with_130_whatever_a_library_makes_of_it(folder, disguise):
    def interrupted(*_, **__):
        try:
            signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt:
            raise disguise from None

    (folder / "out.csv").write_text("earlier")
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    try:
        with patch("neurorules.models.protocol.Predictions.csv", interrupted):
            assert (
                run("predict", "rules.nr", "rows.csv", "-o", "out.csv", status=130).stderr == "interrupted\n"
            )
    finally:
        signal.signal(signal.SIGINT, earlier)
    assert sorted(path.name for path in folder.iterdir()) == ["known.nr", "out.csv", "rows.csv", "rules.nr"]
    assert (folder / "out.csv").read_text() == "earlier"


def test_the_help_of_learn_lists_each_flag_under_its_kind_of_model():
    sections = {part.partition(":\n")[0]: part for part in run("learn", "--help").stdout.split("\n\n")}
    assert "--max-edges" in sections["An argument graph, with --method arguments"]
    assert "--max-edges" not in sections["Options"]
    assert "--seed" in sections["Options"]


def test_a_flag_for_columns_is_not_silently_dropped_on_facts(folder):
    (folder / "f.pl").write_text("p(a). p(b). q(a). q(b). r(c).")
    result = run("learn", "f.pl", "--target", "q/1", "--ignore", "p")
    assert "--ignore has no effect on this kind of data" in result.stderr


@pytest.mark.slow
def test_an_ignored_column_is_no_concept(folder):
    (folder / "t.csv").write_text("file,a,b,Leak,y\n" + "x.png,1,0,1,p\nx.png,0,1,0,q\n")
    with patch("neurorules.formats.images.folder.attributed_images", side_effect=MemoryError) as reader:
        flags = "--target y --images file --image-size 8 --ignore leak"
        assert "no effect" not in run("learn", "t.csv", *flags.split(), status=2).stderr
    assert reader.call_args.args[0].header == ("file", "a", "b", "y")
