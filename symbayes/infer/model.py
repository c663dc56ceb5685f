"""Conditional densities on a network, by multiplying its laws and integrating out what is neither asked nor given."""

from collections.abc import Callable, Collection, Hashable, Iterable
from typing import Any, NamedTuple

import sympy as sp

from symbayes.algebra.assumptions import Assumptions
from symbayes.algebra.series import normalise
from symbayes.algebra.simplify import product, ratio, tidy
from symbayes.algebra.statistics import factors_of
from symbayes.calculus.integration import ClosedForm, closed_form, total
from symbayes.context.context import Context
from symbayes.context.declaration import FAMILIES
from symbayes.context.facts import Law
from symbayes.errors import ModelError, UndecidedError
from symbayes.families import Affine, Density, Dirichlet, Distribution, Likelihood, Mixture, Truncated
from symbayes.infer.jeffreys import with_jeffreys
from symbayes.infer.naming import ImproperError, named
from symbayes.infer.network import Network, Variable, Variables
from symbayes.numerics.integrals import is_finite
from symbayes.terms.building import substitute
from symbayes.terms.derived import Derived, Result, Rule, derive
from symbayes.terms.notation import ONE, Indicator, plain
from symbayes.terms.series import SERIES
from symbayes.terms.symbols import name_of

_ROW = sp.Dummy("i")


class Given(NamedTuple):
    """What stands after the bar. `valued` variables take their observed values, and `pinned` ones those shown."""

    variables: Variables = frozenset()
    valued: Variables = frozenset()
    pinned: tuple[tuple[Variable, sp.Expr], ...] = ()
    event: sp.Basic = sp.true

    def also(self, variables: Iterable[Variable]) -> "Given":
        """With more variables held at symbolic values."""
        return self._replace(variables=self.variables.union(variables))


def conclude(rule: Rule, *premises: Derived[Any], of: sp.Basic | None = None) -> Derived[Any]:
    """The value of the last premise, which the others make the one that was wanted."""
    return derive(premises[-1].value, rule, *premises, of=of)


def observing(variables: Iterable[Variable]) -> Given:
    held = frozenset(variables)
    return Given(held, held)


class Factor(NamedTuple):
    """A density. One with a number of `rows` is a product over those of a plate, other than the rows `apart`."""

    expr: sp.Expr
    variables: Variables
    owner: Variable | None = None
    rows: sp.Expr | None = None
    apart: tuple[sp.Expr, ...] = ()


class Model(Network):
    def __init__(self, facts: Context, known: Assumptions | None = None) -> None:
        super().__init__(with_jeffreys(facts))
        self.known = self.known if known is None else known.given(*self._conditions())
        self._memory: dict[Hashable, Derived[Any]] = {}

    def remembered(self, key: Hashable, compute: Callable[[], Derived[Result]]) -> Derived[Result]:
        if key not in self._memory:
            self._memory[key] = compute()
        return self._memory[key]

    def with_values(self, expr: sp.Basic, given: Given) -> sp.Basic:
        expr = substitute(expr, dict(given.pinned)) if given.pinned else expr
        return self.values.put(expr, given.valued)

    def free(self, expr: sp.Basic, given: Given) -> list[Variable]:
        """The random variables in an expression that are not given, parents first."""
        inside = {v for v in self.variables(expr) if not self.is_within(v, given.variables)}
        return [variable for variable in self.ancestors(inside) if variable in inside]

    def is_informed(self, variable: Variable, given: Given) -> bool:
        """Whether something that is given depends on the variable."""
        sources = [p for v in given.variables - {variable, name_of(variable)} for p in self.parents(v)]
        above = self.ancestors({*sources, *self.variables(given.event)})
        return self.is_within(variable, above) or any(name_of(other) == variable for other in above)

    def distribution(self, variable: Variable, given: Given) -> Derived[Distribution]:
        return self.remembered((variable, given), lambda: self._distribution(variable, given))

    def _distribution(self, variable: Variable, given: Given) -> Derived[Distribution]:
        own = self.required(variable).distribution
        if self.is_plate(variable):
            raise UndecidedError(f"{variable} has many components; ask about one of them")
        self._require_related(given, [variable])
        has_parents_given = all(self.is_within(parent, given.variables) for parent in self.parents(variable))
        if has_parents_given and not self.is_informed(variable, given):
            own = self.with_values(own, given)
            if isinstance(own, Density):
                return named(own.shape(variable), variable, own.support, self.known)
            return derive(own, Rule.GIVEN, of=variable)
        kernel = self.kernel([variable], given)
        if own.is_vector:
            match = own.updated(plain(kernel.value), variable, self.known) if isinstance(own, Dirichlet) else None
            if match is None:
                raise UndecidedError(f"the distribution of the vector {variable} has no name here")
            return derive(match[0], Rule.RECOGNITION, kernel, of=variable)
        found = named(kernel.value, variable, self.support(variable), self.known, _family(own))
        is_plain = given.variables == given.valued and not self.parents(variable)
        return derive(found.value if is_plain else tidied(found.value), Rule.BAYES, kernel, found, of=variable)

    def kernel(self, variables: Collection[Variable], given: Given) -> Derived[sp.Expr]:
        """p(variables | given), up to a factor that may depend on what is given."""

        def compute() -> Derived[sp.Expr]:
            factors, hidden = self._relevant(variables, given, exact=False)
            return self._eliminated(factors, hidden, given, varying={*variables, *hidden})

        return self.remembered(("kernel", frozenset(variables), given), compute)

    def likelihood(self, observed: Given, unknowns: Collection[Variable]) -> Derived[sp.Expr]:
        """p(observed | unknowns), up to a factor that is free of the unknowns."""
        factors, hidden = self._relevant(observed.variables, Given(frozenset(unknowns)), exact=True)
        factors = [factor for factor in factors if factor.owner not in unknowns]
        return self._eliminated(factors, hidden, observed, varying={*unknowns, *hidden})

    def density(self, variables: Collection[Variable], given: Given, called: str = "it") -> Derived[sp.Expr]:
        """p(variables | given) with every constant, at the observed values of any that have one."""
        factors, hidden = self._relevant(variables, given, exact=True)
        before = set(self.ancestors({*given.variables, *self.variables(given.event)}))
        shared = [f for f in factors if f.owner is None or self.is_within(f.owner, before)]
        for owner in (factor.owner for factor in factors if factor not in shared):
            if not self.required(owner).distribution.proper:
                raise ModelError(f"{called} is not defined, because the prior of {owner} is improper")
        above = self._eliminated(factors, hidden, given._replace(valued=given.valued.union(variables)))
        free = [*variables, *hidden]
        unknown = [v for v in self.ancestors(free) if v in free and self.is_within(v, before)]
        below = self._eliminated(shared, unknown, given)
        if not is_finite(below.value):
            raise ImproperError(f"{called} is not defined, because the distribution that it is taken under is improper")
        return derive(ratio(above.value, below.value, self.known), Rule.BAYES, above, below)

    def _require_related(self, given: Given, asked: Collection[Variable]) -> None:
        """A variable with no law can be given only as a parent, since nothing else is known of it."""
        for variable in given.variables | self.variables(given.event):
            parents = (name_of(parent) for name in self.laws for parent in self.parents(name))
            if not self.law(variable) and name_of(variable) not in parents:
                raise UndecidedError(f"the model does not say how {variable} is related to {next(iter(asked))}")

    def _relevant(self, asked: Collection[Variable], given: Given, exact: bool) -> tuple[list[Factor], list[Variable]]:
        """The factors that are linked to the asked variables by hidden ones, and those hidden variables."""
        self._require_related(given, asked)
        closure = self.ancestors({*asked, *given.variables, *self.variables(given.event)})
        rows: dict[sp.Expr, tuple[sp.Expr, ...]] = {}  # of each length of plate, the rows that are taken one by one
        for part in closure:
            if self.is_row(part) and part.base in closure and self.is_within(part, [part.base]):
                count = self.laws[part.base].count
                rows[count] = tuple(dict.fromkeys((*rows.get(count, ()), part.indices[0])))
        if rows:
            plates = filter(self.is_plate, closure)
            closure = self.ancestors([*closure, *(v[k] for v in plates for k in rows.get(self.laws[v].count, ()))])
        held = given.variables.difference(asked)
        hidden = [v for v in closure if v not in asked and not self.is_within(v, held) and not self.is_within(v, asked)]
        laws = {v: law for v in closure if (law := self.law(v))}
        factors = [self._factor(v, law, rows, exact or not self.parents(v) <= held) for v, law in laws.items()]
        if given.event is not sp.true:
            factors.append(Factor(Indicator(given.event), self.variables(given.event)))
        reached = {v for v in closure if self.is_within(v, asked)}
        linked: set[int] = set()
        while fresh := {k for k, factor in enumerate(factors) if factor.variables & reached} - linked:
            linked |= fresh
            reached |= {v for k in fresh for v in factors[k].variables if v in hidden}
        for variable in reached:
            self.required(variable)
        return [factors[k] for k in sorted(linked)], [v for v in hidden if v in reached]

    def _factor(self, variable: Variable, law: Law, rows: dict[Any, tuple[sp.Expr, ...]], exact: bool) -> Factor:
        distribution, parents = law.distribution, self.parents(variable)
        if distribution.is_vector and law.count is not None:
            return Factor(self._over_draws(law), parents | {variable}, variable)
        formula = (distribution.written if exact else distribution.shape)(law.variable)
        if parents and distribution.has(sp.Piecewise) and not isinstance(distribution, Density | Likelihood):
            formula = _by_cases(distribution, law.variable)
        indicators = self.bounds_of(distribution, law.variable) if parents else []
        if indicators or law.count is not None or self.facts.values or distribution.vectors:
            formula = sp.Mul(plain(formula), *indicators)
        if law.count is None:
            if any(self.is_plate(parent) and self.laws[parent].count in rows for parent in parents):
                raise UndecidedError(f"{variable} depends on a whole plate, one of whose components is asked about")
            return Factor(formula, parents | {variable}, variable)
        formula = substitute(formula, {law.variable.indices[0]: _ROW})
        return Factor(formula, parents | {variable}, variable, law.count, rows.get(law.count, ()))

    def _over_draws(self, law: Law) -> sp.Expr:
        """The density of several observed vectors."""
        if (draws := self.values.vector(law.name, [law.name])) is None:
            raise UndecidedError(f"several draws of the vector {law.name} need their values")
        rows = (self.required(law.name[k + 1]).distribution for k in range(len(draws)))
        return sp.Mul(*(row.density(draw) for row, draw in zip(rows, draws, strict=True)))

    def _eliminated(
        self, factors: list[Factor], hidden: list[Variable], given: Given, varying: Collection[Variable] | None = None
    ) -> Derived[sp.Expr]:
        """The product of the factors, integrated over the hidden variables. Those free of `varying` may be dropped."""
        sums = []
        for plate in reversed([variable for variable in hidden if self.is_plate(variable)]):
            sums.append(self._without_plate(factors, plate))
            factors = sums[-1].value
        exprs = [self._multiplied_out(factor, given, varying) for factor in factors]
        found = self.integrated(exprs, [variable for variable in hidden if not self.is_plate(variable)])
        return derive(found.value, Rule.SUM, *sums, found) if sums else found

    def _without_plate(self, factors: list[Factor], plate: Variable) -> Derived[list[Factor]]:
        using, count, x = [f for f in factors if plate in f.variables], self.laws[plate].count, plate[_ROW]
        expr = sp.Mul(*(factor.expr for factor in using))
        has_other_rows = any(part.base == plate and part != x for part in expr.atoms(sp.Indexed))
        if has_other_rows or any(factor.rows != count for factor in using):
            raise UndecidedError(f"the components of {plate} cannot be integrated out one at a time")
        others = frozenset().union(*(factor.variables for factor in using)) - {plate}
        row = total(expr, x, self.support(plate), self.known)
        merged = Factor(row.value, others, None, count, using[0].apart)
        return row.giving([*(factor for factor in factors if plate not in factor.variables), merged])

    def _multiplied_out(self, factor: Factor, given: Given, varying: Collection[Variable] | None) -> sp.Expr:
        expr = factor.expr
        if factor.rows is not None:
            apart = (part for k in factor.apart for part in factors_of(substitute(expr, {_ROW: k})))
            left_out = sp.Mul(*(part for part in apart if not isinstance(part, Indicator)))
            expr = sp.Product(expr, (_ROW, 1, factor.rows)) / left_out
        if expr.has(*SERIES):
            expr = normalise(plain(expr), self.known)
            if varying is not None:  # statistics that only constants need may be costly, or not given
                expr = sp.Mul(*(self._varying_part(part, varying) for part in factors_of(expr)))
        return self.with_values(expr, given)

    def _varying_part(self, factor: sp.Expr, varying: Collection[Variable]) -> sp.Expr:
        def varies(expr: sp.Expr) -> bool:
            return any(name_of(variable) in map(name_of, varying) for variable in self.variables(expr))

        if isinstance(factor, sp.exp):
            return sp.exp(sp.Add(*filter(varies, sp.Add.make_args(factor.args[0]))))
        return factor if varies(factor) else ONE

    def integrated(self, factors: list[sp.Expr], hidden: list[Variable]) -> Derived[sp.Expr]:
        """The integral of a product over some variables. Those that have a closed form go first."""
        if not hidden:
            return Derived(sp.Mul._from_args(tuple(factors), is_commutative=True), Rule.PRODUCT)
        hidden, integrals = list(hidden), []
        while hidden:
            factors = [part for factor in factors for part in factors_of(plain(factor))]
            using = {v: sp.Mul(*(f for f in factors if v in self.variables(f))) for v in reversed(hidden)}
            order = sorted(using, key=lambda v: self.support(v).discrete and not self.support(v).points)
            attempts = ((v, self._integral(using[v], v, closed_form)) for v in order)
            variable, found = next(((v, found) for v, found in attempts if found), (order[0], None))
            found = found or self._integral(using[variable], variable, total)
            if found is None:
                raise UndecidedError(f"the vector {variable} cannot be integrated out in closed form")
            factors = [*(factor for factor in factors if variable not in self.variables(factor)), found.value]
            hidden.remove(variable)
            integrals.append(found)
        return derive(product([(factor, ONE) for factor in factors], self.known), Rule.SUM, *integrals)

    def _integral(self, expr: sp.Expr, variable: Variable, method: Callable[..., ClosedForm]) -> ClosedForm:
        own = self.required(variable).distribution
        if own.is_vector:
            match = own.updated(expr, variable, self.known) if isinstance(own, Dirichlet) else None
            return match and derive(match[1], Rule.NORMALISATION, of=expr)
        found = method(expr, variable, self.support(variable), self.known)
        # Under a proper prior the integral converges wherever it matters.
        return found.discharging(found.conditions) if found and found.conditions and own.proper else found


def _by_cases(distribution: Distribution, x: sp.Expr) -> sp.Expr:
    """A density whose parameter is a Piecewise, as the product of each case's density to the power of its indicator."""
    switch = next(sp.ordered(distribution.atoms(sp.Piecewise)))
    factors, before = [], sp.true
    for value, condition in switch.args:
        density = substitute(distribution, {switch: value}).density(x)
        factors += [factor ** Indicator(sp.And(before, condition)) for factor in sp.Mul.make_args(density)]
        before = sp.And(before, ~condition)
    return sp.Mul(*factors)


def tidied(distribution: Distribution) -> Distribution:
    """The distribution with its parameters simplified. Much cancels in them once a variable is integrated out."""
    return distribution.func(*map(tidy, distribution.args)) if type(distribution) in FAMILIES else distribution


def _family(distribution: Distribution) -> type[Distribution]:
    if isinstance(distribution, Mixture):
        return _family(distribution.args[1][0])
    return _family(distribution.args[0]) if isinstance(distribution, Truncated | Affine) else type(distribution)
