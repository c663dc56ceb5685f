"""Integrals, derivatives and limits."""

from dataclasses import replace

import sympy as sp
from sympy.core.function import AppliedUndef

from symbayes.errors import ReadError
from symbayes.read.latex import conditions
from symbayes.read.latex.arithmetic import WrittenFactor
from symbayes.read.latex.base import BaseReader
from symbayes.read.latex.nodes import Kind, Node, Nodes, has_sign, spelling, split_at
from symbayes.read.latex.signs import GREEK, WORDS

_HIGHEST_ORDER = 8


def _is_differential(nodes: Nodes, k: int) -> bool:
    node = nodes[k]
    marked = node.is_sign("∂") or (node.kind is Kind.LETTER and node.text == "d" and not node.sub)
    if not marked or k + 1 == len(nodes):
        return False
    following = nodes[k + 1]
    is_named = following.kind is Kind.WORD and following.style == "roman" and following.text not in WORDS
    return is_named or following.kind in (Kind.LETTER, Kind.BRACKETS, Kind.GROUP)


def gather_integrals(nodes: Nodes) -> Nodes:
    """Make each `∫ ... dx` one node, whose parts are the integrand and what follows the d. Inner ones go first."""
    if not has_sign(nodes, "∫"):
        return nodes
    start = max(k for k, node in enumerate(nodes) if node.is_sign("∫"))
    rest = _differential_outside(nodes[start + 1 :])
    mark = next((k for k in range(len(rest)) if _is_differential(rest, k) and not rest[k].sup), None)
    term_end = next((k for k, node in enumerate(rest) if k and node.is_sign("+", "-")), len(rest))
    variable: Nodes
    if mark is None:
        body, variable, after = rest[:term_end], (), rest[term_end:]
    elif mark == 0:  # the differential first, as physicists write it
        body, variable, after = rest[2:term_end], rest[1:2], rest[term_end:]
    else:
        body, variable, after = rest[:mark], rest[mark + 1 : mark + 2], rest[mark + 2 :]
    body = body[:-1] if body and body[-1].is_sign("*") else body
    return gather_integrals((*nodes[:start], replace(nodes[start], kind=Kind.INTEGRAL, parts=(body, variable)), *after))


def _differential_outside(nodes: Nodes) -> Nodes:
    """`\\frac{f\\,dx}{g}` as `\\frac{f}{g}\\,dx`."""
    for k, node in enumerate(nodes):
        top, bottom = node.parts if node.text == "frac" and node.kind is Kind.COMMAND else ((), ())
        if len(top) >= 2 and _is_differential(top, len(top) - 2) and not (bottom and _is_differential(bottom, 0)):
            fraction = replace(node, parts=(top[:-2] or (Node(Kind.NUMBER, "1"),), bottom))
            return (*nodes[:k], fraction, *top[-2:], *nodes[k + 1 :])
    return nodes


def operator(reader: BaseReader, nodes: Nodes) -> tuple[list[WrittenFactor], Nodes] | None:
    if len(nodes) > 4 and nodes[2].is_sign("/") and _is_differential(nodes, 0) and _is_differential(nodes, 3):
        nodes = (Node(Kind.COMMAND, "frac", nodes[0].line, (nodes[:2], nodes[3:5])), *nodes[5:])  # dθ/dφ
    node = nodes[0]
    if node.kind is Kind.INTEGRAL:
        return [WrittenFactor(_integral(reader, node), is_function=True)], nodes[1:]
    if node.kind is Kind.WORD and node.text == "lim":
        return [WrittenFactor(_limit(reader, node, reader.expression(nodes[1:])), is_function=True)], ()
    if node.text == "frac" and node.kind is Kind.COMMAND and _is_derivative(*node.parts):
        value, rest = _derivative(reader, node, nodes[1:])
        return [WrittenFactor(value, is_function=True)], rest
    if len(nodes) > 1 and nodes[-1].is_sign("∣") and nodes[-1].sub:
        return [WrittenFactor(_at(reader, reader.expression(nodes[:-1]), nodes[-1]))], ()
    return None


def _derivative(reader: BaseReader, fraction: Node, rest: Nodes) -> tuple[sp.Expr, Nodes]:
    """That of what is above the line, or else of what follows, perhaps at the point that a bar gives."""
    top, bottom = fraction.parts
    bar = 0 if top[1:] else next((k for k, node in enumerate(rest) if node.is_sign("∣") and node.sub), len(rest))
    body, rest = reader.expression(top[1:] or rest[:bar]), rest[bar:]
    variables = _derivative_variables(reader, bottom)
    if not top[0].sup and sum(order for _, order in variables) != 1:
        raise ReadError("the derivative is of the first order above the line, but not below it")
    x = variables[0][0]
    if isinstance(body, AppliedUndef) and len(body.args) == len(variables) == 1 and not body.has(x):
        value = sp.Subs(sp.Derivative(body.func(x), *variables), x, body.args[0])  # that of f, taken at a, for f(a)
    else:
        value = sp.Derivative(body, *variables)
    return (_at(reader, value, rest[0]), rest[1:]) if has_sign(rest[:1], "∣") and rest[0].sub else (value, rest)


def _is_derivative(top: Nodes, bottom: Nodes) -> bool:
    if not (top and len(bottom) > 1 and _is_differential(bottom, 0) and top[0].text == bottom[0].text):
        return False
    return not has_sign(bottom, "+", "-") and not top[0].sub


def _derivative_variables(reader: BaseReader, bottom: Nodes) -> list[tuple[sp.Expr, sp.Expr]]:
    found = []
    for item in split_at(tuple(replace(n, kind=Kind.SIGN, text="∂") if n.text == "d" else n for n in bottom), "∂")[1:]:
        if len(item) != 1:
            raise ReadError("the variable of the derivative cannot be read")
        variable, order = reader.expression(item), sp.S.One
        if not isinstance(variable, sp.Symbol | sp.Indexed):
            variable, order = reader.expression((replace(item[0], sup=()),)), reader.expression(item[0].sup)
        if not isinstance(variable, sp.Symbol | sp.Indexed) or not order.is_Integer or order > _HIGHEST_ORDER:
            raise ReadError("the variable or the order of the derivative cannot be read")
        found.append((variable, order))
    return found


def _integral(reader: BaseReader, node: Node) -> sp.Expr:
    body = reader.expression(node.parts[0]) if node.parts[0] else sp.S.One
    variable = reader.expression(node.parts[1]) if node.parts[1] else None
    if variable is not None and variable.is_Symbol and variable.name in reader.vocabulary.vectors:
        variable = sp.Symbol(variable.name) if body.has(sp.IndexedBase(variable.name)) else variable
    if variable is None or not variable.is_Symbol:
        reader.guessed = True
        element, variable = variable, _implied_variable(reader, body if variable is None else variable, node.parts[0])
        body *= 1 if element is None else sp.diff(element, variable)
    if node.sub and node.sup:
        limits = [reader.expression(split_at(limit, "=")[-1]) for limit in (node.sub, node.sup)]
        return sp.Integral(body, (variable, *limits))
    if node.sup:
        raise ReadError("the integral has no lower limit")
    if any(item.is_relation and not item.is_sign("∈") for item in node.sub):
        return sp.Integral(body * conditions.indicator(reader, node.sub), variable)
    if not node.sub:
        return sp.Integral(body, variable)
    named = split_at(node.sub, "∈")[-1]
    region = conditions.members(reader, named) if len(named) == 1 else None
    if region is sp.S.Reals:
        return sp.Integral(body, (variable, -sp.oo, sp.oo))
    if isinstance(region, conditions.Span):
        return sp.Integral(body, (variable, *region.args[:2]))
    return sp.Integral(body * conditions.membership(reader, variable, named), variable)


def _implied_variable(reader: BaseReader, expr: sp.Expr, about: Nodes) -> sp.Symbol:
    """The variable that was left unsaid: one that the passage integrates over, or else a Greek one."""
    symbols = sorted((s for s in expr.free_symbols if s.is_Symbol), key=str)
    if not symbols:
        raise ReadError("the variable of integration is not stated")
    likely = [s for s in symbols if s.name in reader.vocabulary.integrated]
    likely = likely or [s for s in symbols if s.name in reader.vocabulary.subjects & GREEK]
    reader.guessed = reader.guessed or not likely
    return reader.choose("variable", about, likely or symbols)


def between_limits(reader: BaseReader, node: Node) -> sp.Expr:
    """`[F(x)]_a^b`, or `[F(x)]_{x = a}`."""
    if not node.is_bracket("[]", "()") or not (node.sup or has_sign(node.sub, "=")):
        raise ReadError("a subscript stands on something that is not a name")
    return _at(reader, reader.expression(node.inner), node)


def _at(reader: BaseReader, expr: sp.Expr, node: Node) -> sp.Expr:
    *named, lower = split_at(node.sub, "=")
    variable = reader.expression(named[0]) if named else _implied_variable(reader, expr, node.sub)
    if not variable.is_Symbol:
        raise ReadError("the point of evaluation cannot be read")
    if not node.sup:
        return sp.Subs(expr, variable, reader.expression(lower))
    upper = reader.expression(split_at(node.sup, "=")[-1])
    return _end_value(expr, variable, upper, "-") - _end_value(expr, variable, reader.expression(lower), "+")


def _end_value(expr: sp.Expr, variable: sp.Symbol, end: sp.Expr, side: str) -> sp.Expr:
    value = sp.nan if end.is_infinite or expr.atoms(sp.Derivative, sp.Integral) else expr.xreplace({variable: end})
    return sp.Limit(expr, variable, end, side) if value.has(sp.nan, sp.zoo) else value


def _limit(reader: BaseReader, node: Node, body: sp.Expr) -> sp.Expr:
    runs = split_at(node.sub, "→")
    if len(runs) != 2 or not runs[1] or not (variable := reader.expression(runs[0])).is_Symbol:
        raise ReadError("the limit does not say what tends to what")
    target, side = runs[1], spelling(runs[1][-1].sup)
    if side in ("+", "-"):
        target = (*target[:-1], replace(target[-1], sup=()))
    return sp.Limit(body, variable, reader.expression(target), side if side in ("+", "-") else "+-")
