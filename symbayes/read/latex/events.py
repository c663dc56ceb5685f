"""What stands inside p(... | ...): variables, vectors and events."""

import re
from collections.abc import Callable
from dataclasses import replace

import sympy as sp

from symbayes.errors import ReadError
from symbayes.read.latex import conditions, series
from symbayes.read.latex.base import BaseReader
from symbayes.read.latex.nodes import Kind, Node, Nodes, has_relation, has_sign, spelling, split_at
from symbayes.read.latex.vocabulary import stem
from symbayes.terms.probability import Probability

REST = sp.Symbol("rest")  # all the other variables, in a full conditional
_ALL_THE_REST = ("*", "…", "rest", "else", "others", "everything else", "all else")
_NEGATED = re.compile(r"(not|no|non)[- ]+(.+)", re.IGNORECASE)


def happens(event: sp.Basic, outcome: bool = True) -> sp.Basic:
    """An event that has only a name is a variable that is 1 when it happens and 0 when it does not."""
    if isinstance(event, sp.Expr):
        return sp.Eq(event, int(outcome), evaluate=False)
    if not outcome and isinstance(event, sp.Eq) and event.rhs == 1:
        return happens(event.lhs, False)
    return event if outcome else ~event


def probability(reader: BaseReader, node: Node, inner: Nodes) -> sp.Expr:
    body, given = conditioned(reader, inner, ())
    found = parts(reader, body)
    variables = named_variables(reader, node)
    is_paired = len(variables) in (len(found), len(found) + len(given))
    if node.sub and not (is_paired and isinstance(found[0], sp.Expr)):
        reader.leave_out(node.sub, inner)
    if is_paired:
        paired = list(map(_taking, variables, found + given))
        found, given = paired[: len(found)], paired[len(found) :] or given
    if len(set(given)) < len(given):
        raise ReadError("one name stands for two different events")
    if any(isinstance(part, sp.Expr) and not part.free_symbols for part in found + given):
        raise ReadError("a probability of a number does not say which variable takes it")
    if node.text not in ("P", "Pr", "Prob", "pr") and not node.sub:
        reader.omit(Probability(found, given), node.text)
    elif not node.sub:
        reader.points.update(part.lhs for part in found if isinstance(part, sp.Eq) and part.rhs.is_number)
    if not node.primes:
        return Probability(found, given)
    if not isinstance(found[0], sp.Eq):
        return sp.Derivative(Probability(found, given), (found[0], node.primes))
    return primed(lambda x: Probability(_taking(found[0].lhs, x), given), [found[0].rhs], node.primes)


def _taking(variable: sp.Basic, value: sp.Basic) -> sp.Basic:
    whole = isinstance(variable, sp.IndexedBase) or isinstance(value, sp.IndexedBase)
    if variable == value or whole or not isinstance(value, sp.Expr):
        return value
    return sp.Eq(variable, value, evaluate=False)


def primed(function: Callable[..., sp.Expr], arguments: list[sp.Basic], order: int) -> sp.Expr:
    if not order:
        return function(*arguments)
    moving = sp.Symbol("xi", real=True)
    return sp.Subs(sp.Derivative(function(moving, *arguments[1:]), (moving, order)), moving, arguments[0])


def named_variables(reader: BaseReader, node: Node) -> list[sp.Basic]:
    """The variables that the subscript of a density names, as in `f_{X|Y}`."""
    items = [item for item in split_at(node.sub, ",", "∣") if item]
    items = [(letter,) for letter in items[0]] if len(items) == 1 and spelling(items[0]).isupper() else items
    for item in items:
        letter = item[0]
        capital_or_greek = letter.kind is Kind.LETTER and (letter.text[0].isupper() or len(letter.text) > 1)
        if len(item) > 1 or not (capital_or_greek or letter.text in reader.vocabulary.subjects):
            return []
    return [_part(reader, item) for item in items]


def conditioned(reader: BaseReader, inner: Nodes, under: Nodes) -> tuple[Nodes, list[sp.Basic]]:
    """What stands before the bar, and the parts after it or after the bar of a subscript."""
    body, *after = split_at(inner, "∣", ";")
    given = [part for nodes in after for part in parts(reader, nodes)]
    averaged, *after = split_at(under, "∣")
    given += (part for nodes in after for part in parts(reader, nodes) if part not in given)
    if averaged and not after:
        # E_θ[X] may be an average over θ, or one for a fixed θ; E_Y[XY] may hold X fixed.
        reader.guessed = reader.guessed or spelling(averaged) not in spelling(inner)
        reader.leave_out(averaged, inner)
    return body, given


def parts(reader: BaseReader, nodes: Nodes) -> list[sp.Basic]:
    if len(nodes) == 1 and nodes[0].is_bracket("()", "{}", "[]") and not nodes[0].sup:
        return parts(reader, nodes[0].inner)
    if spelling(nodes).strip().lower() in _ALL_THE_REST:
        return [REST]
    found = series.listed(reader, split_at(nodes, ","), lambda item: _part(reader, item))
    return [piece for part in found for piece in (part.args if isinstance(part, sp.And | sp.Tuple) else [part])]


def _part(reader: BaseReader, nodes: Nodes) -> sp.Basic:
    if not nodes:
        raise ReadError("a probability has an empty argument")
    for join, words in ((sp.Or, ("∪", "or")), (sp.And, ("∩", "and"))):
        clauses = conditions.split_at_words(nodes, words)
        if len(clauses) > 1:
            return join(*(happens(_part(reader, clause)) for clause in clauses))
    first = nodes[0]
    if first.is_sign("¬", "~", "!") or (first.text.strip() == "not" and len(nodes) > 1):
        return happens(_part(reader, nodes[1:]), False)
    if has_relation(nodes):
        return _relation(reader, nodes)
    if len(nodes) == 1:
        return _single(reader, first)
    if nodes[-1].is_sign("+", "-") and len(nodes) == 2 and first.is_name:
        return happens(_single(reader, first), nodes[-1].text == "+")
    if all(node.kind in (Kind.WORD, Kind.TEXT) and not node.parts for node in nodes):
        return _single(reader, Node(Kind.TEXT, " ".join(node.text.strip() for node in nodes)))
    if all(node.kind is Kind.LETTER and node.text.isupper() for node in nodes):
        return sp.And(*(happens(_single(reader, node)) for node in nodes))
    return reader.expression(nodes)


def _relation(reader: BaseReader, nodes: Nodes) -> sp.Basic:
    left, *right = split_at(nodes, "=")
    vector = _single(reader, left[0]) if len(right) == len(left) == 1 else None
    if isinstance(vector, sp.IndexedBase) and not has_sign(right[0], "+", "-") and not spelling(right[0]).isdecimal():
        return vector
    if len(right) == 1 and any(node.kind is Kind.TEXT or node.is_sign("+", "-") for node in right[0][-1:]):
        raise ReadError("a value that is a word or a sign is not checked")
    return conditions.condition(reader, nodes)


def _single(reader: BaseReader, node: Node) -> sp.Basic:
    vocabulary, mark = reader.vocabulary, spelling(node.sup)
    if node.is_sign("+", "-"):
        return happens(sp.Symbol("test"), node.text == "+")
    if node.is_bracket("()", "{}", "[]") and mark in ("", "c", "C"):
        inner = parts(reader, node.inner)
        join = sp.Tuple if has_sign(node.inner, ",") else sp.And
        whole = inner[0] if len(inner) == 1 else join(*inner)
        return happens(whole, False) if mark else whole
    if node.kind is Kind.TEXT:
        if negated := _NEGATED.fullmatch(node.text.strip()):
            return happens(_single(reader, replace(node, text=negated[2])), False)
        node = replace(node, kind=Kind.WORD, text=node.text.strip())
    if not node.is_name or (node.text == "e" and node.sup and not node.sub):
        return reader.expression((node,))
    is_event = node.kind is Kind.WORD or (len(node.text) == 1 and node.text.isupper() and node.style != "bold")
    is_event = is_event and not {node.text, node.text.lower()} & (vocabulary.subjects | vocabulary.vectors)
    if mark in ("c", "C", "+", "-") or (is_event and (node.accent == "bar" or node.primes)):
        return happens(series.variable(reader, replace(node, sup=(), accent="", primes=0))[0], mark == "+")
    (name, indices), sub = vocabulary.parts_of(node), spelling(node.sub)
    is_total = name in vocabulary.totals and not node.style
    if name in vocabulary.vectors and not (indices or mark or is_total):
        return sp.IndexedBase(name)
    if sub.startswith("1:") or (sub == "1" and mark and mark != "2" and stem(node) in vocabulary.vectors):
        last = reader.expression(node.sub[2:] or node.sup)
        if not last.is_Integer and last != series.count(reader, stem(node), "i"):
            raise ReadError("a part of a vector is not checked")
        reader.omit(f"{stem(node)}[]", f"{stem(node)} up to {last}")
        return sp.IndexedBase(stem(node))
    if sub.startswith("-"):
        raise ReadError("a part of a vector is not checked")
    return reader.raised(*series.variable(reader, node))
