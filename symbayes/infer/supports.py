"""The ranges that a model gives: to its variables and parameters, and to the sums and integrals over them."""

from collections.abc import Iterable, Sequence

import sympy as sp
from sympy.concrete.expr_with_limits import ExprWithLimits
from sympy.logic.boolalg import Boolean

from symbayes.algebra.assumptions import Assumptions
from symbayes.algebra.roots import where
from symbayes.context.context import Context, values_of
from symbayes.context.ranges import conditions_of
from symbayes.errors import SymbayesError
from symbayes.families import Support
from symbayes.infer import inference
from symbayes.infer.naming import natural_support
from symbayes.terms.notation import Indicator, is_infinite
from symbayes.terms.probability import NamedDensity, Probability, Term
from symbayes.terms.symbols import is_variable, name_of, unknowns


def ranged(series: ExprWithLimits, model: Context) -> sp.Basic:
    """A sum or integral with no limits runs over the variable's support, and a density is 0 beyond it."""
    kind, limits = sp.Sum if isinstance(series, sp.Sum) else sp.Integral, []
    for variable, *ends in series.limits:
        unstated = not ends or (kind is sp.Sum and ends == [-sp.oo, sp.oo])
        support, has_density = _support_of(variable, series.function, model)
        if support is None and unstated and not series.has(Term) and not series.atoms(sp.core.function.AppliedUndef):
            support = _natural(series.function, variable, model, kind is sp.Sum)
        if support is not None and (unstated or has_density):
            known = Assumptions(model.conditions)
            lo, hi = ends if not unstated else support[:2]
            ends = [known.larger(lo, support.lo), known.smaller(hi, support.hi)]
            if support.points and not all(point.is_Integer for point in support.points) and len(series.limits) == 1:
                return sp.Add(*(sp.Subs(series.function, variable, point) for point in support.points))
            kind = sp.Sum if support.discrete and len(series.limits) == 1 else kind
        limits.append((variable, *ends))
    is_unchanged = [tuple(old) for old in series.limits] == limits and isinstance(series, kind)
    return series if is_unchanged else kind(series.function, *limits)


def _support_of(variable: sp.Basic, body: sp.Basic, model: Context) -> tuple[Support | None, bool]:
    """The range of a variable of integration, and whether the integrand holds a density that is 0 outside it."""
    for density in sorted(body.atoms(NamedDensity), key=str):
        if density.args[0] == variable:
            return density.args[1].support, True
    parts = [part for term in body.atoms(Probability) for part in term.parts]
    owner = next((part.lhs for part in parts if isinstance(part, sp.Eq) and part.rhs == variable), variable)
    for law in (*(conclusion.law for conclusion in model.conclusions), *model.laws):
        if law.name == name_of(owner):
            support = law.distribution.support
            if unknowns(sp.Tuple(*support[:2])) & model.variables and law in model.laws:  # it must hold every case
                general = model.without(*values_of(model.values), *model.conclusions)
                support = inference.model_of(general).support(law.variable)
            return support, any(part.has(variable) for part in parts if is_variable(part) or isinstance(part, sp.Eq))
    return None, False


def _natural(body: sp.Expr, variable: sp.Symbol, model: Context, discrete: bool) -> Support | None:
    conditions = [*model.conditions, *(c for law in model.laws for c in conditions_of(law))]
    if discrete:
        return Support(sp.S.Zero, sp.oo, True) if body.has(sp.factorial(variable)) else None
    try:
        return natural_support(body, variable, conditions)
    except SymbayesError:
        return None


def claimed_support(sides: Sequence[sp.Basic], variable: sp.Basic, conditions: Iterable[Boolean]) -> Support | None:
    """The range that the right side gives a variable: by naming a kernel's law, or by indicators in its density."""
    left, right = sides
    if isinstance(right, NamedDensity) and right.args[0] == variable and not left.has(Term, NamedDensity):
        return right.args[1].support
    bounds = [f.args[0] for f in sp.Mul.make_args(right) if isinstance(f, Indicator) and f.has(variable)]
    if not bounds or not isinstance(left, Probability) or left.parts != (variable,) or right.has(Term, NamedDensity):
        return None
    pieces = where(sp.And(*bounds), variable, Support(), Assumptions(c for c in conditions if not c.has(variable)))
    if not pieces:
        return None
    # An end that the indicators leave open is not claimed at all.
    return Support(*(sp.nan if is_infinite(end) else end for end in (pieces[0].lo, pieces[-1].hi)))


def overreach(claimed: Support, actual: Support, known: Assumptions) -> tuple[sp.Expr, sp.Expr] | None:
    """An end of the actual range, and the claimed end that lies beyond it."""
    slack = int(actual.discrete)
    for end, edge, outwards in ((actual.lo, claimed.lo, -1), (actual.hi, claimed.hi, 1)):
        if edge is sp.nan or is_infinite(end):
            continue
        if is_infinite(edge) or known.positive(outwards * (edge - end) - slack):
            return end, edge
    return None
