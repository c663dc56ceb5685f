"""`check` and `solve` as a session calls them: on text or on a path."""

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from symbayes.check import check_document
from symbayes.errors import ReadError
from symbayes.prove.worksheet import facts_of
from symbayes.read.document import Document, Maths
from symbayes.read.files import document_from_text, read_document
from symbayes.read.markup.source import DOCUMENT_SUFFIXES
from symbayes.read.paths import PathName
from symbayes.read.problem import load_problem
from symbayes.render.report import Report
from symbayes.solve import Solution
from symbayes.solve import solve as solve_problem


def check(source: PathName, model: object = None, macros: Iterable[PathName] = ()) -> Report:
    r"""A verdict on each step of a document, which is given as its text or as its path.

    `model` is the model that the document is about: a problem file's path, a posterior or a solution. `macros` are
    LaTeX files of definitions.

    >>> import symbayes as sb
    >>> report = sb.check(r"\[ \theta^h \theta^{\alpha-1} = \theta^{h+\alpha} \]")
    >>> print(report.steps[0].verdict)
    wrong
    """
    return check_document(_document(source, macros), None if model is None else facts_of(model))


def solve(path: PathName) -> Solution:
    r"""The posterior, the answers and the worked solution of a problem file.

    >>> import pathlib, tempfile, symbayes as sb
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "coin.toml")
    ...     _ = path.write_text('prior = "p ~ Beta(1, 1)"\nlikelihood = "p**2"\nask = ["E(p)"]')
    ...     sb.solve(path).json()["answers"][0]["exact"]
    '3/4'
    """
    return solve_problem(load_problem(path))


def _document(source: PathName, macros: Iterable[PathName]) -> Document:
    if not isinstance(source, str | os.PathLike):
        raise ReadError(f"check takes the text of a document or its path, not {type(source).__name__}")
    if not isinstance(source, str) or _names_a_file(source):
        return read_document(source, macros)
    document = document_from_text(source, macros=macros)
    has_maths = any(isinstance(piece, Maths) for piece in document.pieces)
    if has_maths or re.search(r"(?<![\\\w{])[A-Za-z]{3,}\s+[A-Za-z]{2,}|[$%]", source):
        return document
    # A formula without its delimiters.
    return replace(document_from_text(f"\\[{source}\n\\]", macros=macros), sources=document.sources)


def _names_a_file(text: str) -> bool:
    if "\n" in text or len(text) > 1000:
        return False
    return os.path.exists(text) or (Path(text).suffix.lower() in DOCUMENT_SUFFIXES and not re.search(r"[$=]", text))
