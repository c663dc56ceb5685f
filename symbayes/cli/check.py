"""`symbayes check`."""

import argparse
import json
import os
import sys
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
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
from symbayes.render.diagnostics import Tally
from symbayes.render.report import Report


class _Checked(NamedTuple):
    tally: Tally
    written: str
    included: tuple[Path, ...] = ()


@dataclass(frozen=True)
class _Checker:
    """Checks and prints a file, both of which a worker can do."""

    arguments: argparse.Namespace
    model: Context | None
    format: str
    colour: bool
    piped: bytes

    def check(self, name: str) -> _Checked:
        macros = self.arguments.macros
        if os.path.isdir(name):
            raise ReadError(f"{name}: the folder has no document ({', '.join(sorted(DOCUMENT_SUFFIXES))})")
        document = (
            document_from_text(self.piped.decode("utf-8", "replace"), "<stdin>", macros)
            if name == "-"
            else read_document(name, macros)
        )
        report = replace(check_document(document, self.model), file=document.name)
        return self._printed(report)._replace(included=document.included)

    def failure(self, name: str, error: str) -> _Checked:
        return self._printed(Report("<stdin>" if name == "-" else name, error=error))

    def _printed(self, report: Report) -> _Checked:
        printers = {
            "text": lambda: "" if report.is_unread else diagnostics.text(report, self.colour, self.arguments.all),
            "json": lambda: json.dumps(report.json()) + "\n",
            "github": lambda: diagnostics.annotations(report, self.arguments.strict),
            "html": lambda: html_report.section(report),
        }
        return _Checked(Tally(report.file, report.counts, report.error), printers[self.format]())


def run(arguments: argparse.Namespace) -> int:
    if not arguments.files and sys.stdin.isatty():
        raise SymbayesError("give a document or a folder to check (see symbayes check --help)")
    if arguments.jobs is not None and arguments.jobs < 1:
        raise SymbayesError("--jobs must be at least 1")
    names = [name for path in arguments.files or ["-"] for name in [*_documents(path)] or [path]]
    model, model_files = _model(arguments.model) if arguments.model else (None, ())
    destination = Destination(arguments, [*names, *arguments.macros, *model_files])
    piped = sys.stdin.buffer.read(4 * FILE_BYTES + 1) if "-" in names else b""
    checker = _Checker(arguments, model, destination.format, destination.colour, piped)
    tallies, sections = [], []
    with closing(each(checker.check, checker.failure, names, arguments.jobs)) as results:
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
                destination.write(written + "\n" * (destination.format == "text" and len(names) > 1))
    if sections:
        destination.write(html_report.page(tallies, sections))
    elif destination.format == "text" and len(names) > 1:
        destination.write(diagnostics.table(tallies, destination.colour))
    destination.close()
    if destination.path and is_terminal(sys.stdout):
        print(diagnostics.table(tallies, colour=False), end="")
    if any(tally.error for tally in tallies):
        return UNUSABLE
    return MISTAKEN if any(t.counts["wrong"] or (arguments.strict and t.counts["unchecked"]) for t in tallies) else DONE


def _model(path: str) -> tuple[Context, tuple[str, ...]]:
    """The model in a problem file, and the files that were read for it."""
    from symbayes.prove.proof import facts_of  # most runs have no model, and start sooner without these
    from symbayes.read.problem import load_problem

    problem = load_problem(path)
    return facts_of(problem), (path, *problem.sources)


def _documents(path: str) -> Iterator[str]:
    """The documents in a folder and below it, in order. Hidden files and what archivers leave are not documents."""
    for folder, folders, files in os.walk(path):
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__")))
        for name in sorted(files):
            file = Path(folder, name)
            if (
                file.suffix.lower() in DOCUMENT_SUFFIXES
                and not name.startswith(".")
                and (file.is_file() or not file.exists())
            ):
                yield str(file)
