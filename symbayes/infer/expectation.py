"""Means, variances and probabilities: one variable at a time is averaged over its distribution given the rest."""

import functools
from collections.abc import Callable

import sympy as sp

from symbayes.algebra.floats import MP, Number
from symbayes.algebra.linear import linear_form
from symbayes.algebra.roots import is_continuous
from symbayes.algebra.series import normalise
from symbayes.algebra.signs import NEGATIVE, POSITIVE
from symbayes.algebra.simplify import ratio, tidy
from symbayes.algebra.support import Support
from symbayes.calculus import summaries
from symbayes.errors import SymbayesError, UndecidedError
from symbayes.families import Distribution, Truncated
from symbayes.infer.model import Given, Model, Result
from symbayes.infer.naming import require_proper
from symbayes.infer.network import Variable
from symbayes.infer.transforms import as_scalars, law_of
from symbayes.numerics.evaluate import evaluate
from symbayes.numerics.integrals import as_float, number
from symbayes.terms.building import substitute
from symbayes.terms.notation import ONE, Indicator, Inert, is_infinite
from symbayes.terms.relations import relation
from symbayes.terms.series import SERIES

_LONGEST_WRITTEN_SUM = 12


def probability(model: Model, event: sp.Basic, given: Given, anywhere: bool = False) -> sp.Expr:
    """P(event | given).

    A symbol of the event's own, such as the t of X > t, is granted to lie inside the ends of X's range that are
    numbers, and inside those that are symbols too unless the formula is to hold `anywhere`.
    """
    found = mean(model, Indicator(event), given)
    stated = (part for law in model.laws.values() for part in (law.variable, law.distribution))
    own = event.free_symbols - sp.Tuple(*stated, *model.facts.values.values()).free_symbols
    if not own or any(model.support(variable).points for variable in model.free(event, given)):
        return found

    def granted(*tests: sp.Basic) -> bool:
        symbols = sp.Tuple(*tests).free_symbols
        is_bound = not symbols <= found.free_symbols  # it is inside an integral, and about that one's variable
        return bool(symbols & own) and not is_bound and not (anywhere and symbols - own) and model.known.grant(*tests)

    for extreme in sp.ordered(found.atoms(sp.Max, sp.Min)):
        bounds, kind = (
            [part for part in extreme.args if part.free_symbols & own],
            sp.Ge if extreme.func is sp.Max else sp.Le,
        )
        if len(bounds) == 1 and granted(*(relation(kind, bounds[0], end) for end in extreme.args if end != bounds[0])):
            found = substitute(found, {extreme: bounds[0]})
    case = model.known  # the gates may be those of cases that exclude each other, of which the first is taken
    for gate in sorted(sp.ordered(found.atoms(Indicator)), key=lambda gate: not _says_positive(gate.args[0])):
        if model.variables(gate):
            continue
        if case.holds(gate.args[0]) is False:
            found = substitute(found, {gate: sp.S.Zero})
        elif granted(gate.args[0]):
            found, case = substitute(found, {gate: ONE}), case.given(gate.args[0])
    return found


def _says_positive(test: sp.Basic) -> bool:
    return isinstance(test, sp.Gt | sp.Ge | sp.Lt | sp.Le) and test.lts == 0


def mean(model: Model, expr: sp.Expr, given: Given) -> sp.Expr:
    """E[expr | given]: oo if it is infinite, and nan if it does not exist."""
    return model.remembered(("mean", expr, given), lambda: _mean(model, expr, given))


def _mean(model: Model, expr: sp.Expr, given: Given) -> sp.Expr:
    expr = model.with_values(normalise(expr, model.known), given)
    if given.event is not sp.true:
        rest, gate = given._replace(event=sp.true), Indicator(given.event)
        if (chance := mean(model, gate, rest)) == 0:
            raise UndecidedError("it is conditioned on an event of probability zero")
        return ratio(mean(model, expr * gate, rest), chance, model.known)
    free = model.free(expr, given)
    if not free:
        return expr
    if expr.has(sp.nan) or any(map(is_infinite, sp.Mul.make_args(expr))):
        return {POSITIVE: sp.oo, NEGATIVE: -sp.oo}.get(model.known.sign(expr) & (POSITIVE | NEGATIVE), sp.nan)
    if expr.is_Add and (len(free) > 1 or expr.has(*SERIES)):
        terms = [mean(model, term, given) for term in expr.args]
        if not any(term.has(sp.oo, -sp.oo, sp.nan) for term in terms) or all(
            len(model.free(t, given)) < 2 for t in expr.args
        ):
            return sp.Add(*terms)
        if sp.Add(*terms).has(sp.nan) and not _is_finite(model, lambda: _jointly(model, expr, free, given)):
            raise UndecidedError("its terms have infinite means of both signs, so its own mean may not exist")
    return _jointly(model, expr, free, given)


def _jointly(model: Model, expr: sp.Expr, free: list[Variable], given: Given) -> sp.Expr:
    written = (run for run in expr.atoms(*SERIES) if not isinstance(run, Inert))
    if runs := [run for run in written if any(isinstance(v, sp.IndexedBase) for v in model.free(run, given))]:
        return _over_series(model, expr, max(sp.ordered(runs), key=sp.count_ops), given)
    if (known := _by_name(model, expr, free, given)) is not None:
        return known
    variable, distribution = _next(model, expr, free, given)
    if distribution.is_vector:
        inner, expr = as_scalars(model, expr, variable, distribution)
        return mean(model, mean(inner, expr, Given()), given)
    return _averaged(model, expr, variable, distribution, given)


def _by_name(model: Model, expr: sp.Expr, free: list[Variable], given: Given) -> sp.Expr | None:
    """By way of a named predictive, or of a named difference or ratio of the two sides of a comparison."""
    z, known = sp.Dummy("z"), model.known
    if not all(isinstance(variable, sp.Symbol) for variable in free) or expr.is_polynomial(*free):
        return None
    options: list[tuple[sp.Expr, sp.Expr]] = []
    if len(free) == 1 and named_law(model, free[0], given):
        options.append((free[0], substitute(expr, {free[0]: z})))
    discrete = any(model.law(variable) and model.support(variable).discrete for variable in free)
    if len(free) > 1 and not discrete and isinstance(expr, Indicator) and isinstance(test := expr.args[0], sp.Rel):
        options.append((test.lhs - test.rhs, Indicator(relation(test.func, z, 0))))
        if known.positive(test.lhs) and known.positive(test.rhs):
            options.append((test.lhs / test.rhs, Indicator(relation(test.func, z, 1))))

    def through(quantity: sp.Expr, function: sp.Expr) -> sp.Expr | None:
        distribution = law_of(model, quantity, given)
        if distribution.family is None or not distribution.proper:
            return None
        return distribution.expect(function, z, known.given(*distribution.constraints))

    attempts = (attempted(model, functools.partial(through, *option)) for option in options)
    return next((found for found in attempts if found is not None), None)


def _next(model: Model, expr: sp.Expr, free: list[Variable], given: Given) -> tuple[Variable, Distribution]:
    """A variable to average over, and its distribution given the others: one with a name if there is any."""
    last = free[-1]
    # A count against a continuous variable is a step function of that one, so the count is summed over last.
    kinds = (
        {model.support(v).discrete for v in model.free(test, given) if model.law(v)} for test in expr.atoms(sp.Rel)
    )
    steps = model.law(last) and model.support(last).discrete and any(len(kind) > 1 for kind in kinds)
    if not model.is_informed(last, given) and not steps:
        if len(free) > 1 and model.law(last) and model.support(last).discrete and not expr.is_polynomial(*free):
            marginal = attempted(model, lambda: model.distribution(last, given.also(free[:-1])))
            if marginal is not None and marginal.family is not None:
                return last, marginal
        return last, model.with_values(model.required(last).distribution, given)
    around = model.ancestors([*free, *given.variables])
    hidden = [v for v in around if v not in given.variables and v not in free and isinstance(v, sp.Symbol)]
    options = []
    for held in ([*free, *hidden], free) if last.is_Indexed else (free,):  # a component is simplest given its parents
        for variable in sorted(free, key=lambda v: not model.law(v) or not model.support(v).discrete)[::-1]:
            options.append((variable, model.distribution(variable, given.also(set(held) - {variable}))))
            if options[-1][1].family is not None:
                return options[-1]
    return options[0]


def named_law(model: Model, variable: Variable, given: Given) -> Distribution | None:
    """A variable's distribution, if it has a name. A prediction from a posterior that has none is not looked into."""

    def find() -> Distribution | None:
        predicted = not model.is_informed(variable, given)
        for parent in model.free(model.required(variable).distribution, given) if predicted else ():
            source = named_law(model, parent, given) or _named_square(model, parent, given)
            if source is None or source.has(Truncated):
                return None
        found = model.distribution(variable, given)
        return None if found.family is None else found

    return attempted(model, find)


def _named_square(model: Model, variable: Variable, given: Given) -> Distribution | None:
    """A standard deviation has no named distribution where its square has one."""
    if not isinstance(variable, sp.Symbol) or model.support(variable) != Support(sp.S.Zero):
        return None
    found = attempted(model, lambda: law_of(model, variable**2, given))
    return None if found is None or found.family is None else found


def attempted(model: Model, compute: Callable[[], Result]) -> Result | None:
    """What a shortcut gives, or None with no proviso left behind."""
    granted = len(model.known.provisos)
    try:
        if (found := compute()) is not None:
            return found
    except SymbayesError:
        pass  # the long way round gives the answer, or the reason that there is none
    del model.known.provisos[granted:]
    return None


def _averaged(model: Model, expr: sp.Expr, variable: Variable, distribution: Distribution, given: Given) -> sp.Expr:
    if model.is_plate(variable):
        raise UndecidedError(f"{variable} has many components; ask about one of them")
    if not model.free(distribution, given) or not model.is_informed(variable, given):
        require_proper(distribution)
    known = model.known.given(*(c for c in distribution.constraints if len(model.free(c, given)) < 2))
    granted, x = (
        len(known.provisos),
        variable if variable.is_Symbol and not variable.is_Indexed else sp.Dummy(str(variable)),
    )
    expr = substitute(expr, {variable: x})
    inner = distribution.expect(expr, x, known.given(*distribution.constraints))
    if not _converges_absolutely(model, expr, x, distribution, inner, given):
        return sp.nan
    for proviso in dict.fromkeys(known.provisos[granted:]):
        if not model.free(proviso, given):
            continue
        # The formula holds only for some values of a variable that is still to be averaged over.
        known.provisos[granted:] = [other for other in known.provisos[granted:] if other != proviso]
        chance = mean(model, Indicator(~proviso), given)
        if chance != 0 and (chance.free_symbols or number(chance) != 0):
            other = distribution.expect(expr, x, known.given(*distribution.constraints, ~proviso))
            if other.has(sp.nan) or any(map(is_infinite, sp.Mul.make_args(other))):
                return mean(model, other, given)
            if proviso in known.provisos[granted:]:
                raise UndecidedError(f"it has no single formula when {proviso} may fail")
            inner = inner * Indicator(proviso) + other * Indicator(~proviso)
    return mean(model, inner, given)


def _converges_absolutely(
    model: Model, expr: sp.Expr, x: sp.Expr, distribution: Distribution, inner: sp.Expr, given: Given
) -> bool:
    """Whether means may be taken one at a time. Values of both signs can cancel in the `inner` one, though the size
    of what cancels, as in X/Y or in the cube of a Student t, has no mean."""
    if inner == 0 and not _is_finite(model, lambda: mean(model, expr.as_independent(x, as_Add=False)[0], given)):
        return False
    if not model.free(sp.Tuple(expr.xreplace({x: sp.Dummy()}), distribution), given):
        return True
    size = ONE
    if is_infinite(distribution.support.lo) and expr.is_polynomial(x) and (degree := sp.degree(expr, x)) % 2:
        spread = distribution.variance if distribution.has_moments else ONE
        spread = spread if model.free(spread, given) and not spread.has(sp.oo, sp.nan, sp.Piecewise) else ONE
        size = model.known.refined(sp.LC(expr, x) * sp.sqrt(spread) ** degree)
    return not model.free(size, given) or _is_finite(model, lambda: mean(model, size, given))


def _is_finite(model: Model, find: Callable[[], sp.Expr]) -> bool:
    """True also where that cannot be told."""

    def value() -> sp.Expr:
        found = find()
        return found if found.free_symbols or not found.has(Inert) else as_float(number(found))

    found = attempted(model, value)
    return found is None or not (found.has(sp.nan, sp.zoo) or any(map(is_infinite, sp.Mul.make_args(found))))


def _over_series(model: Model, expr: sp.Expr, run: sp.Expr, given: Given) -> sp.Expr:
    """The mean of an expression in a sum or a product over a plate, whose terms are independent given its parents."""
    index, first, last = run.limits[-1]
    if (last - first).is_Integer and last - first < _LONGEST_WRITTEN_SUM and len(run.limits) == 1:
        join = {sp.Sum: sp.Add, sp.Product: sp.Mul}.get(run.func) or (sp.Max if run.func is SERIES[2] else sp.Min)
        written = join(*(substitute(run.function, {index: k}) for k in map(sp.Integer, range(first, last + 1))))
        return mean(model, substitute(expr, {run: written}), given)
    z = sp.Dummy("z")
    form = linear_form(substitute(expr, {run: z}), z, model.known)
    plates = {v for v in model.free(run, given) if isinstance(v, sp.IndexedBase)}
    if isinstance(run, sp.Sum) and form.keys() == {z} and not model.free(form[z], given):
        return form[z] * normalise(sp.Sum(mean(model, run.function, given), *run.limits), model.known)
    shared = given.also(v for v in model.ancestors(plates) if not model.is_plate(v))
    outside = {v for coefficient in form.values() for v in model.free(coefficient, shared)}
    independent = all(model.is_plate(v) and not model.is_informed(v, shared) for v in plates) and not outside
    if independent and isinstance(run, sp.Product) and form.keys() == {z}:
        return mean(model, form[z] * run.func(mean(model, run.function, shared), *run.limits), given)
    if not independent or not isinstance(run, sp.Sum) or not form.keys() <= {ONE, z, z**2}:
        raise UndecidedError(f"the mean of a function of {run} is not known in closed form")
    centre = sp.Sum(mean(model, run.function, shared), *run.limits)
    spread = sp.Sum(variance(model, run.function, shared), *run.limits) if z**2 in form else 0
    return mean(model, form.get(ONE, 0) + form.get(z, 0) * centre + form.get(z**2, 0) * (spread + centre**2), given)


def variance(model: Model, expr: sp.Expr, given: Given) -> sp.Expr:
    free = model.free(expr, given)
    if len(free) == 1 and expr == free[0] and given.event is sp.true and not expr.is_Indexed:
        distribution = named_law(model, expr, given)
        if distribution is not None and distribution.has_moments:
            return distribution.find_variance(model.known.given(*distribution.constraints))
    return summaries.variance(lambda function: mean(model, function, given), expr, mean(model, expr, given))


def covariance(model: Model, left: sp.Expr, right: sp.Expr, given: Given) -> sp.Expr:
    means = [mean(model, side, given) for side in (left, right)]
    if any(found.has(sp.nan) or is_infinite(found) for found in means):
        return sp.nan
    return tidy(mean(model, left * right, given) - means[0] * means[1])


def quantile(model: Model, expr: sp.Expr, q: sp.Expr, given: Given) -> sp.Expr:
    """By a monotone function of one variable's quantile, by the expression's own law, or by search on P(expr <= c)."""
    expr = model.with_values(expr, given)
    free, known = model.free(expr, given), model.known
    if len(free) == 1 and isinstance(free[0], sp.IndexedBase):
        return quantile(*as_scalars(model, expr, free[0], model.distribution(free[0], given)), q, Given())
    if len(free) == 1 and expr != free[0]:
        inner, x = require_proper(law_of(model, free[0], given)), sp.Dummy(real=True)
        function, inside = substitute(expr, {free[0]: x}), inner.support.inside(x, known)
        slope = inside.sign(sp.together(function.diff(x)))
        unbroken = is_continuous(function, inside) and not function.has(sp.tan)
        if unbroken and (slope == POSITIVE or (slope == NEGATIVE and not inner.discrete)):
            return substitute(function, {x: inner.quantile(q if slope == POSITIVE else 1 - q, known)})
    law = named_law(model, expr, given) if expr in free else attempted(model, lambda: law_of(model, expr, given))
    predicted = expr in free and model.parents(expr) and not model.is_informed(expr, given)
    support = model.support(expr) if expr in free else Support(discrete=known.whole(expr))
    simple = len(free) == 1 and (expr in free or (law is not None and not law.has(Inert))) and not predicted
    listed = all(model.support(variable).discrete for variable in free) and not known.whole(expr)
    if simple or listed or q in (0, 1) or q.free_symbols or (law and law.family):
        return require_proper(law or law_of(model, expr, given)).quantile(q, known)

    def tail(bound: Number, upper: bool) -> Number:
        limit = sp.Integer(int(bound)) if support.discrete else sp.Float(bound, MP.dps)
        if (found := mean(model, Indicator(relation(sp.Gt if upper else sp.Le, expr, limit)), given)).free_symbols:
            raise UndecidedError(f"the quantiles of {expr} have no closed form; give the symbols values")
        return number(found)

    moments = attempted(
        model, lambda: (number(mean(model, expr, given)), MP.sqrt(number(variance(model, expr, given))))
    )
    start = moments if moments and all(map(MP.isfinite, moments)) else (evaluate(support.middle()), MP.one)
    found = summaries.searched_quantile(tail, evaluate(q), support, start, 1e-12)
    return sp.Integer(int(found)) if support.discrete else as_float(found)
