"""Sentences with formulas in them, and formulas that show their working."""

from collections.abc import Iterable, Mapping
from typing import TypeAlias

import sympy as sp

from symbayes.algebra.floats import MP
from symbayes.derivation.blocks import Paragraph
from symbayes.derivation.steps import Words
from symbayes.families.writing import beside, over, power
from symbayes.numerics import integrals
from symbayes.render import order
from symbayes.render.formula import text
from symbayes.terms.building import Held
from symbayes.terms.notation import Marked, Rounded, exact, plain
from symbayes.terms.relations import Claim, Relation
from symbayes.terms.series import DataElement

Item: TypeAlias = str | sp.Basic | Claim | Words
_LONGEST_DECIMAL = 8


class Terminating(Rounded):
    """A decimal that is exact, and so gets no allowance for rounding when a step is verified."""


def phrase(template: str, *items: Item) -> Words:
    """The template with an item in place of each `{}`."""
    first, *rest = template.split("{}")
    found: list = [first]
    for item, after in zip(items, rest, strict=True):
        found += [*(item if isinstance(item, tuple) else [item]), after]
    return tuple(piece for piece in found if piece != "")


def say(template: str, *items: Item, aside: bool = False) -> Paragraph:
    return Paragraph(phrase(template, *items), aside)


def and_list(items: Iterable[Item]) -> Words:
    """a, b and c."""
    items = list(items)
    places = ["{}"] * len(items)
    return phrase(", ".join(places[:-1]) + " and {}" if len(items) > 1 else "".join(places), *items)


def about(shown: sp.Basic | str, value: sp.Basic) -> Words:
    """A value for a sentence, with "about" before it if it has been rounded."""
    is_rounded = isinstance(shown, sp.Basic) and shown.has(Rounded) and exact(plain(shown)) != value
    return ("about ", shown) if is_rounded else (shown,)


def equality(left: sp.Basic, right: sp.Basic) -> Claim:
    return Claim(left, Relation.EQUAL, right)


def added(*terms: sp.Expr | int) -> sp.Expr:
    """A sum in the order given."""
    return sp.Add._from_args(tuple(map(sp.sympify, (term for term in terms if term != 0))), is_commutative=True)


def less(term: sp.Expr) -> sp.Expr:
    """A term to be taken away, kept whole."""
    return beside(sp.S.NegativeOne, term)


def coloured(expr: sp.Basic, role: str) -> sp.Basic:
    return expr if expr is sp.S.One else Marked(expr, role)


def prior_times(prior: sp.Expr, likelihood: sp.Expr) -> sp.Expr:
    """The two factors of Bayes' rule, each in its colour."""
    return beside(Marked(prior, "prior"), Marked(likelihood, "likelihood"))


def decimal(value: sp.Expr, digits: int = 4, resolving: sp.Expr | None = None) -> Rounded:
    """A number to some significant digits: more if it would round to 1, or blur differences of size `resolving`."""
    number = integrals.number(value)
    scales = [abs(number)] if number else [MP.one]
    if 0.999 < number < 1:
        scales.append(max(100 * (1 - number), MP.mpf(1e-9)))
    if resolving is not None and (gap := abs(integrals.number(resolving))):
        scales.append(max(10 * gap, scales[0] * 1e-8))
    place = int(MP.floor(MP.log10(min(scales)))) - digits + 1
    place = min(place, 0) if abs(number) < 1e9 else place
    unit = sp.Integer(10) ** place
    return Rounded(int(MP.nint(number / MP.mpf(10) ** place)) * unit, unit)


def in_decimals(number: sp.Basic) -> sp.Basic:
    """A fraction as the short decimal that it is exactly, if there is one."""
    if number.is_Rational and not number.is_Integer:
        for places in range(1, _LONGEST_DECIMAL + 1):
            if (digits := number * 10**places).is_Integer and abs(digits) < 10**_LONGEST_DECIMAL:
                return Terminating(number, sp.Rational(1, 10**places))
    return number


def filled_in(formula: sp.Expr, values: Mapping[sp.Basic, sp.Basic]) -> sp.Expr:
    """The formula with values in place of its symbols and nothing worked out."""
    if formula in values or not formula.has(*values):
        return values.get(formula, formula)
    if formula.is_Add:
        terms = (filled_in(term, values) for term in order.addends(formula))
        return added(*(part for term in terms for part in (order.addends(term) if term.is_Add else [term])))
    if formula.is_Mul or (formula.is_Pow and formula.exp.is_negative and formula.exp.is_Number):
        if (rest := order.without_sign(formula)) is not None:
            return less(filled_in(rest, values))
        rows = ([beside(*(filled_in(f, values) for f in side)) for side in q] for q in order.quotients(formula))
        return beside(*(over(*row) for row in rows))
    if formula.is_Pow:
        return power(*(filled_in(arg, values) for arg in formula.args))
    args = [filled_in(arg, values) for arg in formula.args]
    return formula.func(*args, evaluate=False) if isinstance(formula, sp.Function) else formula.func(*args)


def varying(density: sp.Expr, variables: Iterable[sp.Basic]) -> sp.Expr:
    """A density as it is written, without the factors that hold none of the variables."""
    variables = tuple(variables)
    if not density.has(*variables):
        return sp.S.One
    if density.is_Mul:
        return beside(*(varying(factor, variables) for factor in density.args))
    if density.is_Pow and not density.exp.has(*variables) and density.base.is_Mul | density.base.is_Pow:
        return power(varying(density.base, variables), density.exp)
    return density


def is_concise(expr: sp.Basic, operations: int = 45, digits: int = 12) -> bool:
    """Whether a formula is worth printing: a page of digits says less than a decimal does."""
    long_numbers = (max(abs(n.p), n.q) >= 10**digits for n in expr.atoms(sp.Rational))
    if expr.has(sp.Float, sp.Integral, sp.Dummy, Held, DataElement) or any(long_numbers):
        return False
    return sum(1 for _ in sp.preorder_traversal(expr)) < 2.5 * operations


def is_reordering(a: sp.Basic, b: sp.Basic) -> bool:
    """Whether two formulas print with the same signs and letters, so that a step between them would say nothing."""
    return sorted(text(a)) == sorted(text(b))


def is_plain(number: sp.Basic) -> bool:
    """Whether an exact number is one that a person would write down."""
    return is_concise(number, digits=7) if number.is_Rational else is_concise(number, 7, digits=4)


def has_decimal(expr: sp.Basic) -> bool:
    return bool(expr.is_number) and not expr.has(sp.oo, -sp.oo, sp.nan)
