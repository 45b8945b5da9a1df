"""The process of the `neurorules` command."""

import atexit
import gc


def run() -> None:
    # Imports make many objects and no garbage, and the end of the process needs no search for any.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    from neurorules.cli.main import main

    main(prog_name="neurorules")


if __name__ == "__main__":
    run()
