"""The values of probability terms on a finite space, where an integral over a variable is a sum over its values."""

import functools
import random
from collections.abc import Callable, Iterable

import sympy as sp
from sympy.concrete.expr_with_limits import ExprWithLimits
from sympy.core.function import AppliedUndef

from symbayes.algebra.floats import MP, Bound, Compiled, Number, Point, total
from symbayes.budget import spend
from symbayes.errors import UndecidedError
from symbayes.numerics.evaluate import CalculusCompiler
from symbayes.terms.probability import AuxiliaryDensity, Covariance, Expectation, Probability, Term, Variance, parts_of
from symbayes.terms.symbols import is_variable
from symbayes.verify.spaces import Space

SPACE, TRIAL = sp.Dummy("space"), sp.Dummy("trial")


def matching(parts: Iterable[sp.Basic]) -> Callable[[Point, Point], bool]:
    """A test of whether an outcome has each event, and agrees with the current point on each variable."""
    events = [compile_abstract(part) for part in parts if not isinstance(part, sp.Expr)]
    values = [_value_of(part) for part in parts if isinstance(part, sp.Expr)]
    return lambda here, there: all(e(there) for e in events) and all(v(here) == v(there) for v in values)


def _value_of(part: sp.Expr) -> Compiled:
    return (lambda point: point[part]) if isinstance(part, sp.IndexedBase) else compile_abstract(part)


@functools.lru_cache(maxsize=2048)
def compile_abstract(expr: sp.Basic) -> Compiled:
    return _AbstractCompiler().guarded(expr)


@functools.lru_cache(maxsize=8192)
def _compiled_part(expr: sp.Basic) -> Compiled:
    """Neighbouring rows share most of their parts."""
    return CalculusCompiler.compile(_AbstractCompiler(), expr)


class _AbstractCompiler(CalculusCompiler):
    def compile(self, expr: sp.Basic) -> Compiled:
        return _compiled_part(expr)

    def _average(self, term: Term, quantity: Callable[[Point, Point], Number]) -> Compiled:
        """The conditional mean of a quantity that depends on the current point and on an outcome."""
        given = matching(term.given)
        parts = [part for part in parts_of(term) if isinstance(part, sp.Expr)]
        values = [_value_of(part) for part in parts]
        constants = sorted((s for s in term.free_symbols if s.is_Symbol), key=str)
        labels = {vector.label for vector in term.atoms(sp.IndexedBase)}

        def mean(point: Point) -> Number:
            space: Space = point[SPACE]
            if not isinstance(space, Space):
                raise UndecidedError("a probability in it has no stated distribution")
            fixed = (point[s] for s in constants if s not in labels and s not in space.outcomes[0])
            key = (term, *fixed, *(str(value(point)) for value in values))
            if key not in space.memory or any(sp.IndexedBase(label) not in space.outcomes[0] for label in labels):
                outcomes = zip(space.weights, (Bound(point, outcome) for outcome in space.outcomes), strict=True)
                pairs = [(weight, there) for weight, there in outcomes if given(point, there)]
                spend(len(space.weights))
                terms = [weight * quantity(point, there) for weight, there in pairs]
                space.memory[key] = total(terms) / MP.fsum(weight for weight, _ in pairs)
            return space.memory[key]

        return mean

    def on_Probability(self, term: Probability) -> Compiled:
        for part in parts_of(term):
            moved = isinstance(part, sp.Eq) and not part.rhs.is_Atom and not isinstance(part.rhs, sp.Indexed)
            if moved or (isinstance(part, sp.Expr) and not is_variable(part)):
                raise UndecidedError("the density of a transformed variable needs its distribution")
        return self._average(term, matching(term.parts))

    def on_Expectation(self, term: Expectation) -> Compiled:
        body = self.compile(term.expr)
        return self._average(term, lambda here, there: body(there))

    def on_Variance(self, term: Variance) -> Compiled:
        return self.compile(Covariance(term.expr, term.expr, term.given))

    def on_Covariance(self, term: Covariance) -> Compiled:
        left, right, given = term.args
        return self.compile(Expectation(left * right, given) - Expectation(left, given) * Expectation(right, given))

    def on_AuxiliaryDensity(self, density: AuxiliaryDensity) -> Compiled:
        def share(point: Point) -> Number:
            values = point[SPACE].values_of(density.args[0])
            odds = random.Random(point[TRIAL]).sample(range(1, 9), len(values))
            return MP.mpf(odds[values.index(point[density.args[0]])]) / sum(odds)

        return share

    def on_AppliedUndef(self, call: AppliedUndef) -> Compiled:
        """A function that is not defined is tried as a random positive one."""
        arguments = [self.compile(arg) for arg in call.args if not isinstance(arg, sp.IndexedBase)]

        def value(point: Point) -> Number:
            rng = random.Random(f"{point[TRIAL]} {call.func}")
            level = rng.randint(1, 4)
            return level + MP.fsum((x(point) + rng.randint(1, 3)) ** 2 * rng.randint(1, 3) for x in arguments)

        return value

    def _over_values(self, expr: ExprWithLimits) -> Compiled | None:
        """The sum over the values of a random variable, where that is what the outermost range runs over."""
        function, *inner, (index, *ends) = expr.args
        body = expr.func(function, *inner) if inner else function
        tied = [event.lhs for event in body.atoms(sp.Eq) if event.rhs == index]
        densities = [part for term in body.atoms(Probability) for part in parts_of(term)]
        densities += [density.args[0] for density in body.atoms(AuxiliaryDensity)]
        if ends and not any(part.has(index) and isinstance(part, sp.Symbol | sp.Eq) for part in densities):
            return None
        if isinstance(expr, sp.Integral) and any(end.free_symbols for end in ends):
            raise UndecidedError("an integral over part of a variable's range needs its distribution")
        if not ends and not densities and not body.is_number:
            return None
        term, limits = self.compile(body), [self.compile(end) for end in ends or (-sp.oo, sp.oo)]

        def summed(point: Point) -> Number:
            lo, hi = (limit(point) for limit in limits)
            if not isinstance(point[SPACE], Space):
                raise UndecidedError(f"the range of {index} is not stated")
            values = point[SPACE].values_of(tied[0] if tied else index)
            return total([term(Bound(point, {index: value})) for value in values if lo <= value <= hi])

        return summed

    def on_Sum(self, expr: sp.Sum) -> Compiled:
        return self._over_values(expr) or super().on_Sum(expr)

    def on_Integral(self, expr: sp.Integral) -> Compiled:
        summed = self._over_values(expr)
        if summed is None and expr.has(Term, AppliedUndef):
            raise UndecidedError("the integral needs the distribution or function inside it")
        return summed or super().on_Integral(expr)

    def on_Limit(self, expr: sp.Basic) -> Compiled:
        if any(part.has(expr.args[1]) for part in expr.atoms(Term, AppliedUndef)):
            raise UndecidedError("the limit needs the distribution or function inside it")
        return super().on_Limit(expr)

    def on_Derivative(self, expr: sp.Derivative) -> Compiled:
        if any(term.has(*expr.variables) for term in expr.atoms(Probability)):
            raise UndecidedError("the derivative needs the density inside it")
        return super().on_Derivative(expr)
