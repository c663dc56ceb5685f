"""The distribution of the sum or the mean of independent observations, in the families that are closed under sums."""

import sympy as sp

from symbayes.context.context import Context
from symbayes.families import Bernoulli, Binomial, Distribution, Gamma, Normal, Poisson
from symbayes.terms.symbols import unknowns


def law_of_total(quantity: sp.Basic, given: sp.Tuple, model: Context) -> Distribution | None:
    """None unless the quantity is a constant times the sum of one sample, and just its parameters are given."""
    totals = [node for node in quantity.atoms(sp.Sum) if isinstance(node.function, sp.Indexed)]
    law = next((law for law in model.laws if len(totals) == 1 and law.name == totals[0].function.base), None)
    if law is None or totals[0].limits[0][1:] != (1, law.count) or law.distribution.has(sp.Indexed):
        return None
    each, scale = law.distribution, quantity / totals[0]
    if unknowns(each) & model.variables != set(given) or unknowns(scale) & model.variables or each.is_vector:
        return None
    if isinstance(each, Normal | Gamma):
        mean, variance = scale * law.count * each.mean, scale**2 * law.count * each.variance
        return Normal(mean, var=variance) if isinstance(each, Normal) else Gamma(mean**2 / variance, mean / variance)
    if scale == 1 and isinstance(each, Bernoulli | Binomial):
        return Binomial(law.count * each.support.hi, each.args[-1])
    return Poisson(law.count * each.mean) if scale == 1 and isinstance(each, Poisson) else None
