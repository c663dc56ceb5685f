"""Problems, from a file or from their parts.

`statement` and `formula` read one entry, and `entries` relates them. `namespace` puts in the data, `assembly` makes
the `Problem` of `model`, and `asks` reads its questions.
"""

import re
import tomllib
from collections.abc import Iterable, Mapping, Set
from contextlib import nullcontext
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import Any

import sympy as sp

from symbayes.errors import ReadError
from symbayes.read.data import Datum, files_named, read_datum
from symbayes.read.data.observations import joined_batches
from symbayes.read.expression import plain_text, quoted, suggestion
from symbayes.read.paths import PathName, read_text
from symbayes.read.problem.asks import read_ask
from symbayes.read.problem.assembly import assemble
from symbayes.read.problem.entries import Entries, at
from symbayes.read.problem.model import Ask, Problem
from symbayes.read.problem.names import leaves, name_text, names_of
from symbayes.read.problem.namespace import Namespace

__all__ = ["Ask", "Problem", "load_problem", "make_problem", "read_ask", "with_data"]

_MODEL_KEYS = ("prior", "likelihood", "param", "support")
_KEYS = (*_MODEL_KEYS, "data", "ask", "assume", "title", "question", "compare")
_MAIN = "main"


def load_problem(path: PathName) -> Problem:
    """The problem in a TOML file. Each message starts with the file's name."""
    text = read_text(path).replace("\u00a0", " ")  # as pasted from a web page
    with at(path):
        table = _toml(text)
        _check_keys(table, _KEYS)
        for section in ("data", "compare"):
            if not isinstance(table.setdefault(section, {}), dict):
                raise ReadError(f"{section} is a table, written under a line [{section}]")
        if misplaced := table["data"].keys() & set(_KEYS) - table.keys():
            raise ReadError(f"{min(misplaced)} is under [data]; move it above that line")
        data, folder = table.pop("data"), Path(path).parent
        values, notes = _read_data(data, folder)
        problem = make_problem(table.pop("prior", None), table.pop("likelihood", None), values, notes=notes, **table)
    return replace(problem, file=str(path), sources=files_named(data, folder))


def make_problem(
    prior: object,
    likelihood: object,
    data: Mapping[Any, object] | None = None,
    *,
    param: object = None,
    support: object = None,
    ask: object = (),
    assume: object = (),
    title: object = "",
    question: object = "",
    compare: Mapping[str, object] | None = None,
    notes: Iterable[str] = (),
) -> Problem:
    """A problem from the keys of a problem file. Entries may also be SymPy expressions and `sympy.stats` variables."""
    values, fresh = _read_data(data)
    notes = (*notes, *fresh)
    main = {"prior": prior, "likelihood": likelihood, "param": param, "support": support}
    parts: dict[str, Any] = {**main, "data": values, "ask": _listed(ask), "assume": _listed(assume), "notes": notes}
    parts |= {"title": title, "question": question, "compare": compare}
    models = _compared(main, compare) if compare else {"": main}
    fields = {"title": str(title), "question": str(question), "labels": tuple(models), "sources": files_named(data)}
    problems = []
    for label, model in models.items():
        with nullcontext() if label in ("", _MAIN) else at(f"compare {label}"):
            namespace = Namespace(_entries(model, values), values)
            problem = assemble(namespace, model["support"], parts["assume"], notes, label=label, parts=parts, **fields)
            asks = tuple(read_ask(str(text), problem) for text in parts["ask"])
            problems.append(replace(problem, asks=asks) if asks else problem)
    return replace(problems[0], alternatives=tuple(problems[1:])) if problems[1:] else problems[0]


def _compared(main: dict[str, object], compare: Mapping[str, object]) -> dict[str, dict[str, object]]:
    """Each model by its label. One under `compare` states only how it differs from the one at the top."""
    models = {} if main["prior"] is None or main["likelihood"] is None else {_MAIN: main}
    for label, entry in compare.items():
        with at(f"compare {label}"):
            changes = entry if isinstance(entry, Mapping) else {"prior": entry}
            _check_keys(changes, _MODEL_KEYS)
            if label in models:
                raise ReadError("that is the label of the model at the top")
            restated = "~" in str(changes.get("prior")).replace("\\sim", "~")
            models[label] = {**main, **({"param": None, "support": None} if restated else {}), **changes}
    return models


def with_data(problem: Problem, more: Mapping[Any, object]) -> Problem:
    """The problem with more observations after those that it has."""
    parts = dict(problem.parts)
    observed = {str(law.name): law.distribution.is_vector for law in problem.likelihoods}
    values, notes = _read_data(more)
    observed |= dict.fromkeys(_bare_observations(problem, values.keys()), False)
    parts["data"], parts["notes"] = joined_batches(parts["data"], values, observed), (*parts["notes"], *notes)
    if not re.search(r"\bn\b", f"{parts['prior']} {parts['likelihood']}") and problem.likelihoods:
        parts["data"].pop("n", None)  # it could only be the number of observations, which has changed
    return replace(make_problem(**parts), file=problem.file)


def _bare_observations(problem: Problem, given: Set[str]) -> set[str]:
    """The names that more data give to a bare likelihood. In p^h (1 - p)^t, a new h would bring the old t again."""
    if not problem.factors:
        return set()
    data = problem.parts["data"]
    entries = _entries(problem.parts, data)
    in_laws = set().union(*(entry.mentions for entry in entries.laws.values()))
    found: set[str] = set()
    for entry in entries.all:
        if entry.name or not entry.mentions & given:
            continue
        for factor in sp.Mul.make_args(entry.body):
            names = names_of(leaves(factor))
            if names & entries.laws.keys() and names & data.keys() and not names & given:
                missing = min(names & data.keys())
                raise ReadError(f"the likelihood takes {missing} with each observation; give its new value too")
        found |= entry.mentions & given - in_laws
    return found if not entries.laws.keys() & given else set()


def _entries(model: Mapping[str, object], data: Mapping[str, Datum]) -> Entries:
    priors, likelihoods = _listed(model["prior"]), _listed(model["likelihood"])
    if not priors or not likelihoods:
        key, example = ("likelihood", "x ~ Binomial(10, theta)") if priors else ("prior", "theta ~ Beta(2, 2)")
        raise ReadError(f'the {key} is missing; give one, as in {key} = "{example}"')
    params = []
    for param in _listed(model["param"]):
        if isinstance(param, str):
            params += re.findall(r"[^\s,]+", re.sub(r"[$\\(){}]", "", plain_text(param)))
        elif getattr(param, "is_symbol", False):
            params.append(param)
        else:
            raise ReadError(f"param: {quoted(param)} is not a name")
    return Entries(priors, likelihoods, params, data)


def _listed(value: object) -> list:
    if isinstance(value, Iterable) and not isinstance(value, str | Mapping | sp.Expr):
        return list(value)
    return [] if value is None else [value]


def _read_data(data: object, folder: Path | None = None) -> tuple[dict[str, Datum], list[str]]:
    """The values by name, and notes on how they were read."""
    if data is None:
        return {}, []
    if not hasattr(data, "items"):
        raise ReadError('data maps each name to its value, as in {"y": [2, 0, 3]}')
    values, notes = {}, []
    for key, value in data.items():
        name = re.sub(r"\[[a-z]\]$", "", plain_text(name_text(key)))
        with at(f"data {name}"):
            if name in values:
                raise ReadError("it is given twice")
            values[name], own = read_datum(value, folder)
            notes += own
    return values, notes


def _check_keys(table: Mapping[str, object], known: tuple[str, ...]) -> None:
    for key in table:
        if key not in known:
            raise ReadError(f"unknown key {quoted(key)}{suggestion(key, known) or '; values go under a line [data]'}")


def _toml(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text, parse_float=Decimal)
    except (ValueError, ArithmeticError, RecursionError) as error:
        place = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1] if place else ""
        hints = {
            "^```": "delete the lines of backticks",
            r'".*\\': "put LaTeX in single quotes",
            "[“”‘’]": "use straight quotes",
            "[\u200b\ufeff]": "the line has an invisible character; type its spaces again",
            r"=\s*[^\s\"'\[{]*[a-zA-Z/]": "put a formula in quotes",
            r"\d,\d+\s*$|[ \[=]\.\d": "write a decimal as in 0.5",
        }
        hint = next((f"; {hint}" for pattern, hint in hints.items() if re.search(pattern, line[:1000])), "")
        reason = error if isinstance(error, tomllib.TOMLDecodeError) else "a number or its nesting is past the limit"
        raise ReadError(f"it is not valid TOML: {reason}{hint}") from None
