"""Every example, every docstring example and every code block in the manual runs, and prints what it shows.

- A `$` line of a `console` block ends with status 0, unless it says `# exit status 1`.
- The lines under it, if there are any, are all that it prints, with or without standard error.
  A line of `...` stands for lines left out.
- A `text` block directly after a `python` block is what that block prints.
"""

import contextlib
import doctest
import importlib
import io
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

import neurorules as nr
from neurorules.cli.main import main
from neurorules.language.parser import parse_program

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
EXAMPLES = sorted((ROOT / "examples").rglob("*.py"))
DOCTESTS = [path for path in sorted((ROOT / "neurorules").rglob("*.py")) if b">>> " in path.read_bytes()]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$(?:\s*^```text\n(.*?)^```$)?", re.MULTILINE | re.DOTALL)
NUMBER = re.compile(r"(\d+(?:\.\d+)?(?:e[-+]?\d+)?)")


def each(paths):
    return pytest.mark.parametrize("path", paths, ids=lambda path: str(path.relative_to(ROOT)))


@pytest.fixture
def copy_of_examples(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")


def same_line(shown, printed, tolerance):
    """The words must be the same. A number may differ in its last bits, or by `tolerance` of its size."""
    expected, got = (NUMBER.split(" ".join(line.split())) for line in (shown, printed))
    numbers = [float(number) for number in expected[1::2]]
    return expected[::2] == got[::2] and [float(number) for number in got[1::2]] == pytest.approx(
        numbers, rel=tolerance, abs=1e-9
    )


def fits(shown, printed, tolerance=1e-9):
    """Whether the lines shown are the lines printed, where a line of `...` stands for any number of lines."""
    if not shown:
        return not printed
    if shown[0].strip() == "...":
        return any(fits(shown[1:], printed[skipped:], tolerance) for skipped in range(len(printed) + 1))
    return (
        bool(printed)
        and same_line(shown[0], printed[0], tolerance)
        and fits(shown[1:], printed[1:], tolerance)
    )


def lines(text):
    return [line for line in text.splitlines() if line.strip()]


def check_output(code, shown, *outputs):
    # Training enlarges the differences between processors.
    tolerance = 0.03 if re.search(r"\b(learn|demo|fit)(\b|_)", code) else 1e-9
    assert any(fits(lines(shown), lines(printed), tolerance) for printed in outputs), (
        f"{code}\n--- the page shows\n{shown}--- but it prints\n{outputs[0]}"
    )


def run_command(command):
    """The exit status, all that it prints, and its standard output alone."""
    words = shlex.split(command, comments=True)
    if words[0] == "neurorules" and not {"|", ">", ">>", "<", "&&"} & set(words):
        result = CliRunner().invoke(main, words[1:], catch_exceptions=False)  # spares loading torch again
        return result.exit_code, result.output, result.stdout
    process = subprocess.run(["bash", "-c", command], capture_output=True, text=True)
    return process.returncode, process.stderr + process.stdout, process.stdout


def run_session(block):
    for command, shown in re.findall(
        r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block.replace("\\\n", ""), re.MULTILINE
    ):
        status, printed, results = run_command(command)
        stated = re.search(r"# exit status (\d+)$", command)
        assert status == (int(stated[1]) if stated else 0), (
            f"{command}\nended with status {status}\n{printed}"
        )
        assert "Traceback" not in printed, f"{command}\n{printed}"
        if shown.strip():
            check_output(command, shown, printed, results)


def run_python(block, shown, name, namespace):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(compile(block, name, "exec"), namespace)
    if shown:
        check_output(block, shown, printed.getvalue())


def check_usage(block):
    """Commands that are too slow to run here must at least exist, with these flags and files."""
    for line in block.replace("\\\n", "").splitlines():
        words = shlex.split(line.removeprefix("$ "), comments=True)
        for word in words:
            assert not word.startswith(("benchmarks/", "examples/")) or (ROOT / word).exists(), line
        if words[:1] == ["neurorules"] and not words[1].startswith("-"):
            command = main.get_command(click.Context(main), words[1])
            flags = {flag for option in command.params for flag in option.opts}
            assert {word for word in words if word.startswith("--")} <= {*flags, "--help"}, line


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        (["a: 0.5", "b: 1e-17", "c"], True),
        (["...", "b: 0", "..."], True),
        (["a: 0.5", "b: 0"], False),
        (["a: 0.51", "..."], False),
        (["...", "c", "b: 0"], False),
    ],
)
def test_shown_output_must_be_whole_and_in_order(shown, expected):
    assert fits(shown, ["a:  0.5", "b: 3e-17", "c"]) is expected


@pytest.mark.slow
@each(PAGES)
@pytest.mark.usefixtures("copy_of_examples")
def test_a_pages_code_runs(path):
    namespace = {"__name__": "__main__"}
    for language, block, shown in BLOCK.findall(path.read_text()):
        match language:
            case "python":
                run_python(block, shown, path.name, namespace)
            case "console":
                run_session(block)
            case "sh" | "bash":
                check_usage(block)
            case "prolog":
                assert parse_program(block, path.name).statements


@each(PAGES)
def test_a_pages_links_lead_somewhere(path):
    for link in re.findall(r"\]\((?!https?:)([^)#]+)", BLOCK.sub("", path.read_text())):
        assert (path.parent / link).exists(), link


def test_the_references_name_every_flag_and_every_public_name():
    commands = (ROOT / "docs/command-line.md").read_text()
    for name in main.list_commands(click.Context(main)):
        command = main.get_command(click.Context(main), name)
        flags = [option.opts[-1] for option in command.params if isinstance(option, click.Option)]
        assert [flag for flag in (name, *flags) if flag not in commands] == []
    names = (ROOT / "docs/python.md").read_text()
    for package in (nr, nr.nn, nr.datasets):
        assert [name for name in package.__all__ if not (name in names and getattr(package, name))] == []


@pytest.mark.slow
@each(EXAMPLES)
@pytest.mark.usefixtures("copy_of_examples")
def test_an_example_runs_and_has_something_to_show(path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [path.name])
    monkeypatch.syspath_prepend(path.parent)
    runpy.run_path(str(Path.cwd() / path.relative_to(ROOT)), run_name="__main__")
    assert capsys.readouterr().out or len(list(Path.cwd().iterdir())) > 1


@each(sorted((ROOT / "examples").rglob("*.nr")))
def test_an_example_program_has_no_mistakes(path):
    assert [str(found) for found in nr.check(nr.load(path))] == []


@each(DOCTESTS)
def test_a_docstrings_example_prints_what_it_shows(path):
    """An example sees its own module's names, `nr` and `torch`."""
    name = ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    names = {"nr": nr, "parse": nr.parse, "torch": importlib.import_module("torch")}
    result = doctest.testmod(
        importlib.import_module(name),
        extraglobs=names,
        verbose=False,
        optionflags=doctest.NORMALIZE_WHITESPACE,
    )
    assert (result.failed, result.attempted > 0) == (0, True)
