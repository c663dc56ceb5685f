"""The moments and the mode of a named distribution with the working shown, and the maximum likelihood estimate."""

import sympy as sp

from symbayes.algebra.equality import equal
from symbayes.algebra.statistics import Kernel
from symbayes.errors import SymbayesError
from symbayes.families import Distribution, Mixture
from symbayes.families.writing import beside
from symbayes.prove.factors import law_factor
from symbayes.prove.worksheet import Blocks, Worksheet
from symbayes.prove.writing import added, equality, filled_in, in_decimals, is_concise, say
from symbayes.terms.names import letter
from symbayes.terms.notation import exact, plain
from symbayes.terms.probability import Expectation, Mode, Probability, Term, Variance

_PROPERTIES = {Expectation: "mean", Variance: "variance", Mode: "mode"}


def by_formula(sheet: Worksheet, term: Term, law: Distribution | None) -> sp.Expr | None:
    """The family's own formula for a mean, variance or mode, with the parameters put in but not worked out."""
    name = _PROPERTIES.get(type(term))
    if set(term.given) == set(sheet.data):
        law = sheet.abbreviated.get(term.expr, law)
    if isinstance(law, Mixture) and name == "mean":
        means = [by_formula(sheet, Expectation(sp.S.One), part) for part in law.args[1]]
        return None if None in means else added(*map(beside, map(sheet.shown, law.args[0]), means))
    if law is None or name is None or not law.has_moments or not all(isinstance(arg, sp.Expr) for arg in law.args):
        return None
    letters = [sp.Dummy(k, positive=True) for k in "abcd"[: len(law.args)]]
    try:
        formula, value = getattr(law.func(*letters), name), getattr(law, name)
    except SymbayesError:
        return None
    shown = filled_in(formula, {k: sheet.shown(in_decimals(arg)) for k, arg in zip(letters, law.args, strict=True)})
    usable = not value.has(sp.oo, sp.nan) and not formula.has(sp.Piecewise) and is_concise(shown)
    return shown if usable and equal(shown, value) else None


def score_steps(sheet: Worksheet, variable: sp.Basic, estimate: sp.Expr) -> Blocks:
    """The derivative of the log-likelihood, where that is zero at the estimate; otherwise nothing."""
    support, data = sheet.model.support(variable), sheet.children([variable], sheet.data)
    if support.discrete or len(sheet.unknowns) > 1 or not variable.is_Symbol or estimate.is_infinite:
        return ()
    likelihood = sp.Mul(*(sheet.with_data(law_factor(sheet, name, [variable]).observed) for name in data))
    kernel = Kernel(exact(plain(likelihood)), variable, support, sheet.known)
    terms = [(power * statistic.function(variable)) for statistic, power in kernel.statistics.items()]
    slopes = [sp.factor_terms(term.diff(variable)) for term in terms]
    score = sp.Add(*slopes)
    if not (is_concise(score) and is_concise(estimate) and equal(score.subs(variable, estimate), sp.S.Zero)):
        return ()
    draft = sheet.draft(sp.Derivative(sp.log(Probability(data, variable)), variable))
    draft.offer(sp.Derivative(added(*map(sheet.shown, terms)), variable), "take logs, drop constants")
    if not draft.offer(added(*map(sheet.shown, slopes)), "differentiate"):
        return ()
    shown = sheet.shown(estimate)
    takes_a_hat = letter(variable) == str(variable)
    place = equality(sp.Symbol(f"{variable}hat"), shown) if takes_a_hat else shown
    return (*draft.display(), say("The likelihood is highest where this is zero, which is at {}.", place))
