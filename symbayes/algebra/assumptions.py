"""Signs of expressions under stated ranges, decided without SymPy's slow assumption system."""

import functools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import sympy as sp
from sympy.concrete.expr_with_limits import ExprWithLimits
from sympy.logic.boolalg import Boolean

from symbayes.algebra.signs import ALLOWED, ANY, NEGATIVE, POSITIVE, ZERO, Side, beyond, measured, multiplied, raised
from symbayes.algebra.special import CDF
from symbayes.budget import spend
from symbayes.terms.building import Held, build
from symbayes.terms.names import is_generic
from symbayes.terms.notation import Indicator, Inert, Rounded, is_infinite
from symbayes.terms.relations import relation
from symbayes.terms.series import Largest, Smallest
from symbayes.terms.symbols import depends

_DEPTH = 3


class Bound(NamedTuple):
    """An atom lies on `side` of `value`."""

    atom: sp.Expr
    side: Side
    value: sp.Expr
    strict: bool


class Assumptions:
    """What is known of the ranges of symbols. It never changes."""

    def __init__(self, conditions: Iterable[Boolean] = (), variables: frozenset[sp.Basic] = frozenset()) -> None:
        self.variables = variables  # the symbols that will be integrated out in their turn
        self._bounds: dict[sp.Basic, tuple[Bound, ...]] = {}
        self._whole: frozenset[sp.Basic] = frozenset()
        self._signs: dict[sp.Basic, int] = {}
        for condition in conditions:
            self._learn(condition)

    def given(self, *conditions: Boolean) -> "Assumptions":
        """This and more."""
        wider = Assumptions()
        wider._bounds, wider._whole, wider.variables = dict(self._bounds), self._whole, self.variables
        for condition in conditions:
            wider._learn(condition)
        return wider

    def within(self, x: sp.Expr, lo: sp.Expr, hi: sp.Expr, discrete: bool = False) -> "Assumptions":
        """This, with the range of a variable of integration in place of what was known about it."""
        wider = self.given()
        for key, bounds in self._bounds.items():  # m < x says nothing of m once x has another range
            if any(depends(bound.value, x) for bound in bounds):
                wider._bounds[key] = tuple(bound for bound in bounds if not depends(bound.value, x))
        ends = ((Side.ABOVE, lo), (Side.BELOW, hi))
        wider._bounds[x] = tuple(Bound(x, side, end, not discrete) for side, end in ends if not is_infinite(end))
        if discrete:
            wider._whole |= {x}
        return wider

    def sign(self, expr: sp.Expr, depth: int = _DEPTH) -> int:
        if expr.is_Rational:
            return POSITIVE if expr.p > 0 else NEGATIVE if expr.p else ZERO
        if expr in self._signs:
            return self._signs[expr]
        spend(5)
        signs = self._of_sum(expr, depth) if expr.is_Add else self._of_factor(expr, depth)
        if depth == _DEPTH or signs in (POSITIVE, NEGATIVE):
            self._signs[expr] = signs
        return signs

    def compare(self, left: sp.Expr, right: sp.Expr) -> int:
        """The sign of `left - right`. Either may be infinite."""
        if right is sp.S.Zero:
            return self.sign(left)
        if left is right or (type(left) is type(right) and left == right):
            return ZERO
        if is_infinite(left) or is_infinite(right):
            return POSITIVE if left is sp.oo or right is sp.S.NegativeInfinity else NEGATIVE
        if left.is_Rational and right.is_Rational:
            return POSITIVE if left.p * right.q > right.p * left.q else NEGATIVE
        return self.sign(left - right)

    def positive(self, expr: sp.Expr) -> bool:
        return self.sign(expr) == POSITIVE

    def nonnegative(self, expr: sp.Expr) -> bool:
        return not self.sign(expr) & NEGATIVE

    def at_most(self, left: sp.Expr, right: sp.Expr) -> bool:
        return not self.compare(left, right) & POSITIVE

    def larger(self, a: sp.Expr, b: sp.Expr) -> sp.Expr:
        return a if self.at_most(b, a) else b if self.at_most(a, b) else sp.Max(a, b, evaluate=False)

    def smaller(self, a: sp.Expr, b: sp.Expr) -> sp.Expr:
        return a if self.at_most(a, b) else b if self.at_most(b, a) else sp.Min(a, b, evaluate=False)

    def whole(self, expr: sp.Expr) -> bool:
        if expr.is_Number:
            return bool(expr.is_Integer)
        if _key(expr) in self._whole or isinstance(expr, Indicator | sp.floor | sp.ceiling):
            return True
        if isinstance(expr, ExprWithLimits) and not isinstance(expr, sp.Integral):
            return self.whole(expr.function)
        if isinstance(expr, sp.Add | sp.Mul | sp.Max | sp.Min):
            return all(map(self.whole, expr.args))
        return bool(expr.is_Symbol and expr.is_integer)

    def holds(self, condition: Boolean) -> bool | None:
        """True or False where that can be shown."""
        if condition is sp.true or condition is sp.false:
            return condition is sp.true
        if isinstance(condition, sp.Rel):
            signs, allowed = self.compare(condition.lhs, condition.rhs), ALLOWED[condition.rel_op]
            return True if not signs & ~allowed else None if signs & allowed else False
        if isinstance(condition, sp.And | sp.Or):
            verdicts, decisive = [self.holds(part) for part in condition.args], isinstance(condition, sp.Or)
            return decisive if decisive in verdicts else None if None in verdicts else not decisive
        if isinstance(condition, sp.Contains) and condition.args[1] is sp.S.Integers:
            return self.whole(condition.args[0]) or None
        return None

    def unproved(self, *conditions: Boolean) -> list[Boolean] | None:
        """Those of the conditions that are still open, or None if one of them is false."""
        verdicts = [self.holds(condition) for condition in conditions]
        if False in verdicts:
            return None
        return [condition for condition, sure in zip(conditions, verdicts, strict=True) if not sure]

    def limits(self, atom: sp.Expr, value: sp.Expr) -> list[Boolean]:
        """What the known bounds of an atom, such as a sum over data, require of a value given for it."""
        found = [relation(sp.Ge if b.side is Side.ABOVE else sp.Le, value, b.value) for b in self._limits(atom, _DEPTH)]
        found += [relation(sp.Ge, value, 0)] if self.nonnegative(atom) else []
        return [*found, sp.Contains(value, sp.S.Integers)] if self.whole(atom) else found

    def refined(self, expr: sp.Expr) -> sp.Expr:
        """The expression with the roots, absolute values and extremes worked out that known signs allow."""
        if not expr._args or expr.is_number or isinstance(expr, sp.Indexed | Held | Inert):
            return expr
        args = [self.refined(arg) for arg in expr.args]
        if isinstance(expr, sp.Abs) and (signs := self.sign(args[0])) not in (ANY, ANY ^ ZERO):
            return -args[0] if signs & NEGATIVE else args[0]
        if isinstance(expr, sp.Max | sp.Min):
            return functools.reduce(self.larger if isinstance(expr, sp.Max) else self.smaller, args)
        if isinstance(expr, Indicator) and (verdict := self.holds(args[0])) is not None:
            return sp.Integer(verdict)
        if expr.is_Mul and any(map(self._is_negative_sum, args)):  # such a factor reads better turned round
            return sp.Mul(*(part for arg in args for part in self._turned(arg)))
        if expr.is_Pow and not args[1].is_Integer:
            powers = [f for f in sp.Mul.make_args(args[0]) if f.is_Pow and self.nonnegative(f.base)]
            if apart := [f for f in powers if not args[1].is_Rational or (f.exp * args[1]).is_Integer or f is args[0]]:
                rest = sp.Mul(*(factor for factor in sp.Mul.make_args(args[0]) if factor not in apart))
                return sp.Mul(rest ** args[1], *(f.base ** (f.exp * args[1]) for f in apart))
        return expr if all(new is old for new, old in zip(args, expr.args, strict=True)) else build(expr.func, *args)

    def _is_negative_sum(self, factor: sp.Expr) -> bool:
        base, power = factor.as_base_exp()
        return bool(base.is_Add and power.is_Integer and self.sign(base) in (NEGATIVE, NEGATIVE | ZERO))

    def _turned(self, factor: sp.Expr) -> tuple[sp.Expr, ...]:
        base, power = factor.as_base_exp()
        return ((-1) ** power, (-base) ** power) if self._is_negative_sum(factor) else (factor,)

    def _learn(self, condition: Boolean) -> None:
        if isinstance(condition, sp.And):
            for part in condition.args:
                self._learn(part)
        elif isinstance(condition, sp.Contains):
            element, members = condition.args
            if members is sp.S.Integers or members is sp.S.Naturals or members is sp.S.Naturals0:
                self._whole |= {_key(element)}
            if isinstance(members, sp.Interval) or members is sp.S.Naturals or members is sp.S.Naturals0:
                self._learn(relation(sp.Gt if getattr(members, "left_open", False) else sp.Ge, element, members.inf))
                self._learn(relation(sp.Lt if getattr(members, "right_open", True) else sp.Le, element, members.sup))
        elif isinstance(condition, sp.Rel) and condition.rel_op not in ("==", "!="):
            high, low = condition.gts, condition.lts
            if is_infinite(high) or is_infinite(low):
                return
            for atom, side, value in _solved(high, low):
                bound = Bound(atom, side, value, "=" not in condition.rel_op)
                if bound not in (bounds := self._bounds.get(_key(atom), ())):
                    self._bounds[_key(atom)] = (*bounds, bound)

    def _limits(self, atom: sp.Expr, depth: int) -> Iterator[Bound]:
        """The bounds that are stated for an atom, and those that follow from its form."""
        for bound in self._bounds.get(_key(atom), ()):
            if bound.atom == atom:
                yield bound
            elif all(map(is_generic, bound.atom.indices)):
                renamed = dict(zip(bound.atom.indices, atom.indices, strict=False))
                yield bound._replace(value=bound.value.xreplace(renamed))
        if not atom.is_Symbol:
            yield from self._limits_by_form(atom, depth)

    def _limits_by_form(self, atom: sp.Expr, depth: int) -> Iterator[Bound]:
        match atom:
            case sp.Max() | sp.Min():
                yield from (Bound(atom, Side.ABOVE if atom.func is sp.Max else Side.BELOW, a, False) for a in atom.args)
            case Indicator() | CDF():
                yield Bound(atom, Side.ABOVE, sp.S.Zero, isinstance(atom, CDF))
                yield Bound(atom, Side.BELOW, sp.S.One, isinstance(atom, CDF))
            case sp.sin() | sp.cos():
                yield from (Bound(atom, side, sp.Integer(-side), False) for side in Side)
            case sp.exp() | sp.log():
                inner = self._limits(atom.args[0], depth)
                yield from (b._replace(value=atom.func(b.value)) for b in inner if b.value != 0)
                if atom.func is sp.exp:
                    yield from _beside_one(atom, self.sign(atom.args[0], depth))
            case sp.Pow(base=base, exp=power) if depth and not self.sign(base, depth) & NEGATIVE:
                yield from _beside_one(atom, multiplied(self.sign(base - 1, depth - 1), self.sign(power, depth)))
            case sp.Sum() | Largest() | Smallest() if len(atom.limits) == 1 and len(atom.limits[0]) == 3:
                index, first, last = atom.limits[0]
                if not is_infinite(last - first):
                    count = last - first + 1 if isinstance(atom, sp.Sum) else 1
                    bounds = self._limits(atom.function, depth)
                    yield from (b._replace(value=b.value * count) for b in bounds if not b.value.has(index))

    def _of_factor(self, expr: sp.Expr, depth: int) -> int:
        signs = self._of_form(expr, depth)
        if depth and signs not in (POSITIVE, NEGATIVE):
            for bound in self._limits(expr, depth):
                signs &= beyond(self.sign(bound.value, depth - 1), bound.side, bound.strict)
        return (signs if signs in (POSITIVE, NEGATIVE) else signs & measured(expr)) or ANY

    def _of_form(self, expr: sp.Expr, depth: int) -> int:
        if expr.is_Atom:
            if expr.is_extended_nonnegative:
                return POSITIVE if expr.is_extended_positive else POSITIVE | ZERO
            return NEGATIVE if expr.is_extended_negative else NEGATIVE | ZERO if expr.is_nonpositive else ANY
        if expr.is_Mul:
            return functools.reduce(multiplied, [self.sign(factor, depth) for factor in expr.args])
        if expr.is_Pow:
            return raised(self.sign(expr.base, depth), expr.exp)
        if isinstance(expr, ExprWithLimits) and len(expr.limits) == 1 and len(expr.limits[0]) == 3:
            index, first, last = expr.limits[0]
            if isinstance(expr, sp.Integral) and not self.at_most(first, last):
                return ANY
            inside = self.within(index, first, last, not isinstance(expr, sp.Integral)).sign(expr.function, depth)
            return inside if not inside & NEGATIVE or not isinstance(expr, sp.Product) else ANY
        return self._of_function(expr, depth)

    def _of_function(self, expr: sp.Expr, depth: int) -> int:
        if isinstance(expr, sp.exp | sp.cosh | sp.besseli | sp.besselk):
            return POSITIVE
        if isinstance(expr, Held | Rounded | sp.atan | sp.tanh | sp.sinh | sp.erf):
            return self.sign(expr.args[0], depth)
        if isinstance(expr, sp.log):
            return self.sign(expr.args[0] - 1, depth)
        if isinstance(expr, sp.Abs):
            return POSITIVE | self.sign(expr.args[0], depth) & ZERO
        if isinstance(expr, sp.gamma | sp.factorial | sp.beta | sp.binomial):
            if any(self.sign(arg, depth) & NEGATIVE for arg in expr.args):
                return ANY
            return POSITIVE | ZERO if expr.func is sp.binomial else POSITIVE
        if isinstance(expr, sp.Max | sp.Min):
            each = {self.sign(arg, depth) for arg in expr.args}
            return each.pop() if len(each) == 1 else ANY
        return ANY

    def _of_sum(self, expr: sp.Expr, depth: int) -> int:
        each = [self.sign(term, depth) for term in expr.args]
        signs = 0
        for term in each:
            signs |= term & ~ZERO
        if signs == ANY ^ ZERO or all(term & ZERO for term in each):
            signs |= ZERO
        if signs in (POSITIVE, NEGATIVE) or not depth:
            return signs
        if expr.is_number:
            return measured(expr)
        for atom, slope in self._linear_atoms(expr):
            signs &= self._along(expr, atom, slope, depth - 1)
            if signs in (POSITIVE, NEGATIVE):
                return signs
        if depth == _DEPTH and signs == ANY and any(power.exp.is_negative for power in expr.atoms(sp.Pow)):
            joined = sp.together(expr)
            signs = ANY if joined.is_Add else self.sign(joined, depth - 1)
        return signs or ANY

    def _linear_atoms(self, expr: sp.Expr) -> Iterator[tuple[sp.Expr, sp.Expr]]:
        """Each part of a sum that it is linear in, with the slope."""
        terms = [term.as_coeff_Mul()[1] for term in expr.args]
        atoms = dict.fromkeys(a for term in terms for a in (term, *sp.Mul.make_args(term)) if not a.is_Number)
        if len(atoms) >= 16:
            return
        for atom in atoms:
            if atom.is_Mul and atom not in self._bounds:
                continue
            parts = [t / atom for t, u in zip(expr.args, terms, strict=True) if atom == u or atom in u.args * u.is_Mul]
            yield atom, sp.Add(*parts)

    def _along(self, expr: sp.Expr, atom: sp.Expr, slope: sp.Expr, depth: int) -> int:
        """The signs left open by moving one atom to its bounds."""
        bounds = [b for b in self._limits(atom, depth) if b.value != 0 or not slope.is_Number]
        if not bounds:
            return ANY
        rest = sp.Add(*(t for t in expr.args if atom not in (t.as_coeff_Mul()[1], *sp.Mul.make_args(t))))
        direction, signs, ends = self.sign(slope, depth), ANY, {}
        for bound in bounds:
            ends[bound.side] = at_bound = self.sign(rest + slope * bound.value, depth)
            if direction not in (ANY, ANY ^ ZERO):
                side = Side(-bound.side) if direction & NEGATIVE else bound.side
                signs &= beyond(at_bound, side, bound.strict and not direction & ZERO)
        if len(ends) == 2 and (between := ends[Side.ABOVE] | ends[Side.BELOW]) != ANY ^ ZERO:
            signs &= between
        return signs


def contradiction(conditions: Iterable[Boolean]) -> Boolean | None:
    """A condition that the others show to be false, if there is one."""
    parts = list(dict.fromkeys(part for condition in conditions for part in sp.And.make_args(condition)))
    return next((part for part in parts if Assumptions(p for p in parts if p is not part).holds(part) is False), None)


def _beside_one(power: sp.Expr, logarithm: int) -> list[Bound]:
    """The side of 1 on which a power lies, from the signs of its logarithm."""
    if logarithm in (ANY, ANY ^ ZERO):
        return []
    return [Bound(power, Side.BELOW if logarithm & NEGATIVE else Side.ABOVE, sp.S.One, not logarithm & ZERO)]


def _solved(high: sp.Expr, low: sp.Expr) -> Iterator[tuple[sp.Expr, Side, sp.Expr]]:
    """The bound that `high > low` puts on each of its terms."""
    if (high.is_Atom or high.is_Indexed) and (low.is_Atom or low.is_Indexed):
        sides = ((high, Side.ABOVE, low), (low, Side.BELOW, high))
        yield from (side for side in sides if not side[0].is_Number)
        return
    excess = high if low is sp.S.Zero else high - low
    for term in sp.Add.make_args(excess):
        slope, atom = term.as_coeff_Mul()
        if not atom.is_Number:
            value = sp.S.Zero if term is excess else (term - excess) / slope
            yield atom, Side.ABOVE if slope > 0 else Side.BELOW, value


def _key(atom: sp.Expr) -> sp.Basic:
    return atom.base if isinstance(atom, sp.Indexed) else atom
