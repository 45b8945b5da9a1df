"""The entry point: finds a command, and turns our errors and warnings into messages."""

from __future__ import annotations

import io
import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import click

from neurorules.cli.output import note
from neurorules.errors import NeurorulesError, NeurorulesWarning, ProgramError

# A command's module is imported only when it runs, so the overview needs its own line for each.
_COMMANDS = {
    "learn": "Learn rules or an argument graph from a table, or rules from facts or images.",
    "predict": "Predict each row of a table, as CSV.",
    "explain": "Say why a row got its answer, and what would change it.",
    "export": "Write a model for ProbLog or another tool, and have that tool check it.",
    "compare": "Prove two models equivalent, or show where they differ.",
    "verify": "Prove that a model keeps a property, or show a row that breaks it.",
    "minimise": "Shorten rules over a table, with a proof that they decide alike.",
    "query": "Answer a program's queries, or give each argument's strength.",
    "fit": "Learn a program's t(...) probabilities from evidence or a table.",
    "report": "Write one HTML page about a model and its data.",
    "check": "Find the mistakes in programs.",
    "fmt": "Lay programs out in one style, keeping their comments.",
    "demo": "Run a whole workflow on a known problem.",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module = import_module(f"neurorules.cli.{cmd_name}")
        return next(value for value in vars(module).values() if isinstance(value, click.Command))

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(_COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        with warnings.catch_warnings():
            warnings.simplefilter("default", NeurorulesWarning)
            warnings.showwarning = _show_warning
            try:
                with _honouring_interrupts():
                    return super().invoke(ctx)
            except NeurorulesError as error:
                note(str(error) if isinstance(error, ProgramError) else f"error: {error}")
            except BrokenPipeError:
                raise  # click ends quietly when the reader has gone
            except OSError as error:
                note(f"error: {error}")
            except MemoryError:
                note("error: out of memory")
            except KeyboardInterrupt:
                note("interrupted")
                raise click.exceptions.Exit(130) from None
        raise click.exceptions.Exit(2)


@contextmanager
def _honouring_interrupts() -> Iterator[None]:
    """Libraries turn Ctrl-C into errors of their own, above all while they load. It still counts as one."""
    interrupted = False

    def interrupt(*_: object) -> None:
        nonlocal interrupted
        interrupted = True
        raise KeyboardInterrupt

    is_default = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if not (is_default and threading.current_thread() is threading.main_thread()):
        yield
        return
    signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    except Exception:
        if interrupted:
            raise KeyboardInterrupt from None
        raise
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    text = str(message)
    note(text if ": warning: " in text.partition("\n")[0] else f"warning: {text}")


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(package_name="neurorules", message="neurorules %(version)s")
def main() -> None:
    """Learn logic rules from data, run them, export them to ProbLog and compare them with the rules you know.

    Exit status: 0 success, 1 a negative verdict, 2 bad input or usage.
    """
    # Programs, CSV and JSON are UTF-8 whatever the locale.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
