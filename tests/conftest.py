import os
import re
import shutil
import subprocess

import pytest

from symbayes.cli import run

os.environ["SYMBAYES_DEBUG"] = "1"  # so that a failure of our own fails the test that meets it


@pytest.fixture
def program():
    """The path of a program that a test needs. Without it the test is skipped, but never in CI."""

    def find(name):
        if found := shutil.which(name):
            return found
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")

    return find


@pytest.fixture
def pdflatex(program, tmp_path):
    """Compiles a document, asserts that nothing reaches the margin, and returns the text on its pages."""

    def typeset(source):
        (tmp_path / "page.tex").write_text(source, "utf-8")
        command = [program("pdflatex"), "-no-shell-escape", "-interaction=batchmode", "-halt-on-error", "page.tex"]
        status = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=120).returncode
        log = (tmp_path / "page.log").read_text("latin-1")
        assert status == 0, log[log.find("\n!") :][:800]
        assert not re.findall(r"Overfull \\hbox.*\n.*|Missing character.*", log)
        return subprocess.check_output([program("pdftotext"), "page.pdf", "-"], cwd=tmp_path, encoding="utf-8")

    return typeset


@pytest.fixture
def cli(capsys):
    """Runs the command in this process, and returns its status, output and error output."""

    def command(*arguments):
        try:
            status = run([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return (status, *capsys.readouterr())

    return command
