"""Means, variances and probabilities: one variable at a time is averaged over its distribution given the rest."""

import functools
from collections.abc import Callable
from contextlib import suppress

import sympy as sp

from symbayes.algebra.floats import MP, Number
from symbayes.algebra.linear import linear_form
from symbayes.algebra.roots import is_continuous
from symbayes.algebra.series import normalise
from symbayes.algebra.signs import NEGATIVE, POSITIVE
from symbayes.algebra.simplify import ratio, tidy
from symbayes.algebra.support import Support
from symbayes.calculus import summaries
from symbayes.calculus.summaries import Quantity
from symbayes.context.declaration import Case
from symbayes.errors import SymbayesError, UndecidedError
from symbayes.families import Distribution, Truncated
from symbayes.infer.model import Given, Model, conclude
from symbayes.infer.naming import require_proper
from symbayes.infer.network import Variable
from symbayes.infer.transforms import as_scalars, law_of
from symbayes.numerics.evaluate import evaluate
from symbayes.numerics.integrals import as_float, is_divergent, number
from symbayes.terms.building import substitute
from symbayes.terms.derived import Derived, Result, Rule, derive
from symbayes.terms.notation import ONE, ZERO, Indicator, Inert, is_infinite
from symbayes.terms.relations import relation
from symbayes.terms.series import SERIES, unrolled

_LONGEST_WRITTEN_SUM = 12


def probability(model: Model, event: sp.Basic, given: Given, anywhere: bool = False) -> Quantity:
    """P(event | given).

    A symbol of the event's own, such as the t of X > t, is taken to lie inside the ends of X's range that are
    numbers, and inside those that are symbols too unless the formula is to hold `anywhere`.
    """
    chance = mean(model, Indicator(event), given)
    stated = (part for law in model.laws.values() for part in (law.variable, law.distribution))
    own = event.free_symbols - sp.Tuple(*stated, *model.facts.values.values()).free_symbols
    if not own or any(model.support(variable).points for variable in model.free(event, given)):
        return chance
    found, case = chance.value, Case(model.known)

    def assumes(*tests: sp.Basic) -> bool:
        symbols = sp.Tuple(*tests).free_symbols
        is_bound = not symbols <= found.free_symbols  # it is inside an integral, and about that one's variable
        return bool(symbols & own) and not is_bound and not (anywhere and symbols - own) and case.assumes(*tests)

    for extreme in sp.ordered(found.atoms(sp.Max, sp.Min)):
        bounds = [part for part in extreme.args if part.free_symbols & own]
        kind = sp.Ge if extreme.func is sp.Max else sp.Le
        if len(bounds) == 1 and assumes(*(relation(kind, bounds[0], end) for end in extreme.args if end != bounds[0])):
            found = substitute(found, {extreme: bounds[0]})
    so_far = model.known  # the indicators may be those of cases that exclude each other, of which the first is taken
    for indicator in sorted(sp.ordered(found.atoms(Indicator)), key=lambda item: not _says_positive(item.args[0])):
        if model.variables(indicator):
            continue
        if so_far.holds(indicator.args[0]) is False:
            found = substitute(found, {indicator: sp.S.Zero})
        elif assumes(indicator.args[0]):
            found, so_far = substitute(found, {indicator: ONE}), so_far.given(indicator.args[0])
    return derive(found, Rule.CASES, chance, provided=case.conditions, of=event)


def _says_positive(test: sp.Basic) -> bool:
    return isinstance(test, sp.Gt | sp.Ge | sp.Lt | sp.Le) and test.lts == 0


def mean(model: Model, expr: sp.Expr, given: Given) -> Quantity:
    """E[expr | given]: oo if it is infinite, and nan if it does not exist."""
    return model.remembered(("mean", expr, given), lambda: _mean(model, expr, given))


def _mean(model: Model, expr: sp.Expr, given: Given) -> Quantity:
    expr = model.with_values(normalise(expr, model.known), given)
    if given.event is not sp.true:
        rest, indicator = given._replace(event=sp.true), Indicator(given.event)
        if (chance := mean(model, indicator, rest)).value == 0:
            raise UndecidedError("it is conditioned on an event of probability zero")
        inside = mean(model, expr * indicator, rest)
        return derive(ratio(inside.value, chance.value, model.known), Rule.BAYES, chance, inside, of=expr)
    free = model.free(expr, given)
    if not free:
        return Derived(expr, Rule.GIVEN)
    if expr.has(sp.nan) or any(map(is_infinite, sp.Mul.make_args(expr))):
        signs = model.known.sign(expr) & (POSITIVE | NEGATIVE)
        return derive({POSITIVE: sp.oo, NEGATIVE: -sp.oo}.get(signs, sp.nan), Rule.DIVERGENCE, of=expr)
    if expr.is_Add and (len(free) > 1 or expr.has(*SERIES)):
        terms = [mean(model, term, given) for term in expr.args]
        added = sp.Add(*(term.value for term in terms))
        is_finite = not any(term.value.has(sp.oo, -sp.oo, sp.nan) for term in terms)
        if is_finite or all(len(model.free(term, given)) < 2 for term in expr.args):
            return derive(added, Rule.LINEARITY, *terms, of=expr)
        if added.has(sp.nan) and not _is_finite(lambda: _jointly(model, expr, free, given)).value:
            raise UndecidedError("its terms have infinite means of both signs, so its own mean may not exist")
    return _jointly(model, expr, free, given)


def _jointly(model: Model, expr: sp.Expr, free: list[Variable], given: Given) -> Quantity:
    written = (run for run in expr.atoms(*SERIES) if not isinstance(run, Inert))
    if runs := [run for run in written if any(isinstance(v, sp.IndexedBase) for v in model.free(run, given))]:
        return _over_series(model, expr, max(sp.ordered(runs), key=sp.count_ops), given)
    if known := _by_name(model, expr, free, given):
        return known
    variable, law = _next(model, expr, free, given)
    if not law.value.is_vector:
        return _averaged(model, expr, variable, law, given)
    scalars = as_scalars(model, expr, variable, law)
    inner = mean(*scalars.value, Given())
    return conclude(Rule.ITERATION, scalars, inner, mean(model, inner.value, given))


def _by_name(model: Model, expr: sp.Expr, free: list[Variable], given: Given) -> Quantity | None:
    """By way of a named predictive, or of a named difference or ratio of the two sides of a comparison."""
    z, known = sp.Dummy("z"), model.known
    if not all(isinstance(variable, sp.Symbol) for variable in free) or expr.is_polynomial(*free):
        return None
    options: list[tuple[sp.Expr, sp.Expr]] = []
    if len(free) == 1 and named_law(model, free[0], given):
        options.append((free[0], substitute(expr, {free[0]: z})))
    discrete = any(map(model.is_discrete, free))
    if len(free) > 1 and not discrete and isinstance(expr, Indicator) and isinstance(test := expr.args[0], sp.Rel):
        options.append((test.lhs - test.rhs, Indicator(relation(test.func, z, 0))))
        if known.positive(test.lhs) and known.positive(test.rhs):
            options.append((test.lhs / test.rhs, Indicator(relation(test.func, z, 1))))
    for quantity, function in options:
        with suppress(SymbayesError):
            if (law := law_of(model, quantity, given)).value.family is not None and law.value.proper:
                found = law.value.expect(function, z, known.given(*law.value.constraints))
                return conclude(Rule.DEFINITION, law, found, of=expr)
    return None


def _next(model: Model, expr: sp.Expr, free: list[Variable], given: Given) -> tuple[Variable, Derived[Distribution]]:
    """A variable to average over, and its distribution given the others: one with a name if there is any."""
    last = free[-1]
    # A count against a continuous variable is a step function of that one, so the count is summed over last.
    compared = (filter(model.law, model.free(test, given)) for test in expr.atoms(sp.Rel))
    steps = model.is_discrete(last) and any(len(set(map(model.is_discrete, both))) > 1 for both in compared)
    if not model.is_informed(last, given) and not steps:
        if len(free) > 1 and model.is_discrete(last) and not expr.is_polynomial(*free):
            marginal = attempted(lambda: model.distribution(last, given.also(free[:-1])))
            if marginal is not None and marginal.value.family is not None:
                return last, marginal
        return last, Derived(model.with_values(model.required(last).distribution, given), Rule.GIVEN)
    around = model.ancestors([*free, *given.variables])
    hidden = [v for v in around if v not in given.variables and v not in free and isinstance(v, sp.Symbol)]
    options = []
    for held in ([*free, *hidden], free) if last.is_Indexed else (free,):  # a component is simplest given its parents
        for variable in sorted(free, key=lambda v: not model.is_discrete(v))[::-1]:
            options.append((variable, model.distribution(variable, given.also(set(held) - {variable}))))
            if options[-1][1].value.family is not None:
                return options[-1]
    return options[0]


def named_law(model: Model, variable: Variable, given: Given) -> Derived[Distribution] | None:
    """A variable's distribution, if it has a name. A prediction from a posterior that has none is not looked into."""
    with suppress(SymbayesError):
        predicted = not model.is_informed(variable, given)
        parents = model.free(model.required(variable).distribution, given) if predicted else []
        for parent in parents:
            source = named_law(model, parent, given)
            if not source and isinstance(parent, sp.Symbol) and model.support(parent) == Support(ZERO):
                source = law_of(model, parent**2, given)  # a standard deviation has no name where its square has one
            if not source or source.value.family is None or source.value.has(Truncated):
                return None
        if (found := model.distribution(variable, given)).value.family is not None:
            return found
    return None


def attempted(compute: Callable[[], Result]) -> Result | None:
    """What a shortcut gives, if anything. The long way round gives the answer, or the reason that there is none."""
    try:
        return compute()
    except SymbayesError:
        return None


def _averaged(model: Model, expr: sp.Expr, variable: Variable, law: Derived[Distribution], given: Given) -> Quantity:
    distribution = law.value
    if model.is_plate(variable):
        raise UndecidedError(f"{variable} has many components; ask about one of them")
    if not model.free(distribution, given) or not model.is_informed(variable, given):
        require_proper(distribution)
    known = model.known.given(*distribution.constraints)
    x = variable if variable.is_Symbol and not variable.is_Indexed else sp.Dummy(str(variable))
    expr = substitute(expr, {variable: x})
    inner = distribution.expect(expr, x, known)
    converges = _converges_absolutely(model, expr, x, distribution, inner.value, given)
    if not converges.value:
        return derive(sp.nan, Rule.DIVERGENCE, law, inner, converges, of=expr)
    # The formula may hold for only some values of a variable that is still to be averaged over.
    partial = [c for c in dict.fromkeys(inner.conditions + converges.conditions) if model.free(c, given)]
    value, premises = inner.value, [law, inner, converges]
    for condition in partial:
        premises.append(chance := mean(model, Indicator(~condition), given))
        if chance.value == 0 or not (chance.value.free_symbols or number(chance.value) != 0):
            continue
        premises.append(other := distribution.expect(expr, x, known.given(~condition)))
        if is_divergent(other.value):
            value = other.value
            break
        if condition in other.conditions:
            raise UndecidedError(f"it has no single formula when {condition} may fail")
        value = value * Indicator(condition) + other.value * Indicator(~condition)
    return conclude(Rule.ITERATION, *premises, mean(model, value, given), of=expr).discharging(partial)


def _converges_absolutely(
    model: Model, expr: sp.Expr, x: sp.Expr, distribution: Distribution, inner: sp.Expr, given: Given
) -> Derived[bool]:
    """Whether means may be taken one at a time. Values of both signs can cancel in the `inner` one, though the size
    of what cancels, as in X/Y or in the cube of a Student t, has no mean."""
    sizes = [expr.as_independent(x, as_Add=False)[0]] if inner == 0 else []
    is_nested = model.free(sp.Tuple(expr.xreplace({x: sp.Dummy()}), distribution), given)
    takes_both_signs = is_nested and is_infinite(distribution.support.lo)
    if takes_both_signs and expr.is_polynomial(x) and (degree := sp.degree(expr, x)) % 2:
        spread = distribution.variance if distribution.has_moments else ONE
        spread = spread if model.free(spread, given) and not spread.has(sp.oo, sp.nan, sp.Piecewise) else ONE
        size = model.known.refined(sp.LC(expr, x) * sp.sqrt(spread) ** degree)
        sizes += [size] if model.free(size, given) else []
    checks = [_is_finite(functools.partial(mean, model, size, given)) for size in sizes]
    return derive(all(check.value for check in checks), Rule.DEFINITION, *checks)


def _is_finite(find: Callable[[], Quantity]) -> Derived[bool]:
    """True also where that cannot be told."""
    try:
        found = find()
        is_numerical = not found.value.free_symbols and found.value.has(Inert)
        return found.giving(not is_divergent(as_float(number(found.value)) if is_numerical else found.value))
    except SymbayesError:
        return Derived(True, Rule.GIVEN)


def _over_series(model: Model, expr: sp.Expr, run: sp.Expr, given: Given) -> Quantity:
    """The mean of an expression in a sum or a product over a plate, whose terms are independent given its parents."""
    _, first, last = run.limits[-1]
    if (last - first).is_Integer and last - first < _LONGEST_WRITTEN_SUM and len(run.limits) == 1:
        return mean(model, substitute(expr, {run: unrolled(run.func, run.function, run.limits)}), given)
    z = sp.Dummy("z")
    form = linear_form(substitute(expr, {run: z}), z, model.known)
    plates = {v for v in model.free(run, given) if isinstance(v, sp.IndexedBase)}
    if isinstance(run, sp.Sum) and form.keys() == {z} and not model.free(form[z], given):
        each = mean(model, run.function, given)
        return derive(form[z] * normalise(sp.Sum(each.value, *run.limits), model.known), Rule.LINEARITY, each, of=expr)
    shared = given.also(v for v in model.ancestors(plates) if not model.is_plate(v))
    outside = {v for coefficient in form.values() for v in model.free(coefficient, shared)}
    independent = all(model.is_plate(v) and not model.is_informed(v, shared) for v in plates) and not outside
    if independent and isinstance(run, sp.Product) and form.keys() == {z}:
        each = mean(model, run.function, shared)
        return conclude(Rule.ITERATION, each, mean(model, form[z] * run.func(each.value, *run.limits), given))
    if not independent or not isinstance(run, sp.Sum) or not form.keys() <= {ONE, z, z**2}:
        raise UndecidedError(f"the mean of a function of {run} is not known in closed form")
    each = mean(model, run.function, shared)
    each_spread = variance(model, run.function, shared) if z**2 in form else Derived(ZERO, Rule.GIVEN)
    centre, spread = (sp.Sum(moment.value, *run.limits) for moment in (each, each_spread))
    inner = form.get(ONE, 0) + form.get(z, 0) * centre + form.get(z**2, 0) * (spread + centre**2)
    return conclude(Rule.ITERATION, each, each_spread, mean(model, inner, given))


def variance(model: Model, expr: sp.Expr, given: Given) -> Quantity:
    free = model.free(expr, given)
    if len(free) == 1 and expr == free[0] and given.event is sp.true and not expr.is_Indexed:
        law = named_law(model, expr, given)
        if law and law.value.has_moments:
            found = law.value.variance_under(model.known.given(*law.value.constraints))
            return derive(found.value, Rule.DEFINITION, law, found, of=expr)
    return summaries.variance(lambda function: mean(model, function, given), expr, mean(model, expr, given))


def covariance(model: Model, left: sp.Expr, right: sp.Expr, given: Given) -> Quantity:
    means = [mean(model, side, given) for side in (left, right)]
    if any(found.value.has(sp.nan) or is_infinite(found.value) for found in means):
        return derive(sp.nan, Rule.DIVERGENCE, *means)
    both = mean(model, left * right, given)
    return derive(tidy(both.value - means[0].value * means[1].value), Rule.DEFINITION, *means, both)


def quantile(model: Model, expr: sp.Expr, q: sp.Expr, given: Given) -> Quantity:
    """By a monotone function of one variable's quantile, by the expression's own law, or by search on P(expr <= c)."""
    expr = model.with_values(expr, given)
    free, known = model.free(expr, given), model.known

    def of(law: Derived[Distribution], level: sp.Expr) -> Quantity:
        return conclude(Rule.DEFINITION, law, summaries.quantile(require_proper(law.value), level, known), of=expr)

    if len(free) == 1 and isinstance(free[0], sp.IndexedBase):
        scalars = as_scalars(model, expr, free[0], model.distribution(free[0], given))
        return conclude(Rule.SUBSTITUTION, scalars, quantile(*scalars.value, q, Given()), of=expr)
    if len(free) == 1 and expr != free[0]:
        inner, x = law_of(model, free[0], given), sp.Dummy(real=True)
        function, inside = substitute(expr, {free[0]: x}), require_proper(inner.value).support.inside(x, known)
        slope = inside.sign(sp.together(function.diff(x)))
        unbroken = is_continuous(function, inside) and not function.has(sp.tan)
        if unbroken and (slope == POSITIVE or (slope == NEGATIVE and not inner.value.discrete)):
            found = of(inner, q if slope == POSITIVE else 1 - q)
            return derive(substitute(function, {x: found.value}), Rule.SUBSTITUTION, found, of=expr)
    law = named_law(model, expr, given) if expr in free else attempted(lambda: law_of(model, expr, given))
    predicted = expr in free and model.parents(expr) and not model.is_informed(expr, given)
    simple = len(free) == 1 and (expr in free or (law and not law.value.has(Inert))) and not predicted
    listed = all(model.support(variable).discrete for variable in free) and not known.whole(expr)
    is_named = law and law.value.family
    if simple or listed or is_named or q in (0, 1) or q.free_symbols:
        return of(law or law_of(model, expr, given), q)
    support = model.support(expr) if expr in free else Support(discrete=known.whole(expr))
    return derive(_searched_quantile(model, expr, q, given, support), Rule.QUADRATURE, of=expr)


def _searched_quantile(model: Model, expr: sp.Expr, q: sp.Expr, given: Given, support: Support) -> sp.Expr:
    def tail(bound: Number, upper: bool) -> Number:
        limit = sp.Integer(int(bound)) if support.discrete else sp.Float(bound, MP.dps)
        found = mean(model, Indicator(relation(sp.Gt if upper else sp.Le, expr, limit)), given).value
        if found.free_symbols:
            raise UndecidedError(f"the quantiles of {expr} have no closed form; give the symbols values")
        return number(found)

    moments = attempted(lambda: [number(moment(model, expr, given).value) for moment in (mean, variance)])
    is_finite = moments and all(map(MP.isfinite, moments))
    start = (moments[0], MP.sqrt(moments[1])) if moments and is_finite else (evaluate(support.middle()), MP.one)
    found = summaries.searched_quantile(tail, evaluate(q), support, start, 1e-12)
    return sp.Integer(int(found)) if support.discrete else as_float(found)
