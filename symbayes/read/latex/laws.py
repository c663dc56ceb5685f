"""Named distributions, under each convention that books use for them."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import takewhile

import sympy as sp

from symbayes.errors import ReadError, SymbayesError
from symbayes.families import Components, Discrete, Distribution, Mixture, NegativeBinomial, lookup
from symbayes.read.latex import events, series
from symbayes.read.latex.base import BaseReader
from symbayes.read.latex.nodes import EDGE, Kind, Nodes, has_sign, spelling, split_at
from symbayes.read.latex.signs import GREEK
from symbayes.terms.probability import NamedDensity

# The ways to read a family's arguments when they have no keywords. The first is the default.
_WAYS: dict[str, dict[str, Callable[..., tuple[tuple, dict]]]] = {
    "Gamma": {key: lambda shape, second, key=key: ((shape,), {key: second}) for key in ("rate", "scale")},
    "Exponential": {key: lambda only, key=key: ((), {key: only}) for key in ("rate", "scale")},
    "Normal": {key: lambda mean, second, key=key: ((mean,), {key: second}) for key in ("var", "sd", "precision")},
    "InverseGamma": {"scale": lambda a, b: ((a, b), {}), "inverse": lambda a, b: ((a, 1 / b), {})},
    "Pareto": {"minimum": lambda a, b: ((a, b), {}), "shape": lambda a, b: ((b, a), {})},
    "NegativeBinomial": {
        "failures": lambda r, p: ((r, p), {}),
        "successes": lambda r, p: ((r, 1 - p), {}),
        "odds": lambda r, odds: ((r, odds / (1 + odds)), {}),
    },
    "StudentT": {"scale": lambda *args: (args, {}), "square": lambda *args: ((*args[:2], *map(sp.sqrt, args[2:])), {})},
}
CONVENTIONS = {family: tuple(ways) for family, ways in _WAYS.items()} | {"Geometric": ("trials", "failures")}
# Books agree on what the arguments of these mean, apart from the conventions above.
_STANDARD = {
    *CONVENTIONS, "Bernoulli", "Binomial", "Poisson", "Beta", "Uniform", "LogNormal", "ChiSquared", "Dirichlet",
    "Multinomial", "Categorical", "ScaledInverseChiSquared", "Cauchy", "BetaBinomial", "Truncated", "DiscreteUniform",
} - {"NegativeBinomial"}  # fmt: skip
_SPELLINGS = {
    "invchi2": "ScaledInverseChiSquared", "lnn": "LogNormal", "g": "Gamma", "n": "Normal", "u": "Uniform",
    "bet": "Beta", "p": "Poisson",
}  # fmt: skip
_MEANS = {"Exponential": "scale", "Poisson": "rate"}
_KEYWORDS = {
    "variance": "var",
    "sigma2": "var",
    "standarddeviation": "sd",
    "prec": "precision",
    "mu": "mean",
    "size": "n",
}
_USUAL_LABELS = {"alpha beta", "a b", "n p", "r p", "n theta", "m v"}
_FAMILY_LABELS = {"Gamma": {"alpha lambda", "r lambda", "r v"}, "Weibull": {"k lambda"}}
_OVER_A_PRECISION = re.compile(r"(frac1|1/)\(?(tau|lambda|phi)\d?\)?")
_LONGEST_LIST = 50
_NO_FAMILIES = {"exp", *GREEK} - {"Gamma"}  # except after a ~
_ALWAYS_CALLS = ("N", "U")


def _family(name: Nodes, expected: bool) -> type[Distribution] | None:
    """The family that these nodes name. One letter is taken for a family only where little else is possible."""
    spelled = re.sub(r"[^a-z\d]", "", spelling(tuple(replace(node, sub=()) for node in name)).lower())
    spelled = re.sub(r"^(iid|indep(endent)?)(?=.)", "", spelled)
    if len(spelled) == 1 and not (expected or name[0].text in _ALWAYS_CALLS or (name[0].text == "t" and name[0].sub)):
        return None
    if not expected and spelling(name) in _NO_FAMILIES:
        return None
    return lookup(_SPELLINGS[spelled]) if spelled in _SPELLINGS else lookup(spelling(name)) or lookup(spelled)


def whole_distribution(reader: BaseReader, nodes: Nodes, expected: bool) -> sp.Basic | None:
    """The distribution that the nodes name, if that is all that they do. After a `~`, one is `expected`."""
    if has_sign(nodes[1:], "+") and (mixture := _mixture(reader, nodes)) is not None:
        return mixture
    name = tuple(takewhile(lambda node: node.is_name or node.kind is Kind.TEXT or node.is_sign("-"), nodes))
    rest = nodes[len(name) :]
    bracket = rest[0] if len(rest) == 1 and rest[0].is_bracket() and not rest[0].sup else None
    is_name = name and not (name[0].is_sign("-") or name[-1].is_sign("-"))  # a hyphen at an end is a minus sign
    whole = is_name and (bracket or not rest)
    needs_no_brackets = expected or (spelling(name).startswith("chi") and name[0].sub)
    family = _family(name, expected) if whole and (bracket or needs_no_brackets) else None
    inner = bracket.inner if bracket else ()
    if family is None:
        if expected and (whole or not any(node.is_bracket() for node in nodes)):
            raise ReadError(f"{spelling(name) or 'this'} is not a distribution that is known")
        return None
    may_be_function = bracket and not has_sign(inner, ",") and (family.__name__ == "Gamma" or len(spelling(name)) < 3)
    if not expected and (may_be_function or has_sign(inner, ";", "∣")):
        return None
    if family.__name__ == "Uniform" and bracket and bracket.text == "{}":
        raise ReadError("a Uniform on a set of values is not read; write DiscreteUniform")
    return _distribution(reader, family, name, split_at(inner, ";", "∣")[-1])


def _mixture(reader: BaseReader, nodes: Nodes) -> Mixture | None:
    """`w Beta(1, 1) + (1 - w) Beta(3, 1)`."""
    terms = split_at(nodes, "+")
    if not all(len(term) > 2 and term[-1].is_bracket() and _family(term[-2:-1], False) for term in terms):
        return None
    parts = [whole_distribution(reader, term[-2:], expected=False) for term in terms]
    weights = [term[:-3] if term[-3].is_sign("*") else term[:-2] for term in terms]
    return None if None in parts else Mixture(list(map(reader.expression, weights)), parts)


def named_density(reader: BaseReader, nodes: Nodes) -> tuple[sp.Expr, Nodes] | None:
    """`N(x; 0, 1)` or `N(x | 0, 1)`, if the nodes start with such a density."""
    end = 2 if len(nodes) > 2 and nodes[0].text in ("ln", "Inv", "Inv-") else 1
    name, bracket = nodes[:end], nodes[end] if len(nodes) > end else EDGE
    has_point = name[0].is_name and bracket.is_bracket("()", "[]") and has_sign(bracket.inner, ";", "∣")
    if not has_point or (family := _family(name, expected=False)) is None:
        return None
    value, arguments, *_ = split_at(bracket.inner, ";", "∣")
    variables = events.parts(reader, value) if family.is_vector else [reader.expression(value)]
    density = NamedDensity(variables[0], _distribution(reader, family, name, arguments))
    return reader.raised(density, bracket), nodes[end + 1 :]


def _distribution(reader: BaseReader, family: type[Distribution], name: Nodes, inner: Nodes) -> Distribution:
    _require_plain(name)
    if family is Discrete and len(inner) == 1 and inner[0].is_bracket("{}"):
        pairs = [split_at(item, ":") for item in split_at(inner[0].inner, ",")]
        return Discrete(*([reader.expression(side) for side in column] for column in zip(*pairs, strict=True)))
    keywords, plain, labels = {}, [], []
    for item in filter(None, [*split_at(name[-1].sub, ","), *split_at(inner, ",")]):
        *keys, value = split_at(item, "=")
        labels.append(label := re.sub(r"\W", "", spelling(keys[0])) if keys else "")
        if len(label) > 1 and label not in ("alpha", "beta", "lambda"):
            keywords[_KEYWORDS.get(label, label)] = reader.expression(value)
        else:
            plain.append(value)
    if "mean" in keywords and family.__name__ in _MEANS:
        keywords[_MEANS[family.__name__]] = keywords.pop("mean")
    _require_order(family, labels)
    arguments = series.listed(reader, plain, lambda item: _argument(reader, item))
    if family.__name__ in ("Dirichlet", "Categorical", "Multinomial"):
        arguments = _with_vector(reader, arguments, keep=family.__name__ == "Multinomial")
    reader.guessed = reader.guessed or family.__name__ not in _STANDARD
    try:
        return family(*arguments, **keywords) if keywords else _by_convention(reader, family, arguments, plain)
    except (TypeError, SymbayesError) as error:
        raise ReadError(f"the arguments of {family.__name__} cannot be read: {error}") from None


def _require_plain(name: Nodes) -> None:
    """N⁺, N₊ and Ñ are not the Normal. Only χ² has a power in its name."""
    for node in name:
        is_square = node.text == "chi" and spelling(node.sup) == "2"
        if node.accent or node.primes or (node.sup and not is_square) or spelling(node.sub) in ("+", "-"):
            fault = f"the mark on {node.text} changes the distribution in a way that is not read"
            raise ReadError(f"{fault}; use Truncated")


def _require_order(family: type[Distribution], labels: list[str]) -> None:
    """A letter before an argument, as in a = 2, is only a label, so the arguments must be in their usual order."""
    letters = [label for label in labels if label not in _KEYWORDS and (len(label) == 1 or label in GREEK)]
    if len(letters) > 1 and " ".join(letters) not in _USUAL_LABELS | _FAMILY_LABELS.get(family.__name__, set()):
        raise ReadError(f"the labels in {family.__name__} may not be in its order; write {family.signature()}")


def _argument(reader: BaseReader, nodes: Nodes) -> sp.Basic:
    """One parameter, or the rule for a vector of them that is written as (α_k + y_k)_{k=1}^K."""
    if len(nodes) == 1 and nodes[0].is_bracket("()", "{}") and has_sign(nodes[0].sub, "="):
        index, first, *_ = map(reader.expression, split_at(nodes[0].sub, "="))
        if index.is_Symbol and first == 1:
            return sp.Lambda(index, reader.expression(nodes[0].inner))
    return reader.side(nodes)


def _with_vector(reader: BaseReader, arguments: list[sp.Basic], keep: bool) -> list[sp.Basic]:
    """A list of parameters, or the name of one, as a single vector."""
    first, items = (arguments[:1], arguments[1:]) if keep else ([], arguments)
    if not items:
        raise ReadError("the distribution has no vector of parameters")
    if len(items) > 1 or isinstance(items[0], sp.Tuple):
        return [*first, items[0] if len(items) == 1 else sp.Tuple(*items)]
    k, vector = sp.Symbol("j"), items[0]
    if isinstance(vector, sp.Lambda):
        rule = vector(k)
    elif isinstance(vector, sp.IndexedBase):
        rule = vector[k]
    else:  # arithmetic on whole vectors, as in α + y, is done component by component
        components = {s: sp.IndexedBase(s.name)[k] for s in vector.free_symbols if s.name in reader.vocabulary.vectors}
        rule = vector.xreplace(components) if components else sp.IndexedBase(vector.name)[k]
    size = series.count(reader, *sorted(item.base.name for item in rule.atoms(sp.Indexed)), "j")
    if size.is_Integer and size <= _LONGEST_LIST:
        return [*first, sp.Tuple(*(rule.xreplace({k: position + sp.S.One}) for position in range(size)))]
    return [*first, Components(rule, (k, 1, size))]


def _by_convention(
    reader: BaseReader, family: type[Distribution], arguments: list[sp.Basic], written: list[Nodes]
) -> Distribution:
    name = "Normal" if family.__name__ == "LogNormal" else family.__name__
    if name not in CONVENTIONS:
        return family(*arguments)
    convention = reader.conventions.get(name, CONVENTIONS[name][0])
    reader.relies_on.add(name)
    last = written[-1] if written else ()
    power = spelling(last[0].sup) if len(last) == 1 else ""
    if name == "Normal" and (power in ("2", "-1") or _OVER_A_PRECISION.fullmatch(spelling(last))):
        reader.relies_on.add("variance")
    if name == "Geometric":
        return family(*arguments) if convention == "trials" else NegativeBinomial(sp.S.One, *arguments)
    if name == "StudentT" and name not in reader.conventions and len(written) == 3 and power == "2":
        convention = "square"
    if name == "StudentT" and len(arguments) == 1:
        arguments += [sp.S.Zero, sp.S.One]
    positional, keywords = _WAYS[name][convention](*arguments)
    return family(*positional, **keywords)
