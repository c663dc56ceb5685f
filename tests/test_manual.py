"""The examples in the docstrings, the README, the manual and the tour all run as written."""

import doctest
import importlib
import pkgutil
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import nbclient
import nbformat
import pytest

import symbayes

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
MODULES = [module.name for module in pkgutil.walk_packages(symbayes.__path__, "symbayes.")]
OPTIONS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def test_docstrings():
    assert [
        name for name in MODULES if doctest.testmod(importlib.import_module(name), optionflags=OPTIONS).failed
    ] == []


def test_every_public_name_has_an_example():
    assert [name for name in symbayes.__all__ if ">>>" not in (getattr(symbayes, name).__doc__ or "")] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples(page, cli, tmp_path, monkeypatch):
    """Python sessions are doctests, `sh` commands must succeed, and a `console` block must print what it shows."""
    shutil.copytree(ROOT / "derivations", tmp_path / "derivations")
    monkeypatch.chdir(tmp_path)
    for command in re.findall(r"^symbayes (.*)", "".join(blocks(page, "sh")).replace("\\\n", ""), re.MULTILINE):
        words = [found for word in shlex.split(command, comments=True) for found in _expanded(word)]
        if not command.endswith(".pdf") or shutil.which("pdflatex"):
            assert cli(*words)[::2] in [(0, ""), (words[0] == "check", "")], command
    for command, shown in re.findall(r"^\$ symbayes (.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks(page, "console")), re.M):
        printed = "".join(cli(*shlex.split(command))[1:])
        assert doctest.OutputChecker().check_output(shown, printed, OPTIONS), printed
    session = doctest.DocTestParser().get_doctest("\n".join(blocks(page, "(?:python|pycon)")), {}, page.name, None, 0)
    assert doctest.DocTestRunner(optionflags=OPTIONS).run(session).failed == 0


def _expanded(word):
    return sorted(Path().glob(word)) if re.search(r"\*\.\w+$", word) else [word]


def test_links_lead_somewhere():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\(([\w./-]+\.\w+)[)#]", page.read_text("utf-8"))]
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


def test_the_tour_runs_and_its_results_display_themselves():
    tour = nbformat.read(ROOT / "derivations" / "tour.ipynb", as_version=4)
    nbclient.execute(tour, cwd=str(ROOT / "derivations"), timeout=120)
    kinds = {kind for cell in tour.cells for output in cell.get("outputs", ()) for kind in output.get("data", ())}
    assert kinds >= {"text/markdown", "text/latex", "text/html", "image/png"}


def test_using_symbayes_changes_no_global_setting():
    script = """
import gc, sys, decimal, mpmath, sympy
from sympy.core.parameters import global_parameters
from sympy.printing.printer import Printer
def settings():
    return repr((mpmath.mp, vars(global_parameters), Printer._global_settings, sys.getrecursionlimit(), mpmath.mp.prec,
                 sys.get_int_max_str_digits(), gc.get_threshold(), decimal.getcontext().prec, vars(sympy.Basic).keys()))
before = settings()
from symbayes import *
posterior("p ~ Beta(2, 2)", "x ~ Binomial(3, p)", {"x": 2}).derivation.html()
check("$(a + b)^2 = a^2 + b^2$")
print(before == settings())
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "True\n"
