"""Lay out numbers, symbols, sums, products and powers."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal

import sympy as sp

from symbayes.render import order
from symbayes.render.boxes import GLUE, Box, Edge, Level, Separator, glued, row, separated
from symbayes.render.markup import Markup
from symbayes.terms.names import GREEK, read_spelling
from symbayes.terms.notation import Labelled, Marked, Rounded
from symbayes.terms.probability import Expectation

# Before a bracket these letters would be taken for functions.
_FUNCTION_LETTERS = {"p", "P", "f", "F", "g", "E", "B", "L", "N", "pi", "Gamma", "Phi"}
_LONGEST_NUMBER = 30


def _written(integer: int) -> str:
    return str(Decimal(integer))  # str of an int stops at 4300 digits


class ArithmeticLayout:
    """Lays out each node by the method named after its class, as SymPy's printers do.

    If `abridged`, a number too long for a page is rounded, and `roundings` counts it.
    """

    def __init__(self, markup: Markup, abridged: bool = False) -> None:
        self.markup, self.infix = markup, markup.infix
        self.abridged = abridged
        self.roundings = 0
        self.in_script = False

    def __call__(self, expr: object) -> Box:
        if isinstance(expr, sp.Number | Rounded | sp.Mul) and (rest := order.without_sign(expr)) is not None:
            return self.negative(self(rest))
        for kind in type(expr).__mro__:
            if method := getattr(self, f"_{kind.__name__}", None):
                return method(expr)
        raise TypeError(f"{expr!r} is not a formula")

    def commas(self, items: Iterable[object]) -> Box:
        boxes = [item if isinstance(item, Box) else self(item) for item in items]
        return separated(self.markup.operator(","), boxes, Level.RELATION)

    @contextmanager
    def script(self) -> Iterator[None]:
        outer, self.in_script = self.in_script, True
        try:
            yield
        finally:
            self.in_script = outer

    def small(self, expr: object) -> Box:
        with self.script():
            return self(expr)

    def negative(self, body: Box) -> Box:
        signed = glued(self.markup.sign("−"), self.markup.bracket(body, Level.OPEN), level=Level.SUM)
        return signed._replace(first="minus")

    def quotient(self, top: Box, bottom: Box) -> Box:
        if self.in_script and not (top.tall or bottom.tall):
            return self.markup.slash(top, bottom)
        return self.markup.fraction(top, bottom)

    def product(self, factors: list[Box]) -> Box:
        if len(factors) < 2:
            return factors[0] if factors else self.markup.sign("1")
        parts: list[tuple[Separator, Box]] = []
        for k, factor in enumerate(factors):
            is_last = k == len(factors) - 1
            is_led_by_minus = k == 0 and factor.first == "minus" and factor.last == "digit" and " " not in factor.markup
            if factor.level == Level.OPEN and not is_last:
                factor = self.markup.enclose(factor, "[]" if factor.tall else "()")
            elif factor.level != Level.OPEN and not is_led_by_minus:
                factor = self.markup.bracket(factor, Level.PRODUCT)
            parts.append((self.markup.operator(self._times(parts[-1][1], factor)) if parts else GLUE, factor))
        led_by_minus = parts[0][1].level == Level.SUM
        return row(parts, Level.SUM if led_by_minus else min(Level.PRODUCT, parts[-1][1].level))

    def _times(self, left: Box, right: Box) -> str:
        """The sign of multiplication: a dot wherever none could be misread, and space where it helps the eye."""
        if right.first == "digit" or (right.first == "fraction" and left.last in ("digit", "fraction")):
            return "·"
        if left.last == "function" and right.first == "bracket":
            return "·"
        if self.markup.stacks_fractions:
            apart = left.last in ("word", "call", "fraction") or right.first == "word"
            return " " if apart or (left.last == "symbol" and right.first == "bracket") else ""
        close = left.last in ("digit", "symbol", "function", "bracket") and right.first != "word"
        return "" if close and right.level >= Level.POWER and "^" not in right.markup else " "

    def _Symbol(self, symbol: sp.Symbol, indices: tuple[sp.Basic, ...] = ()) -> Box:
        name, markup = read_spelling(symbol.name), self.markup
        box = self._letters(name.base)
        for mark in name.marks:
            box = markup.accent(mark, box) if mark in ("bar", "hat", "tilde") else box
        below = [*map(self._letters, name.subscripts), *map(self.small, indices)]
        if below:
            box = markup.script(box, below=separated(Separator(",", 0.3), below, Level.ATOM))
        for mark in name.marks:
            if mark == "prime":
                box = glued(markup.bracket(box, Level.ATOM), markup.sign("′"), level=Level.POWER)
            elif mark in ("star", "square"):
                box = markup.script(markup.bracket(box, Level.ATOM), above=markup.sign("*" if mark == "star" else "2"))
        last: Edge = "function" if name.base in _FUNCTION_LETTERS else box.last or "symbol"
        return box._replace(split=None, last=last)

    def _letters(self, letters: str) -> Box:
        if letters in GREEK or re.fullmatch("[A-Za-z]|[0-9]+", letters):
            return self.markup.sign(GREEK.get(letters, letters))
        return self.markup.name(letters)

    def _Held(self, wrapper: sp.Basic) -> Box:
        return self(wrapper.args[0])

    _IndexedBase = _Idx = _RandomSymbol = _UnevaluatedExpr = _Held
    _re = _conjugate = _Held  # every symbol is real

    def _Indexed(self, component: sp.Indexed) -> Box:
        return self._Symbol(component.base.label, component.indices)

    def _digits(self, text: str) -> Box:
        return self.markup.sign(text)._replace(first="digit", last="digit")

    def _scientific(self, mantissa: str, exponent: int) -> Box:
        power = self.markup.script(self._digits("10"), above=self.small(sp.Integer(exponent)))
        return self.infix(self._digits(mantissa), "×", power, Level.PRODUCT)._replace(split=None, last="digit")

    def _Rational(self, number: sp.Rational) -> Box:
        if self.abridged and max(len(_written(n).rstrip("0")) for n in (number.p, number.q)) > _LONGEST_NUMBER:
            self.roundings += 1
            return self._decimal(Context(prec=12, Emax=MAX_EMAX, Emin=MIN_EMIN).divide(number.p, number.q))
        if self.abridged and number.p > 10**5 and number.q >= 10**7 and 10**_LONGEST_NUMBER % number.q == 0:
            # A measurement of many places reads better as the decimal that it was, which is still exact.
            return self._decimal(Context(prec=4 * _LONGEST_NUMBER).divide(number.p, number.q))
        if number.q != 1:
            return self.quotient(self(sp.Integer(number.p)), self(sp.Integer(number.q)))
        digits = _written(number.p)
        leading = digits.rstrip("0")
        if len(digits) - len(leading) < 12:
            return self._digits(digits)
        if leading == "1":
            return self.markup.script(self._digits("10"), above=self._digits(str(len(digits) - 1)))
        return self._scientific(leading, len(digits) - len(leading))

    def _Rounded(self, number: Rounded) -> Box:
        last = Decimal(number.unit.p).adjusted() - Decimal(number.unit.q).adjusted()
        return self._decimal(Decimal((0, Decimal(int(number.value / sp.Integer(10) ** last)).as_tuple().digits, last)))

    def _Float(self, number: sp.Float) -> Box:
        return self._decimal(Decimal(sp.sstr(sp.Float(number, 15), full_prec=False)))

    def _decimal(self, value: Decimal) -> Box:
        _, digits, last = value.as_tuple()
        if int(last) <= 0 and (not value or value.adjusted() >= -4):
            return self._digits(f"{value:f}")
        return self._scientific(f"{Decimal((0, digits, 1 - len(digits))):f}", value.adjusted())

    def _Marked(self, marked: Marked) -> Box:
        box = self.markup.colour(str(marked.args[1]), self(marked.args[0]))
        return box._replace(last="word") if box.last == "script" else box  # sets it off from the next factor

    def _Labelled(self, labelled: Labelled) -> Box:
        return self.markup.brace(self(labelled.args[0]), str(labelled.args[1]))

    def _Add(self, total: sp.Add) -> Box:
        if self.in_script and (gathered := order.over_one_denominator(total)) is not None:
            return self(gathered)
        parts: list[tuple[Separator, Box]] = []
        for term in order.addends(total):
            rest = order.without_sign(term) if parts else None
            box = self(term if rest is None else rest)
            # A colour or a brace already shows that a sum is one term.
            is_set_off = rest is None and isinstance(term, Marked) and not (parts and box.first == "minus")
            if (parts or term.is_Add) and not is_set_off:
                box = self.markup.bracket(box, Level.OPEN)
            parts.append((self.markup.operator("+" if rest is None else "−") if parts else GLUE, box))
        return row(parts, Level.SUM)

    def _Mul(self, product: sp.Basic) -> Box:
        boxes = []
        for top, bottom in order.quotients(product):
            if bottom and not order.is_scaled_sum(top, bottom):
                boxes.append(self._fraction(top, bottom))
            else:
                boxes += [self._fraction([], bottom)] if bottom else []
                boxes += map(self._factor, top)
        return self.product(boxes)

    def _fraction(self, top: list[sp.Basic], bottom: list[sp.Basic]) -> Box:
        with self.script():  # a fraction within a fraction is easier to read with a slash
            above, below = (self.product([*map(self._factor, side)]) for side in (top, bottom))
        return self.quotient(above, below)

    def _factor(self, factor: sp.Basic) -> Box:
        """A power stays on the side of the bar where it has been put."""
        return self._power(factor.base, factor.exp) if factor.is_Pow else self(factor)

    _Pow = _Mul

    def _power(self, base: sp.Basic, exponent: sp.Basic) -> Box:
        markup, box = self.markup, self(base)
        if exponent is sp.S.Half:
            return markup.root(box)
        # E[X]² is too easily taken for E[X²].
        closed = markup.enclose(box) if isinstance(base, Expectation) else markup.bracket(box, Level.ATOM)
        above = self.small(exponent)
        power = markup.script(closed, above=above)
        if markup.stacks_fractions and above.width > 28:
            # An exponent cannot be broken across rows, but the argument of exp can.
            return power._replace(
                split=lambda: [(GLUE, self._exponential(self.product([self(exponent), self.call("log", [box])])))]
            )
        return power

    def _exp(self, power: sp.exp) -> Box:
        above = self.small(order.coefficient_first(power.args[0]))
        if order.is_tall_exponential(power) or above.width > 20:
            return self._exponential(self(power.args[0]))
        return self.markup.script(self.markup.sign("e"), above=above)

    def _exponential(self, exponent: Box) -> Box:
        return self.call("exp", [exponent])._replace(level=Level.FRACTION)

    def call(self, name: str | Box, arguments: Iterable[object], brackets: str = "()") -> Box:
        head = self._letters(name) if isinstance(name, str) else name
        inside = self.markup.enclose(self.commas(arguments), brackets)
        return glued(head, inside)._replace(first="word", last="call")
