"""The rules of expectation: every moment as a polynomial in expectations of products that no rule simplifies."""

from collections.abc import Sequence

import sympy as sp

from symbayes.algebra.assumptions import Assumptions
from symbayes.context.graph import ancestors
from symbayes.errors import LimitError
from symbayes.kernel.rules.joints import INDEX, OTHER_INDEX, Joints
from symbayes.terms.building import build
from symbayes.terms.notation import Indicator, Marked
from symbayes.terms.probability import Covariance, Expectation, Probability, Summary, Term, Variance
from symbayes.terms.symbols import is_variable, name_of

_MOST_TERMS = 400
_HIGHEST_POWER = 8
Given = Sequence[sp.Basic]


class Rewriter(Joints):
    def normal(self, expr: sp.Basic) -> sp.Basic:
        if isinstance(expr, Marked):
            return self.normal(expr.args[0])
        if not expr.has(Term):
            return expr
        match expr:
            case Probability():
                return self.probability(expr.parts, expr.given)
            case Expectation():
                return self._expectation_of_term(expr.expr, self.parts(expr.given))
            case Variance() | Covariance():
                self.use(f"the definition of {type(expr).__name__.lower()}")
                left, right, given = self.normal(expr.args[0]), self.normal(expr.args[-2]), self.parts(expr.given)
                return self.mean(left * right, given) - self.mean(left, given) * self.mean(right, given)
            case Summary():
                return expr.func(expr.expr, self._relevant(expr.expr, self.parts(expr.given)))
            case sp.Derivative(expr=Expectation(expr=sp.Abs())) if (slope := self._slope_of_distance(expr)) is not None:
                return slope
            case sp.Integral() | sp.Sum() | sp.Product():
                *inner, (variable, *ends) = expr.limits
                return self._with_limits(
                    expr.func, expr.func(expr.function, *inner) if inner else expr.function, variable, tuple(ends)
                )
        return build(expr.func, *map(self.normal, expr.args))

    def _slope_of_distance(self, derivative: sp.Derivative) -> sp.Expr | None:
        """d/dc E|X - c| = P(X <= c) - P(X > c), where X has a density."""
        (c, *more), given = derivative.variables, derivative.expr.given
        distance = derivative.expr.expr.args[0]
        x = distance + c if distance + c in self.laws else c - distance
        if more or c in self.random or given.has(c) or x not in self.laws or x in self.variables(*given):
            return None
        if any(law.distribution.has(c) for law in self.facts.laws) or self.laws[x].distribution.has_point_mass:
            return None
        self.use("differentiating under the expectation")
        return 2 * self.probability([x <= c], given) - 1

    def _expectation_of_term(self, expr: sp.Expr, given: Given) -> sp.Expr:
        if isinstance(expr, Probability) and not any(map(is_variable, expr.parts)):
            inner = self.parts(expr.given)
            if self._refines(inner, given, *expr.parts):
                self.use("iterated expectations")
                return self.probability(expr.parts, given)
        return self.mean(self.normal(expr), given)

    def mean(self, expr: sp.Expr, given: Given) -> sp.Expr:
        """E[expr | given] for an expression in normal form."""
        for variable, value in filter(None, map(self.pinned, given)):
            if variable not in given and (fixed := self._fixed(expr, variable, value)) != expr:
                self.use("taking out what is known")
                expr = self.normal(fixed)
        terms = self._terms(expr, given)
        if len(terms) > 1:
            self.use("linearity")
        total = sp.S.Zero
        for term in terms:
            known = [factor for factor in sp.Mul.make_args(term) if self._is_known(factor, given)]
            unknown = [factor for factor in sp.Mul.make_args(term) if factor not in known]
            if any(factor != 1 for factor in known):
                self.use("taking out what is known" if self.variables(*known) else "linearity")
            total += sp.Mul(*known) * (self._mean_of_product(unknown, given) if unknown else 1)
        return total

    def _is_known(self, expr: sp.Basic, given: Given) -> bool:
        return self.covers(given, self.variables(expr))

    def _fixed(self, expr: sp.Basic, variable: sp.Basic, value: sp.Basic) -> sp.Basic:
        """The expression on the event that the variable has the value."""
        if expr == variable:
            return value
        if variable not in self.variables(expr):
            return expr
        if isinstance(expr, Term):
            event = sp.Eq(variable, value, evaluate=False)
            *rest, given = (
                sp.Tuple(*(event if part == variable else part for part in arg)) if isinstance(arg, sp.Tuple) else arg
                for arg in expr.args
            )
            return expr.func(*rest, given)
        return build(expr.func, *(self._fixed(arg, variable, value) for arg in expr.args))

    def _terms(self, expr: sp.Expr, given: Given) -> tuple[sp.Expr, ...]:
        """The expression multiplied out, as far as it holds anything unknown."""
        if self._is_known(expr, given):
            return (expr,)
        if expr.is_Add:
            return tuple(term for arg in expr.args for term in self._terms(arg, given))
        if isinstance(expr, sp.exp):
            return (sp.Mul(*map(sp.exp, self._terms(expr.args[0], given))),)
        if expr.is_Pow and expr.exp.is_Integer and 1 < expr.exp <= _HIGHEST_POWER:
            factors = [expr.base] * int(expr.exp)
        elif expr.is_Mul:
            factors = list(expr.args)
        else:
            return (expr,)
        terms: tuple[sp.Expr, ...] = (sp.S.One,)
        for factor in factors:
            others = self._terms(factor, given)
            if len(terms) * len(others) > _MOST_TERMS:
                raise LimitError(f"an expectation has more than {_MOST_TERMS} terms")
            terms = sp.Add.make_args(sp.Add(*(term * other for term in terms for other in others)))
        return terms

    def _mean_of_product(self, factors: list[sp.Expr], given: Given) -> sp.Expr:
        for rule in (self._indicators, self._finite_sums, self._tower, self._independent_factors, self._stated_moment):
            if (result := rule(factors, given)) is not None:
                return result
        whole = sp.Mul(*factors)
        relevant = self._relevant(whole, given)
        return self._first_component(whole, given) if len(relevant) == len(given) else self.mean(whole, relevant)

    def _first_component(self, expr: sp.Expr, given: Given) -> sp.Expr:
        """E[f(X_i)] is E[f(X_1)] where the components share one distribution."""
        variables = list(self.variables(expr))
        one = variables[0] if len(variables) == 1 and not (given or expr.has(Term)) else None
        if isinstance(one, sp.Indexed) and one.base in self.facts.identical and one.indices != (1,):
            self.use("identical distributions")
            expr = expr.xreplace({one: one.base[1]})
        return Expectation(expr, given)

    def _relevant(self, expr: sp.Basic, given: Given) -> list[sp.Basic]:
        """The givens without those of which the expression is independent."""
        kept = list(given)
        for part in given:
            rest = [other for other in kept if other != part]
            if self.variables(part) and self.independent([expr], [part], rest):
                self.use("conditional independence" if rest else "independence")
                kept = rest
        return kept

    def _indicators(self, factors: list[sp.Expr], given: Given) -> sp.Expr | None:
        bases = [base for base, power in (factor.as_base_exp() for factor in factors) if power.is_positive]
        if len(bases) < len(factors) or not all(isinstance(base, Indicator) for base in bases):
            return None
        self.use("the definition of expectation")
        return self.probability([base.args[0] for base in bases], given)

    def _finite_sums(self, factors: list[sp.Expr], given: Given) -> sp.Expr | None:
        powers = [factor.as_base_exp() for factor in factors]
        sums = [base for base, power in powers if self._is_finite_sum(base) and power in (1, 2) for _ in range(power)]
        if not sums:
            return None
        self.use("linearity")
        is_pair = len(sums) == 2 and sp.Mul(*sums) == sp.Mul(*factors)
        if is_pair and (both := self._two_sums(sums[0], sums[1], given)) is not None:
            return both
        index = sp.Dummy("k")
        body = sp.Mul(*factors) / sums[0] * sums[0].function.xreplace({sums[0].variables[0]: index})
        return sp.Sum(self.mean(body, given), (index, *sums[0].limits[0][1:]))

    def _is_finite_sum(self, expr: sp.Basic) -> bool:
        if not isinstance(expr, sp.Sum) or len(expr.limits) != 1 or expr.variables[0] in self.random:
            return False
        return not any(end.is_infinite or self.variables(end) for end in expr.limits[0][1:])

    def _two_sums(self, left: sp.Sum, right: sp.Sum, given: Given) -> sp.Expr | None:
        """Of the cross terms of two sums over independent components, only those with equal indices covary."""
        limits = (INDEX, *left.limits[0][1:])
        a, b = (total.function.xreplace({total.variables[0]: INDEX}) for total in (left, right))
        if limits[1:] != right.limits[0][1:] or not all(map(is_variable, given)) or sp.Tuple(*given).has(INDEX):
            return None
        apart = self.variables(a), self.variables(b.xreplace({INDEX: OTHER_INDEX}))
        if not self.implied(*apart, frozenset(given), distinct=(INDEX, OTHER_INDEX)):
            return None
        self.use("independence")
        mean_a, mean_b = self.mean(a, given), self.mean(b, given)
        covariance = self.mean(a * b, given) - mean_a * mean_b
        return sp.Sum(mean_a, limits) * sp.Sum(mean_b, limits) + sp.Sum(covariance, limits)

    def _refines(self, inner: Given, outer: Given, *exprs: sp.Basic) -> bool:
        """Whether being given `outer` as well as `inner` changes nothing for these expressions."""
        extra = [part for part in outer if part not in inner]
        if not (all(is_variable(part) or part in outer for part in inner) and self.independent(exprs, extra, inner)):
            return False
        if not self.covers(inner, self.variables(*extra)):
            self.use("conditional independence")
        return True

    def _tower(self, factors: list[sp.Expr], given: Given) -> sp.Expr | None:
        """E[K E[Z | H] | G] = E[K Z | G] where H knows K, and G adds nothing to H."""
        inner = [factor for factor in factors if isinstance(factor.as_base_exp()[0], Expectation)]
        for factor in inner:
            term, power = factor.as_base_exp()
            others = [other for other in factors if other != factor]
            finer = list(term.given)
            loose = [other for other in others if not self._is_known(other, finer)]
            alone = power == 1 and not any(o.as_base_exp()[0].given == term.given for o in inner if o != factor)
            if alone and not loose and self._refines(finer, given, term.expr):
                self.use("iterated expectations")
                return self.mean(sp.Mul(*others) * term.expr, given)
            if loose and not sp.Mul(*loose).has(Term) and self._refines(finer, given, *loose):
                self.use("iterated expectations")
                return self.mean(sp.Mul(*factors) / sp.Mul(*loose) * self.mean(sp.Mul(*loose), finer), given)
        return None

    def _independent_factors(self, factors: list[sp.Expr], given: Given) -> sp.Expr | None:
        for factor in factors:
            group = [other for other in factors if not self.independent([factor], [other], given)] or [factor]
            rest = [other for other in factors if other not in group]
            if rest and self.independent(group, rest, given):
                self.use("conditional independence" if given else "independence")
                return self.mean(sp.Mul(*group), given) * self.mean(sp.Mul(*rest), given)
        return None

    def _stated_moment(self, factors: list[sp.Expr], given: Given) -> sp.Expr | None:
        """The mean or mean square of a variable from its law, where only its parents bear on it."""
        for factor in factors:
            variable, power = factor.as_base_exp()
            law = self.laws.get(name_of(variable)) if is_variable(variable) else None
            if law is None or power not in (1, 2) or isinstance(variable, sp.Indexed) != (law.count is not None):
                continue
            others = [other for other in factors if other != factor]
            screened = self.separated([variable], self.variables(*others, *given), self.parents(variable))
            declared = (
                law.distribution.moment(int(power), Assumptions(law.distribution.constraints)) if screened else None
            )
            # The rules take each moment to be finite, which is all that its conditions say.
            if declared is None or not isinstance(moment := declared.value, sp.Expr):
                continue
            if moment.has(sp.oo, -sp.oo, sp.nan, sp.zoo, sp.Piecewise) or not law.distribution.is_explicit:
                continue
            if law.count is not None:
                moment = moment.subs(law.variable.indices[0], variable.indices[0])
            self.use("the moments of the stated distribution")
            return self.mean(sp.Mul(*others) * moment, given)
        return None

    def _with_limits(self, kind: type, body: sp.Expr, bound: sp.Basic, ends: tuple[sp.Expr, ...]) -> sp.Expr:
        variable = self._summed_variable(body, bound)
        if kind is sp.Product and variable is None and not body.has(INDEX):
            return self.product(self.normal(body.xreplace({bound: INDEX})), *ends)
        events = None if variable is None or kind is sp.Product else self.range_events(variable, ends, kind is sp.Sum)
        if variable is not None and events is not None:
            named = body.xreplace({sp.Eq(variable, bound): variable, sp.Eq(bound, variable): variable, bound: variable})
            terms = [
                self._marginal(term, variable, events) for term in sp.Add.make_args(self._spread(self.normal(named)))
            ]
            if None not in terms:
                return sp.Add(*terms)
        return kind(self.normal(body), (bound, *ends))

    def _summed_variable(self, body: sp.Expr, bound: sp.Basic) -> sp.Basic | None:
        """The random variable whose values `bound` runs over: itself, or Y where the body has Y = bound."""
        if bound in self.random:
            return bound
        parts = [part for term in body.atoms(Probability) for part in self.parts([*term.parts, *term.given])]
        named = {pair[0] for pair in map(self.pinned, parts) if pair and pair[1] == bound}
        if len(named) != 1 or named & self.variables(body):
            return None
        variable = named.pop()
        hidden = body.xreplace({sp.Eq(variable, bound): variable, sp.Eq(bound, variable): variable})
        # Inside a term, the bound value would be averaged over if it were given the variable's name.
        return None if any(term.has(bound) for term in hidden.atoms(Term)) else variable

    def _spread(self, expr: sp.Expr) -> sp.Expr:
        """Products multiplied over the sums that hold probabilities."""
        for factor in sp.Mul.make_args(expr):
            if factor.is_Add and factor.has(Probability):
                return sp.Add(*(self._spread(expr / factor * term) for term in factor.args))
        return expr

    def _marginal(self, term: sp.Expr, variable: sp.Basic, events: list[sp.Basic]) -> sp.Expr | None:
        """The sum of f p(v, rest) over v is p(rest) E[f | rest]."""
        factors = [factor for factor in sp.Mul.make_args(term) if variable in self.variables(factor)]
        densities = [factor for factor in factors if factor.has(Probability)]
        inside = self.variables(*densities) | {
            p for f in densities for t in f.atoms(Probability) for p in t.parts if not is_variable(p)
        }
        parts = self.parts(inside)
        weight = term / self.joint(parts)
        moving = sp.Mul(*(factor for factor in sp.Mul.make_args(weight) if variable in self.variables(factor)))
        rest = [part for part in parts if part != variable]
        is_weight = not moving.has(Probability) and self._is_known(moving, parts)
        above = (self.laws.get(name) for name in {variable, *ancestors([variable], self.facts)})
        has_total = rest or all(law.distribution.proper for law in above if law)
        if not (densities and is_weight and has_total) or variable in self.variables(*rest):
            return None
        self.use("the sum rule" if moving == 1 else "the definition of expectation")
        if moving == 1:
            return weight * self.joint([*rest, *events])
        return weight / moving * self.joint(rest) * self.mean(moving * sp.Mul(*map(Indicator, events)), rest)
