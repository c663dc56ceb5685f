"""The files in derivations/ are what the code writes today, and each passes the checker."""

import logging
import runpy
from collections import Counter
from pathlib import Path

import pytest

from symbayes.check import check_document
from symbayes.read.files import document_from_text

FOLDER = Path(__file__).parents[2] / "derivations"
SOURCES = runpy.run_path(str(FOLDER / "regenerate.py"))["sources"]()


@pytest.mark.parametrize("path", SOURCES, ids=lambda path: path.stem)
def test_a_file_is_current_and_checks(path, caplog):
    with caplog.at_level(logging.INFO, "symbayes"):
        source = SOURCES[path]().latex()
    assert not caplog.messages
    assert path.read_text("utf-8") == source, "run: python derivations/regenerate.py"
    verdicts = Counter(str(step.verdict) for step in check_document(document_from_text(source)).steps)
    assert verdicts["wrong"] == verdicts["unchecked"] == 0
    assert verdicts["proved"] >= 3


def test_every_file_compiles_and_fits_the_page(pdflatex):
    from symbayes.render.derivation import document

    assert "fire department" in pdflatex(document([make() for make in SOURCES.values()], "latex", plots=False))
