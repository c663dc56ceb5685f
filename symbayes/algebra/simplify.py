"""Products of powers and Gamma functions, collected so that they cancel before any large number is worked out."""

import functools
from collections import defaultdict
from collections.abc import Iterable

import sympy as sp

from symbayes.algebra.assumptions import Assumptions
from symbayes.algebra.linear import times
from symbayes.algebra.special import gamma_factors
from symbayes.terms.building import Held, build
from symbayes.terms.notation import ONE, Indicator, Inert

Power = tuple[sp.Expr, sp.Expr]
_LONGEST_RISING_PRODUCT = {True: 300, False: 8}  # of numbers, and with symbols
_LARGEST_TIDIED = 150


def product(powers: Iterable[Power], known: Assumptions) -> sp.Expr:
    """The product of `base ** exponent`, with like bases joined and ratios of Gamma functions reduced."""
    return _Product(powers, known).value()


def ratio(above: sp.Expr, below: sp.Expr, known: Assumptions) -> sp.Expr:
    return product([(above, ONE), (below, -ONE)], known)


def exponential(logarithm: sp.Expr) -> sp.Expr:
    """`exp(logarithm)`, with each `c * log(b)` turned into `b ** c`."""
    return product([(sp.E, logarithm)], Assumptions())


@functools.lru_cache(maxsize=1024)
def tidy(expr: sp.Expr) -> sp.Expr:
    """The shorter of an expression and its factored form, if it is small."""
    if expr.is_Atom or not expr.has(sp.Add) or expr.has(sp.Integral, Inert, Held, sp.Float):
        return expr
    size = sp.count_ops(expr)
    if size > _LARGEST_TIDIED or all(map(_is_irreducible, sp.Mul.make_args(expr))):
        return expr
    hidden: dict[sp.Expr, sp.Expr] = {}
    factored = sp.factor(_rational_part(expr, hidden))
    forms = [factored, _collected(factored)] if expr.is_Add and size > 12 else [factored]
    if expr.is_number:
        forms = [sp.expand_mul(sp.numer(expr)) / sp.expand_mul(sp.denom(expr)), *forms]
    restored = (form.xreplace({dummy: part for part, dummy in hidden.items()}) for form in forms)
    return min(expr, *restored, key=sp.count_ops)


def _is_irreducible(factor: sp.Expr) -> bool:
    """Whether a factor is a power of a symbol or of a sum of symbols, which factoring would leave as it is."""
    terms = sp.Add.make_args(factor.base if factor.is_Pow else factor)
    return all(term.is_Atom or isinstance(term, sp.Indexed | sp.Sum) for term in terms)


def _collected(expr: sp.Expr) -> sp.Expr:
    """A fraction as a sum over the symbols that it is linear in, each part factored. Sums of squares then show."""
    above, below = sp.fraction(expr)
    for symbol in sp.ordered(above.free_symbols - below.free_symbols):
        if (line := above.as_poly(symbol)) is not None and line.degree() == 1 and line.TC() != 0:
            return symbol * sp.factor(line.LC() / below) + _collected(sp.factor(line.TC() / below))
    return expr


def _rational_part(expr: sp.Expr, hidden: dict[sp.Expr, sp.Expr]) -> sp.Expr:
    """The expression with a dummy for each part that factoring should neither open nor expand."""
    if expr.is_Add or expr.is_Mul:
        return expr.func(*(_rational_part(arg, hidden) for arg in expr.args))
    if expr.is_Pow and expr.exp.is_Integer and abs(expr.exp) <= 4:
        return _rational_part(expr.base, hidden) ** expr.exp
    return expr if expr.is_Atom else hidden.setdefault(expr, sp.Dummy())


class _Product:
    def __init__(self, powers: Iterable[Power], known: Assumptions) -> None:
        self.known = known
        self.powers: dict[sp.Expr, sp.Expr] = defaultdict(lambda: sp.S.Zero)
        self.gammas: dict[sp.Expr, sp.Expr] = defaultdict(lambda: sp.S.Zero)
        for base, exponent in powers:
            self.multiply(base, exponent)

    def multiply(self, base: sp.Expr, exponent: sp.Expr) -> None:
        if base is ONE or exponent is sp.S.Zero:
            return
        if isinstance(base, Held):
            self.multiply(base.args[0], exponent)
        elif base.is_Mul:
            apart = [f for f in base.args if exponent.is_Integer or self.known.nonnegative(f)]
            for factor in apart:
                self.multiply(factor, exponent)
            rest = [factor for factor in base.args if factor not in apart]
            if len(rest) == 1:
                self.multiply(rest[0], exponent)
            elif rest:
                self.powers[sp.Mul(*rest)] += exponent
        elif isinstance(base, sp.exp):
            self.powers[sp.E] += times(base.args[0], exponent)
        elif base.is_Pow and (exponent.is_Integer or not base.exp.is_even or self.known.nonnegative(base.base)):
            self.multiply(base.base, times(base.exp, exponent))
        elif (factors := gamma_factors(base)) and not (base.func is sp.binomial and base.args[0].is_negative):
            for argument, power in factors:
                self.gammas[argument] += power * exponent
        elif isinstance(base, Indicator):
            verdict = self.known.holds(base.args[0])
            self.powers[base if verdict is None else sp.Integer(verdict)] = ONE
        else:
            self.powers[sp.Add(*base.args) if base.is_Add else base] += exponent

    def value(self) -> sp.Expr:
        if self.known.positive(self.powers.get(sp.S.Zero, sp.S.Zero)):
            return sp.S.Zero
        self._free_logarithms()
        self._reduce_gammas()
        factors = [build(sp.Pow, self._gamma(z), power) for z, power in self.gammas.items() if power != 0]
        factors.append(sp.exp(tidy(self.powers.pop(sp.E, sp.S.Zero))))
        alike: dict[sp.Expr, list[sp.Expr]] = defaultdict(list)
        for base, exponent in self.powers.items():
            if base.is_Rational and base.p > 0 and exponent.is_Rational and abs(exponent) > 100:
                alike[abs(exponent)].append(base if exponent > 0 else 1 / base)
            elif not exponent.is_Rational and self.known.positive(base) and -exponent in self.powers.values():
                flip = exponent.could_extract_minus_sign()
                alike[-exponent if flip else exponent].append(1 / base if flip else base)
            else:
                factors.append(build(sp.Pow, base, exponent))
        return sp.Mul(*factors, *(build(sp.Pow, sp.Mul(*bases), exponent) for exponent, bases in alike.items()))

    def _free_logarithms(self) -> None:
        if (exponent := self.powers.get(sp.E, sp.S.Zero)).has(sp.log):
            del self.powers[sp.E]
            for term in sp.Add.make_args(sp.expand_mul(exponent, deep=False)):
                logs = [factor for factor in sp.Mul.make_args(term) if isinstance(factor, sp.log)]
                single = len(logs) == 1 and not (term / logs[0]).has(sp.log)
                self.multiply(*((logs[0].args[0], term / logs[0]) if single else (sp.E, term)))

    def _gamma(self, argument: sp.Expr) -> sp.Expr:
        if not argument.is_Number and argument.as_coeff_Add()[0] == 1 and self.known.whole(argument):
            return sp.factorial(argument - 1)
        return build(sp.gamma, argument)

    def _reduce_gammas(self) -> None:
        """Cancel Γ(z + k)/Γ(z), the nearest pairs first."""
        if len(self.gammas) > 60:
            return
        signed = [(z, power) for z, power in self.gammas.items() if power.is_Integer and power != 0]
        pairs = [(a - b, a, b) for a, up in signed if up > 0 for b, down in signed if down < 0]
        near = [p for p in pairs if p[0].is_Integer and abs(p[0]) <= _LONGEST_RISING_PRODUCT[bool(p[1].is_Number)]]
        for gap, above, below in sorted(near, key=lambda pair: abs(pair[0])):
            shared = min(self.gammas[above], -self.gammas[below])
            lowest = below if gap > 0 else above
            if shared > 0 and not (lowest.is_Integer and lowest <= 0):
                self.gammas[above] -= shared
                self.gammas[below] += shared
                for step in range(abs(gap)):
                    self.multiply(lowest + step, shared if gap > 0 else -shared)
