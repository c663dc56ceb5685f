"""Work through files on several cores, in order, so that one file's failure is only its own."""

import os
import signal
import sys
from collections.abc import Callable, Generator, Sequence
from typing import Any, TypeVar

from symbayes.budget import as_if_first
from symbayes.cli.output import explain, is_terminal

Result = TypeVar("Result")
Failure = Callable[[str, str], Result]


def each(
    work: Callable[[str], Result], failure: Failure[Result], names: Sequence[str], jobs: int | None = None
) -> Generator[Result, None, None]:
    """`work(name)` for each name, or `failure(name, message)` where it raises or its process dies.

    Close the iterator to stop the workers.
    """
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    jobs = min(jobs or cores or 1, len(names))
    in_turn = ((k, _attempt(work, failure, name)) for k, name in enumerate(names))
    arrivals = _in_parallel(work, failure, names, jobs) if jobs > 1 else in_turn
    shows_progress = len(names) > 1 and is_terminal(sys.stderr)

    def progress(words: str) -> None:
        if shows_progress:
            print(f"\r\x1b[K{words}", end="", file=sys.stderr, flush=True)

    waiting: dict[int, Result] = {}
    try:
        for wanted in range(len(names)):
            while wanted not in waiting:
                progress(f"{wanted + len(waiting)} of {len(names)} files")
                k, result = next(arrivals)
                waiting[k] = result
            progress("")
            yield waiting.pop(wanted)
    finally:
        progress("")
        arrivals.close()


def _attempt(work: Callable[[str], Result], failure: Failure[Result], name: str) -> Result:
    try:
        return as_if_first(lambda: work(name))
    except Exception as error:
        return failure(name, explain(error))


def _in_parallel(work: Callable[[str], Result], failure: Failure[Result], names: Sequence[str], jobs: int) -> Any:
    import multiprocessing
    from multiprocessing.connection import wait

    # A forked worker starts with everything imported.
    context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    processes: dict[Any, Any] = {}
    busy: dict[Any, int] = {}
    todo = list(range(len(names)))[::-1]
    try:
        while todo or busy:
            while todo and len(busy) < jobs:
                pipe = next((pipe for pipe in processes if pipe not in busy), None)
                if pipe is None:
                    pipe, far = context.Pipe()
                    processes[pipe] = context.Process(target=_serve, args=(far, pipe, work, failure), daemon=True)
                    processes[pipe].start()
                    far.close()
                busy[pipe] = todo.pop()
                pipe.send(names[busy[pipe]])
            ready: list[Any] = wait(list(busy))
            for pipe in ready:
                k = busy.pop(pipe)
                try:
                    yield k, pipe.recv()
                except (EOFError, OSError):
                    processes.pop(pipe).join()
                    yield k, failure(names[k], "the process that was reading it died, perhaps for lack of memory")
    finally:
        for process in multiprocessing.active_children():
            if process in processes.values():
                process.kill()
                process.join()


def _serve(pipe: Any, parents_end: Any, work: Callable[[str], Result], failure: Failure[Result]) -> None:
    for interruption in (signal.SIGINT, signal.SIGTERM):
        signal.signal(interruption, signal.SIG_DFL)  # ends the worker at once, and silently
    parents_end.close()
    try:
        while True:
            pipe.send(_attempt(work, failure, pipe.recv()))
    except (EOFError, OSError):
        pass  # the parent has gone
