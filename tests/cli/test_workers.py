import os
import signal
import subprocess
import sys
import time

import pytest

from symbayes.cli.workers import each

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="relies on fork and /proc")


def work(name):
    if name == "dies":
        os._exit(1)
    time.sleep(0.1 * (name == "slow"))
    return 1 // (name != "raises") * name.upper()


def test_results_keep_their_order_and_a_failure_is_only_its_own(monkeypatch):
    monkeypatch.delenv("SYMBAYES_DEBUG")
    found = list(each(work, lambda name, error: error, ["slow", "dies", "raises", "a", "dies", "b"], jobs=2))
    assert [found[0], found[3], found[5]] == ["SLOW", "A", "B"]
    assert "died" in found[1]
    assert "ZeroDivisionError" in found[2]


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_leaves_no_traceback_no_worker_and_no_file(tmp_path, interruption):
    pipes = [tmp_path / "a.tex", tmp_path / "b.tex"]
    for pipe in pipes:
        os.mkfifo(pipe)
    command = [sys.executable, "-m", "symbayes", "check", *pipes, "-j", "2", "-o", tmp_path / "report.html"]
    process = subprocess.Popen(command, stderr=subprocess.PIPE, start_new_session=True)
    with open(pipes[0], "w"), open(pipes[1], "w"):  # each opens once a worker is reading it
        process.send_signal(interruption)
        assert (process.communicate(timeout=10)[1], process.returncode) == (b"", 130)
        with pytest.raises(ProcessLookupError):
            os.killpg(process.pid, 0)
    assert sorted(tmp_path.iterdir()) == pipes
