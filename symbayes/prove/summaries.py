"""The moments and the mode of a named distribution with the working shown, and the maximum likelihood estimate."""

from collections.abc import Sequence

import sympy as sp

from symbayes.algebra.equality import equal
from symbayes.algebra.statistics import Kernel
from symbayes.derivation.blocks import Block
from symbayes.errors import SymbayesError
from symbayes.families import Distribution, Mixture
from symbayes.families.writing import beside
from symbayes.prove.factors import factor
from symbayes.prove.worksheet import Worksheet
from symbayes.prove.writing import added, equation, filled_in, in_decimals, is_short, say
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
    letters = [sp.Dummy(letter, positive=True) for letter in "abcd"[: len(law.args)]]
    try:
        formula, value = getattr(law.func(*letters), name), getattr(law, name)
    except SymbayesError:
        return None
    shown = filled_in(
        formula, {letter: sheet.shown(in_decimals(arg)) for letter, arg in zip(letters, law.args, strict=True)}
    )
    usable = not value.has(sp.oo, sp.nan) and not formula.has(sp.Piecewise) and is_short(shown)
    return shown if usable and equal(shown, value) else None


def estimate_of(variable: sp.Basic) -> sp.Symbol | None:
    """The symbol for an estimate of a variable, if a hat can be put on its name."""
    return sp.Symbol(f"{variable}hat") if variable.is_Symbol and str(variable).isalpha() else None


def score_steps(sheet: Worksheet, variable: sp.Basic, estimate: sp.Expr) -> tuple[Block, ...]:
    """The derivative of the log-likelihood, where that is zero at the estimate; otherwise nothing."""
    support = sheet.model.support(variable)
    data: Sequence[sp.Basic] = sheet.children([variable], sheet.data)
    if support.discrete or len(sheet.unknowns) > 1 or not variable.is_Symbol or estimate.is_infinite:
        return ()
    likelihood = sp.Mul(*(sheet.with_data(factor(sheet, name, [variable]).observed) for name in data))
    read = Kernel(exact(plain(likelihood)), variable, support, sheet.known)
    terms = [(power * statistic.function(variable)) for statistic, power in read.statistics.items()]
    slopes = [sp.factor_terms(term.diff(variable)) for term in terms]
    if (
        not is_short(sp.Add(*slopes))
        or not is_short(estimate)
        or not equal(sp.Add(*slopes).subs(variable, estimate), sp.S.Zero)
    ):
        return ()
    draft = sheet.draft(sp.Derivative(sp.log(Probability(data, variable)), variable))
    draft.offer(sp.Derivative(added(*map(sheet.shown, terms)), variable), "take logs, drop constants")
    if not draft.offer(added(*map(sheet.shown, slopes)), "differentiate"):
        return ()
    name, shown = estimate_of(variable), sheet.shown(estimate)
    ending = say(
        "The likelihood is highest where this is zero, which is at {}.", equation(name, shown) if name else shown
    )
    return (*draft.display(), ending)
