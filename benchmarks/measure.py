"""Timing, and the rows of the report. A clock is CPU time unless a row says otherwise."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

SYMBAYES = str(Path(sys.executable).with_name("symbayes"))


class Row(NamedTuple):
    """A figure beside its target, which is a lower bound if `at_least` and otherwise an upper one."""

    work: str
    figure: float | None
    target: float
    detail: str = ""
    at_least: bool = False
    unit: str = "x"

    @property
    def met(self) -> bool:
        return self.figure is not None and (self.figure >= self.target if self.at_least else self.figure <= self.target)

    def __str__(self) -> str:
        figure = "not run" if self.figure is None else f"{self.figure:.3g}{self.unit}"
        target = f"{'>=' if self.at_least else '<='} {self.target:g}{self.unit}"
        outcome = "" if self.figure is None else "met" if self.met else "MISSED"
        return f"{outcome:7}{self.work:58}{figure:>10}  {target:11}{self.detail}"


class Usage(NamedTuple):
    cpu: float
    wall: float
    megabytes: float
    output: str


def cpu_time(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def process(*command: object, statuses: tuple[int, ...] = (0,)) -> Usage:
    """Run a command to its end. Its CPU time includes its workers', and its memory is the largest process's."""
    started = time.perf_counter()
    with subprocess.Popen(
        list(map(str, command)), stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True
    ) as child:
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode not in statuses:
        raise subprocess.CalledProcessError(child.returncode, command[:3], output)
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Usage(usage.ru_utime + usage.ru_stime, time.perf_counter() - started, megabytes, output)
