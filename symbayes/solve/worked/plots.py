"""What the plots of a worked solution show. How they are drawn is up to `render`."""

import sympy as sp

from symbayes.derivation.blocks import Curve, Plot
from symbayes.errors import ModelError, SymbayesError
from symbayes.families import Distribution, Support
from symbayes.infer import inference
from symbayes.prove.worksheet import Blocks, Worksheet
from symbayes.prove.writing import varying
from symbayes.read.problem.model import Problem
from symbayes.terms.notation import plain


def posterior_plot(problem: Problem) -> Plot:
    """The prior, the likelihood and the posterior of the first unknown."""
    if not (plots := updating_plots(Worksheet(problem))):
        raise ModelError("a plot needs an unknown that is one number, and values for all the symbols")
    return plots[0]


def _is_numeric(law: Distribution | None) -> bool:
    return law is not None and not law.free_symbols and not law.is_vector and not law.has(sp.Integral)


def updating_plots(sheet: Worksheet, shade: Support | None = None) -> tuple[Plot, ...]:
    plots = []
    for x in sheet.unknowns[:2]:
        is_drawn = len(sheet.unknowns) <= 2 and not isinstance(x, sp.IndexedBase)
        if not (is_drawn and _is_numeric(posterior := sheet.distribution(x, sheet.data))):
            continue
        prior, curves = sheet.model.laws[x].distribution, []
        if _is_numeric(prior):
            curves.append(Curve("prior", "prior", prior if prior.proper else prior.shape(x)))
        if len(sheet.unknowns) == 1 and (likelihood := _likelihood(sheet, x)) is not None:
            curves.append(Curve("likelihood", "likelihood", likelihood))
        plots.append(Plot(x, (*curves, Curve("posterior", "posterior", posterior)), shade and shade[:2], aside=True))
    return tuple(plots)


def _likelihood(sheet: Worksheet, x: sp.Basic) -> sp.Expr | None:
    try:
        found = varying(plain(sheet.model.likelihood(inference.observing(sheet.data), [x]).value), [x])
    except SymbayesError:
        return None
    return found if found.free_symbols == {x} else None


def predictive_plots(new: sp.Basic, law: Distribution | None, plugin: Distribution, shade: Support | None) -> Blocks:
    curves = (Curve("plug-in", "plugin", plugin), Curve("predictive", "predictive", law))
    are_numeric = _is_numeric(law) and _is_numeric(plugin)
    return (Plot(new, curves, shade and shade[:2], aside=True),) if are_numeric else ()
