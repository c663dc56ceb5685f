"""The factors of Bayes' rule, and the rows that take their product down to a kernel."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import sympy as sp

from symbayes.algebra.series import normalise
from symbayes.algebra.statistics import Kernel, factors_of
from symbayes.families import Density, Discrete, Support, Truncated
from symbayes.families.writing import beside
from symbayes.prove.worksheet import Draft, Worksheet
from symbayes.prove.writing import coloured, is_concise, varying
from symbayes.terms.notation import Indicator, Marked, exact, plain
from symbayes.terms.probability import Probability
from symbayes.terms.relations import Relation
from symbayes.terms.series import SERIES
from symbayes.terms.symbols import name_of


class LawFactor(NamedTuple):
    """One law in Bayes' rule: as a term, with its density written out, and as a kernel before and after the data."""

    term: sp.Expr
    density: sp.Expr
    kernel: sp.Expr
    observed: sp.Expr


def law_factor(sheet: Worksheet, variable: sp.Basic, about: Sequence[sp.Basic], shows_range: bool = False) -> LawFactor:
    """The factor that a variable's law gives, a product for a group of components."""
    law = sheet.model.required(variable)
    if law.count == 1:
        return law_factor(sheet, law.name[1], about)
    x, stated, parents = law.variable, law.distribution, sheet.parents(law.variable)
    if not (stated.vectors or isinstance(stated, Discrete)):
        stated = sheet.shown(sheet.laws.get(variable, law).distribution)
    value = sheet.facts.values.get(x, x) if stated.is_vector else sheet.with_data(x)
    at = sheet.shown(value) if isinstance(value, sp.Expr | sp.Tuple) else x
    formula = stated.written(at) if parents or has_constant(sheet, x) else stated.shape(at)
    indicators = sheet.model.bounds_of(law.distribution, at) if parents else []
    indicators += range_indicators(sheet, x, law.distribution.support) if shows_range else []
    density = beside(varying(formula, [x]) if sheet.uses_jeffreys(x) else formula, *indicators)
    if law.count is None:
        is_negated = not parents and plain(density).could_extract_minus_sign()  # as -1/(p (p - 1)) is
        kernel = density if is_negated else varying(density, map(name_of, about))
        return LawFactor(Probability(x, parents), density, kernel, kernel)
    limits = (*x.indices, 1, sheet.count(law))
    kernel = observed = _multiplied_out(sheet, exact(plain(density)), limits, about)
    if not any(name in sheet.unknowns and sheet.model.is_plate(name) for name in map(name_of, (x, *parents))):
        filled = collected(sheet, sheet.with_data(kernel), about, complete=True)
        observed = sheet.shown(filled) if is_concise(filled, 70, 20) else kernel
    return LawFactor(sp.Product(Probability(x, parents), limits), sp.Product(density, limits), kernel, observed)


def range_indicators(sheet: Worksheet, x: sp.Basic, support: Support) -> list[sp.Expr]:
    """Indicators for the ends of a range, but for 0, which goes without saying."""
    ends = zip(support[:2], (sp.Ge, sp.Le), strict=True)
    return [Indicator(kind(x, sheet.shown(end), evaluate=False)) for end, kind in ends if end not in (0, sp.oo, -sp.oo)]


def has_constant(sheet: Worksheet, x: sp.Basic) -> bool:
    """Whether the prior is written out with its normalising constant."""
    law = sheet.model.required(x).distribution
    return not isinstance(law, Density | Truncated) and law.proper and not sheet.uses_jeffreys(x)


def _multiplied_out(sheet: Worksheet, each: sp.Expr, limits: tuple, about: Sequence[sp.Basic]) -> sp.Expr:
    """The kernel of a product. A square that is free of the variables stays whole, to give a sum of squares."""
    index, names = limits[0], list(map(name_of, about))
    powers = (power for power in each.atoms(sp.Pow) if power.exp == 2 and power.base.is_Add)
    squares = {sp.IndexedBase(sp.Dummy()): power for power in powers if power.has(index) and not power.has(*names)}
    hidden = each.xreplace({square: base[index] for base, square in squares.items()})
    kernel = collected(sheet, normalise(sp.Product(hidden, limits), sheet.known), about)
    parts = (part for part in kernel.atoms(sp.Indexed) if part.base in squares)
    return kernel.xreplace({part: squares[part.base].xreplace({index: part.indices[0]}) for part in parts})


def collected(sheet: Worksheet, expr: sp.Expr, about: Sequence[sp.Basic], complete: bool = False) -> sp.Expr:
    """The factors that hold the variables, with like bases joined, and any square completed if asked."""
    x, names = about[0], list(map(name_of, about))
    parts = [part for part in factors_of(exact(plain(expr))) if part.has(*names)]
    indicators = [part for part in parts if isinstance(part, Indicator)]
    body = sp.Mul(*(part for part in parts if part not in indicators))
    if len(about) == 1 and not isinstance(x, sp.IndexedBase) and not any(s.has(*names) for s in body.atoms(*SERIES)):
        kernel = kernel_of(sheet, body, x)
        if not (kernel.of_kind("quadratic") or kernel.of_kind("gamma")):
            return sp.Mul(kernel.completed()[1] if complete else kernel.shape(), *indicators)
    return sp.Mul(sp.powsimp(body, combine="exp"), *indicators)


def kernel_of(sheet: Worksheet, expr: sp.Expr, x: sp.Basic) -> Kernel:
    return Kernel(exact(plain(expr)), x, sheet.model.support(x)._replace(points=()), sheet.known)


def product_of(factors: Iterable[LawFactor]) -> sp.Expr:
    return sp.Mul(*(exact(plain(part.observed)) for part in factors))


class BayesRule:
    """The density of some unknowns given other variables, among which must be their parents and children."""

    def __init__(self, sheet: Worksheet, about: Sequence[sp.Basic], given: Sequence[sp.Basic]) -> None:
        self.sheet, self.about, self.given = sheet, tuple(about), tuple(given)
        self.x = about[0]
        children = sheet.at_index_of(self.x, sheet.children(about, given))
        self.likelihoods = [law_factor(sheet, child, about) for child in children]
        narrows_range = any(isinstance(piece, Indicator) for piece in factors_of(product_of(self.likelihoods)))
        self.shows_range = narrows_range and not sheet.model.support(self.x).discrete
        self.priors = [law_factor(sheet, variable, about, self.shows_range) for variable in about]
        self.sides = {"prior": self.priors, "likelihood": self.likelihoods}
        forms = ([coloured(form, role) for form in part] for role, parts in self.sides.items() for part in parts)
        self.product = LawFactor(*map(beside, *forms))  # each factor in its colour
        self.is_normalised = all(has_constant(sheet, variable) for variable in about)
        self.start = Marked(Probability(about, given), "posterior")

    def steps(self, to_kernel: bool = True) -> Draft:
        """From the posterior density to the densities written out, and on to the kernel with the data in it."""
        draft = self.sheet.draft(self.start)
        has_products = any(isinstance(part.term, sp.Product) for part in self.likelihoods)
        several = has_products or len(self.likelihoods) > 1
        draft.scale(self.product.term, "Bayes' rule, independent observations" if several else "Bayes' rule")
        relation = Relation.EQUAL if self.is_normalised else Relation.PROPORTIONAL
        draft.offer(self.product.density, "write out the densities", relation=relation)
        if to_kernel:
            draft.scale(self.product.kernel, "multiply out, drop constants" if has_products else "drop constants")
            has_data = any(part.kernel != self.sheet.with_data(part.kernel) for part in self.likelihoods)
            draft.scale(self.product.observed, "put in the data" if has_data else "complete the square")
        return draft
