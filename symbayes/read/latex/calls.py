"""Names with arguments: functions, probabilities, expectations and their like."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import sympy as sp

from symbayes.errors import ReadError
from symbayes.read.latex import conditions, events, laws, series
from symbayes.read.latex.arithmetic import WrittenFactor
from symbayes.read.latex.base import BaseReader
from symbayes.read.latex.matrices import NOT_CHECKED
from symbayes.read.latex.nodes import EDGE, Kind, Node, Nodes, has_relation, has_sign, spelling, split_at
from symbayes.read.latex.vocabulary import DENSITY_LETTERS
from symbayes.read.notation import ELEMENTARY
from symbayes.terms.building import build
from symbayes.terms.probability import (
    AuxiliaryDensity,
    Conditional,
    Covariance,
    Expectation,
    Median,
    Mode,
    NamedDensity,
    Probability,
    Variance,
)
from symbayes.terms.series import Largest, Smallest

_NOT_DENSITIES = ("L", "l", "ell", "I", "J", "Q", "R", "H", "F", "S", "M")
_BRACKETS = ("()", "[]", "{}")
_ELEMENTARY = ELEMENTARY | {"sign": sp.sign, "sgn": sp.sign, "arctan": sp.atan, "arcsin": sp.asin, "arccos": sp.acos}
_INVERSES = {"erf": sp.erfinv, "tan": sp.atan, "sin": sp.asin, "cos": sp.acos, "logit": _ELEMENTARY["expit"]}
_SPECIAL: dict[tuple[str, int], Callable[..., sp.Expr]] = {
    ("Gamma", 1): lambda x: build(sp.gamma, x),
    ("B", 2): sp.beta,
    ("Beta", 2): sp.beta,
    ("B", 3): lambda x, a, b: sp.betainc(a, b, 0, x),
    ("Gamma", 2): sp.uppergamma,
    ("gamma", 2): sp.lowergamma,
    ("atan2", 2): lambda y, x: sp.atan2(y, x, evaluate=False),
    ("Phi", 1): lambda x: sp.erfc(-x / sp.sqrt(2)) / 2,
    ("psi", 1): lambda x: build(sp.polygamma, sp.S.Zero, x),
}
_SUMMARIES: dict[str, Callable[..., sp.Expr]] = {
    "e": Expectation, "mean": Expectation, "var": Variance, "v": Variance, "variance": Variance, "mode": Mode,
    "median": Median, "med": Median, "cov": Covariance,
    "sd": lambda x, given: sp.sqrt(Variance(x, given)),
    "corr": lambda x, y, given: Covariance(x, y, given) / sp.sqrt(Variance(x, given) * Variance(y, given)),
}  # fmt: skip
_SUMMARIES |= {"std": _SUMMARIES["sd"], "cor": _SUMMARIES["corr"]}


def function(reader: BaseReader, nodes: Nodes) -> tuple[list[WrittenFactor], Nodes] | None:
    """A function such as log, whose argument needs no brackets."""
    node, rest = nodes[0], nodes[1:]
    word = node.text if node.kind is Kind.WORD else ""
    if word in ("max", "min"):
        return _extreme(reader, node, rest)
    if word in ("arg", "argmax"):
        return [WrittenFactor(_mode(reader, nodes[1:] if word == "arg" and rest else nodes))], ()
    if word in ("det", "tr"):
        raise ReadError(NOT_CHECKED)
    if word not in _ELEMENTARY:
        return None
    apply = partial(build, _ELEMENTARY[node.text])
    if spelling(node.sup) == "-1":
        if node.text not in _INVERSES:
            raise ReadError(f"the inverse of {node.text} cannot be read")
        apply, node = partial(build, _INVERSES[node.text]), replace(node, sup=())
    if node.text == "exp" and node.sup and not node.sub:
        return [WrittenFactor(apply(reader.expression(node.sup)), is_function=True)], rest
    if node.sub and node.text != "log":
        raise ReadError(f"the subscript on {node.text} cannot be read")
    scale = sp.log(reader.expression(node.sub)) if node.sub else sp.S.One
    if rest and rest[0].is_bracket(*_BRACKETS) and not has_sign(rest[1:2], "!"):
        inner = reader.expression(rest[0].inner)
        if rest[0].sup and reader.choose("power of", nodes[:2], [True, False]) != (node.text == "exp"):
            value = apply(reader.raised(inner, rest[0])) / scale
        else:
            value = reader.raised(apply(inner) / scale, rest[0])
        return [WrittenFactor(reader.raised(value, node), is_function=True)], rest[1:]
    argument, after = _loose_argument(reader, rest, whole=node.text == "exp")
    return [WrittenFactor(reader.raised(apply(argument) / scale, node), is_function=True), *after], ()


def _loose_argument(reader: BaseReader, nodes: Nodes, whole: bool = False) -> tuple[sp.Expr, list[WrittenFactor]]:
    """An argument with no brackets, which may take in the factors that touch it."""
    factors = reader.factors(nodes)
    stops = (k for k, factor in enumerate(factors) if k and (factor.is_function or factor.joined in ("*", " ")))
    cuts = list(range(1, (len(factors) if whole else next(stops, len(factors))) + 1))
    if not cuts:
        raise ReadError("a function has no argument")
    cut = reader.choose("argument", nodes, cuts[::-1] if whole or nodes[0].kind is Kind.NUMBER else cuts)
    return series.product(factors[:cut]), factors[cut:]


def _mode(reader: BaseReader, nodes: Nodes) -> sp.Expr:
    """The place of the maximum of a density, from the `max` of an `arg max` on."""
    density, variable = reader.expression(nodes[1:]), reader.expression(split_at(nodes[0].sub, "∈")[0])
    part = density.parts[0] if isinstance(density, Probability) and len(density.parts) == 1 else None
    if "max" not in nodes[0].text or part is None or variable not in (part, *part.args[1:]):
        raise ReadError("the place of a maximum or minimum is not checked")
    return Mode(part.lhs if isinstance(part, sp.Eq) else part, density.given)


def _extreme(reader: BaseReader, node: Node, rest: Nodes) -> tuple[list[WrittenFactor], Nodes]:
    if not re.fullmatch(r"(1≤)?[ijkt]?(≤[nN]|=1,…,[nN]|∈\{1,…,[nN]\})?", spelling(node.sub)):
        raise ReadError("the range of the maximum or minimum cannot be read")
    after: list[WrittenFactor] = []
    scripted = EDGE  # what carries the power, if there is one
    if rest and rest[0].is_bracket(*_BRACKETS):
        scripted, rest = rest[0], rest[1:]
        items = series.listed(reader, split_at(scripted.inner, ","), reader.expression)
    else:
        first, after = _loose_argument(reader, rest)
        items, rest = [first], ()
    over = Largest if node.text == "max" else Smallest
    for k, item in enumerate(items):
        indexed = isinstance(item, sp.Indexed) and str(item.indices[0]) in reader.vocabulary.indices
        if indexed and len(items) > 1 and not node.sub and str(item.indices[0]) in reader.bound:
            continue  # the term of a sum, as in ∑ min(t_i, c)
        if indexed or isinstance(item, sp.IndexedBase) or (item.is_Symbol and item.name in reader.vocabulary.vectors):
            items[k] = series.over_vector(reader, item.base.name if indexed else item.name, over)
        elif len(items) == 1:
            raise ReadError("a maximum or minimum of a function is not checked")
    value = items[0] if len(items) == 1 else (sp.Max if node.text == "max" else sp.Min)(*items, evaluate=False)
    if scripted.sup and len(items) == 1:  # max_i (x_i - a)^2
        raise ReadError("the power may be inside the maximum or minimum, or outside it")
    return [WrittenFactor(reader.raised(value, scripted), is_function=True), *after], rest


def call(reader: BaseReader, nodes: Nodes) -> tuple[sp.Expr, Nodes] | None:
    """A name applied to the bracket after it, if that is what the nodes start with."""
    node = nodes[0]
    if found := conditions.indicator_call(reader, nodes) or laws.named_density(reader, nodes):
        return found
    if node.is_bracket("⟨⟩"):
        return reader.raised(_average(reader, node.inner, node.sub), node), nodes[1:]
    if not node.is_name or len(nodes) == 1:
        return None
    if not nodes[1].is_bracket(*_BRACKETS):
        is_nested = node.style and nodes[1].style and nodes[2:3] and nodes[2].is_bracket()
        if is_nested and {node.text, nodes[1].text} <= {"E", "V"}:  # E V(Y | X)
            return _summary(reader, node, nodes[1:3]), nodes[3:]
        if node.text == "E" and node.style and nodes[1].kind is Kind.LETTER:
            return _average(reader, nodes[1:2], node.sub), nodes[2:]
        return None
    bracket = nodes[1]
    is_sum = bracket.is_bracket("()") and has_sign(bracket.inner[1:], "+", "-") and not has_sign(bracket.inner, "∣")
    if node.text == "E" and is_sum and bracket.sup and reader.choose("power inside", nodes[:2], [True, False]):
        return _average(reader, (bracket,), node.sub), nodes[2:]
    for meaning in (_operator, _special_function, _own_function):
        if (value := meaning(reader, node, bracket)) is not None:
            return reader.raised(reader.raised(value, bracket), node), nodes[2:]
    return None


def _operator(reader: BaseReader, node: Node, bracket: Node) -> sp.Expr | None:
    """A moment, a probability, an entropy, a divergence or a distribution function."""
    vocabulary, inner = reader.vocabulary, bracket.inner
    plain = not (node.accent or node.primes)
    operator = len(node.text) > 1 or (node.text.isupper() and (node.style or bracket.text == "[]" or node.text == "E"))
    operator = operator or (node.text == "V" and "V" not in vocabulary.bare)
    if plain and operator and node.text.lower() in _SUMMARIES:
        return _summary(reader, node, inner)
    if has_sign(inner, "‖") and (node.text in ("KL", "D") or "KL" in spelling(node.sub)):
        return _divergence(reader, *split_at(inner, "‖")[:2])
    if _is_probability(reader, node, inner):
        return events.probability(reader, node, inner)
    if node.text in ("h", "H") and plain and len(inner) == 2 and inner[1].is_bracket():
        density, variables = _density_of(reader, inner)
        return -sp.Integral(density * sp.log(density), *variables)
    if node.text == "F" and node.sub and plain and spelling(node.sub)[0].isalpha():
        return Probability(conditions.related(reader.expression(node.sub), "≤", reader.expression(inner)))
    return None


def _special_function(reader: BaseReader, node: Node, bracket: Node) -> sp.Expr | None:
    vocabulary, inner = reader.vocabulary, bracket.inner
    name, arguments = vocabulary.parts_of(node)[0], split_at(inner, ",", ";")
    if node.text == "I" and node.sub and len(arguments) == 2:
        return sp.betainc_regularized(*map(reader.expression, arguments), 0, reader.expression(node.sub))
    special = None if node.sub else _SPECIAL.get((name, len(arguments)))
    if name in ("I_0", "I_1") and len(arguments) == 1 and vocabulary.has_angles:
        return sp.besseli(int(name[-1]), reader.expression(inner))
    if special and not has_sign(inner, "∣") and (name != "psi" or name not in vocabulary.bare):
        return special(*map(reader.expression, arguments))
    return None


def _own_function(reader: BaseReader, node: Node, bracket: Node) -> sp.Expr | None:
    """A function or a density that the text brings in itself. None where the name is only a factor."""
    vocabulary, inner = reader.vocabulary, bracket.inner
    name = vocabulary.parts_of(node)[0]
    is_density = has_sign(inner, "∣") or name not in vocabulary.bare
    if name == "q" and not node.sub and is_density and not has_sign(split_at(inner, "∣")[0], ",", ";"):
        variable, *given = split_at(inner, "∣")
        reader.omit("q", "q" + "".join(f" given {spelling(nodes)}" for nodes in given))
        return AuxiliaryDensity(reader.expression(variable))
    if node.sup and name in vocabulary.bare:
        return None
    if vocabulary.is_function(node, inner) and (bracket.text == "()" or name not in vocabulary.bare):
        if name not in vocabulary.bare or not has_sign(inner[1:], "+", "-"):
            return applied(reader, node, *split_at(inner, "∣", ";"))
        if reader.choose("call", (node, bracket), [False, True]):
            return applied(reader, node, inner)
    if node.text in "fgFGKL" and bracket.text == "()" and not has_sign(inner, "+", "-"):
        reader.guessed = True  # it may be a function after all
    return None


def _is_probability(reader: BaseReader, node: Node, inner: Nodes) -> bool:
    if node.accent or node.text in _NOT_DENSITIES or not inner:
        return False
    if node.text == "q" and not has_sign(split_at(inner, "∣")[0], ",") and not node.sub:
        return False  # an approximation or a proposal
    if node.text in ("Pr", "Prob", "pr") or has_sign(inner, "∣"):
        return True
    if node.text == "f":
        return bool(events.named_variables(reader, node)) or (not node.sub and "f" in reader.vocabulary.densities)
    if node.text not in DENSITY_LETTERS:
        return node.text in reader.vocabulary.densities and not node.sub
    if node.sub:
        return node.text != "pi" and bool(events.named_variables(reader, node))
    if node.sup:
        return False
    if node.style or node.text == "P" or has_relation(inner) or has_sign(inner, ",", ";"):
        return True
    return not has_sign(inner, "+", "-") and (len(inner) == 1 or node.text not in reader.vocabulary.bare)


def applied(reader: BaseReader, node: Node, arguments: Nodes, *fixed: Nodes) -> sp.Expr:
    """A function that the text defines, or a derivative of it. Vectors and `fixed` arguments are left out."""
    name, indices = reader.vocabulary.parts_of(replace(node, primes=0))
    if spelling(node.sup) == "-1" or (node.sup and node.sup[0].is_bracket()):
        raise ReadError(f"the superscript on the function {node.text} is not a power")
    values = series.listed(reader, [*indices, *split_at(arguments, ",")], reader.expression)
    scalars = [value for value in values if not isinstance(value, sp.IndexedBase)]
    left_out = [*(str(value) for value in values if value not in scalars), *map(spelling, fixed)]
    if left_out or name in ("H", "h"):  # H(X) is no short form of H(X | Y)
        reader.omit(f"{name}()", f"{name} with {', '.join(left_out) or 'nothing given'}")
    return events.primed(sp.Function(name), scalars, node.primes)


def _summary(reader: BaseReader, node: Node, inner: Nodes) -> sp.Expr:
    kind = _SUMMARIES[node.text.lower()]
    if kind is Expectation:
        return _average(reader, inner, node.sub)
    body, given = events.conditioned(reader, inner, node.sub)
    arguments = [reader.expression(item) for item in split_at(body, ",")]
    if len(arguments) != (2 if node.text.lower().startswith("co") else 1):
        raise ReadError(f"{node.text} has the wrong number of arguments")
    return kind(*arguments, given)


def _average(reader: BaseReader, inner: Nodes, under: Nodes) -> sp.Expr:
    """An expectation, whose subscript may name a density, some variables, or a variable and what it is given."""
    under = split_at(under, "~")[-1]
    if under and (under[-1].is_bracket("()") or spelling(under) == "q"):
        body = reader.expression(inner)
        if spelling(under) == "q":
            if not body.has(AuxiliaryDensity):
                raise ReadError("the variable of q is not stated")
            (density,) = body.atoms(AuxiliaryDensity)
            return sp.Integral(density * body, density.args[0])
        density, variables = _density_of(reader, under, body)
        if isinstance(density, Probability) and not body.has(Probability, sp.Integral):
            reader.leave_out(tuple(Node(Kind.LETTER, variable.name) for variable in variables), inner)
            return Expectation(body, density.given)
        return sp.Integral(density * body, *variables)
    body, given = events.conditioned(reader, inner, under)
    return Expectation(reader.expression(body), given)


def _density_of(reader: BaseReader, nodes: Nodes, body: sp.Expr | None = None) -> tuple[sp.Expr, list[sp.Symbol]]:
    if (distribution := laws.whole_distribution(reader, nodes, expected=False)) is not None:
        variables = [sp.Symbol("x", real=True)]
        if body is not None:
            names = reader.vocabulary.subjects - reader.vocabulary.vectors
            variables = [s for s in body.free_symbols - distribution.free_symbols if s.is_Symbol and s.name in names]
        if len(variables) != 1:
            raise ReadError("the variable of the average is not stated")
        return NamedDensity(variables[0], distribution), variables
    density = reader.expression(nodes)
    if isinstance(density, Probability | AuxiliaryDensity | NamedDensity):
        parts = density.parts if isinstance(density, Probability) else density.args[:1]
        if all(isinstance(part, sp.Symbol) for part in parts):
            return density, list(parts)
    raise ReadError("a density was expected")


def _divergence(reader: BaseReader, first: Nodes, second: Nodes) -> sp.Expr:
    (p, variables), (q, others) = _density_of(reader, first), _density_of(reader, second)
    if variables != others:
        raise ReadError("the two densities of the divergence are of different variables")
    return sp.Integral(p * sp.log(p / q), *variables)


def subject(reader: BaseReader, nodes: Nodes) -> sp.Basic:
    """What stands before a `~`: variables and what they are given, or a density that names them."""
    if len(nodes) == 2 and nodes[1].is_bracket() and isinstance(density := reader.expression(nodes), Probability):
        parts, given = list(density.parts), list(density.given)
    else:
        nodes = nodes[0].inner if len(nodes) == 1 and nodes[0].is_bracket("()", "[]") and not nodes[0].sup else nodes
        body, given = events.conditioned(reader, nodes, ())
        parts = events.parts(reader, body)
    return Conditional(parts[0] if len(parts) == 1 else sp.Tuple(*parts), given)
