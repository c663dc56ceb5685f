"""Work out the terms, densities, integrals and derivatives in an expression, by definitions and certificates alone."""

from collections.abc import Iterable
from typing import NamedTuple

import sympy as sp
from sympy.concrete.expr_with_limits import ExprWithLimits
from sympy.core.function import AppliedUndef

from symbayes.algebra.derivatives import differentiated
from symbayes.algebra.monomials import GiveUp
from symbayes.algebra.series import assumptions_of, normalise
from symbayes.algebra.support import Support
from symbayes.context.context import Context
from symbayes.context.declaration import Declaration
from symbayes.context.facts import Law
from symbayes.context.ranges import conditions_of
from symbayes.context.stated import stated_value
from symbayes.kernel.integrals import Conditions, Domain, Proposer, integral, within
from symbayes.kernel.joint import JointDensity, Variables
from symbayes.kernel.substitution import Substitution
from symbayes.terms.building import rebuilt, substitute
from symbayes.terms.derived import Derived, Rule, derive
from symbayes.terms.notation import ONE, Indicator, Inert, plain
from symbayes.terms.probability import (
    AuxiliaryDensity,
    Covariance,
    Expectation,
    NamedDensity,
    Probability,
    Term,
    Variance,
)
from symbayes.terms.relations import relation
from symbayes.terms.symbols import name_of, unknowns

_WORKED_OUT = (Term, NamedDensity, sp.Integral, sp.Sum, sp.Derivative, sp.Subs)
Worked = Derived[sp.Expr]
Values = dict[sp.Basic, sp.Basic]


class Frame(NamedTuple):
    """Where in an expression we are: what holds there, the variables that are bound, and the facts still unused."""

    conditions: Conditions
    facts: Context
    bound: Variables = frozenset()

    @property
    def usable_facts(self) -> Context:
        """A posterior for the observed data says nothing where those data are varied."""
        varied = self.bound.intersection(self.facts.values)
        return self.facts.without(*(conclusion for conclusion in self.facts.conclusions if conclusion.given & varied))

    def over(self, x: sp.Basic, support: Support) -> "Frame":
        return Frame(within(self.conditions, x, support), self.facts, self.bound | {x})


class Evaluation:
    """Each value equals its expression, under the frame's conditions and its own. What is not covered is left."""

    def __init__(self, known: Substitution, propose: Proposer) -> None:
        self.known, self.propose = known, propose

    def value(self, expr: sp.Basic, frame: Frame) -> Worked:
        expr = self.known.observed(expr, frame.bound)
        if not expr.has(*_WORKED_OUT) or isinstance(expr, Inert | sp.Tuple):
            return Derived(expr, Rule.GIVEN)
        try:
            return self._worked_out(expr, frame)
        except GiveUp:
            return Derived(expr, Rule.GIVEN)

    def up_to_a_constant(self, expr: sp.Expr, frame: Frame) -> Worked:
        """The same, but a density of the variables of the ∝ may lose its denominator, which is free of them."""
        parts = []
        for factor in sp.Mul.make_args(expr):
            is_about_them = isinstance(factor, Probability) and set(self.known.over) <= set(factor.parts)
            parts.append(self._numerator(factor, frame) if is_about_them else self.value(factor, frame))
        return derive(sp.Mul(*(part.value for part in parts)), Rule.ALGEBRA, *parts)

    def _numerator(self, term: Probability, frame: Frame) -> Worked:
        if stated_value(term, frame.facts):
            return self.value(term, frame)
        try:
            joint = JointDensity(term, frame.usable_facts)
            return self._mass(joint, _indicator(joint.asked_events), joint.owners, joint.hidden, frame)
        except GiveUp:
            if not term.given:
                return Derived(term, Rule.GIVEN)
        factors = (Probability(term.given, term.parts), Probability(term.parts))
        likelihood, prior = (self.value(factor, frame) for factor in factors)
        found = likelihood.value * prior.value
        return Derived(term, Rule.GIVEN) if found.has(Term) else derive(found, Rule.BAYES, likelihood, prior)

    def _worked_out(self, expr: sp.Basic, frame: Frame) -> Worked:
        match expr:
            case Term():
                return self._term(expr, frame)
            case NamedDensity():
                x, law = (self.value(arg, frame) for arg in expr.args)
                density = self._density(law.value, x.value, frame)
                return derive(density.value, Rule.DECLARED, x, law, density)
            case sp.Integral() | sp.Sum():
                return self._with_limits(expr, frame)
            case sp.Derivative() | sp.Subs():
                return self._moved(expr, frame)
            case sp.Product() if len(expr.limits) == 1 and len(expr.limits[0]) == 3:
                index, first, last = expr.limits[0]
                each = _free_of([index], self.value(expr.function, frame.over(index, Support(first, last, True))))
                return each.giving(self.known.observed(sp.Product(each.value, *expr.limits), frame.bound))
            case ExprWithLimits() | sp.Limit() | sp.Lambda():
                raise GiveUp
        parts = [self.value(arg, frame) for arg in expr.args]
        return derive(rebuilt(expr, (part.value for part in parts)), Rule.ALGEBRA, *parts)

    def _moved(self, expr: sp.Derivative | sp.Subs, frame: Frame) -> Worked:
        frame = frame._replace(bound=frame.bound.union(expr.variables))
        # A slope needs a value that is right on both sides of the point, and a substitution one that is right anywhere.
        usable = (sp.Lt, sp.Gt) if isinstance(expr, sp.Derivative) else ()
        kept = (c for c in frame.conditions if isinstance(c, usable) or not c.has(*expr.variables))
        inner = self.value(expr.expr, frame._replace(conditions=tuple(kept)))
        if inner.value.has(Term, AppliedUndef, AuxiliaryDensity, sp.Derivative, sp.Integral):
            raise GiveUp
        if isinstance(expr, sp.Derivative):
            slope = differentiated(sp.Derivative(inner.value, *expr.variable_count), frame.conditions)
            strictly = (
                c.strict if isinstance(c, sp.Le | sp.Ge) and c.has(*expr.variables) else c for c in inner.conditions
            )
            return Derived(slope, Rule.ALGEBRA, (inner,), tuple(strictly))
        moves = dict(zip(expr.variables, expr.point, strict=True))
        needed = tuple(substitute(condition, moves) for condition in inner.conditions)
        return Derived(substitute(inner.value, moves), Rule.SUBSTITUTION, (inner,), needed)

    def _with_limits(self, expr: sp.Integral | sp.Sum, frame: Frame) -> Worked:
        *inner, (x, *ends) = expr.limits
        body = expr.func(expr.function, *inner) if inner else expr.function
        is_sum = isinstance(expr, sp.Sum)
        support = Support(ends[0], ends[1], is_sum) if len(ends) == 2 else Support()
        if not ends or (is_sum and ends == [-sp.oo, sp.oo]):
            support = self._whole_range(x, body, frame)
            is_weighted = any(isinstance(f, NamedDensity | Probability) and f.has(x) for f in sp.Mul.make_args(body))
            if is_sum and not (support.discrete and is_weighted):
                raise GiveUp
        is_over_data = body.has(sp.Indexed) and any(part.has(x) for part in body.atoms(sp.Indexed))
        needed = assumptions_of(frame.conditions).unproved(relation(sp.Le, *support[:2]))
        if len(ends) == 1 or needed is None or not x.is_Symbol or sp.IndexedBase(x) in body.atoms(sp.IndexedBase):
            raise GiveUp
        each = _free_of([x], self.value(body, frame.over(x, support)))
        if each.value.has(Term, AppliedUndef, AuxiliaryDensity) or is_over_data:
            found = Derived(self.known.observed(expr.func(each.value, (x, *ends)), frame.bound), Rule.DEFINITION)
        else:
            found = integral(each.value, x, support, (*frame.conditions, *needed, *each.conditions), self.propose)
        is_untouched = found.rule is Rule.DEFINITION and each.value == body
        return derive(found.value, found.rule, each, found, provided=() if is_untouched else needed)

    def _whole_range(self, x: sp.Basic, body: sp.Expr, frame: Frame) -> Support:
        """With no limits, a sum or an integral runs over the support of its variable."""
        supports = {density.args[1].support for density in body.atoms(NamedDensity) if density.args[0] == x}
        supports = supports or {law.distribution.support for law in frame.facts.laws if law.name == x}
        if len(supports) != 1 or unknowns(sp.Tuple(*next(iter(supports))[:2])) & frame.facts.variables:
            raise GiveUp
        return supports.pop()

    def _term(self, term: Term, frame: Frame) -> Worked:
        if any(unknowns(event.rhs) & frame.facts.variables for event in term.atoms(sp.Eq)):
            raise GiveUp
        if stated := stated_value(term, frame.facts):
            return self.value(stated[1], frame._replace(facts=frame.facts.without(stated[0])))
        return self._by_definition(term, frame)

    def _by_definition(self, term: Term, frame: Frame) -> Worked:
        if isinstance(term, Variance | Covariance):
            left, right = term.args[0], term.args[-2]
            both, a, b = (self._by_definition(Expectation(x, term.given), frame) for x in (left * right, left, right))
            return derive(both.value - a.value * b.value, Rule.DEFINITION, both, a, b)
        if not isinstance(term, Probability | Expectation):
            raise GiveUp
        joint = JointDensity(term, frame.usable_facts)
        weight = term.expr if isinstance(term, Expectation) else _indicator(joint.asked_events)
        above = self._mass(joint, weight, joint.owners, joint.hidden, frame)
        evidence = [variable for variable in joint.owners if variable in joint.evidence]
        below = self._mass(joint, ONE, evidence, joint.hidden | joint.asked, frame)
        return derive(above.value / below.value, Rule.DEFINITION, above, below)

    def _mass(
        self, joint: JointDensity, weight: sp.Expr, owners: list[sp.Basic], hidden: Variables, frame: Frame
    ) -> Worked:
        """The integral over the hidden variables of a weight, the given events, and the densities of the owners."""
        summed = [variable for variable in owners if variable in hidden]
        if weight.has(Term) and joint.pinned:
            raise GiveUp  # a value cannot be put inside another term
        if any(value.has(*map(name_of, summed)) for value in joint.pinned.values()):
            raise GiveUp
        pinned = {variable: value for variable, value in joint.pinned.items() if variable not in hidden}
        inside = Frame(frame.conditions, frame.facts, frame.bound.union(map(name_of, summed), pinned))
        domains: dict[sp.Basic, Domain] = {}
        for variable in summed:
            domains[variable], inside = self._entered(joint.law(variable), pinned, inside)
        parts = [self.value(weight * _indicator(joint.given_events), inside)]
        parts += (self._factor(joint, variable, pinned, inside) for variable in owners)
        body = substitute(sp.Mul(*(part.value for part in parts)), pinned)
        body = self.known.observed(body, frame.bound | set(map(name_of, summed)))
        if body.has(Term, NamedDensity):
            raise GiveUp
        for place in reversed(range(len(summed))):
            variable = summed[place]
            renamed = {variable: sp.Dummy() if variable.is_Indexed else variable}
            conditions = tuple(c.xreplace(renamed) for c in inside.conditions if not c.has(*summed[place + 1 :]))
            body = _settled(body, inside).xreplace(renamed)
            parts.append(integral(body, renamed[variable], domains[variable], conditions, self.propose))
            body = parts[-1].value
            if unknowns(body).intersection(summed[place:]):
                raise GiveUp
        found = derive(_settled(body, frame), Rule.SUM, *parts)
        return _free_of([*map(name_of, summed), *pinned], found)

    def _entered(self, law: Law, pinned: Values, frame: Frame) -> tuple[Domain, Frame]:
        """The domain of a hidden variable, and the frame inside the integral over it."""
        x, family = law.variable, self.known.observed(substitute(law.distribution, pinned), frame.bound - pinned.keys())
        if law.count is not None:
            raise GiveUp
        conditions = (*(c for c in frame.conditions if not c.has(name_of(x))), *conditions_of(Law(x, family)))
        return (family if family.is_vector else family.support), frame._replace(conditions=conditions)

    def _factor(self, joint: JointDensity, variable: sp.Basic, pinned: Values, frame: Frame) -> Worked:
        law = joint.law(variable)
        # What is known of a variable says nothing of the value at which it is pinned.
        unpinned = frame._replace(conditions=tuple(c for c in frame.conditions if not c.has(*map(name_of, pinned))))
        moving = [name_of(v) for v in joint.hidden | joint.asked]
        # For a variable that the evidence depends on, a constant factor is in the denominator too.
        constant_cancels = variable in joint.evidence and not unknowns(law.distribution).intersection(moving)
        density = self._density(law.distribution, law.variable, unpinned, constant_cancels)
        found = density.value
        if law.count is not None:
            found = normalise(sp.Product(found, (law.variable.indices[0], 1, law.count)), unpinned.conditions)
        if variable in joint.given:  # a factor that is free of all the other variables cancels
            found = sp.Mul(*(factor for factor in sp.Mul.make_args(found) if factor.has(*moving)))
        return density.giving(found)

    def _density(self, law: Declaration, x: sp.Basic, frame: Frame, unnormalised: bool = False) -> Worked:
        """The declared density, or a formula over its own integral. It is 0 outside the support."""
        has_plain_parts = all(part.is_explicit for inner in law.atoms(Declaration) for _, part in inner.parts)
        if law.is_vector != isinstance(x, sp.Tuple | sp.IndexedBase) or not has_plain_parts:
            raise GiveUp
        if law.is_vector and law.is_explicit:
            return Derived(plain(law.written(x)), Rule.DECLARED)
        if law.is_vector or (law.has_point_mass and not law.discrete):
            raise GiveUp
        in_range = _settled(_indicator(law.support.conditions(x, closed=True)), frame)
        if law.is_explicit or unnormalised:
            return Derived(plain(law.shape(x)) * in_range, Rule.DECLARED)
        t = sp.Dummy("t")
        area = integral(plain(law.shape(t)), t, law.support, frame.conditions, self.propose)
        return area.giving(plain(law.shape(x)) * in_range / area.value)


def _indicator(events: Iterable[sp.Basic]) -> sp.Expr:
    return sp.Mul(*(Indicator(part) for event in events for part in sp.And.make_args(event)))


def _settled(expr: sp.Expr, frame: Frame) -> sp.Expr:
    """The product without the indicators of what is known to hold."""
    known, factors = assumptions_of(frame.conditions), sp.Mul.make_args(expr)
    tests = {factor: factor.args[0] for factor in factors if isinstance(factor, Indicator)}
    sure = [factor for factor, test in tests.items() if test in frame.conditions or known.holds(test)]
    return sp.Mul(*(factor for factor in factors if factor not in sure)) if sure else expr


def _free_of(variables: list[sp.Basic], found: Worked) -> Worked:
    """A condition on a bound variable cannot be passed on."""
    if any(condition.has(*variables) for condition in found.conditions):
        raise GiveUp
    return found
