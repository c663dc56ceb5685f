"""Integrals, derivatives and limits."""

from dataclasses import replace
from typing import TYPE_CHECKING

import sympy as sp
from sympy.core.function import AppliedUndef

from symbayes.errors import ReadError
from symbayes.read.latex import conditions
from symbayes.read.latex.arithmetic import Factor
from symbayes.read.latex.nodes import Node, Nodes, has_sign, spelling, split, split_at
from symbayes.read.latex.signs import GREEK, WORDS

if TYPE_CHECKING:
    from symbayes.read.latex.reader import Reader

_HIGHEST_ORDER = 8


def _is_differential(nodes: Nodes, k: int) -> bool:
    node = nodes[k]
    marked = node.is_sign("∂") or (node.kind == "letter" and node.text == "d" and not node.sub)
    if not marked or k + 1 == len(nodes):
        return False
    following = nodes[k + 1]
    is_named = following.kind == "word" and following.style == "roman" and following.text not in WORDS
    return is_named or following.kind in ("letter", "fence", "group")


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
    return gather_integrals((*nodes[:start], replace(nodes[start], kind="integral", parts=(body, variable)), *after))


def _differential_outside(nodes: Nodes) -> Nodes:
    """`\\frac{f\\,dx}{g}` as `\\frac{f}{g}\\,dx`."""
    for k, node in enumerate(nodes):
        top, bottom = node.parts if node.text == "frac" and node.kind == "command" else ((), ())
        if len(top) >= 2 and _is_differential(top, len(top) - 2) and not (bottom and _is_differential(bottom, 0)):
            fraction = replace(node, parts=(top[:-2] or (Node("number", "1"),), bottom))
            return (*nodes[:k], fraction, *top[-2:], *nodes[k + 1 :])
    return nodes


def operator(reader: "Reader", nodes: Nodes) -> tuple[list[Factor], Nodes] | None:
    if len(nodes) > 4 and nodes[2].is_sign("/") and _is_differential(nodes, 0) and _is_differential(nodes, 3):
        nodes = (Node("command", "frac", nodes[0].line, (nodes[:2], nodes[3:5])), *nodes[5:])  # dθ/dφ
    node = nodes[0]
    if node.kind == "integral":
        return [Factor(_integral(reader, node), is_function=True)], nodes[1:]
    if node.kind == "word" and node.text == "lim":
        return [Factor(_limit(reader, node, reader.expression(nodes[1:])), is_function=True)], ()
    if node.text == "frac" and node.kind == "command" and _is_derivative(reader, *node.parts):
        bar = next((k for k, item in enumerate(nodes) if item.is_sign("∣") and item.sub), len(nodes))
        inside = node.parts[0][1:]
        end = 1 if inside else bar
        value = reader.expression(inside or nodes[1:bar])
        variables = _derivative_variables(reader, node.parts[1])
        if not node.parts[0][0].sup and sum(order for _, order in variables) != 1:
            raise ReadError("the derivative is of the first order above the line, but not below it")
        value = _differentiated(value, variables)
        if bar == end < len(nodes):
            value, end = _at(reader, value, nodes[bar]), end + 1
        return [Factor(value, is_function=True)], nodes[end:]
    if len(nodes) > 1 and nodes[-1].is_sign("∣") and nodes[-1].sub:
        return [Factor(_at(reader, reader.expression(nodes[:-1]), nodes[-1]))], ()
    return None


def _differentiated(value: sp.Expr, variables: list[tuple[sp.Expr, sp.Expr]]) -> sp.Expr:
    """The derivative of `f(a)` in x, where a does not hold x, is that of f, taken at a."""
    x = variables[0][0]
    if isinstance(value, AppliedUndef) and len(value.args) == len(variables) == 1 and not value.has(x):
        return sp.Subs(sp.Derivative(value.func(x), *variables), x, value.args[0])
    return sp.Derivative(value, *variables)


def _is_derivative(reader: "Reader", top: Nodes, bottom: Nodes) -> bool:
    if not (top and len(bottom) > 1 and _is_differential(bottom, 0) and top[0].text == bottom[0].text):
        return False
    return not has_sign(bottom, "+", "-") and not top[0].sub


def _derivative_variables(reader: "Reader", bottom: Nodes) -> list[tuple[sp.Expr, sp.Expr]]:
    found = []
    for item in split_at(tuple(replace(n, kind="sign", text="∂") if n.text == "d" else n for n in bottom), "∂")[1:]:
        if len(item) != 1:
            raise ReadError("the variable of the derivative cannot be read")
        variable, order = reader.expression(item), sp.S.One
        if not _is_variable(variable):
            variable, order = reader.expression((replace(item[0], sup=()),)), reader.expression(item[0].sup)
        if not _is_variable(variable) or not order.is_Integer or order > _HIGHEST_ORDER:
            raise ReadError("the variable or the order of the derivative cannot be read")
        found.append((variable, order))
    return found


def _is_variable(expr: sp.Basic) -> bool:
    return isinstance(expr, sp.Symbol | sp.Indexed)


def _integral(reader: "Reader", node: Node) -> sp.Expr:
    body = reader.expression(node.parts[0]) if node.parts[0] else sp.S.One
    variable = reader.expression(node.parts[1]) if node.parts[1] else None
    if variable is not None and variable.is_Symbol and variable.name in reader.vocabulary.vectors:
        variable = sp.Symbol(variable.name) if body.has(sp.IndexedBase(variable.name)) else variable
    if variable is None or not variable.is_Symbol:
        reader.guessed = True
        element, variable = variable, _moving_variable(reader, body if variable is None else variable, node.parts[0])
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
    if isinstance(region, conditions.Span) or region is sp.S.Reals:
        return sp.Integral(body, (variable, *(region.args[:2] if region is not sp.S.Reals else (-sp.oo, sp.oo))))
    return sp.Integral(body * conditions.membership(reader, variable, named), variable)


def _moving_variable(reader: "Reader", expr: sp.Expr, about: Nodes) -> sp.Symbol:
    """The variable that was left unsaid: one that the passage integrates over, or else a Greek one."""
    symbols = sorted((s for s in expr.free_symbols if s.is_Symbol), key=str)
    likely = [s for s in symbols if s.name in reader.vocabulary.integrated]
    likely = likely or [s for s in symbols if s.name in reader.vocabulary.subjects and s.name in GREEK]
    if not likely and not symbols:
        raise ReadError("the variable of integration is not stated")
    reader.guessed = reader.guessed or not likely
    return reader.choose("variable", about, likely or symbols)


def between_limits(reader: "Reader", node: Node) -> sp.Expr:
    """`[F(x)]_a^b`, or `[F(x)]_{x = a}`."""
    if not node.is_fence("[]", "()") or not (node.sup or has_sign(node.sub, "=")):
        raise ReadError("a subscript stands on something that is not a name")
    return _at(reader, reader.expression(node.inner), node)


def _at(reader: "Reader", expr: sp.Expr, node: Node) -> sp.Expr:
    *named, lower = split_at(node.sub, "=")
    variable = reader.expression(named[0]) if named else _moving_variable(reader, expr, node.sub)
    if not variable.is_Symbol:
        raise ReadError("the point of evaluation cannot be read")
    if not node.sup:
        return sp.Subs(expr, variable, reader.expression(lower))
    upper = reader.expression(split_at(node.sup, "=")[-1])
    return _end_value(expr, variable, upper, "-") - _end_value(expr, variable, reader.expression(lower), "+")


def _end_value(expr: sp.Expr, variable: sp.Symbol, end: sp.Expr, side: str) -> sp.Expr:
    value = sp.nan if end.is_infinite or expr.atoms(sp.Derivative, sp.Integral) else expr.xreplace({variable: end})
    return sp.Limit(expr, variable, end, side) if value.has(sp.nan, sp.zoo) else value


def _limit(reader: "Reader", node: Node, body: sp.Expr) -> sp.Expr:
    runs = split(node.sub, lambda item: item.is_sign("→"))[0]
    if len(runs) != 2 or not runs[1] or not (variable := reader.expression(runs[0])).is_Symbol:
        raise ReadError("the limit does not say what tends to what")
    target, side = runs[1], spelling(runs[1][-1].sup)
    if side in ("+", "-"):
        target = (*target[:-1], replace(target[-1], sup=()))
    return sp.Limit(body, variable, reader.expression(target), side if side in ("+", "-") else "+-")
