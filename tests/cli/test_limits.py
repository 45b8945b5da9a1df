"""Past a limit comes a refusal, before the memory or the time runs out."""

import gzip
import subprocess
import sys
import zipfile

import pytest

from neurorules.logic.graph import COMPILE_BUDGET
from neurorules.logic.grounding import DEFAULT_BUDGET

resource = pytest.importorskip("resource")
pytestmark = pytest.mark.slow

# A whole budget must run out within a minute and 2 GB. So a tenth of one gets a tenth, and its start-up.
CPU_SECONDS, MEMORY = 60, 2 << 30
GROUNDING, COMPILING = f"--max-steps {DEFAULT_BUDGET // 10}", f"--compile-budget {COMPILE_BUDGET // 10}"


def capped(share):
    resource.setrlimit(resource.RLIMIT_CPU, (2 + int(share * CPU_SECONDS),) * 2)
    resource.setrlimit(resource.RLIMIT_AS, (int(share * MEMORY) + (600 << 20) * (share < 1),) * 2)


def huge_program(path):
    with open(path, "wb") as file:
        file.truncate(8 << 30)


def hard_formula(path):
    facts = "".join(f"0.5::x({n}). " for n in range(120))
    rules = "".join(f"y :- x({n % 120}), x({n * n % 113}), x({n**3 % 109}). " for n in range(400))
    path.write_text(facts + rules + "query(y).")


def swelling_table(path):
    path.write_bytes(gzip.compress(b"a,y\n") + gzip.compress(b"0,0\n" * 2**22) * 500)


def swelling_model(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("manifest.json", b" " * 2**24)


@pytest.mark.parametrize(
    ("name", "content", "command", "cause"),
    [
        ("a.nr", huge_program, "check", "the limit for a program"),
        ("a.nr", "a(" * 50_000 + "b" + ")" * 50_000 + ".", "check", "nest more than"),
        ("a.nr", "n(0). n(M) :- n(N), M is N + 1. query(n(_)).", f"query {GROUNDING}", "--max-steps"),
        ("a.nr", "a :- X is 9 ** (9 ** 9), X > 0. query(a).", "query", "large"),
        ("a.nr", hard_formula, f"query {COMPILING}", "--compile-budget"),
        ("a.csv.gz", swelling_table, "learn --target y --method search", "a.csv.gz"),
        ("a.nrm", swelling_model, "export", "manifest.json"),
    ],
    ids=["file size", "nesting", "grounding", "integer", "circuit", "table archive", "model archive"],
)
def test_past_a_limit_comes_a_refusal(tmp_path, name, content, command, cause):
    path = tmp_path / name
    content(path) if callable(content) else path.write_text(content)
    arguments = [sys.executable, "-m", "neurorules", *command.split(), path]
    share = 0.1 if command.endswith((GROUNDING, COMPILING)) else 1
    result = subprocess.run(arguments, capture_output=True, text=True, preexec_fn=lambda: capped(share))
    output = result.stdout + result.stderr
    assert result.returncode == 2, output
    assert cause in output
    assert "out of memory" not in output
