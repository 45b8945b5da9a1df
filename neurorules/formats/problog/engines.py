"""Real ProbLog and DeepProbLog, as the judges of our exports and the engine for what ours leaves out.

They run in a child process: grounding has no limit of its own, the compilers can crash, and importing ProbLog
changes `PATH` and the recursion limit. There, a program can neither read files nor run Python.
"""

from __future__ import annotations

import importlib.util
import json
import os
import queue
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType
from typing import IO, Any, TypeAlias

import numpy as np

from neurorules.errors import Diagnostic, EngineError, LimitError, SettingError
from neurorules.language.parser import parse_program, parse_term
from neurorules.language.syntax import Neural, Struct, Term
from neurorules.progress import progress_bar

NetworkOutputs: TypeAlias = Mapping[tuple[str, tuple[Term, ...]], Sequence[float]]
"""What each network answers, by its name and its arguments."""

NO_OUTPUTS: NetworkOutputs = MappingProxyType({})

_CHILD = Path(__file__).with_name("child.py")
_START_SECONDS = 120.0
_MEMORY_MB = 4096


def run_problog(
    text: str, *, name: str = "<program>", timeout: float = 60.0, memory_mb: int = _MEMORY_MB
) -> dict[str, float]:
    """The probability of each of the program's queries, by the atom as ProbLog prints it."""
    with _Engine("ProbLog", text, name, timeout, memory_mb).started(None, [()]) as receive:
        return {atom: min(probability, 1.0) for atom, probability in receive("")[0].items()}


def run_problog_cases(
    text: str,
    queries: Sequence[str],
    cases: Sequence[Sequence[str]],
    *,
    engine: str = "ProbLog",
    name: str = "<program>",
    timeout: float = 60.0,
    memory_mb: int = _MEMORY_MB,
    progress: bool = False,
) -> np.ndarray:
    """The probabilities of ground `queries`, of shape (cases, queries), with each case's facts added in turn.

    Queries and facts have no full stop. `timeout` is for one case.
    """
    first_seen: dict[tuple[str, ...], int] = {}
    sources = [first_seen.setdefault(tuple(facts), index) for index, facts in enumerate(cases)]
    answers = np.zeros((len(cases), len(queries)))
    with (
        _Engine(engine, text, name, timeout, memory_mb).started(list(queries), list(first_seen)) as receive,
        progress_bar(f"Running {engine}", len(first_seen), enabled=progress) as advance,
    ):
        for index in first_seen.values():
            answers[index] = [sum(found.values()) for found in receive(f" on row {index + 1}")]
            advance()
    return np.minimum(answers[sources], 1.0)


def deepproblog_probabilities(
    text: str,
    queries: Sequence[Struct],
    outputs: NetworkOutputs = NO_OUTPUTS,
    *,
    name: str = "<program>",
    timeout: float = 120.0,
    memory_mb: int = _MEMORY_MB,
) -> dict[Struct, float]:
    """The probability of each answer to the queries, where the networks answer as `outputs` says.

    `timeout` grows by half a second for each query.
    """
    engine = _Engine("DeepProbLog", text, name, timeout + len(queries) / 2, memory_mb)
    with engine.started(list(map(str, queries)), [()], outputs) as receive:
        atoms = [(parse_term(atom), value) for answers in receive("") for atom, value in answers.items()]
    return {atom: value for atom, value in atoms if isinstance(atom, Struct)}


@dataclass(frozen=True)
class _Engine:
    """`title` is "ProbLog" or "DeepProbLog", and `name` is the program's, for messages."""

    title: str
    text: str
    name: str
    timeout: float
    memory_mb: int

    @contextmanager
    def started(
        self, queries: list[str] | None, cases: list[tuple[str, ...]], outputs: NetworkOutputs = NO_OUTPUTS
    ) -> Iterator[Callable[[str], list[dict[str, float]]]]:
        """Yield a function that waits for the next case's answers. Its argument names the case."""
        if not (self.timeout > 0 and self.memory_mb > 0):
            raise SettingError(f"{self.title}'s time-out and memory cap must be above 0")
        if importlib.util.find_spec(self.title.lower()) is None:
            package = "problog" if self.title == "ProbLog" else '".[deepproblog]"'
            raise EngineError(
                f"{self.title} is not installed. In the neurorules folder: pip install {package}"
            )
        problem = {"text": self.text.removeprefix("\ufeff"), "queries": queries, **self._networks(outputs)}
        request = {"engine": self.title, "timeout": self.timeout, "memory": self.memory_mb << 20}
        with tempfile.TemporaryDirectory(prefix="neurorules-", ignore_cleanup_errors=True) as folder:
            Path(folder, "request.json").write_text(
                json.dumps(request | {"problem": problem, "cases": cases})
            )
            with _spawn(folder) as child:
                replies: queue.SimpleQueue[bytes] = queue.SimpleQueue()
                reader = threading.Thread(target=_forward, args=(child.stdout, replies), daemon=True)
                reader.start()
                try:
                    self._receive(replies, _START_SECONDS, " while starting")
                    yield lambda case: self._receive(replies, self.timeout, case)["answers"]
                finally:
                    _stop(child)
                    reader.join()

    def _networks(self, outputs: NetworkOutputs) -> dict[str, Any]:
        clauses = () if self.title == "ProbLog" else parse_program(self.text, self.name).clauses
        annotations = [head.probability for clause in clauses for head in clause.heads]
        calls = {Struct("call", (Struct(network), *args)): out for (network, args), out in outputs.items()}
        return {
            "networks": sorted(
                {str(Struct(each.network)) for each in annotations if isinstance(each, Neural)}
            ),
            "outputs": {str(call): list(map(float, values)) for call, values in calls.items()},
        }

    def _receive(self, replies: queue.SimpleQueue[bytes], seconds: float, case: str) -> dict[str, Any]:
        who, advice = f"{self.name}: {self.title}", "If the program's grounding is finite, raise the"
        try:
            line = replies.get(timeout=min(seconds, threading.TIMEOUT_MAX))
        except queue.Empty:
            raise LimitError(f"{who} gave no answer within {seconds:g} s{case}. {advice} time-out.") from None
        if not line.endswith(b"\n"):
            raise EngineError(
                f"{who} crashed{case}. It does when its compiler needs more than "
                f"the {self.memory_mb:,} MB of memory allowed, or when terms nest very deeply."
            )
        reply = json.loads(line)
        if "memory" in reply:
            raise LimitError(
                f"{who} needs more than {self.memory_mb:,} MB of memory{case}. {advice} memory cap."
            )
        if "error" in reply:
            raise EngineError(self._refusal(reply, case))
        return reply

    def _refusal(self, reply: dict[str, Any], case: str) -> str:
        message = f"{self.title} reports {reply['kind']}{case}: {reply['error']}"
        line, column = reply.get("place") or (0, 0)
        lines = self.text.split("\n")
        if not 0 < line <= len(lines):
            return f"{self.name}: {message}"
        place = Diagnostic(message, self.name, line, column, lines[line - 1])
        # Whoever prints an EngineError adds the word "error".
        return str(place).replace(": error: ", ": ", 1)


def _spawn(folder: str) -> subprocess.Popen[bytes]:
    # -P keeps our deepproblog.py, beside the script, from hiding DeepProbLog. The compilers write to TMPDIR.
    paths = [os.path.abspath(path) for path in os.environ.get("PYTHONPATH", "").split(os.pathsep) if path]
    # Threads and a GPU would each take address space from the cap.
    lean = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""}
    return subprocess.Popen(
        [sys.executable, "-P", "-X", "utf8", str(_CHILD), "request.json"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        cwd=folder,
        env=os.environ | lean | {"TMPDIR": folder, "PYTHONPATH": os.pathsep.join(paths)},
        start_new_session=True,
    )


def _forward(pipe: IO[bytes], replies: queue.SimpleQueue[bytes]) -> None:
    for line in pipe:
        replies.put(line)
    replies.put(b"")


def _stop(child: subprocess.Popen[bytes]) -> None:
    """End the child and any compiler that it started. It is not reaped yet, so its id is still its own."""
    with suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            child.kill()
        else:
            os.killpg(child.pid, signal.SIGKILL)
