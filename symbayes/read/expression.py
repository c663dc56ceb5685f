"""Expressions and events in a problem's strings. Python's parser gives the tree, and nothing in it is ever run."""

import ast
import keyword
import re
import unicodedata
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from itertools import accumulate

import sympy as sp
from sympy.logic.boolalg import Boolean

from symbayes.errors import LimitError, ReadError
from symbayes.limits import DIGITS, FORMULA_TOKENS, NESTING
from symbayes.read.notation import ELEMENTARY, greek_name
from symbayes.read.paths import encoding_hint
from symbayes.terms.building import build, number
from symbayes.terms.notation import Indicator

_KEYWORD = "__keyword"
_RESERVED = re.compile(rf"\b({'|'.join(set(keyword.kwlist) - {'and', 'or', 'not'})})\b")
_NUMBER_BEFORE_NAME = re.compile(r"\b\d[\d_.]*+(?:[eE][-+]?\d+)?+(?=[A-Za-z])")  # Python only warns of 1or 2
_UNNAMED_AFTER_NAMED = re.compile(r"[(,] ?\w+ ?=(?!=)(?:[^,()]|\([^()]*\))*+, ?(?!\w+ ?=)[^ ),]")
_SIGNS = {"^": "**", "×": "*", "·": "*", "⋅": "*", "÷": "/", "≤": "<=", "≥": ">=", "≠": "!=", "∞": "oo", "∼": "~"}
_SIGNS |= {"²": "**2", "³": "**3", "½": "(1/2)", "∣": "|", "\u200b": "", "\ufeff": "", **dict.fromkeys("−–‐‑", "-")}
_TRANSLATION = str.maketrans(_SIGNS)
_INFINITIES = ("oo", "inf", "Inf", "infinity")
_RELATIONS = {ast.Lt: sp.Lt, ast.LtE: sp.Le, ast.Gt: sp.Gt, ast.GtE: sp.Ge, ast.Eq: sp.Eq, ast.NotEq: sp.Ne}
_UNARY = "gamma loggamma digamma factorial asin acos atan floor ceiling Abs"

# For each name, the numbers of arguments that it takes and how it is built.
_FUNCTIONS: dict[str, tuple[Iterable[int], Callable[..., sp.Basic]]] = {
    **{name: ((1,), getattr(sp, name)) for name in _UNARY.split()},
    **{name: ((1,), function) for name, function in ELEMENTARY.items()},
    **{name: ((2,), getattr(sp, name)) for name in ("binomial", "beta", "besseli", "besselk")},
    **dict.fromkeys(("log", "ln"), ((1, 2), sp.log)),
    **dict.fromkeys(("Min", "min"), (range(2, 20), sp.Min)),
    **dict.fromkeys(("Max", "max"), (range(2, 20), sp.Max)),
    "logistic": ((1,), ELEMENTARY["expit"]),
    "Gamma": ((1,), sp.gamma),
    "B": ((2,), sp.beta),
    "choose": ((2,), sp.binomial),
    "Rational": ((2,), lambda p, q: p / q),
    "log2": ((1,), lambda x: sp.log(x, 2)),
    "log10": ((1,), lambda x: sp.log(x, 10)),
    "Phi": ((1,), lambda z: (1 + sp.erf(z / sp.sqrt(2))) / 2),
}
_SPECIAL = ("Sum", "Product", "Indicator", "Piecewise")


def suggestion(name: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name."""
    by_lower_case = {option.lower(): option for option in known}
    close = get_close_matches(name[:80].lower(), by_lower_case, n=1, cutoff=0.5)
    return f"; did you mean {by_lower_case[close[0]]}?" if close else ""


def quoted(text: object) -> str:
    """A user's text, short and on one line, for a message."""
    line = " ".join(str(text)[:500].split())
    return f'"{line[:57]}..."' if len(line) > 60 else f'"{line}"'


def plain_text(text: str) -> str:
    """The text on one line, with Greek letters spelt out and typographic signs as Python has them."""
    if len(text) > FORMULA_TOKENS:
        raise LimitError(f"the text is past the limit of {FORMULA_TOKENS:,} characters")
    text = text.translate(_TRANSLATION)
    if not text.isascii():
        text = re.sub("[₀-₉]+", r"_\g<0>", text)
        text = re.sub(r"(?<=[α-ωΑ-Ω])(?=[α-ωΑ-Ω])", " ", unicodedata.normalize("NFKC", text))
        text = re.sub("[α-ωΑ-Ω]", lambda letter: greek_name(letter[0]), text)
    return " ".join(text.split())


def identifier(node: ast.AST) -> str:
    return node.id.removesuffix(_KEYWORD) if isinstance(node, ast.Name) else ""


class Syntax:
    """The tree of one string, and the value of each of its nodes. Names are bare symbols, `pi` among them."""

    def __init__(self, text: str) -> None:
        text = re.sub(r"(?<=\d) ?%", "e-2", plain_text(text))
        if stray := re.search(r"[^\w +\-*/()\[\]{},.:<>=!&|]|!(?!=)", text):
            hints = {"!": "; write factorial(n)", "\\": "; LaTeX goes between dollar signs, in single quotes"}
            hint = hints.get(stray[0]) or encoding_hint(stray[0])
            raise ReadError(f"the character {stray[0]!r} has no meaning here{hint}")
        source = _RESERVED.sub(rf"\1{_KEYWORD}", _NUMBER_BEFORE_NAME.sub(r"\g<0> ", text))
        self._source = source.encode()
        try:
            self.root = ast.parse(source, mode="eval").body
        except (SyntaxError, RecursionError, MemoryError) as error:
            raise _explained(text, error) from None
        self._depth = 0

    def expression(self, node: ast.AST) -> sp.Expr:
        value = self.value(node)
        if not isinstance(value, sp.Expr):
            raise ReadError(f"{self.quote(node)} is not a number or a formula")
        if value.has(sp.nan, sp.zoo, sp.I, sp.AccumBounds):
            raise ReadError(f"{self.quote(node)} has no real value")
        return value

    def event(self, node: ast.AST) -> Boolean:
        value = self.value(node)
        if isinstance(value, sp.Expr | sp.Tuple):
            raise ReadError(f"{self.quote(node)} is not an event; write a comparison such as x == 1 or x > 0")
        return value

    def quote(self, node: ast.AST) -> str:
        return quoted(self._segment(node).replace(_KEYWORD, ""))

    def _segment(self, node: ast.AST) -> str:
        return self._source[node.col_offset : node.end_col_offset].decode()  # type: ignore[attr-defined]

    def value(self, node: ast.AST) -> sp.Basic:
        self._depth += 1
        if self._depth > NESTING:
            raise LimitError(f"it is nested past the limit of {NESTING} levels")
        try:
            return self._value(node)
        except (TypeError, ValueError, ArithmeticError):
            raise ReadError(f"{self.quote(node)} has no real value") from None
        finally:
            self._depth -= 1

    def _operand(self, node: ast.AST) -> sp.Expr:
        value = self.value(node)
        return value if isinstance(value, sp.Expr) else self.expression(node)

    def _value(self, node: ast.AST) -> sp.Basic:
        match node:
            case ast.Constant() if re.fullmatch(r"[\d_.]+(?:[eE][-+]?\d{1,12})?(?<!\.\.)", self._segment(node)):
                return number(self._segment(node).replace("_", ""))
            case ast.Name():
                return sp.oo if identifier(node) in _INFINITIES else sp.Symbol(identifier(node))
            case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
                return -self._operand(operand) if isinstance(sign, ast.USub) else self._operand(operand)
            case ast.BinOp(op=ast.Add() | ast.Sub()):
                return sp.Add(*self._terms(node, ast.Add, ast.Sub, lambda term: -term))
            case ast.BinOp(op=ast.Mult() | ast.Div()):
                return sp.Mul(*self._terms(node, ast.Mult, ast.Div, lambda factor: 1 / factor))
            case ast.BinOp(op=ast.Pow(), left=base, right=exponent):
                return build(sp.Pow, self._operand(base), self._operand(exponent))
            case ast.Subscript(value=ast.Name() as base, slice=index) if not isinstance(index, ast.Tuple):
                return sp.IndexedBase(identifier(base))[self.expression(index)]
            case ast.List(elts=items) | ast.Tuple(elts=items):
                return sp.Tuple(*map(self.value, items))
            case ast.Call(func=ast.Name() as function, args=args, keywords=[]):
                return self._call(identifier(function), args)
        return self._condition(node)

    def _condition(self, node: ast.AST) -> Boolean:
        match node:
            case ast.Compare(left=left, ops=signs, comparators=others):
                sides = [self.expression(side) for side in (left, *others)]
                return sp.And(*(_RELATIONS[type(sign)](*sides[k : k + 2]) for k, sign in enumerate(signs)))
            case ast.BoolOp(op=connective, values=events):
                return (sp.And if isinstance(connective, ast.And) else sp.Or)(*map(self.event, events))
            case ast.BinOp(op=ast.BitAnd(), left=left, right=right):
                return sp.And(self.event(left), self.event(right))
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return sp.Not(self.event(operand))
        raise ReadError(f"{self.quote(node)} is not something that a formula can hold")

    def _terms(self, node: ast.AST, direct: type, inverse: type, invert: Callable[[sp.Expr], sp.Expr]) -> list[sp.Expr]:
        """A long sum or product is flat, though Python's tree of it is deep."""
        terms = []
        while isinstance(node, ast.BinOp) and isinstance(node.op, direct | inverse):
            term = self._operand(node.right)
            terms.append(invert(term) if isinstance(node.op, inverse) else term)
            node = node.left
        terms.append(self._operand(node))
        numbers = [term.as_coeff_Mul(rational=True)[0] for term in terms]
        if sum(n.p.bit_length() + n.q.bit_length() for n in numbers) > 4 * DIGITS:
            raise LimitError(f"its numbers are past the limit of {DIGITS:,} digits")
        return terms[::-1]

    def _call(self, name: str, args: list[ast.expr]) -> sp.Basic:
        match name, args:
            case "Sum" | "Product", [term, ast.Tuple(elts=[ast.Name(), _, _] as limits)]:
                return getattr(sp, name)(self.expression(term), tuple(map(self.expression, limits)))
            case "Sum" | "Product", _:
                raise ReadError(f"write {name}(term, (i, 1, n))")
            case "Indicator" | "I", [event]:
                return Indicator(self.event(event))
            case "Piecewise", [_, *_]:
                return sp.Piecewise(*map(self._piece, args))
        if name not in _FUNCTIONS:
            product = f"; for a product, write {name}*(...)" if len(args) == 1 else ""
            hint = suggestion(name, (*_FUNCTIONS, *_SPECIAL)) if len(name) > 1 else ""
            raise ReadError(f"unknown function {name}{product}{hint}")
        counts, function = _FUNCTIONS[name]
        if len(args) not in counts:
            raise ReadError(f"{name} takes {min(counts)} argument{'s' * (min(counts) > 1)}, not {len(args)}")
        return build(function, *map(self._operand, args))

    def _piece(self, node: ast.AST) -> tuple[sp.Expr, Boolean]:
        match node:
            case ast.Tuple(elts=[value, condition]):
                return self.expression(value), sp.true if identifier(condition) == "True" else self.event(condition)
        raise ReadError("write Piecewise((value, condition), ..., (value, True))")


def _explained(text: str, error: Exception) -> Exception:
    depths = accumulate((character in "([{") - (character in ")]}") for character in text)
    if not isinstance(error, SyntaxError) or max(depths, default=0) > NESTING:
        return LimitError(f"it is too long, or nested past the limit of {NESTING} levels")
    if not text:
        return ReadError("it is empty")
    if any(text.count(opener) != text.count(closer) for opener, closer in ("()", "[]", "{}")):
        return ReadError("its brackets do not match")
    words = r"(?!(?:and|or|not)\b)"
    if gap := re.search(rf"\b\d+(?![eE][-+]?\d)[a-zA-Z]\w*|(?:\b{words}\w+ |[)\]] ?){words}\w+", text):
        return ReadError(f"an operator such as * is missing in {quoted(gap[0])}")
    if _UNNAMED_AFTER_NAMED.search(text):
        return ReadError("an argument without a name follows one with a name")
    return ReadError("it is not a well-formed formula")


def read_expression(text: str) -> sp.Expr:
    syntax = Syntax(text)
    return syntax.expression(syntax.root)
