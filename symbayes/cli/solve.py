"""`symbayes solve`."""

import argparse
import json
import re
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from symbayes.cli.output import DONE, UNUSABLE, Destination, complain
from symbayes.cli.workers import each
from symbayes.errors import SymbayesError
from symbayes.read.data import data_from_flags
from symbayes.read.problem import load_problem, make_problem
from symbayes.read.problem.model import Problem
from symbayes.solve import solve

if TYPE_CHECKING:
    from symbayes.render.derivation import Derivation

_FLAGS = "<flags>"
_OPTIONAL_PARTS = ("ask", "assume", "param", "support")


class _Solved(NamedTuple):
    record: dict[str, Any]
    derivation: "Derivation | None" = None
    sources: tuple[str, ...] = ()


def run(arguments: argparse.Namespace) -> int:
    flags = [flag for flag in ("prior", "likelihood", "data", *_OPTIONAL_PARTS) if vars(arguments)[flag]]
    if arguments.files and flags:
        raise SymbayesError(f"--{flags[0]} states a problem in flags, so it cannot go with a problem file")
    if not arguments.files and not arguments.prior:
        raise SymbayesError("give a problem file, or --prior and --likelihood (see symbayes solve --help)")
    destination = Destination(arguments, arguments.files)
    is_json, names = destination.format == "json", arguments.files or [_FLAGS]
    status, derivations = DONE, []
    with closing(each(partial(_solve, arguments, is_json), _failure, names, None if is_json else 1)) as results:
        for record, derivation, sources in results:
            destination.protect(sources)
            if record["error"]:
                complain(record["error"], record["file"] if arguments.files else "")
                status = UNUSABLE
                destination.protect_named_in(record["file"], " ".join(arguments.data))
            if is_json:
                destination.write(_line(record))
            elif derivation:
                derivations.append(derivation)
    if derivations:
        if len(names) == 1 and arguments.title:
            derivations, arguments.title = [replace(derivations[0], title=arguments.title)], ""
        destination.write_derivations(derivations)
    destination.close()
    return status


def _solve(arguments: argparse.Namespace, is_json: bool, name: str) -> _Solved:
    problem = load_problem(name) if arguments.files else _from_flags(arguments)
    solution = solve(problem)
    record = {"file": name} | solution.json()
    if not is_json or arguments.steps:
        record["error"] = record["error"] or solution.derivation.fault
    if is_json and arguments.steps:
        record["steps"] = solution.derivation.json()["steps"]
    return _Solved(record, None if is_json else solution.derivation, problem.sources)


def _line(record: dict[str, Any]) -> str:
    """JSON's numbers have no range, so a value past that of a double is written in full."""
    return re.sub(r'"value": [\w.+-]+(, "decimal": "([\d.e+-]+)")', r'"value": \2\1', json.dumps(record)) + "\n"


def _failure(name: str, error: str) -> _Solved:
    return _Solved({"file": name, "error": error, "posterior": None, "answers": []})


def _from_flags(arguments: argparse.Namespace) -> Problem:
    named_parts = {key: vars(arguments)[key] for key in _OPTIONAL_PARTS if vars(arguments)[key]}
    return make_problem(arguments.prior, arguments.likelihood, data_from_flags(arguments.data), **named_parts)
