"""The questions of a problem, such as `E(theta)` and `plugin(P(y_new > 5))`."""

import ast
import re
from difflib import get_close_matches
from typing import cast

import sympy as sp
from sympy.core.symbol import Str

from symbayes.errors import ReadError, SymbayesError
from symbayes.read.expression import Syntax, identifier, plain_text, quoted, suggestion
from symbayes.read.notation import INDEX
from symbayes.read.problem.model import Ask, AskKind, Problem, Stage
from symbayes.read.problem.names import leaves, names_of, renamed, running_parts
from symbayes.terms.names import is_prediction

_STAGES = ("prior", "plugin")
_WITH_PROBABILITY = ("quantile", "interval", "hdi")
_ARGUMENTS = {"evidence": 0, **dict.fromkeys(("Cov", "Corr", *_WITH_PROBABILITY), 2)}  # the others take one
# How each ask is written.
_USAGE = {
    **{kind: f"{kind}(theta)" for kind in ("E", "Var", "SD", "mode", "median", "mle", "density", "conditional")},
    **{kind: f"{kind}(a, b)" for kind in ("Cov", "Corr", "bayes_factor")},
    **{kind: f"{kind}(theta, 0.95)" for kind in _WITH_PROBABILITY},
    "P": "P(theta > 0.5)",
    "evidence": "evidence()",
    "pseudocounts": "pseudocounts(theta)",
}
_SYNONYMS = {kind.lower(): kind for kind in _USAGE if len(kind) > 1}
_SYNONYMS |= {"mean": "E", "variance": "Var", "pr": "P", "map": "mode", "hpd": "hdi", "distribution": "density"}


def read_ask(text: str, problem: Problem) -> Ask:
    """An ask that cannot be read comes back with its `error`, so that the others can still be answered."""
    try:
        return _read(text, problem)
    except SymbayesError as error:
        return Ask(text, error=str(error))


def _read(text: str, problem: Problem) -> Ask:
    syntax = Syntax(_as_python(text, problem))
    called, nodes = _call(syntax.root)
    stage: Stage = "posterior"
    if called in _STAGES:
        if len(nodes) != 1 or _call(nodes[0])[0] in _STAGES:
            raise ReadError(f"{called} takes one ask, as in {called}(E(theta))")
        stage, (called, nodes) = cast(Stage, called), _call(nodes[0])
    kind = cast(AskKind, called)
    if kind == "bayes_factor" and all(isinstance(node, ast.Name | ast.Constant) for node in nodes):
        return Ask(text, kind, _labels([syntax.quote(node).strip('"') for node in nodes], problem), stage)
    if kind == "pseudocounts" and not nodes and len(problem.unknowns) == 1:
        return Ask(text, kind, problem.unknowns, stage)
    usage = _USAGE[kind]
    if len(nodes) != _ARGUMENTS.get(kind, 1):
        raise ReadError(f"{kind} is written as in {usage}")
    read = syntax.event if kind in ("P", "bayes_factor") else syntax.expression
    written = [read(node) for node in nodes]
    if "e" not in problem.names:
        written = [renamed(arg, {"e": sp.E}) for arg in written]
    _check_names(written[:1] if kind in _WITH_PROBABILITY else written, problem)
    args = tuple(with_components(sp.Tuple(*(renamed(arg, problem.names) for arg in written)), problem))
    level = args[1] if kind in _WITH_PROBABILITY and args[1].is_number else sp.S.Half
    if not (0 <= level <= 1 if kind == "quantile" else 0 < level < 1):
        raise ReadError(f"the second argument is a probability between 0 and 1, as in {usage}")
    return Ask(text, kind, args, stage)


def _as_python(text: str, problem: Problem) -> str:
    """People write `P(x = 1)`, `E[theta]` and `E(theta | y)`."""
    text = re.sub(r"(?<![<>=!])=(?!=)", "==", plain_text(text))
    given = "|".join(["data", *(re.escape(str(name)) for name in problem.observed)])
    for bar in re.finditer(rf" ?\| ?(?:{given})(?: ?, ?(?:{given}))*(?=[)\]]+$)", text):
        names = set(re.findall(r"\w+", bar[0]))
        if not text.startswith("prior") and ("data" in names or len(names) == len(problem.observed)):
            text = text[: bar.start()] + text[bar.end() :]
    if "|" in text:
        for_events = "; for P(A | B), put B in the data, or divide P(A and B) by P(B)"
        advice = for_events if text.startswith("P") else ", so put a condition in the data"
        raise ReadError(f"every ask is given all the data{advice}")
    return text


def _call(node: ast.AST) -> tuple[str, list[ast.expr]]:
    match node:
        case ast.Call(func=ast.Name() as head, args=args, keywords=[]):
            pass
        case ast.Subscript(value=ast.Name() as head, slice=inside):
            args = [inside]
        case _:
            raise ReadError("an ask is one call, such as E(theta), P(theta > 0.5) or evidence()")
    name = identifier(head)
    kind = name if name in _USAGE or name in _STAGES else _SYNONYMS.get(name.lower())
    if kind is None:
        known = (*_USAGE, *_STAGES)
        raise ReadError(f"unknown ask {name}{suggestion(name, known) or '; the asks are ' + ', '.join(known)}")
    return kind, args


def _labels(labels: list[str], problem: Problem) -> tuple[Str, ...]:
    known = problem.labels
    if len(known) < 2:
        raise ReadError("a Bayes factor needs an event, or another model under [compare]")
    if len(labels) == 1:
        labels = [known[0], *labels]
    labels = labels or list(known)
    if len(labels) != 2:
        raise ReadError(f"name two of the models, as in bayes_factor({known[0]}, {known[1]})")
    for label in labels:
        if label not in known:
            raise ReadError(f"no model is labelled {quoted(label)}{suggestion(label, known)}")
    return tuple(map(Str, labels))


def with_components(arg: sp.Basic, problem: Problem) -> sp.Basic:
    """`theta[j]` is `theta[i]` where `j` means nothing else, and a numbered component has to exist."""
    sizes = {law.name: law.count for law in problem.facts.laws}
    for law in (*problem.facts.laws, *problem.predictions):
        if law.count is None and law.distribution.is_vector:
            sizes[law.name] = next((len(x) for x in law.distribution.args if isinstance(x, sp.Tuple)), None)
    for part in arg.atoms(sp.Indexed):
        index, size = part.indices[0], sp.sympify(sizes.get(part.base) or sp.oo, strict=True)
        if index.is_number and not (index.is_Integer and index >= 1 and not (size.is_number and index > size)):
            raise ReadError(f"there is no {part}, as components count from 1{f' to {size}' if size.is_Integer else ''}")
    indices = {part.indices[0] for part in running_parts(arg) if str(part.indices[0]) not in problem.names}
    return arg.xreplace({indices.pop(): INDEX}) if len(indices) == 1 else arg


def _check_names(args: list[sp.Basic], problem: Problem) -> None:
    """A new name is a constant, as `c` is in `E((c - theta)**2)`, unless it looks like a slip."""
    variables = {str(law.name) for law in (*problem.facts.laws, *problem.predictions)}
    for arg in args:
        names = names_of(leaves(arg))
        for name in sorted(names - variables - problem.names.keys() - {"pi", "i"}):
            near = get_close_matches(name, variables, n=1, cutoff=0.75)
            if is_prediction(name) or not names & variables or (near and not name.startswith(near[0])):
                hint = suggestion(name, variables) or f"; the variables are {', '.join(sorted(variables))}"
                raise ReadError(f"unknown name {name}{hint}")
        for vector in arg.atoms(sp.IndexedBase):
            if isinstance(problem.names.get(vector.name), sp.Symbol):
                raise ReadError(f"{vector} is one number and has no components")
