"""Conditions, sets, indicators and definitions by cases."""

import sympy as sp
from sympy.logic.boolalg import Boolean

from symbayes.errors import ReadError
from symbayes.read.latex.base import BaseReader, Role
from symbayes.read.latex.nodes import Kind, Node, Nodes, has_relation, has_sign, spelling, split, split_at, trimmed
from symbayes.terms.notation import Indicator
from symbayes.terms.relations import any_real

_COMPARISONS = {"=": sp.Eq, "≠": sp.Ne, "<": sp.Lt, "≤": sp.Le, ">": sp.Gt, "≥": sp.Ge}
# Books differ over whether the natural numbers have a 0.
_FIRST_WHOLE_NUMBERS: dict[str, list[object]] = {
    "N": [0, 1],
    "Z": [-sp.oo],
    "Z+": [0, 1],
    **{name: [0] for name in ("N0", "Z≥0", "Z0+")},
    **{name: [1] for name in ("N+", "N*", "N1", "N>0", "Z>0", "Z≥1", "N≥1")},
}


class Span(sp.Basic):
    """An interval: its ends, and whether each is left out. SymPy's own refuses ends that may not be real."""


class Counting(sp.Basic):
    """The whole numbers from one end to the other."""


def members(reader: BaseReader, nodes: Nodes) -> sp.Basic:
    """A set: a Span, a Counting, a Tuple of its members, the reals, or a Symbol if it only has a name."""
    node = nodes[0] if len(nodes) == 1 else None
    if node and node.is_name:
        mark = spelling(node.sub + node.sup)
        if node.text == "R" and node.style and mark in ("", "+", ">0", "≥0"):
            return Span(sp.S.Zero, sp.oo, sp.S(mark != "≥0"), sp.true) if mark else sp.S.Reals
        if node.style == "board" and (firsts := _FIRST_WHOLE_NUMBERS.get(node.text + mark)):
            return Counting(sp.S(reader.choose("first of", nodes, firsts)), sp.oo)
        return sp.Symbol(spelling(nodes))
    items = split_at(node.inner if node and node.is_bracket() else nodes, ",")
    if node and node.is_bracket("()", "[]", "(]", "[)") and len(items) == 2:
        opened = (sp.true if bracket in "()" else sp.false for bracket in node.text)
        return Span(*map(reader.expression, items), *opened)
    if any(has_sign(item, "…") for item in items):
        last = split_at(items[-1], "…")[-1]
        return Counting(reader.expression(split_at(items[0], "…")[0]), reader.expression(last) if last else sp.oo)
    values = [reader.expression(item) for item in items]
    if all(value.is_Integer for value in values) and values == list(range(values[0], values[0] + len(values))):
        return Counting(values[0], values[-1])
    return sp.Tuple(*values)


def membership(reader: BaseReader, variable: sp.Symbol, region: Nodes) -> sp.Expr:
    """The weight that a set with only a name puts on a sum or an integral: 1 if it is the variable's whole range."""
    name = spelling(region)
    is_capital_of_variable = name.lower() == variable.name.lower().replace("_", "")
    if is_capital_of_variable or name in ("Omega", "Theta") or (len(name) == 1 and region[0].style == "script"):
        return sp.S.One
    reader.guessed = True  # it may be the whole range after all
    return sp.Function(f"1_{name}")(variable)


def related(left: sp.Basic, sign: str, right: sp.Basic) -> Boolean:
    """The condition that a relation states. Either side may be a list, as in `a, b > 0`."""
    if isinstance(left, sp.Tuple):
        return sp.And(*(related(item, sign, right) for item in left))
    if isinstance(right, Span):
        lo, hi, lo_open, hi_open = right.args
        ends = [(">" if lo_open else "≥", lo), ("<" if hi_open else "≤", hi)]
        finite = [related(left, sign, end) for sign, end in ends if not end.is_infinite]
        return sp.And(*finite) if finite else any_real(left)
    if isinstance(right, Counting):
        whole = sp.Contains(left, sp.S.Integers, evaluate=False)
        return whole & related(left, "∈", Span(*right.args, sp.false, sp.false))
    if isinstance(right, sp.Tuple):
        parts = (related(left, "=" if sign == "∈" else sign, item) for item in right)
        return sp.Or(*parts) if sign in "∈=" else sp.And(*parts)
    if right is sp.S.Reals:
        return any_real(left)
    if sign not in _COMPARISONS or not isinstance(left, sp.Expr) or not isinstance(right, sp.Expr):
        raise ReadError("the condition cannot be read")
    return _COMPARISONS[sign](left, right, evaluate=False)


def split_at_words(nodes: Nodes, words: tuple[str, ...]) -> list[Nodes]:
    """The runs between these signs or words, which may be set as text."""
    return split(nodes, lambda node: node.text.strip(" ,") in words or node.text in words)[0]


def condition(reader: BaseReader, nodes: Nodes) -> Boolean:
    """Relations, perhaps chained or joined by commas, `and` and `or`."""
    for join, words in ((sp.Or, ("or", "∪")), (sp.And, ("and", "∩", ",", ";"))):
        clauses = split_at_words(nodes, words)
        if len(clauses) > 1 and all(map(has_relation, clauses)):
            return join(*(condition(reader, clause) for clause in clauses))
    runs, signs = split(nodes, lambda node: node.is_relation)
    if not signs:
        raise ReadError("the condition cannot be read")
    roles = [Role.VALUE, *(Role.SET if sign.text == "∈" else Role.VALUE for sign in signs)]
    sides = list(map(reader.side, runs, roles))
    return sp.And(*map(related, sides, [sign.text for sign in signs], sides[1:]))


def indicator(reader: BaseReader, nodes: Nodes) -> sp.Expr:
    return Indicator(condition(reader, nodes))


def indicator_call(reader: BaseReader, nodes: Nodes) -> tuple[sp.Expr, Nodes] | None:
    """`1{x > 0}`, `I(x > 0)`, `1_{x > 0}` or `1_{(0, 1)}(x)`, if the nodes start with one."""
    node, after = nodes[0], nodes[1] if len(nodes) > 1 and nodes[1].is_bracket() else None
    if node.text not in ("1", "I", "Ind", "chi", "delta"):
        return None
    sub = node.sub[0].inner if len(node.sub) == 1 and node.sub[0].is_bracket("{}", "()", "[]") else node.sub
    if has_relation(sub):
        return indicator(reader, sub), nodes[1:]
    if after and len(node.sub) == 1 and node.sub[0].is_bracket() and has_sign(node.sub[0].inner, ","):
        return Indicator(related(reader.expression(after.inner), "∈", members(reader, node.sub))), nodes[2:]
    if after and not node.sub and has_relation(after.inner):
        return indicator(reader, after.inner), nodes[2:]
    return None


def cases(reader: BaseReader, node: Node) -> sp.Expr:
    pieces = []
    for value, words in zip(node.parts[::2], node.parts[1::2], strict=True):
        formula = trimmed(tuple(item for word in words for item in _mathematics(word)))
        otherwise = not formula and any(word in spelling(words).lower() for word in ("other", "else", "o.w"))
        pieces.append((reader.expression(trimmed(value)), sp.true if otherwise else condition(reader, formula)))
    return sp.Piecewise(*pieces, evaluate=False)


def _mathematics(node: Node) -> Nodes:
    if node.kind in (Kind.TEXT, Kind.WORD) and node.text.strip(" ,") not in ("and", "or", "max", "min"):
        return sum(node.parts, ())
    return (node,)
