"""`symbayes check`."""

import argparse
import json
import os
import sys
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from symbayes.check import check_document
from symbayes.cli.output import DONE, MISTAKEN, UNUSABLE, Destination, complain, is_terminal
from symbayes.cli.workers import each
from symbayes.context.context import Context
from symbayes.errors import ReadError, SymbayesError
from symbayes.limits import FILE_BYTES
from symbayes.read.files import document_from_text, read_document
from symbayes.read.markup.source import DOCUMENT_SUFFIXES
from symbayes.render import diagnostics, html_report
from symbayes.render.findings import Tally
from symbayes.render.report import Report


class _Checked(NamedTuple):
    tally: Tally
    written: str
    included: tuple[Path, ...] = ()


def _check(model: Context | None, piped: bytes, to: Destination, name: str) -> _Checked:
    """Check a file and print its report, both of which a worker can do."""
    if os.path.isdir(name):
        raise ReadError(f"{name}: the folder has no document ({', '.join(sorted(DOCUMENT_SUFFIXES))})")
    if name == "-":
        document = document_from_text(piped.decode("utf-8", "replace"), "<stdin>", to.arguments.macros)
    else:
        document = read_document(name, to.arguments.macros)
    report = replace(check_document(document, model), file=document.name)
    return _Checked(report.tally, _printed(report, to), document.included)


def _failure(to: Destination, name: str, error: str) -> _Checked:
    report = Report("<stdin>" if name == "-" else name, error=error)
    return _Checked(report.tally, _printed(report, to))


def _printed(report: Report, to: Destination) -> str:
    if to.format == "json":
        return json.dumps(report.json()) + "\n"
    if to.format == "github":
        return diagnostics.annotations(report.tally, report.steps, to.arguments.strict)
    if to.format == "html":
        return html_report.section(report.tally, report.steps)
    return "" if report.tally.is_unread else report.text(to.colour, to.arguments.all)


def run(arguments: argparse.Namespace) -> int:
    if not arguments.files and sys.stdin.isatty():
        raise SymbayesError("give a document or a folder to check (see symbayes check --help)")
    if arguments.jobs is not None and arguments.jobs < 1:
        raise SymbayesError("--jobs must be at least 1")
    names = [name for path in arguments.files or ["-"] for name in [*_documents(path)] or [path]]
    model, model_files = _model(arguments.model) if arguments.model else (None, ())
    destination = Destination(arguments, [*names, *arguments.macros, *model_files])
    piped = sys.stdin.buffer.read(4 * FILE_BYTES + 1) if "-" in names else b""
    work, failure = partial(_check, model, piped, destination), partial(_failure, destination)
    has_overview = destination.format == "text" and len(names) > 1
    tallies, sections = [], []
    with closing(each(work, failure, names, arguments.jobs)) as results:
        for tally, written, included in results:
            destination.protect(included)
            tallies.append(tally)
            if tally.error:
                complain(tally.error, tally.file)
                for source in (tally.file, *arguments.macros):
                    destination.protect_named_in(source)
            if destination.format == "html":
                sections.append(written)
            elif written:
                destination.write(written + "\n" if has_overview else written)
    if sections:
        destination.write(html_report.linked_page(tallies, sections))
    elif has_overview:
        destination.write(diagnostics.overview_table(tallies, destination.colour))
    destination.close()
    if destination.path and is_terminal(sys.stdout):
        print(diagnostics.overview_table(tallies, colour=False), end="")
    if any(tally.error for tally in tallies):
        return UNUSABLE
    return MISTAKEN if any(t.counts["wrong"] or (arguments.strict and t.counts["unchecked"]) for t in tallies) else DONE


def _model(path: str) -> tuple[Context, tuple[str, ...]]:
    """The model in a problem file, and the files that were read for it."""
    from symbayes.prove.worksheet import facts_of  # most runs have no model, and start sooner without these
    from symbayes.read.problem import load_problem

    problem = load_problem(path)
    return facts_of(problem), (path, *problem.sources)


def _documents(path: str) -> Iterator[str]:
    """The documents in a folder and below it, in order. Hidden files and what archivers leave are not documents."""
    for folder, folders, files in os.walk(path):
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__")))
        for name in sorted(files):
            file = Path(folder, name)
            is_document = file.suffix.lower() in DOCUMENT_SUFFIXES and not name.startswith(".")
            if is_document and (file.is_file() or not file.exists()):
                yield str(file)
