"""The CPU time and the memory of a whole command, start-up included, with Python's bytecode cached."""

import os
import resource
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

REPEATS_IF_QUICK = 3
QUICK = 0.5


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    output: str
    errors: str
    has_failed: bool
    limit: int

    @property
    def is_over(self) -> bool:
        # The kernel counts a little more time towards the limit than it reports.
        return self.has_failed and self.seconds > 0.9 * self.limit

    def __str__(self) -> str:
        return f"over {self.limit}" if self.is_over else "fails" if self.has_failed else f"{self.seconds:.2f}"


def run(arguments: str, files: dict[str, str], limit: int = 60) -> Run:
    """`python` with these arguments, in a folder with these files. The best of three runs, if quick."""
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).write_text(text)
        runs = [_run_once(arguments, folder, limit)]
        while len(runs) < REPEATS_IF_QUICK and runs[-1].seconds < QUICK:
            runs.append(_run_once(arguments, folder, limit))
    return min(runs, key=lambda each: each.seconds)


def _run_once(arguments: str, folder: str, limit: int) -> Run:
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen(
            [sys.executable, *arguments.split()],
            cwd=folder,
            stdout=output,
            stderr=errors,
            env={**os.environ, "PYTHONDONTWRITEBYTECODE": "", "OMP_NUM_THREADS": "1"},
            start_new_session=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (limit, limit)),
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)  # ProbLog's d-DNNF compiler is a child of its own
        output.seek(0)
        errors.seek(0)
        seconds = usage.ru_utime + usage.ru_stime
        return Run(seconds, usage.ru_maxrss / 1024, output.read(), errors.read(), status != 0, limit)


def print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_header(*titles: str) -> None:
    print_row(*titles)
    print("|---" * len(titles) + "|")
