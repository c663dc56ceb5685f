"""The `symbayes` command. SymPy is imported only once the arguments have been read."""

import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from symbayes.cli.arguments import parse
from symbayes.cli.output import UNUSABLE, complain, explain


def run(argv: Sequence[str]) -> int:
    """Run one command and return its exit status."""
    arguments = parse(argv)
    try:
        return int(import_module(f"symbayes.cli.{arguments.command}").run(arguments))
    except BrokenPipeError:
        raise
    except Exception as error:
        complain(explain(error))
        return UNUSABLE


def main() -> NoReturn:
    # SymPy makes many objects and few cycles, and frequent collection would cost a fifth of a short run.
    gc.set_threshold(400_000, 20, 20)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        status = run(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        status = 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 141
    gc.freeze()  # spares the collections at exit
    sys.exit(status)
