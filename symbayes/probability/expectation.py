"""Means, variances and probabilities: one variable at a time is averaged over its distribution given the rest."""

import sympy as sp

from symbayes.algebra.bounded import substitute
from symbayes.algebra.inert import Inert
from symbayes.algebra.known import NEGATIVE, POSITIVE, is_infinite, relation
from symbayes.algebra.linear import ONE, linear_form
from symbayes.algebra.notation import Indicator
from symbayes.algebra.numeric import number
from symbayes.algebra.products import ratio, tidy
from symbayes.algebra.sums import SERIES, normalise
from symbayes.errors import ModelError, UndecidedError
from symbayes.families import Distribution, summaries
from symbayes.families.naming import ImproperError, require_proper
from symbayes.probability.model import Given, Model
from symbayes.probability.network import Variable
from symbayes.probability.transforms import as_scalars, law_of

_LONGEST_WRITTEN_SUM = 12


def probability(model: Model, event: sp.Basic, given: Given) -> sp.Expr:
    """P(event | given). A symbol of the event's own, such as the t of X > t, is taken to be inside the range."""
    own = event.free_symbols - {
        s for law in model.laws.values() for s in (*law.variable.free_symbols, *law.distribution.free_symbols)
    }
    own -= {symbol for value in model.facts.values.values() for symbol in value.free_symbols}
    found = mean(model, Indicator(event), given)
    for extreme in found.atoms(sp.Max, sp.Min) if own else ():
        for part in extreme.args:
            tests = [relation(sp.Ge if extreme.func is sp.Max else sp.Le, part, o) for o in extreme.args if o != part]
            if (
                part.free_symbols & own
                and not any(t.rhs.free_symbols & own for t in tests)
                and model.known.grant(*tests)
            ):
                found = substitute(found, {extreme: part})
    for gate in found.atoms(Indicator) if own else ():
        if gate.free_symbols & own and not model.variables(gate) and model.known.grant(gate.args[0]):
            found = substitute(found, {gate: ONE})
    return found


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
    written = (run for run in expr.atoms(*SERIES) if not isinstance(run, Inert))
    if runs := [run for run in written if any(isinstance(v, sp.IndexedBase) for v in model.free(run, given))]:
        return _over_series(model, expr, max(sp.ordered(runs), key=sp.count_ops), given)
    if (known := _by_name(model, expr, free, given)) is not None:
        return known
    variable, distribution = _next(model, free, given)
    if distribution.is_vector:
        inner, expr = as_scalars(model, expr, variable, distribution)
        return mean(
            model,
            mean(inner, sp.factor(expr) if not expr.has(Indicator) and not expr.is_polynomial() else expr, Given()),
            given,
        )
    return _averaged(model, expr, variable, distribution, given)


def _by_name(model: Model, expr: sp.Expr, free: list[Variable], given: Given) -> sp.Expr | None:
    """By way of a named predictive, or of a named difference or ratio of the two sides of a comparison."""
    z, known = sp.Dummy("z"), model.known
    if any(isinstance(variable, sp.IndexedBase) for variable in free) or expr.is_polynomial(*free):
        return None
    options: list[tuple[sp.Expr, sp.Expr]] = [(free[0], substitute(expr, {free[0]: z}))] if len(free) == 1 else []
    if len(free) > 1 and isinstance(expr, Indicator) and isinstance(test := expr.args[0], sp.Rel):
        options.append((test.lhs - test.rhs, Indicator(relation(test.func, z, 0))))
        if known.positive(test.lhs) and known.positive(test.rhs):
            options.append((test.lhs / test.rhs, Indicator(relation(test.func, z, 1))))
    for quantity, function in options:
        granted = len(known.provisos)
        try:
            distribution = law_of(model, quantity, given)
            if distribution.family is not None and distribution.proper and not model.free(distribution, given):
                return distribution.expect(function, z, known.given(*distribution.constraints))
        except (UndecidedError, ImproperError) as error:
            if "seconds" in str(error):
                raise
        del known.provisos[granted:]
    return None


def _next(model: Model, free: list[Variable], given: Given) -> tuple[Variable, Distribution]:
    """A variable to average over, and its distribution given all else: its own law if possible, or else a named one."""
    if not model.is_informed(free[-1], given):
        return free[-1], model.with_values(model.required(free[-1]).distribution, given)
    options = []
    for variable in reversed(free):
        options.append((variable, model.distribution(variable, given.also(set(free) - {variable}))))
        if options[-1][1].family is not None:
            return options[-1]
    return options[0]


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
    if len(free) == 1 and expr == free[0] and given.event is sp.true:
        try:
            distribution = model.distribution(expr, given)
            if distribution.has_moments:
                return distribution.find_variance(model.known.given(*distribution.constraints))
        except (UndecidedError, ModelError) as error:  # the moments may exist all the same, or be refused below
            if "seconds" in str(error):
                raise
    return summaries.variance(lambda function: mean(model, function, given), expr, mean(model, expr, given))


def covariance(model: Model, left: sp.Expr, right: sp.Expr, given: Given) -> sp.Expr:
    means = [mean(model, side, given) for side in (left, right)]
    if any(found.has(sp.nan) or is_infinite(found) for found in means):
        return sp.nan
    return tidy(mean(model, left * right, given) - means[0] * means[1])
