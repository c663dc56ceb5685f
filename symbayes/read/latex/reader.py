"""One side of a statement to an expression, in each way that it can plausibly be read."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import sympy as sp

from symbayes.errors import ReadError
from symbayes.read.latex import arithmetic, calculus, calls, conditions, events, laws, series
from symbayes.read.latex.arithmetic import WrittenFactor
from symbayes.read.latex.base import BaseReader, Omission, Role, Subscript
from symbayes.read.latex.matrices import NOT_CHECKED, has_matrix_algebra, is_inner_product
from symbayes.read.latex.nodes import Kind, Node, Nodes, has_relation, has_sign, spelling, walk
from symbayes.read.latex.signs import CLOSERS
from symbayes.read.latex.statements import as_word
from symbayes.read.latex.vocabulary import DENSITY_LETTERS, Vocabulary, stem
from symbayes.terms.building import build, number
from symbayes.terms.notation import Rounded
from symbayes.terms.probability import Term

MOST_READINGS = 32


@dataclass(frozen=True)
class ParsedSide:
    """The readings of a side, the likeliest first.

    `guessed` means that the right one may be missing. `relies_on` names the conventions that decided a distribution.
    """

    readings: tuple[sp.Basic, ...]
    guessed: bool = False
    relies_on: frozenset[str] = frozenset()
    has_terms: bool = False  # an expectation or its like is written in it, though it may cancel
    subscripts: frozenset[Subscript] = frozenset()
    omissions: frozenset[Omission] = frozenset()
    points: frozenset[sp.Basic] = frozenset()  # the X of each P(X = 2), with a capital P


def read_side(nodes: Nodes, vocabulary: Vocabulary, conventions: Mapping[str, str], role: Role) -> ParsedSide:
    readings: dict[sp.Basic, None] = {}
    pending: list[dict[str, int]] = [{}]
    guessed, relies_on = False, frozenset[str]()
    for attempt, choices in enumerate(pending):
        if attempt == MOST_READINGS:
            guessed = True
            break
        reader = Reader(vocabulary, conventions, dict(choices))
        try:
            readings[reader.side(nodes, role)] = None
        except ReadError:
            if not attempt:
                raise
        except (TypeError, ValueError, AttributeError) as refusal:  # SymPy's, of a list or a law inside arithmetic
            raise ReadError("it puts together things that are not numbers") from refusal
        guessed, relies_on = guessed or reader.guessed, relies_on | reader.relies_on
        settled = dict(choices)
        for question, options in reader.asked.items():
            if question not in settled:
                pending += ({**settled, question: option} for option in range(1, options))
                settled[question] = 0
    notes = (frozenset(reader.subscripts), frozenset(reader.omissions), frozenset(reader.points))
    return ParsedSide(tuple(readings), guessed, relies_on, reader.has_terms, *notes)


class Reader(BaseReader):
    """Sums, products and factors. Each kind of notation in them is handed to the module that knows it."""

    def side(self, nodes: Nodes, role: Role = Role.VALUE) -> sp.Basic:
        for node in walk(nodes):
            if node.kind is Kind.UNKNOWN:
                raise ReadError(node.text)
        if has_matrix_algebra(nodes, self.vocabulary.matrices, self.vocabulary.said_vectors):
            raise ReadError(NOT_CHECKED)
        if role is Role.SUBJECT:
            return calls.subject(self, nodes)
        if role is Role.SET:
            return conditions.members(self, nodes)
        if (distribution := laws.whole_distribution(self, nodes, expected=role is Role.LAW)) is not None:
            return distribution
        if has_sign(nodes[1:], "±"):  # the two ends of an interval
            ends = (tuple(replace(node, text=sign) if node.is_sign("±") else node for node in nodes) for sign in "-+")
            return sp.Tuple(*map(self.expression, ends))
        if len(nodes) == 1 and nodes[0].is_bracket("()", "[]", "{}") and has_sign(nodes[0].inner, ","):
            return series.sequence(self, nodes[0].inner)
        if thousands := re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", spelling(nodes)):
            return number(thousands[0].replace(",", ""))
        is_range = len(nodes) == 3 and nodes[0].kind is Kind.NUMBER and nodes[1].is_sign("…")
        return series.sequence(self, nodes) if has_sign(nodes, ",") or is_range else self.expression(nodes)

    def expression(self, nodes: Nodes) -> sp.Expr:
        nodes = calculus.gather_integrals(tuple(self._unbraced(nodes)))
        terms, signs = series.terms(nodes)
        values = [None if spelling(term) == "…" else series.product(self.factors(term)) for term in terms]
        if signs[0] == "-" and values[0] is not None:
            values[0] = arithmetic.apply("-#", values[0])
        values, signs = series.without_dots(values, signs, sp.Sum)
        return arithmetic.fold(values, signs[1:])

    def _unbraced(self, nodes: Nodes) -> Iterator[Node]:
        for node in nodes:
            is_underbraced = node.kind is Kind.GROUP and node.text and not node.sup
            if is_underbraced and self.choose("brace", node.inner, [True, False]):
                yield from node.inner
            else:
                yield as_word(node) if node.kind is Kind.TEXT and not node.parts else node

    def factors(self, nodes: Nodes) -> list[WrittenFactor]:
        factors: list[WrittenFactor] = []
        while nodes:
            joined = " " if nodes[0].spaced else ""
            if nodes[0].is_sign("*", "/") and factors:
                joined, nodes = nodes[0].text, nodes[1:]
            if nodes and nodes[0].is_sign("+", "-"):
                factors.append(WrittenFactor(sp.Integer(-1 if nodes[0].text == "-" else 1)))
                joined, nodes = joined or "*", nodes[1:]
            if not nodes:
                raise ReadError("an operator has nothing to act on")
            found, rest = self.factor(nodes)
            if joined == "/":
                found, rest = self._divisor(found, nodes, rest)
            factors += [found[0]._replace(joined=joined), *found[1:]]
            nodes = rest
        return factors

    def _divisor(self, found: list[WrittenFactor], nodes: Nodes, rest: Nodes) -> tuple[list[WrittenFactor], Nodes]:
        """In `x^2/2\\sigma^2` the slash may reach over the factors that touch the next one."""
        if len(found) > 1 or not rest or rest[0].is_operator:
            return found, rest
        end = next((k for k, node in enumerate(rest) if node.is_operator or (k and node.spaced)), len(rest))
        after = rest[0]
        likely = not after.spaced and after.kind in (Kind.LETTER, Kind.COMMAND) and after.text not in ("e", "frac")
        if not self.choose("slash", nodes[:2], [likely, not likely]):
            return found, rest
        return [WrittenFactor(series.product(found + self.factors(rest[:end])))], rest[end:]

    def factor(self, nodes: Nodes) -> tuple[list[WrittenFactor], Nodes]:
        """The factor that these nodes start with (or several, if it had to look ahead), and the nodes after it."""
        if nodes[0].is_sign("…"):
            return [WrittenFactor(None)], nodes[1:]
        for special in (series.operator, calculus.operator, calls.function):
            if found := special(self, nodes):
                return found
        value, rest = calls.call(self, nodes) or self._simple(nodes)
        self.has_terms = self.has_terms or isinstance(value, Term)
        while rest and rest[0].is_sign("!", "%"):
            if rest[0].is_sign("!") and has_sign(rest[1:2], "!"):
                raise ReadError("a double factorial is not checked")
            value = arithmetic.apply("#!", value) if rest[0].text == "!" else _percentage(value)
            value, rest = self.raised(value, rest[0]), rest[1:]
        return [WrittenFactor(value)], rest

    def _simple(self, nodes: Nodes) -> tuple[sp.Expr, Nodes]:
        node, rest = nodes[0], nodes[1:]
        if is_inner_product(nodes, 0) and rest[0].sub:  # the squared length of a vector that has only a name
            return series.variable(self, replace(rest[0], accent="squared"))[0], rest[1:]
        if is_inner_product(nodes, 0):
            return series.over_vector(self, stem(node), sp.Sum, lambda component: component**2), rest[1:]
        if node.is_name:
            return self._letter(node), rest
        if node.kind is Kind.NUMBER:
            return self._number(node, rest)
        if node.is_bracket() and node.sub:
            return calculus.between_limits(self, node), rest
        if node.sub:
            raise ReadError("a subscript stands on something that is not a name")
        if node.primes:
            raise ReadError("a prime on a bracket does not say which variable it means")
        return self.raised(self._compound(node), node), rest

    def _compound(self, node: Node) -> sp.Expr:
        if node.kind is Kind.CASES:
            return conditions.cases(self, node)
        if node.kind is Kind.COMMAND:
            if node.text == "binom" and any(has_sign(part, ",", "…") for part in node.parts):
                return series.multinomial(self, node)
            parts = [self.expression(part) for part in node.parts]
            if node.text == "sqrt" and len(parts) == 2:
                return arithmetic.apply("#^{#}", parts[0], 1 / parts[1])
            return arithmetic.apply("\\" + node.text + "{#}" * len(parts), *parts)
        if node.kind is Kind.GROUP or node.is_bracket("()", "[]", "{}"):
            if node.text == "[]" and has_sign(node.inner, "∣"):  # the bracket notation for a density
                return events.probability(self, Node(Kind.LETTER, "p"), node.inner)
            if has_relation(node.inner):
                return conditions.indicator(self, node.inner)
            return self.expression(node.inner)
        if node.is_bracket("||", "⌊⌋", "⌈⌉"):
            return build({"||": sp.Abs, "⌊⌋": sp.floor, "⌈⌉": sp.ceiling}[node.text], self.expression(node.inner))
        if node.is_sign("∞"):
            return sp.oo
        if node.is_sign(*CLOSERS):
            raise ReadError(f"the bracket {node.text} is opened and never closed")
        if node.is_sign(*CLOSERS.values()):
            raise ReadError(f"the bracket {node.text} closes nothing")
        raise ReadError(f"'{node.text.strip()}' cannot be read here")

    def _number(self, node: Node, rest: Nodes) -> tuple[sp.Expr, Nodes]:
        value = number(node.text)
        mantissa, _, exponent = node.text.lower().partition("e")
        has_fraction = rest and rest[0].text == "frac" and all(spelling(part).isdecimal() for part in rest[0].parts)
        if "." in mantissa:
            unit = sp.Integer(10) ** (int(exponent or 0) - len(mantissa.partition(".")[2]))
            if rest and rest[0].is_sign("…"):  # cut off, not rounded
                return Rounded(value + unit / 4, unit * 3 / 2), rest[1:]
            value = Rounded(value, unit)
        elif not node.sup and has_fraction and self.choose("mixed number", rest[:1], [False, True]):
            return value + self._compound(rest[0]), rest[1:]
        if node.sub or (rest and rest[0].kind is Kind.NUMBER and not (node.sup or rest[0].style)):
            raise ReadError(f"the number {node.text} runs into what follows it")
        return self.raised(value, node), rest

    def _letter(self, node: Node) -> sp.Expr:
        name = self.vocabulary.parts_of(node)[0]
        is_plain = not node.sub and node.style != "bold"
        is_constant = name not in self.vocabulary.subjects | self.vocabulary.not_constants
        if name == "e" and is_plain and (node.sup or is_constant):
            return build(sp.exp, self.expression(node.sup)) if node.sup else sp.E
        if name in self.vocabulary.functions and node.text not in DENSITY_LETTERS and not node.sup:
            return calls.applied(self, node, self.vocabulary.functions[name])
        if name == "pi" and is_plain and is_constant:
            return self.raised(sp.pi, node)
        value, node = series.variable(self, node)
        if node.kind is Kind.LETTER:
            self.omit(value, f"{node.style} {name}" if node.style in ("script", "board", "underlined") else name)
        return self.raised(value, node)


def _percentage(value: sp.Expr) -> sp.Expr:
    if isinstance(value, Rounded):
        return Rounded(value.value / 100, value.unit / 100)
    return Rounded(value / 100, sp.Rational(1, 100)) if value.is_Integer else value / 100
